//! What is assumed of load balancers.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;
use unsnag_cloud::assumption::{Assumption, Evidence, SAMPLE};
use unsnag_core::Health;

use super::{Cases, text};
use crate::Oci;
use crate::balancer::{BackendSetHealth, Balancer, Flavour, Part, service_uid};
use crate::kind::Kind;
use crate::kinds::{CLUSTER, PUBLIC_IP};
use crate::model::Item;

const DEAD_BACKENDS: Assumption = Assumption::new(
    "oci-dead-backends",
    "A dead cluster's backends become CRITICAL, not UNKNOWN",
    "a load balancer whose cluster was deleted a quarter of an hour ago or more",
);
const CREATED_BY: Assumption = Assumption::new(
    "oci-created-by",
    "Oracle-Tags.CreatedBy names the cluster that made a load balancer",
    "a Service's load balancer with that tag",
);
const ETAG: Assumption = Assumption::new("oci-etag", "Reading a load balancer gives an etag", "a load balancer");
const RESERVED_IP: Assumption = Assumption::new(
    "oci-reserved-ip",
    "A reserved IP on a load balancer reads ASSIGNED",
    "a load balancer with a reserved IP",
);
const SETTLED_AFTER: SignedDuration = SignedDuration::from_mins(15);

pub(super) type Sample<'a> = Result<&'a [(Flavour, Item<Balancer>)], CloudError>;

impl Oci {
    /// Active ones of each kind, the controllers' first.
    pub(super) async fn sample_balancers(&self) -> Result<Vec<(Flavour, Item<Balancer>)>, CloudError> {
        let mut sample = Vec::new();
        for flavour in Flavour::BOTH {
            let filter: &[_] = if flavour == Flavour::Classic { &[("detail", "full")] } else { &[] };
            let mut all: Vec<Item<Balancer>> = self.list_all(flavour.kind(), filter).await?;
            all.retain(|item| item.lifecycle_state == "ACTIVE");
            all.sort_by_key(|item| service_uid(item.name()).is_none());
            sample.extend(all.into_iter().take(SAMPLE).map(|item| (flavour, item)));
        }
        Ok(sample)
    }

    pub(super) async fn check_balancers(&self, sample: Sample<'_>) -> Vec<Evidence> {
        let creators =
            sample.clone().map(|sample| sample.iter().filter_map(|(_, item)| names_its_cluster(item)).collect());
        vec![
            DEAD_BACKENDS.after(self.dead_backends(sample.clone()).await),
            CREATED_BY.after(creators),
            ETAG.after(self.etags(sample.clone()).await),
            RESERVED_IP.after(self.reserved_ips(sample).await),
        ]
    }

    async fn dead_backends(&self, sample: Sample<'_>) -> Cases {
        let mut cases = Vec::new();
        for (flavour, item) in sample?.iter().filter(|(_, item)| !item.own.listeners.is_empty()) {
            let Some(cluster) = item.made_by_cluster() else { continue };
            let cluster: Value = found(self.client.get(&CLUSTER.one(cluster)).await)?.unwrap_or_default();
            let deleted = text(&cluster["metadata"]["timeDeleted"]).parse::<Timestamp>().ok();
            let is_recent =
                deleted.is_some_and(|at| self.client.platform.clock.now().duration_since(at) < SETTLED_AFTER);
            if cluster["lifecycleState"] != "DELETED" || is_recent {
                continue;
            }
            for (name, set) in item.own.backend_sets.iter().filter(|(_, set)| !set.backends.is_empty()) {
                let route = Part::BackendSet(name.to_string()).route(*flavour, &item.id).join("health");
                let health: BackendSetHealth = self.client.get(&route).await?;
                // One that answers has been taken over.
                let silent = set.backends.iter().map(|backend| health.of(backend)).filter(|it| *it != Health::Passing);
                cases.extend(silent.map(|it| it == Health::Failing));
            }
        }
        Ok(cases)
    }

    async fn etags(&self, sample: Sample<'_>) -> Cases {
        let mut cases = Vec::new();
        for (flavour, item) in sample? {
            let reply = found(self.client.read(&flavour.kind().one(&item.id), &[]).await)?;
            cases.extend(reply.map(|reply| reply.header("etag").is_some()));
        }
        Ok(cases)
    }

    async fn reserved_ips(&self, sample: Sample<'_>) -> Cases {
        let mut cases = Vec::new();
        for (_, item) in sample? {
            for id in item.own.reserved_ips() {
                cases.push(self.client.get::<Item>(&PUBLIC_IP.one(id)).await?.lifecycle_state == "ASSIGNED");
            }
        }
        Ok(cases)
    }
}

fn names_its_cluster(item: &Item<Balancer>) -> Option<bool> {
    let creator = item.created_by()?;
    match item.made_by_cluster() {
        Some(cluster) => Some(creator == cluster),
        None => service_uid(item.name()).map(|_| Kind::of_id(creator) == Some(&CLUSTER)),
    }
}
