//! What AWS tells of only one load balancer at a time, and so is asked only of those that may go.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use futures::future::try_join_all;
use futures::{StreamExt, join, stream, try_join};
use jiff::{SignedDuration, Timestamp};
use unsnag_engine::answers::found;
use unsnag_engine::{CloudError, ErrorKind};

use super::gaps::{Gaps, Listed};
use super::holdings::Holdings;
use crate::Aws;
use crate::balancing::READS_AT_ONCE;
use crate::id::Kind;
use crate::model::{Balancer, EndpointService};
use crate::wire::{Api, text};

/// In any other state a target answers, is about to, or is not checked at all.
const DEAD: [&str; 5] = ["unhealthy", "unhealthy.draining", "unused", "draining", "OutOfService"];

/// Answers that a second plan within the minute need not ask for again.
#[derive(Default)]
pub(crate) struct Recent(Mutex<HashMap<String, (bool, Timestamp)>>);

impl Recent {
    pub(crate) fn note(&self, id: &str, answer: bool, now: Timestamp) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(id.to_owned(), (answer, now));
    }

    fn get(&self, id: &str, now: Timestamp) -> Option<bool> {
        let (answer, at) = *self.0.lock().unwrap_or_else(PoisonError::into_inner).get(id)?;
        (now.duration_since(at) < SignedDuration::from_mins(1)).then_some(answer)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Vital {
    pub serving: bool,
    pub protected: bool,
}

#[derive(Default)]
pub(super) struct Vitals {
    by_id: HashMap<String, Result<Vital, String>>,
    pub endpoint_services: Option<Listed<EndpointService>>,
}

impl Vitals {
    pub(super) fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// `Err` says why it could not be read.
    pub(super) fn of(&self, id: &str) -> Option<&Result<Vital, String>> {
        self.by_id.get(id)
    }

    pub(super) async fn read(
        &mut self,
        aws: &Aws,
        holdings: &Holdings<'_>,
        of: Vec<&Balancer>,
        with_health: bool,
        gaps: &Gaps,
    ) {
        let mut groups: HashMap<&str, Vec<&str>> = of.iter().map(|it| (it.id.as_str(), Vec::new())).collect();
        for group in &holdings.target_groups.all {
            for balancer in &group.balancers.item {
                groups.get_mut(balancer.as_str()).into_iter().for_each(|groups| groups.push(&group.id));
            }
        }
        let (of, groups) = (&of, &groups);
        let reads = (0..of.len()).map(|at| async move {
            let balancer = of[at];
            let groups = groups.get(balancer.id.as_str()).map_or(&[][..], Vec::as_slice);
            let serving = async { Ok(with_health && is_serving(aws, balancer, groups, holdings.is_whole()).await?) };
            let vital = match try_join!(serving, is_protected(aws, balancer)) {
                Ok((serving, protected)) => Ok(Vital { serving, protected }),
                Err(CloudError { kind: ErrorKind::NotFound, .. }) => Err("it went while it was read".to_owned()),
                Err(error) => Err(gaps.note("the load balancers' health and deletion protection", error)),
            };
            (balancer.id.clone(), vital)
        });
        let services = async {
            if self.endpoint_services.is_none() && of.iter().any(|balancer| balancer.is_network()) {
                let listed = aws.client.list(EndpointService::listing()).await;
                self.endpoint_services = Some(gaps.list("the endpoint services", listed));
            }
        };
        let (vitals, ()) = join!(stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>(), services);
        self.by_id.extend(vitals);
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

async fn is_serving(aws: &Aws, balancer: &Balancer, groups: &[&str], only_planning: bool) -> Result<bool, CloudError> {
    if let Some(serving) = aws.serving.get(&balancer.id, aws.now()).filter(|_| only_planning) {
        return Ok(serving);
    }
    let of_instances = Api::Elb.ask("DescribeInstanceHealth").with("LoadBalancerName", &balancer.name);
    let of_instances = (!balancer.instances.item.is_empty()).then_some(of_instances);
    let of_groups = groups.iter().map(|id| Api::ElbV2.ask("DescribeTargetHealth").with("TargetGroupArn", id));
    let reads: Vec<_> = of_groups.chain(of_instances).map(|query| async { found(aws.trees(query).await) }).collect();
    let mut targets = try_join_all(reads).await?.into_iter().flatten().flatten();
    let serving = targets.any(|target| {
        // A server that answers the probe wrongly still gets traffic, and one that is registering soon will.
        let is_there =
            target["TargetHealth"]["Reason"] == "Target.ResponseCodeMismatch" || target["ReasonCode"] == "ELB";
        is_there || !DEAD.contains(&target["State"].as_str().unwrap_or(text(&target["TargetHealth"]["State"])))
    });
    aws.serving.note(&balancer.id, serving, aws.now());
    Ok(serving)
}
