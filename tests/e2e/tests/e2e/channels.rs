//! Every chat channel, against a stand-in that has its limits.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says};

use crate::oci::subnet_refused;

const CHANNELS: [&str; 7] = ["slack", "slack-bot", "teams", "google-chat", "discord", "webhook", "oci-topic"];

async fn orphans_named(names: Vec<String>, channel: &str) -> Rig {
    let orphan = |(number, name): (usize, String)| {
        made_by("shop", with(balancer(&number.to_string(), "lb"), json!({"displayName": name})))
    };
    let balancers: Vec<Value> = names.into_iter().enumerate().map(orphan).collect();
    let world = json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")], "loadBalancers": balancers}});
    let mut rig = Rig::new(world, &config("ask", "")).await;
    if channel != "slack" {
        rig.use_channel(channel);
    }
    rig
}

#[tokio::test]
async fn five_hundred_long_names_are_one_message_that_points_at_the_rest_and_can_be_approved() {
    for channel in CHANNELS {
        let rig =
            orphans_named((0..500).map(|number| format!("{number} {}", "é&😀".repeat(80))).collect(), channel).await;
        let report = rig.sweep().await;
        assert_eq!((report.unsent_messages, rig.messages().len()), (0, 1), "{channel}");
        let (incident, plan) = (&report.approvals[0].incident, &report.approvals[0].plan);
        assert_says!(rig.messages()[0], "unsnag found 500 problems", format!("unsnag incidents {incident}"));
        assert_says!(rig.messages()[0], format!("unsnag approve {incident} --plan {plan}"), "over the cap of 25");
    }
}

#[tokio::test]
async fn a_name_cannot_mention_link_or_format() {
    let names = [
        "<!channel> <@U123> @everyone <users/all> <at>Ann</at>",
        "``` [click](https://example.com) <https://example.com|x>",
    ];
    for channel in CHANNELS {
        let rig = orphans_named(names.map(str::to_owned).into(), channel).await;
        rig.sweep().await;
        assert_eq!((rig.messages().len(), rig.sim.chat_mentions()), (1, vec![]), "{channel}");
        assert_says!(rig.messages()[0], "@everyone");
    }
}

#[tokio::test]
async fn a_channel_that_throttles_gets_the_message_later_and_its_secret_is_stored_nowhere() {
    for channel in CHANNELS {
        let rig = orphans_named(vec!["web".to_owned()], channel).await;
        rig.sim.add_fault(json!({"match": "POST /(services|20181201)/", "status": 429, "retryAfter": 120}));
        assert_eq!((rig.sweep().await.unsent_messages, rig.messages().len()), (1, 0), "{channel}");
        assert!(!format!("{:?}", rig.stored().await).contains("EXAMPLE-SECRET"));
        rig.sim.clear_faults();
        assert_eq!((rig.sweep().await.unsent_messages, rig.messages().len()), (0, 1), "{channel}");
    }
}

#[tokio::test]
async fn a_scope_tells_only_the_channels_that_it_names() {
    for (routes, sign) in [("", "blocks"), ("channels = ['Teams-Ops']", "AdaptiveCard")] {
        let (mut rig, record) = subnet_refused().await;
        rig.set("UNSNAG_TEAMS_WEBHOOK_OPS", &rig.sim.channel_environment("teams")[0].1);
        rig.configure(&(config("fix", "") + routes));
        rig.handle(&record).await;
        assert_eq!(rig.messages().len(), 1);
        assert_says!(rig.messages()[0], sign);
    }
}

#[tokio::test]
async fn an_unchanged_finding_is_not_posted_again_by_any_incident_and_the_digest_has_it() {
    let (rig, record) = subnet_refused().await;
    rig.configure(&config("ask", ""));
    rig.handle(&record).await;
    for _ in 0..3 {
        rig.wait("13h");
        rig.sweep().await;
    }
    assert_eq!(rig.messages().len(), 1);
    let digest = json!({"action": "digest"});
    rig.handle(&digest).await;
    rig.handle(&digest).await;
    assert_eq!(rig.messages().len(), 2);
    assert_says!(rig.messages()[1], "fixed 0 problems; 1 waiting, costing about $", "load-balancer orphan");

    rig.handle(&json!({"action": "fix"})).await;
    rig.wait("6d");
    rig.handle(&digest).await;
    assert_says!(rig.messages().last().unwrap(), "fixed 1 problem, saving about $", "; 0 waiting");
    rig.wait("2d");
    assert_eq!(rig.handle(&digest).await.digest.unwrap().freed, []);
}

#[tokio::test]
async fn the_bots_message_follows_the_work_and_is_posted_anew_if_someone_deleted_it() {
    for deleted in [false, true] {
        let (mut rig, record) = subnet_refused().await;
        rig.use_channel("slack-bot");
        rig.patience = "0s".parse().unwrap();
        rig.handle(&record).await;
        assert_says!(rig.messages()[0], "unsnag is working on 1 problem");
        if deleted {
            rig.sim.add_fault(json!({"match": "chat.update", "status": 200, "code": "message_not_found"}));
        }
        rig.wait("1m");
        rig.handle(&record).await;
        assert_eq!(rig.messages().len(), 1 + usize::from(deleted));
        assert_says!(rig.messages().last().unwrap(), "unsnag fixed 1 problem");
    }
}
