//! Instances. Those with OKE's system tag are a cluster's nodes, and one that was renamed can outlive it.

use serde::Deserialize;
use unsnag_cloud::Permission;
use unsnag_core::{Claim, ClusterState, Role};

use super::network::VNIC_ATTACHMENT;
use crate::kind::Kind;
use crate::model::Item;
use crate::observe::{Reading, side_by_side};

const HOURS_A_MONTH: f64 = 730.0;
/// List prices for an hour of one OCPU, and of one gigabyte.
const SHAPES: [(&str, f64, f64); 6] = [
    ("VM.Standard.E3.Flex", 0.025, 0.0015),
    ("VM.Standard.E4.Flex", 0.025, 0.0015),
    ("VM.Standard.E5.Flex", 0.03, 0.002),
    ("VM.Standard.E6.Flex", 0.03, 0.002),
    ("VM.Standard.A1.Flex", 0.01, 0.0015),
    ("VM.Standard3.Flex", 0.04, 0.0015),
];

pub(crate) const INSTANCE: Kind =
    Kind::new("instance", "instance", "instances", "instances").deleted_by("compute instance terminate --instance-id").needing(const { &[Permission::report("GET /20160918/instances(/*)?", "read instances"), Permission::fix("DELETE /20160918/instances/*", "INSTANCE_DELETE;INSTANCE_DETACH_VOLUME;VOLUME_ATTACHMENT_DELETE;VOLUME_WRITE;use subnets;use vnics")] });

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Instance {
    shape: String,
    shape_config: Option<Size>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Size {
    ocpus: f64,
    #[serde(rename = "memoryInGBs")]
    gigabytes: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    subnet_id: Option<String>,
}

pub(super) async fn list(reading: &mut Reading<'_>) {
    for node in reading.leftovers::<Instance>(&INSTANCE, &[]).await {
        let Some(cluster) = node.made_by_cluster() else { continue };
        let rates = SHAPES.iter().find(|(shape, ..)| *shape == node.own.shape).zip(node.own.shape_config.as_ref());
        let resource = reading.add(&INSTANCE, &node);
        (resource.role, resource.claim) =
            (Role::Machine { subnet: None }, Claim::Controller { cluster: Some(cluster.into()), workload: None });
        match rates {
            Some(_) if node.lifecycle_state == "STOPPED" => {}
            Some(((_, ocpu, gigabyte), size)) => {
                resource.monthly_usd = HOURS_A_MONTH * (ocpu * size.ocpus + gigabyte * size.gigabytes)
            }
            None => resource.advice.push(format!("Its shape is {}, whose price unsnag does not know", node.own.shape)),
        }
    }
}

/// Once the clusters are known: a living one's nodes are nothing to report, and the others get their subnet.
pub(crate) async fn place_nodes(reading: &mut Reading<'_>) {
    let (mut left, inventory) = (Vec::new(), &mut *reading.inventory);
    for node in inventory.resources.iter_mut().filter(|it| matches!(it.role, Role::Machine { .. })) {
        let Claim::Controller { cluster: Some(id), .. } = &node.claim else { continue };
        match inventory.clusters.iter().find(|cluster| cluster.id == *id) {
            Some(cluster) if matches!(cluster.state, ClusterState::Alive(_)) => {
                (node.claim, node.role) = (Claim::Foreign, Role::Other)
            }
            cluster => {
                node.network = cluster.and_then(|cluster| cluster.network.clone());
                left.push((node.id.to_string(), node.place.clone().unwrap_or_default()));
            }
        }
    }
    let (client, route) = (&reading.oci.client, &VNIC_ATTACHMENT.all());
    let mut reads = Vec::new();
    for (id, place) in &left {
        reads.push(async move {
            client.list::<Item<Attachment>>(route, &[("compartmentId", place), ("instanceId", id)]).await
        });
    }
    // Only a plan's word for it rests on its subnet, so a failed read is no gap.
    for ((id, _), attachments) in left.iter().zip(side_by_side(reads).await) {
        let first =
            attachments.unwrap_or_default().into_iter().filter(|it| !it.is_gone()).min_by_key(|it| it.time_created);
        reading.update(id, |node| {
            node.role = Role::Machine { subnet: first.and_then(|it| it.own.subnet_id).map(Into::into) }
        });
    }
}
