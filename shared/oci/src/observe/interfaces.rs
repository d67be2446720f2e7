//! Traces the VNICs in a subnet or a network security group to whatever they belong to.
//!
//! The list of VNICs decides whether the target is held. Naming their owners is best effort: a VNIC whose owner
//! is not found is reported as itself.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use unsnag_core::{Attachment, Presence, Relation, Resource, Role};

use super::reading::{Reading, side_by_side};
use crate::balancer::{Balancer, Flavour};
use crate::client::Route;
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::{DATABASE, INSTANCE, MOUNT_TARGET, NSG, PRIVATE_IP, VNIC, VNIC_ATTACHMENT};
use crate::model::{Bare, Item};

const BALANCER_PREFIX: &str = "VNIC for LB ";
const LISTING_MEMBERS: &str = "{NETWORK_SECURITY_GROUP_LIST_MEMBERS}";
const POOL_TAG: &str = "oci:compute:instancepool";

/// By the VNIC's id.
type Interfaces = BTreeMap<String, Interface>;

#[derive(Default)]
struct Interface {
    name: String,
    addresses: Vec<String>,
    parent: Option<String>,
}

/// The fields by which private IPs, group members and attachments name a VNIC.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct OnVnic {
    vnic_id: Option<String>,
    ip_address: String,
    resource_id: Option<String>,
    instance_id: String,
}

/// Where a mount target or a database has its VNICs.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Placement {
    subnet_id: Option<String>,
    backup_subnet_id: Option<String>,
    nsg_ids: Vec<String>,
    backup_network_nsg_ids: Vec<String>,
}

impl Reading<'_> {
    pub(super) async fn trace_subnet<T>(&mut self, subnet: &Item<T>) {
        let addresses = match self.oci.client.list::<Item<OnVnic>>(&PRIVATE_IP.all(), &[("subnetId", &subnet.id)]).await
        {
            Ok(addresses) => addresses,
            Err(error) => {
                let why = self
                    .gaps
                    .note(format!("the addresses in {}", subnet.id), needing(&PRIVATE_IP.grant("read"))(error));
                return self.mark_unread(&subnet.id, Some(why));
            }
        };
        let mut interfaces = Interfaces::new();
        for address in addresses {
            let Some(vnic) = &address.own.vnic_id else {
                self.add(&PRIVATE_IP, &address);
                self.hold(&address.id, Relation::Blocks, &subnet.id);
                continue;
            };
            let interface = interfaces.entry(vnic.clone()).or_default();
            interface.parent = interface.parent.take().or(balancer_named_in(address.name()));
            interface.addresses.push(address.own.ip_address);
        }
        self.trace(&subnet.id, &subnet.compartment_id, interfaces).await;
    }

    pub(super) async fn trace_group<T>(&mut self, group: &Item<T>) {
        let (unread, members) = match self.oci.client.list::<OnVnic>(&NSG.one(&group.id).join("vnics"), &[]).await {
            Ok(members) => (None, members),
            Err(error) => (
                Some(self.gaps.note(format!("the members of {}", group.id), needing(LISTING_MEMBERS)(error))),
                Vec::new(),
            ),
        };
        self.update(&group.id, |resource| resource.unread = unread);
        let interface = |it: OnVnic| Some((it.vnic_id?, Interface { parent: it.resource_id, ..Interface::default() }));
        self.trace(&group.id, &group.compartment_id, members.into_iter().filter_map(interface).collect()).await;
    }

    async fn trace(&mut self, target: &str, compartment: &str, mut interfaces: Interfaces) {
        let places = Vec::from_iter(BTreeSet::from_iter(self.places.iter().cloned().chain([compartment.to_owned()])));
        self.attribute_to_balancers(target, &mut interfaces).await;
        if !interfaces.is_empty() {
            self.attribute_to_instances(target, &places, &mut interfaces).await;
            self.read_names(&mut interfaces).await;
            self.attribute_to_balancers(target, &mut interfaces).await;
        }
        for (kind, prefix) in [(&MOUNT_TARGET, "fss-"), (&DATABASE, "ocid1.dbnode.")] {
            let named_so = |interface: &Interface| interface.name.starts_with(prefix);
            if interfaces.values().any(named_so) && self.add_services(kind, target, &places).await {
                interfaces.retain(|_, interface| !named_so(interface));
            }
        }
        self.attribute_to_network_balancers(target, &mut interfaces);
        for (id, interface) in interfaces {
            self.add_interface(&id, &interface, target);
        }
    }

    async fn attribute_to_balancers(&mut self, target: &str, interfaces: &mut Interfaces) {
        let beside = self.balancers.iter().filter(|(_, (_, item))| item.own.subnets().any(|subnet| subnet == target));
        let addresses = beside.flat_map(|(id, (_, item))| {
            item.own.ip_addresses.iter().map(move |it| (it.ip_address.to_string(), id.to_string()))
        });
        let by_address: BTreeMap<String, String> = addresses.collect();
        for (id, interface) in std::mem::take(interfaces) {
            let parent = interface.parent.clone().filter(|parent| Flavour::of_id(parent).is_some());
            let parent =
                parent.or_else(|| interface.addresses.iter().find_map(|address| by_address.get(address).cloned()));
            let Some((flavour, parent)) = parent.and_then(|parent| Some((Flavour::of_id(&parent)?, parent))) else {
                interfaces.insert(id, interface);
                continue;
            };
            if !self.balancers.contains_key(parent.as_str()) {
                match self.get::<Balancer>(flavour.kind(), &parent).await {
                    Ok(Some(item)) => self.add_balancer(flavour, item),
                    shown => {
                        let interface = Interface { name: format!("{BALANCER_PREFIX}{parent}"), ..interface };
                        let vnic = self.add_interface(&id, &interface, target);
                        if shown.is_ok() {
                            // VNICs outlast their load balancer by minutes. If it is only hidden, the wait runs out.
                            vnic.presence = Presence::Leaving { since: None };
                        }
                        continue;
                    }
                }
            }
            self.attach(&parent, &id, target);
        }
    }

    /// A network load balancer's VNIC bears its display name, which can change. What is left is matched one to one.
    fn attribute_to_network_balancers(&mut self, target: &str, interfaces: &mut Interfaces) {
        let unmatched = self.inventory.edges.iter().filter(|edge| edge.used.as_str() == target && edge.via.is_none());
        let named = unmatched.filter_map(|edge| match self.balancers.get(edge.user.as_str())? {
            (Flavour::Network, item) => Some((item.id.clone(), item.name().to_owned())),
            _ => None,
        });
        let balancers = Vec::from_iter(named);
        let mut nameless = Vec::new();
        for (balancer, name) in &balancers {
            let namesakes =
                Vec::from_iter(interfaces.iter().filter(|(_, it)| it.name == *name).map(|(id, _)| id.clone()));
            match &namesakes[..] {
                [vnic] if balancers.iter().filter(|(_, other)| other == name).count() == 1 => {
                    interfaces.remove(vnic);
                    self.attach(balancer, vnic, target);
                }
                _ => nameless.push(balancer),
            }
        }
        if nameless.len() == interfaces.len() {
            for (balancer, vnic) in nameless.into_iter().zip(std::mem::take(interfaces).keys()) {
                self.attach(balancer, vnic, target);
            }
        }
    }

    async fn attribute_to_instances(&mut self, target: &str, places: &[String], interfaces: &mut Interfaces) {
        let attachments = self.try_list::<OnVnic>(&VNIC_ATTACHMENT, places, &[]).await.into_iter().flatten().flatten();
        for attachment in attachments.filter(|attachment| !attachment.is_gone()) {
            if let Some(interface) = attachment.own.vnic_id.as_ref().and_then(|vnic| interfaces.get_mut(vnic)) {
                interface.parent = Some(attachment.own.instance_id);
            }
        }
        let of_instance = |parent: &&String| Kind::of_id(parent) == Some(&INSTANCE);
        let wanted: Vec<(String, Route)> = (interfaces.iter())
            .filter_map(|(id, it)| Some((id.clone(), INSTANCE.one(it.parent.as_ref().filter(of_instance)?))))
            .collect();
        let client = &self.oci.client;
        let instances = side_by_side(wanted.iter().map(|(_, route)| client.get::<Item>(route)).collect()).await;
        for ((vnic, _), instance) in wanted.iter().zip(instances) {
            let Ok(instance) = instance else { continue };
            interfaces.remove(vnic);
            let resource = self.add(&INSTANCE, &instance);
            resource.part_of = instance.made_by_cluster().or(instance.tag(POOL_TAG)).map(Into::into);
            if instance.is_gone() {
                resource.presence = Presence::Leaving { since: None };
            }
            self.attach(&instance.id, vnic, target);
        }
    }

    async fn read_names(&mut self, interfaces: &mut Interfaces) {
        let (client, routes) = (&self.oci.client, Vec::from_iter(interfaces.keys().map(|id| VNIC.one(id))));
        let vnics = side_by_side(routes.iter().map(|route| client.get::<Item<Bare>>(route)).collect()).await;
        for (interface, vnic) in interfaces.values_mut().zip(vnics) {
            let Ok(vnic) = vnic else { continue };
            interface.parent = balancer_named_in(vnic.name()).or(interface.parent.take());
            vnic.name().clone_into(&mut interface.name);
        }
    }

    /// Whether any of the kind was found to use the target.
    async fn add_services(&mut self, kind: &Kind, target: &str, places: &[String]) -> bool {
        let mut listings = Vec::new();
        if *kind == MOUNT_TARGET {
            for domain in self.oci.availability_domains().await.into_iter().flatten() {
                listings.extend(self.try_list::<Placement>(kind, places, &[("availabilityDomain", domain)]).await);
            }
        } else {
            listings = self.try_list(kind, places, &[]).await;
        }
        let mut any = false;
        for item in listings.into_iter().flatten().flatten().filter(|item| !item.is_gone()) {
            let Placement { subnet_id, backup_subnet_id, nsg_ids, backup_network_nsg_ids } = &item.own;
            if subnet_id
                .iter()
                .chain(backup_subnet_id)
                .chain(nsg_ids)
                .chain(backup_network_nsg_ids)
                .any(|id| id == target)
            {
                self.add(kind, &item);
                self.hold(&item.id, Relation::Blocks, target);
                any = true;
            }
        }
        any
    }

    fn attach(&mut self, holder: &str, vnic: &str, target: &str) {
        self.hold(holder, Relation::Blocks, target).via.get_or_insert(vnic.into());
        let attachment = Attachment { id: vnic.into(), kind: VNIC.name.to_owned() };
        self.update(holder, |resource| {
            if !resource.attachments.contains(&attachment) {
                resource.attachments.push(attachment);
            }
        });
    }

    fn add_interface(&mut self, id: &str, interface: &Interface, target: &str) -> &mut Resource {
        self.hold(id, Relation::Blocks, target);
        let name = if interface.name.is_empty() { id } else { &interface.name };
        let link = self.oci.client.endpoints.console_link(id).map(Into::into);
        self.inventory.add(Resource { link, ..Resource::new(id, "service-vnic", name, Role::Other) })
    }
}

fn balancer_named_in(name: &str) -> Option<String> {
    name.strip_prefix(BALANCER_PREFIX).map(|id| id.trim().to_owned())
}
