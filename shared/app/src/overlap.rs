//! A configured scope's settings hold for its resources, under whatever name a run reaches them.

use unsnag_core::{Mode, Policy};
use unsnag_provider::{Connection, Overlap};

use crate::config::ScopeSettings;
use crate::{App, Error, Request, providers};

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

    /// Lowers the limits to those of the configured scopes that overlap this one, and returns their Terraform sources.
    pub(crate) async fn heed_overlaps(
        &self,
        here: &dyn Connection,
        scope: &ScopeSettings,
        request: &Request,
        limits: &mut Limits,
    ) -> Result<Vec<String>, Error> {
        let is_here = |other: &ScopeSettings| other.spec.names(here.scope());
        let has_own_settings =
            scope.found_by.is_none() && self.config.scopes.iter().any(|it| is_here(it) && !it.needs_discovery());
        let mut sources = Vec::new();
        for other in self.config.scopes.iter().filter(|other| other.spec.cloud == here.scope().cloud) {
            let theirs = self.limits(other, request);
            let is_stricter = limits.exceed(&theirs);
            let further: Vec<_> = other.terraform.iter().filter(|it| !scope.terraform.contains(it)).collect();
            if !is_stricter && further.is_empty() {
                continue;
            }
            let overlap = if is_here(other) { Overlap::Same } else { self.overlap(here, other, request).await? };
            match overlap {
                Overlap::None => continue,
                Overlap::Around if has_own_settings => {}
                Overlap::Inside(Some(places)) if is_stricter => limits.policy.spared_places.extend(places),
                _ => limits.lower_to(&theirs),
            }
            sources.extend(further.into_iter().map(|it| self.config.locate(it, &self.platform.environment)));
        }
        Ok(sources)
    }

    /// A scope that discovers others is around each that it finds.
    pub(crate) async fn overlap(
        &self,
        here: &dyn Connection,
        other: &ScopeSettings,
        request: &Request,
    ) -> Result<Overlap, Error> {
        let context = self.context(request)?;
        if !other.needs_discovery() {
            return Ok(here.overlap(&other.spec, &context).await);
        }
        for origin in here.origins() {
            let discovery = providers::of(other.spec.cloud)?.discover(&other.spec, Some(&origin), &context).await;
            let Some(discovery) = discovery.ok().filter(|it| it.gaps.is_empty()) else { return Ok(Overlap::Around) };
            for found in &discovery.scopes {
                match here.overlap(found, &context).await {
                    Overlap::None => {}
                    Overlap::Same => return Ok(Overlap::Around),
                    overlap => return Ok(overlap),
                }
            }
        }
        Ok(Overlap::None)
    }
}
