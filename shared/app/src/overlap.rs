//! A configured scope's settings hold for its resources, under whatever name a run reaches them.

use unsnag_core::{Mode, Policy};

use crate::config::ScopeSettings;
use crate::site::Site;
use crate::{App, Request};

/// How a configured scope lies to the one that is being opened.
#[derive(Debug, PartialEq)]
pub(crate) enum Overlap {
    None,
    Same,
    Around,
    /// With the places in which its resources are, if they can be told from the others.
    Inside(Option<Vec<String>>),
}

/// What a run may do in a scope.
pub(crate) struct Limits {
    pub mode: Mode,
    pub policy: Policy,
}

impl Limits {
    fn exceed(&self, other: &Self) -> bool {
        self.mode > other.mode || !self.policy.rules.is_subset(&other.policy.rules)
    }

    fn lower_to(&mut self, other: &Self) {
        self.mode = self.mode.min(other.mode);
        self.policy.rules.retain(|rule| other.policy.rules.contains(rule));
    }
}

impl App {
    pub(crate) fn limits(&self, scope: &ScopeSettings, request: &Request) -> Limits {
        Limits {
            mode: self.config.mode_of(Some(scope)).unwrap_or_default(),
            policy: self.config.policy(scope.rules, request.grace),
        }
    }

    /// Lowers the limits to those of the configured scopes that overlap the site, and returns their Terraform sources.
    pub(crate) async fn heed_overlaps(
        &self,
        site: &Site,
        scope: &ScopeSettings,
        request: &Request,
        limits: &mut Limits,
    ) -> Vec<String> {
        let here = site.cloud();
        let is_here = |other: &ScopeSettings| other.place.is_exactly(here.scope());
        let has_own_settings = self.config.scopes.iter().any(is_here);
        let mut sources = Vec::new();
        for other in &self.config.scopes {
            let theirs = self.limits(other, request);
            let is_stricter = limits.exceed(&theirs);
            let further: Vec<_> = other.terraform.iter().filter(|it| !scope.terraform.contains(it)).collect();
            if !is_stricter && further.is_empty() {
                continue;
            }
            match if is_here(other) { Overlap::Same } else { self.overlap(site, other).await } {
                Overlap::None => continue,
                Overlap::Around if has_own_settings => {}
                Overlap::Inside(Some(places)) if is_stricter => limits.policy.spared_places.extend(places),
                _ => limits.lower_to(&theirs),
            }
            sources.extend(further.into_iter().map(|it| self.config.locate(it, &self.platform.environment)));
        }
        sources
    }
}
