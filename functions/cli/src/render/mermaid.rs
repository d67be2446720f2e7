//! What holds a resource, as a Mermaid flowchart. GitHub and GitLab draw those.

use std::collections::HashMap;

use unsnag_cloud::text::printable;
use unsnag_core::Verdict;
use unsnag_engine::BlockedReport;

/// More cannot be read in a picture.
const MOST_HOLDERS: usize = 30;
const LONGEST_LABEL: usize = 80;

/// Nothing if it has no holders.
pub(super) fn tree(blocked: &BlockedReport) -> Option<String> {
    let mut nodes = HashMap::from([(&blocked.id, 0)]);
    let mut lines = vec![format!("n0[\"{}\"]", label(&format!("{} {}", blocked.kind, blocked.name)))];
    for holder in blocked.holders.iter().take(MOST_HOLDERS) {
        let (held, next) = (nodes.get(&holder.holds).copied().unwrap_or(0), nodes.len());
        let node = *nodes.entry(&holder.id).or_insert(next);
        if node == next {
            let (name, verdict) = (label(&format!("{} {}", holder.kind, holder.name)), holder.verdict);
            let (open, close) = if verdict == Verdict::Kept { ('[', ']') } else { ('(', ')') };
            lines.push(format!("n{node}{open}\"{name}<br>{verdict}\"{close}"));
        }
        lines.push(format!("n{held} -->|held by| n{node}"));
    }
    if blocked.holders.len() > MOST_HOLDERS {
        lines.push(format!("n0 -.-> more[\"and {} more\"]", blocked.holders.len() - MOST_HOLDERS));
    }
    (!blocked.holders.is_empty()).then(|| format!("```mermaid\nflowchart LR\n  {}\n```", lines.join("\n  ")))
}

/// All but letters, digits and hyphens become entity codes, so that a name can end neither its label nor the block.
fn label(text: &str) -> String {
    let escape = |c: char| match c {
        ' ' | '-' => c.to_string(),
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    printable(text).chars().take(LONGEST_LABEL).map(escape).collect()
}
