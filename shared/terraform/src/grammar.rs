//! What a cloud supplies so that its ids and errors can be read from text, with no credentials.

use std::fmt;
use std::ops::Range;

use regex::Regex;

use crate::attributes::Attributes;

pub trait IdGrammar: Sync {
    fn cloud(&self) -> &'static str;

    /// One whole id in any letter case, as reports give it.
    fn parse(&self, text: &str) -> Option<String>;

    /// The word in the id that gives its kind.
    fn kind<'a>(&self, id: &'a str) -> &'a str;

    /// The root of the scope that an id, as it was written, names.
    fn place(&self, _written: &str) -> Option<String> {
        None
    }

    /// Whether someone blanked out a part of the id before sharing the text.
    fn is_blanked(&self, id: &str) -> bool {
        let id = id.to_ascii_lowercase();
        id.contains("xxx") || id.contains("redacted")
    }

    fn traits(&self, id: &str) -> IdTraits;

    fn phrases(&self) -> Phrases;

    /// How much a squeezed error says of why, if this cloud's words settle that.
    fn cause(&self, _words: &str) -> Option<Cause> {
        None
    }

    /// Where the refused resource is named, if that is not at `id`. The ranges are of the squeezed text.
    fn subject(&self, _squeezed: &str, _message: Range<usize>, _id: Range<usize>) -> Option<Range<usize>> {
        None
    }

    /// The root of a scope that squeezed text round an error names.
    fn place_in(&self, _near: &str) -> Option<String> {
        None
    }

    /// Whether a reading of what holds `held` would find `holder`, if it lists that kind.
    fn lists_beside(&self, _held: &str, _holder: &str) -> bool {
        true
    }

    /// The commands that take the resource out of the way. For what only goes with something else, a command that
    /// shows what that is.
    fn removal(&self, id: &str, context: Context<'_>) -> Option<Commands>;

    /// The ids of what a Terraform resource manages. `stays` is unset if a plan deletes it.
    fn managed(&self, _kind: &str, _attributes: &Attributes, _stays: bool) -> Vec<String> {
        Vec::new()
    }

    /// What to say of a Terraform resource whose id is not a cloud's: its name, a note and commands.
    fn explain(&self, _terraform_id: &str) -> Option<(String, &'static str, Vec<Vec<String>>)> {
        None
    }

    /// Whether a Terraform resource is how a holder with no id of its own was made.
    fn makes(&self, _kind: &str, _attributes: &Attributes, _holder_kind: &str, _holder_name: &str) -> bool {
        false
    }

    fn terraform(&self) -> TerraformTypes;
}

impl fmt::Debug for dyn IdGrammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cloud())
    }
}

/// What is known of a resource from its id alone.
#[derive(Default)]
pub struct IdTraits {
    /// What most often keeps one from being deleted.
    pub usual_cause: Option<&'static str>,
    /// What holds it is inside it or built on it, and so has to go. Any other holder can let go and stay.
    pub takes_its_holders_along: bool,
    /// It contains resources, so an error that names it beside one does not name a holder.
    pub is_container: bool,
    /// Each region shows it, and Terraform neither deletes it unasked nor waits for it.
    pub is_global_container: bool,
    /// A reading finds every one of this kind that holds something.
    pub is_listed: bool,
    /// No list shows it.
    pub is_hidden: bool,
    /// For a holder that cannot simply be deleted.
    pub advice_as_holder: Option<&'static str>,
    /// Reported under any other kind than this, it goes only with something else.
    pub plain_kind: Option<&'static str>,
    /// What can hold it though no list shows that.
    pub blind_spot: Option<&'static str>,
    pub is_work_request: bool,
    /// Of a work request: unsnag can say what became of it.
    pub is_followed: bool,
}

/// Patterns for squeezed text: lower-case ASCII without spaces, quotes, brackets or underscores.
#[derive(Default)]
pub struct Phrases {
    /// How an id begins. This one is for text as it was written.
    pub id_start: String,
    /// An id, greedily. Its one group is the last part, whose end only the written text shows.
    pub id: String,
    /// The length that this part usually has.
    pub usual_length: Option<usize>,
    pub refusals: Vec<Refusal>,
    /// A refusal, whatever it names.
    pub any_refusal: &'static str,
    /// After this, an id is no longer part of the sentence.
    pub end_of_cause: Option<&'static str>,
    /// Not a pattern: the words that follow a holder which is named before what it holds.
    pub after_holder: Option<&'static str>,
    /// One error may list several refusals, a line each.
    pub lists_refusals: bool,
    pub failed_work: Option<&'static str>,
    /// Its one group is the name of a quota that is used up.
    pub quota: String,
    /// Quotas' names are in capitals, unlike the words of a sentence about one.
    pub quotas_in_capitals: bool,
    /// How the names of quotas end, and the kinds of finding that count against each.
    pub quotas: &'static [(&'static str, &'static [&'static str])],
    /// Its one group is the root of the scope whose quota it is.
    pub quota_scope: Option<&'static str>,
}

pub struct Refusal {
    /// Its one group is the resource that was to be deleted.
    pub pattern: String,
    pub given: Given,
}

/// What the rest of the error must say, where the phrase alone is no refusal.
#[derive(Clone, Copy)]
pub enum Given {
    Always,
    /// One of these words comes earlier.
    Earlier(&'static [&'static str]),
    /// The same, and the phrase is the call that deletes, whatever else the error names.
    EarlierInCall(&'static [&'static str]),
    /// One of these words comes later, or the error is a time-out.
    LaterOrTimeOut(&'static [&'static str]),
}

/// How much an error says of why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Unstated,
    /// A kind of holder that unsnag looks for.
    TracedKind,
    Holders,
    /// Something that only the error knows.
    Other,
}

pub struct TerraformTypes {
    pub provider: &'static str,
    pub network: &'static str,
    pub subnet: &'static str,
    pub cluster: &'static str,
    /// The attribute that has a cluster's whole id.
    pub cluster_id: &'static str,
    /// The attribute that says where a resource is, if its id does not.
    pub place: Option<&'static str>,
}

/// What is known of a resource besides its id.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// As reports name it.
    pub kind: &'a str,
    pub holds: Option<&'a str>,
    pub part_of: Option<&'a str>,
    pub region: Option<&'a str>,
    pub profile: Option<&'a str>,
}

/// Commands as words, and the shell operator that goes between them.
pub type Commands = (Vec<Vec<String>>, &'static str);

/// One command: fixed words, and then values.
pub fn words<'a>(fixed: &str, values: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    fixed.split(' ').map(str::to_owned).chain(values.into_iter().map(str::to_owned)).collect()
}

pub fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants, and the tests compile each")
}
