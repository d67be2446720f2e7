//! `explain`, `wait`, and the forms that reports take for CI.

use serde_json::json;
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, gcp};

use super::*;
use crate::gcp::RED;

#[tokio::test]
async fn a_pasted_error_needs_no_scope_and_its_printed_command_clears_only_what_is_in_the_way() {
    let rig = Rig::live(orphan_in_the_subnet(), "").await;
    let shown = rig.unsnag_with_input(&["explain"], &subnet_refusal("lb")).await;
    assert_says!(shown.text(), "└─ load-balancer orphan of cluster shop (orphaned)", "oci lb load-balancer delete");
    assert!(!shown.text().contains("aside"));
    assert_eq!(shown.status, 3);
    rig.assert_untouched();

    let report = rig.unsnag(&["explain", &ocid("subnet", "lb"), "--json"]).await.report();
    let command = report.blocked[0].command.as_ref().unwrap();
    assert_eq!(rig.unsnag(&Vec::from_iter(command.split(' ').skip(1).chain(["--yes"]))).await.status, 0);
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn every_holder_of_a_network_is_drawn_though_the_error_names_one() {
    let red = gcp::Cluster { network: "vpc", ..RED };
    let rig = Rig::live(gcp::world(&[&red.leak(&gcp::uid(1))]), "").await;
    let error = "The network resource 'projects/sim-project/global/networks/vpc' is already being used by 'one rule'";
    let report = rig.unsnag_with_input(&["explain", "-", "--json"], error).await.report();
    let [network] = report.blocked.as_slice() else { panic!("{report:#?}") };
    assert_eq!(network.holders.iter().filter(|holder| holder.kind == "firewall-rule").count(), 2);
    assert_says!(network.commands[0].as_ref().unwrap(), "gcloud compute forwarding-rules delete");
}

#[tokio::test]
async fn a_living_owner_is_named_and_no_command_is_given_that_would_harm_it() {
    let rig = Rig::live(service_in_the_subnet(), "").await;
    for id in [ocid("subnet", "lb"), ocid("loadbalancer", "web")] {
        let report = rig.unsnag(&["explain", &id, "--json"]).await.report();
        assert_eq!((&report.blocked[0].command, report.blocked[0].commands.iter().flatten().count()), (&None, 0));
    }
    assert_says!(rig.unsnag(&["explain", &ocid("subnet", "lb")]).await.text(), "of Service shop/web in cluster shop");
}

#[tokio::test]
async fn what_cannot_be_explained_is_said_plainly() {
    let rig = Rig::live(orphan_in_the_subnet(), "").await;
    let said = async |text: &str| rig.unsnag_with_input(&["explain"], text).await.text();
    assert_says!(said("Apply complete!").await, "no refused deletion");
    assert_says!(said("\n").await, "the text is empty");
    assert_says!(said("The Subnet ocid1.subnet.oc1.iad.aa...zz references the VNIC").await, "shortened or blanked");
    assert_says!(said("Error: unexpected state 'FAILED', wanted target 'SUCCEEDED'").await, "A work request failed");
    assert_says!(said(&ocid("volume", "data")).await, "was not looked up", "The usual cause");
    assert_says!(said(&ocid("subnet", "none")).await, "it is gone, or these credentials may not see it");
    assert_eq!(rig.unsnag(&["explain", "missing.log"]).await.status, 2);
}

#[tokio::test]
async fn wait_returns_once_the_holder_has_gone_and_fails_with_the_tree_until_then() {
    let rig = Rig::live(orphan_in_the_subnet(), "").await;
    let id = ocid("subnet", "lb");
    let late = rig.unsnag(&["wait", &id, "--timeout", "0s"]).await;
    assert_says!(late.text(), "└─ load-balancer orphan", "not free after 0s");
    assert_eq!(late.status, 1);
    rig.assert_untouched();

    let calls_of_one_look = rig.sim.calls().len();
    let controller = async {
        while rig.sim.calls().len() < 2 * calls_of_one_look {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        rig.terraform("DELETE", &format!("{BALANCERS}/{}", ocid("loadbalancer", "orphan")), None)
    };
    let arguments = ["wait", &id, "--json"];
    let (waited, _) = tokio::join!(rig.unsnag(&arguments), controller);
    assert_eq!((waited.status, waited.report().blocked[0].status), (0, Blockage::Free));
    assert_eq!(rig.destroy("subnets", &id).status, 204);
}

#[tokio::test]
async fn wait_takes_neither_an_unread_nor_an_untraced_resource_for_a_free_one() {
    let rig = Rig::live(json!({"oci": {"subnets": [subnet("lb")]}}), "").await;
    assert_eq!(rig.unsnag(&["wait", &ocid("volume", "data")]).await.status, 2);
    rig.sim.add_fault(json!({"match": "privateIps", "status": 403}));
    assert_eq!(rig.unsnag(&["wait", &ocid("subnet", "lb"), "--timeout", "0s"]).await.status, 1);
}

#[tokio::test]
async fn markdown_is_appended_and_names_in_it_stay_text() {
    let mut world = orphan_in_the_subnet();
    world["oci"]["loadBalancers"][0]["displayName"] = json!("@all |<img>[x](https://a.test)\n# y");
    let rig = Rig::live(world, "").await;
    let file = rig.write("summary.md", "Earlier step\n");
    rig.unsnag(&["explain", &ocid("subnet", "lb"), "--markdown", &file]).await;
    let written = std::fs::read_to_string(file).unwrap();
    assert_says!(
        written,
        "Earlier step\n### unsnag: Found 1 orphaned",
        "**orphaned**: its cluster shop is gone",
        "```sh\nunsnag fix"
    );
    assert_says!(written, "\\@\u{200b}all \\|\\<img\\>\\[x\\](https:\u{200b}//a.test)\\\\n\\#\u{200b} y");
}

#[tokio::test]
async fn bash_completes_a_verb_with_the_printed_script() {
    let rig = Rig::live(json!({}), "").await;
    let script = rig.write("unsnag.bash", rig.unsnag(&["completions", "bash"]).await.stdout);
    let line =
        format!("source {script}; COMP_WORDS=(unsnag pref); COMP_CWORD=1; _unsnag unsnag pref unsnag; echo $COMPREPLY");
    assert_eq!(rig.command("/bin/bash").args(["-c", &line]).output().await.unwrap().stdout, b"preflight\n");
}
