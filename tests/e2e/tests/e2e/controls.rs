//! Caps, the pause switch, backups, and chat that fails.

use jiff::SignedDuration;
use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_engine::Status;

use crate::oci::{one_outlives_the_cluster, subnet_refused};

pub(crate) fn orphans(number: usize) -> Value {
    let orphans = (0..number).map(|number| made_by("shop", balancer(&format!("o{number}"), "lb")));
    json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")], "loadBalancers": Vec::from_iter(orphans)}})
}

#[tokio::test]
async fn a_plan_over_the_cap_stops_before_its_first_change() {
    let rig = Rig::new(orphans(26), &config("fix", "")).await;
    assert_says!(rig.sweep().await.stopped.concat(), "25");
    rig.handle(&json!({"action": "fix"})).await;
    rig.assert_untouched();
    assert_says!(rig.messages()[0], "cap");

    rig.configure(&config("fix", "[caps]\nper_run = 26"));
    rig.sweep().await;
    assert_eq!(rig.difference().len(), 26);
}

#[tokio::test]
async fn the_daily_cap_counts_across_runs() {
    let mut rig = Rig::new(orphans(2), &config("fix", "[caps]\nper_day = 2")).await;
    rig.sweep().await;
    rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("third", "lb")));
    rig.mark();
    rig.wait("23h");
    assert_eq!((rig.sweep().await.stopped.len(), rig.difference().len()), (1, 0));
    rig.wait("2h");
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-loadBalancers/third"]);
}

#[tokio::test]
async fn the_pause_switch_stops_changes_and_an_unreadable_one_counts_as_on() {
    let (mut rig, record) = subnet_refused().await;
    rig.set("UNSNAG_STATE", "s3://journal");
    let store = rig.app().store().unwrap();
    store.pause(rig.sim.clock().now()).await.unwrap();
    assert_says!(rig.handle(&record).await.stopped.concat(), "paused");
    store.resume().await.unwrap();

    // The first read lets the run begin; the one just before the change fails.
    rig.sim.add_fault(json!({"match": "GET .*/pause.json", "status": 403, "skip": 1}));
    assert_says!(rig.handle(&record).await.steps[0].note.clone().unwrap(), "unreadable");
    rig.assert_untouched();

    rig.sim.clear_faults();
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn the_configuration_is_backed_up_first_and_without_a_backup_nothing_goes() {
    let (rig, record) = subnet_refused().await;
    rig.handle(&record).await;
    let stored = rig.stored().await;
    let backups: Vec<_> = stored.iter().filter(|(key, _)| key.starts_with("backups/")).collect();
    assert_eq!(backups.len(), 1);
    assert_says!(backups[0].1, "TCP-80", "10.0.10.5");

    let (mut rig, record) = subnet_refused().await;
    rig.set("UNSNAG_STATE", "s3://journal");
    rig.sim.add_fault(json!({"match": "PUT .*/backups/", "status": 403}));
    assert_eq!(rig.handle(&record).await.status(), Status::Failed);
    rig.assert_untouched();
}

#[tokio::test]
async fn a_long_operation_is_resumed_and_told_in_one_message() {
    let world =
        with(one_outlives_the_cluster(), json!({"settings": {"operationSeconds": 150, "vnicLingerSeconds": 60}}));
    let mut rig = Rig::new(world, &config("fix", "")).await;
    rig.patience = SignedDuration::from_secs(20);
    let first = rig.handle(&rig.refused("subnets", &ocid("subnet", "lb"))).await;
    assert_eq!(first.outcomes(), ["waiting: delete load-balancer orphan"]);
    assert_eq!((first.resume_after_seconds, rig.messages().len()), (Some(30), 0));

    // The event never comes again: the sweep picks its incident up.
    rig.wait("5m");
    assert_eq!(rig.sweep().await.outcomes(), ["done: delete load-balancer orphan"]);
    assert_eq!((rig.changes().len(), rig.messages().len()), (1, 1));
    assert_eq!(rig.destroy("subnets", &ocid("subnet", "lb")).status, 204);
}

#[tokio::test]
async fn a_chat_outage_blocks_nothing_and_the_message_comes_later() {
    let (rig, record) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "", "service": "chat", "status": 503}));
    let report = rig.handle(&record).await;
    assert_eq!((rig.difference().len(), report.unsent_messages, report.status()), (1, 1, Status::Clean));
    rig.sim.clear_faults();
    rig.sweep().await;
    rig.sweep().await;
    assert_eq!(rig.messages().len(), 1);
    assert_says!(rig.messages()[0], "orphan");
}

#[tokio::test]
async fn nothing_found_means_no_message_and_sweeps_do_not_grow_the_store() {
    let mut world = one_outlives_the_cluster();
    world["oci"]["loadBalancers"].as_array_mut().unwrap().remove(0);
    let rig = Rig::new(world, &config("fix", "")).await;
    let mut sizes = Vec::new();
    for _ in 0..12 {
        assert_eq!(rig.sweep().await.status(), Status::Clean);
        sizes.push(rig.stored().await.len());
        rig.wait("1h");
    }
    assert_eq!((rig.messages().len(), sizes[11]), (0, sizes[5]), "{:#?}", rig.stored().await.keys());
}

#[tokio::test]
async fn a_name_cannot_mention_link_or_format_in_chat() {
    let mut world = orphans(1);
    world["oci"]["loadBalancers"][0]["displayName"] = json!("<!channel> @here <https://evil.example|*click*> `x`");
    let rig = Rig::new(world, &config("report", "")).await;
    rig.sweep().await;
    assert_eq!((rig.messages().len(), rig.sim.chat_mentions()), (1, vec![]));
    assert_says!(rig.messages()[0], "evil.example");
}

#[tokio::test]
async fn a_preview_spares_a_reading_only_while_it_is_fresh_and_no_other_run_has_worked() {
    for (between, lists, steps) in [("nothing", 1, 1), ("time", 2, 1), ("another run", 1, 0)] {
        let rig = Rig::new(orphans(1), &config("fix", "")).await;
        let job = rig.app().jobs(&unsnag_app::Request::default()).await.unwrap().0.remove(0);
        let preview = job.engine.preview(&job.run_request).await.unwrap();
        match between {
            "time" => rig.wait("10s"),
            "another run" => drop(job.engine.carry_out(&job.run_request, job.patient(), None).await.unwrap()),
            _ => {}
        }
        let readings = || rig.sim.calls().iter().filter(|call| call.path.ends_with("/loadBalancers")).count();
        let before = readings();
        let report = job.engine.carry_out(&job.run_request, job.patient(), Some(preview)).await.unwrap();
        assert_eq!((readings() - before, report.steps.len()), (lists, steps), "after {between}");
    }
}
