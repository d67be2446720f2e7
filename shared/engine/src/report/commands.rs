//! The `unsnag fix` commands that a report prints. Each does only what it is printed for.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::SignedDuration;
use unsnag_cloud::text;
use unsnag_cloud::text::count;
use unsnag_core::{Action, Focus, ResourceId, Selection, Step, Verdict};

use crate::grouping::{Chain, chains};
use crate::run::survey::DAY;
use crate::{FindingReport, Report, Suggestion, Survey};

/// A command for suspects of any cluster or of none leaves out what may still be in the making.
const SETTLED_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Survey {
    fn command(&self, selection: &Selection, more: &[&str]) -> String {
        let Selection { only, clusters, networks, kinds, older_than } = selection;
        let age = BTreeSet::from_iter(older_than.map(text::exact));
        let selectors = [
            ("--only", only),
            ("--cluster", clusters),
            ("--network", networks),
            ("--kind", kinds),
            ("--older-than", &age),
        ];
        let selectors = selectors.into_iter().flat_map(|(flag, words)| words.iter().flat_map(move |word| [flag, word]));
        let scope = self.inventory.arguments.iter().map(String::as_str);
        text::command(["unsnag", "fix"].into_iter().chain(scope).chain(selectors).chain(more.iter().copied()))
    }

    /// The last change for each finding, and whether `fix` makes it only if the finding is named.
    fn changes(&self) -> HashMap<&ResourceId, (&Step, bool)> {
        let blocked: HashSet<&ResourceId> = self.plan.blocked.iter().map(|blocked| &blocked.id).collect();
        let needs_naming = |it: &Step| it.verdict == Verdict::Suspect || it.approved || blocked.contains(&it.finding);
        let changes = self.plan.steps.iter().filter(|step| step.remedy.action != Action::Wait);
        changes.map(|step| (&step.finding, (step, needs_naming(step)))).collect()
    }

    /// Gives each open finding the command that acts on its chain.
    pub(crate) fn add_commands(&self, findings: &mut [FindingReport]) {
        let changes = self.changes();
        let follows_a_suspect =
            |step: &Step| step.after.iter().any(|&at| self.plan.steps[at].verdict == Verdict::Suspect);
        for finding in findings.iter_mut().filter(|finding| finding.is_open()) {
            let more = match changes.get(&finding.id) {
                _ if finding.verdict == Verdict::Waiting => vec!["--wait"],
                // A suspect's part goes by the command of the whole.
                Some((step, true)) if step.is_part && follows_a_suspect(step) => continue,
                Some((_, true)) => vec!["--include", finding.id.as_str()],
                Some((_, false)) => Vec::new(),
                None => continue,
            };
            let chain = Selection { only: [finding.head().to_string()].into(), ..Selection::default() };
            finding.command = Some(self.command(&chain, &more));
        }
    }

    /// Like [`Self::report`], with the commands that deal with many chains at once.
    ///
    /// Those select afresh when they are run, so they are only for whoever has this run's configuration and store.
    pub fn report_with_suggestions(&self) -> Report {
        let report = self.report();
        if self.plan_request.focus != Focus::Everything {
            return report;
        }
        let (chains, changes) = (chains(&report.findings), self.changes());
        let having = |test: &dyn Fn(&FindingReport) -> bool| Vec::from_iter(chains.iter().filter(|it| test(it.head)));
        let proven = having(&|head| changes.get(&head.id).is_some_and(|(_, needs_naming)| !needs_naming));
        let is_due_soon = |until| self.at.duration_until(until) <= DAY;
        let waiting = having(&|head| head.verdict == Verdict::Waiting && head.until.is_some_and(is_due_soon));

        let mut suggestions = Vec::new();
        if !proven.is_empty() {
            let summary = format!("To fix what is proven ({}):", count(proven.len(), "chain"));
            let command = self.command(&self.plan_request.selection, &[]);
            suggestions.push(suggestion(Verdict::Orphaned, summary, &proven, command));
        }
        if let Some(until) = waiting.iter().filter_map(|chain| chain.until()).max() {
            let (wait, also) =
                (text::to_wait(self.at.duration_until(until)), if proven.is_empty() { "" } else { "also " });
            let summary =
                format!("To {also}wait {wait} for {}, and then fix what is left:", count(waiting.len(), "chain"));
            let command = self.command(&self.plan_request.selection, &["--wait"]);
            suggestions.push(suggestion(Verdict::Waiting, summary, &waiting, command));
        }
        suggestions.extend(self.for_suspects(&having(&|head| head.unproven), &proven));
        Report { suggestions, ..report }
    }

    /// One for each cluster that has several, and one for the old ones of any cluster or of none.
    fn for_suspects(&self, unproven: &[&Chain<'_>], proven: &[&Chain<'_>]) -> Vec<Suggestion> {
        let suggest = |selection: Selection, selects: &dyn Fn(&Chain<'_>) -> bool, which: &str| {
            let suspects: Vec<_> = unproven.iter().copied().filter(|it| selects(it)).collect();
            let along = match proven.iter().filter(|it| selects(it)).count() {
                0 => String::new(),
                proven => format!(" ({proven} proven will go too)"),
            };
            let summary = format!("If you are sure of the {} suspects {which} no sign of use{along}:", suspects.len());
            let command = self.command(&selection, &["--suspects"]);
            (suspects.len() > 1).then(|| suggestion(Verdict::Suspect, summary, &suspects, command))
        };
        let cluster_of = |chain: &Chain<'_>| chain.head.cluster.as_ref().map(|cluster| cluster.id.clone());
        let clusters: BTreeSet<_> = unproven.iter().map(|chain| cluster_of(chain)).collect();

        let age = self.plan_request.selection.older_than.unwrap_or(SETTLED_AGE);
        let is_old = |chain: &Chain<'_>| chain.head.created.is_some_and(|made| self.at.duration_since(made) >= age);
        let of_any = (clusters.len() > 1 || clusters.contains(&None)).then(|| {
            let selection = Selection { older_than: Some(age), ..self.plan_request.selection.clone() };
            suggest(selection, &is_old, &format!("that are over {} old and show", text::exact(age)))
        });
        let of_each = clusters.iter().flatten().filter_map(|id| {
            let selection = Selection { clusters: [id.to_string()].into(), ..self.plan_request.selection.clone() };
            let is_its_own = |chain: &Chain<'_>| chain.head.cluster.as_ref().is_some_and(|it| it.id == *id);
            Some(Suggestion { cluster: Some(id.clone()), ..suggest(selection, &is_its_own, "here that show")? })
        });
        of_any.flatten().into_iter().chain(of_each).collect()
    }
}

fn suggestion(verdict: Verdict, summary: String, chains: &[&Chain<'_>], command: String) -> Suggestion {
    Suggestion {
        verdict,
        cluster: None,
        summary,
        chains: chains.iter().map(|it| it.head.id.clone()).collect(),
        command,
    }
}
