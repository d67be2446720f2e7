//! A Terraform plan, indexed by the ids of what it manages and deletes.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use unsnag_terraform::{Action, CloudId, Document, Format, Instance};

use crate::providers::{IDS, is_traced};
use crate::{App, Error, terraform};

pub struct TerraformPlan {
    pub made: Option<Timestamp>,
    pub(crate) instances: Vec<Instance>,
    by_id: HashMap<String, usize>,
    /// For an id, what the plan deletes that names it.
    pub(crate) deleted_users: HashMap<String, Vec<usize>>,
    /// The ids and names of the clusters that it deletes.
    pub(crate) deleted_clusters: HashSet<String>,
    pub(crate) deletes_workloads: bool,
}

impl App {
    pub async fn terraform_plan(&self, source: &str) -> Result<TerraformPlan, Error> {
        let read = terraform::read(&self.platform, source).await.and_then(|document| match document.format {
            Format::Plan => Ok(TerraformPlan::new(document)),
            Format::State => Err("it is state, which says nothing of what is to be deleted; give the output of \
                                  `terraform show -json PLAN`"
                .to_owned()),
        });
        read.map_err(|why| Error::Setup(format!("{}: {why}", terraform::public_name(source))))
    }

    /// The load balancers of the listeners in a state.
    pub async fn listener_hosts(&self, state: &str) -> Result<Vec<CloudId>, Error> {
        let document = terraform::read(&self.platform, state).await.map_err(Error::Setup)?;
        let hosts = document.instances.iter().filter_map(|it| IDS.parse(it.wanted.listener_host()?));
        Ok(hosts.collect::<std::collections::BTreeSet<_>>().into_iter().collect())
    }
}

/// Terraform only forgets or resets a network's default parts.
pub(crate) fn is_deleted(instance: &Instance) -> bool {
    instance.actions.contains(&Action::Delete) && !instance.kind.contains("_default_")
}

fn traced_id(instance: &Instance) -> Option<CloudId> {
    let attribute = |name| instance.recorded.text(name);
    let id = IDS.parse(attribute("id")?).filter(|id| is_traced(id) && !id.traits().is_global_container)?;
    let region = id.grammar.terraform().place.and_then(attribute).map(str::to_owned);
    Some(CloudId {
        place: id.place.clone().or(attribute("arn").and_then(|arn| id.grammar.place(arn))).or(region),
        ..id
    })
}

impl TerraformPlan {
    fn new(Document { timestamp, instances, .. }: Document) -> Self {
        let (mut by_id, mut deleted_users, mut deleted_clusters) =
            <(HashMap<_, _>, HashMap<_, Vec<_>>, HashSet<_>)>::default();
        for (at, instance) in instances.iter().enumerate() {
            let id = instance.recorded.text("id");
            // Where two addresses hold one resource, the one that keeps it counts.
            if let Some(id) = id.filter(|id| !is_deleted(instance) || !by_id.contains_key(*id)) {
                by_id.insert(id.to_owned(), at);
            }
            if is_deleted(instance) {
                instance.uses.iter().for_each(|used| deleted_users.entry(used.clone()).or_default().push(at));
                let names = id.into_iter().chain(instance.recorded.text("name")).map(str::to_owned);
                deleted_clusters.extend(names.filter(|_| instance.kind.ends_with("_cluster")));
            }
        }
        let is_workload = |it: &Instance| ["kubernetes_", "helm_", "kubectl_"].iter().any(|p| it.kind.starts_with(p));
        let deletes_workloads = instances.iter().any(|it| is_deleted(it) && is_workload(it));
        let made = timestamp.and_then(|made| made.parse().ok());
        Self { made, instances, by_id, deleted_users, deleted_clusters, deletes_workloads }
    }

    pub(crate) fn instance(&self, id: &str) -> Option<&Instance> {
        self.by_id.get(id).map(|&at| &self.instances[at])
    }

    pub fn manages(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    pub fn deletes(&self, id: &str) -> bool {
        self.instance(id).is_some_and(is_deleted)
    }

    /// What it deletes, of the kinds whose holders can be traced.
    pub fn deletions(&self) -> Vec<CloudId> {
        let mut seen = HashSet::new();
        let ids = self.instances.iter().filter_map(traced_id);
        ids.filter(|id| self.deletes(&id.id) && seen.insert(id.id.clone())).collect()
    }

    /// The type of each other resource that it deletes.
    pub fn untraced_deletions(&self) -> Vec<&str> {
        let untraced = self.instances.iter().filter(|it| is_deleted(it) && traced_id(it).is_none());
        untraced.map(|it| it.kind.as_str()).collect()
    }

    pub fn creates_listeners(&self) -> bool {
        self.instances.iter().any(|it| it.actions.contains(&Action::Create) && it.kind.ends_with("_listener"))
    }
}
