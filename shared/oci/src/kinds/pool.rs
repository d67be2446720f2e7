//! Instance pools, and the configurations that they run from.

use unsnag_core::Rule;

use crate::kind::{Kind, Tracer};

pub(crate) const INSTANCE_CONFIGURATION: Kind =
    Kind::new("instance-configuration", "instanceconfiguration", "instanceConfigurations", "instance-configurations")
        .deleted_by("compute-management instance-configuration delete --instance-configuration-id")
        .finished_under(Rule::Repoint)
        .traced_as(Tracer::InstanceConfiguration)
        .restored_from("instanceDetails");

pub(crate) const INSTANCE_POOL: Kind = Kind::new("instance-pool", "instancepool", "instancePools", "instance-pools");
