//! Gives the vendor's command for each step of an order that unsnag would not take itself.

use std::collections::HashMap;

use unsnag_cloud::text;
use unsnag_core::{MoveKind, Verdict};
use unsnag_engine::{Report, Survey};
use unsnag_terraform::{CloudId, Context};

use crate::providers::IDS;

pub(super) fn report_with_commands(survey: &Survey) -> Report {
    let mut report = survey.report();
    let region = report.scopes.first().and_then(|scope| scope.region.as_deref());
    // With a role, the profile is of another account.
    let profile = survey.argument("--profile").filter(|_| survey.argument("--role").is_none());
    for blocked in &mut report.blocked {
        let holders: HashMap<_, _> = blocked.holders.iter().map(|holder| (&holder.id, holder)).collect();
        let mut deleted = blocked
            .moves
            .iter()
            .filter(|step| step.action == MoveKind::Delete)
            .filter_map(|step| holders.get(&step.id));
        // These go only with something that was not found.
        let is_a_part = |id: CloudId, kind: &str| {
            id.traits().advice_as_holder.is_some() || id.traits().plain_kind.is_some_and(|plain| plain != kind)
        };
        if deleted.any(|holder| IDS.parse(holder.id.as_str()).is_some_and(|id| is_a_part(id, &holder.kind))) {
            blocked.order_is_complete = false;
        }
        // Nobody should be handed the command that ends a machine, only to free its security group.
        if !IDS.parse(blocked.id.as_str()).is_some_and(|id| id.traits().takes_its_holders_along) {
            for (step, command) in blocked.moves.iter_mut().zip(&mut blocked.commands) {
                let may_stay =
                    holders.get(&step.id).is_some_and(|it| it.verdict == Verdict::Kept && !is_rule(&it.kind));
                if may_stay && step.action == MoveKind::Delete {
                    (step.advised, *command) = (false, None);
                }
            }
        }
        let steps = blocked.moves.iter().zip(&mut blocked.commands);
        for (step, command) in steps.filter(|(step, command)| step.advised && command.is_none()) {
            let holder = holders.get(&step.id);
            let context = Context {
                kind: holder.map_or(&blocked.kind, |it| &it.kind),
                holds: holder.map(|it| it.holds.as_str()).or(blocked.network.as_deref()),
                part_of: holder.and_then(|it| Some(it.part_of.as_ref()?.as_str())),
                region,
                profile,
            };
            *command = command_line(step.id.as_str(), context).filter(|_| step.action == MoveKind::Delete);
        }
    }
    report
}

fn is_rule(kind: &str) -> bool {
    matches!(kind, "security-group-rule" | "route-rule")
}

pub(super) fn command_line(id: &str, context: Context<'_>) -> Option<String> {
    let (commands, operator) = IDS.removal(id, context)?;
    Some(commands.iter().map(text::command).collect::<Vec<_>>().join(&format!(" {operator} ")))
}
