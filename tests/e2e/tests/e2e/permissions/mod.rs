//! Runs each incident under the policies of a deployment, which the simulator enforces from its own tables.
//!
//! The policies are made from `infra/permissions.csv`. The interop tests run this again with those that the modules
//! and templates render, in the file that `UNSNAG_RENDERED_POLICIES` names.

mod aws;
mod discovery;
mod gcp;
mod generated;
mod oci;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use unsnag_e2e::{Reading, Rig};
use unsnag_engine::Status;
use unsnag_sim::{Call, Grant, Service};

use self::table::Table;

/// An incident's Terraform plan, if it has one, beside its configuration.
const PLAN: &str = "plan.json";

/// This tier has a test of its own.
const DISCOVERY: &str = "discovery";

struct Incident {
    name: String,
    rig: Rig,
    payload: Value,
    /// The tier of rights that it needs. Any but `fix` is also the rule that allows the change.
    tier: &'static str,
}

impl Incident {
    fn new(name: &str, mut rig: Rig, payload: Value) -> Self {
        rig.mark();
        Self { name: name.into(), rig, payload, tier: "fix" }
    }

    fn needing(self, tier: &'static str) -> Self {
        Self { tier, ..self }
    }

    /// Those that the product does without are left out: reading every ConfigMap is too much to ask.
    fn denials(&self) -> Vec<String> {
        self.rig.sim.denials().into_iter().filter(|it| !it.starts_with("container.configMaps.get ")).collect()
    }

    fn calls(&self) -> Vec<Call> {
        let on_gcp = self.rig.sim.calls().iter().any(|call| call.service == Service::Gcp);
        let is_to_cloud = |call: &Call| match call.service {
            Service::Oci | Service::Gcp | Service::Aws => true,
            // Of the clouds here, only Google's IAM has a say in a cluster.
            Service::Kubernetes => on_gcp,
            _ => false,
        };
        self.rig.sim.calls().into_iter().filter(is_to_cloud).collect()
    }
}

struct Deployment {
    report: Value,
    fix: Value,
}

struct Cloud<Incidents> {
    table: Table,
    config: fn(&str, &str) -> String,
    incidents: Incidents,
}

impl<Incidents: AsyncFn() -> Vec<Incident>> Cloud<Incidents> {
    async fn check(&self) {
        let deployments: BTreeMap<String, Deployment> = match std::env::var_os("UNSNAG_RENDERED_POLICIES") {
            Some(file) => {
                let all: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
                let modes = |it: &Value| Deployment { report: it["report"].clone(), fix: it["fix"].clone() };
                all[self.table.cloud].as_object().unwrap().iter().map(|(name, it)| (name.clone(), modes(it))).collect()
            }
            None => {
                let (report, fix) = (self.table.policy(|tier| tier == "report"), self.table.policy(|_| true));
                BTreeMap::from([("the table".to_owned(), Deployment { report, fix })])
            }
        };
        assert!(!deployments.is_empty());
        for (name, deployment) in &deployments {
            println!("under the policies of {name}");
            let (reading, fixing) = (self.report(deployment).await, self.fix(deployment).await);
            self.table.assert_lists(|tier| tier == "report", &Vec::from_iter(reading.iter().flat_map(Incident::calls)));
            self.table.assert_lists(
                |tier| tier != DISCOVERY,
                &Vec::from_iter(reading.iter().chain(&fixing).flat_map(Incident::calls)),
            );

            // A right to read that a wider right of `fix` repeats is still needed for `report`.
            let is_to_read = |grant: &Grant| self.table.grants(|tier| tier == "report").contains(&*grant.permission);
            let unneeded = self.unneeded(&reading).chain(self.unneeded(&fixing).filter(|grant| !is_to_read(grant)));
            assert_eq!(Vec::from_iter(unneeded), [], "no call fails without these grants");
            self.fix_without_rights(deployment).await;
        }
    }

    async fn under(&self, policies: &Value, mode: &str) -> Vec<Incident> {
        let incidents = (self.incidents)().await;
        for Incident { rig, tier, .. } in &incidents {
            let rules = if *tier == "fix" { String::new() } else { format!("[rules]\n{tier} = true") };
            let plan = if rig.path(PLAN).exists() { format!("terraform = [{PLAN:?}]") } else { String::new() };
            rig.configure(&((self.config)(mode, &rules) + &plan));
            rig.sim.enforce(policies.clone());
        }
        incidents
    }

    async fn report(&self, deployment: &Deployment) -> Vec<Incident> {
        let incidents = self.under(&deployment.report, "report").await;
        for incident @ Incident { name, rig, payload, .. } in &incidents {
            let report = rig.handle(payload).await;
            assert_eq!((incident.denials(), &report.gaps, &report.errors), (vec![], &vec![], &vec![]), "{name}");
            rig.assert_untouched();
        }
        incidents
    }

    /// Each ends as it does with no policy, and each of its changes is one that `report` refuses.
    async fn fix(&self, deployment: &Deployment) -> Vec<Incident> {
        let incidents = self.under(&deployment.fix, "fix").await;
        for (incident, free) in incidents.iter().zip(self.under(&serde_json::json!({}), "fix").await) {
            let Incident { name, rig, payload, tier } = incident;
            let report = rig.settle(payload).await;
            free.rig.settle(&free.payload).await;
            [rig, &free.rig].iter().for_each(|rig| rig.wait("1m"));
            assert_eq!((incident.denials(), &report.gaps, &report.errors), (vec![], &vec![], &vec![]), "{name}");
            assert_eq!(
                (difference(rig), rig.changes().len()),
                (difference(&free.rig), free.rig.changes().len()),
                "{name}"
            );
            assert!(!rig.difference().is_empty(), "{name} changes nothing: {report:#?}");

            let allowed_by = |policies| {
                let line = |call: Call| call.operation.unwrap_or(format!("{} {}", call.method, call.path));
                let allowed = BTreeSet::from_iter(rig.sim.calls_allowed_by(policies).into_iter().map(line));
                Vec::from_iter(rig.changes().into_iter().filter(|change| allowed.contains(change)))
            };
            assert_eq!(allowed_by(deployment.report.clone()), [""; 0], "{name}");
            let own_tier = self.table.policy(|other| ["report", "fix", tier].contains(&other));
            assert_eq!(allowed_by(own_tier), rig.changes(), "{name} needs more than {tier}");
        }
        incidents
    }

    /// OCI refuses with a 404, which must not pass for a deletion.
    async fn fix_without_rights(&self, deployment: &Deployment) {
        for incident @ Incident { name, rig, payload, .. } in &self.under(&deployment.report, "fix").await {
            let report = rig.handle(payload).await;
            rig.wait("1m");
            assert_eq!((rig.difference(), incident.denials().is_empty()), (vec![], false), "{name}");
            let claims_success = report.outcomes().iter().any(|it| it.starts_with("done"));
            assert!(report.status() != Status::Clean && !claims_success, "{name}: {report:#?}");
        }
    }

    /// The grants for the host's own services, and those for Lambda itself, are left to the interop tests of the hosts.
    fn unneeded(&self, incidents: &[Incident]) -> impl Iterator<Item = Grant> {
        let each = incidents.iter().map(|incident| BTreeSet::from_iter(incident.rig.sim.unneeded_grants()));
        let (by_all, listed) =
            (each.reduce(|all, one| &all & &one).unwrap(), self.table.grants(|tier| tier != DISCOVERY));
        by_all
            .into_iter()
            .filter(move |it| listed.contains(&*it.permission) && !it.limits.contains("SourceFunctionArn"))
    }
}

#[tokio::test]
async fn oracle_cloud() {
    Cloud { table: Table::of("oci"), config: unsnag_e2e::oci::config, incidents: oci::incidents }.check().await;
}

#[tokio::test]
async fn google_cloud() {
    Cloud { table: Table::of("gcp"), config: unsnag_e2e::gcp::config, incidents: gcp::incidents }.check().await;
}

#[tokio::test]
async fn amazon_web_services() {
    Cloud { table: Table::of("aws"), config: unsnag_e2e::aws::config, incidents: aws::incidents }.check().await;
}

/// All that a cluster leaves, with a yes for what needs one. A forwarding rule is held for a while, so its records are put back.
async fn leftovers(cloud: crate::leftovers::scenes::Cloud, more: impl FnOnce(&mut Value)) -> Incident {
    let (mut world, ids) = cloud.everything();
    more(&mut world[cloud.word()]);
    let rig = Rig::new(world, "").await;
    rig.sim.add_fault(serde_json::json!({"match": "DELETE .*forwardingRules", "status": 400, "code": "resourceInUseByAnotherResource", "times": 5}));
    Incident::new("leftovers", rig, serde_json::json!({"action": "fix", "include": ids}))
}

/// A snapshot is named after its incident, which two runs do not share.
fn difference(rig: &Rig) -> Vec<String> {
    rig.difference()
        .iter()
        .map(|line| line.split_once("/unsnag-").map_or(line.as_str(), |it| it.0).to_owned())
        .collect()
}
