use super::*;

const SUBNET: &str = "/20160918/subnets/s";

async fn with_subnet() -> Sim {
    start_oci(json!({"subnets": [{"id": "s"}]})).await
}

#[tokio::test]
async fn an_api_key_a_session_and_a_resource_principal_are_accepted_until_tokens_expire() {
    let sim = with_subnet().await;
    let files = [
        profile(&sim, "security_token_file"),
        variable(sim.resource_principal_environment(), "OCI_RESOURCE_PRINCIPAL_RPST"),
    ];
    for expected in [200, 401] {
        for file in &files {
            let key_id = format!("ST${}", std::fs::read_to_string(file).unwrap());
            assert_eq!(Signed { key_id, ..Signed::new(&sim, "GET", SUBNET) }.send().await.status, expected);
        }
        assert_eq!(Signed::new(&sim, "GET", SUBNET).send().await.status, 200);
        sim.expire_tokens();
    }
}

#[tokio::test]
async fn each_flaw_in_a_signature_is_refused() {
    let sim = with_subnet().await;
    let read = || Signed::new(&sim, "GET", SUBNET);
    let write = || Signed::new(&sim, "PUT", SUBNET).body(json!({"displayName": "a"}));
    let other_key = RsaKeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap();
    let mut flawed = vec![
        Signed { key: other_key, ..read() },
        Signed { key_id: "a/b/c".into(), ..read() },
        Signed { body: json!({"displayName": "b"}).to_string(), ..write() },
        read().header("date", "Wed, 04 Mar 2026 09:54:59 GMT"),
    ];
    for left_out in write().signed_headers {
        let mut request = write();
        request.signed_headers.retain(|name| *name != left_out);
        flawed.push(request);
    }
    for (index, request) in flawed.into_iter().enumerate() {
        assert_eq!(verdict(&request.send().await), "401 NotAuthenticated", "flaw {index}");
    }
    assert_eq!(http().get(format!("{}{SUBNET}", sim.url())).send().await.unwrap().status(), 401);
    assert_eq!(write().send().await.status, 200);
}

#[tokio::test]
async fn the_signature_covers_the_target_as_it_was_sent() {
    let sim = with_subnet().await;
    let sent = "/regions/us-ashburn-1/20160918/subnets/s?a=%3A";
    for (signed, status) in [(sent, 200), (&sent.replace("%3A", ":"), 401), ("/20160918/subnets/s?a=%3A", 401)] {
        assert_eq!(Signed::new(&sim, "GET", signed).send_to(sent).await.unwrap().status, status, "{signed}");
    }
}

#[tokio::test]
async fn metadata_needs_its_header_and_the_exchange_needs_the_certificates_key_id() {
    let sim = with_subnet().await;
    let certificate = http().get(format!("{}/opc/v2/identity/cert.pem", sim.url()));
    assert_eq!(certificate.try_clone().unwrap().send().await.unwrap().status(), 401);
    let text = certificate.bearer_auth("Oracle").send().await.unwrap().text().await.unwrap();
    assert_eq!(pem::parse(text).unwrap().tag(), "CERTIFICATE");
    assert_eq!(Signed::new(&sim, "POST", "/v1/x509").body("{}").send().await.status, 401);
}
