use super::*;

fn pools() -> Value {
    json!({"targetPools": [{"name": "c"}, {"name": "a"}, {"name": "b"}, {"name": "far", "region": "us-east1"}]})
}

fn following(path: &str, page: &Value) -> Option<String> {
    let token: String = url::form_urlencoded::byte_serialize(page["nextPageToken"].as_str()?.as_bytes()).collect();
    Some(format!("{path}?pageToken={token}"))
}

#[tokio::test]
async fn an_aggregated_list_comes_in_pages_of_which_some_are_empty() {
    let sim = start(json!({"gcp": pools(), "settings": {"pageSize": 2, "emptyPages": true}})).await;
    let path = "aggregated/targetPools";
    let pages = std::iter::successors(Some(get(&sim, path)), |page| Some(get(&sim, &following(path, page)?)));
    let shown = |page: Value| {
        assert_eq!(page["items"]["regions/europe-west1"]["warning"]["code"], "NO_RESULTS_ON_PAGE");
        ["regions/us-central1", "regions/us-east1"].map(|scope| names(&page["items"][scope], "targetPools").join(" "))
    };
    assert_eq!(pages.map(shown).collect::<Vec<_>>(), [["", ""], ["a b", ""], ["", ""], ["c", "far"]]);
}

#[tokio::test]
async fn a_deletion_between_two_pages_hides_nothing_and_a_token_serves_one_list() {
    let sim = start_gcp(pools()).await;
    let first = get(&sim, &format!("{POOLS}?maxResults=2"));
    sim.remove("a");
    assert_eq!(names(&get(&sim, &following(POOLS, &first).unwrap()), "items"), ["c"]);
    for (path, expected) in [
        (following(RULES, &first).unwrap(), "400 invalid"),
        (format!("{POOLS}?maxResults=501"), "400 invalid"),
        (format!("{POOLS}?filter=(name eq a) (name = b)"), "400 invalid"),
        (format!("{POOLS}?fields=items(name"), "400 invalid"),
        ("aggregated/firewalls".into(), "404 notFound"),
        ("aggregated/routes".into(), "404 notFound"),
        ("aggregated/httpHealthChecks".into(), "404 notFound"),
        ("global/operations/operation-1".into(), "404 notFound"),
    ] {
        assert_eq!(verdict(&call(&sim, "GET", &path, json!({}))), expected, "{path}");
    }
    assert!(get(&sim, RULES).get("items").is_none());
}

#[tokio::test]
async fn filters_and_field_masks_narrow_a_list() {
    let sim = start_gcp(pools()).await;
    assert_eq!(names(&get(&sim, &format!("{POOLS}?filter=name eq \"[ab]\"")), "items"), ["a", "b"]);
    assert_eq!(names(&get(&sim, &format!("{POOLS}?filter=(name != a) AND (name != b)")), "items"), ["c"]);
    let page = get(&sim, "aggregated/targetPools?fields=items/*/targetPools(name,sessionAffinity),nextPageToken");
    assert_eq!(page["items"]["regions/us-east1"], json!({"targetPools": [{"name": "far", "sessionAffinity": "NONE"}]}));
    assert!(page.get("kind").is_none());
}

#[tokio::test]
async fn what_cannot_be_read_is_named_and_left_out() {
    let sim = start_gcp(pools()).await;
    sim.patch("gcp", json!({"unreachables": ["regions/us-east1"]}));
    let page = get(&sim, "aggregated/targetPools");
    assert_eq!(page["unreachables"], json!(["regions/us-east1"]));
    assert_eq!(page["items"]["regions/us-east1"]["warning"]["code"], "UNREACHABLE");
    assert_eq!(delete(&sim, "regions/us-east1/targetPools/far").status, 503);
    sim.patch("gcp", json!({"projects": [{"name": "sim-project", "disabledApis": ["compute"]}]}));
    assert_eq!(verdict(&call(&sim, "GET", POOLS, json!({}))), "403 accessNotConfigured");
    assert_eq!(sim.gcp_call("GET", "/compute/v1/projects/other/global/firewalls", None).status, 404);
}
