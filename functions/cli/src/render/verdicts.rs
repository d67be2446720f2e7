//! The findings as a table or, where that would break names or squeeze the reasons, as a list.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};
use unsnag_engine::FindingReport;
use unsnag_engine::text::printable;

use super::Page;

const WHY: usize = 4;
const NARROWEST_REASON: usize = 32;
const BETWEEN_COLUMNS: u16 = 2;

impl Page {
    pub(super) fn verdicts(&mut self, findings: &[&FindingReport]) {
        if findings.is_empty() {
            return;
        }
        let table = table(findings, self.width);
        let widths = table.column_max_content_widths();
        let taken: usize = widths[..WHY].iter().map(|width| usize::from(*width) + usize::from(BETWEEN_COLUMNS)).sum();
        if taken + NARROWEST_REASON <= self.width {
            self.text += &format!("{}\n\n", table.trim_fmt());
            return;
        }
        for alike in findings.chunk_by(|a, b| (a.verdict, &a.reason) == (b.verdict, &b.reason)) {
            for it in alike {
                let cost = cost(it).map(|usd| format!("  ${usd}/month")).unwrap_or_default();
                self.line("", &format!("{:8}  {} {}{cost}", it.verdict, it.kind, it.name));
            }
            self.paragraph("            ", &alike[0].reason);
        }
        self.text.push('\n');
    }
}

fn cost(finding: &FindingReport) -> Option<String> {
    (finding.monthly_usd > 0.0).then(|| format!("{:.2}", finding.monthly_usd))
}

fn table(findings: &[&FindingReport], width: usize) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(width.try_into().unwrap_or(u16::MAX)).set_header(["VERDICT", "KIND", "NAME", "$/MONTH", "WHY"]);
    for it in findings {
        let cells = [&it.verdict.to_string(), &it.kind, &it.name, &cost(it).unwrap_or_default(), &it.reason];
        table.add_row(cells.map(|cell| printable(cell).into_owned()));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, BETWEEN_COLUMNS));
        if column.index < WHY {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
        if column.index == WHY - 1 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_narrow_terminal_gets_whole_names_and_each_reason_once() {
        let name = "a3f9c2b7e51d44a08b6e392c70d1f84a";
        let findings = [("forwarding-rule", 18.25), ("target-pool", 0.0)].map(|(kind, usd)| {
            let fields = json!({"cloud": "gcp", "id": "id", "kind": kind, "name": name, "verdict": "orphaned",
                "reason": "its cluster is gone", "monthly_usd": usd, "resolved": false, "advice": []});
            serde_json::from_value::<FindingReport>(fields).unwrap()
        });
        let shown = |width| {
            let mut page = Page::new(width, false);
            page.verdicts(&findings.each_ref());
            page.to_string()
        };
        let rows = format!("orphaned  forwarding-rule {name}  $18.25/month\norphaned  target-pool {name}\n");
        assert_eq!(shown(80), format!("{rows}            its cluster is gone\n\n"));
        assert!(shown(120).starts_with("VERDICT"));
    }
}
