//! The snapshot that is taken before a disk is deleted.

use serde_json::{Map, Value, json};
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, DataSnapshot, ErrorKind, OperationState};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::Client;
use crate::change::follow;
use crate::client::Api;
use crate::error::needing;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::Location;

/// A standard snapshot in one region, for a month.
const GIGABYTE_USD: f64 = 0.05;

/// What says how a disk was first filled or has been used, which the snapshot replaces.
const HISTORY: [&str; 5] = ["source", "last", "satisfies", "resourceStatus", "licenseCodes"];

pub(crate) async fn snapshot(
    client: &Client,
    remedy: &Remedy,
    disk: &Value,
    token: Uuid,
) -> Result<Option<DataSnapshot>, CloudError> {
    let link = Link::parse(remedy.target.as_str()).ok_or_else(|| CloudError::unknown_change(&remedy.summary))?;
    // A disk that has been used since needs a new snapshot.
    let token = Uuid::new_v5(&token, disk["lastDetachTimestamp"].to_string().as_bytes());
    let name = format!("unsnag-{}", token.simple());
    let own = Link { place: Location::Global, ..link.sibling(Kind::Snapshot.collection(), &name) };
    let read =
        found(client.get::<Value>(Api::Compute, &own.to_string()).await).map_err(needing("compute.snapshots.get"))?;
    let Some(snapshot) = read else {
        let body = json!({
            "name": name,
            "sourceDisk": link.to_string(),
            "description": format!("Taken by unsnag before it deleted the disk {}", link.name),
            "storageLocations": [link.place.region()],
        });
        client.changes.turn().await;
        let accepted =
            client.post(Api::Compute, &format!("projects/{}/global/snapshots", link.project), &body, Some(token)).await;
        let accepted = accepted.map_err(needing("compute.snapshots.create and compute.disks.createSnapshot"))?;
        // A repeat is answered with the same operation, which tells why there is no snapshot.
        let operation = own.sibling("operations", accepted["name"].as_str().unwrap_or_default()).to_string().into();
        return match follow(client, &operation).await? {
            OperationState::Failed(error) => Err(error),
            OperationState::Running | OperationState::Succeeded => Ok(None),
        };
    };
    let refuse = |why: &str| Err(CloudError::new(ErrorKind::Permanent, format!("its snapshot {name} {why}")));
    match snapshot["status"].as_str() {
        Some("FAILED" | "DELETING") => refuse("has failed, or is being deleted"),
        Some("READY") if snapshot["sourceDiskId"] != disk["id"] => refuse("is of another disk"),
        Some("READY") => {
            let gigabytes = disk["sizeGb"].as_str().and_then(|size| size.parse().ok()).unwrap_or(0.0);
            Ok(Some(DataSnapshot { id: own.id(), monthly_usd: GIGABYTE_USD * gigabytes }))
        }
        _ => Ok(None),
    }
}

/// Turns a disk's backup into the request that makes it again from its snapshot.
pub(crate) fn from_snapshot(body: &mut Map<String, Value>) -> Result<(), CloudError> {
    let snapshot =
        body.remove("snapshot").ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the backup names no snapshot"))?;
    body.retain(|name, _| !HISTORY.iter().any(|start| name.starts_with(start)));
    body.insert("sourceSnapshot".to_owned(), snapshot);
    Ok(())
}
