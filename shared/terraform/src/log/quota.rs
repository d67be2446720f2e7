//! Errors that say a quota is used up, and the kinds of leftover that count against it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::message::Messages;
use crate::ids::compile;

const BALANCERS: &[&str] = &["load-balancer", "classic-load-balancer"];
/// Each cloud's squeezed names for a quota, by how they end. The first that fits counts.
const HELD_BY: [(&str, &str, &[&str]); 29] = [
    ("gcp", "forwardingrules", &["forwarding-rule"]),
    ("gcp", "firewalls", &["firewall-rule"]),
    ("gcp", "targetpools", &["target-pool"]),
    ("gcp", "backendservices", &["backend-service"]),
    ("gcp", "healthchecks", &["health-check", "http-health-check"]),
    ("gcp", "inuseaddresses", &["forwarding-rule", "address"]),
    ("gcp", "addresses", &["address"]),
    ("gcp", "networkendpointgroups", &["network-endpoint-group"]),
    ("gcp", "instancegroups", &["instance-group"]),
    ("gcp", "urlmaps", &["url-map"]),
    ("gcp", "targethttpproxies", &["target-http-proxy"]),
    ("gcp", "targethttpsproxies", &["target-https-proxy"]),
    ("gcp", "sslcertificates", &["ssl-certificate"]),
    ("gcp", "routes", &["route"]),
    ("gcp", "totalgb", &["disk"]),
    ("aws", "toomanyloadbalancers", BALANCERS),
    ("aws", "toomanytargetgroups", &["target-group"]),
    ("aws", "rulespersecuritygrouplimitexceeded", &["security-group-rule", "security-group"]),
    ("aws", "securitygrouplimitexceeded", &["security-group"]),
    ("aws", "addresslimitexceeded", &["elastic-ip"]),
    ("aws", "networkinterfacelimitexceeded", &["network-interface"]),
    ("aws", "insufficientfreeaddressesinsubnet", &["network-interface", "load-balancer", "classic-load-balancer"]),
    ("aws", "volumelimitexceeded", &["volume"]),
    ("oci", "nlb-flexible-count", &["network-load-balancer"]),
    ("oci", "flexible-count", &["load-balancer"]),
    ("oci", "mbps-count", &["load-balancer"]),
    ("oci", "micro-count", &["load-balancer"]),
    ("oci", "bandwidth-sum", &["load-balancer"]),
    ("oci", "public-ip-count", &["public-ip"]),
];

static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    let aws = HELD_BY.iter().filter(|(cloud, ..)| *cloud == "aws").map(|(_, name, _)| *name).collect::<Vec<_>>();
    compile(&format!(
        "quota(?<gcp>[a-z0-9]{{3,60}}?)exceeded|(?<aws>{}|(?:vpc|natgateway|internetgateway)limitexceeded)|\
         (?:limits|quotas)wereexceeded:(?<oci>[a-z0-9-]{{1,60}}?-(?:count|sum|gb))",
        aws.join("|")
    ))
});
static PROJECT: LazyLock<Regex> = LazyLock::new(|| compile("projects/([a-z][a-z0-9-]{4,28}[a-z0-9])/"));

#[derive(Clone, Debug, PartialEq)]
pub struct QuotaError {
    pub cloud: &'static str,
    /// As the error spells it.
    pub name: String,
    /// The kinds of finding that count against it. Empty if unsnag looks for none of them.
    pub kinds: &'static [&'static str],
    /// The Google Cloud project that the error, or the line before it, names.
    pub project: Option<String>,
}

pub(super) fn find<'a>(messages: &'a Messages<'_>, fresh: Range<usize>) -> impl Iterator<Item = QuotaError> + 'a {
    let text = messages.text;
    let phrases = PHRASE.captures_iter(&text.squeezed).filter(move |it| fresh.contains(&it.get_match().start()));
    let mut seen = HashSet::new();
    phrases.filter(move |phrase| seen.insert(phrase.get_match().as_str())).filter_map(move |phrase| {
        let (cloud, found) = ["gcp", "aws", "oci"].into_iter().find_map(|cloud| Some((cloud, phrase.name(cloud)?)))?;
        let written = text.readable(found.range()).replace('\r', "");
        let name = written.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        // Google's names are in capitals, unlike the words of a sentence about a quota.
        if name.contains(' ') || cloud == "gcp" && name.contains(char::is_lowercase) {
            return None;
        }
        let row = HELD_BY.iter().find(|(of, end, _)| *of == cloud && found.as_str().ends_with(end));
        let message = messages.around(found.range()).range;
        let near = &text.squeezed[message.start.saturating_sub(300)..message.end];
        let project = PROJECT.captures_iter(near).last().filter(|_| cloud == "gcp").map(|it| it[1].to_owned());
        Some(QuotaError { cloud, name: name.to_owned(), kinds: row.map_or(&[], |row| row.2), project })
    })
}
