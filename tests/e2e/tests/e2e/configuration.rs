//! `unsnag.toml`, as people really save it.

use serde_json::json;
use unsnag_app::{App, Options, Request};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says};

use crate::oci::subnet_refused;

#[tokio::test]
async fn line_ends_encodings_and_letter_case_make_no_difference() {
    let plain = config("fix", "");
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        plain.replace('\n', "\r\n\r\n"),
        format!("\u{feff}{plain}"),
        plain.replace("fix", "FIX ").replace("ocid1", " OCID1"),
    ];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        let (rig, record) = subnet_refused().await;
        rig.write("unsnag.toml", &bytes);
        rig.handle(&record).await;
        assert_eq!(rig.difference().len(), 1, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[tokio::test]
async fn a_mistake_is_an_error_that_names_the_line() {
    let rig = Rig::new(json!({}), "").await;
    let mistakes = [
        ("mode = \"fix\"\n\nkep = [\"a\"]", "line 3: unknown field `kep`"),
        ("[rules]\nfinish_deletion = true", "line 2: unknown field `finish_deletion`"),
        ("[[scope]]\noci = \"ocid1.compartment.oc1..a\"\nregoins = []", "line 3: unknown field `regoins`"),
        ("\nmode = \"delete\"", "line 2: unknown variant `delete`"),
        ("grace = \"ten\"", "line 1"),
        ("[[scope]]\noci = \"prod\"", "not the OCID of a compartment"),
        ("mode = “fix”", "line 1"),
    ];
    for (text, cause) in mistakes {
        rig.configure(text);
        assert_says!(App::new(rig.platform(), Options::default()).err().unwrap().to_string(), "unsnag.toml", cause);
    }
}

#[tokio::test]
async fn a_scopes_own_mode_and_rules_win_over_the_files() {
    let (rig, record) = subnet_refused().await;
    rig.configure(&(config("fix", "") + "mode = \"report\""));
    rig.handle(&record).await;
    rig.assert_untouched();
    rig.configure(&(config("fix", "[rules]\nfinish_deletions = true") + "rules = { finish_deletions = false }"));
    rig.handle(&record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn the_deployments_mode_is_a_ceiling_for_every_scope_and_raises_none() {
    let modes = ["report", "ask", "fix"];
    let written = |at: usize| modes.get(at).map(|mode| format!("mode = {mode:?}\n")).unwrap_or_default();
    let mut rig = Rig::new(json!({}), "").await;
    // A mode is its position, and 3 is none.
    for (ceiling, file, scope) in (0..48).map(|case| (case / 16, case / 4 % 4, case % 4)) {
        rig.set("UNSNAG_MODE", &modes[ceiling].to_uppercase());
        rig.configure(&format!("{}[[scope]]\ngcp = 'sim-project'\n{}", written(file), written(scope)));
        let asked = [scope, file].into_iter().find(|at| *at < 3).unwrap_or(0);
        let (jobs, _) = rig.app().jobs(&Request::default()).await.unwrap();
        assert_eq!(json!(jobs[0].run_request.mode), modes[asked.min(ceiling)], "{ceiling} {file} {scope}");
    }
}

#[tokio::test]
async fn a_deployment_in_fix_mode_deletes_only_where_the_file_allows_or_there_is_none() {
    let (mut rig, record) = subnet_refused().await;
    rig.set("UNSNAG_MODE", "fix");
    rig.configure(&config("report", ""));
    rig.handle(&record).await;
    rig.assert_untouched();
    rig.environment.remove("UNSNAG_CONFIG");
    rig.handle(&record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}
