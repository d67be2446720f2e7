//! The CSI driver's mount targets and file systems. A file system's snapshots go with it, so it is only reported.

use serde::Deserialize;
use unsnag_cloud::{Permission, text};
use unsnag_core::{Claim, Inventory, Relation, Role};

use crate::client::Route;
use crate::endpoint::Service;
use crate::error::needing;
use crate::kind::Kind;
use crate::model::Item;
use crate::observe::Reading;

/// The list price for a month.
const GIGABYTE_USD: f64 = 0.30;

pub(crate) const MOUNT_TARGET: Kind = Kind::new("mount-target", "mounttarget", "mountTargets", "mount-targets")
    .of(Service::FileStorage)
    .deleted_by("fs mount-target delete --mount-target-id")
    .restored_from("availabilityDomain subnetId nsgIds")
    .needing(
        const {
            &[
                Permission::report("GET /20171215/mountTargets(/*)?", "read mount-targets"),
                Permission::report("GET /20171215/exports", "read export-sets"),
                Permission::fix(
                    "DELETE /20171215/mountTargets/*",
                    "MOUNT_TARGET_DELETE;use subnets;use vnics;use private-ips",
                ),
            ]
        },
    );
pub(crate) const FILE_SYSTEM: Kind = Kind::new("file-system", "filesystem", "fileSystems", "file-systems")
    .of(Service::FileStorage)
    .needing(const { &[Permission::report("GET /20171215/fileSystems", "inspect file-systems")] });

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    subnet_id: Option<String>,
    nsg_ids: Vec<String>,
    export_set_id: Option<String>,
    metered_bytes: f64,
}

pub(super) async fn list(reading: &mut Reading<'_>) {
    let is_drivers = |it: &Item<Fields>| it.name().starts_with("csi-fss-") || it.made_by_cluster().is_some();
    for target in reading.leftovers_by_domain(&MOUNT_TARGET).await.into_iter().filter(is_drivers) {
        let exports = match &target.own.export_set_id {
            Some(set) => {
                reading
                    .oci
                    .client
                    .list::<Item>(&Route::new(Service::FileStorage, "exports"), &[("exportSetId", set)])
                    .await
            }
            None => Ok(Vec::new()),
        };
        let exports = exports.map(|all| all.iter().any(|it| !it.is_gone()));
        let exports = exports.map_err(|error| reading.omit_or_note("the exports", needing("read export-sets")(error)));
        let resource = reading.add(&MOUNT_TARGET, &target);
        (resource.claim, resource.usage.exports) = (target.clusters_claim(), exports == Ok(true));
        resource.unread = exports.err();
        for held in target.own.subnet_id.iter().chain(&target.own.nsg_ids) {
            reading.hold(&target.id, Relation::Blocks, held);
        }
    }
    for system in reading.leftovers_by_domain(&FILE_SYSTEM).await.into_iter().filter(is_drivers) {
        let command = text::command([
            "oci",
            "fs",
            "file-system",
            "delete",
            "--file-system-id",
            &system.id,
            "--region",
            reading.offers().region,
        ]);
        let resource = reading.add(&FILE_SYSTEM, &system);
        (resource.role, resource.claim) =
            (Role::Data { handle: system.id.to_string(), in_use: false }, system.clusters_claim());
        resource.monthly_usd = GIGABYTE_USD * system.own.metered_bytes / f64::from(1 << 30);
        resource.advice = ["If nobody needs its data:".to_owned(), command].into();
    }
}

/// Any cluster in its network can name a mount target in a StorageClass, and those are not read.
pub(crate) fn mark_mountable(inventory: &mut Inventory) {
    let Inventory { resources, clusters, .. } = inventory;
    for target in resources.iter_mut().filter(|it| it.kind == MOUNT_TARGET.name) {
        let Claim::Controller { cluster: owner, .. } = &target.claim else { continue };
        let network = clusters.iter().find(|it| Some(&it.id) == owner.as_ref()).and_then(|it| it.network.as_deref());
        let neighbour = clusters.iter().find(|it| it.state.is_living() && it.may_be_in(network));
        target.usage.mountable_by = neighbour.map(|it| it.name.as_str().into());
    }
}
