//! A scope as it is written, before anyone has signed in.

use unsnag_core::Scope;

/// It may span several regions.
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
        self.regions().iter().any(|own| own.is_none() || own.as_deref() == region)
    }

    /// Whether it names this very scope.
    pub fn names(&self, scope: &Scope) -> bool {
        self.root == scope.root && self.reaches(scope.region.as_deref())
    }
}
