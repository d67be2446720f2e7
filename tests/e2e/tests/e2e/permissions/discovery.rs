//! The rights to find scopes.

use serde_json::json;

use super::DISCOVERY;
use super::table::Table;
use crate::leftovers::scenes::CLOUDS;
use crate::organization::estate::Estate;

#[tokio::test]
async fn each_is_needed_and_they_are_enough() {
    for cloud in CLOUDS {
        let (table, estate) = (Table::of(cloud.word()), Estate::new(cloud, "report", "").await);
        let mut policies = table.policy(|tier| ["report", DISCOVERY].contains(&tier));
        if let Some(bindings) = policies.get_mut("gcp") {
            bindings[0]["resource"] = "organizations/1".into();
        } else if let Some(roles) = policies.get_mut("aws") {
            let assume = json!({"Statement": {"Effect": "Allow", "Action": ["sts:AssumeRole", "sqs:SendMessage"], "Resource": "*"}});
            roles["unsnag"].as_array_mut().unwrap().push(assume);
        }
        estate.rig.sim.enforce(policies);
        let report = estate.sweep_by_queue().await;
        let denials = estate.rig.sim.denials();
        assert_eq!((denials, &report.gaps, &report.errors), (vec![], &vec![], &vec![]), "{cloud:?}");
        let own = table.grants(|tier| tier == DISCOVERY);
        let unneeded = estate.rig.sim.unneeded_grants().into_iter().filter(|it| own.contains(&*it.permission));
        assert_eq!((own.is_empty(), Vec::from_iter(unneeded)), (false, vec![]));
    }
}
