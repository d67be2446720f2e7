//! OCI's policies. Those of the other clouds are with their tests.

use super::*;

const APPS: &str = "ocid1.compartment.oc1..sim";
const NETWORK: &str = "ocid1.compartment.oc1..network";
const TEAM: &str = "ocid1.compartment.oc1..team";

/// The VCN is in a compartment of its own, and the security group is below the default one.
async fn under(grants: &[&str]) -> Sim {
    let statements = Vec::from_iter(grants.iter().map(|grant| format!("Allow group id g to {grant}")));
    start(json!({"policies": {"oci": statements}, "oci": {
        "compartments": [{"id": APPS}, {"id": NETWORK}, {"id": TEAM, "compartmentId": APPS}],
        "vcns": [{"id": "v", "compartmentId": NETWORK}],
        "natGateways": [{"id": "ocid1.natgateway.oc1.iad.a", "vcnId": "v"}],
        "routeTables": [{"id": "t", "vcnId": "v", "routeRules": [{"networkEntityId": "ocid1.natgateway.oc1.iad.a"}]}],
        "networkSecurityGroups": [{"id": "n", "vcnId": "v", "compartmentId": TEAM}]}}))
    .await
}

async fn status(sim: &Sim, method: &'static str, path: &str) -> u16 {
    Signed::new(sim, method, path).send().await.status
}

#[tokio::test]
async fn reading_a_group_does_not_list_its_rules_and_a_refusal_looks_like_absence() {
    let (group, rules) = ("/20160918/networkSecurityGroups/n", "/20160918/networkSecurityGroups/n/securityRules");
    let sim = under(&["read virtual-network-family in tenancy"]).await;
    assert_eq!(status(&sim, "GET", group).await, 200);
    assert_eq!(verdict(&Signed::new(&sim, "GET", rules).send().await), "404 NotAuthorizedOrNotFound");
    let place = format!("{}/{APPS}/{TEAM}", crate::DEFAULT_TENANCY);
    assert_eq!(sim.denials(), [format!("NETWORK_SECURITY_GROUP_LIST_SECURITY_RULES on {place}")]);

    for (compartment, expected) in [(APPS, 200), (TEAM, 200), (NETWORK, 404)] {
        let sim = under(&[&format!("use network-security-groups in compartment id {compartment}")]).await;
        assert_eq!(status(&sim, "GET", rules).await, expected, "{compartment}");
    }
}

#[tokio::test]
async fn a_deletion_needs_to_detach_where_the_other_resource_is() {
    let own = format!("{{NETWORK_SECURITY_GROUP_DELETE, ROUTE_TABLE_DELETE, VCN_DETACH}} in compartment id {APPS}");
    let (group, table) = ("/20160918/networkSecurityGroups/n", "/20160918/routeTables/t");
    assert_eq!(status(&under(&[&own]).await, "DELETE", group).await, 404);

    let sim = under(&[&own, &format!("{{VCN_DETACH}} in compartment id {NETWORK}")]).await;
    assert_eq!([status(&sim, "DELETE", group).await, status(&sim, "DELETE", table).await], [204, 404]);
    assert!(sim.denials()[0].starts_with("NAT_GATEWAY_DETACH"));
    let unneeded = Vec::from_iter(sim.unneeded_grants().into_iter().map(|it| (it.permission, it.limits)));
    assert_eq!(unneeded, [("VCN_DETACH".to_owned(), format!("compartment id {APPS}"))]);
}

#[tokio::test]
async fn a_variable_that_does_not_apply_makes_its_condition_false() {
    for (condition, expected) in [
        ("request.operation = 'GetTopic'", 200),
        ("target.topic.id = 't'", 404),
        ("target.topic.id != 'other'", 404),
        ("any {target.topic.id = 't', request.permission = /ONS_*/}", 200),
        ("all {any {request.operation = 'gettopic'}, target.topic.id = 't'}", 404),
    ] {
        let sim = under(&[&format!("use ons-topics in tenancy where {condition}")]).await;
        assert_eq!(status(&sim, "GET", "/20181201/topics/t").await, expected, "{condition}");
    }
}

#[tokio::test]
async fn only_a_groups_members_have_its_rights() {
    let sim = under(&[]).await;
    for (member, expected) in [("ocid1.user.oc1..sim", 200), ("ocid1.user.oc1..other", 404)] {
        sim.enforce(json!({"oci": ["Allow group id g to inspect vcns in tenancy"], "ociGroups": {"g": [member]}}));
        assert_eq!(status(&sim, "GET", "/20160918/vcns/v").await, expected);
    }
}

#[tokio::test]
async fn a_policy_that_is_not_understood_is_refused() {
    let oci = |rest: &str| json!({"oci": [format!("Allow group id g to {rest}")]});
    let aws = |more: Value| {
        let mut statement = json!({"Effect": "Allow", "Action": "ec2:*", "Resource": "*"});
        crate::json::overwrite(&mut statement, more);
        json!({"aws": {"unsnag": [{"Statement": statement}]}})
    };
    for policies in [
        oci("read vcn in tenancy"),
        oci("{VCN_REMOVE} in tenancy"),
        oci("VCN_DELETE in tenancy"),
        oci("read vcns in tenancy where all {request.operation = 'GetVcn'"),
        aws(json!({"NotAction": "s3:*"})),
        aws(json!({"Resource": {"Ref": "Queue"}})),
        aws(json!({"Condition": {"NumericEquals": {"a": "1"}}})),
        aws(json!({"Condition": {"Null": {"aws:ResourceTag/kubernetes.io/cluster/*": "false"}}})),
        json!({"gcp": [{"resource": "projects/p", "role": "roles/owner"}]}),
    ] {
        assert!(Sim::start(json!({"policies": policies}), Clock::system()).await.is_err(), "{policies}");
    }
}
