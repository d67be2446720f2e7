//! Calls are counted here, on a virtual clock. Times are the benchmark's.

use serde_json::json;
use unsnag_e2e::{Reading, Rig, aws};
use unsnag_engine::{Outcome, Report};

use crate::leftovers::scenes::{CLOUDS, Cloud};

async fn twenty_of_a_hundred() -> Rig {
    let parts =
        Vec::from_iter((0..100).flat_map(|number| aws::network(if number < 20 { "red" } else { "green" }, number)));
    let mut world = aws::world(&[&parts, &aws::deleted("red"), &aws::running("green")]);
    world["kubernetes"]["green"] = json!({"services": Vec::from_iter((20..100).map(aws::service))});
    Rig::new(world, &aws::config("fix", "[caps]\nper_run = 20\nper_day = 20")).await
}

fn done(report: &Report) -> usize {
    report.steps.iter().filter(|step| step.outcome == Outcome::Done).count()
}

#[tokio::test]
async fn a_clean_up_shares_its_reads_and_is_never_throttled() {
    let rig = twenty_of_a_hundred().await;
    assert_eq!(done(&rig.sweep().await), 40);
    let calls = rig.sim.calls();
    let to_elb =
        Vec::from_iter(calls.iter().filter_map(|it| it.operation.as_deref().filter(|it| it.starts_with("elb"))));
    assert!(to_elb.len() <= 190, "{}: {to_elb:?}", to_elb.len());
    println!("{} calls to ELB", to_elb.len());
    assert_eq!(rig.sim.aws_throttled(), 0);
}

#[tokio::test]
async fn a_tag_that_the_index_lacks_or_may_not_give_comes_from_elb() {
    let rig = twenty_of_a_hundred().await;
    let with_index = rig.scan().await;
    rig.sim.add_fault(json!({"match": "GetResources", "status": 403}));
    let without = rig.scan().await;
    assert_eq!((without.verdicts(), without.gaps), (with_index.verdicts(), vec![]));
}

#[tokio::test]
async fn throttling_for_a_minute_fails_no_read_and_no_step() {
    for (cloud, calls) in CLOUDS.into_iter().flat_map(|cloud| {
        [
            (cloud, "DescribeLoadBalancers|GET .*(aggregated/forwardingRules|/loadBalancers\\?)"),
            (cloud, "DeleteLoadBalancer|DELETE .*(forwardingRules|loadBalancers)"),
        ]
    }) {
        let rig = cloud.rig(cloud.world(&cloud.balancer()), "").await;
        let refusal = if cloud == Cloud::Gcp {
            json!({"status": 403, "code": "rateLimitExceeded"})
        } else {
            json!({"status": 429})
        };
        rig.sim.add_fault(aws::with(refusal, json!({"match": calls})));
        let clock = rig.platform().clock;
        let refill = async {
            clock.sleep(std::time::Duration::from_secs(60)).await;
            rig.sim.clear_faults();
        };
        let (report, ()) = tokio::join!(rig.sweep(), refill);
        assert!(
            done(&report) > 0 && done(&report) == report.steps.len() && report.gaps.is_empty(),
            "{calls}: {report:#?}"
        );
    }
}

#[tokio::test]
async fn a_long_report_is_cut_to_fit_a_response_and_says_so() {
    let mut report = twenty_of_a_hundred().await.scan().await;
    let (status, open) = (report.status(), report.open_findings().count());
    let size = |report: &Report| serde_json::to_vec(report).unwrap().len();
    report.fit_into(size(&report) - 1);
    assert_eq!((report.findings.len(), report.warnings.len()), (open, 1));
    report.fit_into(10_000);
    assert!(size(&report) < 11_000 && report.status() == status);
}

#[tokio::test]
async fn the_journal_does_not_grow_with_what_is_in_order() {
    let others = (0..1_100).map(|number| ("forwardingRules", json!({"name": format!("own-{number}")})));
    let rig = Cloud::Gcp.rig(Cloud::Gcp.world(&others.chain(Cloud::Gcp.balancer()).collect()), "").await;
    let swept = rig.sweep().await;
    let shown = rig.handle(&json!({"action": "incidents", "incident": swept.scopes[0].incident})).await;
    let stored = shown.incidents.unwrap().remove(0).report.unwrap();
    assert!(stored.kept_left_out >= 100 && stored.findings.len() + stored.kept_left_out == swept.findings.len());
    assert_eq!(stored.tally().fixed, swept.tally().fixed);
}

#[tokio::test]
async fn what_holds_a_refused_deletion_is_in_the_first_wave() {
    let mut parts = Vec::from_iter((0..25).flat_map(|number| aws::network("red", number)));
    parts[48].1["Subnets"] = json!(["held"]);
    let rig = Rig::new(aws::world(&[&parts, &aws::deleted("red")]), &aws::config("fix", "")).await;
    rig.handle(&json!({"action": "fix", "blocked": rig.sim.aws_id("subnets/held")})).await;
    let mut deletions = rig.sim.calls().into_iter().filter(|call| call.is_aws_change());
    assert!(deletions.position(|call| call.query.contains(&aws::lb(24))).unwrap() < 20);
}
