//! The kinds that unsnag names as holding or held, and never changes.

use crate::endpoint::Service;
use crate::kind::{Kind, Tracer};

pub(crate) const DATABASE: Kind = Kind::new("database", "dbsystem", "dbSystems", "db-systems").of(Service::Database);

pub(crate) const CLUSTER: Kind = Kind::new("cluster", "cluster", "clusters", "clusters").of(Service::Kubernetes);

pub(crate) const COMPARTMENT: Kind = Kind::new("compartment", "compartment", "compartments", "compartments")
    .of(Service::Identity)
    .traced_as(Tracer::Compartment);
