//! Neither a damaged object nor a store that fails keeps chat from hearing.

use std::path::{Path, PathBuf};

use serde_json::json;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says};

use crate::controls::orphans;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

/// A store with an open incident, a message that was sent, one that waits, and an entry on the keep list.
async fn in_use() -> Rig {
    let mut rig = Rig::new(orphans(1), &config("ask", "")).await;
    rig.set("UNSNAG_STATE", &rig.path("state").display().to_string());
    rig.use_channel("slack-bot");
    rig.app().keep(&[ocid("loadbalancer", "other")], &[]).await.unwrap();
    rig.sweep().await;
    rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("second", "lb")));
    rig.sim.add_fault(json!({"match": "", "service": "chat", "status": 503}));
    assert_eq!(rig.sweep().await.unsent_messages, 1);
    rig.sim.clear_faults();
    rig
}

#[tokio::test]
async fn whichever_object_is_damaged_chat_hears_the_news_or_the_damage() {
    let objects = files(&in_use().await.path("state")).len();
    assert!(objects >= 8, "{objects}");
    for index in 0..objects {
        let rig = in_use().await;
        let file = files(&rig.path("state")).swap_remove(index);
        std::fs::write(&file, "{\"format\": 1, \"cut sho").unwrap();
        rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("third", "lb")));
        rig.wait("1h");
        rig.sweep().await;
        let (heard, name) = (rig.messages().concat(), file.file_name().unwrap().to_str().unwrap());
        let told_of_damage = heard.contains(name) && heard.contains("is damaged");
        assert!(heard.contains("load-balancer third") || told_of_damage, "{}: {heard}", file.display());

        let before = rig.messages().len();
        rig.sweep().await;
        assert_eq!(rig.messages().len(), before, "{} is told again", file.display());
        assert_eq!(rig.handle(&json!({"action": "digest"})).await.errors, [""; 0], "{}", file.display());
        assert_says!(rig.messages().last().unwrap(), "This week");
    }
}

#[tokio::test]
async fn a_digest_names_the_damage_that_may_hide_findings() {
    let rig = in_use().await;
    std::fs::write(&files(&rig.path("state/open"))[0], "").unwrap();
    rig.handle(&json!({"action": "digest"})).await;
    assert_says!(rig.messages().last().unwrap(), "Could not read", "is damaged");
}

#[tokio::test]
async fn a_deletion_is_told_although_the_outbox_cannot_be_written() {
    let mut rig = Rig::new(orphans(1), &config("fix", "")).await;
    rig.set("UNSNAG_STATE", "s3://journal");
    rig.sim.add_fault(json!({"match": "PUT .*/outbox/", "status": 403}));
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-loadBalancers/o0"]);
    assert_says!(rig.messages()[0], "unsnag fixed 1 problem", "could not write outbox/");
}

#[tokio::test]
async fn a_store_that_is_out_of_reach_is_told() {
    let mut rig = Rig::new(orphans(1), &config("fix", "")).await;
    rig.set("UNSNAG_STATE", "s3://journal");
    rig.sim.add_fault(json!({"match": "", "service": "s3", "status": 403}));
    rig.sweep().await;
    rig.assert_untouched();
    assert_says!(rig.messages().concat(), "unsnag could not do its work", "unsnag doctor --state");
}
