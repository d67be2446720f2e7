//! What the operator wants things to be, which the cloud does not know.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use unsnag_terraform::{Action, Document, Format};

use crate::ListenerSpec;

#[derive(Clone, Debug, Default)]
pub struct DesiredResources {
    listeners: Vec<ListenerSpec>,
    /// For a subnet, the security lists that it is to have once its last one comes off.
    pub security_lists: BTreeMap<String, Vec<String>>,
    /// For a subnet, the lists that a plan adds to it. They come on as another comes off, so that no traffic is cut.
    pub(crate) added_lists: BTreeMap<String, Vec<String>>,
    /// The subnets that a plan gives a list which it has yet to create.
    pub(crate) awaiting_lists: BTreeSet<String>,
    /// For an instance configuration or a single pool, the configuration to use instead.
    pub successors: BTreeMap<String, String>,
}

impl DesiredResources {
    /// A later spec for the same listener replaces an earlier one, but what is known of the state stays.
    pub fn want_listener(&mut self, mut spec: ListenerSpec) {
        if let Some(at) = self.listeners.iter().position(|it| it.balancer == spec.balancer && it.name == spec.name) {
            spec.in_state = spec.in_state.or(self.listeners.remove(at).in_state);
        }
        self.listeners.push(spec);
    }

    pub(crate) fn listener_hosts(&self) -> impl Iterator<Item = &str> {
        self.listeners.iter().map(|spec| spec.balancer.as_str())
    }

    pub(crate) fn listeners_of<'a>(&'a self, balancer: &'a str) -> impl Iterator<Item = &'a ListenerSpec> {
        self.listeners.iter().filter(move |spec| spec.balancer == balancer)
    }

    /// Takes listeners from a state or a plan. What a subnet or pool should use is taken from a plan only.
    pub fn learn_from(&mut self, document: &Document) -> Result<(), String> {
        for instance in &document.instances {
            let (recorded, wanted) = (&instance.recorded, &instance.wanted);
            let is_update = document.format == Format::Plan && instance.actions == [Action::Update];
            match instance.kind.as_str() {
                "oci_load_balancer_listener" | "oci_network_load_balancer_listener" => {
                    let spec =
                        ListenerSpec::from_terraform(instance).map_err(|why| format!("{}: {why}", instance.address))?;
                    if let Some(spec) = spec {
                        self.want_listener(spec);
                    }
                }
                "oci_core_subnet" if is_update && instance.unknown.contains("security_list_ids") => {
                    self.awaiting_lists.extend(recorded.text("id").map(str::to_owned));
                }
                "oci_core_subnet" if is_update => {
                    let lists =
                        wanted.0.get("security_list_ids").and_then(|lists| Vec::<String>::deserialize(lists).ok());
                    if let Some((subnet, lists)) = recorded.text("id").zip(lists) {
                        let added = lists.iter().filter(|list| !instance.uses.contains(*list)).cloned().collect();
                        self.added_lists.insert(subnet.to_owned(), added);
                        self.security_lists.insert(subnet.to_owned(), lists);
                    }
                }
                "oci_core_instance_pool" if is_update => {
                    let change =
                        recorded.text("instance_configuration_id").zip(wanted.text("instance_configuration_id"));
                    let new = change.filter(|(old, new)| old != new).map(|(_, new)| new.to_owned());
                    self.successors.extend(recorded.text("id").map(str::to_owned).zip(new));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
