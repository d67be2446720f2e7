//! Picking among the chains at a terminal. What is picked is planned afresh, shown and confirmed.

use std::collections::{BTreeSet, HashSet};

use console::{Term, truncate_str};
use dialoguer::MultiSelect;
use jiff::Timestamp;
use unsnag_cloud::text::{count, printable};
use unsnag_core::{ResourceId, Verdict};
use unsnag_engine::grouping::{Chain, Group, chains, groups};
use unsnag_engine::{FindingReport, Report, RunRequest};

use crate::terminal::Terminal;

/// It ends by showing the cursor, which the list hides and an interrupt would leave hidden.
const PROMPT: &str = "Space marks, a marks all, Enter goes on, Esc cancels\x1b[?25h";
/// What the list puts before each line.
const MARGIN: usize = 7;

pub(super) struct Picked {
    heads: BTreeSet<String>,
    suspects: Vec<ResourceId>,
    /// The findings of the other chains.
    pub rest: Vec<FindingReport>,
}

impl Picked {
    pub(super) fn narrow(&self, run_request: &mut RunRequest, now: Timestamp) {
        run_request.selection.only.clone_from(&self.heads);
        self.suspects.iter().for_each(|suspect| run_request.approve(suspect.clone(), now));
    }
}

fn can_go(chain: &Chain<'_>) -> bool {
    chain.head.verdict != Verdict::Waiting && !chain.commands().is_empty()
}

/// Whether picking could give another plan than all or nothing.
pub(super) fn has_a_choice(plan: &Report) -> bool {
    chains(&plan.findings).iter().filter(|chain| can_go(chain)).count() > usize::from(!plan.steps.is_empty())
}

/// What the plan has is marked to begin with. Nothing if the operator picked none.
pub(super) fn pick(plan: &Report, terminal: &Terminal) -> Option<Picked> {
    let groups = groups(&plan.findings);
    let choices: Vec<_> = groups.iter().flat_map(Group::chains).filter(|chain| can_go(chain)).collect();
    let question = format!("Nothing is proven. Pick among {}?", count(choices.len(), "suspect"));
    if plan.steps.is_empty() && !terminal.agrees(&question) {
        return None;
    }
    let planned: HashSet<&ResourceId> = plan.steps.iter().map(|step| &step.finding).collect();
    let width = usize::from(Term::stderr().size().1).saturating_sub(MARGIN);
    let items = choices.iter().map(|it| (line(it, width), planned.contains(&it.head.id)));
    let marked = MultiSelect::new().with_prompt(PROMPT).items_checked(items).report(false).interact_opt().ok()??;
    let marked: Vec<_> = marked.into_iter().map(|at| choices[at]).collect();

    // What waits is asked about when it is due.
    let waiting = plan.findings.iter().filter(|finding| finding.verdict == Verdict::Waiting);
    let heads: BTreeSet<_> = marked.iter().map(|it| it.head).chain(waiting).map(|it| it.head().to_string()).collect();
    let suspects = marked.iter().flat_map(|it| it.findings()).filter(|it| it.verdict == Verdict::Suspect);
    let rest = plan.findings.iter().filter(|finding| !heads.contains(finding.head().as_str())).cloned().collect();
    let suspects = suspects.filter(|it| it.command.is_some()).map(|it| it.id.clone()).collect();
    (!marked.is_empty()).then_some(Picked { heads, suspects, rest })
}

/// One row, with what matters most first, since a line that wraps would garble the list.
fn line(chain: &Chain<'_>, width: usize) -> String {
    let in_use = chain.findings().any(|it| !it.signs.is_empty()).then(|| "SIGNS OF USE".to_owned());
    let usd = Some(chain.monthly_usd()).filter(|usd| *usd > 0.0).map(|usd| format!("${usd:.2}"));
    let cluster = chain.head.cluster.as_ref().map(|cluster| cluster.name.clone());
    let head = chain.workload().map(|_| chain.head.label());
    let facts: Vec<_> =
        [in_use, Some(chain.title()), chain.age(), usd, cluster.map(Into::into), head].into_iter().flatten().collect();
    truncate_str(&printable(&format!("{:8}  {}", chain.head.verdict, facts.join("  "))), width, "…").into_owned()
}
