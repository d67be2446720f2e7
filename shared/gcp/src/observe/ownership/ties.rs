//! Certificates and instance groups, whose names say less of their owner than what uses them does.

use std::collections::HashMap;

use unsnag_core::{Claim, WorkloadKind, WorkloadRef};

use super::{Attribution, Ownership};
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::ids::may_be_certificate_of;
use crate::naming::is_managed_certificate;

impl Ownership<'_> {
    pub(super) fn follow_edges(&mut self) {
        let listings = self.listings;
        let mut users: HashMap<&Link, Vec<&Link>> = HashMap::new();
        for item in listings.all().filter(|item| matches!(item.kind, Kind::HttpsProxy | Kind::BackendService)) {
            for part in item.used(Kind::Certificate).chain(item.used(Kind::InstanceGroup)) {
                users.entry(part).or_default().push(&item.link);
            }
        }
        for (item, _) in
            listings.signed().filter(|(item, _)| matches!(item.kind, Kind::Certificate | Kind::InstanceGroup))
        {
            let through = match users.get(&item.link) {
                Some(users) => self.common_to(users),
                None => self.recorded(item),
            };
            match through.and_then(|through| self.tie(item, through)) {
                Some(tie) => self.ownership.insert(&item.link, Attribution { tied: true, is_gkes: true, ..tie }),
                // A ManagedCertificate has its certificate before any Ingress names it.
                None if is_managed_certificate(item) && self.cluster_index.living().next().is_some() => {
                    self.ownership.remove(&item.link)
                }
                None => None,
            };
        }
    }

    /// The cluster, and the workload too, as far as all of them have the same.
    fn common_to(&self, users: &[&Link]) -> Option<Attribution> {
        let mut all = users.iter().map(|user| self.of(user).filter(|it| it.is_gkes));
        let mut common = all.next()??.clone();
        for other in all {
            let other = other.filter(|other| other.cluster == common.cluster)?;
            common.workload.take_if(|workload| Some(&*workload) != other.workload.as_ref());
        }
        Some(common)
    }

    fn recorded(&self, item: &Item) -> Option<Attribution> {
        match self.read_request.memory.ties.get(&format!("{}#{}", item.id, item.fields.id))?.claim.clone() {
            Claim::Controller { cluster, workload } => {
                Some(Attribution { cluster, workload, ..Attribution::default() })
            }
            _ => None,
        }
    }

    fn tie(&self, item: &Item, mut through: Attribution) -> Option<Attribution> {
        let own = self.of(&item.link)?;
        if item.kind == Kind::Certificate && !is_managed_certificate(item) {
            // Its name gives its cluster, and it was made for one Ingress there.
            through.workload.take_if(|it| !matches!(it, WorkloadRef::Named(WorkloadKind::Ingress, name) if may_be_certificate_of(item.name(), name)));
            return (own.cluster == through.cluster && through.workload.is_some()).then_some(through);
        }
        // Anyone may borrow a group, so one that has members, or may be a living cluster's, is not its user's.
        let stranger = own.cluster.as_ref().and_then(|id| self.strangers.get(id));
        let is_free = !own.is_gkes
            && item.fields.size == 0
            && stranger.is_none_or(|it| it.could_be.is_none() && !it.state.is_living());
        is_free.then_some(Attribution { workload: None, ..through })
    }
}
