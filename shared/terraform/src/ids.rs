//! The clouds' ids, known by their shape alone.

use std::cmp::Ordering;
use std::sync::OnceLock;

use regex::Regex;

use crate::grammar::{Commands, Context, Given, IdGrammar, IdTraits, Phrases, compile};

#[derive(Clone, Debug)]
pub struct CloudId {
    pub cloud: &'static str,
    pub id: String,
    /// The root of its scope, where the input says that.
    pub place: Option<String>,
    pub grammar: &'static dyn IdGrammar,
}

impl CloudId {
    /// The word in the id that gives its kind.
    pub fn kind(&self) -> &str {
        self.grammar.kind(&self.id)
    }

    pub fn traits(&self) -> IdTraits {
        self.grammar.traits(&self.id)
    }

    pub fn usual_cause(&self) -> &'static str {
        self.traits().usual_cause.unwrap_or("Another resource still uses it.")
    }

    pub(crate) fn is_blanked(&self) -> bool {
        self.grammar.is_blanked(&self.id)
    }
}

impl Ord for CloudId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.cloud, &self.id, &self.place).cmp(&(other.cloud, &other.id, &other.place))
    }
}

impl PartialOrd for CloudId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for CloudId {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for CloudId {}

/// The grammars of all the clouds that a build has.
pub struct Grammars {
    pub all: Vec<&'static dyn IdGrammar>,
    patterns: OnceLock<Patterns>,
}

/// Compiled when the first log is read.
pub(crate) struct Patterns {
    pub phrases: Vec<Phrases>,
    pub id_start: Regex,
    /// Its groups are the clouds', in order. So are those of `quota`.
    pub id: Regex,
    /// Each with its cloud's position.
    pub refusals: Vec<(Regex, Given, usize)>,
    pub any_refusal: Regex,
    pub end_of_cause: Regex,
    pub failed_work: Regex,
    pub quota: Regex,
}

impl Grammars {
    pub fn new(all: Vec<&'static dyn IdGrammar>) -> Self {
        Self { all, patterns: OnceLock::new() }
    }

    /// Reads one whole id, in any spelling that its cloud prints.
    pub fn parse(&self, text: &str) -> Option<CloudId> {
        let text = text.trim();
        self.all.iter().find_map(|&grammar| {
            Some(CloudId { cloud: grammar.cloud(), id: grammar.parse(text)?, place: grammar.place(text), grammar })
        })
    }

    /// The cloud whose Terraform provider has this resource type.
    pub fn of_type(&self, kind: &str) -> Option<&'static dyn IdGrammar> {
        self.all.iter().copied().find(|grammar| kind.split('_').next() == Some(grammar.terraform().provider))
    }

    pub fn removal(&self, id: &str, context: Context<'_>) -> Option<Commands> {
        self.all.iter().find_map(|grammar| grammar.removal(id, context))
    }

    pub(crate) fn patterns(&self) -> &Patterns {
        self.patterns.get_or_init(|| {
            let phrases = Vec::from_iter(self.all.iter().map(|grammar| grammar.phrases()));
            let any = |flags: &str, pattern: fn(&Phrases) -> Option<&str>| {
                // Its last branch matches nothing, where an empty pattern would match everywhere.
                let branches = Vec::from_iter(phrases.iter().filter_map(pattern).chain([r"\b\B"]));
                compile(&format!("{flags}{}", branches.join("|")))
            };
            let refusals = phrases.iter().enumerate().flat_map(|(cloud, own)| {
                own.refusals.iter().map(move |refusal| (compile(&refusal.pattern), refusal.given, cloud))
            });
            Patterns {
                id_start: any("(?i-u)", |it| Some(&it.id_start)),
                id: any("(?-u)", |it| Some(&it.id)),
                refusals: refusals.collect(),
                any_refusal: any("(?-u)", |it| Some(it.any_refusal)),
                end_of_cause: any("(?-u)suggestion:|request(?:target|endpoint|id)|", |it| it.end_of_cause),
                failed_work: any("(?-u)", |it| it.failed_work),
                quota: any("(?-u)", |it| Some(&it.quota)),
                phrases,
            }
        })
    }
}
