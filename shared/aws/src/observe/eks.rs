//! EKS's living clusters, and the way to each one's API server.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use async_trait::async_trait;
use futures::{StreamExt, join, stream};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, Gaps, Pages, ReadRequest};
use unsnag_core::{Claim, ClusterState, Resource, Role, WorkloadKind, WorkloadRef, Workloads};
use unsnag_kubernetes::{Access, Endpoint, Extras, Target};
use url::form_urlencoded::byte_serialize;

use super::listings::Listings;
use super::ownership::{Attribution, Ownership};
use crate::Aws;
use crate::model::Balancer;
use crate::record::{Life, could_be_eks};
use crate::wire::{Api, text};

#[derive(Default)]
pub(super) struct Living {
    pub clusters: BTreeMap<String, EksCluster>,
    /// Names that may be a living cluster's although nothing can be recorded of it, and why.
    pub doubts: BTreeMap<String, String>,
    /// Why the list may lack a cluster.
    pub hole: Option<String>,
    /// Unset if nothing that this reading judges belongs to a cluster.
    pub was_asked: bool,
}

pub(super) struct EksCluster {
    pub life: Life,
    status: String,
    endpoint: String,
    authority: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Names {
    clusters: Vec<String>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
struct Described {
    cluster: serde_json::Map<String, Value>,
}

struct Door<'a>(&'a Aws, &'a EksCluster);

impl Living {
    /// Every name on a resource is asked for as well, since only a fresh 404 says that it is free.
    pub(super) async fn read(
        aws: &Aws,
        listings: &Listings<'_>,
        ownership: &Ownership<'_>,
        read_request: ReadRequest<'_>,
        gaps: &Gaps,
    ) -> Self {
        let was_asked =
            listings.is_whole() || ownership.all().next().is_some() || listings.addresses().next().is_some();
        let mut living = Self { was_asked, ..Self::default() };
        if !was_asked {
            return living;
        }
        // Those that lived a moment ago will be listed, and need not wait for the list.
        let lived = read_request.earlier.iter().flat_map(|earlier| &earlier.clusters);
        let lived = lived.filter(|it| matches!(it.state, ClusterState::Alive(_))).map(|it| it.name.as_str());
        let marked: BTreeSet<String> = ownership.clusters().chain(lived).map(str::to_owned).collect();
        let (listed, mut described) = join!(list(aws), describe(aws, marked.clone()));
        let listed = gaps.list("the EKS clusters", listed);
        let is_404 = |name: &String| described.iter().any(|(it, answer)| it == name && matches!(answer, Ok(None)));
        // One that is listed and was not found may have been made between the two calls.
        let rest = listed.all.into_iter().filter(|name| !marked.contains(name) || is_404(name)).collect();
        described.extend(describe(aws, rest).await);
        living.hole = listed.hole;
        for (name, answer) in described {
            let doubt = match answer {
                Ok(None) => continue,
                // Once it is disconnected it will be missing from the list, and may well run on.
                Ok(Some(cluster)) if cluster["connectorConfig"].is_object() => {
                    format!("{name} is a cluster that is connected to EKS")
                }
                Ok(Some(cluster)) => {
                    living.clusters.insert(name.clone(), EksCluster::new(&name, &cluster));
                    continue;
                }
                Err(error) => {
                    let why = gaps.note(format!("the EKS cluster {name}"), error);
                    living.hole.get_or_insert_with(|| why.clone());
                    why
                }
            };
            living.doubts.insert(name, doubt);
        }
        living
    }

    /// Whether EKS is known to have no cluster of this name.
    pub(super) fn lacks(&self, name: &str) -> bool {
        self.was_asked && self.hole.is_none() && !self.clusters.contains_key(name) && !self.doubts.contains_key(name)
    }

    /// Whether it has none in this VPC. A namesake speaks only for its own, and for what is in none.
    pub(super) fn lacks_in(&self, name: &str, vpc: &str) -> bool {
        self.lacks(name) || self.hole.is_none() && self.clusters.get(name).is_some_and(|eks| !eks.life.may_be_in(vpc))
    }

    /// One for each cluster, in order.
    pub(super) async fn read_workloads(
        &self,
        aws: &Aws,
        listings: &Listings<'_>,
        ownership: &Ownership<'_>,
        read_request: ReadRequest<'_>,
        gaps: &Gaps,
    ) -> Vec<Workloads> {
        let answering = |attribution: &Attribution<'_>| {
            self.clusters.get(attribution.cluster()?).filter(|cluster| cluster.answers_for(attribution))
        };
        let owners: HashSet<&str> =
            ownership.all().filter_map(answering).map(|cluster| cluster.life.name.as_str()).collect();
        let idle_address = listings.addresses().any(|it| matches!(it.role, Role::Address { in_use: false, .. }));
        let is_needed = |cluster: &EksCluster| idle_address || owners.contains(cluster.life.name.as_str());
        // A controller's cluster name is a free setting, so a neighbour may be using another cluster's.
        // Or its Service may hold the node port that a rule opens.
        let ids = listings.balancers().map(|it| it.id.as_str()).chain(listings.rules.all.iter().map(|it| &*it.id));
        let vpcs: HashSet<&str> = ids.filter_map(|id| ownership.of(id)).map(|attribution| attribution.vpc).collect();
        // One that was rebuilt in another VPC may have been given the old load balancers' addresses.
        let heads = listings.balancers().filter_map(|it| ownership.of(&it.id));
        let names: HashSet<&str> =
            heads.chain(ownership.all().filter(|it| it.workload.is_some())).filter_map(Attribution::cluster).collect();
        let is_gateways =
            |it: &Attribution<'_>| matches!(it.workload, Some(WorkloadRef::Named(WorkloadKind::Gateway, _)));
        let volumes = listings
            .others
            .iter()
            .any(|it| matches!(it.resource.role, Role::Data { .. }) && ownership.of(it.resource.id.as_str()).is_some());
        let extras = Extras { volumes, gateways: ownership.all().any(is_gateways), ..Extras::default() };
        let target = |cluster| Target {
            wanted: (is_needed(cluster)
                || volumes
                || names.contains(cluster.life.name.as_str())
                || vpcs.iter().any(|vpc| cluster.life.may_be_in(vpc)))
                && !cluster.is_deleting(),
            id: cluster.life.id(),
            name: cluster.life.name.clone(),
            aliases: vec![aws.cluster_arn(&cluster.life.name)],
            created: Some(cluster.life.created),
            extras,
            access: Box::new(Door(aws, cluster)),
        };
        let targets: Vec<Target<'_>> = self.clusters.values().map(target).collect();
        let sketch = |balancer: &Balancer| {
            let attribution = ownership.of(&balancer.id)?;
            let claim = Claim::Controller {
                cluster: Some(answering(attribution)?.life.id()),
                workload: attribution.workload.clone(),
            };
            Some(Resource { claim, ..super::balancers::outline(balancer) })
        };
        let sketches: Vec<Resource> = listings.balancers().filter_map(sketch).collect();
        let evidence = read_request.earlier.map_or(&sketches, |earlier| &earlier.resources);
        let readings = aws.kubernetes.read(&targets, evidence, read_request).await;
        let mut all = Vec::new();
        for (cluster, reading) in self.clusters.values().zip(readings) {
            if let Some(gap) = reading.gap.filter(|_| is_needed(cluster) && cluster.status != "CREATING") {
                gaps.extend([gap]);
            }
            all.push(reading.workloads);
        }
        all
    }
}

impl EksCluster {
    fn new(name: &str, cluster: &Value) -> Self {
        let field = |value: &Value| text(value).to_owned();
        Self {
            // With no creation time, nothing is known to be younger than it.
            life: Life::of(name, cluster, Timestamp::MAX),
            status: field(&cluster["status"]),
            endpoint: field(&cluster["endpoint"]),
            authority: field(&cluster["certificateAuthority"]["data"]),
        }
    }

    pub(super) fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }

    /// Whether its list of workloads speaks for a resource with its name. What may be a namesake's is at most suspect.
    pub(super) fn answers_for(&self, attribution: &Attribution<'_>) -> bool {
        attribution.workload.is_some() && self.life.may_be_in(attribution.vpc) && self.is_older_than(attribution)
    }

    pub(super) fn is_older_than(&self, attribution: &Attribution<'_>) -> bool {
        match attribution.born {
            Some(born) => born >= self.life.created,
            None => {
                attribution.abandoned.is_some_and(|at| at >= self.life.created)
                    || attribution.recorded_in == [&self.life.id()]
            }
        }
    }
}

impl Aws {
    pub(super) fn cluster_arn(&self, name: &str) -> String {
        self.arn(Api::Eks, &format!("cluster/{name}"))
    }
}

async fn list(aws: &Aws) -> Result<Vec<String>, CloudError> {
    let (mut names, mut pages) = (Vec::new(), Pages::default());
    loop {
        let encoded = |token: &str| byte_serialize(token.as_bytes()).collect::<String>().replace('+', "%20");
        let cursor = pages.token().map(|token| format!("&nextToken={}", encoded(token))).unwrap_or_default();
        let page: Names =
            aws.client.eks("ListClusters", &format!("clusters?maxResults=100&include=all{cursor}")).await?;
        names.extend(page.clusters);
        if !pages.advance(page.next_token.as_deref())? {
            return Ok(names);
        }
    }
}

async fn describe(aws: &Aws, names: BTreeSet<String>) -> Vec<(String, Result<Option<Value>, CloudError>)> {
    let reads = names.into_iter().filter(|name| could_be_eks(name)).map(|name| async move {
        let answer = found(aws.client.eks::<Described>("DescribeCluster", &format!("clusters/{name}")).await);
        (name, answer.map(|found| found.map(|it| it.cluster.into())))
    });
    stream::iter(reads).buffer_unordered(32).collect().await
}

#[async_trait]
impl Access for Door<'_> {
    async fn endpoints(&self) -> Result<Vec<Endpoint>, CloudError> {
        let EksCluster { endpoint, authority, .. } = self.1;
        if endpoint.is_empty() { Ok(Vec::new()) } else { Ok(vec![Endpoint::pinned(endpoint, authority)?]) }
    }

    async fn token(&self) -> Result<String, CloudError> {
        self.0.client.cluster_token(&self.1.life.name).await
    }
}
