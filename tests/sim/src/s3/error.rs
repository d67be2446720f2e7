use quick_xml::escape::escape;

use crate::faults::Refusal;
use crate::wire::Response;

pub(super) struct Error {
    status: u16,
    code: &'static str,
    message: &'static str,
}

impl Error {
    pub(super) fn new(status: u16, code: &'static str, message: &'static str) -> Self {
        Self { status, code, message }
    }

    pub(super) fn no_such_key() -> Self {
        Self::new(404, "NoSuchKey", "The specified key does not exist.")
    }

    pub(super) fn precondition_failed() -> Self {
        Self::new(412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
    }

    pub(super) fn not_implemented() -> Self {
        Self::new(501, "NotImplemented", "unsnag-sim does not implement this part of S3")
    }
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        response(error.status, error.code, error.message)
    }
}

pub(crate) fn refuse(refusal: &Refusal) -> Response {
    let usual = match refusal.status {
        403 => "AccessDenied",
        404 => "NoSuchKey",
        409 => "ConditionalRequestConflict",
        412 => "PreconditionFailed",
        429 | 503 => "SlowDown",
        _ => "InternalError",
    };
    let code = refusal.code.as_deref().unwrap_or(usual);
    response(refusal.status, code, refusal.message.as_deref().unwrap_or(code))
}

fn response(status: u16, code: &str, message: &str) -> Response {
    super::xml(status, "Error", &format!("<Code>{}</Code><Message>{}</Message>", escape(code), escape(message)))
}
