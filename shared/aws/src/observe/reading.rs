//! All that one reading found.

use std::collections::BTreeSet;

use unsnag_cloud::ReadRequest;
use unsnag_core::{KeepList, Resource, ResourceId};

use crate::Aws;
use crate::observe::blocked::Blocked;
use crate::observe::cluster_index::ClusterIndex;
use crate::observe::health::HealthReads;
use crate::observe::instances::Instances;
use crate::observe::listings::Listings;
use crate::observe::ownership::Ownership;
use crate::observe::templates::Templates;

/// All that one reading found.
pub(super) struct Reading<'a> {
    pub(super) aws: &'a Aws,
    pub(super) read_request: ReadRequest<'a>,
    pub(super) listings: &'a Listings<'a>,
    pub(super) blocked: &'a Blocked,
    pub(super) instances: &'a Instances,
    pub(super) ownership: &'a Ownership<'a>,
    pub(super) cluster_index: &'a ClusterIndex<'a>,
    pub(super) health: &'a HealthReads,
    pub(super) templates: &'a Templates,
    /// Only these were read in full, so only these are offered for deletion.
    pub(super) candidates: &'a BTreeSet<ResourceId>,
    pub(super) keep: &'a KeepList,
}

impl Reading<'_> {
    /// Listeners and a group's own rules go with it. Their tags are read with the backup, just before any change.
    pub(super) fn apply_marks_of_parts(&self, resource: &mut Resource) {
        for marks in self.aws.marks_of_parts.get(resource.id.as_str(), self.aws.now()).unwrap_or_default() {
            resource.protection = resource.protection.or(marks.protection());
            resource.usage.managed_by = resource.usage.managed_by.take().or(marks.managed_by());
        }
    }
}
