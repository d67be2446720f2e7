//! `preflight`: a plan as a forecast, and as intent.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Output, Rig, assert_says};

use super::*;

async fn preflight(rig: &Rig, plan: &Value, more: &[&str]) -> Output {
    rig.unsnag(&[&["preflight", &rig.write("plan.json", plan.to_string())], more].concat()).await
}

fn subnet_goes() -> Value {
    deletion("oci_core_subnet.lb", &ocid("subnet", "lb"))
}

#[tokio::test]
async fn a_leftover_is_foreseen_and_fix_removes_it_but_leaves_the_subnet_to_terraform() {
    let (rig, plan) = (Rig::live(orphan_in_the_subnet(), "").await, plan(&[subnet_goes()]));
    let foreseen = preflight(&rig, &plan, &[]).await;
    assert_says!(
        foreseen.text(),
        "Deleting oci_core_subnet.lb will be refused",
        "a leftover that Terraform does not know"
    );
    assert_eq!(foreseen.status, 3);
    rig.assert_untouched();

    let fixed = preflight(&rig, &plan, &["--fix"]).await;
    assert_says!(fixed.text(), "done delete load-balancer orphan", "nothing is in the way");
    assert_eq!((fixed.status, rig.difference()), (0, vec!["-loadBalancers/orphan".to_owned()]));
}

#[tokio::test]
async fn what_terraform_manages_is_left_to_terraform_even_if_it_looks_orphaned() {
    let rig = Rig::live(orphan_in_the_subnet(), "").await;
    let orphan = json!({"id": ocid("loadbalancer", "orphan")});
    let with_it = |actions| {
        plan(&[subnet_goes(), change("oci_load_balancer_load_balancer.a", actions, orphan.clone(), orphan.clone())])
    };
    assert_says!(
        preflight(&rig, &with_it(&["no-op"]), &["--fix"]).await.text(),
        "oci_load_balancer_load_balancer.a stays"
    );
    let passes = preflight(&rig, &with_it(&["delete"]), &["--fix", "--json"]).await;
    assert_eq!((passes.status, passes.report().blocked), (0, vec![]));
    rig.assert_untouched();
}

#[tokio::test]
async fn a_living_service_is_a_refusal_unless_the_plan_may_take_it_along() {
    let rig = Rig::live(service_in_the_subnet(), "").await;
    assert_eq!(preflight(&rig, &plan(&[subnet_goes()]), &["--fix"]).await.status, 3);
    for along in
        [deletion("oci_containerengine_cluster.a", &ocid("cluster", "shop")), deletion("helm_release.a", "web")]
    {
        let foreseen = preflight(&rig, &plan(&[subnet_goes(), along]), &["--fix"]).await;
        assert_says!(foreseen.text(), "oci_core_subnet.lb may be refused", "Services and Ingresses before the cluster");
        assert_eq!(foreseen.status, 0);
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_list_deleted_before_its_subnet_is_updated_gets_the_lasting_mend_and_fix_does_both() {
    let (rig, plan) = (Rig::live(subnets_with_two_lists(&["app"]), "").await, plan(&dropping_extra()));
    assert_says!(
        preflight(&rig, &plan, &[]).await.text(),
        "before it updates oci_core_subnet.app",
        "create_before_destroy"
    );
    rig.assert_untouched();
    assert_eq!(preflight(&rig, &plan, &["--fix"]).await.status, 0);
    assert_eq!(rig.difference(), ["-securityLists/extra", "~subnets/app"]);
}

#[tokio::test]
async fn the_list_that_replaces_it_comes_on_in_the_same_update() {
    let rig = Rig::live(subnets_with_two_lists(&["app"]), "").await;
    rig.sim.insert("oci", "securityLists", json!({"id": list("new")}));
    let mut changes = dropping_extra();
    changes[1]["change"]["after"]["security_list_ids"] = json!([list("base"), list("new")]);
    preflight(&rig, &plan(&changes), &["--fix"]).await;
    assert_eq!(
        rig.sim.resource(&ocid("subnet", "app")).unwrap()["securityListIds"],
        json!([list("base"), list("new")])
    );
}

#[tokio::test]
async fn a_change_after_the_plan_voids_it() {
    for (changed, status) in [(true, 3), (false, 0)] {
        let rig = Rig::live(subnets_with_two_lists(&["app"]), "").await;
        if changed {
            rig.terraform(
                "PUT",
                &format!("{CORE}/securityLists/{}", list("extra")),
                Some(json!({"displayName": "wanted"})),
            );
        }
        let mut plan = plan(&dropping_extra());
        plan["timestamp"] = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_mins(20));
        assert_eq!(preflight(&rig, &plan, &["--fix"]).await.status, status);
        assert_eq!(rig.changes().is_empty(), changed);
    }
}

#[tokio::test]
async fn a_plan_is_no_intent_for_what_it_does_not_say() {
    let edited = |edit: fn(&mut Value)| {
        let mut plan = plan(&dropping_extra());
        edit(&mut plan);
        plan
    };
    for (subnets, plan, said) in [
        (&["app", "theirs"][..], edited(|_| ()), "subnet theirs uses it, and is not in this plan"),
        (&["app"], edited(|it| it["timestamp"] = Value::Null), "does not say when it was made"),
        (&["app"], edited(|it| it["timestamp"] = json!("2020-01-01T00:00:00Z")), "too old"),
        (
            &["app"],
            edited(|it| it["resource_changes"][1]["change"]["after"]["security_list_ids"][0] = json!(list("extra"))),
            "stays",
        ),
        (
            &["app"],
            edited(|it| it["resource_changes"][0]["change"]["actions"] = json!(["create", "delete"])),
            "nothing is in the way",
        ),
        (&["app"], edited(|it| it["resource_changes"][0]["change"]["actions"] = json!(["forget"])), "0 deletions"),
        (
            &["app"],
            edited(|it| it["resource_changes"][0]["type"] = json!("oci_core_default_security_list")),
            "0 deletions",
        ),
        (
            &["app"],
            edited(|it| it["resource_changes"][0]["type"] = json!("oci_core_security_list_rule")),
            "will be refused",
        ),
    ] {
        let rig = Rig::live(subnets_with_two_lists(subnets), "").await;
        assert_says!(preflight(&rig, &plan, &["--fix"]).await.text(), said);
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn what_was_not_seen_gets_no_all_clear() {
    let rig = Rig::live(orphan_in_the_subnet(), "").await;
    rig.sim.add_fault(json!({"match": "subnets", "status": 404}));
    let unseen = preflight(&rig, &plan(&[subnet_goes(), deletion("random_id.a", "1")]), &[]).await;
    assert_says!(unseen.text(), "1 deletion, and not 1 of other kinds: 0 will be refused, and 1 may be");
    assert_eq!(unseen.status, 3);
}

#[tokio::test]
async fn a_kind_that_is_not_traced_is_named_and_gets_no_all_clear() {
    let rig = Rig::live(json!({"oci": {"subnets": [subnet("lb")]}}), "").await;
    let bucket = || deletion("oci_objectstorage_bucket.logs", "n/acme/b/logs");
    for changes in [vec![bucket()], vec![subnet_goes(), bucket()]] {
        let said = preflight(&rig, &plan(&changes), &[]).await.text();
        assert_says!(said, "does not trace what holds oci_objectstorage_bucket");
        assert!(!said.contains("nothing is in the way"), "{said}");
    }
}

#[tokio::test]
async fn an_undated_plan_still_has_its_orphans_cleared() {
    let (rig, mut plan) = (Rig::live(orphan_in_the_subnet(), "").await, plan(&[subnet_goes()]));
    plan["timestamp"] = Value::Null;
    assert!(!preflight(&rig, &plan, &["--fix"]).await.stderr.contains("warning"));
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn fix_stays_within_the_configured_scopes_and_the_pause_switch() {
    let elsewhere = format!("[[scope]]\noci = {:?}\nregions = [\"eu-zurich-1\"]", unsnag_sim::DEFAULT_COMPARTMENT);
    let (rig, plan) = (Rig::live(orphan_in_the_subnet(), &elsewhere).await, plan(&[subnet_goes()]));
    assert_says!(preflight(&rig, &plan, &["--fix"]).await.text(), "outside the scopes");
    rig.configure("");
    rig.unsnag(&["pause"]).await;
    assert_says!(preflight(&rig, &plan, &["--fix"]).await.text(), "paused");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_stand_in_whose_image_goes_too_is_warned_of() {
    let (old, pool, image) = (ocid("instanceconfiguration", "v1"), ocid("instancepool", "web"), ocid("image", "base"));
    let world = json!({"oci": {"instanceConfigurations": [{"id": old}], "instancePools": [{"id": pool, "instanceConfigurationId": old}]}});
    let rig = Rig::live(world, "").await;
    let details =
        json!({"id": old, "instance_details": [{"launch_details": [{"source_details": [{"image_id": image}]}]}]});
    let mut changes = vec![
        change("oci_core_instance_configuration.a", &["delete", "create"], details, json!({})),
        change(
            "oci_core_instance_pool.a",
            &["update"],
            json!({"id": pool, "instance_configuration_id": old}),
            json!({"id": pool}),
        ),
    ];
    assert_eq!(preflight(&rig, &plan(&changes), &[]).await.stderr, "");
    changes.push(deletion("oci_core_image.base", &image));
    assert_says!(preflight(&rig, &plan(&changes), &[]).await.stderr, "also deletes oci_core_image.base");
}

#[tokio::test]
async fn a_binary_plan_and_a_state_get_the_command_that_gives_a_plan() {
    let rig = Rig::live(json!({}), "").await;
    for content in ["PK\x03\x04binary", r#"{"version": 4, "resources": []}"#] {
        let refused = rig.unsnag(&["preflight", &rig.write("plan", content)]).await;
        assert_says!(refused.stderr, "terraform show -json PLAN");
        assert_eq!(refused.status, 1);
    }
}

#[tokio::test]
async fn groups_that_name_each_other_are_at_risk_unless_the_plan_deletes_their_rules() {
    let groups = json!([{"name": "a", "rules": [{"to": "b"}]}, {"name": "b", "rules": [{"to": "a"}]}]);
    let rig = Rig::live(json!({"aws": {"securityGroups": groups}}), "").await;
    let (a, b) = (rig.sim.aws_id("a"), rig.sim.aws_id("b"));
    let mut changes = vec![deletion("aws_security_group.a", &a), deletion("aws_security_group.b", &b)];
    assert_says!(preflight(&rig, &plan(&changes), &[]).await.text(), "2 may be", "revoke_rules_on_delete");
    let rule = json!({"id": "sgrule-1", "security_group_id": a, "source_security_group_id": b});
    changes.push(change("aws_security_group_rule.a", &["delete"], rule, Value::Null));
    assert_says!(preflight(&rig, &plan(&changes), &[]).await.text(), "none of those will be refused");
}
