//! A stretch of a log in two forms: squeezed for searching, and readable for quoting.

use std::ops::Range;

use crate::ids::{CloudId, Grammars};

/// Stands where text was left out, so that no id reaches across.
pub(super) const OMISSION: char = '~';
/// Stands for the top or bottom of Terraform's box round an error.
const BORDER: char = '\n';
/// In the readable form, the end of a line. It may have been a wrap.
pub(super) const BREAK: char = '\r';
/// Bounds the readable form by the squeezed one.
const LONGEST_GAP: usize = 96;

pub(super) struct Text {
    pub grammars: &'static Grammars,
    /// Lower-case ASCII, without spaces, quotes, brackets or underscores. Every range is one of this string.
    pub squeezed: String,
    readable: String,
    /// Where each byte of `squeezed` is in `readable`.
    offsets: Vec<usize>,
}

pub(super) fn is_kept(c: char) -> bool {
    c.is_ascii_alphanumeric() || ".,:;/-(){}".contains(c) || c == OMISSION
}

pub(super) fn squeeze(text: &str) -> String {
    text.chars().filter(|c| is_kept(*c)).map(|c| c.to_ascii_lowercase()).collect()
}

impl Text {
    pub(super) fn new(grammars: &'static Grammars) -> Self {
        Self { grammars, squeezed: String::new(), readable: String::new(), offsets: Vec::new() }
    }

    pub(super) fn push_line(&mut self, line: &str) {
        for c in line.trim_matches(|c: char| c.is_whitespace() || c == '│').chars() {
            match c {
                _ if is_kept(c) => self.push_kept(c),
                '\\' | '╷' | '╵' | '│' => {}
                _ if c.is_whitespace() || c.is_control() => self.push_other(' '),
                _ => self.push_other(c),
            }
        }
        self.push_other(BREAK);
    }

    pub(super) fn push_border(&mut self) {
        self.push_kept(BORDER);
    }

    fn push_kept(&mut self, c: char) {
        self.offsets.push(self.readable.len());
        self.readable.push(c);
        self.squeezed.push(c.to_ascii_lowercase());
    }

    fn push_other(&mut self, c: char) {
        if self.readable.len() - self.offsets.last().copied().unwrap_or_default() < LONGEST_GAP {
            self.readable.push(c);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.squeezed.len()
    }

    pub(super) fn forget_before(&mut self, at: usize) {
        let cut = self.offset(at);
        self.squeezed.drain(..at);
        self.readable.drain(..cut);
        self.offsets.drain(..at);
        self.offsets.iter_mut().for_each(|offset| *offset -= cut);
    }

    fn offset(&self, at: usize) -> usize {
        self.offsets.get(at).copied().unwrap_or(self.readable.len())
    }

    /// As it was written, with what lies between its end and the next squeezed byte.
    pub(super) fn readable(&self, range: Range<usize>) -> &str {
        &self.readable[self.offset(range.start)..self.offset(range.end)]
    }

    /// What was squeezed out just before this byte.
    fn gap_before(&self, at: usize) -> &str {
        &self.readable[at.checked_sub(1).map_or(0, |before| self.offset(before) + 1)..self.offset(at)]
    }

    /// Where the line of this byte begins, but no earlier than `floor`.
    pub(super) fn line_start(&self, at: usize, floor: usize) -> Option<usize> {
        (floor..=at).rev().find(|&at| self.gap_before(at).contains(BREAK))
    }

    /// Nothing if it is not whole.
    pub(super) fn id(&self, range: Range<usize>) -> Option<CloudId> {
        let written: String = self.readable(range).chars().filter(|c| is_kept(*c) || *c == '_').collect();
        self.grammars.parse(written.trim_end_matches('_')).filter(|id| !id.is_blanked())
    }

    /// The whole ids in a range, each with its own.
    pub(super) fn ids(&self, range: Range<usize>) -> impl Iterator<Item = (CloudId, Range<usize>)> {
        let (text, mut from) = (&self.squeezed[..range.end], range.start);
        let ranges = std::iter::from_fn(move || {
            let patterns = self.grammars.patterns();
            let found = patterns.id.captures_at(text, from)?;
            let whole = found.get_match();
            let is_quoted = self.gap_before(whole.start()).contains(['\'', '"', '`']);
            let last =
                found.iter().skip(1).zip(&patterns.phrases).find_map(|(group, it)| Some((group?, it.usual_length)));
            let mut end = match last {
                Some((unique, Some(length))) => {
                    let usual = unique.start() + length;
                    let wrapped = (usual <= unique.end()).then(|| self.end_of_word(unique.start()..usual, true));
                    let has_usual_length = wrapped == Some(usual) && (usual == unique.end() || self.is_break(usual));
                    if has_usual_length { usual } else { self.end_of_word(unique.range(), false) }
                }
                Some((last, None)) => self.end_of_word(last.range(), is_quoted),
                None => whole.end(),
            };
            // An id may hold these, but at its end they are the sentence's.
            while text[..end].ends_with(['.', ':']) {
                end -= 1;
            }
            from = end.max(whole.start() + 1);
            Some(whole.start()..end)
        });
        let is_cut_short =
            |range: &Range<usize>| self.squeezed[range.end..].starts_with(OMISSION) && !self.is_break(range.end);
        ranges.filter(move |range| !is_cut_short(range)).filter_map(|range| Some((self.id(range.clone())?, range)))
    }

    fn is_break(&self, at: usize) -> bool {
        !matches!(self.gap_before(at), "" | "_")
    }

    fn end_of_word(&self, range: Range<usize>, across_lines: bool) -> usize {
        let is_wrap = |at| across_lines && self.gap_before(at).chars().all(|c| c == BREAK);
        (range.start + 1..range.end).find(|&at| self.is_break(at) && !is_wrap(at)).unwrap_or(range.end)
    }
}
