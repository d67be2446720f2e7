//! The addresses of the instances that OKE has tagged as a cluster's nodes.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use unsnag_core::ClusterId;

use super::reading::{Reading, side_by_side};
use crate::error::needing;
use crate::kinds::{INSTANCE, PRIVATE_IP, VNIC_ATTACHMENT};
use crate::model::{Bare, Item};

/// A VNIC's attachment, or one of its addresses.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OnVnic {
    vnic_id: String,
    instance_id: String,
    subnet_id: String,
    ip_address: String,
}

/// Two networks can have one address, so it may be several clusters'.
pub(super) type NodeAddresses = HashMap<String, BTreeSet<ClusterId>>;

impl Reading<'_> {
    /// A node that has come since the first reading counts as a stranger's machine, which only holds a step back.
    pub(super) async fn node_addresses(&mut self) -> Result<NodeAddresses, String> {
        let mut known = self.oci.node_addresses.lock().await;
        match known.as_ref().filter(|_| self.read_request.earlier.is_some()) {
            Some(nodes) => Ok(nodes.clone()),
            None => Ok(known.insert(self.read_node_addresses().await?).clone()),
        }
    }

    async fn read_node_addresses(&mut self) -> Result<NodeAddresses, String> {
        let instances = self.list::<Bare>(&INSTANCE, &self.places.clone(), &[]).await.whole()?;
        let clusters: HashMap<&str, &str> =
            instances.iter().filter_map(|it| Some((it.id.as_str(), it.made_by_cluster()?))).collect();
        let mut nodes = NodeAddresses::new();
        if clusters.is_empty() {
            return Ok(nodes);
        }
        let attachments = self.list::<OnVnic>(&VNIC_ATTACHMENT, &self.places.clone(), &[]).await.whole()?;
        let (mut by_vnic, mut subnets) = (HashMap::new(), BTreeSet::new());
        for OnVnic { vnic_id, instance_id, subnet_id, .. } in attachments.iter().map(|it| &it.own) {
            if let Some(cluster) = clusters.get(instance_id.as_str()).filter(|_| !subnet_id.is_empty()) {
                by_vnic.insert(vnic_id, *cluster);
                subnets.insert(subnet_id.as_str());
            }
        }
        let (client, mut lists) = (&self.oci.client, Vec::new());
        for subnet in subnets {
            lists.push(async move { client.list::<Item<OnVnic>>(&PRIVATE_IP.all(), &[("subnetId", subnet)]).await });
        }
        for list in side_by_side(lists).await {
            let unread = |error| self.gaps.note("the nodes' addresses", needing(&PRIVATE_IP.grant("read"))(error));
            for address in list.map_err(unread)? {
                if let Some(&cluster) = by_vnic.get(&address.own.vnic_id) {
                    nodes.entry(address.own.ip_address).or_default().insert(cluster.into());
                }
            }
        }
        Ok(nodes)
    }
}
