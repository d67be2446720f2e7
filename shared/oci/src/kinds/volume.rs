//! The CSI driver's block volumes, and the backup that is made before one is deleted.

use std::collections::HashSet;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, DataSnapshot, ErrorKind, Permission};
use unsnag_core::Role;
use uuid::Uuid;

use crate::Client;
use crate::balancer::service_uid;
use crate::client::Conditions;
use crate::error::needing;
use crate::kind::Kind;
use crate::model::Item;
use crate::observe::Reading;

/// List prices for a month of one gigabyte. A backup costs the first.
const STORAGE_USD: f64 = 0.0255;
const PERFORMANCE_UNIT_USD: f64 = 0.0017;

pub(crate) const VOLUME: Kind = Kind::new("volume", "volume", "volumes", "volumes")
    .deleted_by("bv volume delete --volume-id")
    .restored_from("availabilityDomain sizeInGBs vpusPerGB kmsKeyId")
    .needing(
        const {
            &[
                Permission::report("GET /20160918/volumes(/*)?", "inspect volumes"),
                Permission::report("GET /20160918/volumeAttachments", "inspect volume-attachments"),
                Permission::fix(
                    "(GET|POST) /20160918/volumeBackups",
                    "VOLUME_BACKUP_INSPECT;VOLUME_BACKUP_CREATE;VOLUME_WRITE",
                ),
                Permission::fix("DELETE /20160918/volumes/*", "VOLUME_DELETE"),
            ]
        },
    );
pub(crate) const VOLUME_BACKUP: Kind = Kind::new("volume-backup", "volumebackup", "volumeBackups", "volume-backups");
const ATTACHMENT: Kind = Kind::new("volume-attachment", "volumeattachment", "volumeAttachments", "volume-attachments");

#[derive(Default, Deserialize)]
#[serde(default)]
struct Volume {
    #[serde(rename = "sizeInGBs")]
    gigabytes: f64,
    #[serde(rename = "vpusPerGB")]
    performance_units: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    volume_id: String,
}

pub(super) async fn list(reading: &mut Reading<'_>) {
    let is_named = |it: &Item<Volume>| it.name().starts_with("csi-") && service_uid(it.name()).is_some();
    let mut volumes = reading.leftovers::<Volume>(&VOLUME, &[]).await;
    volumes.retain(|it| is_named(it) || it.made_by_cluster().is_some());
    if volumes.is_empty() {
        return;
    }
    // An attachment is in its instance's compartment. If that is outside the scope, OCI refuses the deletion.
    let attachments = reading.list_in_scope::<Attachment>(&ATTACHMENT, &[]).await;
    let attached: HashSet<&str> = attachments.items.iter().map(|it| it.own.volume_id.as_str()).collect();
    for volume in &volumes {
        let resource = reading.add(&VOLUME, volume);
        resource.role = Role::Data { handle: volume.id.to_string(), in_use: attached.contains(volume.id.as_str()) };
        (resource.claim, resource.unread) = (volume.clusters_claim(), attachments.unread.clone());
        resource.monthly_usd =
            volume.own.gigabytes * (STORAGE_USD + PERFORMANCE_UNIT_USD * volume.own.performance_units);
        if let Some(removal) = &mut resource.removal {
            // The plain command would make no backup.
            (removal.snapshot_first, removal.command) = (true, None);
            removal.summary.insert_str(0, "back up and ");
        }
    }
}

pub(crate) async fn back_up_volume(
    client: &Client,
    volume: &Value,
    token: Uuid,
) -> Result<Option<DataSnapshot>, CloudError> {
    let (text, name) = (|field: &str| volume[field].as_str().unwrap_or_default(), format!("unsnag-{token}"));
    let query = [("compartmentId", text("compartmentId")), ("volumeId", text("id")), ("displayName", &name)];
    let listed = client.list::<Item>(&VOLUME_BACKUP.all(), &query).await.map_err(refused)?;
    let Some(backup) = listed.iter().find(|it| it.name() == name) else {
        let body = json!({"volumeId": volume["id"], "displayName": name, "type": "FULL"});
        client.changes.turn().await;
        let once = Conditions { etag: None, retry_token: Some(token) };
        return client
            .change(Method::POST, &VOLUME_BACKUP.all(), Some(&body), once)
            .await
            .map(|_| None)
            .map_err(refused);
    };
    match backup.lifecycle_state.as_str() {
        "AVAILABLE" => {
            let monthly_usd = STORAGE_USD * volume["sizeInGBs"].as_f64().unwrap_or_default();
            Ok(Some(DataSnapshot { id: backup.id.as_str().into(), monthly_usd }))
        }
        "CREATING" | "REQUEST_RECEIVED" => Ok(None),
        state => Err(CloudError::new(ErrorKind::Permanent, format!("its backup {} is {state}", backup.id))),
    }
}

fn refused(error: CloudError) -> CloudError {
    needing("{VOLUME_BACKUP_INSPECT, VOLUME_BACKUP_CREATE, VOLUME_WRITE}")(error)
}
