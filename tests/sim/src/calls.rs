use serde::Serialize;

use crate::wire::Request;

/// A simulated service. Calls to these are logged and subject to faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Oci,
    Chat,
    S3,
    Gcp,
    Gcs,
    /// Load balancing, EC2, EKS, STS and CloudTrail.
    Aws,
    Kubernetes,
    /// Queues, secret stores, signing keys, OCI Notifications and OCI Object Storage.
    Hosting,
}

impl Service {
    pub(crate) fn of(request: &Request) -> Self {
        if request.cluster.is_some() {
            Self::Kubernetes
        } else if crate::aws::serves(request) {
            Self::Aws
        } else if crate::hosting::serves(request) {
            Self::Hosting
        } else if request.header("authorization").is_some_and(|value| value.starts_with("AWS4-")) {
            Self::S3
        } else if request.path.starts_with("/services/") {
            Self::Chat
        } else if request.path.starts_with(crate::s3::GCS_PREFIX) {
            Self::Gcs
        } else if crate::gcp::serves(request) {
            Self::Gcp
        } else if crate::oci::serves(request) {
            Self::Oci
        } else {
            Self::S3
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Oci => "oci",
            Self::Chat => "chat",
            Self::S3 => "s3",
            Self::Gcp => "gcp",
            Self::Gcs => "gcs",
            Self::Aws => "aws",
            Self::Kubernetes => "kubernetes",
            Self::Hosting => "hosting",
        }
    }
}

impl PartialEq<&str> for Service {
    fn eq(&self, name: &&str) -> bool {
        self.name() == *name
    }
}

/// One request that reached a service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Call {
    pub service: Service,
    pub method: String,
    /// Without the region prefix or the query.
    pub path: String,
    pub query: String,
    pub region: Option<String>,
    /// For a call to an API server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// For a call to AWS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// For AWS's protocols, in which most paths are `/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// 0 if no reply was sent.
    pub status: u16,
}

impl Call {
    pub(crate) fn unanswered(request: &Request) -> Self {
        let service = Service::of(request);
        let home_region = (service == Service::Oci).then(|| crate::oci::HOME_REGION.to_owned());
        let mut call = Self {
            service,
            method: request.method.clone(),
            path: request.path.clone(),
            query: request.query.clone(),
            region: request.region.clone().or(home_region),
            cluster: request.cluster.clone(),
            operation: request.header("x-amz-target").map(str::to_owned),
            account: None,
            status: 0,
        };
        if service == Service::Aws {
            crate::aws::describe_call(request, &mut call);
        }
        call
    }

    /// AWS's reads are POSTs too, so the method does not tell. A dry run changes nothing.
    pub fn is_aws_change(&self) -> bool {
        self.service == Service::Aws
            && !self.operation.as_deref().is_some_and(crate::aws::is_read)
            && !self.is_dry_run()
    }

    pub fn is_dry_run(&self) -> bool {
        self.service == Service::Aws && self.query.split('&').any(|pair| pair == "DryRun=true")
    }

    /// The query is optional, so that `clusters$` finds a list call whatever its parameters.
    pub(crate) fn matches(&self, pattern: &regex::Regex) -> bool {
        let is_in = |line: &str| {
            pattern.is_match(line) || !self.query.is_empty() && pattern.is_match(&format!("{line}?{}", self.query))
        };
        is_in(&format!("{} {}", self.method, self.path)) || self.operation.as_deref().is_some_and(is_in)
    }
}
