//! Narrows a run to the chains that the operator selected.

use std::collections::{BTreeSet, HashSet};

use super::chains::Chains;
use super::context::PlanningContext;
use super::ownership::Owners;
use crate::{Failure, Resource};

/// For each resource, whether it heads a selected chain.
pub(super) fn heads<'a>(context: PlanningContext<'a>, owners: &Owners<'a>, chains: &Chains) -> Vec<bool> {
    let (resources, selection) = (&context.inventory.resources, &context.plan_request.selection);
    let named = resources.iter().enumerate().filter(|(_, it)| is_named(&selection.only, it));
    // Naming a shared part must not bring in a chain by chance.
    let named: HashSet<usize> = named.map(|(at, _)| if chains.is_shared[at] { at } else { chains.head[at] }).collect();
    let is_selected = |(at, resource): (usize, &'a Resource)| {
        let is_wanted = if selection.only.is_empty() { chains.head[at] == at } else { named.contains(&at) };
        is_wanted && fits(context, owners, resource, &resource.kind)
    };
    resources.iter().enumerate().map(is_selected).collect()
}

pub(super) fn has_failure<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    host: &'a Resource,
    failure: &Failure,
) -> bool {
    let only = &context.plan_request.selection.only;
    let mut names = failure.aliases.iter().map(String::as_str).chain([failure.subject.as_str()]);
    (only.is_empty() || is_named(only, host) || names.any(|name| only.contains(name)))
        && fits(context, owners, host, &failure.kind)
}

fn is_named(only: &BTreeSet<String>, resource: &Resource) -> bool {
    only.contains(resource.id.as_str()) || only.contains(resource.name.as_str())
}

fn fits<'a>(context: PlanningContext<'a>, owners: &Owners<'a>, head: &'a Resource, kind: &str) -> bool {
    let selection = &context.plan_request.selection;
    let any =
        |words: &BTreeSet<String>, fits: &dyn Fn(&str) -> bool| words.is_empty() || words.iter().any(|it| fits(it));
    // A network may be named by the end of its path.
    let is_network = |network: &str, word: &str| network == word || network.rsplit('/').next() == Some(word);
    let is_old = |age| head.created.is_some_and(|created| context.now.duration_since(created) >= age);
    any(&selection.kinds, &|word| word.eq_ignore_ascii_case(kind))
        && any(&selection.clusters, &|word| owners.shown_under(head).is_some_and(|id| owners.answers_to(id, word)))
        && any(&selection.networks, &|word| head.network.as_deref().is_some_and(|it| is_network(it, word)))
        && selection.older_than.is_none_or(is_old)
}
