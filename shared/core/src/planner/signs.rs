//! The second key: whether anyone but its owner uses a controller's resource.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use super::context::PlanningContext;
use super::graph::Graph;
use super::ownership::Owners;
use super::{Judgement, Treatment};
use crate::{
    Backends, Claim, Cluster, Health, Hosts, Policy, Probe, Reason, Relation, Resource, Role, Sign, SignKind, Text,
    ThinVec, Verdict, Workload, WorkloadRef,
};

type Living<'a> = (&'a Cluster, &'a Workload);

pub(super) struct Signs<'a> {
    context: PlanningContext<'a>,
    owners: &'a Owners<'a>,
    by_shown_address: HashMap<Text, ThinVec<Living<'a>>>,
    by_certificate: HashMap<&'a str, Living<'a>>,
    by_node_port: HashMap<u16, Vec<Living<'a>>>,
    holders_of_address: HashMap<Text, ThinVec<&'a Resource>>,
}

/// What one reading shows of one resource.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen {
    pub signs: ThinVec<Sign>,
    /// Those of them that must outlast an outage.
    pub to_remember: BTreeSet<SignKind>,
    /// It has a custom name, and its own workload was there.
    pub with_workload: bool,
}

impl Seen {
    fn add(&mut self, kind: SignKind) {
        self.signs.retain(|sign| sign.kind != kind);
        self.signs.push(Sign { kind, last_seen: None });
    }
}

impl<'a> Signs<'a> {
    pub(super) fn new(context: PlanningContext<'a>, owners: &'a Owners<'a>) -> Self {
        let mut signs = Self {
            context,
            owners,
            by_shown_address: HashMap::new(),
            by_certificate: HashMap::new(),
            by_node_port: HashMap::new(),
            holders_of_address: HashMap::new(),
        };
        for living @ (_, workload) in owners.workloads() {
            for address in &workload.shown {
                signs.by_shown_address.entry(lower_case(address)).or_default().push(living);
            }
            signs.by_certificate.extend(workload.certificates.iter().map(|name| (name.as_str(), living)));
            for port in &workload.node_ports {
                signs.by_node_port.entry(*port).or_default().push(living);
            }
        }
        for resource in &context.inventory.resources {
            for address in &resource.usage.addresses {
                signs.holders_of_address.entry(lower_case(address)).or_default().push(resource);
            }
        }
        signs
    }

    /// For each resource its own signs, and those that its parts and siblings give it.
    pub(super) fn of_all(&self, graph: &Graph<'_>) -> Vec<Seen> {
        let resources = &self.context.inventory.resources;
        let mut all: Vec<Seen> = resources.iter().map(|resource| self.of(resource)).collect();
        for &part in graph.order.iter().rev() {
            let inherited = |sign: &Sign| match &sign.kind {
                SignKind::Managed { by } => {
                    Some(SignKind::PartManaged { part: resources[part].label(), by: by.clone() })
                }
                kind @ SignKind::PartManaged { .. } => Some(kind.clone()),
                _ => None,
            };
            let Some(kind) = all[part].signs.iter().filter(|sign| sign.last_seen.is_none()).find_map(inherited) else {
                continue;
            };
            for &(user, _) in graph.users[part].iter().filter(|(_, edge)| edge.relation == Relation::Blocks) {
                if matches!(resources[user].claim, Claim::Controller { .. }) {
                    all[user].add(kind.clone());
                    all[user].to_remember.insert(kind.clone());
                }
            }
        }

        let workload = |it: &'a Resource| {
            Some((self.owners.cluster_of(it), it.claim.workload().filter(|_| it.role == Role::Balancer)?))
        };
        let protected = resources.iter().filter(|it| self.context.protection(it).is_some());
        let protected: HashMap<_, _> = protected.filter_map(|it| Some((workload(it)?, it))).collect();
        for (resource, seen) in resources.iter().zip(&mut all) {
            if let Some(sibling) = workload(resource).and_then(|key| protected.get(&key)) {
                seen.add(SignKind::SiblingKept { sibling: sibling.label() });
            }
        }
        all
    }

    pub(super) fn of(&self, resource: &'a Resource) -> Seen {
        let is_claimed = matches!(resource.claim, Claim::Controller { .. } | Claim::Node { .. } | Claim::StandIn);
        if !is_claimed && !matches!(resource.role, Role::Address { .. }) {
            return Seen::default();
        }
        let records = resource.usage.records.iter().map(|name| SignKind::DnsRecord { name: name.clone() });
        if !is_claimed {
            return self.with_remembered(resource, records.collect(), &BTreeSet::new());
        }
        let mut lasting: BTreeSet<SignKind> =
            self.of_addresses(resource).chain(self.managed(resource)).chain(records).collect();
        let mut passing: BTreeSet<SignKind> = self.unread_neighbours(resource).collect();
        let owner = self.owners.cluster_of(resource);
        if let Some((home, workload)) =
            self.owners.living_owner(resource).filter(|(home, _)| owner.is_some_and(|id| *id != home.id))
        {
            // While the cloud's clusters are unread, a declared one may be the owner itself.
            let may_be_owner = home.self_managed && self.context.inventory.clusters_unread.is_some();
            let signs = if may_be_owner { &mut passing } else { &mut lasting };
            signs.insert(SignKind::HasUid { workload: workload.label(), cluster: home.name.clone() });
        }
        if let Some((cluster, workload)) = self.by_certificate.get(resource.name.as_str()) {
            lasting.insert(SignKind::AskedFor { workload: workload.label(), cluster: cluster.name.clone() });
        }
        for backends in &resource.usage.backends {
            let are_owners = matches!(&backends.hosts, Hosts::Cluster(id) if Some(id) == owner);
            // Someone put them there, so they count through an outage or a nightly stop.
            if backends.by_id && owner.is_some() && !are_owners && backends.hosts != Hosts::Unknown {
                lasting.insert(SignKind::ForeignMachines);
            }
            for kind in self.of_node_ports(resource, backends).into_iter().chain(self.of_health(resource, backends)) {
                if are_owners || self.may_be_owners(resource, &kind, self.context.now) {
                    passing.insert(kind);
                } else {
                    lasting.insert(kind);
                }
            }
        }
        let with_workload = resource.usage.custom_name && self.is_with_workload(resource);
        if resource.usage.custom_name && !with_workload && !self.context.memory.was_with_workload(resource) {
            passing.insert(SignKind::CustomName);
        }
        passing.extend(resource.usage.plain_signs());
        Seen { with_workload, ..self.with_remembered(resource, lasting, &passing) }
    }

    fn with_remembered(
        &self,
        resource: &'a Resource,
        lasting: BTreeSet<SignKind>,
        passing: &BTreeSet<SignKind>,
    ) -> Seen {
        let present: BTreeSet<&SignKind> = lasting.union(passing).collect();
        let mut signs: Vec<Sign> = present.iter().map(|&kind| Sign { kind: kind.clone(), last_seen: None }).collect();
        for (kind, at) in self.context.memory.signs_of(resource, self.context.now) {
            // Unlike health, a record does not go by itself: someone removed it.
            let was_removed = matches!(kind, SignKind::DnsRecord { .. }) && !resource.usage.records_unread;
            if !present.contains(kind) && !was_removed && !self.may_be_owners(resource, kind, at) {
                signs.push(Sign { kind: kind.clone(), last_seen: Some(at) });
            }
        }
        Seen { signs: signs.into(), to_remember: lasting, with_workload: false }
    }

    /// Whether the workload that it was made for shows only other load balancers.
    pub(super) fn is_replaced(&self, resource: &'a Resource) -> bool {
        let Some((_, workload)) = self.owners.living_owner(resource) else { return false };
        let holders = |address: &String| self.holders_of_address.get(&lower_case(address));
        let is_anothers = |address| holders(address).is_some_and(|all| all.iter().all(|it| it.id != resource.id));
        // A new one is the replacement, and the status has yet to show it. But a Service may go back to its first kind.
        let hang_limit = self.context.policy.hang_limit;
        let is_settled = resource.created.is_some_and(|at| self.context.running_until(at, hang_limit).is_none());
        let is_later =
            |other: &&Resource| other.created > resource.created || is_settled && other.kind != resource.kind;
        !resource.usage.addresses.is_empty()
            && workload.shown.iter().all(is_anothers)
            && workload.shown.iter().filter_map(holders).flatten().any(is_later)
    }

    fn showing(&self, resource: &Resource) -> impl Iterator<Item = (Text, Living<'a>)> {
        resource.usage.addresses.iter().map(|address| lower_case(address)).flat_map(|address| {
            let showing = self.by_shown_address.get(&address).into_iter().flatten();
            showing.map(move |living| (address.clone(), *living))
        })
    }

    fn of_addresses(&self, resource: &'a Resource) -> impl Iterator<Item = SignKind> {
        self.showing(resource).filter(|(_, living)| !self.owns(*living, resource)).map(|(address, living)| {
            let has_its_own = self.holders_of_address[&address].iter().any(|other| self.owns(living, other));
            let (workload, cluster) = (living.1.label(), living.0.name.clone());
            if has_its_own {
                SignKind::AddressShared { workload, cluster }
            } else {
                SignKind::Shown { workload, cluster }
            }
        })
    }

    fn owns(&self, (cluster, workload): Living<'_>, resource: &'a Resource) -> bool {
        let Claim::Controller { workload: made_for, .. } = &resource.claim else { return false };
        let is_home = self.owners.cluster_of(resource) == Some(&cluster.id);
        match made_for {
            Some(WorkloadRef::Uid(uid)) => *uid == workload.uid,
            Some(WorkloadRef::Named(kind, name)) => is_home && *kind == workload.kind && *name == workload.name,
            None => is_home,
        }
    }

    fn is_with_workload(&self, resource: &'a Resource) -> bool {
        self.owners.living_owner(resource).is_some()
            || self.showing(resource).any(|(_, living)| self.owns(living, resource))
    }

    fn managed(&self, resource: &Resource) -> Option<SignKind> {
        let in_terraform = self.context.policy.managed.holds(resource).then(|| "Terraform".to_owned());
        in_terraform.or_else(|| resource.usage.managed_by.as_deref().map(Into::into)).map(|by| SignKind::Managed { by })
    }

    fn of_health(&self, resource: &'a Resource, backends: &Backends) -> Option<SignKind> {
        let (host, is_named) = match &backends.hosts {
            Hosts::Cluster(id) => (Some(id), true),
            // They may as well be its nodes, and a Service there may hold the port.
            Hosts::Unknown if self.unread_beside(resource).next().is_some() => (None, false),
            // The controller put its own cluster's nodes there.
            Hosts::Unknown => (self.owners.cluster_of(resource), false),
            Hosts::Other => (None, false),
        };
        let says_nothing = match backends.probe {
            Probe::DefaultBackend => true,
            Probe::KubeProxy => host.is_some_and(|id| self.owners.was_read(id)),
            Probe::Workload => false,
        };
        match backends.health {
            _ if says_nothing => None,
            Health::Failing => None,
            Health::Unknown => Some(SignKind::HealthUnknown),
            Health::Passing => Some(SignKind::Serving {
                cluster: host.filter(|_| is_named).map(|id| self.owners.name_of(id)).map(Into::into),
            }),
        }
    }

    fn of_node_ports(&self, resource: &'a Resource, backends: &Backends) -> Vec<SignKind> {
        if backends.probe == Probe::DefaultBackend {
            return Vec::new();
        }
        let mut signs = Vec::new();
        for &port in &backends.ports {
            for &living @ (cluster, workload) in self.by_node_port.get(&port).into_iter().flatten() {
                let reaches_it = match &backends.hosts {
                    Hosts::Cluster(id) => *id == cluster.id,
                    // The controller put them there, and they may only be stopped.
                    Hosts::Unknown if self.owners.cluster_of(resource) == Some(&cluster.id) => true,
                    // Any living node would have answered.
                    Hosts::Unknown => backends.probe == Probe::Workload || backends.health != Health::Failing,
                    Hosts::Other => false,
                };
                if reaches_it && !self.owns(living, resource) {
                    signs.push(SignKind::NodePort { port, workload: workload.label(), cluster: cluster.name.clone() });
                }
            }
        }
        signs
    }

    fn unread_neighbours(&self, resource: &'a Resource) -> impl Iterator<Item = SignKind> {
        let neighbours = resource.usage.adoptable.then(|| self.unread_beside(resource)).into_iter().flatten();
        neighbours.map(|cluster| SignKind::UnreadNeighbour { cluster: cluster.name.clone() })
    }

    fn unread_beside(&self, resource: &'a Resource) -> impl Iterator<Item = &'a Cluster> {
        let owner = self.owners.cluster_of(resource);
        self.owners.unread.iter().copied().filter(move |cluster| {
            Some(&cluster.id) != owner && !cluster.is_skipped() && cluster.may_be_in(resource.network.as_deref())
        })
    }

    /// Probes go on passing for a while after the owner has gone.
    fn may_be_owners(&self, resource: &'a Resource, kind: &SignKind, seen: Timestamp) -> bool {
        if !matches!(kind, SignKind::Serving { cluster: None } | SignKind::HealthUnknown) {
            return false;
        }
        let Some(went) = self.owners.owner_went(resource) else { return false };
        // Its Service went first, at a time that nobody gave. The cluster's end explains no health from before it.
        let was_abandoned = || {
            self.owners.service_deleted(resource).is_none()
                && self.context.memory.abandoned.contains_key(&resource.identity())
        };
        seen.duration_since(went) < Policy::HEALTH_LINGERS && !(seen < went && was_abandoned())
    }
}

/// Lets the signs stop a removal that the owner's state or a failed request argued for.
pub(super) fn weigh(seen: &Seen, judgement: &mut Judgement) {
    if judgement.treatment != Treatment::Remove {
        return;
    }
    let is_health = |sign: &Sign| matches!(sign.kind, SignKind::Serving { .. } | SignKind::HealthUnknown);
    let may_fade = |sign: &Sign| is_health(sign) && sign.last_seen.is_none() && !seen.to_remember.contains(&sign.kind);
    // The end of the grace period shows whether that health was only the deleted Service's.
    let in_grace = judgement.hold.is_some();
    if seen.signs.iter().all(|sign| in_grace && may_fade(sign)) {
        return;
    }
    let reason = Reason::InUse { but_for: Box::new(judgement.reason.clone()), signs: seen.signs.to_vec() };
    if seen.signs.iter().any(Sign::keeps) {
        judgement.overrule(Judgement::keep(reason));
    } else {
        (judgement.verdict, judgement.reason, judgement.unproven) = (Verdict::Suspect, reason, false);
    }
    judgement.signs.clone_from(&seen.signs);
}

fn lower_case(address: &str) -> Text {
    address.to_ascii_lowercase().into()
}
