//! Finds the deletions that failed in output as people paste it, in linear time and bounded memory.
//!
//! Wrapping can fall anywhere, even inside an id. So each line loses its decoration and its spaces, the lines are
//! joined, and the vendors' phrases are looked for with their spaces taken out too.

mod clean;
mod failure;
mod hangs;
mod kubernetes;
mod message;
mod progress;
mod quota;
mod refusals;
mod text;

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use crate::grammar::compile;
use crate::ids::{CloudId, Grammars};
use clean::Cleaner;
use message::{Messages, REACH};
use progress::{LooseError, Progress};
use text::Text;

pub use failure::{FailedDeletion, Subject, Symptom};
pub use kubernetes::{KubernetesKind, KubernetesObject};
pub use quota::QuotaError;

/// A longer line is read in pieces.
const LONGEST_LINE: u64 = 1 << 20;
const BATCH: usize = 1 << 18;
const MOST_FAILURES: usize = 10_000;
/// Of the errors that name no resource the last count, and of quotas and work requests the first.
const MOST_OTHERS: usize = 50;

static DELETION: LazyLock<Regex> = LazyLock::new(|| compile("delet|destroy|detach|toremove|terminat"));
static OBSTACLE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        "inuse|dependen|conflict|incorrectstate|notempty|still(?:us|has|exist)|beingused|attached|protection|\
         timeout|timedout|deadlineexceeded",
    )
});
static INTERRUPTION: LazyLock<Regex> =
    LazyLock::new(|| compile("cancel|interrupt|executionhalted|exit(?:code|status)|jobfailed"));

#[derive(Debug, Default, PartialEq)]
pub struct Log {
    /// Each once, in order of first mention. Those that only progress lines show come last.
    pub failed: Vec<FailedDeletion>,
    /// Those of `failed` that the cloud refused.
    pub refused: Vec<CloudId>,
    /// A refusal was seen whose id had been shortened or blanked out.
    pub unnamed_refusal: bool,
    /// The words of failed deletions that name no resource by its whole id.
    pub unattributed: Vec<String>,
    /// A work request failed.
    pub failed_work_request: bool,
    /// Its id, where the text gives that.
    pub work_requests: Vec<CloudId>,
    pub quotas: Vec<QuotaError>,
}

impl Log {
    /// For ids that are given with no error.
    pub fn of_ids(ids: impl IntoIterator<Item = CloudId>) -> Self {
        let mut reader = Reader::default();
        for id in ids {
            match id.traits().is_work_request {
                true => reader.add_work_request(id),
                false => reader.add(FailedDeletion::new(Subject::Cloud(id), Symptom::Refused, None)),
            }
        }
        reader.finish(&Grammars::new(Vec::new()))
    }
}

#[derive(Default)]
struct Reader {
    log: Log,
    /// Where each subject is in `log.failed`.
    positions: HashMap<String, usize>,
    progress: Progress,
    errors: VecDeque<LooseError>,
}

impl Reader {
    /// Takes what begins within `fresh`. The text round it is only context.
    fn take(&mut self, text: &Text, fresh: Range<usize>) -> io::Result<()> {
        let messages = Messages::new(text);
        let found = refusals::find(&messages, fresh.clone());
        if let Some(message) = found.is_empty().then(|| refusals::any(&messages, fresh.clone())).flatten() {
            self.log.unnamed_refusal = true;
            self.add_unattributed(message.quote());
        }
        let explained: Vec<usize> = found.iter().map(|it| it.message.start).collect();
        found.into_iter().for_each(|it| self.add(it.deletion));
        hangs::find(&messages, fresh.clone()).into_iter().for_each(|it| self.add(it));
        self.progress.follow(text, fresh.clone());

        let errors = messages.errors(fresh.clone()).filter(|it| explained.binary_search(&it.range.start).is_err());
        let errors: Vec<_> = errors.collect();
        for error in &errors[errors.len().saturating_sub(MOST_OTHERS)..] {
            let squeezed = error.squeezed();
            let Some(quote) = error.quote().filter(|_| error.may_be_a_deletion(squeezed)) else { continue };
            self.errors.push_back(LooseError {
                is_obstacle: DELETION.is_match(squeezed) && OBSTACLE.is_match(squeezed),
                is_interruption: INTERRUPTION.is_match(&text::squeeze(&quote)),
                squeezed: squeezed.to_owned(),
                quote,
            });
        }
        self.errors.drain(..self.errors.len().saturating_sub(MOST_OTHERS));

        for phrase in text
            .grammars
            .patterns()
            .failed_work
            .find_iter(&text.squeezed)
            .filter(|it| fresh.contains(&it.start()))
            .take(MOST_OTHERS)
        {
            self.log.failed_work_request = true;
            let ids = text.ids(messages.around(phrase.range()).range).map(|(id, _)| id);
            ids.filter(|id| id.traits().is_work_request).for_each(|id| self.add_work_request(id));
        }
        for quota in quota::find(&messages, fresh) {
            let quotas = &mut self.log.quotas;
            if quotas.len() < MOST_OTHERS && quotas.iter().all(|known| known.name != quota.name) {
                quotas.push(quota);
            }
        }
        match self.log.failed.len() > MOST_FAILURES {
            true => Err(io::Error::other("it names more than the limit of 10,000 failed deletions")),
            false => Ok(()),
        }
    }

    fn add(&mut self, deletion: FailedDeletion) {
        let failed = &mut self.log.failed;
        let at = *self.positions.entry(deletion.subject.name()).or_insert(failed.len());
        match failed.get_mut(at) {
            Some(earlier) => earlier.merge(deletion),
            None => failed.push(deletion),
        }
    }

    fn add_work_request(&mut self, id: CloudId) {
        let requests = &mut self.log.work_requests;
        if requests.len() < MOST_OTHERS && !requests.contains(&id) {
            requests.push(id);
        }
    }

    fn add_unattributed(&mut self, quote: Option<String>) {
        let quotes = &mut self.log.unattributed;
        let is_new =
            quote.as_ref().is_some_and(|new| quotes.iter().all(|old| !new.contains(old) && !old.contains(new)));
        quotes.extend(quote.filter(|_| is_new && quotes.len() < MOST_OTHERS));
    }

    fn finish(mut self, grammars: &Grammars) -> Log {
        let mut errors = Vec::from(std::mem::take(&mut self.errors));
        let unfinished = std::mem::take(&mut self.progress).unfinished(grammars, &self.log.failed, &mut errors);
        unfinished.into_iter().for_each(|deletion| self.add(deletion));
        self.name_kubernetes_objects();
        for error in errors.into_iter().filter(|error| error.is_obstacle) {
            if self.log.failed.iter().all(|it| it.reason.as_ref().is_none_or(|reason| !error.quote.contains(reason))) {
                self.add_unattributed(Some(error.quote));
            }
        }
        let refused = self.log.failed.iter().filter_map(|it| match (&it.subject, it.symptom) {
            (Subject::Cloud(id), Symptom::Refused) => Some(id.clone()),
            _ => None,
        });
        Log { refused: refused.collect(), ..self.log }
    }

    /// Helm's and a namespace's errors name no object. They belong to the one that a progress line names.
    fn name_kubernetes_objects(&mut self) {
        let object = |it: &FailedDeletion| match &it.subject {
            Subject::Kubernetes(object) => Some((object.kind, object.name.is_some())),
            _ => None,
        };
        let failed = &mut self.log.failed;
        for kind in [KubernetesKind::Namespace, KubernetesKind::HelmRelease] {
            let position = |is_named| failed.iter().position(|it| object(it) == Some((kind, is_named)));
            if let Some((named, nameless)) = position(true).zip(position(false)) {
                let error = failed[nameless].clone();
                failed[named].merge(error);
                failed.remove(nameless);
            }
        }
    }
}

/// Reads UTF-8, or UTF-16 with a byte order mark. Bytes that are neither are skipped.
pub fn read_log(source: impl Read, grammars: &'static Grammars) -> io::Result<Log> {
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source);
    let mut source = BufReader::with_capacity(1 << 16, decoded);
    let (mut reader, mut cleaner, mut text) = (Reader::default(), Cleaner::default(), Text::new(grammars));
    let (mut line, mut searched) = (Vec::new(), 0);
    while (&mut source).take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        cleaner.add(&String::from_utf8_lossy(&line), &mut text);
        line.clear();
        if text.len() > BATCH {
            // What is near the end waits for the rest of its error, and what is before that stays as its context.
            let end = text.len() - REACH;
            reader.take(&text, searched..end)?;
            text.forget_before(end - REACH);
            searched = REACH;
        }
    }
    reader.take(&text, searched..text.len())?;
    Ok(reader.finish(grammars))
}
