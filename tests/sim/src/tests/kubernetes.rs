use base64::prelude::BASE64_URL_SAFE;

use super::*;
use crate::KUBERNETES_TOKEN;

const SHOP: &str = "ocid1.cluster.oc1.iad.shop";
const BLOG: &str = "ocid1.cluster.oc1.iad.blog";

async fn two_clusters(settings: Value) -> Sim {
    let services = ["a", "b", "c"].map(|name| json!({"metadata": {"namespace": "shop", "name": name}}));
    start(json!({
        "oci": {"clusters": [{"id": SHOP}, {"id": BLOG}]},
        "kubernetes": {SHOP: {"services": services}, BLOG: {"private": true}},
        "settings": settings,
    }))
    .await
}

/// Trusts the authority that `cluster` advertises, and no other.
async fn call(sim: &Sim, cluster: &str, method: &str, target: &str, token: &str) -> reqwest::Result<(u16, Value)> {
    let server = sim.api_server(cluster).unwrap();
    let authority = reqwest::Certificate::from_pem(&BASE64_STANDARD.decode(server.authority).unwrap())?;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([authority]).build()?;
    let request = client.request(method.parse().unwrap(), format!("https://{}{target}", server.address));
    let response = request.bearer_auth(token).send().await?;
    Ok((response.status().as_u16(), response.json().await?))
}

async fn next_page(sim: &Sim, page: &Value) -> (u16, Value) {
    let token: String = url::form_urlencoded::byte_serialize(page["metadata"].text("continue").as_bytes()).collect();
    call(sim, SHOP, "GET", &format!("/api/v1/services?limit=3&continue={token}"), KUBERNETES_TOKEN).await.unwrap()
}

fn names(page: &Value) -> Vec<&str> {
    page.items("items").iter().map(|item| item["metadata"].text("name")).collect()
}

fn oke_token(sim: &Sim, region: &str, cluster: &str) -> String {
    let (host, path) = (format!("containerengine.{region}.oraclecloud.com"), format!("/cluster_request/{cluster}"));
    let signed = Signed::new(sim, "GET", &path).header("host", &host);
    let query = [("authorization", signed.authorization()), ("date", signed.headers["date"].clone())];
    BASE64_URL_SAFE.encode(url::Url::parse_with_params(&format!("https://{host}{path}"), query).unwrap().as_str())
}

#[tokio::test]
async fn pages_are_one_snapshot_which_lapses() {
    let sim = two_clusters(json!({})).await;
    let (_, first) = next_page(&sim, &Value::Null).await;
    assert_eq!(names(&first), ["kubernetes", "kube-dns", "a"]);
    sim.remove_object(SHOP, "services", "shop", "b");
    let (_, second) = next_page(&sim, &first).await;
    assert_eq!((names(&second), second["metadata"].text("continue")), (vec!["b", "c"], ""));
    wait(&sim, 301);
    assert_eq!(next_page(&sim, &first).await.0, 410);
}

#[tokio::test]
async fn an_oke_token_is_good_for_one_cluster_in_one_region_for_five_minutes() {
    let sim = two_clusters(json!({})).await;
    let status = async |token: &str| call(&sim, SHOP, "GET", "/api/v1/services", token).await.unwrap().0;
    let good = oke_token(&sim, "us-ashburn-1", SHOP);
    assert_eq!(status(&good).await, 200);
    assert_eq!(status(&oke_token(&sim, "us-ashburn-1", BLOG)).await, 401);
    assert_eq!(status(&oke_token(&sim, "eu-zurich-1", SHOP)).await, 401);
    assert_eq!(status("anything").await, 401);
    wait(&sim, 301);
    assert_eq!(status(&good).await, 401);
}

#[tokio::test]
async fn writes_are_refused_and_logged() {
    let sim = two_clusters(json!({})).await;
    let before = sim.dump();
    let reply = call(&sim, SHOP, "DELETE", "/api/v1/namespaces/shop/services/a", KUBERNETES_TOKEN).await.unwrap();
    assert_eq!((reply.0, sim.dump()), (403, before));
    assert_eq!(sim.calls()[0].cluster.as_deref(), Some(SHOP));
}

#[tokio::test]
async fn faults_and_stops_strike_one_cluster() {
    let sim = two_clusters(json!({})).await;
    let status = async |id| call(&sim, id, "GET", "/api/v1/services", KUBERNETES_TOKEN).await.ok().map(|it| it.0);
    sim.add_fault(json!({"match": "services", "cluster": BLOG, "status": 500}));
    assert_eq!((status(SHOP).await, status(BLOG).await), (Some(200), Some(500)));
    sim.patch_kubernetes(SHOP, json!({"stopped": true}));
    assert_eq!((status(SHOP).await, status(BLOG).await), (None, Some(500)));
}

#[tokio::test]
async fn a_shared_address_fails_the_clusters_own_authority() {
    let sim = two_clusters(json!({})).await;
    sim.patch_kubernetes(BLOG, json!({"answeredBy": SHOP}));
    assert_eq!(sim.api_server(BLOG).unwrap().address, sim.api_server(SHOP).unwrap().address);
    assert!(call(&sim, BLOG, "GET", "/api/v1/services", KUBERNETES_TOKEN).await.unwrap_err().is_connect());
}

#[tokio::test]
async fn oke_advertises_endpoints_and_writes_kubeconfigs() {
    let sim = two_clusters(json!({})).await;
    let server = sim.api_server(BLOG).unwrap();
    let endpoints = &get(&sim, &format!("/20180222/clusters/{BLOG}"))["endpoints"];
    assert_eq!((endpoints.text("publicEndpoint"), endpoints.text("privateEndpoint")), ("", &*server.address));
    let path = format!("/20180222/clusters/{BLOG}/kubeconfig/content");
    let create = |endpoint| sim.oci_call("POST", &path, Some(json!({"endpoint": endpoint})));
    assert!(create("PRIVATE_ENDPOINT").body.as_str().unwrap().contains(&server.authority));
    assert_eq!(verdict(&create("PUBLIC_ENDPOINT")), "400 InvalidParameter");
}

#[tokio::test]
async fn a_dump_loads_again_and_a_misspelt_field_does_not() {
    let dump = two_clusters(json!({})).await.dump();
    assert_eq!(start(dump.clone()).await.dump(), dump);
    let error = Sim::start(json!({"kubernetes": {SHOP: {"servics": []}}}), Clock::system()).await.err().unwrap();
    assert!(error.to_string().contains("servics"), "{error}");
}
