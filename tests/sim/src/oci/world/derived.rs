//! What exists because something else does: compartments, a VCN's defaults, VNICs and their addresses.

use serde_json::{Value, json};

use crate::json::{Fields, overwrite};
use crate::oci::kind::Kind;
use crate::oci::network::VCN_DEFAULTS;
use crate::oci::store::{Presence, is_living, region_of};
use crate::oci::{Oci, balancers, ids};

const BALANCER_VNIC_NAME: &str = "VNIC for LB ";

impl Oci {
    /// Dumped, so that it outlives the last resource that names it.
    pub(in crate::oci) fn imply_compartment(&mut self, id: &str) {
        if !id.is_empty() && self.store.get(id).is_none() {
            let is_dumped = id != self.tenancy && !self.defaults.any_compartment_exists;
            self.add_own(
                Kind::Compartment,
                json!({"id": id}),
                if is_dumped { Presence::Listed } else { Presence::Derived },
            );
        }
    }

    /// Records what holds this resource, or what it holds.
    pub(super) fn link(&mut self, id: &str) {
        let Some(entry) = self.store.entry(id) else { return };
        let text = |field| entry.value.text(field).to_owned();
        let own_id = || id.to_owned();
        let pairs = match entry.kind {
            Kind::Vcn => VCN_DEFAULTS.map(|(_, field)| (own_id(), text(field))).into(),
            Kind::Vnic => {
                Vec::from_iter(text("displayName").strip_prefix(BALANCER_VNIC_NAME).map(|it| (it.into(), own_id())))
            }
            Kind::PrivateIp => vec![(text("vnicId"), own_id())],
            Kind::VnicAttachment => vec![(text("instanceId"), own_id()), (own_id(), text("vnicId"))],
            Kind::VolumeAttachment => vec![(text("instanceId"), own_id())],
            Kind::DbNode => vec![(text("dbSystemId"), own_id()), (own_id(), text("vnicId"))],
            Kind::MountTarget => (entry.value.texts("privateIpIds").into_iter())
                .filter_map(|address| Some((own_id(), self.store.get(address)?.text("vnicId").into())))
                .collect(),
            _ => Vec::new(),
        };
        for (holder, held) in pairs.iter().filter(|(holder, held)| !holder.is_empty() && !held.is_empty()) {
            self.store.hold(holder, held);
        }
    }

    /// Makes what this resource implies and the world does not list, anew.
    pub(in crate::oci) fn derive(&mut self, id: &str) {
        let Some(entry) = self.store.entry(id) else { return };
        let (kind, resource) = (entry.kind, &entry.value.clone());
        self.imply_compartment(resource.text("compartmentId"));
        if kind != Kind::Cluster {
            self.imply(Kind::Vcn, resource, json!({"id": resource["vcnId"]}));
        }
        if kind != Kind::Vcn {
            let outdated = self.store.held_by(id).filter(|held| held.presence == Presence::Derived);
            for id in Vec::from_iter(outdated.map(|held| held.value.id().to_owned())) {
                self.store.remove(&id);
            }
        }
        if !is_living(resource) {
            return;
        }
        match kind {
            Kind::Vcn => self.derive_vcn_defaults(resource),
            Kind::Vnic => self.derive_primary_address(resource),
            Kind::PrivateIp => {
                let vnic = json!({"id": resource["vnicId"], "subnetId": resource["subnetId"], "privateIp": resource["ipAddress"]});
                self.imply_vnic(resource, vnic);
            }
            Kind::VnicAttachment => {
                let instance = self.store.get(resource.text("instanceId")).cloned().unwrap_or_default();
                let subnet = resource["subnetId"].as_str().or(instance["subnetId"].as_str());
                if is_living(&instance) {
                    self.imply_vnic(
                        resource,
                        json!({"id": resource["vnicId"], "subnetId": subnet, "nsgIds": instance.texts("nsgIds")}),
                    );
                }
            }
            Kind::LoadBalancer | Kind::NetworkLoadBalancer => self.derive_balancer_vnics(kind, resource),
            _ if resource["subnetId"].is_null() || self.store.held_by(id).next().is_some() => {}
            Kind::Instance => {
                let attachment = json!({"id": part_id(Kind::VnicAttachment, resource, ""), "instanceId": id, "subnetId": resource["subnetId"]});
                self.imply(Kind::VnicAttachment, resource, attachment);
            }
            Kind::MountTarget => self.derive_mount_target_vnic(resource),
            Kind::DbSystem => self.derive_database_node(resource),
            _ => {}
        }
    }

    /// Adds `part` unless it exists or has no id. It takes its place and age from `source`.
    fn imply(&mut self, kind: Kind, source: &Value, part: Value) {
        if !part.id().is_empty() && self.store.get(part.id()).is_none() {
            let mut placed = crate::json::only(source, &["compartmentId", "region", "timeCreated"]);
            overwrite(&mut placed, part);
            self.add_own(kind, placed, Presence::Derived);
        }
    }

    /// A VNIC lies in its subnet's compartment, which need not be its holder's.
    fn imply_vnic(&mut self, source: &Value, mut vnic: Value) {
        if let Some(subnet) = self.store.get(vnic.text("subnetId")) {
            vnic["compartmentId"] = subnet["compartmentId"].clone();
        }
        if vnic["subnetId"].is_string() {
            self.imply(Kind::Vnic, source, vnic);
        }
    }

    fn imply_held_vnic(&mut self, holder: &Value, vnic: Value) {
        let id = vnic.id().to_owned();
        self.imply_vnic(holder, vnic);
        self.store.hold(holder.id(), &id);
    }

    fn derive_vcn_defaults(&mut self, vcn: &Value) {
        for (kind, field) in VCN_DEFAULTS {
            let name = format!("Default {} for {}", kind.name(), vcn.text("displayName"));
            let mut part = json!({"id": vcn[field], "vcnId": vcn.id(), "displayName": name});
            if kind == Kind::SecurityList {
                let ssh = json!({"destinationPortRange": {"min": 22, "max": 22}});
                let rules = json!({
                    "ingressSecurityRules": [{"protocol": "6", "source": "0.0.0.0/0", "isStateless": false, "tcpOptions": ssh}],
                    "egressSecurityRules": [{"protocol": "all", "destination": "0.0.0.0/0", "isStateless": false}],
                });
                overwrite(&mut part, rules);
            }
            self.imply(kind, vcn, part);
        }
    }

    fn derive_primary_address(&mut self, vnic: &Value) {
        if self.store.held_by(vnic.id()).next().is_none() {
            self.imply_address(vnic.id(), part_id(Kind::PrivateIp, vnic, ""), true);
        }
    }

    fn imply_address(&mut self, vnic: &str, id: String, is_primary: bool) {
        let Some(vnic) = self.store.get(vnic).cloned() else { return };
        let address = json!({
            "id": id,
            "vnicId": vnic.id(),
            "subnetId": vnic["subnetId"],
            "displayName": vnic["displayName"],
            "isPrimary": is_primary,
            "ipAddress": is_primary.then_some(&vnic["privateIp"]),
        });
        self.imply(Kind::PrivateIp, &vnic, address);
    }

    /// A load balancer runs on two nodes, and a private one has a floating address besides.
    fn derive_balancer_vnics(&mut self, kind: Kind, balancer: &Value) {
        let id = balancer.id();
        let subnets = balancers::subnets_of(balancer);
        let nodes = if kind == Kind::LoadBalancer && subnets.len() == 1 { 2 } else { 1 };
        let name = if kind == Kind::LoadBalancer {
            format!("{BALANCER_VNIC_NAME}{id}")
        } else {
            balancer.text("displayName").into()
        };
        for subnet in subnets {
            if self.store.held_by(id).any(|vnic| vnic.value["subnetId"] == subnet) {
                continue;
            }
            for node in 0..nodes {
                let vnic_id = part_id(Kind::Vnic, balancer, &format!("{subnet} {node}"));
                let vnic = json!({
                    "id": vnic_id,
                    "subnetId": subnet,
                    "displayName": name,
                    "nsgIds": balancer["networkSecurityGroupIds"],
                    "definedTags": balancer["definedTags"],
                });
                self.imply_held_vnic(balancer, vnic);
                if node == 1 && balancer["isPrivate"] == true {
                    self.imply_address(&vnic_id, part_id(Kind::PrivateIp, balancer, "floating"), false);
                }
            }
        }
        let address = self.store.held_by(id).flat_map(|vnic| self.store.held_by(vnic.value.id())).next();
        let address = address.map_or_else(|| part_id(Kind::PrivateIp, balancer, ""), |it| it.value.id().to_owned());
        for reserved in balancers::reserved_ips_of(balancer) {
            if self.store.get(reserved).is_some_and(|it| it["assignedEntityId"].is_null()) {
                self.assign(reserved, &address);
            }
        }
    }

    fn derive_mount_target_vnic(&mut self, target: &Value) {
        let id = part_id(Kind::Vnic, target, "");
        let number: String = ids::hash(target.id()).chars().filter(char::is_ascii_digit).take(6).collect();
        let vnic = json!({"id": id, "subnetId": target["subnetId"], "displayName": format!("fss-{number}"), "nsgIds": target["nsgIds"]});
        self.imply_held_vnic(target, vnic);
        if let Some(address) = target.texts("privateIpIds").first() {
            self.store.remove_held(&id);
            self.imply_address(&id, (*address).into(), true);
        }
    }

    fn derive_database_node(&mut self, system: &Value) {
        let node = part_id(Kind::DbNode, system, "");
        let vnic = |subnet: &str, groups| {
            let id = part_id(Kind::Vnic, system, subnet);
            json!({"id": id, "subnetId": system[subnet], "displayName": node, "nsgIds": system.texts(groups)})
        };
        let (client, backup) = (vnic("subnetId", "nsgIds"), vnic("backupSubnetId", "backupNetworkNsgIds"));
        self.imply(Kind::DbNode, system, json!({"id": node, "dbSystemId": system.id(), "vnicId": client["id"]}));
        self.imply_vnic(system, client);
        self.imply_held_vnic(system, backup);
    }
}

fn part_id(kind: Kind, whole: &Value, which: &str) -> String {
    ids::ocid(kind, region_of(whole), &format!("{} {which}", whole.id()))
}
