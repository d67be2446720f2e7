//! A report's findings in chat: by owner, then by chain, as at a terminal.

use std::collections::{HashMap, HashSet};

use unsnag_cloud::text::{command, count, money};
use unsnag_core::{ResourceId, Verdict};
use unsnag_report::grouping::{Chain, Group, groups};
use unsnag_report::{Outcome, Report, StepReport, Tally};

use crate::message::{Section, shortened};

const GROUPS_SHOWN: usize = 6;
const CHAINS_SHOWN: usize = 8;

/// A section for each chain that is shown. `offered` holds the findings whose plans the message has.
pub(crate) fn found(report: &Report, offered: &HashSet<&ResourceId>, pointer: &str) -> Vec<Section> {
    let mut steps: HashMap<_, Vec<&StepReport>> = HashMap::new();
    report.steps.iter().for_each(|step| steps.entry(&step.finding).or_default().push(step));
    let groups = groups(&report.findings);
    let (shown, unshown) = groups.split_at(groups.len().min(GROUPS_SHOWN));
    let mut sections = Vec::new();
    for group in shown {
        let (mut room, mut lines, mut rest) = (CHAINS_SHOWN / shown.len(), vec![group.title()], Vec::new());
        // Each reason is shown with one chain before any is with a second.
        let each = (room / group.batches.len()).max(1);
        for batch in &group.batches {
            let (chains, folded) = batch.chains.split_at(batch.chains.len().min(each).min(room));
            lines.extend((room > 0).then(|| format!("{}: {}", batch.state(), batch.reason())));
            room -= chains.len();
            rest.extend(folded);
            for chain in chains {
                lines.extend(describe(chain, &steps));
                sections.push(Section {
                    link: chain.head.link.as_deref().map(Into::into),
                    ..Section::new(None, std::mem::take(&mut lines))
                });
                let commands = chain.commands().into_iter().filter(|_| !offered.contains(&chain.head.id));
                sections.extend(commands.filter_map(|command| to_run(chain, command, report)));
            }
        }
        sections.extend(more(rest, pointer));
    }
    sections.extend(more(unshown.iter().flat_map(Group::chains).collect(), pointer));
    if let Some(first) = sections.first_mut() {
        first.heading = Some("Found");
    }
    sections
}

/// A count, and the reasons of what could not be judged, since leaks may hide there.
pub(crate) fn kept(report: &Report) -> Vec<String> {
    let kept: Vec<_> = report.findings.iter().filter(|finding| finding.verdict == Verdict::Kept).collect();
    let mut unjudged: Vec<_> = kept.iter().filter(|it| it.unjudged).map(|it| it.reason.as_str()).collect();
    unjudged.sort_unstable();
    let reasons = unjudged.chunk_by(|one, other| one == other).map(|it| format!("{} not judged: {}", it.len(), it[0]));
    let total = (!kept.is_empty()).then(|| count(kept.len() + report.kept_left_out, "resource"));
    total.into_iter().chain(shortened(reasons.collect::<Vec<_>>().into_iter())).collect()
}

fn describe(chain: &Chain<'_>, steps: &HashMap<&ResourceId, Vec<&StepReport>>) -> Vec<String> {
    let facts: Vec<_> = [Some(chain.title()), chain.age(), chain.place()].into_iter().flatten().collect();
    let mut lines =
        vec![format!("• {}{}", facts.join(", "), money("", chain.monthly_usd())), chain.head.id.to_string()];
    let mut steps: Vec<_> = chain.findings().filter_map(|finding| steps.get(&finding.id)).flatten().collect();
    // Few are shown, so what went wrong comes first.
    steps.sort_by_key(|step| (step.outcome != Outcome::Failed, step.step));
    lines.extend(
        Some(chain.kinds()).filter(|kinds| steps.is_empty() && !kinds.is_empty()).map(|it| format!("Parts: {it}")),
    );
    lines.extend(shortened(steps.iter().map(|step| {
        let outcome = if step.outcome == Outcome::Planned { "would" } else { step.outcome.word() };
        let note = step.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        format!("→ {outcome}: {}{note}", step.summary)
    })));
    lines.extend(shortened(chain.remarks().into_iter()));
    lines
}

/// With the deployment's store, which holds the keep list, the pause switch and the proof.
fn to_run(chain: &Chain<'_>, line: &str, report: &Report) -> Option<Section> {
    let lead = if chain.head.verdict == Verdict::Suspect { "If you are sure" } else { "To act on it" };
    let store = report.store.iter().map(|store| format!(" {}", command(["--state", store]))).collect::<String>();
    Section::uncut(format!("{lead}: {line}{store}"))
}

fn more(chains: Vec<&Chain<'_>>, pointer: &str) -> Option<Section> {
    let line = || format!("and {} more ({}): {pointer}", chains.len(), Tally::of(chains.iter().copied()).in_brief());
    (!chains.is_empty()).then(|| Section::new(None, vec![line()]))
}
