//! Instance pools, and the configurations that they run from.

use unsnag_cloud::{Permission, Tier};
use unsnag_core::Rule;

use crate::kind::{Kind, Tracer};

pub(crate) const INSTANCE_CONFIGURATION: Kind =
    Kind::new("instance-configuration", "instanceconfiguration", "instanceConfigurations", "instance-configurations")
        .deleted_by("compute-management instance-configuration delete --instance-configuration-id")
        .finished_under(Rule::Repoint)
        .traced_as(Tracer::InstanceConfiguration)
        .restored_from("instanceDetails")
        .needing(
            const {
                &[
                    Permission::report("GET /20160918/instanceConfigurations(/*)?", "read instance-configurations"),
                    Permission::new(
                        Tier::Under(Rule::Repoint),
                        "POST /20160918/instanceConfigurations",
                        "INSTANCE_CONFIGURATION_CREATE",
                    ),
                    Permission::new(
                        Tier::Under(Rule::Repoint),
                        "DELETE /20160918/instanceConfigurations/*",
                        "INSTANCE_CONFIGURATION_DELETE",
                    ),
                ]
            },
        );

pub(crate) const INSTANCE_POOL: Kind = Kind::new("instance-pool", "instancepool", "instancePools", "instance-pools")
    .needing(
        const {
            &[
                Permission::report("GET /20160918/instancePools(/*)?", "read instance-pools"),
                Permission::new(Tier::Under(Rule::Repoint), "PUT /20160918/instancePools/*", "INSTANCE_POOL_UPDATE"),
            ]
        },
    );
