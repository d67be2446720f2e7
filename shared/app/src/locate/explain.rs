//! Answers a log: each failed deletion with what holds it, each work request, and each quota with its leaks.

use std::collections::HashMap;

use unsnag_cloud::text;
use unsnag_core::{Blockage, Verdict};
use unsnag_engine::{BlockedReport, Report};
use unsnag_terraform::{Cause, CloudId, FailedDeletion, Log, QuotaError, Subject, Symptom};

use super::cited::Citations;
use crate::config::ScopeSettings;
use crate::providers::IDS;
use crate::scopes::spec_of;
use crate::{App, Error, Job, Located, Reach, Request};

const LEAVES_THE_BALANCER: &str = "Removing the finalizer by hand lets the deletion end, and leaves the load balancer \
    behind. `unsnag scan` then finds that.";

impl Located {
    /// What the text alone says. It needs no credentials and no configuration.
    pub fn explain_offline(log: &Log) -> Report {
        let by_its_kind = |id: &CloudId| {
            let mut blocked = BlockedReport::untraced(id.cloud, &id.id, id.kind());
            blocked.usual_cause = Some(id.usual_cause().to_owned());
            blocked
        };
        let mut blocked = Vec::from_iter(cloud_ids(log).iter().map(by_its_kind));
        for request in &log.work_requests {
            let mut entry = BlockedReport::untraced(request.cloud, &request.id, "work-request");
            entry.next.push(text::command(["unsnag", "explain", &request.id]));
            blocked.push(entry);
        }
        complete(Report { blocked, ..Report::default() }, log)
    }
}

impl App {
    pub async fn explain(&self, log: &Log, request: &Request) -> Result<Report, Error> {
        let mut report = self.locate(&cloud_ids(log), request, Reach::Anywhere).await?.trace().await;
        for id in &log.work_requests {
            report.absorb(self.explain_work_request(id, request).await.unwrap_or_else(Report::from));
        }
        let mut report = complete(report, log);
        for blocked in &mut report.blocked {
            let id = IDS.parse(blocked.id.as_str()).filter(|_| blocked.status == Blockage::Free);
            blocked.notes.extend(id.and_then(|id| id.traits().blind_spot).map(str::to_owned));
            blocked.unresolved |= !blocked.is_clear() || !blocked.omissions.is_empty();
        }
        Ok(report)
    }

    /// The leaks that count against a quota. Nothing if no scope is known to look in.
    pub async fn leaks_holding(&self, quota: &QuotaError, request: &Request) -> Result<Option<Report>, Error> {
        let mut scopes = self.named_or_configured(request).await?;
        scopes.retain(|scope| scope.spec.cloud == quota.cloud);
        if let Some(root) = quota.root.as_ref().filter(|_| scopes.is_empty()) {
            scopes.push(ScopeSettings::of(spec_of(quota.cloud, root, None)?));
        }
        if scopes.is_empty() || quota.kinds.is_empty() {
            return Ok(None);
        }
        let (jobs, mut report) = self.open_all(self.discover(scopes, None, request).await?, request).await?;
        let read = async |job: &Job| {
            job.engine.survey(&job.run_request).await.map_or_else(|error| job.failure(&error), |it| it.report())
        };
        report.absorb_all(self.each(&jobs, read).await);
        report.findings.retain(|it| it.verdict != Verdict::Kept && quota.kinds.contains(&it.kind.as_str()));
        report.quotas.retain(|it| it.metric == quota.name);
        report.steps.clear();
        Ok(Some(report))
    }
}

fn cloud_ids(log: &Log) -> Vec<CloudId> {
    let id = |deletion: &FailedDeletion| match &deletion.subject {
        Subject::Cloud(id) => Some(id.clone()),
        _ => None,
    };
    log.failed.iter().filter_map(id).collect()
}

/// Adds all that only the text knows, and puts the entries in its order.
fn complete(mut report: Report, log: &Log) -> Report {
    let citations = Citations::new(log);
    report.blocked.iter_mut().for_each(|blocked| citations.add_to(blocked));
    report.blocked.extend(log.failed.iter().filter_map(without_a_cloud_id));
    let deletions: HashMap<_, _> =
        log.failed.iter().enumerate().map(|(at, it)| (it.subject.name(), (at, it))).collect();
    for blocked in &mut report.blocked {
        if deletions.get(blocked.id.as_str()).is_some_and(|(_, it)| it.symptom == Symptom::Unfinished) {
            blocked.notes.insert(0, "The log ends while it is still being deleted.".to_owned());
        }
    }
    report.blocked.sort_by_cached_key(|blocked| deletions.get(blocked.id.as_str()).map_or(usize::MAX, |(at, _)| *at));
    report
}

fn without_a_cloud_id(deletion: &FailedDeletion) -> Option<BlockedReport> {
    let name = deletion.subject.name();
    let mut blocked = match &deletion.subject {
        Subject::Cloud(_) => return None,
        Subject::Kubernetes(object) => {
            let mut blocked = BlockedReport::untraced("kubernetes", &name, object.kind.word());
            let path = object.namespace.iter().chain(&object.name).map(String::as_str).collect::<Vec<_>>().join("/");
            blocked.name = if path.is_empty() { "(the text does not name it)".to_owned() } else { path };
            blocked.usual_cause = Some(object.usual_cause().to_owned()).filter(|_| deletion.cause() == Cause::Unstated);
            blocked.next = object.next_commands().iter().map(text::command).collect();
            blocked.notes.extend(object.may_have_a_load_balancer().then(|| LEAVES_THE_BALANCER.to_owned()));
            blocked
        }
        Subject::Terraform { address, kind, id } => {
            let grammar = IDS.of_type(kind);
            let cloud = grammar.map_or(kind.split('_').next().unwrap_or_default(), |it| it.cloud());
            let mut blocked = BlockedReport::untraced(cloud, address, kind);
            match id.as_deref().map(|id| grammar?.explain(id)) {
                Some(Some((name, note, commands))) => {
                    blocked.name = name;
                    blocked.notes.push(note.to_owned());
                    blocked.next.extend(commands.iter().map(text::command));
                }
                Some(None) => blocked.name = format!("{} ({address})", id.as_deref().unwrap_or_default()),
                None => {
                    blocked.notes.push("The log does not give its whole id. Give that to `unsnag explain`.".to_owned());
                    blocked.next.push(text::command(["terraform", "state", "show", address]));
                }
            }
            blocked
        }
    };
    blocked.reason.clone_from(&deletion.reason);
    Some(blocked)
}
