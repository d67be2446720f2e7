//! Follows Terraform's progress lines, which are all that a time-out or a cancelled job leaves to go by.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::failure::{FailedDeletion, Subject, Symptom};
use super::kubernetes::KubernetesObject;
use super::text::{BREAK, OMISSION, Text, squeeze};
use crate::grammar::compile;
use crate::ids::Grammars;

const LONGEST_ADDRESS: usize = 400;
const LONGEST_ID: usize = 400;
/// Terraform works on ten at a time unless told otherwise, but each that fails stays here.
const MOST_UNDER_WAY: usize = 10_000;
/// These only wait or run a script.
const LOCAL_TYPES: [&str; 3] = ["time_sleep", "null_resource", "terraform_data"];

static LINE: LazyLock<Regex> =
    LazyLock::new(|| compile(r":(?:still)?destroying[~.]+|:destructioncomplete|(?:destroy|apply)completeresources:"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| compile(r"(?-u)[\w.-]+(?:\[[ -\\^-~]*\][\w.-]*)*(?: \([\w ]+\))?$"));
static INDEX: LazyLock<Regex> = LazyLock::new(|| compile(r"\[[^\]]*\]| \(.*"));
/// In square brackets since Terraform 0.12, and in round ones before.
static ID: LazyLock<Regex> = LazyLock::new(|| compile(r"^[~.]+ ?(?:\[id=|\(ID: ?)([^\])]+?)(?:, ?\w+ ?elapsed)?[\])]"));

#[derive(Default)]
pub(super) struct Progress {
    /// By address.
    under_way: HashMap<String, Deletion>,
    begun: usize,
}

struct Deletion {
    number: usize,
    id: Option<String>,
    /// It has taken ten seconds or more.
    is_slow: bool,
}

/// An error that names no resource by its id.
pub(super) struct LooseError {
    pub squeezed: String,
    pub quote: String,
    /// Whether it says by itself that something kept a deletion from happening.
    pub is_obstacle: bool,
    /// The job was cancelled, or the tool gave up; it is nobody's reason.
    pub is_interruption: bool,
}

impl Progress {
    pub(super) fn follow(&mut self, text: &Text, fresh: Range<usize>) {
        for line in LINE.find_iter(&text.squeezed).filter(|line| fresh.contains(&line.start())) {
            if !line.as_str().starts_with(':') {
                self.under_way.clear();
                continue;
            }
            let before = text.readable(line.start().saturating_sub(LONGEST_ADDRESS)..line.start());
            let Some(address) = ADDRESS.find(before.trim_end_matches(BREAK)).map(|it| it.as_str()) else { continue };
            if line.as_str().ends_with("complete") {
                self.under_way.remove(address);
            } else if self.under_way.len() < MOST_UNDER_WAY || self.under_way.contains_key(address) {
                let dots = line.start() + line.as_str().trim_end_matches(['~', '.']).len();
                let after = text.readable(dots..text.len().min(dots + LONGEST_ID)).replace(BREAK, "");
                let id = ID.captures(&after).map(|id| id[1].replace("...", &OMISSION.to_string()));
                self.begun += 1;
                let first = Deletion { number: self.begun, id: None, is_slow: false };
                let deletion = self.under_way.entry(address.to_owned()).or_insert(first);
                // Later lines shorten a long id.
                if deletion.id.is_none() || id.as_ref().is_some_and(|id| !id.contains(OMISSION)) {
                    deletion.id = id;
                }
                deletion.is_slow |= line.as_str().starts_with(":still");
            }
        }
    }

    /// The deletions that never ended and that `known` lacks. Each takes its error out of `errors`.
    pub(super) fn unfinished(
        self,
        grammars: &Grammars,
        known: &[FailedDeletion],
        errors: &mut Vec<LooseError>,
    ) -> Vec<FailedDeletion> {
        let known = Known::new(known);
        let mut left: Vec<_> = self
            .under_way
            .into_iter()
            .filter(|(address, it)| !known.has(grammars, address, it.id.as_deref()))
            .collect();
        left.sort_by_key(|(_, deletion)| deletion.number);
        let is_alone = left.len() == 1;
        let mut taken = vec![false; errors.len()];
        let mut unfinished = Vec::new();
        for (address, Deletion { id, is_slow, .. }) in left {
            let kind = type_of(&address);
            let own = error_of(&address, &kind, id.as_deref(), errors).or_else(|| {
                // Terraform's time-outs often name nothing at all.
                let fits = |error: &LooseError| match Symptom::of_error(&error.squeezed) {
                    Symptom::TimedOut => is_slow || is_alone,
                    _ => is_alone && (error.is_obstacle || is_slow) && !error.is_interruption,
                };
                errors.iter().rposition(fits)
            });
            if own.is_none() && (!is_slow || LOCAL_TYPES.contains(&kind.as_str())) {
                continue;
            }
            own.into_iter().for_each(|at| taken[at] = true);
            let error = own.map(|at| &errors[at]);
            let symptom = error.map_or(Symptom::Unfinished, |error| Symptom::of_error(&error.squeezed));
            let subject = match (
                KubernetesObject::of_terraform(&kind, id.as_deref()),
                id.as_deref().and_then(|id| grammars.parse(id)),
            ) {
                (Some(object), _) => Subject::Kubernetes(object),
                (None, Some(id)) if !id.is_blanked() => Subject::Cloud(id),
                _ => Subject::Terraform { address, kind, id: id.filter(|id| !id.contains(OMISSION)) },
            };
            unfinished.push(FailedDeletion::new(subject, symptom, error.map(|error| error.quote.clone())));
        }
        let mut taken = taken.into_iter();
        errors.retain(|_| !taken.next().unwrap_or_default());
        unfinished
    }
}

/// What errors have named.
struct Known {
    /// Sorted.
    ids: Vec<String>,
    kinds: HashSet<String>,
}

impl Known {
    fn new(deletions: &[FailedDeletion]) -> Self {
        let mut ids: Vec<_> = deletions.iter().map(|it| it.subject.name()).collect();
        ids.sort();
        let kind = |deletion: &FailedDeletion| match &deletion.subject {
            Subject::Cloud(id) => Some(squeeze(id.kind())),
            _ => None,
        };
        Self { ids, kinds: deletions.iter().filter_map(kind).collect() }
    }

    fn has(&self, grammars: &Grammars, address: &str, id: Option<&str>) -> bool {
        // Where wrapping has ruined the id, an error about its kind is taken to be its own.
        let Some(id) = id.filter(|id| !id.contains(' ')) else {
            return self.kinds.contains(&noun_of(&type_of(address)));
        };
        let Some((start, end)) = id.split_once(OMISSION) else {
            return grammars.parse(id).is_some_and(|id| self.ids.binary_search(&id.id).is_ok());
        };
        let mut alike = self.ids[self.ids.partition_point(|known| known.as_str() < start)..].iter().take(100);
        alike.any(|known| known.starts_with(start) && known.ends_with(end))
    }
}

/// `aws_subnet` of `module.vpc.aws_subnet.public[0]`.
fn type_of(address: &str) -> String {
    INDEX.replace_all(address, "").rsplit('.').nth(1).unwrap_or("resource").to_owned()
}

/// `securitylist` of `oci_core_security_list`.
fn noun_of(kind: &str) -> String {
    let noun = kind.split_once('_').map_or(kind, |(_provider, noun)| noun);
    squeeze(noun.trim_start_matches("compute_").trim_start_matches("core_").trim_end_matches("_v1"))
}

/// The last error that names the resource, or else its type.
fn error_of(address: &str, kind: &str, id: Option<&str>, errors: &[LooseError]) -> Option<usize> {
    let noun = noun_of(kind);
    let (address, id) = (format!("with{},", squeeze(address)), id.map(squeeze));
    let id = id.map(|id| if id.len() < 12 { format!("({id})") } else { id });
    let names_it =
        |error: &LooseError| error.squeezed.contains(&address) || id.iter().any(|id| error.squeezed.contains(id));
    let names_its_type = |error: &LooseError| error.is_obstacle && error.squeezed.contains(&noun);
    errors.iter().rposition(names_it).or_else(|| errors.iter().rposition(names_its_type))
}
