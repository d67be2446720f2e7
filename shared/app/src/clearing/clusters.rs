//! Records a teardown's clusters while they live, and clears what those that went have left.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::Trigger;
use unsnag_core::{Cluster, ClusterState, Finding, Life, Mode, ResourceId, Scope, Step, Verdict};
use unsnag_engine::{EngineError, Report, RunRequest, Survey};
use unsnag_provider::ScopeSpec;
use unsnag_terraform::{Action, CloudId, Instance};

use super::teardown::{Teardown, held_back};
use crate::config::ScopeSettings;
use crate::discovery::Scopes;
use crate::providers::IDS;
use crate::scopes::spec_of;
use crate::terraform_plan::is_deleted;
use crate::{Error, Job, Request, TerraformPlan, providers};

/// The clusters that lived before the command, until each is gone and has left nothing.
#[derive(Default)]
pub struct RecordedClusters(Vec<(Job, Vec<Recorded>)>);

/// What one of Terragrunt's units recorded, for the run round them all.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedClusters(Vec<(Scope, Vec<Recorded>)>);

impl RecordedClusters {
    pub fn saved(&self) -> SavedClusters {
        SavedClusters(self.0.iter().map(|(job, all)| (job.engine.cloud.scope().clone(), all.clone())).collect())
    }
}

/// What the confirmed plan does to a cluster. Where units differ, the last of these stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Fate {
    NoPlan,
    Unplanned,
    Deleted,
    /// Its successor may take over what it left.
    Replaced,
}

#[derive(Clone, Serialize, Deserialize)]
struct Recorded {
    cluster: Cluster,
    fate: Fate,
    /// If it is being deleted, that is this command's doing.
    is_awaited: bool,
    has_left_something: bool,
}

/// Clusters are given by name.
#[derive(Default)]
pub struct Aftermath {
    pub report: Report,
    pub left_nothing: Vec<String>,
    pub deleting: Vec<String>,
    pub unknown: Vec<String>,
    /// When the first leftover that only time holds back may go.
    pub due: Option<Timestamp>,
}

impl Teardown<'_> {
    /// Reads the scopes that are named, and those of the clusters that the plan, given with its file, deletes.
    pub async fn record(&self, plan: Option<(&TerraformPlan, &str)>) -> (RecordedClusters, Report) {
        let (mut recorded, mut report) = (RecordedClusters::default(), Report::default());
        let deleted = Vec::from_iter(plan.iter().flat_map(|(plan, _)| &plan.instances).filter(|it| is_deleted(it)));
        if plan.is_some() && deleted.is_empty() {
            return (recorded, report);
        }
        let planned = Vec::from_iter(deleted.iter().filter_map(|it| cluster_id(it)));
        let replaced = deleted.iter().filter(|it| it.actions.contains(&Action::Create));
        let replaced = Vec::from_iter(replaced.filter_map(|it| cluster_id(it)));
        let request = self.request(plan.map(|(_, file)| file));
        let scopes = self.scopes_of(&planned, &request).await;
        let jobs = self.open(scopes, &request, &mut report).await;
        let surveys = self.app.each(&jobs, async |job| job.engine.survey(&job.run_request).await).await;
        for (job, survey) in jobs.into_iter().zip(surveys) {
            let survey = match survey {
                Ok(survey) => survey,
                Err(error) => {
                    report.absorb(job.failure(&error));
                    continue;
                }
            };
            let record = |cluster: &Cluster| {
                let is_planned = planned.iter().any(|it| cluster.answers_to(&it.id));
                let fate = match plan {
                    None => Fate::NoPlan,
                    Some(_) if replaced.iter().any(|it| cluster.answers_to(&it.id)) => Fate::Replaced,
                    Some(_) if is_planned => Fate::Deleted,
                    Some(_) => Fate::Unplanned,
                };
                let is_awaited = is_planned || plan.is_none() && cluster.state != ClusterState::Deleting;
                Recorded { cluster: cluster.clone(), fate, is_awaited, has_left_something: false }
            };
            let living = survey.inventory().clusters.iter().filter(|cluster| cluster.state.is_living());
            let clusters = Vec::from_iter(living.map(record));
            if clusters.iter().any(|it| it.is_awaited) || survey.inventory().clusters_unread.is_some() {
                report.absorb(Report { gaps: survey.report().gaps, ..Report::default() });
            }
            recorded.0.push((job, clusters));
        }
        (recorded, report)
    }

    /// Joins the units' records, and opens their scopes afresh, so that all that any unit manages is spared.
    pub async fn reopen(&self, saved: Vec<SavedClusters>) -> (RecordedClusters, Report) {
        let mut by_scope: BTreeMap<Scope, Vec<Recorded>> = BTreeMap::new();
        for (scope, clusters) in saved.into_iter().flat_map(|it| it.0) {
            let known = by_scope.entry(scope).or_default();
            for mut recorded in clusters {
                if recorded.fate == Fate::NoPlan {
                    (recorded.fate, recorded.is_awaited) = (Fate::Unplanned, false);
                }
                match known.iter().position(|it| it.cluster.id == recorded.cluster.id) {
                    Some(at) if known[at].fate < recorded.fate => known[at] = recorded,
                    Some(_) => {}
                    None => known.push(recorded),
                }
            }
        }
        let (mut recorded, mut report, request) = (RecordedClusters::default(), Report::default(), self.request(None));
        let (mut scopes, named) = self.named_scopes(&request).await;
        for scope in by_scope.keys().filter(|scope| !named.contains(&scope.cloud.as_str())) {
            match spec_of(&scope.cloud, &scope.root, scope.region.as_deref()) {
                Ok(spec) => scopes.all.push(ScopeSettings::of(request.apply_to(&spec))),
                Err(error) => report.absorb(error.into()),
            }
        }
        for job in self.open(scopes, &request, &mut report).await {
            if let Some(clusters) = by_scope.remove(job.engine.cloud.scope()) {
                recorded.0.push((job, clusters));
            }
        }
        for (scope, _) in by_scope.iter().filter(|(_, clusters)| clusters.iter().any(|it| it.is_awaited)) {
            report.errors.push(format!("{scope} could not be opened, so what its clusters left was not looked for"));
        }
        (recorded, report)
    }

    /// An operator who named a cloud's scopes expects the rest of it to be left alone.
    async fn scopes_of(&self, clusters: &[CloudId], request: &Request) -> Scopes {
        let (mut scopes, named) = self.named_scopes(request).await;
        for cluster in clusters.iter().filter(|cluster| !named.contains(&cluster.cloud)) {
            match self.scope_of(cluster, request).await {
                Ok(Some(spec)) if scopes.all.iter().all(|it| it.spec != spec) => {
                    scopes.all.push(ScopeSettings::of(spec))
                }
                Ok(_) => {}
                Err(error) => scopes.problems.absorb(error.into()),
            }
        }
        scopes
    }

    /// With their clouds, even those in which discovery failed.
    async fn named_scopes(&self, request: &Request) -> (Scopes, Vec<&'static str>) {
        let clouds = self.app.written_scopes(request).unwrap_or_default().iter().map(|it| it.spec.cloud).collect();
        (self.app.scopes(request).await.unwrap_or_default(), clouds)
    }

    async fn open(&self, scopes: Scopes, request: &Request, report: &mut Report) -> Vec<Job> {
        let (jobs, problems) =
            self.app.open_all(scopes, request).await.unwrap_or_else(|error| (Vec::new(), error.into()));
        report.absorb(problems);
        jobs
    }

    async fn scope_of(&self, cluster: &CloudId, request: &Request) -> Result<Option<ScopeSpec>, Error> {
        match providers::of(cluster.cloud)?.root_of(&cluster.id) {
            Some(root) => Ok(Some(request.apply_to(&spec_of(cluster.cloud, &root, None)?))),
            None => self.app.scope_of(cluster, request).await,
        }
    }

    pub async fn clear_after(&mut self, recorded: &mut RecordedClusters) -> Aftermath {
        let mut aftermath = Aftermath::default();
        for (job, clusters) in recorded.0.iter_mut().filter(|(_, clusters)| !clusters.is_empty()) {
            if let Err(error) = self.clear_after_in(job, clusters, &mut aftermath).await {
                aftermath.report.absorb(job.failure(&error));
                aftermath.unknown.extend(clusters.iter().filter(|it| it.is_awaited).map(|it| it.cluster.name.clone()));
            }
        }
        aftermath
    }

    async fn clear_after_in(
        &mut self,
        job: &Job,
        clusters: &mut Vec<Recorded>,
        aftermath: &mut Aftermath,
    ) -> Result<(), EngineError> {
        let survey = job.engine.survey(&job.run_request).await?;
        let (inventory, mut settled) = (survey.inventory(), HashSet::new());
        for recorded in clusters.iter_mut() {
            let (id, name) = (recorded.cluster.id.clone(), recorded.cluster.name.clone());
            let awaited = recorded.is_awaited.then(|| name.clone());
            match inventory.clusters.iter().find(|cluster| cluster.id == id).map(|cluster| &cluster.state) {
                Some(ClusterState::Alive(_)) => {}
                Some(ClusterState::Deleting) => aftermath.deleting.extend(awaited),
                Some(ClusterState::Unread { .. }) => aftermath.unknown.extend(awaited),
                None if inventory.clusters_unread.is_some() => aftermath.unknown.extend(awaited),
                _ if survey.plan().findings.iter().any(|finding| may_be_left_by(&recorded.cluster, finding)) => {
                    recorded.has_left_something = true;
                    self.clear_left_by(job, recorded, &survey, aftermath).await?;
                }
                _ if !inventory.gaps.is_empty() => aftermath.unknown.extend(awaited),
                _ => {
                    aftermath.left_nothing.extend(awaited.filter(|_| !recorded.has_left_something));
                    settled.insert(id);
                }
            }
        }
        clusters.retain(|it| !settled.contains(&it.cluster.id));
        Ok(())
    }

    /// It is the incident that the deletion's event opens, so chat hears of it once, and a sweep finishes it.
    async fn clear_left_by(
        &mut self,
        job: &Job,
        Recorded { cluster, fate, .. }: &Recorded,
        survey: &Survey,
        aftermath: &mut Aftermath,
    ) -> Result<(), EngineError> {
        let ids = |fits: fn(&Cluster, &Finding) -> bool| -> HashSet<&ResourceId> {
            survey.plan().findings.iter().filter(|finding| fits(cluster, finding)).map(|it| &it.id).collect()
        };
        let (own, shown) = (ids(is_left_by), ids(may_be_left_by));
        let is_allowed = |step: &Step| step.verdict == Verdict::Orphaned && own.contains(&step.finding);
        // Events give a cluster's id where the cloud's own calls take that, and its name elsewhere.
        let word = if IDS.parse(cluster.id.as_str()).is_some() { cluster.id.as_str() } else { &cluster.name };
        let run_request = RunRequest {
            trigger: Trigger::ClusterDeleted { cluster: word.into(), accepted: None },
            mode: match fate {
                Fate::Deleted => Mode::Fix,
                Fate::Replaced => Mode::Report,
                // Someone else may have deleted it, so the plan is no word on it.
                Fate::Unplanned => job.run_request.mode,
                Fate::NoPlan => self.mode_without_plan(job).await,
            },
            ..job.run_request.clone()
        };
        let acts = run_request.mode == Mode::Fix;
        let mut report = job.handle_within(run_request, survey, is_allowed, &mut self.chains).await?;
        report
            .stopped
            .extend((!acts && *fate == Fate::NoPlan && survey.granted().any(is_allowed)).then(|| held_back(job)));
        report.findings.retain(|finding| finding.resolved || shown.contains(&finding.id));
        let waiting = survey.plan().findings.iter().filter(|it| it.verdict == Verdict::Waiting && own.contains(&it.id));
        aftermath.due = waiting.filter_map(|it| it.until).filter(|_| acts).chain(aftermath.due).min();
        aftermath.report.absorb(report);
        Ok(())
    }
}

/// Some marks give only the cluster's name. What a node left may give nothing but its network.
fn is_left_by(cluster: &Cluster, finding: &Finding) -> bool {
    match &finding.cluster {
        Some(owner) => owner.id == cluster.id || owner.id.as_str() == cluster.name,
        None => {
            finding.owner.is_some()
                && finding.network.is_some()
                && finding.network.as_deref() == cluster.network.as_deref()
        }
    }
}

/// Also what has no known owner, and is in no other network.
fn may_be_left_by(cluster: &Cluster, finding: &Finding) -> bool {
    let is_ownerless = finding.owner.is_some() && finding.cluster.as_ref().is_none_or(|it| it.life == Life::Unknown);
    let is_near = finding.network.as_ref().zip(cluster.network.as_ref()).is_none_or(|(its, own)| its == own);
    is_left_by(cluster, finding) || is_ownerless && is_near
}

pub(super) fn cluster_id(instance: &Instance) -> Option<CloudId> {
    let types = IDS.of_type(&instance.kind)?.terraform();
    IDS.parse(instance.recorded.text(types.cluster_id).filter(|_| instance.kind == types.cluster)?)
}
