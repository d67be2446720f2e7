//! Picks the next deed at random.

use fastrand::Rng;
use serde_json::json;

use super::history::History;
use super::reuse::Backup;
use super::truth::{Cluster, Owner, Service, Thing, Want};
use super::words::{Import, Keep};

/// Few, so that names come back; and each a prefix of the next.
const CLUSTER_NAMES: [&str; 3] = ["prod", "prod-2", "prod-20"];
const SERVICE_NAMES: [&str; 2] = ["web", "web-2"];
const SPELLINGS: [fn(&str) -> String; 3] =
    [str::to_owned, str::to_uppercase, |word| word[..1].to_uppercase() + &word[1..]];

/// What operators do, besides making and deleting clusters and workloads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Deed {
    Keep,
    Borrow,
    Adopt,
    Retain,
    TakeOver,
    Restore,
    BlueGreen,
    Import,
    MakeInAdvance,
    Outage,
    CutOff,
    SaveList,
    Namesake,
    Vouch,
    Provision,
    MoveVolume,
    StrayNode,
    Publish,
}

impl Deed {
    pub(super) const ALL: [Self; 18] = [
        Self::Keep,
        Self::Borrow,
        Self::Adopt,
        Self::Retain,
        Self::TakeOver,
        Self::Restore,
        Self::BlueGreen,
        Self::Import,
        Self::MakeInAdvance,
        Self::Outage,
        Self::CutOff,
        Self::SaveList,
        Self::Namesake,
        Self::Vouch,
        Self::Provision,
        Self::MoveVolume,
        Self::StrayNode,
        Self::Publish,
    ];
}

/// A history, and the chance that drives it.
pub(super) struct Player {
    pub history: History,
    pub chance: Rng,
    pub deeds: Vec<Deed>,
    /// A run is under way. It has read its files and zones and found its clusters, so those stay as they are.
    pub is_running: bool,
}

impl Player {
    pub(super) fn act(&mut self) {
        self.history.catch_up();
        match self.chance.u8(..25) {
            0..=1 => _ = self.create_cluster(),
            2..=6 => _ = self.create_service(),
            7..=9 => _ = self.delete_service(),
            10..=12 => _ = self.living_cluster().map(|at| self.delete_cluster(at)),
            13 => _ = self.imitate(),
            14 => _ = self.rename_or_forget(),
            15 => self.history.events.extend(self.history.stage.refuse(&self.history.sim)),
            _ => _ = self.operate(),
        }
    }

    pub(super) fn operate(&mut self) -> Option<()> {
        match self.chance.choice(&self.deeds)? {
            Deed::Import | Deed::CutOff | Deed::SaveList | Deed::Namesake | Deed::Publish if self.is_running => {}
            Deed::Keep => {
                let way = if self.is_running { Keep::Mark } else { self.chance.choice(Keep::ALL)? };
                let thing = self.part()?;
                self.history.keep(thing, way, self.chance.choice(SPELLINGS)?);
            }
            Deed::Borrow => {
                let (thing, history) = (self.part()?, &mut self.history);
                let part = history.truth.things[thing].part.clone();
                history.add([history.stage.borrow(&history.sim, &part, history.truth.things.len())?]);
                history.tell(format!("borrowed {}", part.id));
            }
            Deed::Adopt => {
                let service = self.reusable()?;
                self.history.adopt(service);
            }
            Deed::Retain => {
                let (service, cluster) = (self.reusable()?, self.living_cluster()?);
                self.history.retain(service, cluster);
            }
            Deed::TakeOver => {
                let service = self.reusable()?;
                let cluster = self.neighbour_of(self.history.truth.services[service].cluster)?;
                let heir = self.history.take_over(service, cluster)?;
                self.history.scale(heir, self.chance.bool());
            }
            Deed::Restore => {
                let (service, cluster) = (self.reusable()?, self.living_cluster()?);
                let mut backups = [Backup::WithStatus, Backup::SpecOnly, Backup::Etcd];
                self.chance.shuffle(&mut backups);
                backups.into_iter().find_map(|backup| self.history.restore(service, cluster, backup))?;
            }
            Deed::BlueGreen => self.move_to_green()?,
            Deed::Import => {
                let (thing, way) =
                    (self.part()?, self.chance.choice([Import::State, Import::Mark, Import::DataSource])?);
                if !self.history.import(thing, way) {
                    self.history.import(thing, Import::State);
                }
            }
            Deed::MakeInAdvance => {
                let (at, history) = (self.cluster(|_| true)?, &mut self.history);
                let (cluster, number) = (&history.truth.clusters[at], history.truth.things.len());
                history.add(history.stage.make_in_advance(&history.sim, cluster, number));
                history.tell(format!("made a load balancer in advance for cluster {at}"));
            }
            Deed::Outage => self.outage()?,
            Deed::CutOff => {
                let at = self.cluster(|it| it.alive && it.managed)?;
                self.history.cut_off(at, !self.history.truth.clusters[at].unreachable);
            }
            Deed::SaveList => {
                let at = self.cluster(|it| it.alive && it.managed)?;
                let word = self.word_for(at);
                self.history.save_list(at, word, self.chance.bool());
            }
            Deed::Namesake if !self.history.files.second_scope.is_empty() => {}
            Deed::Namesake => {
                let at = self.cluster(|_| true)?;
                self.history.add_namesake(self.history.truth.clusters[at].name);
            }
            Deed::Provision => {
                let at = self.living_cluster()?;
                self.history.provision(at, self.chance.bool());
            }
            Deed::MoveVolume => {
                let truth = &self.history.truth;
                let is_left =
                    |it: &&Thing| it.part.irreplaceable && !truth.owner_lives(it) && !it.name.starts_with("stray");
                let volume = self.chance.choice(Vec::from_iter(truth.existing().filter(is_left)))?.part.id.clone();
                let at = self.cluster(|it| it.alive && it.managed)?;
                self.history.bind(&volume, at);
            }
            Deed::StrayNode => {
                let at = self.living_cluster()?;
                self.history.add_stray_node(at);
            }
            Deed::Publish => {
                let service = self.reusable()?;
                self.history.publish(service);
            }
            Deed::Vouch => {
                let at = self.cluster(|it| !it.alive)?;
                let word = self.word_for(at);
                self.history.events.push(json!({"action": "fix", "gone": word}));
                self.history.tell(format!("will say that {word} is gone"));
            }
        }
        Some(())
    }

    fn cluster(&mut self, fits: impl Fn(&Cluster) -> bool) -> Option<usize> {
        self.chance.choice(Vec::from_iter(self.history.truth.clusters.iter().filter(|it| fits(it)).map(|it| it.number)))
    }

    fn living_cluster(&mut self) -> Option<usize> {
        self.cluster(|it| it.alive).or_else(|| self.create_cluster())
    }

    fn neighbour_of(&mut self, at: usize) -> Option<usize> {
        self.cluster(|it| it.alive && it.number != at).or_else(|| self.create_cluster())
    }

    fn word_for(&mut self, at: usize) -> String {
        let cluster = &self.history.truth.clusters[at];
        if self.chance.bool() { cluster.present_name().to_owned() } else { self.history.stage.id_of(cluster) }
    }

    fn services(&self, fits: impl Fn(&Service) -> bool) -> Vec<usize> {
        self.history.truth.services.iter().filter(|it| fits(it)).map(|it| it.number).collect()
    }

    /// Most often one whose load balancer is about to go.
    fn reusable(&mut self) -> Option<usize> {
        let dead = self.services(|it| !it.alive && self.history.is_reusable(it.number));
        let any = self.services(|it| self.history.is_reusable(it.number));
        let among = if dead.is_empty() || self.chance.u8(..4) == 0 { any } else { dead };
        self.chance.choice(among)
    }

    /// What a controller made, most often what is about to go.
    fn part(&mut self) -> Option<usize> {
        let truth = &self.history.truth;
        let made = truth.things.iter().enumerate();
        let made = made.filter(|(_, it)| {
            it.exists && it.part.owner != Owner::Person && it.part.needle.is_none() && !it.part.irreplaceable
        });
        let leaks = Vec::from_iter(made.clone().filter(|(_, it)| !truth.is_wanted(it)));
        let among = if leaks.is_empty() || self.chance.u8(..4) == 0 { made.collect() } else { leaks };
        Some(self.chance.choice(among)?.0)
    }

    pub(super) fn create_cluster(&mut self) -> Option<usize> {
        let is_free = |name: &&str| !self.history.truth.clusters.iter().any(|it| it.alive && it.name == *name);
        let name = self.chance.choice(Vec::from_iter(CLUSTER_NAMES.into_iter().filter(is_free)))?;
        Some(self.history.create_cluster(name, self.chance.u8(..6) > 0))
    }

    pub(super) fn create_service(&mut self) -> Option<usize> {
        let (cluster, name) = (self.living_cluster()?, self.chance.choice(SERVICE_NAMES)?);
        let (style, local) = (self.chance.usize(..12), self.chance.u8(..4) == 0);
        (!self.history.is_taken(cluster, name)).then(|| self.history.create_service(cluster, name, style, local))
    }

    fn delete_service(&mut self) -> Option<()> {
        let at = self.chance.choice(self.services(|it| it.alive))?;
        self.history.delete_service(at);
        self.clean_up_halfway(at);
        Some(())
    }

    fn delete_cluster(&mut self, at: usize) {
        self.history.delete_cluster(at).into_iter().for_each(|service| self.clean_up_halfway(service));
    }

    /// The controller goes in order, stops at what is in use, and may die at any point.
    fn clean_up_halfway(&mut self, service: usize) {
        let (owner, history) = (Owner::Service(service), &mut self.history);
        for at in 0..history.truth.things.len() {
            let (truth, thing) = (&history.truth, &history.truth.things[at]);
            if !thing.exists || thing.part.owner != owner {
                continue;
            }
            let is_used = !truth.wants(thing).is_empty() || truth.users_of(thing).any(|user| user.part.owner != owner);
            if is_used || self.chance.u8(..5) < 3 {
                return;
            }
            history.stage.remove(&history.sim, &thing.part);
            history.told.push(format!("  its controller removed {}", thing.part.id));
            history.truth.things[at].exists = false;
            history.truth.services[service].beheaded = true;
        }
    }

    /// Blue's load balancers move to green. Blue then goes, or stays for a rollback.
    fn move_to_green(&mut self) -> Option<()> {
        let movable = self.services(|it| it.alive && self.history.is_reusable(it.number));
        let blue = self.history.truth.services[*self.chance.choice(&movable)?].cluster;
        let green = self.neighbour_of(blue)?;
        for service in movable {
            if self.history.truth.services[service].cluster == blue
                && (self.chance.bool() || self.history.take_over(service, green).is_none())
            {
                self.history.retain(service, green);
            }
        }
        self.chance.bool().then(|| self.delete_cluster(blue))
    }

    /// Begins or ends one: of a workload, of a cluster's nodes, or of the person's machine.
    fn outage(&mut self) -> Option<()> {
        let truth = &self.history.truth;
        let wants = Vec::from_iter(
            truth.existing().flat_map(|it| truth.wants(it)).filter(|it| !matches!(it, Want::Declared | Want::Record)),
        );
        let service = match self.chance.choice(wants) {
            Some(Want::Workload(heir, _)) => heir,
            Some(_) => {
                self.history.crash_machine(!truth.machine_is_down);
                return Some(());
            }
            None => self.chance.choice(self.services(|it| it.alive))?,
        };
        let Service { cluster, scaled_to_zero, .. } = self.history.truth.services[service];
        if self.chance.bool() {
            self.history.scale(service, !scaled_to_zero);
        } else {
            self.history.stop_nodes(cluster, !self.history.truth.clusters[cluster].stopped);
        }
        Some(())
    }

    fn imitate(&mut self) -> Option<()> {
        let (at, history) = (self.chance.choice(self.services(|_| true))?, &mut self.history);
        let (truth, service) = (&history.truth, &history.truth.services[at]);
        history.add(history.stage.lookalike(
            &history.sim,
            &truth.clusters[service.cluster],
            service,
            truth.things.len(),
        ));
        history.tell(format!("imitated workload {at}"));
        Some(())
    }

    fn rename_or_forget(&mut self) -> Option<()> {
        let (at, name) = (self.cluster(|it| it.managed && !it.forgotten)?, self.chance.choice(CLUSTER_NAMES)?);
        let history = &mut self.history;
        let cluster = &mut history.truth.clusters[at];
        if cluster.alive && !self.is_running && history.stage.rename(&history.sim, cluster, name) {
            cluster.renamed = Some(name);
            history.tell(format!("renamed cluster {at} to {name}"));
        } else if !cluster.alive && history.stage.forget(&history.sim, cluster) {
            cluster.forgotten = true;
            history.tell(format!("the cloud forgot cluster {at}"));
        }
        Some(())
    }
}
