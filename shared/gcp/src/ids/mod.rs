//! Google Cloud's ids, and what its errors say, read with no credentials.

mod commands;

use std::sync::LazyLock;

use regex::Regex;
use unsnag_terraform::grammar::{Commands, Context, Given, IdTraits, Phrases, Refusal, TerraformTypes, compile};
use unsnag_terraform::{Attributes, IdGrammar};

const COLLECTION: &str = "projects/[a-z0-9.:-]+/(?:global|(?:regions|zones|locations)/[a-z0-9-]+)/[a-z]+/";
/// It is lazy, since what follows an id may have no space before it.
const NAME: &str = "[a-z0-9][a-z0-9-]{0,62}?";
const PRODUCER_USES_IT: &str = "A Cloud SQL, Memorystore or other managed instance still uses the connection. One that \
     was deleted can hold it for some days. Deleting the network's peering frees the network meanwhile.";
const BLIND_SPOT: &str = "Serverless and other managed services can hold it in ways that no list shows. If Google \
     refuses, its error names the holder: give that to `unsnag explain`.";

/// Squeezed names of quotas, by how they end, and the kinds that count against each. The first that fits counts.
const QUOTAS: &[(&str, &[&str])] = &[
    ("forwardingrules", &["forwarding-rule"]),
    ("firewalls", &["firewall-rule"]),
    ("targetpools", &["target-pool"]),
    ("backendservices", &["backend-service"]),
    ("healthchecks", &["health-check", "http-health-check"]),
    ("inuseaddresses", &["forwarding-rule", "address"]),
    ("addresses", &["address"]),
    ("networkendpointgroups", &["network-endpoint-group"]),
    ("instancegroups", &["instance-group"]),
    ("urlmaps", &["url-map"]),
    ("targethttpproxies", &["target-http-proxy"]),
    ("targethttpsproxies", &["target-https-proxy"]),
    ("sslcertificates", &["ssl-certificate"]),
    ("routes", &["route"]),
    ("totalgb", &["disk"]),
];

static WHOLE: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("(?i-u)^(?:(?:https?:)?//[!-~]+?/)?({COLLECTION}{NAME})$")));

pub(crate) struct Paths;

fn project(id: &str) -> &str {
    id.split('/').nth(1).unwrap_or_default()
}

impl IdGrammar for Paths {
    fn cloud(&self) -> &'static str {
        crate::CLOUD
    }

    fn parse(&self, text: &str) -> Option<String> {
        text.contains('/').then(|| Some(WHOLE.captures(text)?[1].to_owned()))?
    }

    fn kind<'a>(&self, id: &'a str) -> &'a str {
        id.rsplit('/').nth(1).unwrap_or_default()
    }

    fn is_blanked(&self, id: &str) -> bool {
        let lower = id.to_ascii_lowercase();
        // A project's id is in lower case, so capitals are a placeholder's.
        lower.contains("xxx") || lower.contains("redacted") || project(id).contains(char::is_uppercase)
    }

    fn traits(&self, id: &str) -> IdTraits {
        let kind = self.kind(id);
        let is_network = matches!(kind, "networks" | "subnetworks");
        let fronts = ["forwardingRules", "backendServices", "urlMaps", "serviceAttachments", "routers", "vpnGateways"];
        let advice_as_holder = advice_as_holder(kind, id);
        IdTraits {
            usual_cause: usual_cause(&kind.to_ascii_lowercase()),
            takes_its_holders_along: is_network || fronts.contains(&kind) || kind.starts_with("target"),
            is_listed: matches!(kind, "instances" | "routers"),
            is_hidden: advice_as_holder.is_some(),
            advice_as_holder,
            blind_spot: is_network.then_some(BLIND_SPOT),
            ..IdTraits::default()
        }
    }

    fn phrases(&self) -> Phrases {
        let in_use = "is(?:already|still|currently)?(?:beingused|inuse|referenced)|cannotbedeleted";
        Phrases {
            id_start: "projects/[!-~]+/(?:global|regions|zones)/".to_owned(),
            id: format!("{COLLECTION}([a-z0-9-]{{1,63}})"),
            refusals: vec![Refusal { pattern: format!("({COLLECTION}{NAME})(?:{in_use})"), given: Given::Always }],
            any_refusal: "isalreadybeingusedby",
            lists_refusals: true,
            quota: "quota([a-z0-9]{3,60}?)exceeded".to_owned(),
            quotas_in_capitals: true,
            quotas: QUOTAS,
            quota_scope: Some("projects/([a-z][a-z0-9-]{4,28}[a-z0-9])/"),
            ..Phrases::default()
        }
    }

    fn lists_beside(&self, held: &str, holder: &str) -> bool {
        project(held) == project(holder)
    }

    fn removal(&self, id: &str, _: Context<'_>) -> Option<Commands> {
        let command = match id.split_once("/peerings/") {
            Some((network, peering)) => commands::peering(network, peering)?,
            None => {
                let id = self.parse(id).filter(|id| !self.traits(id).is_hidden)?;
                commands::removal(self.kind(&id), &id)?
            }
        };
        Some((vec![command], "&&"))
    }

    fn managed(&self, _: &str, attributes: &Attributes, _: bool) -> Vec<String> {
        Vec::from_iter(attributes.text("self_link").and_then(|link| self.parse(link)))
    }

    /// For a `google_service_networking_connection`.
    fn explain(&self, id: &str) -> Option<(String, &'static str, Vec<Vec<String>>)> {
        let (network, service) = id.rsplit_once(':').filter(|(_, service)| service.ends_with(".googleapis.com"))?;
        let segments = Vec::from_iter(network.split("%2F").flat_map(|part| part.split('/')));
        let [.., "projects", project, "global", "networks", name] = segments[..] else { return None };
        let instances = unsnag_terraform::grammar::words("gcloud sql instances list --project", [project]);
        let peering =
            commands::peering(&format!("projects/{project}/global/networks/{name}"), &service.replace('.', "-"))?;
        Some((format!("{service} of network {name}"), PRODUCER_USES_IT, vec![instances, peering]))
    }

    /// Terraform makes a peering itself, or through a service or a private cluster.
    fn makes(&self, kind: &str, attributes: &Attributes, holder_kind: &str, name: &str) -> bool {
        holder_kind == "peering"
            && match kind {
                "google_compute_network_peering" => attributes.text("name") == Some(name),
                "google_service_networking_connection" => name.starts_with("servicenetworking-"),
                "google_container_cluster" => name.starts_with("gke-"),
                _ => false,
            }
    }

    fn terraform(&self) -> TerraformTypes {
        TerraformTypes {
            provider: "google",
            network: "google_compute_network",
            subnet: "google_compute_subnetwork",
            cluster: "google_container_cluster",
            cluster_id: "id",
            place: None,
        }
    }
}

fn usual_cause(kind: &str) -> Option<&'static str> {
    let is_part = ["target", "backend", "url", "health", "httphealth", "ssl"].iter().any(|it| kind.starts_with(it));
    match kind {
        "networks" | "subnetworks" => Some(
            "GKE left firewall rules, endpoint groups or internal load balancers in it when a Service or cluster was \
             deleted.",
        ),
        _ if is_part || kind.ends_with("groups") => {
            Some("Another part of the same load balancer still uses it. Parts go from the forwarding rule inward.")
        }
        _ => None,
    }
}

fn advice_as_holder(kind: &str, id: &str) -> Option<&'static str> {
    Some(match kind {
        "networkInstances" => {
            "No API lists or deletes networkInstances. A serverless service (Cloud Run, Cloud Functions, App Engine) \
             leaves one when its VPC connector is deleted before it is disconnected. Disconnect or delete those \
             services; if it stays, only Google's support can remove it."
        }
        "addresses" | "addressReservations" if id.contains("/serverless-") => {
            "Cloud Run's Direct VPC egress reserved it, and it cannot be deleted by hand. Google releases it an hour or \
             two after the last service or job has left the subnetwork."
        }
        _ if id.rsplit('/').next()?.starts_with("aet-") => {
            "A Serverless VPC Access connector made it, and it goes with that connector."
        }
        _ => return None,
    })
}
