//! AWS as a provider: a scope is one account in one region.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{CloudError, Decoded, text};
use unsnag_core::{Gap, Inventory, Remedy};
use unsnag_provider::{
    ALL_REGIONS, Connection, Context, Discovery, Error, Event, Overlap, Provider, Rights, ScopeOptions, ScopeSpec,
};
use unsnag_terraform::IdGrammar;

use crate::accounts::Accounts;
use crate::auth::usual_region;
use crate::place::AccountRegion;
use crate::{Aws, CLOUD, discovery, doctor, events, kinds};

pub struct AwsProvider;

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
        if let Some(scope) = discovery::scope(root, options)? {
            return Ok(scope);
        }
        let place = AccountRegion::of(root, options)?;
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
        let in_role =
            self.scope(&scope.root, &ScopeOptions { organization: false, ..flags.clone() }).ok().filter(|_| is_another);
        let mut flagged = in_role.unwrap_or_else(|| scope.clone());
        flagged.options.profile = flags.profile.clone().or(scope.options.profile.clone());
        flagged.options.exclude.clone_from(&scope.options.exclude);
        flagged.options.found_in.clone_from(&scope.options.found_in);
        flagged
    }

    fn is_in(&self, scope: &ScopeSpec, regions: &[String]) -> bool {
        let fits = |it: String| it == ALL_REGIONS || discovery::spans(&scope.root, &it);
        regions.is_empty() || regions.iter().map(|it| it.trim().to_ascii_lowercase()).any(fits)
    }

    fn needs_discovery(&self, scope: &ScopeSpec) -> bool {
        discovery::is_needed(&scope.root)
    }

    async fn discover(
        &self,
        scope: &ScopeSpec,
        around: Option<&str>,
        context: &Context<'_>,
    ) -> Result<Discovery, Error> {
        discovery::discover(scope, around, context).await
    }

    /// A bare region is in the account of its own credentials.
    fn is_same(&self, written: &ScopeSpec, found: &ScopeSpec) -> bool {
        let signs_in_alike =
            (&written.options.profile, &written.options.role) == (&found.options.profile, &found.options.role);
        written.root == found.root || written.root == region(&found.root) && signs_in_alike
    }

    async fn usual_scope(&self, flags: &ScopeOptions, context: &Context<'_>) -> Result<Option<ScopeSpec>, Error> {
        let environment = &context.platform.environment;
        let region = usual_region(environment, flags.profile.as_deref()).await;
        let has_keys = environment.get("AWS_ACCESS_KEY_ID").or(environment.get("AWS_PROFILE")).is_some();
        let root = region.as_deref().or(has_keys.then_some(ALL_REGIONS));
        root.map(|root| self.scope(root, flags)).transpose().map_err(Error::Setup)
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
    let place = AccountRegion::of(&scope.root, &scope.options).map_err(Error::Setup)?;
    let mut arguments = vec!["--aws".to_owned(), scope.root.clone()];
    // Without the organisation a command would miss its DNS records. A role's external id has no flag, so only the
    // configuration can have found such a scope, and it does so again.
    let found_in =
        scope.options.found_in.as_deref().filter(|it| it.options.external_id.is_none() && scope.root.contains('/'));
    arguments.extend(found_in.map(|_| "--aws-organization".to_owned()));
    for (flag, value) in [("--profile", &scope.options.profile), ("--role", &found_in.unwrap_or(scope).options.role)] {
        arguments.extend(value.iter().flat_map(|value| [flag.to_owned(), value.clone()]));
    }
    arguments.extend_from_slice(&context.arguments);
    let mut aws = Aws::sign_in(&place, arguments, context).await?;
    if let Some(found_in) = &scope.options.found_in {
        let key = vec![
            found_in.options.profile.clone(),
            found_in.options.role.clone(),
            Some(found_in.options.exclude.join(" ")),
        ];
        aws.zones = context.sign_ins.get(CLOUD, key, async { Ok(Arc::default()) }).await?;
        aws.organization = Some(Accounts::of(found_in, Some(place.region()), context).await);
    }
    Ok(aws)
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

    fn origins(&self) -> Vec<String> {
        vec![self.whole_root()]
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
