use super::*;

fn all_pages(sim: &Sim, path: &str) -> Vec<Vec<String>> {
    let (mut pages, mut target) = (Vec::new(), path.to_owned());
    loop {
        let reply = sim.oci_call("GET", &target, None);
        pages.push(ids(&reply.body).into_iter().map(String::from).collect());
        let Some(next) = reply.headers.get("opc-next-page") else { return pages };
        target = format!("{path}&page={}", String::from_iter(url::form_urlencoded::byte_serialize(next.as_bytes())));
    }
}

#[tokio::test]
async fn lists_come_in_pages_of_which_some_may_be_empty() {
    let oci = json!({"subnets": [{"id": "a"}, {"id": "b"}, {"id": "c"}]});
    let path = format!("/20160918/subnets?{IN_COMPARTMENT}");
    let sim = start(json!({"oci": oci})).await;
    assert_eq!(all_pages(&sim, &format!("{path}&limit=2")), [vec!["a", "b"], vec!["c"]]);
    let sim = start(json!({"oci": oci, "settings": {"pageSize": 2, "emptyPages": true}})).await;
    assert_eq!(all_pages(&sim, &path), [vec![], vec!["a", "b"], vec![], vec!["c"]]);
}

#[tokio::test]
async fn malformed_calls_get_the_codes_that_oci_gives() {
    let sim = start_oci(json!({"subnets": [{"id": "s"}]})).await;
    for (method, path, expected) in [
        ("GET", "/20160918/subnets".into(), "400 MissingParameter"),
        ("GET", format!("/20160918/subnets?{IN_COMPARTMENT}&limit=1001"), "400 InvalidParameter"),
        ("GET", format!("/20160918/subnets?{IN_COMPARTMENT}&page=1"), "400 InvalidParameter"),
        ("GET", format!("/20160918/publicIps?{IN_COMPARTMENT}"), "400 MissingParameter"),
        ("GET", format!("/20171215/mountTargets?{IN_COMPARTMENT}"), "400 MissingParameter"),
        ("GET", "/20160918/subnets?compartmentId=ocid1.compartment.oc1..other".into(), "404 NotAuthorizedOrNotFound"),
        ("GET", "/20160918/vcns/s".into(), "404 NotAuthorizedOrNotFound"),
        ("GET", format!("/20160918/vnics?{IN_COMPARTMENT}"), "404 NotFound"),
        ("DELETE", "/20160918/vnics/v".into(), "405 MethodNotAllowed"),
        ("POST", "/20160918/subnets".into(), "400 MissingParameter"),
    ] {
        assert_eq!(verdict(&sim.oci_call(method, &path, None)), expected, "{method} {path}");
    }
    assert_eq!(
        verdict(&Signed::new(&sim, "PUT", "/20160918/subnets/s").body("{").send().await),
        "400 CannotParseRequest"
    );
}

#[tokio::test]
async fn a_list_covers_one_compartment_in_one_region() {
    let subnets =
        json!([{"id": "here"}, {"id": "below", "compartmentId": "child"}, {"id": "away", "region": "us-phoenix-1"}]);
    let compartments = json!([{"id": "child", "compartmentId": crate::DEFAULT_COMPARTMENT}]);
    let sim = start_oci(json!({"subnets": subnets, "compartments": compartments})).await;
    assert_eq!(ids(&get(&sim, &format!("/20160918/subnets?{IN_COMPARTMENT}"))), ["here"]);
    assert_eq!(ids(&get(&sim, &format!("/regions/us-phoenix-1/20160918/subnets?{IN_COMPARTMENT}"))), ["away"]);
    assert_eq!(sim.oci_call("GET", "/20160918/subnets/away", None).status, 404);

    let of_tenancy = "/20160918/compartments?compartmentId=ocid1.tenancy.oc1..sim";
    assert_eq!(ids(&get(&sim, of_tenancy)), [crate::DEFAULT_COMPARTMENT]);
    assert_eq!(ids(&get(&sim, &format!("{of_tenancy}&compartmentIdInSubtree=true"))).len(), 2);
    let below = format!("/20160918/compartments?{IN_COMPARTMENT}&compartmentIdInSubtree=true");
    assert_eq!(verdict(&sim.oci_call("GET", &below, None)), "400 InvalidParameter");
}

#[tokio::test]
async fn a_stale_etag_changes_nothing() {
    let sim = start_oci(json!({"subnets": [{"id": "s"}]})).await;
    let etag = || sim.oci_call("GET", "/20160918/subnets/s", None).headers["etag"].clone();
    let delete_if = |etag| Signed::new(&sim, "DELETE", "/20160918/subnets/s").header("if-match", etag).send();
    let stale = etag();
    sim.patch("s", json!({}));
    assert_eq!(verdict(&delete_if(stale).await), "412 NoEtagMatch");
    assert_eq!(delete_if(etag()).await.status, 204);
}

#[tokio::test]
async fn a_retry_token_repeats_its_first_result_and_fits_no_other_request() {
    let sim = start(json!({})).await;
    let create = |cidr| {
        let body = json!({"compartmentId": crate::DEFAULT_COMPARTMENT, "cidrBlock": cidr});
        Signed::new(&sim, "POST", "/20160918/vcns").header("opc-retry-token", "t").body(body).send()
    };
    let (first, second) = (create("10.0.0.0/16").await, create("10.0.0.0/16").await);
    assert_eq!(ids(&sim.dump()["oci"]["vcns"]), [first.body.id()]);
    assert_eq!(first.body, second.body);
    assert_eq!(verdict(&create("10.1.0.0/16").await), "409 InvalidatedRetryToken");

    let group = json!({"compartmentId": crate::DEFAULT_COMPARTMENT, "vcnId": first.body.id()});
    wait(&sim, 1);
    let other_operation = Signed::new(&sim, "POST", "/20160918/networkSecurityGroups").header("opc-retry-token", "t");
    assert_eq!(verdict(&other_operation.body(group).send().await), "200");
}

#[tokio::test]
async fn calls_beyond_the_rate_are_throttled_until_the_next_second() {
    let sim = start(json!({"oci": {"subnets": [{"id": "s"}]}, "settings": {"requestsPerSecond": 1}})).await;
    let read = || Signed::new(&sim, "GET", "/20160918/subnets/s").send();
    assert_eq!([read().await.status, read().await.status], [200, 429]);
    wait(&sim, 1);
    assert_eq!(read().await.status, 200);
}
