//! What a Terraform plan says about each holder of what it deletes, and so which deletions will be refused.

use std::collections::HashSet;

use unsnag_core::{Blockage, Owner, Relation, Verdict};
use unsnag_engine::{BlockedReport, Forecast, HolderReport, Outlook, Report};
use unsnag_terraform::{Action, Instance};

use crate::providers::{IDS, is_traced};
use crate::terraform_plan::{TerraformPlan, is_deleted};

const DELETE_SERVICES_FIRST: &str = "Delete the cluster's LoadBalancer Services and Ingresses before the cluster, and \
    wait for what they made to go: make them depend on the cluster, and put `unsnag wait` or `unsnag run` after them";

/// What becomes of one holder when the plan is applied.
enum Fate<'a> {
    Goes,
    /// The plan updates it, but Terraform deletes first.
    LetsGoTooLate(&'a Instance),
    /// It goes if its controller gets to it in time.
    MayLeak,
    MayGoWith(&'a Instance),
    Leftover,
    Stays(Option<&'a Instance>),
}

impl TerraformPlan {
    /// Whether the plan ends with the resource deleted and each of its holders updated to do without it.
    pub fn releases(&self, blocked: &BlockedReport) -> bool {
        let Some(target) = self.instance(blocked.id.as_str()).filter(|it| is_deleted(it)) else { return false };
        // Some types only borrow the id of the resource that they configure.
        let is_the_resource = target.kind.replace('_', "-").ends_with(&blocked.kind);
        let mut holders = blocked.holders.iter().filter(|holder| holder.depth == 1).peekable();
        is_the_resource
            && holders.peek().is_some()
            && holders.all(|holder| matches!(self.fate(target, blocked, holder), Fate::LetsGoTooLate(_)))
    }

    fn fate<'a>(&'a self, target: &Instance, blocked: &BlockedReport, holder: &HolderReport) -> Fate<'a> {
        let id = blocked.id.as_str();
        let managed = self.instance(holder.id.as_str()).or_else(|| self.instance(holder.part_of.as_ref()?.as_str()));
        let managed = managed.or_else(|| self.maker(blocked, holder));
        let deletes_cluster = |owner: &Owner| {
            let mut names = owner.cluster_id.iter().map(|id| id.as_str()).chain(owner.cluster.as_deref());
            names.any(|name| self.deleted_clusters.contains(name))
        };
        match (managed, &holder.owner) {
            (Some(it), _) if is_deleted(it) => Fate::Goes,
            (Some(it), _) if it.actions == [Action::Update] && it.uses.contains(id) && !it.will_use.contains(id) => {
                if target.actions == [Action::Create, Action::Delete] {
                    Fate::Goes
                } else {
                    Fate::LetsGoTooLate(it)
                }
            }
            (Some(it), _) => Fate::Stays(Some(it)),
            (None, Some(_)) if holder.verdict != Verdict::Kept => Fate::Leftover,
            (None, Some(owner)) if deletes_cluster(owner) && owner.workload.is_none() => Fate::Goes,
            (None, Some(owner)) if deletes_cluster(owner) || self.deletes_workloads && owner.workload.is_some() => {
                Fate::MayLeak
            }
            (None, _) if blocked.status == Blockage::Clearing => Fate::MayLeak,
            (None, Some(_)) => Fate::Stays(None),
            (None, None) => self.unseen_user(blocked).map_or(Fate::Stays(None), Fate::MayGoWith),
        }
    }

    /// Whether Terraform has a security group's rules as resources of their own, which it deletes first.
    fn deletes_rules_of(&self, group: &BlockedReport) -> bool {
        let users = self.deleted_users.get(group.id.as_str());
        users.into_iter().flatten().any(|&at| self.instances[at].kind.ends_with("_rule"))
    }

    /// For a holder that has no id of its own.
    fn maker(&self, held: &BlockedReport, holder: &HolderReport) -> Option<&Instance> {
        let makes_it = |user: &&Instance| {
            IDS.of_type(&user.kind).is_some_and(|it| it.makes(&user.kind, &user.recorded, &holder.kind, &holder.name))
        };
        self.deleted_users.get(held.id.as_str())?.iter().map(|&at| &self.instances[at]).find(makes_it)
    }

    /// Something that the plan deletes and that names the resource, but is not among its holders under its own id.
    fn unseen_user(&self, blocked: &BlockedReport) -> Option<&Instance> {
        let is_seen = |id: &str| {
            let mut holders = blocked.holders.iter().flat_map(|it| it.part_of.iter().chain([&it.id]));
            id == blocked.id.as_str() || holders.any(|holder| holder.as_str() == id)
        };
        let mut users = self.deleted_users.get(blocked.id.as_str())?.iter().map(|&at| &self.instances[at]);
        users.find(|user| !user.recorded.text("id").is_some_and(is_seen))
    }

    /// Nothing if the deletion will pass.
    pub fn forecast(&self, blocked: &BlockedReport) -> Option<Forecast> {
        let target = self.instance(blocked.id.as_str())?;
        let mut worries = Vec::new();
        // What holds a holder that goes is in the way too, unless that holder gets a forecast of its own.
        let mut going = HashSet::from([&blocked.id]);
        for holder in blocked.holders.iter().filter(|it| it.relation == Some(Relation::Blocks) || it.kind == "resource")
        {
            if !going.contains(&holder.holds) {
                continue;
            }
            let name = format!("{} {}", holder.kind, holder.name);
            worries.push(match self.fate(target, blocked, holder) {
                Fate::Goes if holder.mutual && !self.deletes_rules_of(blocked) => (
                    Outlook::AtRisk,
                    format!("{name} names it, and one of its own rules names that group, so neither can go first"),
                    Some(format!("Set `revoke_rules_on_delete = true` on {}, and apply that first", target.address)),
                ),
                Fate::Goes => {
                    let id = IDS.parse(holder.id.as_str());
                    going.extend((!id.is_some_and(|id| self.deletes(&id.id) && is_traced(&id))).then_some(&holder.id));
                    continue;
                }
                Fate::LetsGoTooLate(user) => (
                    Outlook::Refused,
                    format!("Terraform deletes it before it updates {}", user.address),
                    Some(ordering_mend(target, user)),
                ),
                Fate::MayLeak => (
                    Outlook::AtRisk,
                    format!("{name} is not Terraform's, and may not have gone by then"),
                    holder.owner.as_ref().map(|_| DELETE_SERVICES_FIRST.to_owned()),
                ),
                Fate::MayGoWith(user) => {
                    (Outlook::AtRisk, format!("{name} stays, unless it is part of {}", user.address), None)
                }
                Fate::Leftover => (
                    Outlook::Refused,
                    format!("{name} is a leftover that Terraform does not know"),
                    Some(DELETE_SERVICES_FIRST.to_owned()),
                ),
                Fate::Stays(Some(user)) => (
                    Outlook::Refused,
                    format!("{} stays, and still uses it", user.address),
                    Some(format!("Take {} out of {} too", target.address, user.address)),
                ),
                Fate::Stays(None) => (Outlook::Refused, format!("{name} uses it, and is not in this plan"), None),
            });
        }
        if blocked.status == Blockage::Held && blocked.holders.is_empty() {
            let hint = format!("Turn the deletion protection of {} off, and apply that first", target.address);
            worries.push((Outlook::Refused, "The cloud protects it from deletion".to_owned(), Some(hint)));
        }
        if is_unread(blocked) {
            worries.push((Outlook::AtRisk, "Not all that may hold it could be read".to_owned(), None));
        }
        let outlook = worries.iter().map(|(outlook, ..)| *outlook).max()?;
        let (causes, hints): (Vec<_>, Vec<_>) = worries.into_iter().map(|(_, cause, hint)| (cause, hint)).unzip();
        let mut said = HashSet::new();
        let mends = hints.into_iter().flatten().filter(|hint| said.insert(hint.clone())).collect();
        Some(Forecast { address: target.address.clone(), outlook, causes, mends })
    }

    /// Leaves in the report only the deletions that may be refused, and the findings behind those that will be.
    pub fn foresee(&self, report: &mut Report) {
        report.blocked.retain(|blocked| !blocked.is_clear());
        report.blocked.iter_mut().for_each(|blocked| blocked.forecast = self.forecast(blocked));
        report.blocked.retain(|blocked| blocked.forecast.is_some());
        report.blocked.iter_mut().for_each(|blocked| blocked.unresolved = is_unread(blocked));
        let refused = report.blocked.iter().filter(|it| it.will_be_refused());
        let involved = refused.flat_map(|it| it.holders.iter().map(|holder| &holder.id).chain([&it.id]));
        let involved: HashSet<_> = involved.chain(report.steps.iter().map(|step| &step.finding)).collect();
        report.findings.retain(|finding| involved.contains(&finding.id));
    }

    /// A stand-in is a copy, so it launches from the image of the configuration that it stands in for.
    pub fn warnings(&self, report: &Report) -> Vec<String> {
        let repointed =
            report.blocked.iter().filter(|it| self.releases(it)).filter_map(|it| self.instance(it.id.as_str()));
        let pairs = repointed.flat_map(|old| old.uses.iter().filter_map(move |id| Some((old, self.instance(id)?))));
        let warn = |(old, image): (&Instance, &Instance)| {
            format!(
                "this plan also deletes {}, the image that a stand-in for {} would use. Until the apply has ended, \
                 its pools could launch no instance",
                image.address, old.address
            )
        };
        pairs.filter(|(_, used)| used.kind.ends_with("_image") && is_deleted(used)).map(warn).collect()
    }
}

fn is_unread(blocked: &BlockedReport) -> bool {
    blocked.unread.is_some() || blocked.status == Blockage::Unknown && !blocked.is_clear()
}

fn ordering_mend(target: &Instance, user: &Instance) -> String {
    let (target, user, replaced) = (&target.address, &user.address, target.actions.contains(&Action::Create));
    let flag = "`lifecycle { create_before_destroy = true }`";
    match replaced {
        true => format!("Add {flag} to {target}, so that {user} moves to its replacement before it goes"),
        // Terraform reads the flag from the state when the resource has left the configuration.
        false => format!(
            "Give {target} {flag} and apply that while it still exists: Terraform then updates {user} before it \
             deletes. Or take it out of {user} in one apply, and delete it in the next"
        ),
    }
}
