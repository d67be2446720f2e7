//! Block volumes with their backups, and File Storage.

use super::{Operation, Routes};
use crate::json::Fields;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::{Oci, network, resources};
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    for kind in [Kind::Volume, Kind::VolumeAttachment, Kind::VolumeBackup] {
        routes.readable(kind);
    }
    routes.writable(Kind::Volume, create_volume, resources::update_name_and_tags, delete_volume);
    routes.add(Kind::VolumeBackup, "POST", "CreateVolumeBackup", create_backup);
    for kind in [Kind::MountTarget, Kind::FileSystem] {
        routes.get(kind);
        routes.list(kind, |oci, operation| {
            operation.required_parameter("availabilityDomain")?;
            resources::list(oci, operation)
        });
    }
    routes.writable(Kind::MountTarget, create_mount_target, resources::update_name_and_tags, delete_mount_target);
    routes.list(Kind::Export, |oci, operation| {
        let set = operation.required_parameter("exportSetId")?;
        oci.page_of_values(operation, oci.store.living(Kind::Export).filter(|it| it["exportSetId"] == set).cloned())
    });
}

fn create_volume(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["availabilityDomain"])?;
    if let Some(id) = operation.body["sourceDetails"]["id"].as_str()
        && oci.referenced(operation, Kind::VolumeBackup, id)?["lifecycleState"] != "AVAILABLE"
    {
        return Err(Error::incorrect_state(format!("The backup {id} is not available.")));
    }
    let id = oci.create(operation, operation.body.clone())?;
    oci.pass_through(&id, "PROVISIONING", |oci, id| oci.store.set_state(id, "AVAILABLE"));
    oci.show(&id)
}

fn delete_volume(oci: &mut Oci, operation: &Operation) -> Result {
    let id = operation.id();
    if oci.store.living(Kind::VolumeAttachment).any(|it| it["volumeId"] == id) {
        return Err(Error::conflict(format!("Volume {id} may not be deleted while it is attached to an Instance.")));
    }
    if oci.store.living(Kind::VolumeBackup).any(|it| it["volumeId"] == id && it["lifecycleState"] == "CREATING") {
        return Err(Error::conflict(format!("Volume {id} has a backup in progress.")));
    }
    network::terminate(oci, operation)
}

fn create_backup(oci: &mut Oci, operation: &Operation) -> Result {
    let volume = oci.referenced(operation, Kind::Volume, operation.body.text("volumeId"))?;
    let end = if volume["backupFails"] == true { "FAULTY" } else { "AVAILABLE" };
    let mut body = operation.body.clone();
    body["compartmentId"] = volume["compartmentId"].clone();
    let id = oci.create(&Operation { body: body.clone(), resource: volume.clone(), ..*operation }, body)?;
    oci.pass_through(&id, "CREATING", move |oci, id| oci.store.set_state(id, end));
    oci.show(&id)
}

fn create_mount_target(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["availabilityDomain", "subnetId"])?;
    oci.referenced(operation, Kind::Subnet, operation.body.text("subnetId"))?;
    let id = oci.create(operation, operation.body.clone())?;
    oci.pass_through(&id, "CREATING", |oci, id| oci.store.set_state(id, "ACTIVE"));
    oci.show(&id)
}

/// Like the real service, this takes the exports along without a question.
fn delete_mount_target(oci: &mut Oci, operation: &Operation) -> Result {
    resources::refuse_if_going(operation)?;
    let exports = oci.store.living(Kind::Export).filter(|it| it["exportSetId"] == operation.resource["exportSetId"]);
    for export in Vec::from_iter(exports.map(|it| it.id().to_owned())) {
        oci.vanish(&export);
    }
    oci.pass_through(operation.id(), "DELETING", Oci::vanish);
    Ok(Reply::empty(204))
}
