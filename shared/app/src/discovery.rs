//! Turns the scopes that stand for many into those that they find.

use std::collections::BTreeSet;

use unsnag_engine::{GapReport, Report};
use unsnag_provider::{ScopeOptions, ScopeSpec};

use crate::config::ScopeSettings;
use crate::{App, Error, Request, providers};

#[derive(Default)]
pub(crate) struct Scopes {
    pub all: Vec<ScopeSettings>,
    /// What could not be discovered, and the words that had no effect.
    pub problems: Report,
}

impl App {
    /// The request's scopes, each of which can be opened.
    pub(crate) async fn scopes(&self, request: &Request) -> Result<Scopes, Error> {
        self.discover(self.named_or_configured(request).await?, None, request).await
    }

    /// With `around`, the scopes that do not hold that root or origin may be left out.
    pub(crate) async fn discover(
        &self,
        written: Vec<ScopeSettings>,
        around: Option<&str>,
        request: &Request,
    ) -> Result<Scopes, Error> {
        let (many, all): (Vec<_>, _) = written.into_iter().partition(ScopeSettings::needs_discovery);
        let mut scopes = Scopes { all, ..Scopes::default() };
        for scope in &many {
            match self.discover_in(scope, around, request, &mut scopes).await {
                Err(error @ Error::Usage(_)) => return Err(error),
                Err(error) => scopes.problems.errors.push(format!("{} could not be listed: {error}", scope.spec.root)),
                Ok(()) => {}
            }
        }
        Ok(scopes)
    }

    async fn discover_in(
        &self,
        scope: &ScopeSettings,
        around: Option<&str>,
        request: &Request,
        scopes: &mut Scopes,
    ) -> Result<(), Error> {
        let (provider, spec) = (providers::of(scope.spec.cloud)?, &scope.spec);
        let discovery = provider.discover(spec, around, &self.context(request)?).await?;
        if around.is_none() && discovery.gaps.is_empty() {
            let configured = self.configured(&spec.root).into_iter().flat_map(|it| &it.spec.options.exclude);
            let idle = configured.filter(|entry| !discovery.excluded.contains(*entry));
            scopes.problems.warnings.extend(
                idle.map(|entry| format!("`exclude` has {entry}, and {} finds nothing by that name", spec.root)),
            );
            if discovery.scopes.is_empty() {
                scopes
                    .problems
                    .errors
                    .push(format!("{} holds nothing to read that these credentials can see", spec.root));
            }
        }
        scopes
            .problems
            .gaps
            .extend(discovery.gaps.into_iter().map(|gap| GapReport::below(spec.cloud, &spec.root, gap)));

        let key = |it: &ScopeSettings| (it.spec.root.clone(), it.spec.regions());
        let mut known = BTreeSet::from_iter(scopes.all.iter().map(key));
        for found in discovery.scopes.into_iter().filter(|it| provider.is_in(it, &request.regions)) {
            let as_found = |spec| ScopeSettings { spec, found_by: Some(scope.spec.root.clone()), ..scope.clone() };
            let is_same = |it: &&ScopeSettings| it.spec.cloud == found.cloud && provider.is_same(&it.spec, &found);
            let settled = match self.config.scopes.iter().filter(|it| !it.needs_discovery()).find(is_same) {
                None => vec![as_found(found)],
                // Its own settings stand, and the service projects that they leave out are scopes of their own.
                Some(written) => {
                    let left_out =
                        found.options.service_projects.iter().filter(|it| written.spec.members().all(|own| own != *it));
                    let alone =
                        |root: &String| ScopeSpec { root: root.clone(), options: ScopeOptions::default(), ..found };
                    left_out.map(alone).map(as_found).chain([written.clone()]).collect()
                }
            };
            scopes.all.extend(settled.into_iter().filter(|it| known.insert(key(it))));
        }
        Ok(())
    }

    /// The configured scope with this root, or else the one that a configured scope finds.
    pub(crate) async fn known_scope(
        &self,
        cloud: &str,
        root: &str,
        region: Option<&str>,
    ) -> Result<Option<ScopeSettings>, Error> {
        let of_cloud = self.config.scopes.iter().filter(|it| it.spec.cloud == cloud);
        let (many, written): (Vec<_>, Vec<_>) = of_cloud.cloned().partition(ScopeSettings::needs_discovery);
        let is_it = |scope: &ScopeSettings| scope.spec.root == root && scope.spec.reaches(region);
        if let Some(scope) = written.iter().find(|it| is_it(it)) {
            return Ok(Some(scope.clone()));
        }
        let Scopes { all, problems } = self.discover(many, Some(root), &Request::default()).await?;
        // One compartment may have a `[[scope]]` for each region.
        let found = all.into_iter().find(is_it).or(written.into_iter().find(|it| it.spec.root == root));
        match first_problem(&problems).filter(|_| found.is_none()) {
            Some(error) => Err(error),
            None => Ok(found),
        }
    }
}

pub(crate) fn first_problem(problems: &Report) -> Option<Error> {
    let gap = problems.gaps.first().map(|gap| format!("could not read {}: {}", gap.what, gap.error));
    problems.errors.first().cloned().or(gap).map(Error::Setup)
}
