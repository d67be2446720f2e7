//! How reports read: by owner, folded, within 80 columns, and with commands whole.

use serde_json::json;
use unsnag_e2e::gcp::{self, Parts, config};
use unsnag_e2e::oci::{self, ocid};
use unsnag_e2e::{Rig, assert_says};

use super::{beside_green, forgotten, on_oci, service, stray};
use crate::documents::assert_pictured;
use crate::gcp::{GREEN, RED};

/// Three proven leaks, two that wait, and `strays` that no cluster is known for.
async fn untidy(strays: usize) -> Rig {
    let proven =
        [(1, "web", "212d"), (2, "api", "190d"), (3, "grafana", "45d")].map(|it| service(RED, it.0, it.1, it.2));
    let waiting = [(4, "preview-41", "6d"), (5, "preview-57", "2d")].map(|it| service(GREEN, it.0, it.1, it.2));
    let strays: Parts = (0..strays).flat_map(|at| stray(10 + at, &format!("{}d", 700 - 7 * at))).collect();
    let mut world = beside_green(&[&proven.concat(), &RED.node_check(), &waiting.concat(), &strays]);
    world["gcp"]["quotas"] = json!({"IN_USE_ADDRESSES": 200});
    let mut rig = Rig::live(world, &config("report", "")).await;
    rig.set("COLUMNS", "80");
    rig
}

/// Only a command, or a line that ends in one long word, is wider.
#[track_caller]
fn assert_fits(text: &str) {
    for line in text.lines().filter(|line| line.chars().count() > 80) {
        assert!(line.trim().starts_with("unsnag fix ") || line.split_whitespace().count() <= 2, "{line}");
    }
}

#[tokio::test]
async fn the_first_screen_of_an_untidy_project_says_what_leaked_what_it_costs_and_what_to_run() {
    let rig = untidy(90).await;
    let scan = rig.unsnag(&["scan"]).await.stdout;
    assert_fits(&scan);
    assert!(scan.lines().count() <= 60, "{scan}");
    let first_screen = scan.lines().take(24).collect::<Vec<_>>().join("\n");
    assert_says!(first_screen, "Found 3 orphaned, 2 waiting, 90 suspect, costing about $", "Cluster red (gone)");
    assert_says!(first_screen, "Service shop/web", "212d old", "us-central1", "  unsnag fix --gcp sim-project\n");
    assert_says!(scan, "and 86 more", "Kept: 2 resources");
    assert_eq!((scan.matches("its cluster red is gone").count(), scan.contains("Quota")), (1, false), "{scan}");

    let unfolded = rig.unsnag(&["scan", "-v"]).await.stdout;
    assert_fits(&unfolded);
    assert_says!(unfolded, "Service shop/app-99", "its cluster green is alive", "IN_USE_ADDRESSES 95/200");
    assert_eq!(unfolded.matches("If you are sure:").count(), 90);
}

#[tokio::test]
async fn many_small_proven_clusters_get_a_line_each_and_do_not_hide_dear_suspects() {
    let dead = (1..=40).flat_map(|number| gcp::Cluster::new("ci", number).leak(&gcp::uid(number)));
    let parts: Parts = dead.chain((100..120).flat_map(|number| stray(number, "300d"))).collect();
    let scan = Rig::live(gcp::world(&[&parts]), &config("report", "")).await.unsnag(&["scan"]).await.stdout;
    assert_says!(scan, "No known cluster: 20 suspect", "300d old", "and 10 more owners: 10 orphaned");
    assert!(scan.lines().count() <= 80, "{scan}");
}

#[tokio::test]
async fn chat_and_markdown_group_alike_and_count_chains() {
    let rig = untidy(12).await;
    rig.unsnag(&["scan", "--markdown", "summary.md"]).await;
    rig.sweep().await;
    let markdown = std::fs::read_to_string(rig.path("summary.md")).unwrap();
    assert_says!(markdown, "### unsnag: Found 3 orphaned, 2 waiting, 12 suspect", "| Service shop/web | 212d old |");
    assert_says!(rig.messages()[0], "unsnag found 17 problems", "and 10 more (10 suspect", "--only ", "--state ");
    for text in [markdown, rig.messages().remove(0)] {
        let owners =
            ["Cluster red (gone): 3 orphaned", "Cluster green (living): 2 waiting", "No known cluster: 12 suspect"];
        let places = owners.map(|owner| text.find(owner).unwrap_or_else(|| panic!("{owner} is not in {text}")));
        assert!(places.is_sorted(), "{text}");
    }
}

#[tokio::test]
async fn markdown_draws_what_holds_a_resource_and_a_name_cannot_break_out() {
    let hostile = oci::with(forgotten("old", "web"), json!({"displayName": "x\"] --> y\n```<b>"}));
    let rig = Rig::live(on_oci(&[oci::cluster("old", "DELETED")], &[hostile]), &oci::config("report", "")).await;
    rig.unsnag(&["scan", "--blocked", &ocid("subnet", "lb"), "--markdown", "summary.md"]).await;
    let name = "x#34;#93; --#62; y#92;n#96;#96;#96;#60;b#62;";
    let tree = format!(
        "```mermaid\nflowchart LR\n  n0[\"subnet lb\"]\n  n1(\"load-balancer {name}<br>orphaned\")\n  n0 -->|held by| n1\n```"
    );
    assert_says!(std::fs::read_to_string(rig.path("summary.md")).unwrap(), tree);
}

#[tokio::test]
async fn what_has_no_creation_time_is_given_no_age() {
    use unsnag_e2e::aws;
    let rig = Rig::live(aws::world(&[&aws::classic("lost", 1)[1..].to_vec()]), &aws::config("report", "")).await;
    let scan = rig.unsnag(&["scan"]).await.text();
    assert_says!(scan, "security-group k8s-elb-");
    assert!(!scan.contains(" old"), "{scan}");
}

#[tokio::test]
async fn at_80_columns_the_help_wraps_no_example() {
    let mut rig = Rig::live(json!({}), "").await;
    for verb in [&[][..], &["scan"], &["fix"], &["handle"]] {
        let mut examples = Vec::new();
        for columns in ["80", "120"] {
            rig.set("COLUMNS", columns);
            let help = rig.unsnag(&[verb, &["--help"]].concat()).await.stdout;
            examples.push(help.split_once("Examples:").unwrap().1.to_owned());
        }
        assert_eq!(examples[0], examples[1]);
    }
}

#[tokio::test]
async fn the_readmes_picture_is_what_scan_prints() {
    let leaks =
        [(1, "web", "212d"), (2, "api", "190d"), (3, "grafana", "45d")].map(|it| service(RED, it.0, it.1, it.2));
    let strays: Parts = (0..40).flat_map(|at| stray(10 + at, &format!("{}d", 700 - 7 * at))).collect();
    let mut rig = Rig::live(gcp::world(&[&leaks.concat(), &RED.node_check(), &strays]), "").await;
    rig.set("COLUMNS", "80");
    rig.set("CLICOLOR_FORCE", "1");
    let output = rig.unsnag(&["scan", "--gcp", gcp::PROJECT]).await.stdout;
    assert_pictured("scan.svg", &format!("\x1b[1m$ unsnag scan --gcp {}\n{}", gcp::PROJECT, output.trim_end()));
}
