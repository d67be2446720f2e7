//! AWS as a provider: a scope is one account in one region.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{CloudError, Decoded, text};
use unsnag_core::{Gap, Inventory, Remedy};
use unsnag_provider::{Connection, Context, Error, Event, Overlap, Provider, Rights, ScopeOptions, ScopeSpec};
use unsnag_terraform::IdGrammar;

use crate::account::Settings;
use crate::auth::usual_region;
use crate::place::AccountRegion;
use crate::{Aws, CLOUD, doctor, events, kinds};

pub struct AwsProvider;

fn place(root: &str, options: &ScopeOptions) -> Result<AccountRegion, String> {
    let mut place = AccountRegion::new(root)?;
    place.profile.clone_from(&options.profile);
    match &options.role {
        Some(role) => place.assuming(role, options.external_id.clone()),
        None => Ok(place),
    }
}

fn region(root: &str) -> &str {
    root.rsplit('/').next().unwrap_or(root)
}

#[async_trait]
impl Provider for AwsProvider {
    fn name(&self) -> &'static str {
        CLOUD
    }

    fn ids(&self) -> Option<&'static dyn IdGrammar> {
        Some(&crate::ids::AwsIds)
    }

    fn grants_assumption(&self) -> &'static str {
        "aws-grants"
    }

    fn scope(&self, root: &str, options: &ScopeOptions) -> Result<ScopeSpec, String> {
        let place = place(root, options)?;
        let options = ScopeOptions {
            profile: options.profile.clone(),
            role: place.role().map(str::to_owned),
            external_id: options.external_id.clone(),
            ..ScopeOptions::default()
        };
        Ok(ScopeSpec { cloud: CLOUD, root: place.root().to_owned(), options })
    }

    fn with_flags(&self, scope: &ScopeSpec, flags: &ScopeOptions) -> ScopeSpec {
        let is_another = flags.role.as_deref().is_some_and(|role| scope.options.role.as_deref() != Some(role.trim()));
        // A role that does not fit has been refused already, with the scope that names it.
        let in_role = self.scope(&scope.root, flags).ok().filter(|_| is_another);
        let mut flagged = in_role.unwrap_or_else(|| scope.clone());
        flagged.options.profile = flags.profile.clone().or(scope.options.profile.clone());
        flagged
    }

    fn is_in(&self, scope: &ScopeSpec, regions: &[String]) -> bool {
        regions.is_empty() || regions.iter().any(|it| it.trim().eq_ignore_ascii_case(region(&scope.root)))
    }

    fn decode(&self, record: &Value) -> Option<Decoded<Event>> {
        events::decode(record)
    }

    fn may_cover(&self, scope: &ScopeSpec, origin: &str) -> bool {
        scope.root == origin || scope.root == region(origin)
    }

    fn is_traced(&self, id: &str) -> bool {
        kinds::is_traced(id)
    }

    fn not_searched(&self, in_scopes: bool) -> Option<String> {
        let looked_in = if in_scopes { "the scopes that are named or configured" } else { "the profile's region" };
        Some(format!("regions other than {looked_in}, since the id names none; pass --aws REGION"))
    }

    /// Only an ARN says where it is. Any other id is looked for in the profile's region, unless scopes are given.
    async fn locate(
        &self,
        id: &str,
        flags: &ScopeOptions,
        searched: &[ScopeSpec],
        context: &Context<'_>,
    ) -> Result<Option<ScopeSpec>, Error> {
        let root = match AccountRegion::of_arn(id) {
            Some(place) if searched.iter().any(|known| known.root == place.root()) => return Ok(None),
            Some(place) => place.root().to_owned(),
            None if !searched.is_empty() => return Ok(None),
            None => {
                let unknown = "no AWS region is known; pass --aws REGION, or set one in the profile";
                let usual = usual_region(&context.platform.environment, flags.profile.as_deref()).await;
                usual.ok_or_else(|| Error::Setup(unknown.to_owned()))?
            }
        };
        let scope = self.with_flags(&self.scope(&root, &ScopeOptions::default()).map_err(Error::Setup)?, flags);
        let is_there = sign_in(&scope, context).await?.shows(id).await?;
        Ok(is_there.then_some(scope))
    }

    async fn connect(&self, scope: &ScopeSpec, context: &Context<'_>) -> Result<Vec<Arc<dyn Connection>>, Error> {
        let aws = sign_in(scope, context).await?;
        Ok(vec![Arc::new(aws)])
    }
}

async fn sign_in(scope: &ScopeSpec, context: &Context<'_>) -> Result<Aws, Error> {
    let place = place(&scope.root, &scope.options).map_err(Error::Setup)?;
    let mut arguments = vec!["--aws".to_owned(), scope.root.clone()];
    for (flag, value) in [("--profile", &scope.options.profile), ("--role", &scope.options.role)] {
        arguments.extend(value.iter().flat_map(|value| [flag.to_owned(), value.clone()]));
    }
    arguments.extend_from_slice(&context.arguments);
    let settings = Settings { kubernetes: Arc::clone(&context.kubernetes), arguments };
    Ok(Aws::sign_in(context.platform, &place, settings).await?)
}

impl Aws {
    pub(crate) fn whole_root(&self) -> String {
        format!("{}/{}", self.account(), self.region())
    }
}

#[async_trait]
impl Connection for Aws {
    async fn covers(&self, origin: &str) -> Result<bool, CloudError> {
        Ok(origin == self.whole_root())
    }

    async fn has(&self, id: &str) -> Result<bool, CloudError> {
        self.shows(id).await
    }

    async fn overlap(&self, other: &ScopeSpec, _: &Context<'_>) -> Overlap {
        if other.root == self.whole_root() {
            Overlap::Same
        } else if other.root == self.region() {
            Overlap::Around
        } else {
            Overlap::None
        }
    }

    async fn further_reads(&self) -> Vec<Gap> {
        self.try_further_reads().await
    }

    async fn rights_to_delete(&self, planned: &[&Remedy]) -> Result<Rights, CloudError> {
        let doctor::Rights { simulated, dry_runs } = self.rights(planned).await;
        let tried = format!("EC2 allowed {}", text::count(dry_runs.len(), "dry run"));
        let checked = match &simulated {
            Ok(_) => format!("IAM's simulator grants them all, and {tried}"),
            Err(error) if dry_runs.is_empty() => format!("not checked: {error}"),
            Err(error) => format!("{tried}. The rest were not checked: {error}"),
        };
        let mut lacking = simulated.unwrap_or_default();
        let refused = dry_runs.iter().filter(|run| !run.allowed && !lacking.contains(&run.action));
        lacking.extend(Vec::from_iter(refused.map(|run| format!("{} on {}", run.action, run.target))));
        Ok(Rights { lacking, checked })
    }

    async fn evidence(&self, inventory: &Inventory, planned: &[&Remedy]) -> Vec<Evidence> {
        self.check_assumptions(inventory, planned).await
    }
}
