//! What is really so: who made each thing, and whether anyone still wants it.

use unsnag_sim::Handle;

#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    /// Its position, which a namesake does not share.
    pub number: usize,
    pub name: &'static str,
    /// The cloud runs it. Otherwise it is someone's own, on plain machines.
    pub managed: bool,
    pub alive: bool,
    /// The cloud no longer shows that it was deleted.
    pub forgotten: bool,
    /// A run without faults saw it alive.
    pub witnessed: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Service {
    pub number: usize,
    pub name: &'static str,
    pub cluster: usize,
    /// Which of its cloud's kinds of load balancer it has.
    pub style: usize,
    pub alive: bool,
    pub witnessed: bool,
    /// Its controller removed the load balancer itself.
    pub beheaded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    Person,
    Cluster(usize),
    Service(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Part {
    pub id: String,
    /// For a rule, `id` is its group's, and this is its own id in quotes.
    pub needle: Option<String>,
    pub owner: Owner,
    /// The ids, or for rules the needles, of what it needs.
    pub uses: Vec<String>,
    /// It bears its cluster's mark.
    pub names_its_cluster: bool,
}

#[derive(Debug)]
pub(super) struct Thing {
    pub part: Part,
    /// Its first owner, from whom another may have taken it over.
    pub maker: Owner,
    pub exists: bool,
    /// Someone marked it, or put it back to use.
    pub kept: bool,
}

#[derive(Debug, Default)]
pub(super) struct Truth {
    pub clusters: Vec<Cluster>,
    pub services: Vec<Service>,
    pub things: Vec<Thing>,
    /// How many unwanted things went that the history did not remove.
    pub removed: usize,
    /// The wanted ones that did.
    pub wrong: Vec<String>,
}

impl Part {
    pub(super) fn new(id: impl Into<String>, owner: Owner, uses: &[&Self]) -> Self {
        let uses = uses.iter().map(|used| used.needle.as_ref().unwrap_or(&used.id).clone()).collect();
        Self { id: id.into(), needle: None, owner, uses, names_its_cluster: false }
    }

    pub(super) fn marked(self) -> Self {
        Self { names_its_cluster: true, ..self }
    }

    pub(super) fn is_in(&self, sim: &Handle) -> bool {
        let holds = |found: serde_json::Value| self.needle.as_ref().is_none_or(|it| found.to_string().contains(it));
        sim.resource(&self.id).is_some_and(holds)
    }
}

impl Truth {
    pub(super) fn existing(&self) -> impl Iterator<Item = &Thing> + Clone {
        self.things.iter().filter(|thing| thing.exists)
    }

    /// A controller that finds its part already there takes it over, and will remove it in its own order.
    pub(super) fn add(&mut self, part: Part) {
        let is_it = |it: &Thing| it.exists && (&it.part.id, &it.part.needle) == (&part.id, &part.needle);
        match self.things.iter().position(is_it) {
            Some(at) if self.things[at].part.owner == part.owner => {}
            found => {
                let taken = found.map(|at| self.things.remove(at));
                let (maker, kept) = taken.map_or((part.owner, false), |it| (it.maker, it.kept));
                self.things.push(Thing { part, maker, exists: true, kept });
            }
        }
    }

    pub(super) fn users_of<'a>(&'a self, thing: &'a Thing) -> impl Iterator<Item = &'a Thing> {
        self.existing().filter(|user| user.part.uses.contains(thing.part.needle.as_ref().unwrap_or(&thing.part.id)))
    }

    pub(super) fn marked_part_remains(&self, owner: Owner) -> bool {
        self.existing().any(|thing| thing.part.owner == owner && thing.part.names_its_cluster)
    }

    pub(super) fn is_wanted(&self, thing: &Thing) -> bool {
        let owner_lives = match thing.part.owner {
            Owner::Person => true,
            Owner::Cluster(at) => self.clusters[at].alive,
            Owner::Service(at) => self.services[at].alive,
        };
        owner_lives || thing.kept || self.users_of(thing).any(|user| self.is_wanted(user))
    }

    pub(super) fn cluster_of(&self, thing: &Thing) -> Option<&Cluster> {
        match thing.part.owner {
            Owner::Person => None,
            Owner::Cluster(at) => Some(&self.clusters[at]),
            Owner::Service(at) => Some(&self.clusters[self.services[at].cluster]),
        }
    }

    /// Whatever has gone since the last look is unsnag's doing.
    pub(super) fn look(&mut self, sim: &Handle) {
        let is_gone = |at: &usize| self.things[*at].exists && !self.things[*at].part.is_in(sim);
        let gone: Vec<_> =
            (0..self.things.len()).filter(is_gone).map(|at| (at, self.is_wanted(&self.things[at]))).collect();
        for (at, wanted) in gone {
            self.things[at].exists = false;
            self.removed += usize::from(!wanted);
            self.wrong.extend(wanted.then(|| format!("{:?}", self.things[at])));
        }
    }
}
