//! A confirmed plan that deletes a network, as intent for the leftovers there whose owner cannot be proven gone.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use unsnag_core::{DoomedNetwork, DoomedNodes, Finding, Reason, Step, Verdict};
use unsnag_engine::{EngineError, Report, RunRequest};
use unsnag_terraform::{Action, Instance};

use super::Teardown;
use super::clusters::cluster_id;
use crate::providers::IDS;
use crate::{Job, TerraformPlan};

/// The networks that a plan deletes for good, each with the leftovers that the user is shown before confirming.
#[derive(Default)]
pub struct DoomedNetworks(Vec<(Job, Vec<Listed>)>);

type Listed = (DoomedNetwork, Vec<Finding>);

impl DoomedNetworks {
    pub fn leftovers(&self) -> impl Iterator<Item = (&str, &[Finding])> {
        let networks = self.0.iter().flat_map(|(_, networks)| networks);
        networks.map(|(network, leftovers)| (network.id.as_str(), leftovers.as_slice()))
    }
}

impl TerraformPlan {
    /// Nothing unless it deletes both a cluster and a subnet for good.
    pub fn doomed_nodes(&self, confirmed: Timestamp) -> Option<DoomedNodes> {
        let going = || self.instances.iter().filter(|it| it.actions == [Action::Delete]);
        let is_subnet = |it: &&Instance| IDS.of_type(&it.kind).is_some_and(|ids| ids.terraform().subnet == it.kind);
        let clusters: BTreeSet<String> = going().filter_map(cluster_id).map(|it| it.id).collect();
        let subnets: BTreeSet<_> =
            going().filter(is_subnet).filter_map(|it| Some(it.recorded.text("id")?.into())).collect();
        (!clusters.is_empty() && !subnets.is_empty()).then_some(DoomedNodes { clusters, subnets, confirmed })
    }
}

impl Teardown<'_> {
    /// What cannot be read is not listed, and so stays. The forecast reports that.
    pub async fn doomed_networks(&self, plan: &TerraformPlan, file: &str) -> DoomedNetworks {
        let is_network = |kind: &str| IDS.of_type(kind).is_some_and(|it| it.terraform().network == kind);
        let goes_for_good =
            |id: &str| plan.instance(id).is_some_and(|it| is_network(&it.kind) && it.actions == [Action::Delete]);
        let ids = Vec::from_iter(plan.deletions().into_iter().filter(|it| goes_for_good(&it.id)));
        let mut doomed = DoomedNetworks::default();
        for job in self.locate(&ids, Some(file)).await.jobs {
            let Ok(survey) = job.engine.survey(&RunRequest { only_blockers: false, ..job.run_request.clone() }).await
            else {
                continue;
            };
            let mut networks = Vec::new();
            for id in &job.run_request.blocked {
                let mut leftovers = survey.plan().unproven_in(id);
                leftovers.retain(|finding| !plan.manages(finding.id.as_str()));
                let listed = leftovers.iter().map(|finding| finding.id.clone()).collect();
                let network = DoomedNetwork { id: id.clone(), listed, confirmed: Timestamp::UNIX_EPOCH };
                networks.extend((!leftovers.is_empty()).then(|| (network, leftovers.into_iter().cloned().collect())));
            }
            doomed.0.extend((!networks.is_empty()).then_some((job, networks)));
        }
        doomed
    }

    pub async fn clear_networks(&mut self, doomed: &DoomedNetworks, plan: &TerraformPlan, at: Timestamp) -> Report {
        let mut report = Report::default();
        for (job, networks) in &doomed.0 {
            let networks = networks.iter().map(|(network, _)| DoomedNetwork { confirmed: at, ..network.clone() });
            let networks = networks.filter(|network| plan.deletes(network.id.as_str())).collect();
            let cleared = self
                .clear_networks_of(
                    job,
                    RunRequest { doomed: networks, doomed_nodes: plan.doomed_nodes(at), ..job.run_request.clone() },
                )
                .await;
            report.absorb(cleared.unwrap_or_else(|error| job.failure(&error)));
        }
        report
    }

    async fn clear_networks_of(&mut self, job: &Job, run_request: RunRequest) -> Result<Report, EngineError> {
        let survey = job.engine.survey(&run_request).await?;
        let findings = survey
            .plan()
            .findings
            .iter()
            .filter(|it| matches!(it.reason, Reason::NetworkDoomed { .. } | Reason::NodeDoomed));
        let stuck: HashSet<_> = findings.map(|finding| &finding.id).collect();
        // One of them may have a user or a part that is proven orphaned.
        let is_allowed =
            |step: &Step| stuck.contains(&step.finding) || !stuck.is_empty() && step.verdict == Verdict::Orphaned;
        job.take_steps(run_request, &survey, is_allowed, &mut self.chains).await
    }
}
