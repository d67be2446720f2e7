//! A message in words, for any channel, and how it is cut to a channel's size.

use unsnag_cloud::text::printable;

const LINES_SHOWN: usize = 6;
const LONGEST_LINE: usize = 700;
/// Below what Slack takes in one section, where an escaped character counts five times.
const LONGEST_COMMAND: usize = 2000;

/// Only the headline, the headings and the links are unsnag's own words. All else holds users' text.
pub(crate) struct Message {
    pub headline: String,
    pub sections: Vec<Section>,
    /// The command that shows what the message leaves out.
    pub pointer: String,
    pub footer: String,
}

#[derive(Default)]
pub(crate) struct Section {
    pub heading: Option<&'static str>,
    pub lines: Vec<String>,
    pub link: Option<String>,
    /// Set on a plan that waits for approval.
    pub ballot: Option<Ballot>,
}

pub(crate) struct Ballot {
    /// `INCIDENT/PLAN`, which a button sends back.
    pub value: String,
    pub command: String,
}

impl Section {
    pub(crate) fn new(heading: Option<&'static str>, lines: Vec<String>) -> Self {
        Self { heading, lines: lines.iter().map(|line| clipped(line)).collect(), ..Self::default() }
    }

    /// For a command, which must be whole or left out: without its end it would do something else.
    pub(crate) fn uncut(line: String) -> Option<Self> {
        let escaped_length = line.len() + 4 * line.matches(['&', '<', '>']).count();
        (escaped_length <= LONGEST_COMMAND)
            .then(|| Self { lines: vec![printable(&line).into_owned()], ..Self::default() })
    }

    /// Its lines, with the command that stands in for buttons.
    pub(crate) fn text(&self) -> String {
        let command = self.ballot.iter().map(|ballot| format!("To approve it: {}", ballot.command));
        self.lines.iter().cloned().chain(command).collect::<Vec<_>>().join("\n")
    }
}

impl Message {
    /// Renders as many sections as fit. Plans to approve are the last to go.
    pub(crate) fn fitted<T>(mut self, render: impl Fn(&Self) -> T, fits: impl Fn(&T) -> bool) -> T {
        let whole = render(&self);
        if fits(&whole) {
            return whole;
        }
        self.sections.push(Section::new(None, vec![format!("There is more: {}", self.pointer)]));
        loop {
            let shown = &self.sections[..self.sections.len() - 1];
            let last = shown.iter().rposition(|section| section.ballot.is_none()).or(shown.len().checked_sub(1));
            match (render(&self), last) {
                (rendered, Some(last)) if !fits(&rendered) => drop(self.sections.remove(last)),
                (rendered, _) => return rendered,
            }
        }
    }
}

pub(crate) fn clipped(line: &str) -> String {
    clipped_to(line, LONGEST_LINE)
}

pub(crate) fn clipped_to(line: &str, characters: usize) -> String {
    let line = printable(line);
    line.char_indices().nth(characters).map_or_else(|| line.to_string(), |(end, _)| format!("{}…", &line[..end]))
}

pub(crate) fn shortened(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = lines.len().checked_sub(LINES_SHOWN).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
    lines.take(LINES_SHOWN).chain(rest).collect()
}
