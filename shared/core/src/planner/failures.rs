//! Safety rules 3 and 9 for work that was accepted and then failed.

use super::context::PlanningContext;
use super::graph::Graph;
use super::intents::{Intents, unchanged_since};
use super::judgement::goes;
use super::ownership::Owners;
use super::{Judgement, Treatment, findings, selection};
use crate::{Action, Cause, Failure, Finding, Permission, Plan, Protection, Reason, Resource, Rule, Step, Verdict};

/// What the failure alone argues for; nothing while it may still end by itself.
fn judge(context: PlanningContext<'_>, failure: &Failure) -> Option<Judgement> {
    let account = failure.account.clone();
    let wanted =
        context.policy.rules.contains(&Rule::RetryFailedRequests) && failure.at.is_some_and(|at| context.is_fresh(at));
    let judgement = match failure.cause {
        Cause::Running if context.running_until(failure.at?, context.policy.hang_limit).is_some() => return None,
        Cause::Running => Judgement::report(Verdict::Suspect, Reason::Hanging { account: account.into() }),
        Cause::Overtaken => Judgement::keep(Reason::Overtaken { account: account.into() }),
        Cause::Lasting => Judgement::remove(Verdict::Suspect, Reason::LastingFailure { account: account.into() }),
        Cause::Passing if failure.retry.is_some() && wanted => {
            Judgement::remove(Verdict::Stuck, Reason::FreshFailure { account: account.into() })
        }
        Cause::Passing if failure.retry.is_some() => {
            Judgement::remove(Verdict::Suspect, Reason::StaleFailure { account: account.into() })
        }
        Cause::Passing | Cause::Unclear => {
            Judgement::remove(Verdict::Suspect, Reason::UnclearFailure { account: account.into() })
        }
    };
    Some(Judgement { advice: failure.advice.clone().into(), ..judgement })
}

/// Adds a failed deletion of the resource itself to what its owner's state says.
pub(super) fn weigh_failed_deletion(
    context: PlanningContext<'_>,
    resource: &Resource,
    failure: &Failure,
    by_owner: &mut Judgement,
) {
    let Some(mut by_failure) = judge(context, failure).filter(|it| it.treatment == Treatment::Remove) else { return };
    let owner_may_be_alive = matches!(
        by_owner.reason,
        Reason::ServicesUnread { .. }
            | Reason::SavedListOnly { .. }
            | Reason::DeclaredOnly { .. }
            | Reason::Namesakes { .. }
            | Reason::Replaced { .. }
            | Reason::Unwanted { .. }
            | Reason::ClusterUnproven { .. }
            | Reason::MayBeLiving { .. }
            | Reason::Successor { .. }
            | Reason::NoSuccessor { .. }
            | Reason::Unmarked { unread_clusters: 1.. }
    );
    if owner_may_be_alive || failure.at.is_some_and(|at| !unchanged_since(resource, at)) {
        by_failure.doubt(Reason::StaleFailure { account: failure.account.as_str().into() });
    }
    let owner_has_the_last_word = match by_owner.reason {
        Reason::WorkloadAlive { .. } | Reason::WorkloadTerminating { .. } | Reason::BehindGap { .. } => true,
        _ => by_owner.verdict == Verdict::Orphaned && by_owner.hold.is_none() && failure.cause != Cause::Lasting,
    };
    if owner_has_the_last_word {
        by_owner.advice.push(failure.account.clone());
    } else {
        by_owner.overrule(by_failure);
    }
}

/// Adds the findings and steps for failed work on the parts of resources that stay.
pub(super) fn add_for_parts<'a>(
    context: PlanningContext<'a>,
    graph: &Graph<'_>,
    owners: &Owners<'a>,
    intents: &Intents<'_>,
    in_focus: &[bool],
    judgements: &[Judgement],
    plan: &mut Plan,
) {
    for failure in context.inventory.failures.iter().filter(|failure| failure.subject != failure.host) {
        let Some(position) = graph.position(&failure.host).filter(|&at| in_focus[at]) else { continue };
        if goes(&judgements[position]) && judgements[position].verdict != Verdict::Suspect {
            continue;
        }
        let host = &context.inventory.resources[position];
        if !selection::has_failure(context, owners, host, failure) {
            continue;
        }
        let Some(mut judgement) = judge(context, failure) else {
            plan.look_again.extend(context.soon().map(|at| (failure.subject.clone(), at)));
            continue;
        };
        guard(context, host, failure, &mut judgement);
        plan.look_again.extend(judgement.look_again.map(|at| (failure.subject.clone(), at)));
        if let Some(retry) = failure.retry.as_ref().filter(|_| judgement.treatment == Treatment::Remove) {
            let mut names = failure.aliases.iter().map(String::as_str).chain([failure.subject.as_str()]);
            plan.steps.push(Step {
                remedy: retry.clone(),
                after: Vec::new(),
                finding: failure.subject.clone(),
                verdict: judgement.verdict,
                approved: names.any(|name| intents.approves_work(name, host)),
                is_part: false,
                chain: host.identity(),
                target_busy: host.busy_since.is_some(),
                attachments: Vec::new(),
                permission: Permission::Withheld,
            });
        }
        plan.findings.push(Finding {
            id: failure.subject.clone(),
            aliases: failure.aliases.clone().into(),
            kind: failure.kind.as_str().into(),
            name: failure.name.as_str().into(),
            chain: failure.subject.clone(),
            created: failure.at,
            monthly_usd: 0.0,
            advice: judgement.advice.clone(),
            ..findings::describe(owners, host, &judgement)
        });
    }
}

fn guard(context: PlanningContext<'_>, host: &Resource, failure: &Failure, judgement: &mut Judgement) {
    let Some(retry) = failure.retry.as_ref().filter(|_| judgement.treatment == Treatment::Remove) else { return };
    let listed = context.keep.fits([failure.subject.as_str(), &failure.name]);
    // A part is no older than its host.
    let of_age = host.created.and_then(|born| context.too_young_until(born));
    if let Some(protection) = context.untouchable(host).or(listed.then_some(Protection::KeepList)) {
        judgement.overrule(Judgement::keep(Reason::Protected(protection)));
    } else if let Some(why) = &host.unread {
        judgement.overrule(Judgement::keep(Reason::BehindGap { why: why.as_str().into() }));
    } else if let Some(of_age) = of_age.filter(|_| retry.action == Action::Delete) {
        super::judgement::too_young(of_age, judgement);
        judgement.defer();
    } else if context.gave_up_on(&retry.key()) {
        judgement.doubt(Reason::GaveUp);
    }
}
