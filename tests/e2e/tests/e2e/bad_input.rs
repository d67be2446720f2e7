//! Seeded fuzzing of each parser with damaged samples, and the limits under a memory cap.
//!
//! `UNSNAG_SOAK` runs a hundred times as many cases.

use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_app::IDS;
use unsnag_cloud::Trigger;
use unsnag_core::{Mode, Policy};
use unsnag_e2e::oci::config;
use unsnag_e2e::{Rig, assert_says, binary, sample, sample_text};
use unsnag_engine::{RunRequest, SavedInventory, Survey};
use unsnag_terraform::{Changes, read_log};

use crate::oci::one_outlives_the_cluster;

fn seeds(quick: u64) -> impl Iterator<Item = Rng> {
    (0..quick * if std::env::var_os("UNSNAG_SOAK").is_some() { 100 } else { 1 }).map(Rng::with_seed)
}

fn names_in(folder: &str, ending: &str) -> Vec<String> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples").join(folder)).unwrap();
    let names = entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()));
    let mut names: Vec<String> = names.filter(|name| name.ends_with(ending)).collect();
    names.sort();
    names
}

fn damage_bytes(text: &str, chance: &mut Rng) -> Vec<u8> {
    let splinters = [
        "│",
        "\u{1b}[",
        "\\u",
        "\\ud800",
        "…",
        "é",
        "\0",
        "\r",
        "ocid1.",
        "projects/",
        "igw-0e385b15",
        "Error:",
        "[[",
        "\"",
    ];
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..chance.usize(1..8) {
        let at = chance.usize(..=bytes.len());
        let end = bytes.len().min(at + chance.usize(..40));
        let with = match chance.u8(..4) {
            0 => Vec::new(),
            1 => vec![chance.u8(..)],
            2 => bytes[at..end].repeat(chance.usize(..80)),
            _ => splinters[chance.usize(..splinters.len())].into(),
        };
        bytes.splice(at..if chance.bool() { at } else { end }, with);
    }
    bytes
}

/// Damage that leaves it JSON, and so gets past the first parser.
fn damage(value: &mut Value, chance: &mut Rng) {
    let children: Vec<&mut Value> = match value {
        Value::Array(items) if !items.is_empty() && chance.u8(..12) > 0 => items.iter_mut().collect(),
        Value::Object(fields) if !fields.is_empty() && chance.u8(..12) > 0 => fields.values_mut().collect(),
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => {
            return *text =
                ["9999-12-30T00:00:00Z", "-009999-01-03T00:00:00Z", "1970-01-01T00:00:00Z"][chance.usize(..3)].into();
        }
        Value::String(text) if chance.bool() => {
            return *text = String::from_utf8_lossy(&damage_bytes(text, chance)).into();
        }
        _ => {
            let odd = [
                json!(null),
                json!(""),
                json!(-1),
                json!(u64::MAX),
                json!(1e308),
                json!([]),
                json!({}),
                json!([null]),
                json!(true),
            ];
            return *value = odd[chance.usize(..odd.len())].clone();
        }
    };
    damage(chance.choice(children).unwrap(), chance);
}

fn damaged(samples: &[Value], chance: &mut Rng) -> Value {
    let mut value = samples[chance.usize(..samples.len())].clone();
    (0..chance.usize(1..6)).for_each(|_| damage(&mut value, chance));
    value
}

#[tokio::test]
async fn no_damaged_event_panics_or_changes_what_is_not_orphaned() {
    let samples: Vec<Value> = names_in("events", ".json").iter().map(|name| sample(name)).collect();
    let rig = Rig::new(json!({}), "mode = \"fix\"").await;
    for mut chance in seeds(300) {
        rig.answer(&damaged(&samples, &mut chance)).await;
    }
    rig.assert_untouched();

    let (mut rig, record) = crate::oci::subnet_refused().await;
    rig.settle(&record).await;
    rig.mark();
    for mut chance in seeds(100) {
        rig.answer(&damaged(std::slice::from_ref(&record), &mut chance)).await;
    }
    assert_eq!(rig.difference(), [""; 0]);
}

#[test]
fn a_damaged_log_gives_only_whole_ids() {
    let samples: Vec<String> = names_in("errors", ".txt").iter().map(|name| sample_text(name)).collect();
    let mut found = 0;
    for mut chance in seeds(2000) {
        let text = damage_bytes(&samples[chance.usize(..samples.len())], &mut chance);
        for refused in read_log(text.as_slice(), &IDS).unwrap().refused {
            assert_eq!(IDS.parse(&refused.id), Some(refused));
            found += 1;
        }
    }
    assert!(found > 0);
}

#[test]
fn damaged_state_or_plans_are_read_or_refused_without_being_quoted() {
    let listener = json!({"default_backend_set_name": "pool", "hostname_names.#": "1", "hostname_names.0": "a", "password": "SECRET"});
    let change = json!({"actions": ["update"], "before": listener, "after": {"a": [{"b": 1}]}, "after_unknown": {"a": [{"c": true}]}});
    let instance = json!({"address": "l.a", "mode": "managed", "type": "l", "name": "a", "values": listener, "change": change,
        "instances": [{"attributes": listener, "index_key": 0}], "primary": {"id": "a", "attributes": listener}});
    let samples = [
        json!({"version": 3, "modules": [{"path": ["root", "a"], "resources": {"l.a.0": instance}}]}),
        json!({"version": 4, "resources": [instance]}),
        json!({"format_version": "1", "values": {"root_module": {"child_modules": [{"resources": [instance]}]}}}),
        json!({"format_version": "1", "timestamp": "2026-01-01T00:00:00Z", "resource_changes": [instance], "resource_drift": [instance]}),
    ];
    let confirmed = Changes::read(samples[3].to_string().as_bytes()).unwrap();
    for mut chance in seeds(3000) {
        let text = damaged(&samples, &mut chance).to_string();
        let bytes = if chance.bool() { text.into_bytes() } else { damage_bytes(&text, &mut chance) };
        let error = unsnag_terraform::read(bytes.as_slice(), &IDS).err();
        assert!(error.is_none_or(|error| !error.to_string().contains("SECRET")));
        if let Ok(changes) = Changes::read(bytes.as_slice()) {
            let _ = (changes.beyond(&confirmed), confirmed.beyond(&changes), changes.variables());
        }
    }
}

#[tokio::test]
async fn a_damaged_inventory_is_refused_or_planned() {
    let rig = Rig::new(one_outlives_the_cluster(), &config("report", "")).await;
    let job = rig.app().jobs(&Default::default()).await.unwrap().0.remove(0);
    let saved = [json!(job.engine.survey(&job.run_request).await.unwrap().into_saved())];
    let order = RunRequest::new(Trigger::Manual, Mode::Report);
    let read = seeds(2000)
        .filter_map(|mut chance| serde_json::from_value::<SavedInventory>(damaged(&saved, &mut chance)).ok());
    let reports = read.map(|saved| Survey::from_saved(saved, &Policy::default(), &order).report());
    assert!(reports.filter(|report| !report.steps.is_empty()).count() > 0);
}

#[tokio::test]
async fn each_limit_refuses_within_200_megabytes_of_memory() {
    let rig = Rig::live(one_outlives_the_cluster(), &config("report", "")).await;
    std::fs::File::create(rig.path("huge")).unwrap().set_len(3 << 30).unwrap();
    rig.write("deep", format!("{{\"resource_changes\": [{{\"change\": {{\"before\": {}", "[".repeat(1 << 20)));
    for (arguments, refusal) in [
        ("scan --config huge", "larger than the limit"),
        ("scan --from huge", "larger than the limit"),
        ("scan --services shop=huge", "larger than the limit"),
        ("handle huge", "larger than the limit"),
        ("handle - < huge", "larger than the limit"),
        ("handle deep", "recursion limit"),
        ("preflight huge", "not JSON"),
        ("preflight deep", "not JSON"),
    ] {
        let line = format!("ulimit -d 200000; exec \"$0\" {arguments}");
        let output = rig.command("/bin/sh").args(["-c", &line]).arg(binary("unsnag")).output().await.unwrap();
        assert_says!(format!("{arguments}: {}", String::from_utf8_lossy(&output.stderr)), refusal);
    }
}
