//! The findings by owner, then by chain. A long report is folded, and a short one names every part.

use std::collections::{BTreeMap, HashSet};

use comfy_table::{CellAlignment, ColumnConstraint, Table, presets};
use console::measure_text_width;
use unsnag_cloud::text::{count, money, printable};
use unsnag_core::{ResourceId, Verdict};
use unsnag_engine::grouping::{Batch, Chain, Group, groups, monthly_usd};
use unsnag_engine::{FindingReport, Report, Suggestion, Tally};

use super::Page;

/// With no more chains than this, nothing is folded.
const SHORT: usize = 15;
/// With no more findings than this, every part is named.
const TINY: usize = 12;
const PROVEN_GROUPS_SHOWN: usize = 3;
const DEAR_GROUPS_SHOWN: usize = 3;
/// Further groups get one line each.
const GROUPS_NAMED: usize = 25;
const REASONS_SHOWN: usize = 4;
const CHAINS_SHOWN: usize = 4;
const ROW: &str = "    ";
const BELOW_ROW: &str = "      ";

struct Layout<'a> {
    folds: bool,
    names_parts: bool,
    /// Whether each chain that no suggestion covers is given its own command.
    commands: bool,
    suggestions: &'a [Suggestion],
    covered: HashSet<&'a ResourceId>,
}

impl Layout<'_> {
    /// Those that are shown, and the rest. One more takes no more room than saying that there is one.
    fn fold<'i, T>(&self, items: &'i [T], most: usize) -> (&'i [T], &'i [T]) {
        items.split_at(if self.folds && items.len() > most + 1 { most } else { items.len() })
    }
}

impl Page {
    pub(crate) fn findings(&mut self, report: &Report) -> &mut Self {
        report.blocked.iter().for_each(|blocked| self.blocked(blocked));
        self.groups(&Vec::from_iter(&report.findings), Some(report));
        self.kept(report);
        self
    }

    /// Findings of several reports, without commands.
    pub(super) fn verdicts(&mut self, findings: &[&FindingReport]) {
        self.groups(findings, None);
    }

    /// The signs of use on what the steps would change, never folded.
    pub(crate) fn signs(&mut self, report: &Report) -> &mut Self {
        let changed: HashSet<&ResourceId> = report.steps.iter().map(|step| &step.finding).collect();
        let in_use: Vec<_> =
            report.findings.iter().filter(|it| !it.signs.is_empty() && changed.contains(&it.id)).collect();
        if !in_use.is_empty() {
            self.heading("Signs of use: someone may still need these");
            for finding in in_use {
                finding.signs.iter().for_each(|sign| self.item("  ", &format!("{}: {sign}", finding.label())));
            }
            self.text.push('\n');
        }
        self
    }

    fn groups(&mut self, findings: &[&FindingReport], report: Option<&Report>) {
        let groups = groups(findings.iter().copied());
        let chains = || groups.iter().flat_map(Group::chains);
        let suggestions = report.map_or(&[][..], |report| &report.suggestions);
        let layout = Layout {
            folds: !self.verbose && chains().count() > SHORT,
            names_parts: self.verbose || chains().flat_map(Chain::findings).count() <= TINY,
            commands: report.is_some(),
            suggestions,
            covered: suggestions.iter().flat_map(|suggestion| &suggestion.chains).collect(),
        };
        let (first, rest) = layout.fold(&groups, PROVEN_GROUPS_SHOWN);
        let mut rest = Vec::from_iter(rest);
        // Many small proven groups must not hide a dear one that is suspect.
        rest.sort_by(|one, other| monthly_usd(other.chains()).total_cmp(&monthly_usd(one.chains())));
        let (dearest, rest) = layout.fold(&rest, DEAR_GROUPS_SHOWN);
        first.iter().chain(dearest.iter().copied()).for_each(|group| self.group(group, &layout));
        let (named, unnamed) = layout.fold(rest, GROUPS_NAMED);
        named.iter().for_each(|group| self.item("", &group.title()));
        if !unnamed.is_empty() {
            let tally = Tally::of(unnamed.iter().flat_map(|group| group.chains())).in_brief();
            self.item("", &format!("and {} more owners: {tally}", unnamed.len()));
        }
        if !named.is_empty() {
            self.paragraph("", "-v unfolds them all, and --cluster NAME one.");
            self.text.push('\n');
        }
    }

    fn group(&mut self, group: &Group<'_>, layout: &Layout<'_>) {
        self.heading(&group.title());
        let (shown, rest) = layout.fold(&group.batches, REASONS_SHOWN);
        shown.iter().for_each(|batch| self.batch(batch, layout));
        if !rest.is_empty() {
            let tally = Tally::of(rest.iter().flat_map(|batch| &batch.chains)).in_brief();
            self.item("  ", &format!("and, for other reasons, {tally}; -v lists them"));
        }
        layout.suggestions.iter().filter(|it| it.is_for(group)).for_each(|it| self.suggestion("  ", it));
        self.text.push('\n');
    }

    fn batch(&mut self, batch: &Batch<'_>, layout: &Layout<'_>) {
        self.item("  ", &format!("{}: {}", batch.state(), batch.reason()));
        let (shown, rest) = layout.fold(&batch.chains, CHAINS_SHOWN);
        let mut said = HashSet::new();
        for (chain, row) in shown.iter().zip(self.rows(shown, layout)) {
            match row {
                Row::Aligned(line) => self.line(ROW, &line),
                Row::Loose(text) => self.item(ROW, &text),
            }
            self.parts(chain, layout);
            chain
                .remarks()
                .into_iter()
                .filter(|it| said.insert(it.clone()))
                .for_each(|it| self.advice_line(BELOW_ROW, &it));
            let is_suspect = chain.head.verdict == Verdict::Suspect;
            let needs_its_own =
                !layout.covered.contains(&chain.head.id) && (is_suspect || !layout.suggestions.is_empty());
            for command in chain
                .commands()
                .into_iter()
                .filter(|_| layout.commands && (needs_its_own || self.verbose))
                .collect::<Vec<_>>()
            {
                self.line(BELOW_ROW, if is_suspect { "If you are sure:" } else { "To fix it:" });
                self.line(&format!("{BELOW_ROW}  "), command);
            }
        }
        if !rest.is_empty() {
            self.item(ROW, &format!("and {} more{}; -v lists them", rest.len(), money("", monthly_usd(rest))));
        }
    }

    fn parts(&mut self, chain: &Chain<'_>, layout: &Layout<'_>) {
        if self.verbose {
            chain.findings().for_each(|finding| self.line(BELOW_ROW, &format!("{} {}", finding.kind, finding.id)));
        } else if layout.names_parts {
            chain.untitled().for_each(|finding| self.line(BELOW_ROW, &finding.label()));
        }
    }

    /// In columns, with the parts by kind if there is room, and else by number.
    fn rows<'a>(&self, chains: &[Chain<'a>], layout: &Layout<'_>) -> Vec<Row> {
        let cells = |chain: &Chain<'a>, parts: fn(&Chain<'a>) -> String| {
            let usd = Some(chain.monthly_usd()).filter(|usd| *usd > 0.0).map(|usd| format!("${usd:.2}"));
            let parts = Some(parts(chain)).filter(|_| !layout.names_parts);
            [Some(chain.title()), chain.age(), chain.place(), usd, parts].map(Option::unwrap_or_default)
        };
        let tables =
            [Chain::kinds, Chain::size].into_iter().map(|parts| aligned(chains.iter().map(|it| cells(it, parts))));
        let mut fitting =
            tables.filter(|lines| lines.iter().all(|it| ROW.len() + measure_text_width(it) <= self.width));
        let loose =
            |chain| cells(chain, Chain::size).into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ");
        match fitting.next() {
            Some(lines) => lines.into_iter().map(Row::Aligned).collect(),
            None => chains.iter().map(loose).map(Row::Loose).collect(),
        }
    }

    /// A count, but what could not be judged is given by reason, since leaks may hide there.
    fn kept(&mut self, report: &Report) {
        let mut by_reason: BTreeMap<_, Vec<&FindingReport>> = BTreeMap::new();
        for finding in report.findings.iter().filter(|finding| finding.verdict == Verdict::Kept) {
            by_reason.entry((!finding.unjudged, &finding.reason)).or_default().push(finding);
        }
        let kept: usize = by_reason.values().map(Vec::len).sum();
        if kept == 0 {
            return;
        }
        let how_to_list = if self.verbose { "" } else { "; -v says why" };
        self.paragraph("", &format!("Kept: {}{how_to_list}", count(kept, "resource")));
        for (at, ((judged, reason), alike)) in by_reason.into_iter().enumerate() {
            if self.verbose {
                self.item("  ", reason);
                alike.iter().for_each(|finding| self.line(ROW, &finding.label()));
            } else if !judged && at < GROUPS_NAMED {
                self.item("  ", &format!("{} not judged: {reason}", alike.len()));
            }
        }
        self.text.push('\n');
    }
}

enum Row {
    Aligned(String),
    /// Too wide for columns.
    Loose(String),
}

/// One line for each row. A column with nothing in it takes no room.
fn aligned(rows: impl Iterator<Item = [String; 5]>) -> Vec<String> {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows.map(|row| row.map(|cell| printable(&cell).into_owned())));
    let unused: Vec<bool> =
        (0..5).map(|at| table.column_cells_iter(at).flatten().all(|it| it.content().is_empty())).collect();
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        if unused[column.index] {
            column.set_constraint(ColumnConstraint::Hidden);
        } else if [1, 3].contains(&column.index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
