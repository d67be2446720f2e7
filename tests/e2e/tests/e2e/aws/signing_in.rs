//! Credentials, roles, endpoints and scopes.

use unsnag_e2e::assert_says;
use unsnag_engine::Status;

use super::*;

const OTHER: &str = "444455556666";
const ROLE: &str = "arn:aws:iam::444455556666:role/unsnag";

fn in_other_account(parts: Parts) -> Parts {
    parts.into_iter().map(|(collection, it)| (collection, with(it, json!({"account": OTHER})))).collect()
}

fn lone(number: usize) -> Parts {
    vec![("loadBalancerDescriptions", json!({"name": lb(number), "Tags": owned_by("blue")}))]
}

fn vouching() -> Value {
    json!({"action": "fix", "gone": "blue"})
}

#[tokio::test]
async fn a_scopes_role_reaches_its_own_account_alone() {
    let mut world = world(&[&lone(1), &in_other_account(lone(2))]);
    world["aws"]["roles"] = json!({ROLE: {"ExternalId": "shop"}});
    let scope = |id| format!("{}role = {ROLE:?}\nexternal_id = {id:?}", config("fix", ""));
    let rig = Rig::new(world, &scope("wrong")).await;
    assert_says!(rig.handle(&vouching()).await.errors[0], "Allow sts:AssumeRole on", ROLE);
    rig.configure(&scope("shop"));
    let report = rig.handle(&vouching()).await;
    assert_eq!((&*report.scopes[0].id, rig.difference()), ("444455556666/us-east-1", gone(&[&lone(2)])));
}

#[tokio::test]
async fn credentials_of_another_account_than_the_scopes_read_nothing() {
    let rig = Rig::new(world(&[&lone(1)]), &format!("mode = 'fix'\n[[scope]]\naws = '{OTHER}/us-east-1'")).await;
    assert_says!(rig.handle(&vouching()).await.errors[0], "are of account 111122223333");
    assert_eq!(rig.sim.calls().len(), 1);
}

#[tokio::test]
async fn a_services_own_endpoint_wins() {
    let (mut rig, second) = (fixing(world(&[&lone(1)])).await, fixing(world(&[&lone(2)])).await);
    rig.set("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING", second.sim.url());
    let names: Vec<_> = rig.scan().await.findings.into_iter().map(|it| it.name).collect();
    assert_eq!((names, calls_to(&rig, "elbv2:DescribeLoadBalancers")), (vec![lb(2).into()], 1));
}

#[tokio::test]
async fn the_doctor_names_each_read_that_is_refused() {
    let rig = fixing(world(&[])).await;
    assert_eq!(rig.handle(&json!({"action": "doctor"})).await.status(), Status::Clean);
    rig.sim.add_fault(json!({"match": "LookupEvents|DescribeInstances|DescribeAddresses", "status": 403}));
    let mends: Vec<_> =
        rig.handle(&json!({"action": "doctor"})).await.checks.into_iter().filter_map(|it| it.hint).collect();
    assert_eq!(mends, ["Allow ec2:DescribeAddresses", "Allow ec2:DescribeInstances", "Allow cloudtrail:LookupEvents"]);
}

#[tokio::test]
async fn the_command_takes_regions_and_init_writes_them() {
    let far: Parts =
        lone(2).into_iter().map(|(collection, it)| (collection, with(it, json!({"region": "eu-west-1"})))).collect();
    let rig = Rig::live(world(&[&lone(1), &far]), "").await;
    for wrong in [&["--aws", "us-east"][..], &["--role", ROLE], &["--aws", "us-east-1", "--region", "eu-west-1"]] {
        assert_eq!(rig.unsnag(&[&["scan"], wrong].concat()).await.status, 2, "{wrong:?}");
    }
    std::fs::remove_file(rig.path("unsnag.toml")).unwrap();
    assert_eq!(rig.unsnag(&["init", "--aws", "us-east-1", "--aws", "eu-west-1"]).await.status, 0);
    let scanned = rig.unsnag(&["scan"]).await;
    assert_says!(scanned.text(), lb(1), lb(2), "unsnag fix --aws eu-west-1");
    let fixed = rig.unsnag(&["fix", "--region", "eu-west-1", "--gone", "blue", "--yes"]).await;
    assert_eq!((fixed.status, rig.difference()), (0, gone(&[&far])), "{fixed:#?}");

    rig.configure(&format!("{}[[scope]]\naws = 'us-east-1'\nprofile = 'other'", config("fix", "")));
    assert_says!(rig.unsnag(&["scan"]).await.text(), "two scopes are us-east-1");
}
