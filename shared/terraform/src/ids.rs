//! The clouds' ids, known by their shape alone, so that text can be read with no credentials and no cloud built in.

use std::sync::LazyLock;

use regex::Regex;

/// Type, realm, region and the unique part. It is lazy, since what follows an id may have no space before it.
pub(crate) const OCI: &str = r"ocid1\.[a-z0-9]+\.oc[0-9]+\.[a-z0-9-]*\.[a-z0-9]{1,80}?";
pub(crate) const GCP: &str =
    r"projects/[a-z0-9.:-]+/(?:global|(?:regions|zones|locations)/[a-z0-9-]+)/[a-z]+/[a-z0-9][a-z0-9-]{0,62}?";
pub(crate) const AWS: &str =
    r"(?:subnet|vpc|sg|igw|eigw|rtb|eni|acl|dopt|eipalloc|nat|vpce)-(?:[0-9a-f]{17}|[0-9a-f]{8})";
pub(crate) const AWS_TARGET_GROUP: &str =
    r"arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:targetgroup/[a-z0-9-]+/[0-9a-f]{16}";

static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    let balancer = r"arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9:/-]+";
    compile(&format!("(?i-u)^(?:(?<oci>{OCI})|(?:https?://[!-~]+?/)?(?<gcp>{GCP})|(?<ec2>{AWS})|(?<arn>{balancer}))$"))
});

pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants, and the tests compile each")
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CloudId {
    /// `oci`, `gcp` or `aws`.
    pub cloud: &'static str,
    pub id: String,
}

impl CloudId {
    /// Reads one whole id, or a Google URL, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let found = WHOLE.captures(text.trim())?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let lowered = |cloud, id: &str| Self { cloud, id: id.to_ascii_lowercase() };
        (part("oci").map(|id| lowered("oci", id)))
            .or_else(|| part("ec2").map(|id| lowered("aws", id)))
            .or_else(|| part("arn").map(|id| Self { cloud: "aws", id: id.to_owned() }))
            .or_else(|| part("gcp").map(|id| Self { cloud: "gcp", id: id.to_owned() }))
    }

    /// Whether someone blanked out a part of it before sharing the text.
    pub(crate) fn is_blanked(&self) -> bool {
        let id = self.id.to_ascii_lowercase();
        // One real OCID in 500 has three x's in a row.
        let full_length = self.cloud == "oci" && id.rsplit('.').next().is_some_and(|unique| unique.len() == 60);
        // A project's id is in lower case, so capitals are a placeholder's.
        let project = self.id.split('/').nth(1).filter(|_| self.cloud == "gcp").unwrap_or_default();
        id.contains(if full_length { "xxxxx" } else { "xxx" })
            || id.contains("redacted")
            || project.contains(char::is_uppercase)
    }

    /// The word in the id that gives its kind.
    pub fn kind(&self) -> &str {
        match self.cloud {
            "oci" => self.id.split('.').nth(1),
            "gcp" => self.id.rsplit('/').nth(1),
            _ if self.id.starts_with("arn:") => self.id.split([':', '/']).nth(5),
            _ => self.id.split('-').next(),
        }
        .unwrap_or_default()
    }

    /// What most often keeps a resource of this kind from being deleted.
    pub fn usual_cause(&self) -> &'static str {
        match (self.cloud, self.kind().to_ascii_lowercase().as_str()) {
            ("oci", "subnet" | "networksecuritygroup") => {
                "A VNIC is still in it, most often that of a load balancer whose Kubernetes Service or cluster has \
                 gone. VNICs also outlast their load balancer by some minutes."
            }
            ("oci", "securitylist" | "routetable" | "dhcpoptions") => {
                "A subnet still uses it. Terraform deletes it before it updates the subnet."
            }
            ("oci", "instanceconfiguration") => {
                "An instance pool still runs from it. Terraform deletes it before it makes the replacement."
            }
            ("oci", "vcn") => "A subnet, gateway, security list, route table or security group is still in it.",
            ("oci", kind) if kind.ends_with("gateway") || kind == "drg" => "A route rule still points at it.",
            ("gcp", "networks" | "subnetworks") => {
                "GKE left firewall rules, endpoint groups or internal load balancers in it when a Service or cluster \
                 was deleted."
            }
            ("gcp", _) => {
                "Another part of the same load balancer still uses it. Parts go from the forwarding rule inward."
            }
            ("aws", "subnet") => {
                "A network interface is still in it, most often that of a load balancer or of the VPC CNI that an EKS \
                 cluster left."
            }
            ("aws", "sg") => "A network interface still uses it, or a rule in another security group names it.",
            ("aws", "igw") => {
                "Something in the VPC still has a public address, most often a load balancer that a cluster left."
            }
            ("aws", "vpc") => {
                "A subnet, a public address or a security group is still in it, most often a group that a Kubernetes \
                 controller made."
            }
            ("aws", "targetgroup") => "A listener or a rule still forwards to it.",
            _ => "Another resource still uses it.",
        }
    }
}
