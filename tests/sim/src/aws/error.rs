//! Refusals, and how each API words the common ones.

use super::api::Api;
use super::kind::Kind;
use crate::faults::Refusal;

pub(super) type Result<T = serde_json::Value> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(super) struct Error {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl Error {
    pub(super) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { status: 400, code: code.into(), message: message.into() }
    }

    pub(super) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(super) fn not_found(kind: Kind, id: &str) -> Self {
        let code = kind.names().not_found;
        match kind {
            Kind::Cluster => Self::new(code, format!("No cluster found for name: {id}.")).with_status(404),
            Kind::ClassicBalancer => Self::new(code, format!("There is no ACTIVE Load Balancer named '{id}'")),
            Kind::Balancer => Self::new(code, "One or more load balancers not found"),
            Kind::TargetGroup => Self::new(code, "One or more target groups not found"),
            Kind::SecurityGroup => Self::new(code, format!("The security group '{id}' does not exist")),
            _ => Self::new(code, format!("The ID '{id}' does not exist")),
        }
    }

    pub(super) fn invalid(kind: Kind, message: impl Into<String>) -> Self {
        match kind {
            Kind::Cluster => Api::Eks,
            Kind::ClassicBalancer | Kind::Balancer | Kind::TargetGroup => Api::Elbv2,
            _ => Api::Ec2,
        }
        .invalid(message)
    }

    pub(super) fn injected(api: Api, action: &str, caller: &str, refusal: &Refusal) -> Self {
        let usual = match refusal.status {
            403 => api.denied(caller, action),
            429 => api.throttled(),
            status => Self::new(api.failure(status), "injected fault").with_status(status),
        };
        Self {
            status: if refusal.code.is_some() { refusal.status } else { usual.status },
            code: refusal.code.clone().unwrap_or(usual.code),
            message: refusal.message.clone().unwrap_or(usual.message),
        }
    }
}

impl Api {
    pub(super) fn invalid(self, message: impl Into<String>) -> Error {
        let code = match self {
            Self::Ec2 => "InvalidParameterValue",
            Self::Eks | Self::Tagging => "InvalidParameterException",
            Self::CloudTrail => "ValidationException",
            Self::Route53 => "InvalidInput",
            Self::Organizations => "InvalidInputException",
            Self::Elb | Self::Elbv2 | Self::Sts | Self::Iam => "ValidationError",
        };
        Error::new(code, message)
    }

    pub(super) fn denied(self, caller: &str, action: &str) -> Error {
        let message = format!("User: {caller} is not authorized to perform: {}:{action}", self.signing_name());
        let code = match self {
            Self::Ec2 => "UnauthorizedOperation",
            Self::Eks | Self::CloudTrail | Self::Organizations | Self::Tagging => "AccessDeniedException",
            Self::Elb | Self::Elbv2 | Self::Sts | Self::Iam | Self::Route53 => "AccessDenied",
        };
        Error::new(code, message).with_status(403)
    }

    pub(super) fn throttled(self) -> Error {
        match self {
            Self::Ec2 => Error::new("RequestLimitExceeded", "Request limit exceeded.").with_status(503),
            Self::Eks => Error::new("TooManyRequestsException", "Too Many Requests").with_status(429),
            Self::Organizations => Error::new("TooManyRequestsException", "Too Many Requests"),
            Self::Tagging => Error::new("ThrottledException", "Rate exceeded"),
            Self::CloudTrail => Error::new("ThrottlingException", "Rate exceeded"),
            Self::Elb | Self::Elbv2 | Self::Sts | Self::Iam | Self::Route53 => {
                Error::new("Throttling", "Rate exceeded")
            }
        }
    }

    fn failure(self, status: u16) -> &'static str {
        match (self, status) {
            (Self::Eks, 404) => "ResourceNotFoundException",
            (Self::Eks, 503) => "ServiceUnavailableException",
            (Self::Eks, 500..) => "ServerException",
            (Self::Ec2, 503) => "Unavailable",
            (Self::Ec2, 500..) => "InternalError",
            (_, 503) => "ServiceUnavailable",
            (_, 500..) => "InternalFailure",
            _ => "InvalidRequest",
        }
    }
}
