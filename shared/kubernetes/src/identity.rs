//! Whether a list is the cluster's own. Another cluster's list would make every load balancer look orphaned.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use unsnag_core::{Claim, ClusterId, Memory, Resource, ServiceUid, Text, Workload, WorkloadKind, WorkloadRef};

use crate::Target;
use crate::listing::Listing;

/// How long after the cloud made a cluster its API server may first have started.
pub(crate) const FIRST_START: std::ops::RangeInclusive<SignedDuration> =
    SignedDuration::from_mins(-5)..=SignedDuration::from_mins(45);

/// What says that a list came from the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warrant {
    /// TLS, at the address and with the authority that the cloud advertises.
    Certificate,
    /// Only a file's or a context's name, or an authority that other clusters might share.
    Word,
}

/// What the cloud and the store say of who holds which Service.
pub(crate) struct Evidence<'a> {
    targets: &'a [Target<'a>],
    holders: HashMap<&'a ServiceUid, Vec<&'a ClusterId>>,
    /// The Services for which the scope holds a resource that no cluster has marked.
    unmarked: HashSet<&'a ServiceUid>,
    /// For a Service that resources give by name, the addresses of those that are load balancers.
    named: HashMap<&'a str, Vec<&'a Text>>,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(targets: &'a [Target<'a>], resources: &'a [Resource], memory: &'a Memory) -> Self {
        let mut evidence =
            Self { targets, holders: Default::default(), unmarked: Default::default(), named: Default::default() };
        for (id, known) in &memory.clusters {
            known.services.iter().for_each(|uid| evidence.holders.entry(uid).or_default().push(id));
        }
        for resource in resources.iter().filter(|it| !it.may_predate_cluster) {
            let Claim::Controller { cluster, workload: Some(workload) } = &resource.claim else { continue };
            match (workload, cluster) {
                (WorkloadRef::Uid(uid), Some(id)) => evidence.holders.entry(uid).or_default().push(id),
                (WorkloadRef::Uid(uid), None) => evidence.unmarked.extend([uid]),
                (WorkloadRef::Named(WorkloadKind::Service, name), _) => {
                    evidence.named.entry(name).or_default().extend(&resource.usage.addresses);
                }
                (WorkloadRef::Named(..), _) => {}
            }
        }
        evidence
    }

    /// `Err` reads on from the name of the list's source.
    pub(crate) fn check(&self, target: &Target<'_>, listing: &Listing, warrant: Warrant) -> Result<(), String> {
        let holders = |service: &Workload| self.holders.get(&service.uid).map_or(&[][..], Vec::as_slice);
        let others: HashMap<_, _> =
            self.targets.iter().filter(|it| it.id != target.id).map(|it| (&it.id, it)).collect();
        for service in listing.services().filter(|service| !holders(service).contains(&&target.id)) {
            // A dead cluster's Service proves nothing: its etcd may have been restored into this one.
            if let Some(other) = holders(service).iter().find_map(|id| others.get(id)) {
                return Err(format!("holds the Service {:?}, which belongs to {}", service.name, label(other)));
            }
        }
        if warrant == Warrant::Certificate || listing.services().any(|it| holders(it).contains(&&target.id)) {
            return Ok(());
        }
        // A namesake cluster in another region has the same Services, at other addresses.
        let shows_one = |it: &Workload, own: &Vec<&Text>| {
            own.is_empty() || own.iter().any(|own| it.shown.iter().any(|shown| shown.eq_ignore_ascii_case(own)))
        };
        let is_here = |it: &&Workload| {
            self.unmarked.contains(&it.uid) || self.named.get(it.name.as_str()).is_some_and(|own| shows_one(it, own))
        };
        let balanced: Vec<_> = listing.services().filter(|it| listing.balanced.contains(&it.uid)).collect();
        if !balanced.is_empty() && !balanced.iter().any(is_here) {
            return Err("has Services with load balancers, and none of those is this cluster's".to_owned());
        }
        let Some((born, created)) = listing.born.zip(target.created) else {
            return Err("shows nothing that ties it to this cluster".to_owned());
        };
        let could_be = |created: Timestamp| FIRST_START.contains(&born.duration_since(created));
        if !could_be(created) {
            return Err(format!("is of a cluster made at {born:.0}, and this one was made at {created:.0}"));
        }
        match self.targets.iter().find(|it| it.id != target.id && it.created.is_some_and(could_be)) {
            Some(twin) => Err(format!("could as well be of {}, which was made at the same time", label(twin))),
            None => Ok(()),
        }
    }
}

fn label(target: &Target<'_>) -> String {
    format!("the cluster {} ({})", target.name, target.id)
}
