//! The kinds that unsnag names as holding or held, and never changes.

use unsnag_cloud::Permission;

use crate::endpoint::Service;
use crate::kind::{Kind, Tracer};

pub(crate) const DATABASE: Kind = Kind::new("database", "dbsystem", "dbSystems", "db-systems")
    .of(Service::Database)
    .needing(const { &[Permission::report("GET /20160918/dbSystems", "inspect db-systems")] });

pub(crate) const CLUSTER: Kind =
    Kind::new("cluster", "cluster", "clusters", "clusters").of(Service::Kubernetes).needing(
        const {
            &[
                Permission::report("GET /20180222/.+", "read clusters"),
                Permission::report("POST /20180222/clusters/*/kubeconfig/content", "CLUSTER_USE"),
            ]
        },
    );

pub(crate) const COMPARTMENT: Kind = Kind::new("compartment", "compartment", "compartments", "compartments")
    .of(Service::Identity)
    .traced_as(Tracer::Compartment);
