//! Volumes and their snapshots.

use std::time::Duration;

use serde_json::{Value, json};

use super::{done, new_tags};
use crate::aws::api::{Action, Api};
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::region::{Due, Region};
use crate::json::{Fields, only};

const SNAPSHOT_TAKES: Duration = Duration::from_secs(4);

pub(super) const ACTIONS: &[Action] = &[
    (
        "CreateVolume",
        "AvailabilityZone! SnapshotId Size VolumeType Iops Throughput MultiAttachEnabled ClientToken TagSpecification",
        Region::create_volume,
    ),
    ("DeleteVolume", "VolumeId!", Region::delete_volume),
    ("CreateSnapshot", "VolumeId! Description TagSpecification", Region::create_snapshot),
];

impl Region {
    fn create_volume(&mut self, input: &Value) -> Result {
        if let Some(earlier) = self.made_with_token(Kind::Volume, input) {
            return Ok(earlier);
        }
        if input["SnapshotId"].is_string()
            && self.get(Kind::Snapshot, input.text("SnapshotId"))?["State"] != "completed"
        {
            return Err(Error::new("IncorrectState", "Snapshot is not in the completed state"));
        }
        if !input["Iops"].is_null() && !matches!(input.text("VolumeType"), "gp3" | "io1" | "io2") {
            return Err(Api::Ec2.invalid("The parameter iops is not supported for this volume type"));
        }
        let mut volume = only(input, &["AvailabilityZone", "SnapshotId", "Size", "VolumeType", "Iops", "Throughput"]);
        (volume["Tags"], volume["token"], volume["CreateTime"]) =
            (new_tags(input, "volume")?, input["ClientToken"].clone(), "now".into());
        let id = self.create(Kind::Volume, volume)?;
        Ok(self.get(Kind::Volume, &id)?.clone())
    }

    pub(super) fn made_with_token(&self, kind: Kind, input: &Value) -> Option<Value> {
        self.store.all(kind).find(|it| input["ClientToken"].is_string() && it["token"] == input["ClientToken"]).cloned()
    }

    fn delete_volume(&mut self, input: &Value) -> Result {
        let id = input.text("VolumeId");
        if self.get(Kind::Volume, id)?["State"] == "in-use" {
            return Err(Error::new("VolumeInUse", format!("Volume {id} is currently attached")));
        }
        self.delete(Kind::Volume, id);
        done()
    }

    fn create_snapshot(&mut self, input: &Value) -> Result {
        let volume = self.get(Kind::Volume, input.text("VolumeId"))?;
        let end = if volume["snapshotFails"] == true { "error" } else { "completed" };
        let snapshot = json!({
            "VolumeId": volume.id(), "VolumeSize": volume["Size"], "Description": input["Description"], "State": "pending",
            "StartTime": "now", "Tags": new_tags(input, "snapshot")?,
        });
        let id = self.create(Kind::Snapshot, snapshot)?;
        self.schedule(SNAPSHOT_TAKES, Kind::Snapshot, &id, Due::Turn("/State", "pending", end));
        Ok(self.get(Kind::Snapshot, &id)?.clone())
    }
}
