//! The accounts that one scope stands for, and how each is signed in to.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind, Pages, Platform};
use unsnag_provider::{Context, ScopeOptions, ScopeSpec, SignIns};

use crate::auth::{SignedIn, usual_region};
use crate::place::is_account;
use crate::wire::Api;
use crate::{AccountRegion, CLOUD};

/// In a root, in place of the account.
pub(crate) const ORGANIZATION: &str = "organization";
/// Every account of the commercial partition has it.
pub(crate) const USUAL_REGION: &str = "us-east-1";
pub(crate) const ACCOUNTS_AT_ONCE: usize = 64;
/// The role that `account.yaml` makes.
const USUAL_ROLE: &str = "unsnag";

pub(crate) struct Accounts {
    pub scope: ScopeSpec,
    /// Where they are signed in to. Not every account has enabled the region that is asked for.
    pub home: String,
    platform: Platform,
    sign_ins: SignIns,
}

impl Accounts {
    pub(crate) async fn of(scope: &ScopeSpec, only_region: Option<&str>, context: &Context<'_>) -> Self {
        let usual = usual_region(&context.platform.environment, scope.options.profile.as_deref()).await;
        let in_partition = |usual: &&str| only_region.is_none_or(|it| Api::Iam.home(it) == Api::Iam.home(usual));
        let home = usual.as_deref().filter(in_partition).or(only_region).unwrap_or(USUAL_REGION).to_owned();
        Self { scope: scope.clone(), home, platform: context.platform.clone(), sign_ins: context.sign_ins.clone() }
    }

    pub(crate) fn is_organization(&self) -> bool {
        self.scope.root.starts_with(ORGANIZATION)
    }

    /// The only account, or the one from which the organisation is listed.
    pub(crate) async fn first(&self) -> Result<Arc<SignedIn>, CloudError> {
        let (options, home) = (&self.scope.options, &self.home);
        match self.scope.root.split_once('/') {
            Some((ORGANIZATION, _)) => self.sign_in(home, &ScopeOptions { role: None, ..options.clone() }).await,
            Some((account, _)) => self.sign_in(&format!("{account}/{home}"), options).await,
            None => self.sign_in(home, options).await,
        }
    }

    pub(crate) async fn member(&self, account: &str) -> Result<Arc<SignedIn>, CloudError> {
        let there = self.scope_in(&*self.first().await?, account, &self.home);
        self.sign_in(&there.root, &there.options).await
    }

    pub(crate) fn scope_in(&self, first: &SignedIn, account: &str, region: &str) -> ScopeSpec {
        let own = &self.scope.options;
        let role = match own.role.as_deref() {
            role if !self.is_organization() => role.map(str::to_owned),
            _ if account == first.caller.account => None,
            name => Some(format!("arn:{}:iam::{account}:role/{}", first.partition(), name.unwrap_or(USUAL_ROLE))),
        };
        let options = ScopeOptions {
            profile: own.profile.clone(),
            external_id: own.external_id.clone().filter(|_| role.is_some()),
            role,
            found_in: self.is_organization().then(|| Box::new(self.scope.clone())),
            ..ScopeOptions::default()
        };
        ScopeSpec { cloud: CLOUD, root: format!("{account}/{region}"), options }
    }

    async fn sign_in(&self, root: &str, options: &ScopeOptions) -> Result<Arc<SignedIn>, CloudError> {
        let place = AccountRegion::of(root, options).map_err(|why| CloudError::new(ErrorKind::Permanent, why))?;
        SignedIn::to(&place, &self.platform, &self.sign_ins).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Account {
    id: String,
    state: Option<String>,
    /// What `state` replaces.
    status: Option<String>,
}

impl Account {
    fn is_usable(&self) -> bool {
        let state = self.state.as_deref().or(self.status.as_deref());
        is_account(&self.id) && !matches!(state, Some("SUSPENDED" | "CLOSED" | "PENDING_ACTIVATION"))
    }
}

impl SignedIn {
    pub(crate) async fn members(&self) -> Result<Vec<String>, CloudError> {
        self.members.get_or_try_init(|| self.list_members()).await.cloned()
    }

    async fn list_members(&self) -> Result<Vec<String>, CloudError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Page {
            accounts: Vec<Account>,
            next_token: Option<String>,
        }
        let (mut all, mut pages) = (Vec::new(), Pages::default());
        loop {
            let input = pages.token().map_or(json!({}), |token| json!({"NextToken": token}));
            let page: Page = self.client.invoke(Api::Organizations, "ListAccounts", &input).await.map_err(advised)?;
            all.extend(page.accounts.into_iter().filter(Account::is_usable).map(|it| it.id));
            if !pages.advance(page.next_token.as_deref())? {
                all.sort();
                return Ok(all);
            }
        }
    }

    pub(crate) async fn has_member(&self, account: &str) -> Result<bool, CloudError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Answer {
            account: Account,
        }
        let answer = self.client.invoke(Api::Organizations, "DescribeAccount", &json!({"AccountId": account})).await;
        Ok(found(answer).map_err(advised)?.is_some_and(|it: Answer| it.account.is_usable()))
    }

    pub(crate) async fn enabled_regions(&self, asked_in: &str) -> Result<Vec<String>, CloudError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Region {
            region_name: String,
        }
        let all: Vec<Region> = self.client_in(asked_in)?.list(Api::Ec2.ask("DescribeRegions")).await?;
        let mut names = Vec::from_iter(all.into_iter().map(|it| it.region_name));
        names.sort();
        Ok(names)
    }
}

fn advised(error: CloudError) -> CloudError {
    match error.hint.clone() {
        Some(hint) => error.with_hint(format!("{hint}, in the management account or a delegated administrator")),
        None => error,
    }
}
