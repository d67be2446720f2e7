//! Cuts a log into its errors, and quotes what each says.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::text::{BREAK, OMISSION, Text};
use crate::grammar::compile;

/// No error is looked at further than this from its phrase.
pub(super) const REACH: usize = 2048;
const LONGEST_QUOTE: usize = 500;
/// No terminal is this narrow, so a shorter line was not wrapped.
const NARROWEST: usize = 36;

/// Where one message ends and the next begins. The first branch is there to be skipped: it comes in mid-message.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "error:|warning:|fatal:|error(?:returnedby|creating|updating)|anerroroccurred|(?:delete|create|update)failed";
    let progress = ":(?:still)?destroying[~.]|:destructioncomplete";
    compile(&format!(r"serviceerror:[a-z]|errorcode:|rpcerror:|{words}|{progress}|\}},\{{|\n"))
});
static NO_DELETION_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "creating|updating|modifying|attaching|adding|inserting|to(?:create|update)";
    let gcloud = r"\(gcloud\.[a-z.-]+\.(?:create|update|add|attach|set)[a-z-]*\)";
    compile(&format!("^(?:warning:|createfailed|updatefailed)|^error:?[a-z0-9]{{0,60}}?(?:{verbs})|{gcloud}"))
});
static OPERATION: LazyLock<Regex> = LazyLock::new(|| {
    compile("(?:requesttarget:|requestendpoint:|operationname:|whencallingthe)(schedule[a-z]+?deletion|[a-z]{3,6})")
});

/// What comes before the cloud's own sentence.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?i)message['"]?:[ \r]*['"]*|\b(?:error|fatal):|\b[45][0-9]{2}-[a-z]+,| operation:|DependencyViolation:|\r-\s|\bConflict\."#,
    )
});
/// What comes after it.
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    let fields = "suggestion|documentation|(?:http )?status code|opc[ -]request[ -]id|help token|request target|\
                  operation name|provider version|service";
    let terraform = r"with [\w.-]+[\w.\[\]\x22-]*,[ \r]+on |on \S+\.tf line ";
    compile(&format!(
        r#"(?i)[ \r(](?:{fields}):|\r(?:-\s|\$ |##\[|{terraform})|['"],[ \r]*['"]@?[\w-]+['"]:|['"][ \r]*\}}|\n"#
    ))
});
static SDK_NOISE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"operation error [\w ]+: \w+, https response error [^,]*, RequestID: [^,]*, (?:api error )?")
});

pub(super) struct Messages<'a> {
    pub text: &'a Text,
    starts: Vec<usize>,
}

/// One error, on either side of a phrase in it.
pub(super) struct Message<'a> {
    pub text: &'a Text,
    pub range: Range<usize>,
    pub phrase: Range<usize>,
}

impl<'a> Messages<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        let in_mid_message =
            |start: &str| ["serviceerror", "errorcode", "rpcerror"].iter().any(|it| start.starts_with(it));
        let starts = START.find_iter(&text.squeezed).filter(|start| !in_mid_message(start.as_str()));
        Self { text, starts: starts.map(|start| start.start()).collect() }
    }

    pub(super) fn around(&self, phrase: Range<usize>) -> Message<'a> {
        let before = self.starts[..self.starts.partition_point(|start| *start <= phrase.start)].last();
        let after = self.starts.get(self.starts.partition_point(|start| *start < phrase.end));
        let start = before.copied().unwrap_or_default().max(phrase.start.saturating_sub(REACH));
        let end = after.copied().unwrap_or(self.text.len()).min(phrase.end + REACH);
        Message { text: self.text, range: start..end, phrase }
    }

    /// Those that begin within the range, and call themselves errors.
    pub(super) fn errors(&self, fresh: Range<usize>) -> impl Iterator<Item = Message<'a>> {
        let is_error = |at: usize| {
            ["error", "anerror", "fatal", "deletefailed"].iter().any(|word| self.text.squeezed[at..].starts_with(word))
        };
        self.starts.iter().filter(move |at| fresh.contains(at) && is_error(**at)).map(|&at| self.around(at..at + 1))
    }
}

impl<'a> Message<'a> {
    pub(super) fn squeezed(&self) -> &'a str {
        &self.text.squeezed[self.range.clone()]
    }

    pub(super) fn before(&self) -> &'a str {
        &self.text.squeezed[self.range.start..self.phrase.start]
    }

    pub(super) fn after(&self) -> &'a str {
        &self.text.squeezed[self.phrase.end..self.range.end]
    }

    /// Whether the call that failed was a deletion, as far as the message names it. `opening` is its start.
    pub(super) fn may_be_a_deletion(&self, opening: &str) -> bool {
        let operation = OPERATION.captures(self.before()).or_else(|| OPERATION.captures(self.after()));
        let deletes = |verb: &str| ["delete", "detach", "termin", "schedule"].iter().any(|it| verb.starts_with(it));
        operation.is_none_or(|it| deletes(&it[1])) && !NO_DELETION_BEFORE.is_match(opening)
    }

    /// The sentences round the phrase, without codes, request ids and links.
    pub(super) fn quote(&self) -> Option<String> {
        let whole = self.text.readable(self.range.clone());
        let at = self.text.readable(self.range.start..self.phrase.start).len();
        let mut start = LEAD.find_iter(&whole[..at]).last().map_or(0, |lead| lead.end());
        if at == 0 {
            // With no phrase to go by, the innermost message says most.
            let end = TRAILER.find(whole).map_or(whole.len(), |trailer| trailer.start());
            let field = LEAD.find_iter(whole).find(|lead| lead.as_str().to_ascii_lowercase().starts_with("message"));
            let first = LEAD.find(&whole[..end]).filter(|lead| lead.start() == 0);
            start = field.or(first).map_or(0, |lead| lead.end());
        } else if start == 0 {
            // Nothing marks where it begins, so the phrase's own line does.
            start = whole[..at].rfind(BREAK).map_or(0, |line| line + 1);
        }
        let end = TRAILER.find_at(whole, start).map_or(whole.len(), |trailer| trailer.start());

        let (mut quote, mut position) = (String::new(), start);
        for line in whole[start..end].split_inclusive(BREAK) {
            quote.extend(line.chars().map(|c| if c == OMISSION { '…' } else { c }));
            let is_short =
                line.len() < NARROWEST && position > start || position == start && start + line.len() < NARROWEST;
            position += line.len();
            let line = line.trim_end();
            let goes_on = line.is_empty() || [":", ",", " by", " the"].iter().any(|end| line.ends_with(end));
            if position > at && !goes_on && (is_short || line.ends_with('.')) {
                break;
            }
        }
        let quote = quote.split_whitespace().collect::<Vec<_>>().join(" ");
        let quote = SDK_NOISE.replace(&quote, "");
        let quote = quote.trim_end_matches(" '").trim_end_matches(['`', '"', ',', ' ']).trim_start_matches(['*', ' ']);
        let cut = quote.floor_char_boundary(LONGEST_QUOTE);
        let quote = if cut < quote.len() { format!("{}…", &quote[..cut]) } else { quote.to_owned() };
        Some(quote).filter(|quote| !quote.is_empty())
    }
}
