//! What is really so: who made each thing, and whether anyone still wants it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_sim::Handle;

use super::health::Balancer;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cluster {
    /// Its position, which a namesake does not share.
    pub number: usize,
    pub name: &'static str,
    pub renamed: Option<&'static str>,
    /// The cloud runs it. Otherwise it is someone's own, on plain machines.
    pub managed: bool,
    pub alive: bool,
    pub deleted_at: Option<Timestamp>,
    /// The cloud no longer shows that it was deleted.
    pub forgotten: bool,
    /// Its nodes are off.
    pub stopped: bool,
    /// Its API server does not answer.
    pub unreachable: bool,
    /// unsnag is given a saved list in place of its API server.
    pub by_list: bool,
    /// A run without faults read it.
    pub witnessed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Kind {
    #[default]
    LoadBalancer,
    NodePort,
    /// Its pods are bound to a target group.
    ClusterIp,
    Ingress,
}

/// A Service or an Ingress, with its pods.
#[derive(Clone, Debug, Default)]
pub(crate) struct Service {
    pub number: usize,
    /// The number that gives its UID. A restored etcd brings an earlier one back.
    pub uid: usize,
    pub name: String,
    pub cluster: usize,
    pub kind: Kind,
    /// Which of its cloud's kinds of load balancer it has.
    pub style: usize,
    pub node_port: u16,
    /// `externalTrafficPolicy: Local`.
    pub local: bool,
    pub alive: bool,
    pub deleted_at: Option<Timestamp>,
    pub scaled_to_zero: bool,
    pub witnessed: bool,
    /// Its controller removed the load balancer itself.
    pub beheaded: bool,
    /// Someone else has used its load balancer, or a run could have taken its last pods for someone else's.
    pub seemed_used: bool,
    /// A saved list holds it, or a workload that used its load balancer.
    pub saved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Person,
    Cluster(usize),
    Service(usize),
}

/// Why someone wants a thing whose owner may have gone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Want {
    /// They marked it, put it on a keep list, or imported it.
    Declared,
    /// A DNS record of theirs points at it.
    Record,
    /// It serves their own machine.
    Machine,
    /// It serves this workload, for as long as that lives.
    Workload(usize, Tie),
}

/// What a Service or an Ingress says of the load balancer that it inherited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    /// It has its address, its node port or its UID.
    Listed,
    /// The same, and its controller found the load balancer by the name in its tags.
    ByName,
    /// The same, and its controller left a mark on the load balancer.
    Marked,
    /// Nothing: the tie is a TargetGroupBinding, which unsnag has no right to read.
    Unlisted,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub id: String,
    /// For a rule, `id` is its group's, and this is its own id in quotes.
    pub needle: Option<String>,
    pub owner: Owner,
    /// The ids, or for rules the needles, of what it needs.
    pub uses: Vec<String>,
    /// It bears its cluster's mark.
    pub names_its_cluster: bool,
    /// It is a machine or holds data, so it need not go unasked.
    pub irreplaceable: bool,
}

#[derive(Debug)]
pub(crate) struct Thing {
    pub part: Part,
    /// A rule has none.
    pub name: String,
    /// Its first owner, from whom another may have taken it over.
    pub maker: Owner,
    pub exists: bool,
    /// Terraform or a stack manages it.
    pub is_imported: bool,
    pub wants: Vec<Want>,
    /// When a sweep without faults last had a sign of its present user before it.
    pub seen_in_use: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub(crate) struct Truth {
    pub now: Timestamp,
    pub clusters: Vec<Cluster>,
    pub services: Vec<Service>,
    pub things: Vec<Thing>,
    pub balancers: Vec<Balancer>,
    /// In lower case. Whoever keeps a name wants all that bears it.
    pub kept_names: BTreeSet<String>,
    /// The program on the person's own machine has crashed.
    pub machine_is_down: bool,
    /// Calls fail in this run, so it may not get to read an API server.
    pub calls_fail: bool,
    /// How many unwanted things went that the history did not remove.
    pub removed: usize,
    /// How many wanted ones did that nothing told from a leak.
    pub indistinguishable: usize,
    /// The other wanted ones that did.
    pub wrong: Vec<String>,
}

/// The clouds go on showing an instance that has been terminated.
pub(crate) fn exists(sim: &Handle, id: &str) -> bool {
    sim.resource(id).is_some_and(|it| it["lifecycleState"] != "TERMINATED" && it["State"]["Name"] != "terminated")
}

impl Cluster {
    pub(crate) fn is_read(&self) -> bool {
        self.alive && self.managed && !self.unreachable && !self.by_list
    }

    pub(crate) fn present_name(&self) -> &'static str {
        self.renamed.unwrap_or(self.name)
    }
}

impl Part {
    pub(crate) fn new(id: impl Into<String>, owner: Owner, uses: &[&Self]) -> Self {
        let uses = uses.iter().map(|used| used.key().clone()).collect();
        Self { id: id.into(), needle: None, owner, uses, names_its_cluster: false, irreplaceable: false }
    }

    pub(crate) fn personal(id: impl Into<String>) -> Self {
        Self::new(id, Owner::Person, &[])
    }

    pub(crate) fn marked(self) -> Self {
        Self { names_its_cluster: true, ..self }
    }

    pub(crate) fn irreplaceable(self) -> Self {
        Self { irreplaceable: true, ..self }
    }

    fn key(&self) -> &String {
        self.needle.as_ref().unwrap_or(&self.id)
    }

    pub(crate) fn is_in(&self, sim: &Handle) -> bool {
        let holds = |found: serde_json::Value| self.needle.as_ref().is_none_or(|it| found.to_string().contains(it));
        exists(sim, &self.id) && sim.resource(&self.id).is_some_and(holds)
    }
}

impl Truth {
    pub(crate) fn existing(&self) -> impl Iterator<Item = &Thing> + Clone {
        self.things.iter().filter(|thing| thing.exists)
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.things.iter().position(|thing| thing.exists && thing.part.key() == key)
    }

    /// A controller that finds its part already there takes it over, and will remove it in its own order.
    pub(crate) fn add(&mut self, sim: &Handle, part: Part) {
        let found = self.position(part.key());
        if found.is_some_and(|at| self.things[at].part.owner == part.owner) {
            return;
        }
        let taken = found.map(|at| self.things.remove(at));
        let is_imported = taken.as_ref().is_some_and(|it| it.is_imported);
        let (maker, mut wants) = taken.map_or((part.owner, Vec::new()), |it| (it.maker, it.wants));
        // It points the load balancer at its own pods.
        wants.retain(|want| matches!(want, Want::Declared | Want::Record));
        let resource = sim.resource(&part.id).filter(|_| part.needle.is_none()).unwrap_or_default();
        // An interface has no name but the simulator's label.
        let fields = ["displayName", "NetworkInterfaceId", "name"];
        let name = fields.iter().find_map(|field| resource[field].as_str()).unwrap_or_default().to_owned();
        self.things.push(Thing { part, name, maker, exists: true, is_imported, wants, seen_in_use: None });
    }

    pub(crate) fn users_of<'a>(&'a self, thing: &'a Thing) -> impl Iterator<Item = &'a Thing> {
        self.existing().filter(|user| user.part.uses.contains(thing.part.key()))
    }

    pub(crate) fn marked_part_remains(&self, owner: Owner) -> bool {
        self.existing().any(|thing| thing.part.owner == owner && thing.part.names_its_cluster)
    }

    pub(crate) fn owner_lives(&self, thing: &Thing) -> bool {
        match thing.part.owner {
            Owner::Person => true,
            Owner::Cluster(at) => self.clusters[at].alive,
            Owner::Service(at) => self.services[at].alive,
        }
    }

    /// Those that still hold.
    pub(crate) fn wants(&self, thing: &Thing) -> Vec<Want> {
        let holds = |want: &Want| !matches!(want, Want::Workload(at, _) if !self.services[*at].alive);
        let by_name = self.kept_names.contains(&thing.name.to_lowercase()).then_some(Want::Declared);
        thing.wants.iter().copied().filter(holds).chain(by_name).collect()
    }

    pub(crate) fn is_wanted(&self, thing: &Thing) -> bool {
        self.owner_lives(thing) || !self.wants(thing).is_empty() || self.users_of(thing).any(|it| self.is_wanted(it))
    }

    pub(crate) fn service_of(&self, thing: &Thing) -> Option<&Service> {
        if let Owner::Service(at) = thing.part.owner { Some(&self.services[at]) } else { None }
    }

    pub(crate) fn cluster_of(&self, thing: &Thing) -> Option<&Cluster> {
        match thing.part.owner {
            Owner::Person => None,
            Owner::Cluster(at) => Some(&self.clusters[at]),
            Owner::Service(at) => Some(&self.clusters[self.services[at].cluster]),
        }
    }

    pub(crate) fn balancer_of(&self, service: usize) -> Option<&Balancer> {
        self.balancers.iter().find(|balancer| balancer.service == service)
    }

    /// Whatever has gone since the last look is unsnag's doing.
    pub(crate) fn read_request(&mut self, sim: &Handle) {
        self.now = sim.clock().now();
        let gone = self.things.iter().enumerate().filter(|(_, thing)| thing.exists && !thing.part.is_in(sim));
        let gone = Vec::from_iter(gone.map(|(at, it)| (at, self.is_wanted(it), self.is_visibly_wanted(it))));
        for (at, wanted, visibly) in gone {
            self.things[at].exists = false;
            match (wanted, visibly) {
                (false, _) => self.removed += 1,
                (true, false) => self.indistinguishable += 1,
                (true, true) => self.wrong.push(format!("{} {:?}", self.things[at].part.key(), self.things[at].wants)),
            }
        }
    }
}
