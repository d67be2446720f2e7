use serde_json::json;

use super::kind::Kind;
use crate::faults::Refusal;
use crate::wire::Reply;

pub(super) type Result<T = Reply> = std::result::Result<T, Error>;

#[derive(Debug)]
pub(super) struct Error {
    status: u16,
    code: String,
    message: String,
}

const NOT_FOUND: &str = "Authorization failed or requested resource not found.";

impl Error {
    pub(super) fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into() }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidParameter", message)
    }

    pub(super) fn missing(name: &str) -> Self {
        Self::new(400, "MissingParameter", format!("The parameter {name} is required."))
    }

    pub(super) fn unknown_reference(id: &str) -> Self {
        let message = format!("The related resource {id} was not found, or you are not authorized to access it.");
        Self::new(400, "RelatedResourceNotAuthorizedOrNotFound", message)
    }

    /// Real OCI gives no reason. This one does, for whoever debugs a signer.
    pub(super) fn not_authenticated(reason: &str) -> Self {
        let message = "The required information to complete authentication was not provided or was incorrect.";
        Self::new(401, "NotAuthenticated", format!("{message} ({reason})"))
    }

    pub(super) fn not_found() -> Self {
        Self::new(404, "NotAuthorizedOrNotFound", NOT_FOUND)
    }

    pub(super) fn no_such(kind: Kind, id: &str) -> Self {
        if kind.api() != Kind::Subnet.api() {
            return Self::not_found();
        }
        let message =
            format!("Either {} with ID {id} does not exist or you are not authorized to access it.", kind.name());
        Self { message, ..Self::not_found() }
    }

    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::new(409, "Conflict", message)
    }

    pub(super) fn incorrect_state(message: impl Into<String>) -> Self {
        Self::new(409, "IncorrectState", message)
    }

    pub(super) fn into_message(self) -> String {
        self.message
    }

    /// What OCI usually says with this status.
    pub(super) fn usual(status: u16) -> Self {
        let (code, message) = match status {
            400 => ("InvalidParameter", "A parameter is invalid or incorrectly formatted."),
            401 => ("NotAuthenticated", "The required information to complete authentication was not provided."),
            403 => ("NotAuthorized", "You do not have authorization to perform this request."),
            404 => ("NotAuthorizedOrNotFound", NOT_FOUND),
            405 => ("MethodNotAllowed", "The target resource does not support this HTTP method."),
            409 => ("IncorrectState", "The resource is in a state that conflicts with the request."),
            412 => ("NoEtagMatch", "The ETag in the request does not match that of the resource."),
            429 => ("TooManyRequests", "Too many requests for the user."),
            503 => ("ServiceUnavailable", "The service is currently unavailable."),
            _ => ("InternalServerError", "An internal server error occurred."),
        };
        Self::new(status, code, message)
    }
}

impl From<&Refusal> for Error {
    fn from(refusal: &Refusal) -> Self {
        let usual = Self::usual(refusal.status);
        Self {
            status: refusal.status,
            code: refusal.code.clone().unwrap_or(usual.code),
            message: refusal.message.clone().unwrap_or(usual.message),
        }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::new(error.status, json!({"code": error.code, "message": error.message}))
    }
}
