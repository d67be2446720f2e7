//! The kinds of resource. A new one is a file here, and a line in `kinds!`.

mod address;
mod balancer;
mod classic_balancer;
mod interface;
mod reported;
mod rule;
mod security_group;
mod target_group;
mod volume;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, KindClient, KindSpec, Kinds, ResourceKind, Reversal};
use unsnag_core::Remedy;

pub(crate) use address::PUBLIC_ADDRESS_USD;

use crate::Aws;
use crate::marks::Marks;
use crate::wire::{Api, Query};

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
    Instance => reported::INSTANCES,
    Subnet => reported::SUBNETS,
    Vpc => reported::VPCS,
    Gateway => reported::GATEWAYS,
}

type Spec = KindSpec<Calls>;

/// How a kind is read, and how a person would delete one.
pub struct Calls {
    pub(crate) api: Api,
    /// Its list, in the largest pages. Some kinds hide what another service manages unless asked.
    pub(crate) list: fn() -> Query,
    /// The field that has an entry's id, and EC2's filter for that.
    pub(crate) id: (&'static str, Option<&'static str>),
    /// Whether unsnag can say what holds one.
    pub(crate) is_traced: bool,
    /// The `aws` command's words that delete the one with this id. Unset for a kind that unsnag only reports.
    pub(crate) command: Option<fn(&str) -> Vec<&str>>,
    pub(crate) verb: &'static str,
    pub(crate) if_refused: Option<&'static str>,
}

impl Calls {
    const fn elb(api: Api, list: fn() -> Query, id_field: &'static str) -> Self {
        Self { api, list, id: (id_field, None), is_traced: false, command: None, verb: "delete", if_refused: None }
    }

    const fn ec2(list: fn() -> Query, id_field: &'static str, filter: &'static str) -> Self {
        Self { id: (id_field, Some(filter)), ..Self::elb(Api::Ec2, list, id_field) }
    }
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
        (self.spec().api.list)()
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

fn paged(action: &'static str) -> Query {
    Api::Ec2.ask(action).with("MaxResults", 1000)
}

fn recreation(spec: &Spec, name: &str, losses: Vec<String>) -> Reversal {
    Reversal { summary: format!("recreate {} {name}", spec.name), losses, possible: true }
}
