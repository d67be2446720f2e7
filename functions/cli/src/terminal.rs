//! Where words go. With `--json`, standard output holds the report and nothing else.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use console::{Term, style};
use unsnag_cloud::text::printable;
use unsnag_engine::Report;

use crate::progress::Progress;
use crate::render::Page;

const WIDTH_OF_A_PIPE: usize = 120;

pub(crate) struct Terminal {
    json: bool,
    verbose: bool,
    /// Another program has standard output.
    aside: bool,
    warned: Mutex<HashSet<String>>,
    pub progress: Progress,
}

impl Terminal {
    pub(crate) fn new(json: bool, verbose: bool, aside: bool) -> Self {
        Self { json, verbose, aside, warned: Mutex::default(), progress: Progress::new(!aside) }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Whether someone is there to be offered more than was asked for.
    pub(crate) fn is_attended(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
    }

    pub(crate) fn page(&self) -> Page {
        // Output that is piped to a pager is still read on the terminal that standard error is.
        let of = |stream: Term| stream.size_checked().map(|(_, columns)| usize::from(columns));
        let asked_for = || std::env::var("COLUMNS").ok()?.parse().ok();
        let width = of(Term::stdout()).or_else(asked_for).or_else(|| of(Term::stderr()));
        let width = width.map_or(WIDTH_OF_A_PIPE, |columns| columns.max(60));
        Page::new(width, self.verbose)
    }

    pub(crate) fn show(&self, page: &Page) {
        if !self.json {
            self.write(&page.to_string());
        }
    }

    /// Shown with `--json` too, since someone is about to answer a question on it.
    pub(crate) fn present(&self, page: &Page) {
        self.write(&page.to_string());
    }

    pub(crate) fn say(&self, line: &str) {
        self.write(&format!("{}\n", printable(line)));
    }

    pub(crate) fn note(&self, line: &str) {
        self.progress.clear();
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }

    /// Gives each warning once, so that a verb can show the report's before it asks a question.
    pub(crate) fn warn(&self, line: &str) {
        if self.warned.lock().unwrap_or_else(PoisonError::into_inner).insert(line.to_owned()) {
            self.note(&format!("warning: {line}"));
        }
    }

    /// The answer in lower case; nothing once input has ended.
    pub(crate) fn ask(&self, question: &str) -> Option<String> {
        self.progress.clear();
        let _ = write!(io::stderr(), "{question} ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).ok().filter(|read| *read > 0).map(|_| answer.trim().to_lowercase())
    }

    pub(crate) fn agrees(&self, question: &str) -> bool {
        matches!(self.ask(&format!("{question} [y/N]")).as_deref(), Some("y" | "yes"))
    }

    pub(crate) fn conclude(&self, report: &Report) {
        self.progress.clear();
        report.warnings.iter().for_each(|warning| self.warn(warning));
        for error in &report.errors {
            let _ = writeln!(io::stderr(), "{} {}", style("error:").red().bold().for_stderr(), printable(error));
        }
        if self.json {
            let mut output = io::BufWriter::new(io::stdout().lock());
            let _ = serde_json::to_writer_pretty(&mut output, report);
            let _ = writeln!(output);
        }
    }

    /// A reader that has gone away, as `head` does, must not end a run halfway.
    pub(crate) fn write(&self, text: &str) {
        self.progress.clear();
        let _ = if self.json || self.aside {
            io::stderr().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        };
    }
}
