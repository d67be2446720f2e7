//! A report as text for a terminal. Ids and commands are never wrapped, so that they can be copied.

mod blocked;
mod findings;
pub(crate) mod markdown;
mod mermaid;
mod operation;
mod steps;
mod summary;

use std::fmt;

use console::style;
use unsnag_cloud::text::{is_command, printable};

const UNBREAKABLE: char = '\u{a0}';

pub(crate) struct Page {
    width: usize,
    verbose: bool,
    text: String,
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Page {
    pub(crate) fn new(width: usize, verbose: bool) -> Self {
        Self { width, verbose, text: String::new() }
    }

    fn heading(&mut self, text: &str) {
        for line in self.wrapped("", "", text).lines() {
            self.text += &format!("{}\n", style(line).bold());
        }
    }

    fn line(&mut self, prefix: &str, text: &str) {
        self.text += &format!("{prefix}{}\n", printable(text));
    }

    fn paragraph(&mut self, indent: &str, text: &str) {
        self.text += &(self.wrapped(indent, indent, text) + "\n");
    }

    /// A paragraph whose further lines are indented past whatever stands under it.
    fn item(&mut self, indent: &str, text: &str) {
        self.text += &(self.wrapped(indent, &format!("{indent}    "), text) + "\n");
    }

    fn advice_line(&mut self, indent: &str, advice: &str) {
        if is_command(advice) { self.line(&format!("{indent}  "), advice) } else { self.paragraph(indent, advice) }
    }

    fn wrapped(&self, first: &str, further: &str, text: &str) -> String {
        let options = textwrap::Options::new(self.width).initial_indent(first).subsequent_indent(further);
        let options = (options.break_words(false))
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::fill(&bound(&printable(text)), options).replace(UNBREAKABLE, " ")
    }
}

/// Keeps a command in backticks on one line, and a flag with its value.
fn bound(text: &str) -> String {
    let (mut bound, mut in_backticks) = (String::new(), false);
    let backticks_pair_up = text.matches('`').count().is_multiple_of(2);
    for word in text.split(' ') {
        in_backticks ^= backticks_pair_up && !word.matches('`').count().is_multiple_of(2);
        bound += word;
        bound.push(if in_backticks || word.starts_with("--") { UNBREAKABLE } else { ' ' });
    }
    bound.pop();
    bound
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_splits_neither_a_command_nor_a_flag_from_its_value() {
        for width in 10..60 {
            let mut page = Page::new(width, false);
            page.paragraph("  ", "if you know that it is, pass --gone shop or run `unsnag keep --remove x` first");
            assert!(page.text.contains("--gone shop") && page.text.contains("`unsnag keep --remove x`"), "{page}");
            assert!(page.text.lines().count() > 1);
        }
    }
}
