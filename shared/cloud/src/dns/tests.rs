use serde_json::json;

use super::*;

const OWNED: &str = "\"heritage=external-dns,external-dns/owner=default,external-dns/resource=service/shop/web\"";
const PUBLIC: &str = "203.0.113.7";
const PRIVATE: &str = "10.0.0.7";

fn set(name: &str, kind: &str, values: &[&str]) -> RecordSet {
    let native = json!({"values": values});
    let values = values.iter().map(|it| (*it).to_owned()).collect();
    RecordSet { zone: "z".into(), name: name.into(), kind: kind.into(), variant: None, values, native }
}

fn public() -> Zone {
    Zone { id: "z".into(), networks: None, owner: None, in_scope: true }
}

fn private(network: &str) -> Zone {
    Zone { networks: Some(vec![network.into()]), ..public() }
}

fn balancer(address: &str) -> Resource {
    let mut resource = Resource { network: Some("net".into()), ..Resource::new("lb", "lb", "lb", Role::Balancer) };
    resource.usage.addresses.push(address.into());
    resource
}

fn owned(values: &[&str]) -> Vec<RecordSet> {
    vec![set("Web.example.", "A", values), set("a-web.example.", "TXT", &[OWNED])]
}

/// The names of what goes with the resource, and of what is a sign of use.
fn judge(zone: Zone, sets: Vec<RecordSet>, resource: &Resource, reserved: &[&str]) -> (String, String) {
    let mut index = Index::default();
    index.add(zone, sets);
    let around = Surroundings {
        reserved: reserved.iter().map(|it| (*it).to_owned()).collect(),
        living: ["billing/pay"].into(),
        account: "",
    };
    let (own, others) = index.pointing_at(resource, &around);
    (Vec::from_iter(own.into_iter().map(|it| it.name)).join(" "), others.join(" "))
}

fn goes() -> (String, String) {
    ("web.example a-web.example".into(), String::new())
}

fn sign() -> (String, String) {
    (String::new(), "web.example".into())
}

#[test]
fn only_a_record_with_its_txt_record_and_no_other_target_goes() {
    let of = |sets| judge(public(), sets, &balancer(PUBLIC), &[]);
    assert_eq!(of(owned(&[PUBLIC])), goes());
    assert_eq!(of(owned(&[PUBLIC, "203.0.113.8"])), sign());
    assert_eq!(of(owned(&[PUBLIC])[..1].to_vec()), sign());
    assert_eq!(of(vec![set("web.example", "A", &[PUBLIC]), set("aaaa-web.example", "TXT", &[OWNED])]), sign());
    assert_eq!(of(owned(&["203.0.113.70"])), Default::default());
}

#[test]
fn an_alias_is_known_in_any_spelling() {
    let sets =
        vec![set("web.example", "A", &["dualstack.LB-1.elb.example."]), set("cname-web.example", "TXT", &[OWNED])];
    assert_eq!(judge(public(), sets, &balancer("lb-1.elb.example"), &[]).0, "web.example cname-web.example");
}

#[test]
fn a_persons_name_for_external_dnss_name_is_a_sign() {
    let sets = [owned(&[PUBLIC]), vec![set("www.example", "CNAME", &["web.example."])]].concat();
    assert_eq!(judge(public(), sets, &balancer(PUBLIC), &[]).1, "www.example");
}

#[test]
fn a_record_stays_while_its_address_is_reserved_and_where_its_zone_is_anothers() {
    assert_eq!(judge(public(), owned(&[PUBLIC]), &balancer(PUBLIC), &[PUBLIC]), Default::default());
    assert_eq!(judge(Zone { in_scope: false, ..public() }, owned(&[PUBLIC]), &balancer(PUBLIC), &[]), sign());
    assert_eq!(judge(private("other"), owned(&[PUBLIC]), &balancer(PUBLIC), &[]), sign());
}

#[test]
fn a_private_address_means_this_resource_only_in_its_network() {
    let of = |zone, resource: &Resource| judge(zone, owned(&[PRIVATE]), resource, &[]);
    assert_eq!(of(private("net"), &balancer(PRIVATE)), goes());
    assert_eq!(of(private("other"), &balancer(PRIVATE)), Default::default());
    assert_eq!(judge(private("hub"), owned(&[PRIVATE])[..1].to_vec(), &balancer(PRIVATE), &[]), sign());
    assert_eq!(of(public(), &balancer(PRIVATE)), sign());
    assert_eq!(of(public(), &Resource { workload_name: Some("shop/web".into()), ..balancer(PRIVATE) }), goes());
}

#[test]
fn a_txt_record_stays_if_it_says_more_or_stands_for_more() {
    let of = |more: Vec<RecordSet>| {
        judge(public(), [vec![set("web.example", "A", &[PUBLIC])], more].concat(), &balancer(PUBLIC), &[]).0
    };
    assert_eq!(of(vec![set("web.example", "TXT", &[OWNED])]), "web.example web.example");
    assert_eq!(of(vec![set("web.example", "TXT", &[OWNED, "\"v=spf1 -all\""])]), "web.example");
    assert_eq!(
        of(vec![set("web.example", "TXT", &[OWNED]), set("web.example", "AAAA", &["2001:db8::1"])]),
        "web.example"
    );
}

#[test]
fn records_come_back_only_with_their_new_target() {
    let replaced = BTreeMap::from([(PUBLIC.to_owned(), "203.0.113.9".to_owned())]);
    assert_eq!(repointed(&owned(&[PUBLIC]), &replaced).unwrap()[0].native, json!({"values": ["203.0.113.9"]}));
    assert_eq!(repointed(&owned(&[PRIVATE]), &replaced), None);
}

#[test]
fn what_resolves_through_external_dnss_name_is_a_sign() {
    let of = |name: &str, other| {
        let sets = vec![set(name, "A", &[PUBLIC]), set(&format!("a-{name}"), "TXT", &[OWNED]), other];
        judge(public(), sets, &balancer(PUBLIC), &[]).1
    };
    for star in ["*.apps.example", "\\052.apps.example"] {
        assert_eq!(of(star, set("www.example", "CNAME", &["store.apps.example."])), "www.example");
        assert_eq!(of(star, set("www.example", "CNAME", &["store.otherapps.example."])), "");
    }
    assert_eq!(of("mail.example", set("example", "MX", &["10 Mail.example."])), "example");
    assert_eq!(of("sip.example", set("_sip.example", "SRV", &["1 5 5060 sip.example."])), "_sip.example");
}

#[test]
fn a_record_that_was_made_for_another_object_goes_only_if_that_shared_the_load_balancer() {
    let of = |source: &str| {
        let text = OWNED.replace("service/shop/web", source);
        let sets = vec![set("web.example", "A", &[PUBLIC]), set("a-web.example", "TXT", &[&text])];
        judge(public(), sets, &Resource { workload_name: Some("nginx/controller".into()), ..balancer(PUBLIC) }, &[])
    };
    assert_eq!([of("service/nginx/controller"), of("ingress/shop/web")], [goes(), goes()]);
    assert_eq!([of("service/shop/web"), of("crd/shop/web"), of("ingress/billing/pay")], [sign(), sign(), sign()]);
}
