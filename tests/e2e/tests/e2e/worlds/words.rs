//! What an operator tells unsnag: marks, keep entries, Terraform's state and saved lists.

use serde_json::{Value, json};
use unsnag_e2e::oci::{uid, with};

use super::history::{History, manifest};
use super::truth::{Cluster, Kind, Service, Want};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keep {
    Mark,
    IdInTheFile,
    NameInTheFile,
    IdInTheStore,
    NameInTheStore,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Import {
    /// unsnag is given the state.
    State,
    /// Only the tool's mark on the resource shows it.
    Mark,
    /// Terraform merely looks it up, which is no wish to keep it.
    DataSource,
}

impl Keep {
    pub(crate) const ALL: [Self; 5] =
        [Self::Mark, Self::IdInTheFile, Self::NameInTheFile, Self::IdInTheStore, Self::NameInTheStore];
}

impl History {
    /// `spell` gives the letter case.
    pub(crate) fn keep(&mut self, thing: usize, way: Keep, spell: fn(&str) -> String) {
        let thing = &mut self.truth.things[thing];
        match way {
            Keep::Mark => self.stage.mark(&self.sim, &thing.part, &spell("unsnag-keep")),
            Keep::IdInTheFile => self.files.keep.push(spell(&thing.part.id)),
            Keep::NameInTheFile => self.files.keep.push(spell(&thing.name)),
            Keep::IdInTheStore => self.files.stored_keep.push(spell(&thing.part.id)),
            Keep::NameInTheStore => self.files.stored_keep.push(spell(&thing.name)),
        }
        if matches!(way, Keep::NameInTheFile | Keep::NameInTheStore) {
            self.truth.kept_names.insert(thing.name.to_lowercase());
        }
        thing.wants.push(Want::Declared);
        let deed = format!("kept {} by {way:?}, spelt as in {}", thing.part.id, spell("unsnag-keep"));
        self.tell(deed);
    }

    /// Does nothing where the tool would leave no mark.
    pub(crate) fn import(&mut self, thing: usize, way: Import) -> bool {
        let thing = &mut self.truth.things[thing];
        if way != Import::Mark {
            let (kind, attributes) = self.stage.in_terraform(&self.sim, &thing.part);
            let provider = format!("provider[\"registry.terraform.io/hashicorp/{}\"]", kind.split('_').next().unwrap());
            let (mode, name) = (if way == Import::State { "managed" } else { "data" }, self.files.state.len());
            self.files.state.push(json!({"mode": mode, "type": kind, "name": format!("r{name}"), "provider": provider,
                "instances": [{"schema_version": 0, "attributes": attributes}]}));
        } else if !self.stage.mark_as_managed(&self.sim, &thing.part) {
            return false;
        }
        thing.is_imported |= way != Import::DataSource;
        thing.wants.extend(thing.is_imported.then_some(Want::Declared));
        let deed = format!("imported {} by {way:?}", thing.part.id);
        self.tell(deed);
        true
    }

    /// Saves the cluster's list as it is now, and gives it to unsnag under `word` from here on.
    pub(crate) fn save_list(&mut self, cluster: usize, word: String, with_leases: bool) {
        let id = self.stage.id_of(&self.truth.clusters[cluster]);
        let mut list = self.sim.kubectl_get(&id, "services");
        let items = list["items"].as_array_mut().unwrap();
        items.append(self.sim.kubectl_get(&id, "ingresses")["items"].as_array_mut().unwrap());
        items.extend(with_leases.then(|| {
            json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "spec": {"renewTime": self.sim.clock().now()},
                "metadata": {"namespace": "kube-system", "name": "kube-scheduler"}})
        }));
        let listed = self.truth.services.iter().filter(|it| it.alive && it.cluster == cluster);
        let mut saved = Vec::from_iter(listed.map(|it| it.number));
        let is_saved = |want: &Want| matches!(want, Want::Workload(at, _) if saved.contains(at));
        let inherited = self.truth.existing().filter(|thing| thing.wants.iter().any(is_saved));
        saved.extend(Vec::from_iter(inherited.filter_map(|thing| Some(self.truth.service_of(thing)?.number))));
        saved.into_iter().for_each(|at| self.truth.services[at].saved = true);
        self.files.lists.insert(word.clone(), list);
        self.tell(format!("saved the list of cluster {cluster} as {word}, with leases: {with_leases}"));
    }

    /// Brings every managed cluster into reach, and declares the others by fresh lists. Says whether that changed anything.
    pub(crate) fn open_clusters(&mut self) -> bool {
        let closed = Vec::from_iter(self.truth.clusters.iter().filter(|it| it.alive && !it.is_read()).cloned());
        self.files.lists.clear();
        for cluster in &closed {
            let word = self.stage.word_for_self_managed(cluster);
            let is_namesake = |it: &Cluster| it.alive && it.managed && it.present_name() == word;
            let is_taken = self.truth.clusters.iter().any(is_namesake) || self.files.namesake == word;
            if cluster.managed {
                self.cut_off(cluster.number, false);
            } else if !is_taken {
                self.files.lists.insert(word, self.list_of_self_managed(cluster.number));
            }
        }
        self.tell("let unsnag read every cluster".to_owned());
        !closed.is_empty()
    }

    fn list_of_self_managed(&self, cluster: usize) -> Value {
        let item = |service: &Service| {
            let address = self.truth.balancer_of(service.number).map_or("", |it| &it.address);
            let (version, kind) =
                if service.kind == Kind::Ingress { ("networking.k8s.io/v1", "Ingress") } else { ("v1", "Service") };
            let mut object = with(manifest(service, address), json!({"apiVersion": version, "kind": kind}));
            if service.kind == Kind::LoadBalancer {
                object["spec"]["type"] = "LoadBalancer".into();
            }
            object
        };
        let own = [("default", "kubernetes"), ("kube-system", "kube-dns")].into_iter().zip([7000, 8000]).map(|((namespace, name), base)| {
            let metadata = json!({"namespace": namespace, "name": name, "uid": uid(base + cluster), "creationTimestamp": self.truth.now});
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": "ClusterIP"}})
        });
        let items = self.truth.services.iter().filter(|it| it.alive && it.cluster == cluster).map(item).chain(own);
        // Without one, a list does not show that it covers Ingresses.
        let ingress = json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"namespace": "ops", "name": "status", "uid": uid(9000 + cluster)}});
        let items = items.chain([ingress]);
        json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(items)})
    }

    /// Adds a second scope, with a living cluster of this name.
    pub(crate) fn add_namesake(&mut self, name: &'static str) {
        let (parts, scope) = self.stage.namesake(&self.sim, name);
        self.add(parts);
        (self.files.second_scope, self.files.namesake) = (scope, name);
        self.tell(format!("a second scope has a cluster {name}"));
    }
}
