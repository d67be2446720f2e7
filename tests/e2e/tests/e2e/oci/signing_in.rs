//! Credentials, permissions, and how far a scope reaches.

use serde_json::json;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says};
use unsnag_engine::Status;
use unsnag_sim::{DEFAULT_COMPARTMENT, DEFAULT_TENANCY};

use super::subnet_refused;

#[tokio::test]
async fn each_way_to_sign_in_works() {
    for way in ["profile = \"SESSION\"", "auth = \"instance_principal\"", "auth = \"Resource_Principal\""] {
        let (mut rig, record) = subnet_refused().await;
        if way.starts_with("auth") {
            rig.environment.retain(|name, _| !name.ends_with("CONFIG_FILE"));
            rig.environment.extend(rig.sim.resource_principal_environment());
        }
        rig.configure(&(config("fix", "") + way));
        let report = rig.handle(&record).await;
        assert_eq!(rig.difference(), ["-loadBalancers/orphan"], "{way}: {report:#?}");
    }
}

#[tokio::test]
async fn missing_wrong_or_expired_credentials_name_the_cause_and_the_mend() {
    type Breakage = fn(&mut Rig);
    let breakages: [(Breakage, [&str; 2]); 4] = [
        (
            |rig| rig.environment.retain(|name, _| !name.ends_with("CONFIG_FILE")),
            ["no OCI credentials", "oci setup config"],
        ),
        (|rig| rig.set("OCI_CLI_FINGERPRINT", "aa:bb"), ["401", "belong together"]),
        (|rig| rig.set("OCI_CLI_PROFILE", "PROD"), ["no profile PROD", "SESSION"]),
        (
            |rig| {
                rig.set("OCI_CLI_PROFILE", "SESSION");
                rig.sim.expire_tokens();
            },
            ["401", "oci session authenticate"],
        ),
    ];
    for (spoil, [cause, hint]) in breakages {
        let (mut rig, record) = subnet_refused().await;
        spoil(&mut rig);
        let answer = rig.answer(&record).await;
        assert_says!(answer.report.errors.concat(), cause, hint);
        assert!(answer.failed);
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_missing_permission_names_the_policy() {
    let (rig, record) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "GET /20170115/", "status": 404}));
    let report = rig.handle(&record).await;
    assert_says!(report.gaps[0].hint.clone().unwrap(), "read load-balancers");
    assert_eq!(report.status(), Status::Failed);
    rig.assert_untouched();

    let (rig, record) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "DELETE ", "service": "oci", "status": 404}));
    let report = rig.handle(&record).await;
    assert_says!(report.steps[0].note.clone().unwrap(), "manage load-balancers");
    assert_eq!((report.status(), rig.difference().len(), rig.changes().len()), (Status::Failed, 0, 1));
}

#[tokio::test]
async fn a_scope_covers_child_compartments_named_regions_and_every_page_and_no_more() {
    let compartment = |name: &str| format!("ocid1.compartment.oc1..{name}");
    let places = [
        ("here", DEFAULT_COMPARTMENT.to_owned(), "us-ashburn-1"),
        ("here2", DEFAULT_COMPARTMENT.to_owned(), "us-ashburn-1"),
        ("deep", compartment("grandchild"), "us-ashburn-1"),
        ("abroad", compartment("child"), "eu-zurich-1"),
        ("sibling", compartment("sibling"), "us-ashburn-1"),
        ("unnamed", DEFAULT_COMPARTMENT.to_owned(), "uk-london-1"),
    ];
    let each = |make: fn(&str) -> serde_json::Value| {
        Vec::from_iter(places.iter().map(|(name, compartment, region)| {
            with(make(name), json!({"compartmentId": compartment, "region": region}))
        }))
    };
    let world = json!({"settings": {"pageSize": 1, "emptyPages": true}, "oci": {
        "compartments": [{"id": compartment("child"), "compartmentId": DEFAULT_COMPARTMENT},
                         {"id": compartment("grandchild"), "compartmentId": compartment("child")}],
        "clusters": each(|name| cluster(name, "DELETED")), "subnets": each(subnet),
        "loadBalancers": each(|name| made_by(name, balancer(name, name)))}});
    let rig = Rig::new(world, &(config("fix", "") + "regions = [\"us-ashburn-1\", \"eu-zurich-1\"]")).await;

    let outside = rig.answer(&rig.refused("subnets", &ocid("subnet", "sibling"))).await;
    assert_says!(outside.ignored[0], "outside every scope");
    assert_says!(
        rig.handle(&json!({"action": "fix", "oci": DEFAULT_TENANCY})).await.errors[0],
        "not one of the configured"
    );
    rig.assert_untouched();

    rig.handle(&rig.sim.cluster_deleted_event(&ocid("cluster", "abroad"))).await;
    assert_eq!(rig.difference(), ["-loadBalancers/abroad"]);
    rig.sweep().await;
    assert_eq!(rig.difference(), ["abroad", "deep", "here", "here2"].map(|name| format!("-loadBalancers/{name}")));
}
