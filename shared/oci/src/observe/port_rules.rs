//! The controller's rules in security lists. It does not mark them, so they are reported and never removed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unsnag_core::ResourceId;

use super::blocked::Links;
use super::reading::Reading;
use super::security_lists::Rules;
use crate::balancer::Balancer;
use crate::kinds::{SECURITY_LIST, SUBNET};
use crate::model::Item;

impl Reading<'_> {
    /// It is only advice, so a failed read is no gap.
    pub(super) async fn unmarked_port_rules(&mut self, candidates: &BTreeSet<ResourceId>) {
        if self.read_request.earlier.is_some() {
            return;
        }
        let mut users: HashMap<u16, usize> = HashMap::new();
        for port in self.balancers.values().flat_map(|(_, item)| node_ports(&item.own)) {
            *users.entry(port).or_default() += 1;
        }
        let mut by_subnet: BTreeMap<String, HashMap<u16, String>> = BTreeMap::new();
        for (id, (_, item)) in self.balancers.iter().filter(|(id, _)| candidates.contains(&id.as_str().into())) {
            let Some(subnet) = item.own.subnets().next() else { continue };
            for port in node_ports(&item.own).into_iter().filter(|port| users[port] == 1) {
                by_subnet.entry(subnet.to_string()).or_default().insert(port, id.to_string());
            }
        }
        let mut by_vcn: BTreeMap<String, HashMap<u16, String>> = BTreeMap::new();
        for (subnet, ports) in by_subnet {
            if let Ok(subnet) = self.oci.client.get::<Item<Links>>(&SUBNET.one(&subnet)).await {
                by_vcn.entry(subnet.own.vcn_id).or_default().extend(ports);
            }
        }
        for (vcn, balancer_on) in by_vcn {
            for list in self
                .try_list::<Rules>(&SECURITY_LIST, &self.places, &[("vcnId", &vcn)])
                .await
                .iter()
                .flatten()
                .flatten()
            {
                for rule in list.own.ingress_security_rules.iter().chain(&list.own.egress_security_rules) {
                    let Some(balancer) = rule.only_port().and_then(|port| balancer_on.get(&port)) else { continue };
                    let advice = format!(
                        "Security list {} allows {}, this load balancer's node port. Such rules carry no mark, so unsnag leaves it",
                        list.name(),
                        rule.traffic()
                    );
                    self.update(balancer, |resource| resource.advice.push(advice));
                }
            }
        }
    }
}

fn node_ports(balancer: &Balancer) -> BTreeSet<u16> {
    balancer.backend_sets.values().flat_map(|set| &set.backends).map(|backend| backend.port).collect()
}
