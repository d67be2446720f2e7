//! Strips each line of colour, escapes, gutters and prefixes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::{OMISSION, Text};
use crate::grammar::compile;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\\+(?:u(?<hex>[0-9a-fA-F]{4})|(?<line>[nr])|t|(?<colour>x1[bB]|033))|(?<break>%0[AD])|&(?:#39|#x27|quot|apos);",
    )
});
/// With the escape byte as viewers show it, or lost.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?:\x1b|\^\[|ESC|[␛←\u{fffd}])\[[0-9;?]*[A-Za-z]|\[[0-9]{1,2}(?:;[0-9]{1,3})*[mK]|\^M"));
/// The bar itself, and what Windows code pages make of it.
static GUTTER: LazyLock<Regex> = LazyLock::new(|| compile("│|â”‚|Γöé|Ôöé"));
/// GitLab's raw log puts a stream's number and kind after the time.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.,:+Z-]*";
    compile(&format!(r"^[^A-Za-z0-9]*{time}\]?(?: [0-9a-f]{{2}}[OE][ +]|\s|$)"))
});
/// A prefix that two lines share ends before these, since two messages may begin alike.
static CONTENT: LazyLock<Regex> = LazyLock::new(|| {
    let progress = r"[a-z0-9_.-]+(?:\[[ -\\^-~]*\][a-z0-9_.-]*)*(?: \([a-z0-9 ]+\))?: (?:still d|destr)";
    compile(&format!(r#"(?i-u)error:|warning:|['"][a-z]+/|{progress}"#))
});
/// The groups keep what comes before the gap.
static LEFT_OUT: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\.\.\.|…|\*\*\*|<|([./-])\[[A-Za-z_ -]+\]|([a-z0-9]{6})(?:\.\.|\*\*)[a-z0-9]"));

#[derive(Default)]
pub(super) struct Cleaner {
    previous: String,
}

impl Cleaner {
    pub(super) fn add(&mut self, physical_line: &str, text: &mut Text) {
        let unwrapped = container_record(physical_line);
        let unescaped = ESCAPE.replace_all(unwrapped.as_deref().unwrap_or(physical_line), unescape);
        let plain = COLOUR.replace_all(&unescaped, "");
        for line in plain.split(['\n', '\r']).filter(|line| !line.trim().is_empty()) {
            if line.contains(['╷', '╵']) {
                text.push_border();
            }
            let content = LEFT_OUT
                .replace_all(self.content(line, &text.grammars.patterns().id_start), |gap: &Captures<'_>| {
                    format!("{}{OMISSION}", gap.get(1).or(gap.get(2)).map_or("", |it| it.as_str()))
                });
            text.push_line(&content);
            line.clone_into(&mut self.previous);
        }
    }

    /// The line without what a CI system, a container runtime or Terraform puts before each.
    fn content<'a>(&self, line: &'a str, id_start: &Regex) -> &'a str {
        let before = |pattern: &Regex, text: &'a str| pattern.find(text).map_or(text, |found| &text[..found.start()]);
        // Times go first, since a shared prefix could end in the middle of one.
        let (line, previous) = (without_times(line), without_times(&self.previous));
        let start = before(id_start, line);
        let gutter = GUTTER.find(start).map(|gutter| gutter.end());
        without_times(&line[gutter.unwrap_or_else(|| shared_prefix(before(&CONTENT, start), previous))..])
    }
}

fn without_times(mut content: &str) -> &str {
    while let Some(time) = TIME.find(content) {
        content = &content[time.end()..];
    }
    content
}

/// The length of the whole words with which both lines begin. Any number counts as the same number.
fn shared_prefix(line: &str, previous: &str) -> usize {
    let (line, previous) = (line.as_bytes(), previous.as_bytes());
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (mut here, mut there, mut length) = (0, 0, 0);
    while here < line.len() && there < previous.len() {
        match (digits(&line[here..]), digits(&previous[there..])) {
            (0, 0) if line[here] == previous[there] => {
                if b" \t]|".contains(&line[here]) {
                    length = here + 1;
                }
                (here, there) = (here + 1, there + 1);
            }
            (0, _) | (_, 0) => break,
            (ours, theirs) => (here, there) = (here + ours, there + theirs),
        }
    }
    length
}

fn unescape(escape: &Captures<'_>) -> Cow<'static, str> {
    match escape.name("hex") {
        Some(hex) => {
            u32::from_str_radix(hex.as_str(), 16).ok().and_then(char::from_u32).unwrap_or(' ').to_string().into()
        }
        None if escape.name("line").or(escape.name("break")).is_some() => "\n".into(),
        None if escape.name("colour").is_some() => "\x1b".into(),
        None => " ".into(),
    }
}

/// Docker's log files hold each line in an object, with more fields after it.
fn container_record(line: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Record {
        log: String,
    }
    line.starts_with("{\"log\"").then(|| serde_json::from_str::<Record>(line).ok()).flatten().map(|record| record.log)
}
