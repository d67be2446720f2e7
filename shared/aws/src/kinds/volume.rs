//! EBS volumes. Those that were provisioned for a claim can go, after a snapshot. Others of a cluster are only reported.

use std::collections::HashSet;

use async_trait::async_trait;
use futures::try_join;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, DataSnapshot, Described, ErrorKind, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Presence, Remedy, Resource, Role};
use uuid::Uuid;

use super::snapshot::GIBIBYTE_USD;
use super::spec::{Calls, Spec, marked, recreation};
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::marks::{Marks, VOLUME_TAGS};
use crate::restore::recreation::{Recreation, made};
use crate::wire::{Api, text};

/// CreateSnapshot takes no token, so that goes into a tag.
const TOKEN_TAG: &str = "unsnag-snapshot";

pub(super) struct Volumes;

pub(super) static SPEC: Spec = Spec {
    name: "volume",
    plural: "volumes",
    has_id: |id| ec2_prefix(id) == Some("vol"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeVolumes"],
        changes: &[("CreateSnapshot", &VOLUME_TAGS), ("DeleteVolume", &VOLUME_TAGS)],

        command: Some(|id| vec!["ec2", "delete-volume", "--volume-id", id]),
        verb: "snapshot and delete",
        ..Calls::ec2(
            || Api::Ec2.ask("DescribeVolumes").with("MaxResults", 500).with("IncludeManagedResources", true),
            "volumeId",
            "volume-id",
        )
    },
};

#[async_trait]
impl ResourceKind<Aws> for Volumes {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let list = |filter, values: &[&str]| aws.client.list::<Volume>(SPEC.api.listing().filter(filter, values));
        // An attached one is listed so that its days of being unattached start again.
        let (for_claims, loose) = try_join!(list("tag-key", &VOLUME_TAGS), list("status", &["available"]))?;
        let mut seen = HashSet::new();
        let all = for_claims.into_iter().chain(loose).filter(|it| seen.insert(it.id.clone()));
        Ok(all.filter(|it| it.status != "deleted").map(|volume| describe(aws, volume)).collect())
    }

    async fn snapshot(
        &self,
        aws: &Aws,
        remedy: &Remedy,
        saved: &Value,
        token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        let (id, token) = (remedy.target.as_str(), token.to_string());
        let own =
            super::snapshot::SPEC.api.listing().filter(&format!("tag:{TOKEN_TAG}"), [&token]).filter("volume-id", [id]);
        let taken = aws.trees(own).await?;
        if let Some(complete) = taken.iter().find(|it| it["status"] == "completed") {
            let size: f64 = text(&saved["resource"]["size"]).parse().unwrap_or_default();
            return Ok(Some(DataSnapshot {
                id: made(&complete["snapshotId"])?.into(),
                monthly_usd: size * GIBIBYTE_USD,
            }));
        }
        if let Some(failed) = taken.iter().find(|it| it["status"] != "pending") {
            return Err(CloudError::new(
                ErrorKind::Permanent,
                format!("its snapshot {} has failed", text(&failed["snapshotId"])),
            ));
        }
        // A new one may be missing from the list for a moment.
        if taken.is_empty() && aws.snapshots_begun.get(&token, aws.now()).is_none() {
            let tags = json!([{"ResourceType": "snapshot", "Tag": [{"Key": TOKEN_TAG, "Value": token}]}]);
            let create = Api::Ec2.ask("CreateSnapshot").with("VolumeId", id).tree("TagSpecification", &tags);
            aws.client.limits.turn_to_change(Api::Ec2).await;
            aws.client.change(&create.with("Description", format!("Taken by unsnag before it deleted {id}"))).await?;
            aws.snapshots_begun.note(&token, (), aws.now());
        }
        Ok(None)
    }

    /// AWS refuses this while it is attached.
    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        aws.client.change(&Api::Ec2.ask("DeleteVolume").with("VolumeId", &remedy.target)).await.map(|()| None)
    }

    fn reversal(&self, remedy: &Remedy, _: &Value) -> Option<Reversal> {
        let losses = vec!["its id: a PersistentVolume must name the new one".to_owned()];
        Some(recreation(&SPEC, remedy.target.as_str(), losses))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let (recreating, old) = (Recreation::new(aws, remedy, saved, token), &saved["resource"]);
        let snapshot = saved["snapshot"]
            .as_str()
            .ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the backup names no snapshot"))?;
        // Every volume shows its IOPS, but only these types may be given any.
        let iops = old["iops"].as_str().filter(|_| matches!(text(&old["volumeType"]), "gp3" | "io1" | "io2"));
        let create = (Api::Ec2.ask("CreateVolume").with("ClientToken", token).with("SnapshotId", snapshot))
            .tree("AvailabilityZone", &old["availabilityZone"])
            .tree("VolumeType", &old["volumeType"])
            .tree("Size", &old["size"])
            .with_any("Iops", iops)
            .with_any("Throughput", old["throughput"].as_str().filter(|_| old["volumeType"] == "gp3"))
            .with_any("MultiAttachEnabled", old["multiAttachEnabled"].as_str().filter(|it| *it == "true"));
        let answer = recreating.make(recreating.tagged(create, "volume")).await?;
        recreating.confirm((made(&answer["volumeId"])?, Vec::new())).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Volume {
    #[serde(rename = "volumeId")]
    pub id: String,
    #[serde(default)]
    size: f64,
    #[serde(default)]
    volume_type: String,
    status: String,
    create_time: Option<Timestamp>,
    #[serde(default, rename = "tagSet")]
    pub marks: Marks,
}

fn describe(aws: &Aws, volume: Volume) -> Described<Marks> {
    let presence = match volume.status.as_str() {
        "creating" => Presence::Creating,
        "deleting" => Presence::Leaving { since: None },
        _ => Presence::Settled,
    };
    let role =
        Role::Data { handle: volume.id.clone(), in_use: presence == Presence::Settled && volume.status != "available" };
    let plain = marked(&SPEC, &volume.id, &volume.marks, role);
    let mut resource = Resource { created: volume.create_time, presence, monthly_usd: monthly_usd(&volume), ..plain };
    let removal = aws.offer(&resource, Detail::default()).filter(|_| volume.marks.for_claim);
    // The plain command would take no snapshot.
    resource.removal = removal.map(|removal| Remedy { snapshot_first: true, command: None, ..removal }).map(Box::new);
    Described { resource, marks: Some(volume.marks) }
}

/// us-east-1's list price, without provisioned IOPS.
fn monthly_usd(volume: &Volume) -> f64 {
    let per_gibibyte = match volume.volume_type.as_str() {
        "gp3" => 0.08,
        "gp2" => 0.10,
        "io1" | "io2" => 0.125,
        "st1" => 0.045,
        "sc1" => 0.015,
        _ => 0.05,
    };
    volume.size * per_gibibyte
}
