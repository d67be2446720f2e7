//! What each kind of resource says of itself: where it lives, and what may be done to it.

use unsnag_cloud::Permission;
use unsnag_core::Rule;

use crate::client::Route;
use crate::endpoint::Service;

#[derive(Debug, PartialEq)]
pub(crate) struct Kind {
    pub name: &'static str,
    /// The second part of its OCIDs.
    pub ocid_type: &'static str,
    pub service: Service,
    pub collection: &'static str,
    /// The resource type in policy statements.
    family: &'static str,
    /// The `oci` command that deletes it, up to the id. Without one, unsnag never deletes this kind.
    pub delete_command: Option<&'static str>,
    pub finished_under: Option<Rule>,
    /// Without one, unsnag does not say what holds this kind.
    pub tracer: Option<Tracer>,
    /// The fields of its create call that a read gives back. Without them it cannot come back.
    pub restored_from: Option<&'static str>,
    /// Its list's word for sorting by the time of creation.
    pub by_time: Option<&'static str>,
    pub permissions: &'static [Permission],
}

/// How the holders of a kind are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tracer {
    Subnet,
    SecurityGroup,
    SecurityList,
    RouteTable,
    Vcn,
    InstanceConfiguration,
    Gateway,
    Compartment,
    Certificate,
    /// Each reading lists all of this kind in the scope, with what uses them.
    Listed,
}

impl Kind {
    pub(crate) const fn new(
        name: &'static str,
        ocid_type: &'static str,
        collection: &'static str,
        family: &'static str,
    ) -> Self {
        Self {
            name,
            ocid_type,
            service: Service::Core,
            collection,
            family,
            delete_command: None,
            finished_under: None,
            tracer: None,
            restored_from: None,
            by_time: None,
            permissions: &[],
        }
    }

    pub(crate) const fn of(self, service: Service) -> Self {
        Self { service, ..self }
    }

    pub(crate) const fn deleted_by(self, command: &'static str) -> Self {
        Self { delete_command: Some(command), ..self }
    }

    pub(crate) const fn finished_under(self, rule: Rule) -> Self {
        Self { finished_under: Some(rule), ..self }
    }

    pub(crate) const fn traced_as(self, tracer: Tracer) -> Self {
        Self { tracer: Some(tracer), ..self }
    }

    pub(crate) const fn restored_from(self, fields: &'static str) -> Self {
        Self { restored_from: Some(fields), ..self }
    }

    pub(crate) const fn sorted_by(self, word: &'static str) -> Self {
        Self { by_time: Some(word), ..self }
    }

    pub(crate) const fn needing(self, permissions: &'static [Permission]) -> Self {
        Self { permissions, ..self }
    }

    pub(crate) fn all(&self) -> Route {
        Route::new(self.service, self.collection)
    }

    pub(crate) fn one(&self, id: &str) -> Route {
        self.all().join(id)
    }

    pub(crate) fn grant(&self, verb: &str) -> String {
        format!("{verb} {}", self.family)
    }
}
