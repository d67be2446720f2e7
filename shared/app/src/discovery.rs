//! Turns the scopes that stand for many into those that they find.

use unsnag_engine::{GapReport, Report};
use unsnag_provider::{Discovery, ScopeOptions, ScopeSpec};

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

    /// What any scope of the configuration leaves out stays out, unless this one names it.
    async fn find_scopes(&self, spec: &ScopeSpec, around: Option<&str>, request: &Request) -> Result<Discovery, Error> {
        let of_cloud = self.config.scopes.iter().filter(|it| it.spec.cloud == spec.cloud);
        let excluded = of_cloud.flat_map(|it| &it.spec.options.exclude).filter(|entry| !spec.mentions(entry));
        let mut narrowed = spec.clone();
        narrowed.options.exclude.extend(excluded.cloned());
        let provider = providers::of(spec.cloud)?;
        let mut discovery = provider.discover(&narrowed, around, &self.context(request)?).await?;
        discovery.scopes.retain(|found| provider.is_in(found, &request.regions));
        Ok(discovery)
    }

    async fn discover_in(
        &self,
        scope: &ScopeSettings,
        around: Option<&str>,
        request: &Request,
        scopes: &mut Scopes,
    ) -> Result<(), Error> {
        let (Scopes { all, problems }, ScopeSpec { cloud, root, options }) = (scopes, &scope.spec);
        let discovery = self.find_scopes(&scope.spec, around, request).await?;
        if around.is_none() && discovery.gaps.is_empty() {
            let idle = options.exclude.iter().filter(|entry| !discovery.excluded.contains(*entry));
            problems
                .warnings
                .extend(idle.map(|entry| format!("`exclude` has {entry}, and {root} finds nothing by that name")));
            if discovery.scopes.is_empty() {
                let there = if request.regions.is_empty() {
                    String::new()
                } else {
                    format!(" in {}", request.regions.join(", "))
                };
                problems.errors.push(format!("{root} holds nothing{there} that these credentials can see"));
            }
        }
        problems.gaps.extend(discovery.gaps.into_iter().map(|gap| GapReport::below(cloud, root, gap)));

        let provider = providers::of(cloud)?;
        for found in discovery.scopes {
            let mut written = self.config.scopes.iter().filter(|it| it.spec.cloud == *cloud && !it.needs_discovery());
            let settled = match written.find(|it| provider.is_same(&it.spec, &found) && holds(&it.spec, &found)) {
                // Its own settings stand, for as much of it as was found.
                Some(written) => {
                    let ScopeOptions { regions, service_projects, found_in, .. } = found.options;
                    let options = ScopeOptions { regions, service_projects, found_in, ..written.spec.options.clone() };
                    ScopeSettings { spec: ScopeSpec { options, ..written.spec.clone() }, ..written.clone() }
                }
                None => ScopeSettings { spec: found, found_by: Some(root.clone()), ..scope.clone() },
            };
            let is_in = |part: &ScopeSpec, whole: &ScopeSpec| {
                whole.members().any(|it| *it == part.root)
                    && holds(whole, part)
                    && part.regions().iter().all(|it| whole.regions().contains(it))
            };
            // A Shared VPC is judged whole: one project's clusters and DNS records can use another's load balancers.
            if let Some(known) = all.iter_mut().find(|known| is_in(&settled.spec, &known.spec)) {
                known.spec.options.found_in = known.spec.options.found_in.take().or(settled.spec.options.found_in);
            } else {
                all.retain(|known| !is_in(&known.spec, &settled.spec));
                all.push(settled);
            }
        }
        Ok(())
    }

    /// The scope in which a run of the whole configuration would read this one.
    pub(crate) async fn known_scope(
        &self,
        spec: &ScopeSpec,
        region: Option<&str>,
    ) -> Result<Option<ScopeSettings>, Error> {
        let may_hold =
            |it: &&ScopeSettings| it.spec.cloud == spec.cloud && (it.needs_discovery() || it.spec.root == spec.root);
        let written = self.config.scopes.iter().filter(may_hold).cloned().collect();
        let Scopes { mut all, problems } = self.discover(written, Some(&spec.root), &Request::default()).await?;
        let provider = providers::of(spec.cloud)?;
        all.retain(|it| it.spec.members().any(|root| *root == spec.root) || provider.is_same(spec, &it.spec));
        // One compartment may have a `[[scope]]` for each region, and one that names none.
        let names_region = |it: &ScopeSettings| it.spec.regions().iter().any(|own| own.as_deref() == region);
        let found =
            all.into_iter().filter(|it| region.is_none() || it.spec.reaches(region)).min_by_key(|it| !names_region(it));
        match first_problem(&problems).filter(|_| found.is_none()) {
            Some(error) => Err(error),
            None => Ok(found),
        }
    }
}

fn holds(whole: &ScopeSpec, part: &ScopeSpec) -> bool {
    part.options.service_projects.iter().all(|project| whole.members().any(|it| it == project))
}

pub(crate) fn first_problem(problems: &Report) -> Option<Error> {
    let gap = problems.gaps.first().map(|gap| format!("could not read {}: {}", gap.what, gap.error));
    problems.errors.first().cloned().or(gap).map(Error::Setup)
}
