//! The vendors' words for a refused deletion, in lower case and without spaces, quotes or underscores.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Log;
use crate::CloudId;
use crate::ids::{AWS, AWS_TARGET_GROUP, GCP, OCI, compile};

/// No error is looked at further than this from its phrase.
pub(super) const REACH: usize = 2048;

/// What the rest of the error must say, where the phrase alone is no refusal.
#[derive(Clone, Copy)]
enum Given {
    Always,
    Conflict,
    Dependency,
}

/// In each, group 1 is the resource whose deletion was refused.
static PHRASES: LazyLock<Vec<(Regex, Given)>> = LazyLock::new(|| {
    let end = "(?:[.,;)}]|providerversion|troubleshooting|timestamp|clientversion|suggestion|youmust|opcrequest|\n|$)";
    let referenced = "(?:[a-z]{1,24}gateway|drg|routetable|securitylist|dhcpoptions)";
    let always = [
        format!("({OCI})referencesthe(?:service)?(?:vnic|privateip)"),
        format!("referencesthe{referenced}({OCI}){end}"),
        format!("({OCI})(?:isassociated(?:tooneormore|with[a-z]{{1,40}}thatisinuse)|cannotbedeleted)"),
        format!("({GCP})isalreadybeingusedby"),
        format!("({AWS})has(?:dependenciesandcannotbedeleted|adependentobject|somemappedpublicaddress)"),
        format!("({AWS_TARGET_GROUP})iscurrentlyinuse"),
    ];
    let given = [
        (format!("deletehttps?://[a-z0-9.:/-]{{1,120}}?/({OCI}){end}"), Given::Conflict),
        (format!(r"(?:deleting|detaching)[a-z0-9]{{0,40}}\(({AWS})\)"), Given::Dependency),
    ];
    always.map(|it| (it, Given::Always)).into_iter().chain(given).map(|(it, given)| (compile(&it), given)).collect()
});
static ANY_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        "referencesthe(?:service)?vnic|isassociatedtooneormore|thatisinuse|stillhasvnics|isalreadybeingusedby|dependencyviolation",
    )
});
static FAILED_WORK: LazyLock<Regex> =
    LazyLock::new(|| compile("unexpectedstatefailed|workrequestfailed|workrequestdidnotsucceed"));

/// Where one message ends and the next begins. The first branch is there to be skipped: it comes in mid-message.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "error:|warning:|fatal:|error(?:returnedby|creating|updating)|anerroroccurred|(?:delete|create|update)failed";
    compile(&format!(r"(serviceerror:[a-z]|errorcode:)|{words}|\}},\{{|\n"))
});
static NO_DELETION_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "creating|updating|modifying|attaching|adding|inserting|to(?:create|update)";
    let gcloud = r"\(gcloud\.[a-z.-]+\.(?:create|update|add|attach|set)[a-z-]*\)";
    compile(&format!("^(?:warning:|createfailed|updatefailed)|^error:?[a-z0-9]{{0,60}}?(?:{verbs})|{gcloud}"))
});
static OPERATION: LazyLock<Regex> =
    LazyLock::new(|| compile("(?:requesttarget:|requestendpoint:|operationname:|whencallingthe)([a-z]{3,6})"));
static CONFLICT: LazyLock<Regex> = LazyLock::new(|| compile("conflict|incorrectstate|preconditionfailed"));
static GATEWAY: LazyLock<Regex> = LazyLock::new(|| compile("igw-(?:[0-9a-f]{17}|[0-9a-f]{8})"));

/// What the phrases that begin within `fresh` say. The text round it is only context.
pub(super) fn find(original: &str, fresh: Range<usize>) -> Log {
    let text = original.to_ascii_lowercase();
    let mut found = Vec::new();
    for (phrase, given) in PHRASES.iter() {
        for id in phrase.captures_iter(&text).filter_map(|it| it.get(1)).filter(|id| fresh.contains(&id.start())) {
            let error = Message::around(&text, id.range());
            let id = error.gateway(&text).unwrap_or(id.range());
            let named = CloudId::parse(&original[id.clone()]).filter(|id| !id.is_blanked());
            found.extend(named.filter(|_| error.is_refusal(*given)).map(|named| (id.start, named)));
        }
    }
    found.sort_by_key(|(at, _)| *at);
    let mut refusals = ANY_REFUSAL.find_iter(&text).filter(|it| fresh.contains(&it.start()));
    Log {
        unnamed_refusal: found.is_empty()
            && refusals.any(|it| Message::around(&text, it.range()).is_refusal(Given::Always)),
        failed_work_request: FAILED_WORK.is_match(&text),
        refused: found.into_iter().map(|(_, id)| id).collect(),
    }
}

/// One error, on either side of an id in it.
struct Message<'a> {
    start: usize,
    before: &'a str,
    after: &'a str,
}

impl<'a> Message<'a> {
    fn around(text: &'a str, id: Range<usize>) -> Self {
        let starts = |text: &'a str| {
            let starts = START.captures_iter(text).filter(|start| start.get(1).is_none());
            starts.filter_map(|start| start.get(0)).map(|start| start.start())
        };
        let (earliest, latest) = (id.start.saturating_sub(REACH), text.len().min(id.end + REACH));
        let start = earliest + starts(&text[earliest..id.start]).last().unwrap_or_default();
        let end = starts(&text[id.end..latest]).next().map_or(latest, |at| id.end + at);
        Self { start, before: &text[start..id.start], after: &text[id.end..end] }
    }

    fn is_refusal(&self, given: Given) -> bool {
        let operation = OPERATION.captures(self.before).or_else(|| OPERATION.captures(self.after));
        let deletes = operation.is_none_or(|it| ["delete", "detach", "termin"].contains(&&it[1]));
        let confirmed = match given {
            Given::Always => true,
            Given::Conflict => CONFLICT.is_match(self.before),
            Given::Dependency => self.after.contains("dependencyviolation"),
        };
        deletes && confirmed && !NO_DELETION_BEFORE.is_match(self.before)
    }

    /// A refused detach names the VPC. The gateway is earlier in the error, or in the command above it.
    fn gateway(&self, text: &str) -> Option<Range<usize>> {
        if !self.after.starts_with("hassomemappedpublicaddress") {
            return None;
        }
        let near = self.start.saturating_sub(120);
        let from = text[near..self.start].rfind("detach-internet-gateway").map_or(self.start, |at| near + at);
        let gateway = GATEWAY.find_iter(&text[from..self.start + self.before.len()]).last()?;
        Some(from + gateway.start()..from + gateway.end())
    }
}
