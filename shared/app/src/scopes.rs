//! Finds the scopes that a request is about, and signs in to them.

use std::sync::Arc;

use unsnag_engine::Report;
use unsnag_provider::{ALL_REGIONS, Connection, Context, DesiredState, ScopeOptions, ScopeSpec};
use unsnag_terraform::{CloudId, Document};

use crate::config::ScopeSettings;
use crate::{App, Error, Request, providers, terraform};

/// The scope that an incident, a queued message or an id names.
pub(crate) fn spec_of(cloud: &str, root: &str, region: Option<&str>) -> Result<ScopeSpec, Error> {
    let options = ScopeOptions { regions: Vec::from_iter(region.map(str::to_owned)), ..ScopeOptions::default() };
    providers::of(cloud)?.scope(root, &options).map_err(Error::Usage)
}

impl Request {
    pub(crate) fn flags(&self) -> ScopeOptions {
        ScopeOptions {
            regions: self.regions.clone(),
            profile: self.profile.clone(),
            service_projects: self.service_projects.clone(),
            role: self.role.clone(),
            organization: self.aws_organization,
            ..ScopeOptions::default()
        }
    }

    pub(crate) fn named_scopes(&self) -> Result<Vec<ScopeSpec>, Error> {
        self.check_flags().map_err(|why| Error::Usage(why.to_owned()))?;
        let mut scopes = Vec::new();
        let all = vec![ALL_REGIONS.to_owned()];
        let aws = if self.aws_organization && self.aws.is_empty() { &all } else { &self.aws };
        for (cloud, roots) in [("oci", &self.oci), ("gcp", &self.gcp), ("aws", aws)] {
            for root in roots {
                scopes.push(providers::of(cloud)?.scope(root, &self.flags()).map_err(Error::Usage)?);
            }
        }
        Ok(scopes)
    }

    fn check_flags(&self) -> Result<(), &'static str> {
        // Whoever names a region expects the rest to be left alone.
        let region_is_idle = self.oci.is_empty() && !self.regions.is_empty();
        if !self.service_projects.is_empty() && self.gcp.len() != 1 {
            Err("--service-project needs one --gcp, which names the Shared VPC host")
        } else if region_is_idle && !self.gcp.is_empty() {
            Err("--region is for OCI; a Google Cloud project is read in all regions")
        } else if self.role.is_some() && self.aws.is_empty() && !self.aws_organization {
            Err("--role needs --aws, which names the region")
        } else if region_is_idle && (!self.aws.is_empty() || self.aws_organization) {
            Err("--aws takes the region itself, or `all`, and may repeat; leave out --region")
        } else {
            Ok(())
        }
    }

    /// As much of the scope as is in this request's regions.
    fn narrowed(&self, scope: &ScopeSettings) -> Option<ScopeSettings> {
        let mut regions = Vec::from_iter(self.regions.iter().map(|it| it.trim().to_ascii_lowercase()));
        if regions.iter().any(|it| it == ALL_REGIONS) {
            return Some(scope.clone());
        }
        regions.retain(|region| scope.spec.reaches(Some(region)));
        let spec = (!regions.is_empty()).then(|| Self { regions, ..self.clone() }.apply_to(&scope.spec))?;
        Some(ScopeSettings { spec, ..scope.clone() })
    }

    /// The scope, with what this request's flags say instead of its own settings.
    pub(crate) fn apply_to(&self, scope: &ScopeSpec) -> ScopeSpec {
        providers::named(scope.cloud).map_or_else(|_| scope.clone(), |it| it.with_flags(scope, &self.flags()))
    }
}

impl App {
    pub(crate) fn configured(&self, root: &str) -> Option<&ScopeSettings> {
        self.config.scopes.iter().find(|scope| scope.spec.root == root)
    }

    /// The scopes that the request names, with their configured settings, or else all that are configured.
    pub(crate) fn written_scopes(&self, request: &Request) -> Result<Vec<ScopeSettings>, Error> {
        let flagged = |scope: &ScopeSettings| ScopeSettings { spec: request.apply_to(&scope.spec), ..scope.clone() };
        let named = request.named_scopes()?;
        let is_named = |spec: &ScopeSpec| named.is_empty() || named.iter().any(|it| it.root == spec.root);
        let is_in = |spec: &ScopeSpec| providers::named(spec.cloud).is_ok_and(|it| it.is_in(spec, &request.regions));
        let configured = self.config.scopes.iter().filter(|scope| is_named(&scope.spec) && is_in(&scope.spec));
        if request.only_narrows && !self.config.scopes.is_empty() {
            return Ok(configured.filter_map(|scope| request.narrowed(scope)).collect());
        } else if named.is_empty() {
            return Ok(configured.map(flagged).collect());
        }
        Ok(named.into_iter().map(|spec| self.configured(&spec.root).map_or(ScopeSettings::of(spec), flagged)).collect())
    }

    /// Like [`Self::written_scopes`]. One that a configured scope discovers has the settings of that.
    pub(crate) async fn named_or_configured(&self, request: &Request) -> Result<Vec<ScopeSettings>, Error> {
        let mut scopes = self.written_scopes(request)?;
        let are_named = !request.named_scopes()?.is_empty();
        for scope in scopes.iter_mut().filter(|it| are_named && !it.needs_discovery()) {
            // After a failure the stricter settings still hold, as those of a scope that may overlap.
            let Ok(Some(known)) = self.known_scope(&scope.spec, None).await else { continue };
            scope.spec.options.found_in.clone_from(&known.spec.options.found_in);
            if self.configured(&scope.spec.root).is_none() {
                let is_whole = known.spec.root == scope.spec.root;
                let spec = if is_whole { request.apply_to(&known.spec) } else { scope.spec.clone() };
                *scope = ScopeSettings { spec, ..known };
            }
        }
        Ok(scopes)
    }

    /// With no scope named and no configuration: the request for the scopes of the vendors' own command lines, and
    /// an error for each of those that is set up wrongly.
    pub async fn with_usual_scopes(&self, mut request: Request) -> Result<(Request, Report), Error> {
        let mut problems = Report::default();
        if self.config.source.is_some() || !request.named_scopes()?.is_empty() {
            return Ok((request, problems));
        }
        let (context, flags) = (self.context(&request)?, request.flags());
        for (cloud, roots) in [("oci", &mut request.oci), ("gcp", &mut request.gcp), ("aws", &mut request.aws)] {
            // A region or a profile is not Google Cloud's, and whoever names one expects the rest to be left alone.
            let is_meant = cloud == "oci" || flags.regions.is_empty() && (cloud == "aws" || flags.profile.is_none());
            let Some(provider) = providers::named(cloud).ok().filter(|_| is_meant) else { continue };
            match provider.usual_scope(&flags, &context).await {
                Ok(spec) => roots.extend(spec.map(|spec| spec.root)),
                Err(error) => problems.errors.push(format!("the default scope on {cloud} was not read: {error}")),
            }
        }
        match problems.errors.first() {
            Some(error) if request.named_scopes()?.is_empty() => Err(Error::Setup(error.clone())),
            _ => Ok((request, problems)),
        }
    }

    /// The narrowest scope that holds the resource. Nothing if the cloud does not show it.
    pub(crate) async fn scope_of(&self, id: &CloudId, request: &Request) -> Result<Option<ScopeSpec>, Error> {
        let Ok(provider) = providers::named(id.cloud) else { return Ok(None) };
        let mut searched = Vec::from_iter(self.scopes(request).await?.all.into_iter().map(|scope| scope.spec));
        searched.retain(|spec| spec.cloud == id.cloud);
        Ok(provider.locate(&id.id, &request.flags(), &searched, &self.context(request)?).await?)
    }

    pub(crate) async fn connect(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        terraform: &[(String, Document)],
    ) -> Result<Vec<Arc<dyn Connection>>, Error> {
        let mut context = self.context(request)?;
        context.desired = DesiredState {
            configured_listeners: self.config.listeners.iter().map(|listener| &listener.0).collect(),
            terraform,
            listeners: &request.listeners,
            security_lists: request.security_lists.clone(),
            successors: request.successors.clone(),
        };
        let sources = self.terraform_sources(scope, request);
        let states = sources.iter().flat_map(|source| ["--terraform".to_owned(), terraform::public_name(source)]);
        context.arguments.splice(..0, states);
        Ok(providers::of(scope.spec.cloud)?.connect(&scope.spec, &context).await?)
    }

    /// With no desired state.
    pub(crate) fn context(&self, request: &Request) -> Result<Context<'_>, Error> {
        let gone = request.gone.iter().flat_map(|cluster| ["--gone".to_owned(), cluster.clone()]);
        Ok(Context {
            platform: &self.platform,
            kubernetes: self.kubernetes(request)?,
            sign_ins: &self.sign_ins,
            desired: DesiredState::default(),
            arguments: gone.chain(request.clusters.arguments()).collect(),
        })
    }
}
