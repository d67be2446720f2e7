//! The vendors' words for a deletion that was refused or timed out, squeezed, and the holders that they name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::failure::{FailedDeletion, Subject, Symptom};
use super::message::{Message, Messages};
use crate::CloudId;
use crate::ids::{AWS, AWS_TARGET_GROUP, GCP, OCI, compile};

/// How far after the resource its first holder may be named.
const FIRST_HOLDER_WITHIN: usize = 160;

/// What the rest of the error must say, where the phrase alone is no refusal.
#[derive(Clone, Copy)]
enum Given {
    Always,
    Conflict,
    Obstacle,
}

/// In each, group 1 is the resource that was to be deleted.
static PHRASES: LazyLock<Vec<(Regex, Given)>> = LazyLock::new(|| {
    let end = "(?:[.,;)}]|providerversion|troubleshooting|timestamp|clientversion|suggestion|youmust|opcrequest|\n|$)";
    let referenced = "(?:[a-z]{1,24}gateway|drg|routetable|securitylist|dhcpoptions)";
    let arn = "arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:[0-9]*:[a-z0-9:/.-]{1,200}?";
    let in_use = "is(?:already|still|currently)?(?:beingused|inuse|referenced)|cannotbedeleted";
    let always = [
        format!("({OCI})referencesthe(?:service)?(?:vnic|privateip)"),
        format!("referencesthe{referenced}({OCI}){end}"),
        format!("({OCI})(?:isassociated(?:tooneormore|with[a-z]{{1,40}}thatisinuse)|cannotbedeleted)"),
        format!("(?:cannot|unableto)(?:delete|terminate)[a-z:]{{0,40}}?({OCI})(?:[.,;:)]|because|since|while|asit)"),
        format!("({GCP})(?:{in_use})"),
        format!("({AWS})has(?:dependenciesandcannotbedeleted|adependentobject|somemappedpublicaddress)"),
        format!("({AWS_TARGET_GROUP})iscurrentlyinuse"),
        format!("({arn})(?:inaccount[0-9]{{12}})?(?:{in_use})"),
    ];
    let given = [
        (format!("deletehttps?://[a-z0-9.:/-]{{1,120}}?/({OCI}){end}"), Given::Conflict),
        (format!("posthttps?://[a-z0-9.:/-]{{1,120}}?/({OCI})/actions/scheduledeletion"), Given::Conflict),
        (format!(r"(?:deleting|detaching|deletionof)[a-z0-9]{{0,40}}\(({AWS}|{arn})\)"), Given::Obstacle),
        (
            format!(r"waitingfor[a-z0-9]{{0,40}}\(({AWS}|{arn})\)(?:to(?:be|become)?)?(?:delet|detach|destroy)"),
            Given::Obstacle,
        ),
    ];
    always.map(|it| (it, Given::Always)).into_iter().chain(given).map(|(it, given)| (compile(&it), given)).collect()
});
static ANY_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        "referencesthe(?:service)?vnic|isassociatedtooneormore|thatisinuse|stillhasvnics|isalreadybeingusedby|dependencyviolation",
    )
});
static CONFLICT: LazyLock<Regex> = LazyLock::new(|| compile("conflict|incorrectstate|preconditionfailed"));
static IN_USE: LazyLock<Regex> = LazyLock::new(|| compile("dependencyviolation|inuse|deleteconflict"));
static GATEWAY: LazyLock<Regex> = LazyLock::new(|| compile("igw-(?:[0-9a-f]{17}|[0-9a-f]{8})"));
/// After one of these, an id is no longer part of the sentence.
static END_OF_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    compile("youmust|suggestion:|request(?:target|endpoint|id)|hasdependencies|hasadependent|hassomemapped")
});
static LIST_GOES_ON: LazyLock<Regex> = LazyLock::new(|| compile("^(?:,|,?and)(?:https?://[a-z0-9./-]+/)?$"));
static AWS_REGION: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?:awsregion:|--region|://ec2\.)([a-z]{2}(?:-[a-z]+){1,2}-[0-9])"));

pub(super) struct Found {
    pub deletion: FailedDeletion,
    /// The message that tells of it.
    pub message: Range<usize>,
}

/// What the phrases that begin within `fresh` say, in order. The text round it is only context.
pub(super) fn find(messages: &Messages<'_>, fresh: Range<usize>) -> Vec<Found> {
    let text = messages.text;
    let mut phrases: Vec<(Range<usize>, Given)> = Vec::new();
    for (phrase, given) in PHRASES.iter() {
        let ids = phrase.captures_iter(&text.squeezed).filter_map(|it| it.get(1));
        phrases.extend(ids.filter(|id| fresh.contains(&id.start())).map(|id| (id.range(), *given)));
    }
    phrases.sort_by_key(|(id, _)| id.start);
    let read = |(at, (id, given)): (usize, &(Range<usize>, Given))| {
        let message = messages.around(id.clone());
        let symptom = symptom(&message, *given)?;
        let mut subject = text.id(gateway(&message).unwrap_or(id.clone()))?;
        subject.place = subject.place.or_else(|| aws_region(&message).filter(|_| subject.cloud == "aws"));
        let next =
            phrases[at + 1..].iter().take(PHRASES.len()).map(|(next, _)| next.start).find(|next| *next >= id.end);
        let holders = holders(&message, &subject, next.unwrap_or(text.len()));
        let mut own = message.range.clone();
        // gcloud lists several refusals in one error.
        if subject.cloud == "gcp" {
            let previous = phrases[..at].last().map(|(previous, _)| previous.end).filter(|end| own.contains(end));
            own.start = previous.and_then(|end| text.line_start(id.start, end)).unwrap_or(own.start);
            own.end = next
                .filter(|next| own.contains(next))
                .and_then(|next| text.line_start(next, id.end))
                .unwrap_or(own.end);
        }
        let quote = Message { text, range: own, phrase: id.clone() }.quote();
        let deletion = FailedDeletion::new(Subject::Cloud(subject), symptom, quote);
        Some(Found { deletion: FailedDeletion { holders, ..deletion }, message: message.range })
    };
    phrases.iter().enumerate().filter_map(read).collect()
}

/// The first refusal within `fresh`, whatever it names.
pub(super) fn any<'a>(messages: &Messages<'a>, fresh: Range<usize>) -> Option<Message<'a>> {
    let phrases = ANY_REFUSAL.find_iter(&messages.text.squeezed).filter(|it| fresh.contains(&it.start()));
    phrases.map(|it| messages.around(it.range())).find(|message| message.may_be_a_deletion(message.before()))
}

fn symptom(message: &Message<'_>, given: Given) -> Option<Symptom> {
    let schedules = message.after().starts_with("/actions/scheduledeletion");
    let symptom = match given {
        Given::Always => Some(Symptom::Refused),
        Given::Conflict => CONFLICT.is_match(message.before()).then_some(Symptom::Refused),
        Given::Obstacle if IN_USE.is_match(message.after()) => Some(Symptom::Refused),
        Given::Obstacle => Some(Symptom::of_error(message.after())).filter(|it| *it == Symptom::TimedOut),
    };
    symptom.filter(|_| schedules || message.may_be_a_deletion(message.before()))
}

/// `next` is where the next refusal begins.
fn holders(message: &Message<'_>, subject: &CloudId, next: usize) -> Vec<CloudId> {
    let text = message.text;
    let may_hold = |id: &CloudId| id.id != subject.id && !["compartment", "tenancy", "vpc"].contains(&id.kind());
    // "The Route Table X references the Internet Gateway Y" names the holder first.
    let near = message.range.start.max(message.phrase.start.saturating_sub(2 * FIRST_HOLDER_WITHIN));
    let earlier = text.ids(near..message.phrase.start).last();
    let earlier = earlier.filter(|(_, at)| text.squeezed[at.end..].starts_with("referencesthe"));
    if let Some((holder, _)) = earlier {
        return Vec::from_iter(Some(holder).filter(may_hold));
    }

    let start = message.phrase.end;
    let end = END_OF_CAUSE.find(message.after()).map_or(message.range.end, |it| start + it.start()).min(next);
    let (mut holders, mut last) = (Vec::new(), None);
    for (id, at) in text.ids(start..end).filter(|(id, _)| may_hold(id)) {
        let belongs = match last {
            None => at.start - start <= FIRST_HOLDER_WITHIN && !text.readable(start..at.start).contains("\r$"),
            Some(last) => LIST_GOES_ON.is_match(&text.squeezed[last..at.start]),
        };
        if !belongs {
            break;
        }
        last = Some(at.end);
        holders.push(id);
    }
    holders
}

/// A refused detach names the VPC. The gateway is earlier in the error, or in the command above it.
fn gateway(message: &Message<'_>) -> Option<Range<usize>> {
    if !message.after().starts_with("hassomemappedpublicaddress") {
        return None;
    }
    let (text, start) = (&message.text.squeezed, message.range.start);
    let near = start.saturating_sub(120);
    let from = text[near..start].rfind("detach-internet-gateway").map_or(start, |at| near + at);
    let gateway = GATEWAY.find_iter(&text[from..message.phrase.start]).last()?;
    Some(from + gateway.start()..from + gateway.end())
}

/// From a CloudTrail record, an endpoint, or the command above the error.
fn aws_region(message: &Message<'_>) -> Option<String> {
    let near = &message.text.squeezed[message.range.start.saturating_sub(120)..message.range.end];
    Some(AWS_REGION.captures_iter(near).last()?[1].to_owned())
}
