//! `unsnag.toml`, as people really save it.

use serde_json::json;
use unsnag_app::{App, Options};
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
