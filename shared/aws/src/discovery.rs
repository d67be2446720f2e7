//! The enabled regions of an account, and the accounts of an organisation.

use futures::{StreamExt, stream};
use unsnag_cloud::CloudError;
use unsnag_provider::{ALL_REGIONS, Context, Discovery, Error, ScopeOptions, ScopeSpec};

use crate::accounts::{ACCOUNTS_AT_ONCE, Accounts, ORGANIZATION, USUAL_REGION};
use crate::place::{is_account, is_region};
use crate::{AccountRegion, CLOUD};

fn parts(root: &str) -> (Option<&str>, &str) {
    root.split_once('/').map_or((None, root), |(account, region)| (Some(account), region))
}

pub(crate) fn is_needed(root: &str) -> bool {
    matches!(parts(root), (Some(ORGANIZATION), _) | (_, ALL_REGIONS))
}

/// Whether it may find that region.
pub(crate) fn spans(root: &str, region: &str) -> bool {
    root.rsplit('/').next().is_some_and(|own| own == ALL_REGIONS || own == region)
}

/// Nothing if it names one account and one region.
pub(crate) fn scope(written: &str, options: &ScopeOptions) -> Result<Option<ScopeSpec>, String> {
    let written = written.trim().to_ascii_lowercase();
    if !options.organization && !is_needed(&written) {
        return Ok(None);
    }
    let member = written.strip_prefix(&format!("{ORGANIZATION}/"));
    let (is_organization, (account, region)) =
        (options.organization || member.is_some(), parts(member.unwrap_or(&written)));
    let some_region = if region == ALL_REGIONS { USUAL_REGION } else { region };
    let some_place = account.map_or(some_region.to_owned(), |account| format!("{account}/{some_region}"));
    let role = options.role.as_deref().map(str::trim);
    let is_name =
        |it: &str| !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric() || "+=,.@_-/".contains(it));
    if is_organization && role.is_some_and(|role| !is_name(role)) {
        return Err("for an organisation, give the role's name in place of its ARN".to_owned());
    }
    let place =
        if is_organization { AccountRegion::new(&some_place) } else { AccountRegion::of(&some_place, options) }?;
    let root = [is_organization.then_some(ORGANIZATION), place.account(), Some(region)];
    let root = Vec::from_iter(root.into_iter().flatten()).join("/");
    let exclude = options.exclude.iter().map(|entry| excluded(entry)).collect::<Result<_, _>>()?;
    let (profile, external_id) = (options.profile.clone(), options.external_id.clone());
    let options = ScopeOptions { profile, role: role.map(str::to_owned), external_id, exclude, ..Default::default() };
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
    let (only_member, regions) = match parts(&scope.root) {
        (Some(ORGANIZATION), rest) => parts(rest),
        (_, regions) => (None, regions),
    };
    let (around_account, around_region) = around.map(parts).unzip();
    let mut discovery = Discovery::default();
    if around_region.is_some_and(|region| !spans(&scope.root, region)) {
        return Ok(discovery);
    }
    let all = Accounts::of(scope, around_region.or((regions != ALL_REGIONS).then_some(regions)), context).await;
    let first = all.first().await?;
    let own = first.caller.account.as_str();
    let mut accounts = match around_account.map(|it| it.unwrap_or(own)).or(only_member) {
        Some(account) if account == own || all.is_organization() && first.has_member(account).await? => {
            vec![account.to_owned()]
        }
        Some(_) => Vec::new(),
        None if all.is_organization() => first.members().await?,
        None => vec![own.to_owned()],
    };
    accounts.retain(|account| only_member.is_none_or(|only| only == account) && !discovery.excludes(scope, &[account]));

    let regions_of = async |account: &str| match around_region {
        Some(region) => Ok::<_, CloudError>(vec![region.to_owned()]),
        None => all.member(account).await?.enabled_regions(&all.home).await,
    };
    let lists = Vec::from_iter(accounts.iter().map(|account| regions_of(account)));
    let lists: Vec<_> = stream::iter(lists).buffered(ACCOUNTS_AT_ONCE).collect().await;
    for (account, list) in accounts.iter().zip(lists) {
        let regions = list.unwrap_or_else(|error| {
            discovery.gaps.push(error.into_gap(format!("account {account}")));
            Vec::new()
        });
        for region in regions.iter().filter(|region| spans(&scope.root, region)) {
            let found = all.scope_in(&first, account, region);
            if !discovery.excludes(scope, &[region, &found.root]) {
                discovery.scopes.push(found);
            }
        }
    }
    Ok(discovery)
}
