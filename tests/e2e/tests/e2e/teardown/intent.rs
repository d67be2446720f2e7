//! What a confirmed plan is the operator's word for.

use unsnag_e2e::gcp::{self, Cluster, Parts, uid};
use unsnag_e2e::oci::with;
use unsnag_e2e::{assert_says, aws};
use unsnag_sim::AWS_VPC;

use super::*;

fn vpc_refused_once() -> String {
    format!(
        "[ $n = 1 ] || exit 0; echo \"DependencyViolation: The vpc '{AWS_VPC}' has dependencies and cannot be deleted.\"; \
         exit 7"
    )
}

fn vpc_goes(rig: &Rig, actions: &[&str]) {
    let mut changes = Vec::from_iter(["a", "b"].map(|it| deletion(&format!("aws_subnet.{it}"), &rig.sim.aws_id(it))));
    changes.push(deletion("aws_vpc.main", AWS_VPC));
    changes[2]["change"]["actions"] = json!(actions);
    rig.write("plan1", plan(&changes).to_string());
}

#[tokio::test]
async fn on_aws_unproven_leftovers_are_listed_first_and_go_with_their_network() {
    let leak = [aws::classic("unknown", 1), aws::network("unknown", 2)].concat();
    let rig = with_tofu(aws::world(&[&leak]), &[], &vpc_refused_once()).await;
    vpc_goes(&rig, &["delete"]);
    let declined = rig.unsnag_with_input(&DESTROY[..4], "no\n").await;
    let (listed, _) = declined.stderr.split_once("Apply this plan").unwrap();
    assert_says!(listed.split_once("This plan deletes the network").unwrap().1, aws::lb(1), aws::lb(2));
    rig.assert_untouched();

    let ran = rig.unsnag(&DESTROY).await;
    assert_eq!((ran.status, rig.difference()), (0, aws::gone(&[&leak])), "{ran:#?}");
}

#[tokio::test]
async fn a_replacement_a_machine_or_a_living_cluster_leaves_them() {
    let machine: Parts = vec![("instances", json!({"name": "node", "State": "stopped", "SubnetId": "a"}))];
    for (actions, more) in
        [(&["delete", "create"][..], vec![]), (&["delete"], machine), (&["delete"], aws::running("neighbour"))]
    {
        let rig = with_tofu(aws::world(&[&aws::classic("unknown", 1), &more]), &[], &vpc_refused_once()).await;
        vpc_goes(&rig, actions);
        assert_eq!(rig.unsnag(&DESTROY).await.status, 7);
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn one_that_was_not_listed_stays() {
    let mut rig =
        with_tofu(aws::world(&[&aws::network("unknown", 1)]), &[], &format!("{HOLD}; {}", vpc_refused_once())).await;
    vpc_goes(&rig, &["delete"]);
    rig.mark();
    let late = aws::classic("unknown", 2);
    let add =
        async || late.iter().rev().for_each(|(collection, it)| drop(rig.sim.insert("aws", collection, it.clone())));
    assert_eq!(during(&rig, &DESTROY, add).await.status, 7);
    assert!(rig.difference().contains(&format!("+loadBalancerDescriptions/{}", aws::lb(2))));
    assert!(rig.difference().contains(&format!("-loadBalancers/{}", aws::lb(1))));
}

#[tokio::test]
async fn on_gcp_and_oci_they_go_while_the_provider_retries() {
    let mut leak = Cluster { network: "main", ..Cluster::new("shop", 1) }.balancer(&uid(1));
    // A self-managed cluster's tag proves nothing.
    leak[2].1["targetTags"] = json!(["nodes"]);
    leak[1].1["healthChecks"] = json!([]);
    let network = deletion("google_compute_network.main", "projects/sim-project/global/networks/main");
    let on_gcp = (gcp::world(&[&leak, &gcp::machine("vm", "default")]), vec![network], gcp::gone(&[&leak]));

    let vcn = ocid("vcn", "main");
    let unmarked = with(balancer("orphan", "lb"), json!({"displayName": uid(1)}));
    let world = json!({"oci": {"subnets": [with(subnet("lb"), json!({"vcnId": vcn}))], "loadBalancers": [unmarked]}});
    let changes = vec![deletion("oci_core_vcn.main", &vcn), deletion("oci_core_subnet.lb", &ocid("subnet", "lb"))];

    for (world, changes, gone) in [on_gcp, (world, changes, vec![format!("-loadBalancers/{}", uid(1))])] {
        let rig = with_tofu(world, &[plan(&changes)], &format!("echo 'x.y: Destroying...'; {HOLD}")).await;
        let ran = during(&rig, &DESTROY, async || until("they go", || rig.difference() == gone).await).await;
        assert_says!(ran.stderr, "This plan deletes the network");
    }
}

async fn dropping_a_list(apply: &str) -> Rig {
    let [base, extra] = ["base", "extra"].map(|name| ocid("securitylist", name));
    let world = json!({"oci": {"securityLists": [{"id": base}, {"id": extra}],
        "subnets": [with(subnet("app"), json!({"securityListIds": [base, extra]}))]}});
    let app = |lists: &[&String]| json!({"id": ocid("subnet", "app"), "security_list_ids": lists});
    let mut update = deletion("oci_core_subnet.app", "");
    update["change"] = json!({"actions": ["update"], "before": app(&[&base, &extra]), "after": app(&[&base])});
    with_tofu(world, &[plan(&[deletion("oci_core_security_list.extra", &extra), update])], apply).await
}

#[tokio::test]
async fn an_ordering_that_was_foreseen_is_mended_without_a_refusal() {
    let rig = dropping_a_list(&format!("echo 'oci_core_security_list.extra: Destroying...'; {HOLD}")).await;
    let mended = async || until("the list goes", || rig.difference() == ["-securityLists/extra", "~subnets/app"]).await;
    let ran = during(&rig, &["run", "--", "./tofu", "apply", "-auto-approve"], mended).await;
    assert!(ran.status == 0 && !ran.stderr.contains("Planning again"), "{ran:#?}");
}

#[tokio::test]
async fn nothing_changes_until_the_apply_shows_progress() {
    let rig = dropping_a_list("sleep 8; echo 'Error: Saved plan is stale' >&2; exit 1").await;
    assert_eq!(rig.unsnag(&["run", "--", "./tofu", "apply", "-auto-approve"]).await.status, 1);
    rig.assert_untouched();
}
