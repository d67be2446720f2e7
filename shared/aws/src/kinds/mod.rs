//! The kinds of resource. A new one is a file here, and a line in `kinds!`.

mod address;
mod balancer;
mod classic_balancer;
mod instance;
mod interface;
mod launch_template;
mod reported;
mod rule;
mod security_group;
mod snapshot;
pub(crate) mod spec;
mod target_group;
mod volume;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, KindClient, Kinds, ResourceKind};
use unsnag_core::Remedy;

use crate::Aws;
use crate::kinds::spec::{Calls, Spec};
use crate::marks::Marks;
use crate::wire::{Api, Query};

pub(crate) use address::PUBLIC_ADDRESS_USD;

macro_rules! kinds {
    ($($kind:ident => $handler:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Kind { $($kind,)* }

        pub(crate) const ALL: &[Kind] = &[$(Kind::$kind,)*];
        pub(crate) static KINDS: Kinds<Aws> = Kinds(&[$(&$handler,)*]);
    };
}

kinds! {
    ClassicBalancer => classic_balancer::ClassicBalancers,
    Balancer => balancer::Balancers,
    TargetGroup => target_group::TargetGroups,
    Group => security_group::SecurityGroups,
    Rule => rule::Rules,
    Interface => interface::Interfaces,
    Address => address::Addresses,
    Volume => volume::Volumes,
    Snapshot => snapshot::Snapshots,
    Instance => instance::Instances,
    LaunchTemplate => launch_template::LaunchTemplates,
    Subnet => reported::SUBNETS,
    Vpc => reported::VPCS,
    Gateway => reported::GATEWAYS,
}

impl Kind {
    pub(crate) fn of(id: &str) -> Option<Self> {
        ALL.iter().copied().find(|kind| (kind.spec().has_id)(id))
    }

    pub(crate) fn spec(self) -> &'static Spec {
        let handler: &'static dyn ResourceKind<Aws> = KINDS.0[self as usize];
        handler.spec()
    }

    pub(crate) fn word(self) -> &'static str {
        self.spec().name
    }

    pub(crate) fn api(self) -> Api {
        self.spec().api.api
    }

    pub(crate) fn listing(self) -> Query {
        self.spec().api.listing()
    }
}

/// Whether unsnag can say what holds a resource with this id.
pub(crate) fn is_traced(id: &str) -> bool {
    Kind::of(id).is_some_and(|kind| kind.spec().api.is_traced)
}

#[async_trait]
impl KindClient for Aws {
    type Api = Calls;
    type Marks = Marks;

    async fn read(&self, remedy: &Remedy) -> Result<Option<Value>, CloudError> {
        self.target_of(remedy).await
    }
}
