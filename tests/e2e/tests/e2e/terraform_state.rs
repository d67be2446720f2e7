//! Listeners' specs from Terraform state, which is only ever read, and holds secrets.

use std::io::{BufWriter, Write};

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says};

const ADDRESS: &str = "module.edge.oci_load_balancer_listener.web";

fn web() -> String {
    ocid("loadbalancer", "web")
}

fn failed_request() -> String {
    ocid("loadbalancerworkrequest", "failed")
}

fn world() -> Value {
    json!({"oci": {"subnets": [subnet("lb")],
        "loadBalancers": [with(balancer("web", "lb"), json!({"backendSets": {"pool": {}}}))],
        "loadBalancerWorkRequests": [{"id": failed_request(), "loadBalancerId": web(), "type": "CreateListener",
                                      "lifecycleState": "FAILED", "timeAccepted": "-3d"}]}})
}

/// As Terraform 0.11 and the provider of its day wrote it.
fn version_3() -> String {
    let listener = json!({"type": "oci_load_balancer_listener", "provider": "provider.oci", "primary": {
        "id": failed_request(), "tainted": false,
        "attributes": {"id": failed_request(), "state": "FAILED", "load_balancer_id": web(), "name": "http", "port": "80",
            "protocol": "HTTP", "default_backend_set_name": "pool", "ssl_configuration.#": "0",
            "connection_configuration.#": "1", "connection_configuration.0.idle_timeout_in_seconds": "120"}}});
    let database = json!({"type": "oci_database_db_system", "primary": {"id": "db", "attributes": {"admin_password": "EXAMPLE-SECRET"}}});
    let state = json!({"version": 3, "terraform_version": "0.11.14", "serial": 4, "modules": [
        {"path": ["root"], "outputs": {"key": {"value": "EXAMPLE-SECRET"}}, "resources": {"oci_database_db_system.db": database}},
        {"path": ["root", "edge"], "resources": {"oci_load_balancer_listener.web": listener}}]});
    serde_json::to_string_pretty(&state).unwrap()
}

fn listener_of_version_4() -> Value {
    json!({"mode": "managed", "type": "oci_load_balancer_listener", "name": "web", "module": "module.edge",
        "provider": "provider[\"registry.terraform.io/oracle/oci\"]",
        "instances": [{"status": "tainted", "attributes": {"id": format!("loadBalancers/{}/listeners/http", web()),
            "load_balancer_id": web(), "name": "http", "port": 80, "protocol": "HTTP", "default_backend_set_name": "pool"}}]})
}

#[tokio::test]
async fn a_version_3_state_with_a_work_requests_id_leads_to_a_working_listener_in_one_command() {
    let rig = Rig::live(world(), &config("report", "")).await;
    let state = rig.write("terraform.tfstate", version_3());
    let output = rig.unsnag(&["fix", "--yes", "--verbose", "--terraform", &state, "--include", ADDRESS]).await;
    let listener = &rig.sim.resource(&web()).unwrap()["listeners"]["http"];
    assert_eq!((&listener["port"], &listener["connectionConfiguration"]["idleTimeout"]), (&json!(80), &json!(120)));
    assert_eq!((output.status, rig.changes().len()), (0, 1));
    let import = format!("terraform import {ADDRESS} loadBalancers/{}/listeners/http", web());
    assert_says!(output.stdout, format!("terraform state rm {ADDRESS}\n"), import);
    assert!(!output.text().contains("EXAMPLE-SECRET"));
    assert_eq!(std::fs::read_to_string(state).unwrap(), version_3());
}

#[tokio::test]
async fn old_state_alone_is_suspect_and_its_other_values_go_nowhere() {
    let rig = Rig::new(world(), &(config("fix", "") + "terraform = [\"terraform.tfstate\"]")).await;
    rig.write("terraform.tfstate", version_3());
    let swept = rig.sweep().await;
    assert_eq!(swept.verdicts(), ["http of web: suspect", "web: kept"]);
    rig.assert_untouched();
    let fixed = rig.handle(&json!({"action": "fix", "include": ADDRESS})).await;
    assert_eq!(rig.difference(), ["~loadBalancers/web"]);
    assert!(!format!("{swept:?} {fixed:?} {:?} {:?}", rig.messages(), rig.stored().await).contains("EXAMPLE-SECRET"));
}

#[tokio::test]
async fn state_is_read_from_a_bucket_and_never_written() {
    use object_store::ObjectStoreExt;
    let rig = Rig::new(world(), &config("fix", "")).await;
    let settings = rig.environment.iter().filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
    let builder = object_store::aws::AmazonS3Builder::new().with_bucket_name("states");
    let bucket = settings.fold(builder, |builder, (key, value)| builder.with_config(key, value)).build().unwrap();
    let state = json!({"version": 4, "terraform_version": "1.9.0", "resources": [listener_of_version_4()]});
    bucket.put(&"prod.tfstate".into(), state.to_string().into()).await.unwrap();

    let report =
        rig.handle(&json!({"action": "fix", "terraform": "s3://states/prod.tfstate", "include": ADDRESS})).await;
    assert_says!(report.finding("http of web").advice.concat(), format!("terraform untaint {ADDRESS}"));
    assert_eq!(rig.difference(), ["~loadBalancers/web"]);
    assert_eq!(rig.sim.calls().iter().filter(|call| call.service == "s3" && call.method != "GET").count(), 1);
}

#[tokio::test]
async fn a_truncated_or_foreign_file_is_named_with_the_cause() {
    let rig = Rig::new(world(), &config("fix", "")).await;
    let files = [
        (&version_3()[..400], "cut off"),
        ("{\"name\": \"EXAMPLE-SECRET\", \"version\": \"EXAMPLE-SECRET\"}", "not Terraform state"),
        ("password = \"EXAMPLE-SECRET\"", "not JSON"),
        ("", "empty"),
    ];
    for (content, cause) in files {
        let errors =
            rig.handle(&json!({"action": "fix", "terraform": rig.write("odd.tfstate", content)})).await.errors.concat();
        assert_says!(errors, "odd.tfstate", cause);
        assert!(!errors.contains("EXAMPLE-SECRET"));
    }
    rig.assert_untouched();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_100_mb_state_is_read_within_the_functions_128_mb() {
    let rig = Rig::live(world(), &(config("report", "") + "terraform = [\"big.tfstate\"]")).await;
    let attributes = json!({"id": "i", "metadata": {"user_data": "x".repeat(10_000)}, "tags": vec!["tag"; 20]});
    let instance =
        json!({"mode": "managed", "type": "oci_core_instance", "name": "n", "instances": [{"attributes": attributes}]});
    let mut file = BufWriter::new(std::fs::File::create(rig.path("big.tfstate")).unwrap());
    let instance = format!("{instance},");
    write!(file, "{{\"version\": 4, \"resources\": [").unwrap();
    (0..10_000).for_each(|_| file.write_all(instance.as_bytes()).unwrap());
    write!(file, "{}]}}", listener_of_version_4()).unwrap();
    assert!(file.into_inner().unwrap().metadata().unwrap().len() > 100_000_000);

    let function = rig.function("remediate").await;
    assert_eq!(function.report(&json!({})).await.finding("http of web").kind, "listener");
    let status = std::fs::read_to_string(format!("/proc/{}/status", function.process.id().unwrap())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kilobytes < 64 << 10, "{kilobytes} kB at the peak");
}
