//! The snapshots that the CSI driver took. Nothing could bring one back, so they are only reported.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use unsnag_cloud::{CloudError, Described, ResourceKind};
use unsnag_core::{Resource, Role};

use super::spec::{Calls, Spec, marked, paged};
use crate::Aws;
use crate::id::ec2_prefix;
use crate::marks::Marks;

/// us-east-1's list price for a month. Only the blocks that were written count, so a volume's size gives the most.
pub(super) const GIBIBYTE_USD: f64 = 0.05;

pub(super) struct Snapshots;

pub(super) static SPEC: Spec = Spec {
    name: "snapshot",
    plural: "snapshots",
    has_id: |id| ec2_prefix(id) == Some("snap"),
    is_optional: true,
    api: Calls {
        reads: &["DescribeSnapshots"],
        ..Calls::ec2(|| paged("DescribeSnapshots").each("Owner", ["self"]), "snapshotId", "snapshot-id")
    },
};

#[async_trait]
impl ResourceKind<Aws> for Snapshots {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let all = aws.client.list(SPEC.api.listing().filter("tag-key", ["CSIVolumeSnapshotName"])).await?;
        Ok(all.into_iter().map(|snapshot| describe(aws, snapshot)).collect())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    snapshot_id: String,
    #[serde(default)]
    volume_size: f64,
    start_time: Option<Timestamp>,
    #[serde(default)]
    tag_set: Marks,
}

fn describe(aws: &Aws, snapshot: Snapshot) -> Described<Marks> {
    let command = aws.command(vec!["ec2", "delete-snapshot", "--snapshot-id", &snapshot.snapshot_id]);
    let resource = Resource {
        created: snapshot.start_time,
        monthly_usd: snapshot.volume_size * GIBIBYTE_USD,
        advice: ["It may be a backup. If nobody needs it:".to_owned(), command].into(),
        ..marked(&SPEC, &snapshot.snapshot_id, &snapshot.tag_set, Role::Other)
    };
    Described { resource, marks: Some(snapshot.tag_set) }
}
