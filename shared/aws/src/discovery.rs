//! The enabled regions of an account, and the accounts of an organisation.

use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, Pages};
use unsnag_provider::{ALL_REGIONS, Context, Discovery, Error, ScopeOptions, ScopeSpec};

use crate::auth::{SignedIn, usual_region};
use crate::place::{is_account, is_region};
use crate::wire::Api;
use crate::{AccountRegion, CLOUD};

/// In a root, in place of the account.
const ORGANIZATION: &str = "organization";
/// The role that `account.yaml` makes.
const USUAL_ROLE: &str = "unsnag";
/// Every account of the commercial partition has it.
const USUAL_REGION: &str = "us-east-1";
const ACCOUNTS_AT_ONCE: usize = 16;

fn parts(root: &str) -> (Option<&str>, &str) {
    root.split_once('/').map_or((None, root), |(account, region)| (Some(account), region))
}

pub(crate) fn is_needed(root: &str) -> bool {
    matches!(parts(root), (Some(ORGANIZATION), _) | (_, ALL_REGIONS))
}

/// Whether it may find that region.
pub(crate) fn spans(root: &str, region: &str) -> bool {
    [ALL_REGIONS, region].contains(&parts(root).1)
}

/// Nothing if it names one account and one region.
pub(crate) fn scope(written: &str, options: &ScopeOptions) -> Result<Option<ScopeSpec>, String> {
    let written = written.trim().to_ascii_lowercase();
    if !options.organization && !is_needed(&written) {
        return Ok(None);
    }
    let (account, region) = parts(&written);
    let some_region = if region == ALL_REGIONS { USUAL_REGION } else { region };
    let role = options.role.as_deref().map(str::trim);
    let account = if options.organization || account == Some(ORGANIZATION) {
        AccountRegion::new(some_region)?;
        let is_name =
            |it: &str| !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric() || "+=,.@_-/".contains(it));
        match (account, role) {
            (Some(account), _) if account != ORGANIZATION => {
                Err("for an organisation, give the region alone, or `all`")?
            }
            (_, Some(role)) if !is_name(role) => Err("for an organisation, give the role's name in place of its ARN")?,
            _ => Some(ORGANIZATION.to_owned()),
        }
    } else {
        let in_one_region = account.map_or(some_region.to_owned(), |account| format!("{account}/{some_region}"));
        AccountRegion::of(&in_one_region, options)?.account().map(str::to_owned)
    };
    let exclude = options.exclude.iter().map(|entry| excluded(entry)).collect::<Result<_, _>>()?;
    let (profile, external_id) = (options.profile.clone(), options.external_id.clone());
    let options = ScopeOptions { profile, role: role.map(str::to_owned), external_id, exclude, ..Default::default() };
    let root = account.map_or(region.to_owned(), |account| format!("{account}/{region}"));
    Ok(Some(ScopeSpec { cloud: CLOUD, root, options }))
}

/// The console writes an account as `1111-2222-3333`.
fn excluded(written: &str) -> Result<String, String> {
    let entry = written.trim().to_ascii_lowercase();
    let (account, region) = parts(&entry);
    match (account.unwrap_or(region).replace('-', ""), account) {
        (digits, None) if is_account(&digits) => Ok(digits),
        (digits, Some(_)) if is_account(&digits) && region == ALL_REGIONS => Ok(digits),
        (digits, Some(_)) if is_account(&digits) && is_region(region) => Ok(format!("{digits}/{region}")),
        (_, None) if is_region(region) => Ok(entry),
        _ => Err(format!("`exclude` takes accounts' ids, regions and ACCOUNT/REGION, and {written:?} is none")),
    }
}

pub(crate) async fn discover(
    scope: &ScopeSpec,
    around: Option<&str>,
    context: &Context<'_>,
) -> Result<Discovery, Error> {
    let (account, regions) = parts(&scope.root);
    let (around_account, around_region) = around.map(parts).unzip();
    let mut discovery = Discovery::default();
    if around_region.is_some_and(|region| !spans(&scope.root, region)) {
        return Ok(discovery);
    }
    let only_region = around_region.or((regions != ALL_REGIONS).then_some(regions));
    let usual = usual_region(&context.platform.environment, scope.options.profile.as_deref()).await;
    // Not every account has enabled the region that is asked for.
    let in_partition = |usual: &&str| only_region.is_none_or(|it| Api::Iam.home(it) == Api::Iam.home(usual));
    let home = usual.as_deref().filter(in_partition).or(only_region).unwrap_or(USUAL_REGION);
    let in_account = |account: &str, region: &str, role: Option<String>| {
        let external_id = scope.options.external_id.clone().filter(|_| role.is_some());
        let options = ScopeOptions { role, external_id, exclude: Vec::new(), ..scope.options.clone() };
        ScopeSpec { cloud: CLOUD, root: format!("{account}/{region}"), options }
    };

    let is_organization = account == Some(ORGANIZATION);
    let first = match account {
        Some(ORGANIZATION) => AccountRegion::of(home, &ScopeOptions { role: None, ..scope.options.clone() }),
        Some(account) => AccountRegion::of(&format!("{account}/{home}"), &scope.options),
        None => AccountRegion::of(home, &scope.options),
    };
    let first = SignedIn::to(&first.map_err(Error::Setup)?, context).await?;
    let own = first.caller.account.as_str();
    let mut accounts = match around_account.map(|it| it.unwrap_or(own)) {
        Some(account) if account == own || is_organization && first.has_member(account).await? => {
            vec![account.to_owned()]
        }
        Some(_) => Vec::new(),
        None if is_organization => first.members().await?,
        None => vec![own.to_owned()],
    };
    accounts.retain(|account| !discovery.excludes(scope, &[account]));

    let role_in = |account: &str| match scope.options.role.as_deref() {
        role if !is_organization => role.map(str::to_owned),
        _ if account == own => None,
        name => Some(format!("arn:{}:iam::{account}:role/{}", first.partition(), name.unwrap_or(USUAL_ROLE))),
    };
    let regions_of = async |account: &str| match around_region {
        Some(region) => Ok(vec![region.to_owned()]),
        None => {
            let there = in_account(account, home, role_in(account));
            let place = AccountRegion::of(&there.root, &there.options).map_err(Error::Setup)?;
            Ok::<_, Error>(SignedIn::to(&place, context).await?.enabled_regions(place.region()).await?)
        }
    };
    let lists = Vec::from_iter(accounts.iter().map(|account| regions_of(account)));
    let lists: Vec<_> = stream::iter(lists).buffered(ACCOUNTS_AT_ONCE).collect().await;
    for (account, list) in accounts.iter().zip(lists) {
        let regions = match list {
            Ok(regions) => regions,
            Err(Error::Cloud(error)) => {
                discovery.gaps.push(error.into_gap(format!("account {account}")));
                continue;
            }
            Err(error) => return Err(error),
        };
        for region in regions.iter().filter(|region| spans(&scope.root, region)) {
            let found = in_account(account, region, role_in(account));
            if !discovery.excludes(scope, &[region, &found.root]) {
                discovery.scopes.push(found);
            }
        }
    }
    Ok(discovery)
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
    async fn members(&self) -> Result<Vec<String>, CloudError> {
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

    async fn has_member(&self, account: &str) -> Result<bool, CloudError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Answer {
            account: Account,
        }
        let answer = self.client.invoke(Api::Organizations, "DescribeAccount", &json!({"AccountId": account})).await;
        Ok(found(answer).map_err(advised)?.is_some_and(|it: Answer| it.account.is_usable()))
    }

    async fn enabled_regions(&self, asked_in: &str) -> Result<Vec<String>, CloudError> {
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
