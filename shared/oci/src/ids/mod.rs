//! OCIDs, and what OCI's errors say, read with no credentials.

mod commands;

use std::sync::LazyLock;

use regex::Regex;
use unsnag_terraform::grammar::{Cause, Commands, Context, Given, IdTraits, Phrases, Refusal, TerraformTypes, compile};
use unsnag_terraform::{Attributes, IdGrammar};

/// Type, realm, region and the unique part. It is lazy, since what follows an id may have no space before it.
const ID: &str = r"ocid1\.[a-z0-9]+\.oc[0-9]+\.[a-z0-9-]*\.[a-z0-9]{1,80}?";
const UNIQUE_LENGTH: usize = 60;
const CONFLICT: &[&str] = &["conflict", "incorrectstate", "preconditionfailed"];

/// Squeezed names of quotas, by how they end, and the kinds that count against each. The first that fits counts.
const QUOTAS: &[(&str, &[&str])] = &[
    ("nlb-flexible-count", &["network-load-balancer"]),
    ("flexible-count", &["load-balancer"]),
    ("mbps-count", &["load-balancer"]),
    ("micro-count", &["load-balancer"]),
    ("bandwidth-sum", &["load-balancer"]),
    ("public-ip-count", &["public-ip"]),
];

static WHOLE: LazyLock<Regex> = LazyLock::new(|| compile(&format!("(?i-u)^{ID}$")));
static NO_CAUSE: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:[0-9]{3}-)?(?:conflict|incorrectstate)\.?$"));
static TRACED_KIND: LazyLock<Regex> = LazyLock::new(|| {
    let parts = "subnet|vnic|vcn|[a-z]{0,12}gateway|securitylist|routetable|dhcpoptions|networksecuritygroup";
    compile(&format!(
        "stillhasvnics|oneormoreinstancepools|associatedwith(?:{parts})thatisinuse|\
         referencesthe(?:service)?(?:{parts}|privateip)"
    ))
});

pub(crate) struct Ocids;

impl IdGrammar for Ocids {
    fn cloud(&self) -> &'static str {
        crate::CLOUD
    }

    fn parse(&self, text: &str) -> Option<String> {
        let begins = text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("ocid1."));
        (begins && WHOLE.is_match(text)).then(|| text.to_ascii_lowercase())
    }

    fn kind<'a>(&self, id: &'a str) -> &'a str {
        id.split('.').nth(1).unwrap_or_default()
    }

    fn is_blanked(&self, id: &str) -> bool {
        // One real OCID in 500 has three x's in a row.
        let full_length = id.rsplit('.').next().is_some_and(|unique| unique.len() == UNIQUE_LENGTH);
        id.contains(if full_length { "xxxxx" } else { "xxx" }) || id.contains("redacted")
    }

    fn traits(&self, id: &str) -> IdTraits {
        let kind = self.kind(id);
        IdTraits {
            usual_cause: usual_cause(kind),
            takes_its_holders_along: matches!(kind, "subnet" | "vcn" | "compartment"),
            is_container: matches!(kind, "compartment" | "tenancy"),
            is_global_container: kind == "compartment",
            is_listed: matches!(kind, "vnic" | "privateip" | "instance" | "instancepool"),
            advice_as_holder: (kind == "vnic").then_some(
                "A VNIC goes with what it belongs to, most often a load balancer, and outlasts that by some minutes.",
            ),
            is_work_request: kind.ends_with("workrequest"),
            is_followed: kind.contains("loadbalancer") || kind.starts_with("nlb"),
            ..IdTraits::default()
        }
    }

    fn phrases(&self) -> Phrases {
        let end =
            "(?:[.,;)}]|providerversion|troubleshooting|timestamp|clientversion|suggestion|youmust|opcrequest|\n|$)";
        let referenced = "(?:[a-z]{1,24}gateway|drg|routetable|securitylist|dhcpoptions)";
        let url = "https?://[a-z0-9.:/-]{1,120}?/";
        let refusals = [
            (format!("({ID})referencesthe(?:service)?(?:vnic|privateip)"), Given::Always),
            (format!("referencesthe{referenced}({ID}){end}"), Given::Always),
            (
                format!("({ID})(?:isassociated(?:tooneormore|with[a-z]{{1,40}}thatisinuse)|cannotbedeleted)"),
                Given::Always,
            ),
            (
                format!(
                    "(?:cannot|unableto)(?:delete|terminate)[a-z:]{{0,40}}?({ID})(?:[.,;:)]|because|since|while|asit)"
                ),
                Given::Always,
            ),
            (format!("delete{url}({ID}){end}"), Given::Earlier(CONFLICT)),
            (format!("post{url}({ID})/actions/scheduledeletion"), Given::EarlierInCall(CONFLICT)),
        ];
        Phrases {
            id_start: r"ocid1\.".to_owned(),
            id: r"ocid1\.[a-z0-9]+\.oc[0-9]+\.[a-z0-9-]*\.([a-z0-9]{1,80})".to_owned(),
            usual_length: Some(UNIQUE_LENGTH),
            refusals: refusals.map(|(pattern, given)| Refusal { pattern, given }).into(),
            any_refusal: "referencesthe(?:service)?vnic|isassociatedtooneormore|thatisinuse|stillhasvnics",
            end_of_cause: Some("youmust"),
            after_holder: Some("referencesthe"),
            failed_work: Some("unexpectedstatefailed|workrequestfailed|workrequestdidnotsucceed"),
            quota: "(?:limits|quotas)wereexceeded:([a-z0-9-]{1,60}?-(?:count|sum|gb))".to_owned(),
            quotas: QUOTAS,
            ..Phrases::default()
        }
    }

    fn cause(&self, words: &str) -> Option<Cause> {
        TRACED_KIND.is_match(words).then_some(Cause::TracedKind).or(NO_CAUSE.is_match(words).then_some(Cause::Unstated))
    }

    fn removal(&self, id: &str, context: Context<'_>) -> Option<Commands> {
        let command = match id.split_once("/routeRules/") {
            Some((table, _)) => commands::on("network route-table get --rt-id", table, context),
            None => commands::removal(self.kind(id), &self.parse(id)?, context)?,
        };
        Some((vec![command], "&&"))
    }

    fn managed(&self, _: &str, attributes: &Attributes, stays: bool) -> Vec<String> {
        // A listener or a backend would be deleted with its load balancer.
        let parents = ["load_balancer_id", "network_load_balancer_id", "file_system_id"].into_iter().filter(|_| stays);
        let parents = parents.filter_map(|name| self.parse(attributes.text(name)?));
        let rule = attributes.text("network_security_group_id").zip(attributes.text("id"));
        parents.chain(rule.map(|(group, rule)| format!("{group}/securityRules/{rule}"))).collect()
    }

    fn terraform(&self) -> TerraformTypes {
        TerraformTypes {
            provider: "oci",
            network: "oci_core_vcn",
            subnet: "oci_core_subnet",
            cluster: "oci_containerengine_cluster",
            cluster_id: "id",
            place: None,
        }
    }
}

fn usual_cause(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "subnet" | "networksecuritygroup" => {
            "A VNIC is still in it, most often that of a load balancer whose Kubernetes Service or cluster has gone. \
             VNICs also outlast their load balancer by some minutes."
        }
        "securitylist" | "routetable" | "dhcpoptions" => {
            "A subnet still uses it. Terraform deletes it before it updates the subnet."
        }
        "instanceconfiguration" => {
            "An instance pool still runs from it. Terraform deletes it before it makes the replacement."
        }
        "compartment" => "Something is still in it, in any region. It must be empty.",
        "certificate" => "A load balancer's listener or an API gateway still presents it.",
        "vcn" => "A subnet, gateway, security list, route table or security group is still in it.",
        kind if kind.ends_with("gateway") || kind == "drg" => "A route rule still points at it.",
        _ => return None,
    })
}
