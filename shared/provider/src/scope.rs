//! A scope as it is written, before anyone has signed in.

use std::collections::BTreeSet;

use unsnag_core::{Gap, Scope};

/// In place of a region: each one that the account has.
pub const ALL_REGIONS: &str = "all";

/// It may span several regions, or stand for scopes that are yet to be discovered.
#[derive(Clone, Debug, PartialEq)]
pub struct ScopeSpec {
    pub cloud: &'static str,
    /// Tells it from the other scopes of one configuration.
    pub root: String,
    pub options: ScopeOptions,
}

/// What flags or a `[[scope]]` say beside the root. Each provider keeps those that it has a use for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScopeOptions {
    pub regions: Vec<String>,
    pub profile: Option<String>,
    pub auth: Option<String>,
    pub service_projects: Vec<String>,
    pub role: Option<String>,
    pub external_id: Option<String>,
    /// Each account of the organisation, in place of one.
    pub organization: bool,
    /// What discovery leaves out.
    pub exclude: Vec<String>,
    /// The organisation in which it was discovered, whose other accounts may have its DNS records.
    pub found_in: Option<Box<ScopeSpec>>,
}

/// The scopes that one stands for.
#[derive(Default)]
pub struct Discovery {
    pub scopes: Vec<ScopeSpec>,
    /// The parts that could not be listed.
    pub gaps: Vec<Gap>,
    /// The entries of `exclude` that left something out.
    pub excluded: BTreeSet<String>,
}

impl Discovery {
    /// Whether `exclude` has one of these names.
    pub fn excludes(&mut self, scope: &ScopeSpec, names: &[&str]) -> bool {
        let entries = Vec::from_iter(scope.options.exclude.iter().filter(|entry| names.contains(&entry.as_str())));
        self.excluded.extend(entries.iter().copied().cloned());
        !entries.is_empty()
    }
}

impl ScopeSpec {
    /// Each part that is read by itself. One that needs no region named is `None`.
    pub fn regions(&self) -> Vec<Option<String>> {
        match &self.options.regions[..] {
            [] => vec![None],
            regions => regions.iter().cloned().map(Some).collect(),
        }
    }

    pub fn reaches(&self, region: Option<&str>) -> bool {
        let is_excluded = self.options.exclude.iter().any(|it| Some(it.as_str()) == region);
        let fits = |own: &String| Some(own.as_str()) == region || own == ALL_REGIONS && !is_excluded;
        self.options.regions.is_empty() || self.options.regions.iter().any(fits)
    }

    /// Whether it names that account, region or folder itself.
    pub fn mentions(&self, name: &str) -> bool {
        self.root == name
            || self.root.split('/').chain(self.options.regions.iter().map(String::as_str)).any(|it| it == name)
    }

    /// Its root, and the further projects that it spans.
    pub fn members(&self) -> impl Iterator<Item = &String> {
        [&self.root].into_iter().chain(&self.options.service_projects)
    }

    /// Whether it names this very scope.
    pub fn names(&self, scope: &Scope) -> bool {
        self.root == scope.root && self.reaches(scope.region.as_deref())
    }
}
