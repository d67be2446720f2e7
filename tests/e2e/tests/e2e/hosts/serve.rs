//! `unsnag serve`, as Cloud Run and OCI Functions call it.

use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;
use unsnag_e2e::{Rig, assert_says, binary};
use unsnag_sim::Queued;

use super::{PASSWORD, Post, deployed, notification, push};

struct CloudRun {
    address: String,
    _process: Child,
}

impl CloudRun {
    async fn start(rig: &Rig, flags: &[&str]) -> Self {
        let mut command = rig.command(binary("unsnag"));
        let mut process =
            command.args(["serve", "--listen", "127.0.0.1:0"]).args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let first: Value = serde_json::from_str(&lines.next_line().await.unwrap().unwrap()).unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        Self { address: first["address"].as_str().unwrap().to_owned(), _process: process }
    }

    async fn status(&self, rig: &Rig, Post(path, headers, body): Post) -> u16 {
        let request = rig.http.post(format!("http://{}{path}", self.address)).body(body);
        headers
            .into_iter()
            .fold(request, |it, (name, value)| it.header(name, value))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    }

    async fn deliver(&self, rig: &Rig, message: &Queued) -> u16 {
        let body =
            json!({"message": {"data": BASE64_STANDARD.encode(&message.body), "attributes": message.attributes}});
        self.status(rig, push(rig, "/work", json!({}), &body)).await
    }
}

async fn on_cloud_run(operation_seconds: f64) -> (Rig, Value) {
    let (mut rig, record) = deployed("fix", "projects/sim-project/secrets/gate", operation_seconds).await;
    rig.set("UNSNAG_QUEUE", "projects/sim-project/topics/work");
    rig.set("UNSNAG_STATE", "gs://journal/unsnag");
    rig.set("UNSNAG_OPERATORS", "operator@example.com");
    (rig, record)
}

fn assert_finished(rig: &Rig) {
    assert_eq!(
        (rig.difference(), rig.changes().len(), rig.messages().len()),
        (vec!["-loadBalancers/orphan".into()], 1, 1)
    );
}

#[tokio::test]
async fn cloud_run_finishes_a_wait_that_is_longer_than_one_request() {
    let (rig, record) = on_cloud_run(240.0).await;
    let host = CloudRun::start(&rig, &["--timeout", "9s"]).await;
    assert_eq!(host.status(&rig, notification(PASSWORD, &record)).await, 200);
    assert_eq!(host.deliver(&rig, &rig.sim.take_queue()[0]).await, 204);
    let mut later = rig.sim.take_queue().remove(0);
    assert_eq!((host.deliver(&rig, &later).await, rig.messages().len()), (425, 0));
    // The host has the system's clock, so the message is made due instead.
    rig.wait("250s");
    later.attributes["due"] = json!(jiff::Timestamp::now());
    assert_eq!(host.deliver(&rig, &later).await, 204);
    assert_finished(&rig);
    assert!(!rig.sim.gcs_keys().is_empty());
}

#[tokio::test]
async fn cloud_schedulers_call_queues_the_sweep() {
    let (rig, _) = on_cloud_run(0.2).await;
    let host = CloudRun::start(&rig, &["--behind-iam"]).await;
    let mut tick = push(&rig, "/sweep", json!({}), &json!({}));
    tick.1[0].1 = format!("{}.SIGNATURE_REMOVED_BY_GOOGLE", tick.1[0].1.rsplit_once('.').unwrap().0);
    assert_eq!(host.status(&rig, tick).await, 200);
    assert_eq!(host.deliver(&rig, &rig.sim.take_queue()[0]).await, 204);
    assert_finished(&rig);
}

#[tokio::test]
async fn only_an_operator_may_invoke_and_the_public_service_has_no_such_route() {
    let (rig, _) = on_cloud_run(0.2).await;
    let (private, public) = (CloudRun::start(&rig, &[]).await, CloudRun::start(&rig, &["--public"]).await);
    let fix = |path, email: &str| push(&rig, path, json!({"email": email}), &json!({"action": "fix"}));
    assert_eq!(private.status(&rig, Post("/invoke".into(), vec![], r#"{"action": "fix"}"#.into())).await, 401);
    assert_eq!(private.status(&rig, fix("/invoke", super::PUSHER)).await, 403);
    assert_eq!(private.status(&rig, fix("/work", "operator@example.com")).await, 403);
    assert_eq!(public.status(&rig, fix("/invoke", "operator@example.com")).await, 404);
    assert_eq!(public.status(&rig, fix("/work", super::PUSHER)).await, 404);
    rig.assert_untouched();
    assert_eq!(private.status(&rig, fix("/invoke", "operator@example.com")).await, 200);
    assert_finished(&rig);
}

#[tokio::test]
async fn a_groups_members_are_operators_only_behind_iam_and_no_service_account_is_one() {
    let (mut rig, _) = on_cloud_run(0.2).await;
    rig.set("UNSNAG_OPERATORS", "*, ci@sim-project.iam.gserviceaccount.com");
    let (open, behind_iam) = (CloudRun::start(&rig, &[]).await, CloudRun::start(&rig, &["--behind-iam"]).await);
    let invoke = |email: &str, action: &str| push(&rig, "/invoke", json!({"email": email}), &json!({"action": action}));
    assert_eq!(open.status(&rig, invoke("member@example.com", "fix")).await, 403);
    for account in [super::PUSHER, "123-compute@developer.gserviceaccount.com"] {
        assert_eq!(behind_iam.status(&rig, invoke(account, "fix")).await, 403);
    }
    assert_eq!(behind_iam.status(&rig, invoke("ci@sim-project.iam.gserviceaccount.com", "scan")).await, 200);
    rig.assert_untouched();
    assert_eq!(behind_iam.status(&rig, invoke("member@example.com", "fix")).await, 200);
    assert_finished(&rig);
}

#[tokio::test]
async fn basic_credentials_are_asked_for_and_then_checked() {
    let (rig, record) = on_cloud_run(0.2).await;
    let host = CloudRun::start(&rig, &["--public"]).await;
    let post = || rig.http.post(format!("http://{}/oci", host.address)).body(record.to_string());
    assert_eq!(post().send().await.unwrap().headers()["www-authenticate"], r#"Basic realm="unsnag""#);
    for (user, password, status, queued) in
        [("unsnag", "wrong", 401, 0), ("", PASSWORD, 401, 0), ("unsnag", PASSWORD, 200, 1)]
    {
        let answered = post().basic_auth(user, Some(password)).send().await.unwrap().status().as_u16();
        assert_eq!((answered, rig.sim.take_queue().len()), (status, queued));
    }
}

#[tokio::test]
async fn an_oversized_body_is_refused_before_it_is_sent() {
    let (rig, _) = on_cloud_run(0.2).await;
    let host = CloudRun::start(&rig, &["--public"]).await;
    let mut stream = tokio::net::TcpStream::connect(&host.address).await.unwrap();
    let head = format!("POST /oci/{PASSWORD} HTTP/1.1\r\nhost: test\r\ncontent-length: 9000000000\r\n\r\n");
    stream.write_all(head.as_bytes()).await.unwrap();
    assert_says!(BufReader::new(stream).lines().next_line().await.unwrap().unwrap(), "413");
}

/// One call over OCI Functions' socket. Gives the whole response.
async fn fn_call(rig: &Rig, headers: &str, body: &str) -> String {
    let mut stream = tokio::net::UnixStream::connect(rig.path("lsnr.sock")).await.unwrap();
    let head = format!(
        "POST /call HTTP/1.1\r\nhost: fn\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + body).as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    response
}

async fn on_oci_functions(operation_seconds: f64) -> (Rig, Value, Child) {
    let (mut rig, record) = deployed("fix", "ocid1.vaultsecret.oc1.iad.gate", operation_seconds).await;
    rig.environment.retain(|name, _| !name.ends_with("CONFIG_FILE"));
    rig.environment.extend(rig.sim.resource_principal_environment());
    rig.environment.remove("UNSNAG_CONFIG");
    rig.configure("this file is not read");
    rig.set("UNSNAG_CONFIG_TEXT", &unsnag_e2e::oci::config("fix", ""));
    rig.set("UNSNAG_STATE", "oci://journal@acme/unsnag?region=us-ashburn-1");
    rig.set("FN_LISTENER", &format!("unix:{}", rig.path("lsnr.sock").display()));
    let mut process = rig.command(binary("unsnag")).arg("serve").stdout(Stdio::null()).spawn().unwrap();
    while !rig.path("lsnr.sock").exists() {
        assert!(process.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    (rig, record, process)
}

#[tokio::test]
async fn a_batch_that_keeps_failing_stops_holding_up_the_next() {
    let (rig, mut record, _process) = on_oci_functions(0.2).await;
    record["data"]["compartmentId"] = "not an OCID".into();
    for (minutes_ago, status) in [(20, "502 Bad Gateway"), (40, "200 OK")] {
        record["time"] = json!(jiff::Timestamp::now() - Duration::from_secs(60 * minutes_ago));
        assert_says!(fn_call(&rig, "", &json!([record]).to_string()).await, status, "is malformed");
    }
    // Events sends each on its own, and repeating one delays no other.
    assert_says!(fn_call(&rig, "", &record.to_string()).await, "502 Bad Gateway");
}

#[tokio::test]
async fn oci_functions_leaves_a_long_wait_to_the_schedule() {
    let (rig, record, _process) = on_oci_functions(240.0).await;
    assert!(std::fs::read_link(rig.path("lsnr.sock")).unwrap().is_relative());

    assert_says!(
        fn_call(&rig, "fn-intent: httprequest\r\n", r#"{"action": "fix"}"#).await,
        "502",
        "no requests from a gateway"
    );
    rig.assert_untouched();
    let deadline = format!("fn-deadline: {}\r\n", jiff::Timestamp::now() + Duration::from_secs(9));
    assert_says!(
        fn_call(&rig, &deadline, &json!([record]).to_string()).await,
        "200 OK",
        "fn-fdk-version",
        r#""outcome":"waiting""#
    );
    rig.wait("250s");
    assert_says!(fn_call(&rig, "", "").await, r#""outcome":"done""#);
    assert_finished(&rig);
    assert!(rig.sim.oci_object_names().iter().any(|name| name.starts_with("unsnag/backups/")));
}
