//! Writes the report of one scope from its plan and from how the steps ended.

use std::collections::{BTreeMap, HashMap, HashSet};

use unsnag_core::{Action, Focus, Mode, Permission, ResourceId, StepKey, Verdict};

use crate::incident::StepOnRecord;
use crate::incident::ending::Ending;
use crate::{FindingReport, GapReport, Outcome, Report, ScopeReport, StepReport, Survey};

/// `earlier` holds the steps that a cut-off or resumed run began, and that nobody has been told of.
pub(crate) fn summarise(
    survey: &Survey,
    mode: Mode,
    earlier: &[StepOnRecord],
    endings: &BTreeMap<StepKey, Ending>,
) -> Report {
    let (plan, scope) = (&survey.plan, &survey.inventory.scope);
    let narrowed = survey.plan_request.focus != Focus::Everything || !survey.plan_request.selection.is_empty();
    let read = ScopeReport::of(&survey.inventory, mode, narrowed);
    let mut report = Report { scopes: vec![read], ..Report::default() };
    report.steps = steps(survey, mode, earlier, endings);

    // What an earlier run acted on is reported as that run found it.
    let acted_on: HashSet<&ResourceId> = earlier.iter().map(|step| &step.finding.id).collect();
    let went_wrong = |id: &ResourceId| report.steps.iter().any(|it| it.finding == *id && it.outcome != Outcome::Done);
    let mut listed = HashSet::new();
    let present = plan
        .findings
        .iter()
        .filter(|it| !acted_on.contains(&it.id) || it.verdict != Verdict::Kept && went_wrong(&it.id));
    let findings = present.map(|finding| FindingReport::new(finding, &survey.inventory.scope, survey.at));
    let findings = findings.chain(earlier.iter().map(|step| step.finding.clone()));
    report.findings = findings.filter(|finding| listed.insert(finding.id.clone())).collect();
    report.findings.sort_by_cached_key(|finding| finding.verdict);
    mark_resolved(&mut report);
    survey.add_commands(&mut report.findings);

    report.quotas = crate::report::quota::describe(&survey.inventory, &report);
    report.blocked =
        plan.blocked.iter().map(|blocked| crate::report::blocked::describe(survey, blocked, endings)).collect();
    report.gaps = survey.inventory.gaps.iter().map(|gap| GapReport::new(scope, gap)).collect();
    report.omissions = survey.inventory.omissions.iter().map(|gap| GapReport::new(scope, gap)).collect();
    let done: HashSet<&ResourceId> =
        report.steps.iter().filter(|it| it.outcome == Outcome::Done).map(|it| &it.id).collect();
    let next = plan.look_again.iter().filter(|(id, _)| !done.contains(id)).map(|(_, at)| *at).min();
    report.resume_within(next.map(|at| at.duration_since(survey.at).as_secs_f64().ceil() as u64));
    report
}

/// The steps of suspects that nobody approved are left out: they are no part of what would happen.
fn steps(
    survey: &Survey,
    mode: Mode,
    earlier: &[StepOnRecord],
    endings: &BTreeMap<StepKey, Ending>,
) -> Vec<StepReport> {
    let mut reports: Vec<StepReport> = Vec::new();
    let mut numbers: HashMap<StepKey, usize> = HashMap::new();
    let recorded = earlier.iter().map(|step| (&step.remedy, &step.finding.id, None));
    let granted = survey.plan.steps.iter().filter(|step| step.permission == Permission::Granted);
    for (remedy, finding, step) in recorded.chain(granted.map(|step| (&step.remedy, &step.finding, Some(step)))) {
        let key = remedy.key();
        if numbers.contains_key(&key) {
            continue;
        }
        let before = step.iter().flat_map(|step| &step.after).map(|&index| survey.plan.steps[index].remedy.key());
        let after = before.filter_map(|key| numbers.get(&key).copied()).collect();
        let unasked = mode == Mode::Ask && remedy.action != Action::Wait && step.is_some_and(|step| !step.approved);
        let not_run = if unasked { Outcome::NeedsApproval } else { Outcome::Planned };
        let ending = endings.get(&key);
        numbers.insert(key, reports.len() + 1);
        reports.push(StepReport {
            step: reports.len() + 1,
            action: remedy.action,
            id: remedy.target.clone(),
            after,
            outcome: ending.map_or(not_run, |ending| ending.outcome),
            summary: remedy.summary.clone(),
            finding: finding.clone(),
            note: ending.and_then(|ending| ending.note.clone()),
            command: remedy.command.clone(),
        });
    }
    reports
}

/// Marks the findings whose steps are all done.
fn mark_resolved(report: &mut Report) {
    let mut all_done: HashMap<&ResourceId, bool> = HashMap::new();
    for step in &report.steps {
        *all_done.entry(&step.finding).or_insert(true) &= step.outcome == Outcome::Done;
    }
    for finding in &mut report.findings {
        finding.resolved = finding.verdict != Verdict::Kept && all_done.get(&finding.id) == Some(&true);
    }
}

impl Survey {
    /// Like [`Self::report_with_suggestions`]. It lets go of the resources first, which are half of a scan's memory.
    pub fn into_report(mut self) -> Report {
        let inventory = &mut self.inventory;
        (inventory.resources, inventory.edges, inventory.clusters) = (Vec::new(), Vec::new(), Vec::new());
        self.report_with_suggestions()
    }

    /// The findings, and the steps that `fix` would take.
    pub fn report(&self) -> Report {
        summarise(self, Mode::Report, &[], &Default::default())
    }
}
