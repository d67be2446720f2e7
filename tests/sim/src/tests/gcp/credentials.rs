use super::*;

fn file(sim: &Sim, kind: &str) -> Value {
    serde_json::from_slice(&std::fs::read(sim.gcp_credentials(kind)).unwrap()).unwrap()
}

async fn accepts(sim: &Sim, token: &str) -> bool {
    send(sim, "GET", "global/firewalls", token).await.status == 200
}

#[tokio::test]
async fn only_an_issued_token_is_accepted_and_only_until_it_expires() {
    let sim = start_gcp(json!({})).await;
    let mut grant = file(&sim, "user");
    grant["grant_type"] = "refresh_token".into();
    let issued = receive(http().post(grant.text("token_uri")).json(&grant)).await.body;
    assert!(accepts(&sim, issued.text("access_token")).await);
    assert!(!accepts(&sim, "ya29.invented").await);
    assert_eq!(verdict(&receive(http().get(format!("{}{PROJECT}", sim.url()))).await), "401 required");
    sim.expire_tokens();
    assert!(!accepts(&sim, issued.text("access_token")).await);
    grant["refresh_token"] = "revoked".into();
    assert_eq!(receive(http().post(grant.text("token_uri")).json(&grant)).await.body["error"], "invalid_grant");
}

#[tokio::test]
async fn the_metadata_server_wants_its_header_and_sends_it() {
    let sim = start_gcp(json!({})).await;
    let host = variable(sim.environment(), "GCE_METADATA_HOST");
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    assert_eq!(receive(http().get(&url)).await.status, 403);
    let response = http().get(&url).header("Metadata-Flavor", "Google").send().await.unwrap();
    assert_eq!(response.headers()["metadata-flavor"], "Google");
    assert!(accepts(&sim, response.json::<Value>().await.unwrap().text("access_token")).await);
}

#[tokio::test]
async fn an_unsigned_exchange_and_an_anonymous_impersonation_get_no_token() {
    let sim = start_gcp(json!({})).await;
    let mut form = file(&sim, "impersonation");
    form["grant_type"] = "urn:ietf:params:oauth:grant-type:token-exchange".into();
    form["requested_token_type"] = "urn:ietf:params:oauth:token-type:access_token".into();
    form["scope"] = "https://www.googleapis.com/auth/cloud-platform".into();
    form["subject_token"] = json!({"method": "POST", "headers": []}).to_string().into();
    let refused = receive(http().post(form.text("token_url")).json(&form)).await;
    assert!(refused.body.text("error_description").contains("not a validly signed"), "{}", refused.body);
    let impersonate =
        || http().post(form.text("service_account_impersonation_url")).json(&json!({"scope": [form["scope"]]}));
    assert_eq!(receive(impersonate()).await.status, 401);
    assert!(accepts(&sim, receive(impersonate().bearer_auth(GCP_TOKEN)).await.body.text("accessToken")).await);
}
