//! Instances. Those with OKE's system tag are a cluster's nodes, and one that was renamed can outlive it.

use serde::Deserialize;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, Permission};
use unsnag_core::{Claim, ClusterState, Role};

use super::network::{VNIC, VNIC_ATTACHMENT};
use crate::client::Client;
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

const TO_TERMINATE: &str =
    "INSTANCE_DELETE;INSTANCE_DETACH_VOLUME;VOLUME_ATTACHMENT_DELETE;VOLUME_WRITE;use subnets;use vnics";

pub(crate) const INSTANCE: Kind = Kind::new("instance", "instance", "instances", "instances")
    .deleted_by("compute instance terminate --instance-id")
    .needing(
        const {
            &[
                Permission::report("GET /20160918/instances(/*)?", "read instances"),
                Permission::fix("DELETE /20160918/instances/*", TO_TERMINATE),
            ]
        },
    );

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
    vnic_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vnic {
    public_ip: Option<String>,
    private_ip: Option<String>,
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

/// Once the clusters are known: a living one's nodes are nothing to report, and the others get their subnet and addresses.
pub(crate) async fn place_nodes(reading: &mut Reading<'_>) {
    let (mut left, inventory) = (Vec::new(), &mut *reading.inventory);
    for node in inventory.resources.iter_mut().filter(|it| matches!(it.role, Role::Machine { .. })) {
        let Claim::Controller { cluster: Some(id), .. } = &node.claim else { continue };
        match inventory.clusters.iter().find(|cluster| cluster.id == *id) {
            Some(cluster) if matches!(cluster.state, ClusterState::Alive(_)) => {
                (node.claim, node.role) = (Claim::Foreign, Role::Other)
            }
            cluster => {
                node.network = cluster.and_then(|cluster| cluster.network.clone()).map(Into::into);
                left.push((node.id.to_string(), node.place.clone().unwrap_or_default()));
            }
        }
    }
    let reads = left.iter().map(|(id, place)| wiring(&reading.oci.client, id, place)).collect();
    for ((id, _), wiring) in left.iter().zip(side_by_side(reads).await) {
        let wiring = wiring.map_err(|error| reading.gaps.note("the nodes' addresses", error));
        reading.update(id, |node| match wiring {
            Ok((subnet, addresses)) => {
                node.role = Role::Machine { subnet: subnet.map(Into::into) };
                node.usage.other_addresses = addresses.into_iter().map(Into::into).collect();
            }
            Err(why) => node.unread = Some(why),
        });
    }
}

/// Its first subnet, and its addresses.
async fn wiring(client: &Client, id: &str, place: &str) -> Result<(Option<String>, Vec<String>), CloudError> {
    let query = [("compartmentId", place), ("instanceId", id)];
    let mut attachments = client.list::<Item<Attachment>>(&VNIC_ATTACHMENT.all(), &query).await?;
    attachments.retain(|it| !it.is_gone());
    let mut addresses = Vec::new();
    for vnic in attachments.iter().filter_map(|it| it.own.vnic_id.as_deref()) {
        if let Some(Vnic { public_ip, private_ip }) = found(client.get(&VNIC.one(vnic)).await)? {
            addresses.extend(public_ip.into_iter().chain(private_ip));
        }
    }
    Ok((attachments.into_iter().min_by_key(|it| it.time_created).and_then(|it| it.own.subnet_id), addresses))
}
