//! One chain for scans, the store, secrets and the queue. The SDK reads the process's variables, so these run the binary.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use unsnag_e2e::aws::*;
use unsnag_e2e::{Rig, assert_says};

use super::{run, statuses};

const ROLE: &str = "arn:aws:iam::444455556666:role/unsnag";
const PARAMETER: &str = "arn:aws:ssm:us-east-1:111122223333:parameter/slack";
const FOREVER: &str = "2100-01-01T00:00:00Z";

/// With no keys in the environment, an S3 store and a secret by reference. Also gives the keys, as a profile's lines.
async fn without_keys() -> (Rig, [String; 2]) {
    let mut world = world(&[]);
    world["hosting"] = json!({"secrets": {PARAMETER: "EXAMPLE-SECRET"}});
    let mut rig = Rig::live(world, "").await;
    let keys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| rig.environment.remove(name).unwrap());
    rig.environment.retain(|name, _| !name.starts_with("AWS_") || !name.ends_with("_FILE"));
    rig.set("UNSNAG_STATE", "s3://journal/unsnag");
    rig.set("UNSNAG_SLACK_SIGNING_SECRET", PARAMETER);
    (rig, keys)
}

fn save(rig: &Rig, path: &str, content: impl ToString) {
    std::fs::create_dir_all(rig.path(path).parent().unwrap()).unwrap();
    rig.write(path, content.to_string());
}

fn lines([id, secret]: &[String; 2]) -> String {
    format!("aws_access_key_id = {id}\naws_secret_access_key = {secret}\n")
}

async fn assert_signed_in(rig: &Rig) {
    assert_eq!(statuses(rig, ["scan --aws us-east-1", "pause"]).await, [0, 0]);
    assert!(rig.sim.s3_keys().iter().any(|key| key.ends_with("controls/pause.json")));
    assert_eq!(rig.sim.refused_hosts(), [""; 0]);
}

#[tokio::test]
async fn a_profile_serves_everything_however_its_file_was_saved() {
    let (mut rig, keys) = without_keys().await;
    save(&rig, ".aws/credentials", format!("\u{feff}[ops]\n{}", lines(&keys)).replace('\n', "\r\n"));
    rig.set("AWS_PROFILE", "ops");
    assert_signed_in(&rig).await;
}

#[tokio::test]
async fn the_store_can_take_its_profile_from_the_flag_the_scopes_or_its_url() {
    let (mut rig, keys) = without_keys().await;
    save(&rig, ".aws/credentials", format!("[ops]\n{}", lines(&keys)));
    let by_flag = ["pause", "pause --profile ops", "scan --aws us-east-1 --profile ops"];
    assert_eq!(statuses(&rig, by_flag).await, [1, 0, 0]);
    rig.environment.remove("UNSNAG_SLACK_SIGNING_SECRET");
    assert_eq!(statuses(&rig, ["pause", "pause --state s3://journal/unsnag?profile=ops"]).await, [1, 0]);
    rig.configure(&(config("report", "") + "profile = 'ops'"));
    assert_eq!(statuses(&rig, ["scan", "resume"]).await, [0, 0]);
}

#[tokio::test]
async fn a_scopes_profile_may_assume_a_role_while_the_store_keeps_the_default_credentials() {
    let (mut rig, keys) = without_keys().await;
    let profiles =
        format!("[profile base]\n{}[profile other]\nrole_arn = {ROLE}\nsource_profile = base\n", lines(&keys));
    save(&rig, ".aws/config", profiles);
    rig.set("AWS_ACCESS_KEY_ID", &keys[0]);
    rig.set("AWS_SECRET_ACCESS_KEY", &keys[1]);
    let output = run(&rig, "scan --aws 444455556666/us-east-1 --profile other").await;
    assert_eq!(output.status, 0, "{output:#?}");
    assert_says!(run(&rig, "scan --aws us-east-1 --profile othr").await.text(), "there is no AWS profile \"othr\"");
    save(&rig, ".aws/config", format!("[profile other]\nrole_arn = {ROLE}\nsource_profile = bsae\n"));
    assert_says!(run(&rig, "scan --aws us-east-1 --profile other").await.text(), "there is no AWS profile \"bsae\"");
}

#[tokio::test]
async fn aws_login_serves_everything() {
    let (rig, [id, secret]) = without_keys().await;
    let session = "arn:aws:iam::111122223333:user/operator";
    save(&rig, ".aws/config", format!("[default]\nlogin_session = {session}\n"));
    let keys = json!({"accessKeyId": id, "secretAccessKey": secret, "sessionToken": "", "accountId": "111122223333",
        "expiresAt": FOREVER});
    let cached = json!({"accessToken": keys, "tokenType": "aws_sigv4", "refreshToken": "unused", "idToken": "unused",
        "clientId": "arn:aws:signin:::devtools/same-device", "dpopKey": "unused"});
    save(&rig, &format!(".aws/login/cache/{}.json", hex::encode(digest(&SHA256, session.as_bytes()))), cached);
    assert_signed_in(&rig).await;
}

/// Gives the keys to whoever shows the cached token and asks for the role.
async fn portal(listener: tokio::net::TcpListener, keys: Value) {
    while let Ok((mut stream, _)) = listener.accept().await {
        let mut request = vec![0; 4096];
        let length = stream.read(&mut request).await.unwrap();
        assert_says!(String::from_utf8_lossy(&request[..length]), "role_name=Admin", "x-amz-sso_bearer_token: cached");
        let body = json!({"roleCredentials": keys}).to_string();
        let reply = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        stream.write_all(reply.as_bytes()).await.unwrap();
    }
}

#[tokio::test]
async fn single_sign_on_serves_everything_until_it_lapses() {
    let (mut rig, [id, secret]) = without_keys().await;
    let start = "https://sso.example/start";
    let account = "sso_region = us-east-1\nsso_account_id = 111122223333\nsso_role_name = Admin";
    save(&rig, ".aws/config", format!("[default]\nsso_start_url = {start}\n{account}\n"));
    let cache = format!(".aws/sso/cache/{}.json", hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, start.as_bytes())));
    save(&rig, &cache, json!({"accessToken": "cached", "expiresAt": FOREVER}));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    rig.set("AWS_ENDPOINT_URL_SSO", &format!("http://{}", listener.local_addr().unwrap()));
    let keys = json!({"accessKeyId": id, "secretAccessKey": secret, "expiration": 4_102_444_800_000_u64});
    tokio::spawn(portal(listener, keys));
    assert_signed_in(&rig).await;

    std::fs::remove_file(rig.path(&cache)).unwrap();
    let said = run(&rig, "pause").await.stderr;
    assert_says!(said, "could not sign in to AWS", "aws sso login");
    assert!(said.len() < 400, "{said}");
}

#[tokio::test]
async fn no_credentials_is_one_short_sentence() {
    let (mut rig, _) = without_keys().await;
    rig.environment.remove("UNSNAG_SLACK_SIGNING_SECRET");
    let sentence = "no AWS credentials were found. Run `aws login`, `aws sso login` or `aws configure`\n";
    assert_eq!(run(&rig, "scan --aws us-east-1").await.stderr, format!("error: {sentence}"));
    assert!(run(&rig, "pause").await.stderr.ends_with(&format!("s3://journal/unsnag: {sentence}")));
}
