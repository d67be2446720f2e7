//! Short ways to ask a report what it says.

use std::path::Path;

use serde_json::Value;
use unsnag_engine::{FindingReport, Report};

pub trait Reading {
    /// `NAME: VERDICT` for each finding, sorted.
    fn verdicts(&self) -> Vec<String>;
    /// `OUTCOME: SUMMARY` for each step, in order.
    fn outcomes(&self) -> Vec<String>;
    /// The finding with this name or id.
    fn finding(&self, name: &str) -> &FindingReport;
}

impl Reading for Report {
    fn verdicts(&self) -> Vec<String> {
        let mut verdicts: Vec<_> = self.findings.iter().map(|it| format!("{}: {}", it.name, it.verdict)).collect();
        verdicts.sort();
        verdicts
    }

    fn outcomes(&self) -> Vec<String> {
        self.steps.iter().map(|step| format!("{}: {}", step.outcome.word(), step.summary)).collect()
    }

    #[track_caller]
    fn finding(&self, name: &str) -> &FindingReport {
        let Some(finding) = self.findings.iter().find(|it| it.name == name || it.id.as_str() == name) else {
            panic!("there is no finding {name} in {self:#?}");
        };
        finding
    }
}

/// A JSON file under `tests/samples`.
pub fn sample(name: &str) -> Value {
    serde_json::from_str(&sample_text(name)).expect("a sample is JSON")
}

pub fn sample_text(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples").join(name);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Asserts that a text holds each of the phrases, and shows the text if not.
#[macro_export]
macro_rules! assert_says {
    ($text:expr, $($phrase:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(
            let phrase = $phrase.to_string();
            assert!(text.contains(&phrase), "{phrase:?} is missing from:\n{text}");
        )+
    }};
}
