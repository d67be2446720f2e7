use serde_json::{Value, json};
use unsnag_core::ServiceUid;

use super::*;
use crate::kind::Kind::*;
use crate::naming::owner::*;

const LB: &str = "a3f9c2b7e51d44a08b6e392c70d1f84a";
const U16: &str = "5e0a7c31d2b94f68";
const KS: &str = "9d1b6e42-0c7f-4b53-a8e9-3f25c4d7106b";

fn read(kind: Kind, name: &str, mut fields: Value) -> Option<Signs> {
    fields["id"] = json!("1");
    fields["selfLink"] = json!(format!("projects/p/global/{}/{name}", kind.collection()));
    signs(&Item::new(kind, fields).unwrap())
}

fn described(description: Value) -> Value {
    json!({"description": description.to_string()})
}

#[test]
fn every_legacy_name_gives_the_services_uid() {
    let uid = ServiceUid::parse("3f9c2b7e-51d4-4a08-b6e3-92c70d1f84a5").map(NamedOwner::Uid);
    let plain = [ForwardingRule, TargetPool, Address, BackendService, HealthCheck, HttpHealthCheck, Firewall];
    let firewalls = ["k8s-fw-LB", "k8s-fw-LB-deny", "k8s-LB-http-hc", "LB-hc"].map(|name| (Firewall, name));
    for (kind, name) in plain.map(|kind| (kind, "LB")).into_iter().chain(firewalls).chain([(ForwardingRule, "LB-ipv6")])
    {
        assert_eq!(read(kind, &name.replace("LB", LB), json!({})).unwrap().owner, uid, "{kind:?} {name}");
    }
}

#[test]
fn shared_parts_name_the_cluster_and_no_owner() {
    for (kind, name, id) in [
        (HttpHealthCheck, "k8s-U16-node", U16),
        (HealthCheck, "k8s-U16-node", U16),
        (Firewall, "k8s-U16-node-http-hc", U16),
        (Firewall, "k8s-U16-node-hc", U16),
        (Firewall, "k8s-fw-l7--U16", U16),
        (BackendService, "k8s-U16-internal-tcp-nmv1-0123456789abcdef", U16),
        (InstanceGroup, "k8s-ig--U16", U16),
        (HealthCheck, "k8s-be-31000--U16", U16),
        (Certificate, "k8s-ssl-0123456789abcdef-fedcba9876543210--U16", U16),
        (Certificate, "k8s2-cr-iqvrbh6q-0123456789abcdef-fedcba9876543210", "k8s2-iqvrbh6q"),
        (HealthCheck, "k8s2-iqvrbh6q-l4-shared-hc", "k8s2-iqvrbh6q"),
        (Firewall, "k8s2-iqvrbh6q-l4-shared-hc-fw-ipv6", "k8s2-iqvrbh6q"),
    ] {
        let signs = read(kind, &name.replace("U16", U16), json!({})).unwrap();
        assert!(signs.naming_ids.contains(&id.to_owned()) && signs.owner.is_none(), "{name}: {signs:?}");
    }
}

#[test]
fn a_hashed_name_has_an_owner_only_if_the_description_fits_the_hash() {
    let owner = |kind, name: &str, service: &str| {
        read(kind, name, described(json!({"networking.gke.io/service-name": service}))).unwrap().owner
    };
    let web = Some(NamedOwner::Service("shop/web".to_owned()));
    assert_eq!(owner(BackendService, "k8s2-iqvrbh6q-shop-web-n8lxgkt3", "shop/web"), web);
    assert_eq!(owner(Firewall, "k8s2-iqvrbh6q-shop-web-n8lxgkt3-fw-ipv6", "shop/web"), web);
    assert_eq!(owner(ForwardingRule, "k8s2-udp-iqvrbh6q-shop-web-n8lxgkt3-1", "shop/web"), web);
    assert_eq!(owner(Firewall, &format!("k8s2-iqvrbh6q-{}-n8lxg-fw", "x".repeat(40)), "shop/web"), web);
    assert_eq!(owner(BackendService, "k8s2-iqvrbh6q-shop-web-n8lxgkt3", "shop/other"), None);
}

#[test]
fn an_ingress_is_tried_against_the_name_however_that_was_cut() {
    let long = format!("shop/{}", "w".repeat(60));
    let cut =
        |role: &str, ingress: &str| format!("{}0", &format!("k8s-{role}-{}--{U16}", ingress.replace('/', "-"))[..62]);
    let partly = format!("shop/{}", "w".repeat(38));
    for (name, ingress, ids) in [
        (format!("k8s-um-shop-web--{U16}"), "shop/web", 2),
        ("k8s2-um-iqvrbh6q-shop-web-el5nzdue".to_owned(), "shop/web", 1),
        (cut("um", &partly), &partly, 1),
        (cut("um", &long), &long, 0),
    ] {
        let signs = read(UrlMap, &name, json!({})).unwrap();
        let Some(NamedOwner::Ingress { key, .. }) = signs.owner else { panic!("{name} has no Ingress") };
        assert_eq!(
            (key.fits(ingress, Some(KS)), key.fits("shop/other", Some(KS))),
            (Some(true), Some(false)),
            "{name}"
        );
        assert_eq!(signs.naming_ids.len(), ids, "{name}");
    }
}

#[test]
fn an_endpoint_group_is_known_by_its_description_whatever_its_name() {
    let description = json!({"cluster-uid": KS, "namespace": "shop", "service-name": "web", "port": "80"});
    assert_eq!(read(EndpointGroup, "mine", described(description)).unwrap().naming_ids, [KS, "k8s2-iqvrbh6q"]);
}

#[test]
fn a_disks_label_gives_its_clusters_id() {
    let label = BASE32_NOPAD.encode(&[0x1a; 32]).to_ascii_lowercase();
    let signs = read(Disk, "pvc-1", json!({"labels": {"goog-gke-cluster-id-base32": label}})).unwrap();
    assert_eq!(signs.node_ids[0].digits, "1a1a1a1a");
}

#[test]
fn a_name_that_only_resembles_a_controllers_is_nobodys() {
    let tagged =
        json!({"targetTags": ["gke-shop-1a2b3c4d-node"], "description": r#"{"kubernetes.io/service-name":"a/b"}"#});
    for (kind, name) in [
        (Firewall, "allow-ssh"),
        (Firewall, "k8s-fw-mine"),
        (Firewall, "k8s-fw-LB-mine"),
        (Firewall, "gke-shop-1a2b3c4d-mine"),
        (TargetPool, "LB0"),
        (UrlMap, "LB"),
        (UrlMap, "k8s-um-mine"),
        (Certificate, "k8s-ssl-mine"),
        (EndpointGroup, "k8s1-mine"),
    ] {
        assert_eq!(read(kind, &name.replace("LB", LB), tagged.clone()), None, "{name}");
    }
    assert_eq!(read(BackendService, "k8s1-5e0a7c31-shop-web-80-d9a66924", json!({})), None);
    assert_eq!(read(Firewall, "k8s2-iqvrbh6q-mine", json!({})), None);
}
