//! Every naming scheme, end to end. The hashes are the controller's for `shop/web` in one known cluster.

use serde_json::{Value, json};
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Reading, assert_says};
use unsnag_engine::Status;

use super::{RED, fixing};

const SYSTEM_NAMESPACE: &str = "9d1b6e42-0c7f-4b53-a8e9-3f25c4d7106b";

/// Each resource links to the one after it, through the field that is given.
fn chain(links: &[(&'static str, &str, &str)], fields: &Value) -> Parts {
    let part = |(at, (collection, name, field)): (usize, &(&'static str, &str, &str))| {
        let mut part = unsnag_e2e::oci::with(json!({"name": name}), fields.clone());
        if let Some((collection, name, _)) = links.get(at + 1) {
            let link = format!("{collection}/{name}");
            part[*field] = if *field == "healthChecks" { json!([link]) } else { json!(link) };
        }
        (*collection, part)
    };
    links.iter().enumerate().map(part).collect()
}

fn legacy_internal() -> Parts {
    let (name, id) = (legacy_name(&uid(1)), RED.naming_id());
    let description = json!({"kubernetes.io/service-name": "shop/web"});
    let fields = json!({"description": description, "loadBalancingScheme": "INTERNAL"});
    let mut parts = chain(&[("forwardingRules", &name, "backendService"), ("backendServices", &name, "")], &fields);
    parts[1].1["healthChecks"] = json!([format!("healthChecks/k8s-{id}-node")]);
    parts[1].1["backends"] = json!([{"group": format!("instanceGroups/k8s-ig--{id}")}]);
    parts.extend([
        ("healthChecks", json!({"name": format!("k8s-{id}-node")})),
        ("instanceGroups", json!({"name": format!("k8s-ig--{id}")})),
        RED.firewall(&format!("k8s-fw-{name}"), description),
        RED.firewall(&format!("k8s-{id}-node-hc"), "".into()),
    ]);
    parts
}

fn legacy_local_traffic() -> Parts {
    let (name, description) = (legacy_name(&uid(1)), json!({"kubernetes.io/service-name": "shop/web"}));
    let links = [
        ("forwardingRules", &*name, "target"),
        ("targetPools", &name, "healthChecks"),
        ("httpHealthChecks", &name, ""),
    ];
    let firewalls = [format!("k8s-fw-{name}"), format!("k8s-fw-{name}-deny"), format!("k8s-{name}-http-hc")];
    let firewalls = firewalls.map(|name| RED.firewall(&name, description.clone()));
    [chain(&links, &json!({"description": description})), firewalls.into()].concat()
}

fn hashed_service(rule: &str) -> Parts {
    let name = "k8s2-iqvrbh6q-shop-web-n8lxgkt3";
    let description = json!({"networking.gke.io/service-name": "shop/web"});
    let links = [
        ("forwardingRules", rule, "backendService"),
        ("backendServices", name, "healthChecks"),
        ("healthChecks", name, ""),
    ];
    let mut parts = chain(&links, &json!({"description": description, "region": "us-central1"}));
    parts[1].1["backends"] = json!([{"group": format!("networkEndpointGroups/{name}")}]);
    let of_group = json!({"cluster-uid": SYSTEM_NAMESPACE, "namespace": "shop", "service-name": "web", "port": "0"});
    parts.push(("networkEndpointGroups", json!({"name": name, "description": of_group})));
    parts.extend([name.to_owned(), format!("{name}-fw")].map(|name| RED.firewall(&name, description.clone())));
    parts
}

fn ingress([rule, proxy, map, certificate]: [&str; 4]) -> Parts {
    let id = RED.naming_id();
    let backend = format!("k8s1-{}-shop-web-80-d9a66924", &id[..8]);
    let links = [
        ("forwardingRules", rule, "target"),
        ("targetHttpsProxies", proxy, "urlMap"),
        ("urlMaps", map, "defaultService"),
        ("backendServices", &backend, "healthChecks"),
        ("healthChecks", &backend, ""),
    ];
    let mut parts = chain(&links, &json!({"description": {"kubernetes.io/ingress-name": "shop/web"}}));
    parts[1].1["sslCertificates"] = json!([format!("sslCertificates/{certificate}")]);
    parts[3].1["description"] = json!({"kubernetes.io/service-name": "shop/web", "kubernetes.io/service-port": "80"});
    parts[3].1["backends"] = json!([{"group": format!("networkEndpointGroups/{backend}")}]);
    let of_group = json!({"cluster-uid": SYSTEM_NAMESPACE, "namespace": "shop", "service-name": "web", "port": "80"});
    parts.extend([
        ("networkEndpointGroups", json!({"name": backend, "description": of_group})),
        ("sslCertificates", json!({"name": certificate})),
        RED.firewall(&format!("k8s-fw-l7--{id}"), "GCE L7 firewall rule".into()),
    ]);
    parts
}

pub(crate) fn schemes() -> Vec<Parts> {
    let id = RED.naming_id();
    let first = ["fws-shop-web", "tps-shop-web", "um-shop-web", "ssl-1f4faced5f849504-9c0d1e2f3a4b5c6d"];
    let first = first.map(|stem| format!("k8s-{stem}--{id}"));
    let [rule, proxy, map] = ["fs", "ts", "um"].map(|role| format!("k8s2-{role}-iqvrbh6q-shop-web-el5nzdue"));
    vec![
        legacy_internal(),
        legacy_local_traffic(),
        hashed_service("k8s2-tcp-iqvrbh6q-shop-web-n8lxgkt3"),
        hashed_service(&legacy_name(&uid(1))),
        ingress(first.each_ref().map(String::as_str)),
        ingress([&rule, &proxy, &map, "k8s2-cr-iqvrbh6q-3k1m0a9x7c2v5b8n-0123456789abcdef"]),
    ]
}

#[tokio::test]
async fn each_scheme_goes_whole_once_its_cluster_is_gone_and_no_call_is_refused() {
    for parts in schemes() {
        let rig = fixing(world(&[&parts])).await;
        let report = rig.sweep().await;
        assert_eq!((rig.difference(), rig.changes().len()), (gone(&[&parts]), parts.len()), "{:#?}", report.findings);
        assert_eq!((report.status(), rig.deleted_collections().pop().unwrap()), (Status::Clean, "firewalls".into()));
    }
}

#[tokio::test]
async fn each_scheme_stays_whole_while_its_owner_lives() {
    for parts in schemes() {
        let mut world = world(&[&parts, &RED.running(0)]);
        world["kubernetes"]["red"] = RED.api(&[("web", &uid(1))]);
        world["kubernetes"]["red"]["namespaces"][0]["metadata"]["uid"] = SYSTEM_NAMESPACE.into();
        world["kubernetes"]["red"]["ingresses"] = json!([{"metadata": {"namespace": "shop", "name": "web"}}]);
        let rig = fixing(world).await;
        let report = rig.handle(&json!({"action": "fix", "grace": "0s"})).await;
        rig.assert_untouched();
        assert_eq!((report.status(), report.findings.len()), (Status::Clean, parts.len()), "{:#?}", report.findings);
    }
}

#[tokio::test]
async fn in_a_living_cluster_each_scheme_loses_only_what_is_not_shared() {
    for parts in schemes() {
        let mut world = world(&[&parts, &RED.running(1)]);
        world["kubernetes"]["red"] = RED.api(&[]);
        world["kubernetes"]["red"]["namespaces"][0]["metadata"]["uid"] = SYSTEM_NAMESPACE.into();
        let rig = fixing(world).await;
        rig.handle(&json!({"action": "fix", "grace": "0s"})).await;
        let is_shared = |(collection, it): &&(&str, Value)| {
            let name = it["name"].as_str().unwrap();
            *collection == "instanceGroups" || name.contains("-node") || name.contains("-l7-")
        };
        assert_eq!(rig.difference(), gone(&[&parts.iter().filter(|it| !is_shared(it)).cloned().collect()]));
    }
}

#[tokio::test]
async fn a_node_route_goes_and_a_disk_waits_for_a_yes() {
    let name = format!("gke-red-{}-0b7e4c1a-93d2-4f60-8a15-6c2e9d0f7b34", &RED.id()[..8]);
    let route = json!({"name": name, "description": "k8s-node-route", "nextHopInstance": "gke-red-pool-0f3a77b1-x2k9"});
    let going = [vec![("routes", route)], RED.node_check()].concat();
    // The base-32 form of the cluster's id, of which only the start counts.
    let labels = json!({"goog-gke-cluster-id-base32": "ydpaaaoa3yaadqg6aaa4bxqaahan4aabydpaaaoa3yaadqg6aaaq"});
    let disk = vec![("disks", json!({"name": "pvc-1", "labels": labels, "sizeGb": "100", "type": "pd-ssd"}))];
    let rig = fixing(world(&[&going, &disk])).await;
    let report = rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&going]));
    assert_says!(report.finding("pvc-1").reason, "its cluster red is gone", "it may hold data");
    assert_eq!(report.finding("pvc-1").monthly_usd, 17.0);
}
