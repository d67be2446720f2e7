//! One cause is one piece of work, however often it is heard of.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unsnag_e2e::{Rig, assert_says, aws};
use unsnag_sim::Service;

use super::estate::{QUEUE, batch};

/// A subnet that a load balancer holds, whose cluster takes as long to go as the test likes.
async fn held() -> Rig {
    let cluster = vec![("clusters", json!({"name": "red", "status": "DELETING"}))];
    let world = aws::world(&[&aws::classic("red", 1), &cluster]);
    let mut rig = Rig::new(world, &aws::config("fix", "")).await;
    rig.set("UNSNAG_QUEUE", QUEUE);
    rig
}

/// Refuses the deletion so often, and delivers each message when it is due. Gives the invocations.
async fn play(rig: &Rig, repeats: i64, apart: i64, mut meanwhile: impl FnMut(SignedDuration)) -> i64 {
    let (clock, mut invocations) = (rig.sim.clock(), 0);
    let began = clock.now();
    let refusals = (0..repeats).map(|number| ((began + SignedDuration::from_secs(number * apart), -number), None));
    let mut due: BTreeMap<(Timestamp, i64), Option<Value>> = refusals.collect();
    while let Some(((at, _), message)) = due.pop_first() {
        clock.advance_to(at.max(clock.now()));
        meanwhile(clock.now().duration_since(began));
        let report = rig.handle(&message.unwrap_or_else(|| rig.refused_on_aws("subnets/a"))).await;
        assert_eq!(report.errors, [""; 0]);
        invocations += 1;
        for message in rig.sim.take_queue() {
            let at = clock.now() + SignedDuration::from_secs(message.delay_seconds.try_into().unwrap());
            due.insert((at, invocations), Some(batch(&message)));
        }
    }
    invocations
}

#[tokio::test]
async fn twenty_repeats_join_one_series_that_lasts_an_hour() {
    for apart in [0, 10, 30] {
        let (rig, mut lasted) = (held().await, SignedDuration::ZERO);
        let invocations = play(&rig, 20, apart, |passed| lasted = passed).await;
        let calls = rig.sim.calls().iter().filter(|call| call.service == Service::Aws).count();
        println!("{apart} s apart: {invocations} invocations, {calls} calls");
        assert!(invocations <= 45 && calls <= 500 && lasted.as_mins() >= 60, "{invocations}, {calls}, {lasted}");
        assert!(rig.stored().await.keys().all(|key| !key.starts_with("follow-ups/")));
    }
}

#[tokio::test]
async fn a_deletion_that_takes_forty_minutes_is_followed_to_its_end() {
    let (rig, mut is_there) = (held().await, true);
    let end = |passed: SignedDuration| {
        if passed.as_mins() >= 40 && std::mem::take(&mut is_there) {
            rig.sim.remove("clusters/red");
        }
    };
    play(&rig, 3, 10, end).await;
    assert_says!(rig.difference().concat(), "-loadBalancerDescriptions/");
}

#[tokio::test]
async fn a_function_that_finds_the_lease_taken_leaves_a_message_and_ends() {
    let rig = held().await;
    let (event, began) = (rig.refused_on_aws("subnets/a"), rig.sim.clock().now());
    rig.sim.add_fault(json!({"match": "ListClusters", "status": 429, "times": 8}));
    let second = async {
        rig.platform().clock.sleep(std::time::Duration::from_secs(1)).await;
        (rig.handle(&event).await, rig.sim.clock().now().duration_since(began))
    };
    let (_, (report, ended)) = tokio::join!(rig.sweep(), second);
    assert_says!(report.stopped.concat(), "another run is working");
    assert!(
        ended.as_secs() < 5 && rig.sim.take_queue().iter().any(|it| it.body.contains("deletion_refused")),
        "{ended}"
    );
}
