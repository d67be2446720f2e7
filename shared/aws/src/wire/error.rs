//! Sorts AWS's refusals. The code decides, since each service gives its codes other statuses.

use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::{CloudError, ErrorKind};

use super::{Api, text, xml};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Words {
    code: String,
    message: String,
}

pub(super) fn refusal(api: Api, action: &str, status: u16, headers: &HeaderMap, body: &str) -> CloudError {
    let Words { code, message } = words(headers, body);
    // A refused signature is answered with the whole canonical request, session token included.
    let message = message.lines().next().unwrap_or_default();
    let message = message.split(" Encoded authorization failure message").next().unwrap_or_default();
    let kind = sort(status, &code, message);
    let words = format!("AWS answered {action} with {status} {code}: {message}");
    let throttled = is_throttling(&code) || status == 429;
    let error = CloudError { throttled, ..CloudError::new(kind, words.trim_end_matches([':', ' '])) };
    match kind {
        ErrorKind::Forbidden => error.with_hint(format!("Allow {}:{action}", api.action_prefix())),
        ErrorKind::Credentials => {
            error.with_hint("Check them with `aws sts get-caller-identity`, and that the region is enabled")
        }
        _ => error,
    }
}

fn words(headers: &HeaderMap, body: &str) -> Words {
    if let Some(words) = xml::position_of("Error", body).and_then(|at| quick_xml::de::from_str(&body[at..]).ok()) {
        return words;
    }
    // Route 53 may give this one error as a document of its own.
    if xml::position_of("InvalidChangeBatch", body).is_some() {
        return Words { code: "InvalidChangeBatch".to_owned(), message: "a record is not as it was read".to_owned() };
    }
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let code = headers.get("x-amzn-errortype").and_then(|it| it.to_str().ok()).unwrap_or(text(&json["__type"]));
    let code = code.split(':').next().and_then(|code| code.rsplit('#').next()).unwrap_or_default();
    Words { code: code.to_owned(), message: json["message"].as_str().unwrap_or(text(&json["Message"])).to_owned() }
}

fn is_throttling(code: &str) -> bool {
    code.contains("Throttl") || matches!(code, "RequestLimitExceeded" | "TooManyRequestsException" | "SlowDown")
}

fn sort(status: u16, code: &str, message: &str) -> ErrorKind {
    match code {
        _ if is_throttling(code) => ErrorKind::Transient,
        "RequestTimeout" | "PriorRequestNotComplete" | "SnapshotCreationPerVolumeRateExceeded" => ErrorKind::Transient,
        "InvalidClientTokenId"
        | "UnrecognizedClientException"
        | "AuthFailure"
        | "SignatureDoesNotMatch"
        | "InvalidSignatureException"
        | "ExpiredToken"
        | "ExpiredTokenException"
        | "RequestExpired" => ErrorKind::Credentials,
        "DependencyViolation" | "ResourceInUse" | "PriorityInUse" | "VolumeInUse" | "InvalidChangeBatch" => {
            ErrorKind::Conflict
        }
        _ if code.ends_with(".InUse") || code.contains("Duplicate") => ErrorKind::Conflict,
        "InvalidParameterValue" if message.contains("in use") => ErrorKind::Conflict,
        // A bare 404 may be a proxy's, and proves nothing.
        _ if code.ends_with("NotFound") || code.ends_with("NotFoundException") => ErrorKind::NotFound,
        _ if code.starts_with("AccessDenied") || code == "UnauthorizedOperation" || status == 403 => {
            ErrorKind::Forbidden
        }
        _ if matches!(status, 408 | 429 | 500 | 502..=504) => ErrorKind::Transient,
        _ => ErrorKind::Permanent,
    }
}

pub(crate) fn absent(id: &str) -> CloudError {
    CloudError::new(ErrorKind::NotFound, format!("{id} no longer exists"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(status: u16, code: &str, message: &str) -> CloudError {
        let body = format!(
            "<Response><Errors><Error><Code>{code}</Code><Message>{message}</Message></Error></Errors></Response>"
        );
        refusal(Api::Ec2, "DeleteNetworkInterface", status, &HeaderMap::new(), &body)
    }

    #[test]
    fn the_code_tells_apart_refusals_with_one_status() {
        assert_eq!(error(400, "Throttling", "").kind, ErrorKind::Transient);
        assert_eq!(error(400, "InvalidGroup.NotFound", "").kind, ErrorKind::NotFound);
        assert_eq!(error(400, "InvalidParameterValue", "eni-1 is currently in use.").kind, ErrorKind::Conflict);
        assert_eq!(error(400, "OperationNotPermitted", "").kind, ErrorKind::Permanent);
    }

    #[test]
    fn a_404_without_a_code_is_not_absence() {
        assert_eq!(refusal(Api::Eks, "DescribeCluster", 404, &HeaderMap::new(), "<html/>").kind, ErrorKind::Permanent);
    }

    #[test]
    fn the_request_that_a_refused_signature_quotes_is_left_out() {
        let error = error(403, "SignatureDoesNotMatch", "No match.\n\nx-amz-security-token:SECRET");
        assert_eq!((error.kind, error.to_string().contains("SECRET")), (ErrorKind::Credentials, false));
    }
}
