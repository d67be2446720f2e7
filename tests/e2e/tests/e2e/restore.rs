//! `unsnag restore`.

use serde_json::{Value, json};
use unsnag_app::Authority;
use unsnag_cloud::Budget;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, gcp};
use unsnag_engine::{Outcome, Report};

use crate::gcp::{RED, fixing};
use crate::oci::one_outlives_the_cluster;
use crate::oci::work_requests::{BACKEND, CLASSIC, NETWORK, failed_deletion};

pub(crate) async fn restore(rig: &Rig, fixed: &Report) -> Report {
    let incident = fixed.scopes[0].incident.as_deref().unwrap();
    let (job, _) = rig.app().job_of_incident(incident, Authority::Operator).await.unwrap();
    let restoration = job.engine.plan_restore(incident).await.unwrap();
    job.engine.restore(restoration, Budget { deadline: None, patience: rig.patience }).await.unwrap()
}

#[track_caller]
pub(crate) fn assert_all_done(report: &Report, steps: usize) {
    let outcomes: Vec<_> = report.restored.iter().map(|step| step.outcome).collect();
    assert_eq!(outcomes, vec![Outcome::Done; steps], "{:#?}", report.restored);
}

fn named(rig: &Rig, collection: &str, name: &str) -> Value {
    let all = rig.sim.resources()["oci"][collection].take();
    let [only] = &all.as_array().unwrap().iter().filter(|it| it["displayName"] == name).collect::<Vec<_>>()[..] else {
        panic!("there is not exactly one {name} in {all:#}");
    };
    (*only).clone()
}

#[tokio::test]
async fn the_command_says_what_is_lost_asks_creates_it_once_and_keeps_it() {
    let mut world = one_outlives_the_cluster();
    let orphan = &mut world["oci"]["loadBalancers"][0];
    orphan["displayName"] = uid(1).into();
    orphan["certificates"] = json!({"shop": {}});
    orphan["listeners"]["tls"] =
        json!({"port": 443, "defaultBackendSetName": "TCP-80", "sslConfiguration": {"certificateName": "shop"}});
    let rig = Rig::live(world, &config("fix", "")).await;
    let before = named(&rig, "loadBalancers", &uid(1));
    let incident = rig.sweep().await.scopes[0].incident.clone().unwrap();

    let declined = rig.unsnag_with_input(&["restore", &incident], "\n").await;
    let address = format!("Cannot come back: its address {}", before["ipAddresses"][0]["ipAddress"].as_str().unwrap());
    assert_says!(declined.text(), address, "listener tls: OCI never gives out its certificate's private key");
    assert_eq!((declined.status, rig.changes().len()), (3, 1));
    assert_eq!(rig.unsnag(&["restore", &incident, "--only", "something-else"]).await.status, 2);

    for _ in 0..2 {
        assert_eq!(rig.unsnag(&["restore", &incident, "--yes"]).await.status, 0);
    }
    let after = named(&rig, "loadBalancers", &uid(1));
    for field in ["/listeners/TCP-80", "/backendSets", "/subnetIds", "/networkSecurityGroupIds", "/shapeName"] {
        assert_eq!(after.pointer(field), before.pointer(field), "{field}");
    }
    let id = after["id"].as_str().unwrap();
    assert_says!(rig.unsnag(&["keep"]).await.stdout, id);
    assert_eq!(rig.unsnag(&["keep", "--remove", id, "--json"]).await.report().kept, Some(vec![]));
}

#[tokio::test]
async fn a_load_balancer_comes_back_in_its_new_group_with_the_rules_that_named_that() {
    let (front, nodes) = (ocid("networksecuritygroup", "front"), ocid("networksecuritygroup", "nodes"));
    let name = format!("shop/web/{}/nsg", uid(1));
    let rule = json!({"direction": "INGRESS", "protocol": "6", "description": format!("service-uid-{}", uid(1)), "source": front, "sourceType": "NETWORK_SECURITY_GROUP"});
    let orphan =
        with(network_balancer("web", "lb"), json!({"displayName": uid(1), "networkSecurityGroupIds": [front]}));
    let rig = Rig::new(
        json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")],
        "networkLoadBalancers": [made_by("shop", with(orphan, serving(80, 30080)))],
        "networkSecurityGroups": [
            {"id": front, "displayName": name, "freeformTags": {"CreatedBy": "CCM", "ServiceUid": uid(1)}, "securityRules": [rule]},
            {"id": nodes, "freeformTags": {"ManagedBy": "CCM"}, "securityRules": [rule]}]}}),
        &config("fix", ""),
    )
    .await;
    assert_all_done(&restore(&rig, &rig.sweep().await).await, 3);
    let new = named(&rig, "networkSecurityGroups", &name);
    assert_eq!(named(&rig, "networkLoadBalancers", &uid(1))["networkSecurityGroupIds"], json!([new["id"]]));
    for group in [&new, &named(&rig, "networkSecurityGroups", "nodes")] {
        assert_eq!(group["securityRules"][0]["source"], new["id"]);
    }
}

#[tokio::test]
async fn a_security_list_goes_back_on_its_subnet_and_a_pool_back_to_its_configuration() {
    let (base, extra, old) =
        (ocid("securitylist", "base"), ocid("securitylist", "extra"), ocid("instanceconfiguration", "v1"));
    let rules = json!([{"protocol": "6", "source": "0.0.0.0/0", "sourceType": "CIDR_BLOCK", "isStateless": true}]);
    let rig = Rig::new(
        json!({"oci": {"securityLists": [{"id": base}, {"id": extra, "ingressSecurityRules": rules}],
        "subnets": [with(subnet("app"), json!({"securityListIds": [base, extra]})), subnet("empty")],
        "instanceConfigurations": [{"id": old}], "publicIps": [{"id": ocid("publicip", "idle")}],
        "instancePools": [{"id": ocid("instancepool", "web"), "instanceConfigurationId": old}]}}),
        &config("fix", ""),
    )
    .await;
    let before = named(&rig, "securityLists", "extra");
    let included = [extra, old, ocid("subnet", "empty"), ocid("publicip", "idle")];
    let mut report = restore(&rig, &rig.handle(&json!({"action": "fix", "include": included})).await).await;
    let address = report.restored.extract_if(.., |step| step.outcome == Outcome::Skipped).next().unwrap();
    assert_says!(address.losses[0], "the address ");
    assert_all_done(&report, 5);
    let list = named(&rig, "securityLists", "extra");
    assert_eq!(list["ingressSecurityRules"], before["ingressSecurityRules"]);
    assert_eq!(named(&rig, "subnets", "app")["securityListIds"], json!([base, list["id"]]));
    assert_eq!(
        named(&rig, "instancePools", "web")["instanceConfigurationId"],
        named(&rig, "instanceConfigurations", "v1")["id"]
    );
}

#[tokio::test]
async fn a_part_of_a_load_balancer_comes_back() {
    for kind in [CLASSIC, NETWORK] {
        for part in [BACKEND, "/listeners/a", "/backendSets/spare"] {
            let (rig, record) = failed_deletion(kind, part, "INTERNAL_ERROR").await;
            let count = || ["listeners", "backendSets"].map(|field| kind.read(&rig)[field].to_string().len());
            let before = count();
            let fixed = rig.handle(&record).await;
            assert_ne!(count(), before);
            assert_all_done(&restore(&rig, &fixed).await, 1);
            assert_eq!(count(), before, "{part}");
        }
    }
}

#[tokio::test]
async fn a_chain_on_google_cloud_comes_back_in_order_even_if_a_reply_is_lost_and_then_stays() {
    let leak = RED.leak(&gcp::uid(1));
    let rig = fixing(gcp::world(&[&leak])).await;
    let fixed = rig.sweep().await;
    rig.sim.add_fault(json!({"match": "POST .*/targetPools", "applied": true, "times": 1}));
    let report = restore(&rig, &fixed).await;
    assert_all_done(&report, leak.len());
    assert_says!(
        report.restored.iter().flat_map(|it| it.losses.clone()).collect::<String>(),
        "which no longer exists",
        "its address"
    );
    rig.wait("1d");
    assert_eq!(rig.sweep().await.steps, []);
    assert!(rig.difference().iter().all(|line| line.starts_with('~')), "{:?}", rig.difference());
}

#[tokio::test]
async fn a_cloud_armor_policy_is_named_as_lost() {
    let mut world = gcp::world(&[&RED.leak(&gcp::uid(1))]);
    world["gcp"]["targetPools"][0]["securityPolicy"] = "projects/p/regions/us-east1/securityPolicies/office".into();
    let rig = fixing(world).await;
    let report = restore(&rig, &rig.sweep().await).await;
    assert_says!(report.restored.iter().flat_map(|it| it.losses.clone()).collect::<String>(), "Armor policy office");
    let pool = rig.sim.resources()["gcp"]["targetPools"][0].take();
    assert!(pool["name"].is_string() && pool["securityPolicy"].is_null(), "{pool:#}");
}

#[tokio::test]
async fn what_needs_a_private_key_is_skipped_and_the_rest_comes_back() {
    let ingress = crate::gcp::naming::schemes().pop().unwrap();
    let rig = fixing(gcp::world(&[&ingress])).await;
    restore(&rig, &rig.sweep().await).await;
    let gone: Vec<_> = rig
        .difference()
        .iter()
        .filter_map(|line| Some(line.strip_prefix('-')?.split('/').next()?.to_owned()))
        .collect();
    assert_eq!(gone, ["forwardingRules", "sslCertificates", "targetHttpsProxies"]);
}
