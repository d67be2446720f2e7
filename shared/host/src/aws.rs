//! AWS's JSON protocol, which SQS, Secrets Manager and Parameter Store speak.

use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpRequestBody;
use serde_json::Value;
use unsnag_engine::answers::unanswered;
use unsnag_engine::{CloudError, Environment, ErrorKind, Platform, describe_error, with_retries};
use url::Url;

pub(crate) struct Service {
    /// In host names, signatures and IAM actions.
    name: &'static str,
    /// Ends the variable that names another endpoint.
    id: &'static str,
    target: &'static str,
    content_type: &'static str,
}

const JSON_1_0: &str = "application/x-amz-json-1.0";
const JSON_1_1: &str = "application/x-amz-json-1.1";
pub(crate) const SQS: Service = Service { name: "sqs", id: "SQS", target: "AmazonSQS", content_type: JSON_1_0 };
pub(crate) const SSM: Service = Service { name: "ssm", id: "SSM", target: "AmazonSSM", content_type: JSON_1_1 };
pub(crate) const SECRETS_MANAGER: Service =
    Service { name: "secretsmanager", id: "SECRETS_MANAGER", target: "secretsmanager", content_type: JSON_1_1 };

impl Service {
    /// The operation must be safe to repeat.
    pub(crate) async fn call(
        &self,
        platform: &Platform,
        region: &str,
        operation: &str,
        input: &Value,
    ) -> Result<Value, CloudError> {
        let attempt = || async {
            let request = self.signed(&platform.environment, region, operation, input)?;
            let response = platform.http.execute(request).await.map_err(unanswered)?;
            let (status, body) = (response.status(), response.bytes().await.map_err(unanswered)?);
            let answer = serde_json::from_slice(&body).unwrap_or_default();
            if status.is_success() { Ok(answer) } else { Err(self.refusal(operation, status.as_u16(), &answer)) }
        };
        with_retries(&platform.clock, 2, attempt).await
    }

    fn signed(
        &self,
        environment: &Environment,
        region: &str,
        operation: &str,
        input: &Value,
    ) -> Result<reqwest::Request, CloudError> {
        let unsigned = |error: &dyn std::error::Error| CloudError::new(ErrorKind::Lasting, describe_error(error));
        let body = input.to_string();
        let request = http::Request::post(self.endpoint(environment, region)?.as_str())
            .header("content-type", self.content_type)
            .header("x-amz-target", format!("{}.{operation}", self.target));
        let mut request = request.body(HttpRequestBody::from(body.clone())).map_err(|error| unsigned(&error))?;
        let signed =
            AwsAuthorizer::new(&credentials(environment)?, self.name, region).try_authorize(&mut request, None);
        signed.map_err(|error| unsigned(&error))?;
        request.map(|_| body).try_into().map_err(|error| unsigned(&error))
    }

    fn endpoint(&self, environment: &Environment, region: &str) -> Result<Url, CloudError> {
        let wrong = |what: String| CloudError::new(ErrorKind::Lasting, what);
        if region.is_empty() || !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(wrong(format!("{region:?} is not an AWS region")));
        }
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        let usual = format!("https://{}.{region}.amazonaws.com{country}", self.name);
        let named = environment.get(&format!("AWS_ENDPOINT_URL_{}", self.id)).or(environment.get("AWS_ENDPOINT_URL"));
        Url::parse(named.unwrap_or(&usual)).map_err(|error| wrong(format!("AWS_ENDPOINT_URL is not a URL: {error}")))
    }

    fn refusal(&self, operation: &str, status: u16, answer: &Value) -> CloudError {
        let code = answer["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or_default();
        let message = answer["message"].as_str().or(answer["Message"].as_str()).unwrap_or_default();
        // A refused signature is answered with the whole canonical request, session token included.
        let message = message.lines().next().unwrap_or_default();
        let error = |kind| CloudError::new(kind, format!("AWS answered {status} {code}: {message}"));
        if status >= 500 || status == 429 || code.contains("Throttl") {
            error(ErrorKind::Passing)
        } else if code.contains("AccessDenied") {
            error(ErrorKind::Forbidden).with_mend(format!("Allow {}:{operation} on it", self.name))
        } else {
            error(ErrorKind::Lasting)
        }
    }
}

fn credentials(environment: &Environment) -> Result<AwsCredential, CloudError> {
    let get = |name| environment.get(name).filter(|it| it.bytes().all(|byte| byte.is_ascii_graphic())).map(Into::into);
    let (Some(key_id), Some(secret_key)) = (get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY")) else {
        let mend = "`aws configure export-credentials --format env` prints them";
        return Err(CloudError::new(ErrorKind::Credentials, "no AWS credentials are set").with_mend(mend));
    };
    Ok(AwsCredential { key_id, secret_key, token: get("AWS_SESSION_TOKEN") })
}
