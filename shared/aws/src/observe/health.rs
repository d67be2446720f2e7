//! What AWS tells of only one load balancer at a time, and so is asked only of those that may go.

use std::collections::{BTreeSet, HashMap};

use futures::{StreamExt, join, stream, try_join};
use unsnag_cloud::{CloudError, ErrorKind, Gaps, Listed};
use unsnag_core::Text;

use super::instances::Instances;
use super::listings::Listings;
use super::targets;
use crate::Aws;
use crate::balancing::READS_AT_ONCE;
use crate::kinds::Kind;
use crate::model::target::Target;
use crate::model::{Balancer, EndpointService, Instance, TargetGroup};
use crate::wire::items;

pub(super) struct HealthRead {
    pub targets: Vec<Target>,
    pub protected: bool,
    pub redirects_to: Option<String>,
}

pub(super) struct HealthReads {
    by_id: HashMap<Text, Result<HealthRead, String>>,
    pub endpoint_services: Option<Listed<EndpointService>>,
    /// By VPC and address, the instance that has a target's.
    addressed: HashMap<(Text, String), String>,
    /// Those that the targets are, or are on.
    pub instances: Instances,
}

impl HealthReads {
    pub(super) fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// `Err` says why it could not be read.
    pub(super) fn of(&self, id: &str) -> Option<&Result<HealthRead, String>> {
        self.by_id.get(id)
    }

    pub(super) fn instance_of(&self, vpc: &str, target: &str) -> Option<&Instance> {
        let id = self.addressed.get(&(vpc.into(), target.to_owned())).map_or(target, String::as_str);
        self.instances.get(id).filter(|instance| !instance.is_gone() && !instance.is_leaving())
    }

    pub(super) async fn read(
        aws: &Aws,
        listings: &Listings<'_>,
        of: Vec<&Balancer>,
        lone: Vec<&TargetGroup>,
        gaps: &Gaps,
    ) -> Self {
        let mut groups: HashMap<&str, Vec<&TargetGroup>> = of.iter().map(|it| (it.id.as_str(), Vec::new())).collect();
        for group in &listings.target_groups.all {
            for balancer in &group.balancers.item {
                if let Some(groups) = groups.get_mut(balancer.as_str()) {
                    groups.push(group);
                }
            }
        }
        let (of, groups) = (&of, &groups);
        let reads = (0..of.len()).map(|at| async move {
            let balancer = of[at];
            let groups = groups.get(balancer.id.as_str()).map_or(&[][..], Vec::as_slice);
            let targets = targets_of(aws, balancer, groups, listings.is_whole());
            let health_read =
                match try_join!(targets, is_protected(aws, balancer), redirect(aws, balancer, groups, gaps)) {
                    Ok((targets, protected, redirects_to)) => Ok(HealthRead { targets, protected, redirects_to }),
                    Err(CloudError { kind: ErrorKind::NotFound, .. }) => Err("it went while it was read".to_owned()),
                    Err(error) => Err(gaps.note("the load balancers' health and deletion protection", error)),
                };
            (balancer.id.clone(), health_read)
        });
        let services = async {
            if !of.iter().any(|balancer| balancer.is_network()) {
                return None;
            }
            Some(gaps.list("the endpoint services", aws.client.list(EndpointService::listing()).await))
        };
        let reads = stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect::<HashMap<_, _>>();
        let of_lone = lone.into_iter().map(|group| async move {
            let health_read = targets::of_group(aws, group).await.map(|targets| HealthRead {
                targets,
                protected: false,
                redirects_to: None,
            });
            (group.id.clone(), health_read.map_err(|error| gaps.note("the target groups' targets", error)))
        });
        let of_lone = stream::iter(Vec::from_iter(of_lone)).buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>();
        let (mut by_id, of_lone, endpoint_services) = join!(reads, of_lone, services);
        by_id.extend(of_lone);

        let targets: BTreeSet<&str> = by_id.values().flatten().flat_map(|it| &it.targets).map(|it| &*it.id).collect();
        let mut addressed = HashMap::new();
        for (interface, instance) in listings.interfaces.all.iter().filter_map(|it| Some((it, it.instance()?))) {
            for address in interface.addresses().filter(|address| targets.contains(address)) {
                addressed.insert((interface.vpc.clone(), address.to_owned()), instance.to_owned());
            }
        }
        let ids = targets.into_iter().filter(|id| Kind::of(id) == Some(Kind::Instance));
        let ids = ids.chain(addressed.values().map(String::as_str)).collect();
        let instances = Instances::with_ids(aws, ids, gaps).await;
        Self { by_id, endpoint_services, addressed, instances }
    }
}

/// The backup has read it just before any change.
async fn is_protected(aws: &Aws, balancer: &Balancer) -> Result<bool, CloudError> {
    if balancer.kind() == Kind::ClassicBalancer {
        return Ok(false);
    }
    if aws.protected.get(&balancer.id, aws.now()).is_none() {
        aws.attributes(&balancer.id).await?;
    }
    Ok(aws.protected.get(&balancer.id, aws.now()).unwrap_or(true))
}

/// One with no target group has no health to show, and may serve all the same.
async fn redirect(
    aws: &Aws,
    balancer: &Balancer,
    groups: &[&TargetGroup],
    gaps: &Gaps,
) -> Result<Option<String>, CloudError> {
    if !groups.is_empty() || balancer.flavour.as_deref() != Some("application") {
        return Ok(None);
    }
    let listeners = match aws.listeners(&balancer.id).await {
        // Without this right there is no backup either, and so no deletion.
        Err(error) if error.kind == ErrorKind::Forbidden => {
            gaps.omit("the load balancers' redirects", error);
            return Ok(None);
        }
        listeners => listeners?,
    };
    let of_rules = listeners.iter().flat_map(|it| items(&it["rules"])).flat_map(|rule| items(&rule["Actions"]));
    let actions = listeners.iter().flat_map(|it| items(&it["listener"]["DefaultActions"])).chain(of_rules);
    let mut hosts = actions.filter_map(|action| action["RedirectConfig"]["Host"].as_str());
    Ok(hosts.find(|host| !host.is_empty() && *host != "#{host}").map(str::to_owned))
}

async fn targets_of(
    aws: &Aws,
    balancer: &Balancer,
    groups: &[&TargetGroup],
    only_planning: bool,
) -> Result<Vec<Target>, CloudError> {
    if let Some(targets) = aws.targets.get(&balancer.id, aws.now()).filter(|_| only_planning) {
        return Ok(targets);
    }
    let targets = targets::read(aws, balancer, groups).await?;
    aws.targets.note(&balancer.id, targets.clone(), aws.now());
    Ok(targets)
}
