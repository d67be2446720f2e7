//! AWS's JSON protocol, which SQS, Secrets Manager and Parameter Store speak.

use object_store::aws::AwsAuthorizer;
use object_store::client::HttpRequestBody;
use serde_json::Value;
use unsnag_aws_auth::Session;
use unsnag_cloud::answers::unanswered;
use unsnag_cloud::{CloudError, ErrorKind, Platform, describe_error, with_retries};

pub(crate) struct Service {
    /// In host names, signatures and IAM actions.
    name: &'static str,
    /// From which the SDKs derive the settings that name another endpoint.
    id: &'static str,
    target: &'static str,
    content_type: &'static str,
}

const JSON_1_0: &str = "application/x-amz-json-1.0";
const JSON_1_1: &str = "application/x-amz-json-1.1";
pub(crate) const SQS: Service = Service { name: "sqs", id: "SQS", target: "AmazonSQS", content_type: JSON_1_0 };
pub(crate) const SSM: Service = Service { name: "ssm", id: "SSM", target: "AmazonSSM", content_type: JSON_1_1 };
pub(crate) const SECRETS_MANAGER: Service =
    Service { name: "secretsmanager", id: "Secrets Manager", target: "secretsmanager", content_type: JSON_1_1 };

impl Service {
    /// The operation must be safe to repeat.
    pub(crate) async fn call(
        &self,
        platform: &Platform,
        session: &Session,
        operation: &str,
        input: &Value,
    ) -> Result<Value, CloudError> {
        let attempt = || async {
            let request = self.signed(session, operation, input).await?;
            let response = platform.http.execute(request).await.map_err(unanswered)?;
            let (status, body) = (response.status(), response.bytes().await.map_err(unanswered)?);
            let answer = serde_json::from_slice(&body).unwrap_or_default();
            if status.is_success() { Ok(answer) } else { Err(self.refusal(operation, status.as_u16(), &answer)) }
        };
        with_retries(&platform.clock, 2, attempt).await
    }

    async fn signed(&self, session: &Session, operation: &str, input: &Value) -> Result<reqwest::Request, CloudError> {
        let keys = session.signing_keys().await?;
        let unsigned = |error: &dyn std::error::Error| CloudError::new(ErrorKind::Permanent, describe_error(error));
        let body = input.to_string();
        let request = http::Request::post(self.endpoint(session)?)
            .header("content-type", self.content_type)
            .header("x-amz-target", format!("{}.{operation}", self.target));
        let mut request = request.body(HttpRequestBody::from(body.clone())).map_err(|error| unsigned(&error))?;
        let signed = AwsAuthorizer::new(&keys, self.name, session.region()).try_authorize(&mut request, None);
        signed.map_err(|error| unsigned(&error))?;
        request.map(|_| body).try_into().map_err(|error| unsigned(&error))
    }

    fn endpoint(&self, session: &Session) -> Result<String, CloudError> {
        let region = session.region();
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        let usual = || format!("https://{}.{region}.amazonaws.com{country}", self.name);
        Ok(session.settings.endpoint(self.id)?.unwrap_or_else(usual) + "/")
    }

    fn refusal(&self, operation: &str, status: u16, answer: &Value) -> CloudError {
        let code = answer["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or_default();
        let message = answer["message"].as_str().or(answer["Message"].as_str()).unwrap_or_default();
        // A refused signature is answered with the whole canonical request, session token included.
        let message = message.lines().next().unwrap_or_default();
        let error = |kind| CloudError::new(kind, format!("AWS answered {status} {code}: {message}"));
        if status >= 500 || status == 429 || code.contains("Throttl") {
            error(ErrorKind::Transient)
        } else if code.contains("AccessDenied") {
            error(ErrorKind::Forbidden).with_hint(format!("Allow {}:{operation} on it", self.name))
        } else {
            error(ErrorKind::Permanent)
        }
    }
}
