//! Credentials, roles, endpoints and scopes.

use unsnag_e2e::assert_says;
use unsnag_engine::Status;

use super::*;

const OTHER: &str = "444455556666";
const ROLE: &str = "arn:aws:iam::444455556666:role/unsnag";

fn in_other_account(parts: Parts) -> Parts {
    parts.into_iter().map(|(collection, it)| (collection, with(it, json!({"account": OTHER})))).collect()
}

fn lone(number: usize) -> Parts {
    vec![("loadBalancerDescriptions", json!({"name": lb(number), "Tags": owned_by("blue")}))]
}

fn vouching() -> Value {
    json!({"action": "fix", "gone": "blue"})
}

/// Moves the keys from the environment into the profile `base`.
fn with_profiles(rig: &mut Rig, more: &str) {
    let [id, secret] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| rig.environment.remove(name).unwrap());
    let profiles = format!("[profile base]\naws_access_key_id = {id}\naws_secret_access_key = {secret}\n{more}");
    rig.set("AWS_CONFIG_FILE", &rig.write("aws-config", profiles));
}

#[tokio::test]
async fn a_scopes_role_reaches_its_own_account_alone() {
    let mut world = world(&[&lone(1), &in_other_account(lone(2))]);
    world["aws"]["roles"] = json!({ROLE: {"ExternalId": "shop"}});
    let scope = |id| format!("{}role = {ROLE:?}\nexternal_id = {id:?}", config("fix", ""));
    let rig = Rig::new(world, &scope("wrong")).await;
    assert_says!(rig.handle(&vouching()).await.errors[0], "Allow sts:AssumeRole on", ROLE);
    rig.configure(&scope("shop"));
    let report = rig.handle(&vouching()).await;
    assert_eq!((&*report.scopes[0].id, rig.difference()), ("444455556666/us-east-1", gone(&[&lone(2)])));
}

#[tokio::test]
async fn credentials_of_another_account_than_the_scopes_read_nothing() {
    let rig = Rig::new(world(&[&lone(1)]), &format!("mode = 'fix'\n[[scope]]\naws = '{OTHER}/us-east-1'")).await;
    assert_says!(rig.handle(&vouching()).await.errors[0], "are of account 111122223333");
    assert_eq!(rig.sim.calls().len(), 1);
}

#[tokio::test]
async fn a_profile_may_assume_a_role_and_a_misspelt_one_falls_back_on_nothing() {
    let mut rig = fixing(world(&[&lone(1), &in_other_account(lone(2))])).await;
    let keys = rig
        .environment
        .clone()
        .into_iter()
        .filter(|(name, _)| name.ends_with("ACCESS_KEY") || name.ends_with("KEY_ID"));
    let keys: Vec<_> = keys.collect();
    with_profiles(&mut rig, &format!("[profile other]\nrole_arn = {ROLE}\nsource_profile = base\n"));
    assert_says!(rig.scan().await.errors[0], "no AWS credentials", "aws sso login");

    rig.environment.extend(keys);
    rig.configure(&format!("{}profile = 'othr'", config("fix", "")));
    assert_says!(rig.handle(&vouching()).await.errors[0], "no AWS profile \"othr\"");
    rig.configure(&format!("{}profile = 'other'", config("fix", "")));
    let report = rig.handle(&vouching()).await;
    assert_eq!(report.errors, [""; 0]);
    assert_says!(report.steps[0].command.clone().unwrap(), "--profile other");
    assert_eq!(rig.difference(), gone(&[&lone(2)]));
}

#[tokio::test]
async fn single_sign_on_uses_the_token_that_the_aws_command_cached() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let mut rig = fixing(world(&[&lone(1)])).await;
    let keys = json!({"accessKeyId": rig.environment["AWS_ACCESS_KEY_ID"],
        "secretAccessKey": rig.environment["AWS_SECRET_ACCESS_KEY"],
        "expiration": 4_102_444_800_000_u64});
    let start = "https://sso.example/start";
    with_profiles(
        &mut rig,
        &format!(
            "[default]\nsso_start_url = {start}\nsso_region = us-east-1\nsso_account_id = 111122223333\nsso_role_name = Admin\n"
        ),
    );
    let name = hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA1_FOR_LEGACY_USE_ONLY, start.as_bytes()));
    std::fs::create_dir_all(rig.path(".aws/sso/cache")).unwrap();
    rig.write(
        &format!(".aws/sso/cache/{name}.json"),
        json!({"accessToken": "cached", "expiresAt": "2100-01-01T00:00:00Z"}).to_string(),
    );
    let portal = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    rig.set("AWS_ENDPOINT_URL_SSO", &format!("http://{}", portal.local_addr().unwrap()));
    let asked = tokio::spawn(async move {
        let (mut stream, _) = portal.accept().await.unwrap();
        let (mut request, body) = (vec![0; 4096], json!({"roleCredentials": keys}).to_string());
        let length = stream.read(&mut request).await.unwrap();
        stream
            .write_all(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .await
            .unwrap();
        String::from_utf8_lossy(&request[..length]).into_owned()
    });
    let report = rig.scan().await;
    assert_eq!((report.errors, report.findings.len()), (vec![], 1));
    assert_says!(asked.await.unwrap(), "role_name=Admin", "x-amz-sso_bearer_token: cached");
}

#[tokio::test]
async fn a_services_own_endpoint_wins() {
    let (mut rig, second) = (fixing(world(&[&lone(1)])).await, fixing(world(&[&lone(2)])).await);
    rig.set("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING", second.sim.url());
    let names: Vec<_> = rig.scan().await.findings.into_iter().map(|it| it.name).collect();
    assert_eq!((names, calls_to(&rig, "elbv2:DescribeLoadBalancers")), (vec![lb(2)], 1));
}

#[tokio::test]
async fn the_doctor_names_each_read_that_is_refused() {
    let rig = fixing(world(&[])).await;
    assert_eq!(rig.handle(&json!({"action": "doctor"})).await.status(), Status::Clean);
    rig.sim.add_fault(json!({"match": "LookupEvents|DescribeInstances|DescribeAddresses", "status": 403}));
    let mends: Vec<_> =
        rig.handle(&json!({"action": "doctor"})).await.checks.into_iter().filter_map(|it| it.mend).collect();
    assert_eq!(mends, ["Allow ec2:DescribeAddresses", "Allow ec2:DescribeInstances", "Allow cloudtrail:LookupEvents"]);
}

#[tokio::test]
async fn the_command_takes_regions_and_init_writes_them() {
    let far: Parts =
        lone(2).into_iter().map(|(collection, it)| (collection, with(it, json!({"region": "eu-west-1"})))).collect();
    let rig = Rig::live(world(&[&lone(1), &far]), "").await;
    for wrong in [&["--aws", "us-east"][..], &["--role", ROLE], &["--aws", "us-east-1", "--region", "eu-west-1"]] {
        assert_eq!(rig.unsnag(&[&["scan"], wrong].concat()).await.status, 2, "{wrong:?}");
    }
    std::fs::remove_file(rig.path("unsnag.toml")).unwrap();
    assert_eq!(rig.unsnag(&["init", "--aws", "us-east-1", "--aws", "eu-west-1"]).await.status, 0);
    let scanned = rig.unsnag(&["scan"]).await;
    assert_says!(scanned.text(), lb(1), lb(2), "unsnag fix --aws eu-west-1");
    let fixed = rig.unsnag(&["fix", "--region", "eu-west-1", "--gone", "blue", "--yes"]).await;
    assert_eq!((fixed.status, rig.difference()), (0, gone(&[&far])), "{fixed:#?}");

    rig.configure(&format!("{}[[scope]]\naws = 'us-east-1'\nprofile = 'other'", config("fix", "")));
    assert_says!(rig.unsnag(&["scan"]).await.text(), "two scopes are us-east-1");
}
