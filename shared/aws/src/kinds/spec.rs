//! What each kind says of itself.

use unsnag_cloud::{KindSpec, Reversal};
use unsnag_core::{Resource, Role, Usage};

use crate::marks::Marks;
use crate::wire::{Api, Query};

pub(crate) type Spec = KindSpec<Calls>;

/// How a kind is read, and how a person would delete one.
pub(crate) struct Calls {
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
    /// The actions with which it is read.
    pub(crate) reads: &'static [&'static str],
    /// Those with which it is backed up and removed, each with the tags of which its target has one.
    pub(crate) changes: &'static [(&'static str, &'static [&'static str])],
}

impl Calls {
    pub(crate) fn listing(&self) -> Query {
        (self.list)()
    }

    pub(crate) const fn elb(api: Api, list: fn() -> Query, id_field: &'static str) -> Self {
        Self {
            api,
            list,
            id: (id_field, None),
            is_traced: false,
            command: None,
            verb: "delete",
            if_refused: None,
            reads: &[],
            changes: &[],
        }
    }

    pub(crate) const fn ec2(list: fn() -> Query, id_field: &'static str, filter: &'static str) -> Self {
        Self { id: (id_field, Some(filter)), ..Self::elb(Api::Ec2, list, id_field) }
    }
}

pub(crate) fn paged(action: &'static str) -> Query {
    Api::Ec2.ask(action).with("MaxResults", 1000)
}

pub(crate) fn recreation(spec: &Spec, name: &str, losses: Vec<String>) -> Reversal {
    Reversal { summary: format!("recreate {} {name}", spec.name), losses, possible: true }
}

/// With what its tags say of its name and its protection.
pub(crate) fn marked(spec: &Spec, id: &str, marks: &Marks, role: Role) -> Resource {
    let usage = Usage { managed_by: marks.managed_by(), ..Usage::default() };
    Resource {
        protection: marks.protection(),
        usage,
        ..Resource::new(id, spec.name, marks.name.as_deref().unwrap_or(id), role)
    }
}
