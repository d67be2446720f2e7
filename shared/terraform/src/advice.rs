//! What is known of a kind of resource without asking its cloud.

use crate::CloudId;

impl CloudId {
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
            ("oci", "compartment") => "Something is still in it, in any region. It must be empty.",
            ("oci", "certificate") => "A load balancer's listener or an API gateway still presents it.",
            ("oci", "vcn") => "A subnet, gateway, security list, route table or security group is still in it.",
            ("oci", kind) if kind.ends_with("gateway") || kind == "drg" => "A route rule still points at it.",
            ("gcp", "networks" | "subnetworks") => {
                "GKE left firewall rules, endpoint groups or internal load balancers in it when a Service or cluster \
                 was deleted."
            }
            ("gcp", kind)
                if ["target", "backend", "url", "health", "httphealth", "ssl"]
                    .iter()
                    .any(|it| kind.starts_with(it))
                    || kind.ends_with("groups") =>
            {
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

    /// Whether what holds it is inside it or built on it, and so has to go. Any other holder can let go and stay.
    pub fn takes_its_holders_along(&self) -> bool {
        let containers = ["vpc", "subnet", "vcn", "compartment", "networks", "subnetworks"];
        let parts = ["forwardingRules", "backendServices", "urlMaps", "serviceAttachments", "routers", "vpnGateways"];
        let kind = self.kind();
        containers.contains(&kind) || self.cloud == "gcp" && (parts.contains(&kind) || kind.starts_with("target"))
    }

    /// For a holder that cannot simply be deleted.
    pub fn advice_as_holder(&self) -> Option<&'static str> {
        Some(match (self.cloud, self.kind()) {
            ("oci", "vnic") => {
                "A VNIC goes with what it belongs to, most often a load balancer, and outlasts that by some minutes."
            }
            ("gcp", "networkInstances") => {
                "No API lists or deletes networkInstances. A serverless service (Cloud Run, Cloud Functions, App \
                 Engine) leaves one when its VPC connector is deleted before it is disconnected. Disconnect or \
                 delete those services; if it stays, only Google's support can remove it."
            }
            ("gcp", "addresses" | "addressReservations") if self.id.contains("/serverless-") => {
                "Cloud Run's Direct VPC egress reserved it, and it cannot be deleted by hand. Google releases it an \
                 hour or two after the last service or job has left the subnetwork."
            }
            _ if self.is_made_by_a_connector() => {
                "A Serverless VPC Access connector made it, and it goes with that connector."
            }
            _ => return None,
        })
    }

    /// Google's lists may leave these out.
    pub fn is_made_by_a_connector(&self) -> bool {
        self.cloud == "gcp" && self.id.rsplit('/').next().is_some_and(|name| name.starts_with("aet-"))
    }

    /// What can hold this kind though no list that unsnag reads shows it.
    pub fn blind_spot(&self) -> Option<&'static str> {
        match (self.cloud, self.kind()) {
            ("gcp", "networks" | "subnetworks") => Some(
                "Serverless and other managed services can hold it in ways that no list shows. If Google refuses, \
                 its error names the holder: give that to `unsnag explain`.",
            ),
            _ => None,
        }
    }
}
