//! Finds the deletions that were refused or timed out, and the holders that their errors name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::failure::{FailedDeletion, Subject, Symptom};
use super::message::{Message, Messages};
use crate::grammar::{Given, Phrases, compile};
use crate::ids::CloudId;

/// How far after the resource its first holder may be named.
const FIRST_HOLDER_WITHIN: usize = 160;

static LIST_GOES_ON: LazyLock<Regex> = LazyLock::new(|| compile("^(?:,|,?and)(?:https?://[a-z0-9./-]+/)?$"));

pub(super) struct Found {
    pub deletion: FailedDeletion,
    /// The message that tells of it.
    pub message: Range<usize>,
}

/// What the phrases that begin within `fresh` say, in order. The text round it is only context.
pub(super) fn find(messages: &Messages<'_>, fresh: Range<usize>) -> Vec<Found> {
    let text = messages.text;
    let patterns = text.grammars.patterns();
    let mut phrases: Vec<(Range<usize>, (Given, usize))> = Vec::new();
    for (phrase, given, cloud) in &patterns.refusals {
        let ids = phrase.captures_iter(&text.squeezed).filter_map(|it| it.get(1));
        phrases.extend(ids.filter(|id| fresh.contains(&id.start())).map(|id| (id.range(), (*given, *cloud))));
    }
    phrases.sort_by_key(|(id, _)| id.start);
    let read = |(at, (id, (given, cloud))): (usize, &(Range<usize>, (Given, usize)))| {
        let (grammar, own_phrases) = (text.grammars.all[*cloud], &patterns.phrases[*cloud]);
        let message = messages.around(id.clone());
        let symptom = symptom(&message, *given)?;
        let mut subject =
            text.id(grammar.subject(&text.squeezed, message.range.clone(), id.clone()).unwrap_or(id.clone()))?;
        let near = &text.squeezed[message.range.start.saturating_sub(120)..message.range.end];
        subject.place = subject.place.or_else(|| grammar.place_in(near));
        let next = phrases[at + 1..]
            .iter()
            .take(patterns.refusals.len())
            .map(|(next, _)| next.start)
            .find(|next| *next >= id.end);
        let holders = holders(&message, own_phrases, &subject, next.unwrap_or(text.len()));
        let mut own = message.range.clone();
        if own_phrases.lists_refusals {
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
    let phrases = messages
        .text
        .grammars
        .patterns()
        .any_refusal
        .find_iter(&messages.text.squeezed)
        .filter(|it| fresh.contains(&it.start()));
    phrases.map(|it| messages.around(it.range())).find(|message| message.may_be_a_deletion(message.before()))
}

fn symptom(message: &Message<'_>, given: Given) -> Option<Symptom> {
    let says = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let symptom = match given {
        Given::Always => Some(Symptom::Refused),
        Given::EarlierInCall(words) => return says(message.before(), words).then_some(Symptom::Refused),
        Given::Earlier(words) => says(message.before(), words).then_some(Symptom::Refused),
        Given::LaterOrTimeOut(words) if says(message.after(), words) => Some(Symptom::Refused),
        Given::LaterOrTimeOut(_) => Some(Symptom::of_error(message.after())).filter(|it| *it == Symptom::TimedOut),
    };
    symptom.filter(|_| message.may_be_a_deletion(message.before()))
}

/// `next` is where the next refusal begins.
fn holders(message: &Message<'_>, phrases: &Phrases, subject: &CloudId, next: usize) -> Vec<CloudId> {
    let text = message.text;
    let may_hold = |id: &CloudId| id.id != subject.id && !id.traits().is_container;
    let near = message.range.start.max(message.phrase.start.saturating_sub(2 * FIRST_HOLDER_WITHIN));
    let earlier = text.ids(near..message.phrase.start).last();
    let earlier =
        earlier.filter(|(_, at)| phrases.after_holder.is_some_and(|words| text.squeezed[at.end..].starts_with(words)));
    if let Some((holder, _)) = earlier {
        return Vec::from_iter(Some(holder).filter(may_hold));
    }

    let start = message.phrase.end;
    let end = text
        .grammars
        .patterns()
        .end_of_cause
        .find(message.after())
        .map_or(message.range.end, |it| start + it.start())
        .min(next);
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
