//! A security list that subnets still use, and the traffic that they lose without it.

use std::collections::HashSet;

use serde::Deserialize;
use unsnag_core::{Relation, Release};

use super::blocked::Links;
use super::reading::Reading;
use super::stand_ins::stands_in_for;
use crate::kinds::{SECURITY_LIST, SUBNET};
use crate::model::{Bare, Item};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Rules {
    pub ingress_security_rules: Vec<Rule>,
    pub egress_security_rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Rule {
    protocol: String,
    pub source: Option<String>,
    pub destination: Option<String>,
    tcp_options: Option<Options>,
    udp_options: Option<Options>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Options {
    destination_port_range: Option<Ports>,
}

#[derive(Clone, Copy, Deserialize)]
struct Ports {
    min: u16,
    max: u16,
}

impl Rule {
    fn ports(&self) -> Option<Ports> {
        self.tcp_options.as_ref().or(self.udp_options.as_ref())?.destination_port_range
    }

    pub(super) fn only_port(&self) -> Option<u16> {
        self.ports().filter(|ports| ports.min == ports.max).map(|ports| ports.min)
    }

    /// "TCP 443 from 0.0.0.0/0".
    pub(super) fn traffic(&self) -> String {
        let protocol = match self.protocol.as_str() {
            "all" => "all traffic".to_owned(),
            "1" => "ICMP".to_owned(),
            "6" => "TCP".to_owned(),
            "17" => "UDP".to_owned(),
            "58" => "ICMPv6".to_owned(),
            number => format!("protocol {number}"),
        };
        let ports = match self.ports() {
            Some(Ports { min, max }) if min == max => format!(" {min}"),
            Some(Ports { min, max }) => format!(" {min}-{max}"),
            None => String::new(),
        };
        match &self.source {
            Some(source) => format!("{protocol}{ports} from {source}"),
            None => format!("{protocol}{ports} to {}", self.destination.as_deref().unwrap_or_default()),
        }
    }
}

impl Reading<'_> {
    /// A list does not say which subnets use it.
    pub(super) async fn trace_security_list(&mut self, list: &Item<Links>) {
        self.hold_if_default(list).await;
        for subnet in self.subnets_beside(list).await {
            if !subnet.own.security_list_ids.iter().any(|id| list.id == *id) {
                continue;
            }
            if self.oci.desired_state.awaiting_lists.contains(subnet.id.as_str()) && self.is_in_scope(&subnet) {
                self.swap_for_stand_in(&subnet, list).await;
                continue;
            }
            let others: Vec<String> =
                subnet.own.security_list_ids.iter().filter(|id| **id != list.id).cloned().collect();
            let wished = self.oci.desired_state.security_lists.get(subnet.id.as_str());
            let instead = wished.filter(|lists| others.is_empty() && lists.iter().all(|id| list.id != *id)).cloned();
            let mut added = self.oci.desired_state.added_lists.get(subnet.id.as_str()).cloned().unwrap_or_default();
            added.retain(|id| *id != list.id && !others.is_empty() && !others.contains(id));
            let remaining = instead.clone().unwrap_or([others, added.clone()].concat());

            let mut advice = self.lost_traffic(&subnet, &list.id, &remaining).await;
            let is_last = remaining.is_empty() && instead.is_none();
            if is_last {
                advice.push(format!(
                    "It is the only security list of subnet {}. Say what replaces it with --security-lists {}=OCID,… \
                     or with a plan in --terraform; unsnag never adds the default list on a guess",
                    subnet.name(),
                    subnet.id
                ));
            } else if !self.is_in_scope(&subnet) {
                advice.push(format!("Subnet {} is outside the scope, in {}", subnet.name(), subnet.compartment_id));
            }
            let detach = self.offers().detach(&subnet, list, &remaining, instead, added);
            let release = (!is_last && self.is_in_scope(&subnet)).then(|| Release { remedies: vec![detach] });
            let busy_since = (subnet.lifecycle_state == "UPDATING").then_some(self.now);
            self.add(&SUBNET, &subnet).busy_since = busy_since;
            let edge = self.hold(&subnet.id, Relation::Blocks, &list.id);
            (edge.release, edge.advice) = (release, advice.into());
        }
    }

    /// The plan gives the subnet a list that does not exist yet, so a copy admits the traffic until then.
    async fn swap_for_stand_in(&mut self, subnet: &Item<Links>, list: &Item<Links>) {
        let (place, in_vcn) = (&[list.compartment_id.to_string()], [("vcnId", list.own.vcn_id.as_str())]);
        let beside = self.list::<Bare>(&SECURITY_LIST, place, &in_vcn).await;
        self.mark_unread(&list.id, beside.unread);
        let stand_in = beside.items.iter().find(|item| stands_in_for(item) == Some(&list.id));
        let copy = stand_in.is_none().then(|| self.offers().create_stand_in(&SECURITY_LIST, list));
        let remedies = copy.into_iter().chain([self.offers().swap(subnet, list, stand_in)]).collect();
        let busy_since = (subnet.lifecycle_state == "UPDATING").then_some(self.now);
        self.add(&SUBNET, subnet).busy_since = busy_since;
        let edge = self.hold(&subnet.id, Relation::Blocks, &list.id);
        edge.release = Some(Release { remedies });
        edge.advice =
            [format!("Subnet {} loses no traffic: a copy stands in until it has its new list", subnet.name())].into();
        if let Some(about_to_be_used) = stand_in {
            self.hold(&subnet.id, Relation::Needs, &about_to_be_used.id);
        }
    }

    async fn lost_traffic(&mut self, subnet: &Item<Links>, list: &str, remaining: &[String]) -> Vec<String> {
        let mut still_allowed = HashSet::new();
        for id in remaining {
            let rules = self.rules_of(id).await.unwrap_or_default();
            still_allowed
                .extend(rules.ingress_security_rules.iter().chain(&rules.egress_security_rules).map(Rule::traffic));
        }
        let Some(rules) = self.rules_of(list).await else { return Vec::new() };
        let mut advice = Vec::new();
        for (verb, rules) in [("admitting", rules.ingress_security_rules), ("sending", rules.egress_security_rules)] {
            let lost: Vec<String> = rules.iter().map(Rule::traffic).filter(|it| !still_allowed.contains(it)).collect();
            if !lost.is_empty() {
                let (subnet, lost) = (subnet.name(), lost.join(", "));
                advice.push(format!(
                    "Without it, subnet {subnet} stops {verb} {lost}, unless a wider rule or an NSG allows that"
                ));
            }
        }
        if advice.is_empty() {
            advice.push(format!("Subnet {} loses no traffic without it", subnet.name()));
        }
        advice
    }

    async fn rules_of(&mut self, list: &str) -> Option<Rules> {
        Some(self.get::<Rules>(&SECURITY_LIST, list).await.ok()??.own)
    }
}
