//! A secret that was put where a name, a path or a URL belongs.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::json;
use unsnag_e2e::{Rig, assert_says};
use unsnag_sim::DEFAULT_COMPARTMENT;

/// Each secret, with a part of it that gives it away in any letter case.
fn secrets(rig: &Rig) -> Vec<(String, String)> {
    let key = std::fs::read_to_string(rig.sim.gcp_credentials("key")).unwrap();
    let pem = serde_json::from_str::<serde_json::Value>(&key).unwrap()["private_key"].as_str().unwrap().to_owned();
    let (encoded, line) = (BASE64_STANDARD.encode(&key), pem.lines().nth(3).unwrap()[..24].to_owned());
    let plain = [
        ("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "bPxRfiCYEXAMPLEKEY"),
        ("xoxb-EXAMPLE-SECRET-token", "EXAMPLE-SECRET"),
        ("s3://user:EXAMPLE-SECRET@journal/unsnag", "EXAMPLE-SECRET"),
        (&rig.environment["UNSNAG_SLACK_WEBHOOK"], &rig.environment["UNSNAG_SLACK_WEBHOOK"][24..]),
    ];
    let plain = plain.map(|(secret, part)| (secret.to_owned(), part.to_owned()));
    [(encoded.clone(), encoded[400..424].to_owned()), (key, line.clone()), (pem, line)]
        .into_iter()
        .chain(plain)
        .collect()
}

/// All that a run prints, writes, posts and stores.
async fn assert_kept(rig: &Rig, arguments: &[&str], part: &str, place: &str) -> String {
    let output = rig.unsnag(&[arguments, &["--json", "--verbose", "--markdown", "said.md"]].concat()).await;
    let written = std::fs::read_to_string(rig.path("said.md")).unwrap_or_default();
    let all = format!("{} {written} {:?}", output.text(), rig.messages());
    assert!(!all.to_lowercase().contains(&part.to_lowercase()), "{place} gives it away: {all}");
    all
}

#[tokio::test]
async fn no_variable_gives_it_away() {
    let variables = [
        ("--gcp=sim-project", "UNSNAG_CONFIG UNSNAG_CONFIG_TEXT UNSNAG_STATE UNSNAG_MODE UNSNAG_SECRETS"),
        ("--gcp=sim-project", "UNSNAG_SLACK_CHANNEL UNSNAG_OCI_TOPIC UNSNAG_WEBHOOK_URL GOOGLE_CREDENTIALS"),
        ("--gcp=sim-project", "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
        ("--aws=us-east-1", "AWS_CONFIG_FILE AWS_PROFILE"),
        (&format!("--oci={DEFAULT_COMPARTMENT}"), "OCI_CLI_CONFIG_FILE OCI_CLI_KEY_FILE OCI_CLI_PROFILE OCI_CLI_AUTH"),
        (&format!("--oci={DEFAULT_COMPARTMENT}"), "OCI_CLI_REGION OCI_CLI_TENANCY"),
    ];
    let mut rig = Rig::live(json!({}), "").await;
    rig.environment.remove("UNSNAG_CONFIG");
    let usual = rig.environment.clone();
    for (secret, part) in secrets(&rig) {
        for (scope, variable) in variables.iter().flat_map(|(scope, names)| names.split(' ').map(move |it| (scope, it)))
        {
            rig.set(variable, &secret);
            if variable == "AWS_PROFILE" {
                rig.environment.remove("AWS_ACCESS_KEY_ID");
            }
            assert_kept(&rig, &["doctor", scope], &part, variable).await;
            rig.environment.clone_from(&usual);
        }
    }
}

#[tokio::test]
async fn no_flag_gives_it_away() {
    let rig = Rig::live(json!({}), "").await;
    for (secret, part) in secrets(&rig) {
        for flag in ["config", "state", "oci", "gcp", "aws", "profile", "gone", "grace", "kubeconfig", "from", "wrong"]
        {
            let said = assert_kept(&rig, &["scan", &format!("--{flag}"), &secret], &part, flag).await;
            assert_says!(said, format!("--{flag} seems to hold a secret"));
        }
        assert_kept(&rig, &["scan", &format!("--services=shop={secret}")], &part, "a pair").await;
        assert_kept(&rig, &["scan", "--oci", DEFAULT_COMPARTMENT, "--terraform", &secret], &part, "terraform").await;
        assert_kept(&rig, &["keep", &secret], &part, "an argument").await;
    }
}

#[tokio::test]
async fn no_key_of_the_configuration_or_of_a_profile_gives_it_away() {
    let mut rig = Rig::live(json!({}), "").await;
    let places = [
        "mode = $",
        "state = $",
        "keep = $",
        "keep = [$]",
        "$ = 1",
        "[[scope]]\noci = $",
        "[kubernetes]\nkubeconfig = $",
    ];
    for (secret, part) in secrets(&rig) {
        for place in places {
            rig.configure(&place.replace('$', &json!(secret).to_string()));
            assert_says!(assert_kept(&rig, &["doctor"], &part, place).await, "seems to hold a secret");
        }
    }
    rig.configure("");
    for (secret, part) in secrets(&rig) {
        let profile = format!("[DEFAULT]\ntenancy = ocid1.tenancy.oc1..a\nkey_file = {}\n", secret.replace('\n', ""));
        rig.set("OCI_CLI_CONFIG_FILE", &rig.write("oci-config", profile));
        assert_kept(&rig, &["scan", "--oci", DEFAULT_COMPARTMENT], &part, "key_file").await;
    }
}

#[tokio::test]
async fn a_file_of_secrets_given_as_another_is_not_quoted() {
    let rig = Rig::live(json!({}), "").await;
    for (secret, part) in secrets(&rig) {
        for content in [secret.clone(), json!(secret).to_string()] {
            rig.write("secret", content);
            let with_scope = |flag| vec!["scan", "--oci", DEFAULT_COMPARTMENT, flag, "secret"];
            let commands = [vec!["scan", "--from", "secret"], vec!["handle", "secret"], vec!["preflight", "secret"]];
            for command in commands.into_iter().chain(["--config", "--terraform", "--kubeconfig"].map(with_scope)) {
                // Its shape does not show that the simulator's webhook is one.
                if !secret.starts_with("http://") {
                    assert_kept(&rig, &command, &part, &command.join(" ")).await;
                }
            }
        }
    }
}

#[tokio::test]
async fn a_path_that_exists_is_used_however_random_its_name() {
    let rig = Rig::live(json!({}), "").await;
    let folder = rig.path("aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0z");
    std::fs::create_dir(&folder).unwrap();
    assert_eq!(rig.unsnag(&["pause", "--state", &folder.join("state").display().to_string()]).await.status, 0);
}

#[tokio::test]
async fn no_key_of_a_manual_invoke_gives_it_away() {
    let rig = Rig::new(json!({}), "").await;
    for key in ["action", "oci", "gone", "grace", "incident", "by"] {
        let report = rig.handle(&json!({"gcp": "sim-project", key: "xoxb-EXAMPLE-SECRET-token"})).await;
        assert_says!(report.errors[0], format!("{key} seems to hold a secret"));
    }
}
