//! The instance principal: a compute instance's certificate, exchanged for a token.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{KeyPair, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::answers::unanswered;
use unsnag_cloud::{CloudError, Platform, with_retries};
use x509_cert::der::Decode;

use super::Signer;
use super::secrets::problem;
use super::signer::{Identity, private_key};
use crate::client::send;
use crate::endpoint::{Endpoints, Service};

const MEND: &str = "An instance principal works only on an OCI instance that is in a dynamic group";

#[derive(Deserialize)]
struct Exchanged {
    token: String,
}

pub(super) async fn identify(platform: &Platform) -> Result<Identity, CloudError> {
    let base = platform.environment.get("OCI_METADATA_BASE_URL").unwrap_or("http://169.254.169.254/opc/v2");
    // The instance's private key must never pass through a proxy.
    let direct = Platform::http_builder().no_proxy().tls_certs_only([]).build().map_err(unanswered)?;
    let metadata = async |path: &str| {
        let read = async || {
            let request = direct.get(format!("{}/{path}", base.trim_end_matches('/'))).bearer_auth("Oracle");
            Ok(String::from_utf8_lossy(&send(&direct, request.build().map_err(unanswered)?).await?.body)
                .trim()
                .to_owned())
        };
        with_retries(&platform.clock, 2, read).await.map_err(|error: CloudError| problem(error.message, MEND))
    };
    let region = match metadata("instance/region").await?.as_str() {
        // The four oldest regions answer with their short codes.
        "phx" => "us-phoenix-1",
        "iad" => "us-ashburn-1",
        "fra" => "eu-frankfurt-1",
        "lhr" => "uk-london-1",
        name => name,
    }
    .to_owned();
    let unusable = || problem("the instance's certificate is unusable", MEND);
    let certificate = pem::parse(metadata("identity/cert.pem").await?).map_err(|_| unusable())?.into_contents();
    let intermediate =
        pem::parse(metadata("identity/intermediate.pem").await?).map_err(|_| unusable())?.into_contents();
    let tenancy = tenancy_of(&certificate).ok_or_else(unusable)?;
    let fingerprint: Vec<String> =
        digest(&SHA256, &certificate).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let key = private_key(&metadata("identity/key.pem").await?, None, "the instance's key")?;
    let key_id = format!("{tenancy}/fed-x509-sha256/{}", fingerprint.join(":"));
    let instance = Signer { signs_host: false, ..Signer::new(key, key_id, MEND) };

    let session_key = RsaKeyPair::generate(KeySize::Rsa2048).map_err(|_| unusable())?;
    let body = json!({
        "certificate": BASE64_STANDARD.encode(&certificate),
        "intermediateCertificates": [BASE64_STANDARD.encode(intermediate)],
        "publicKey": BASE64_STANDARD.encode(session_key.public_key().as_der().map_err(|_| unusable())?.as_ref()),
        "fingerprintAlgorithm": "SHA256",
    });
    let endpoints = Endpoints::new(&tenancy, &region, platform.environment.get(Endpoints::OVERRIDE));
    let url = endpoints.map_err(|why| problem(why, MEND))?.base(Service::Auth) + "/x509";
    let exchange = async || {
        let mut request = platform.http.post(&url).json(&body).build().map_err(unanswered)?;
        instance.sign(&mut request, platform.clock.now())?;
        send(&platform.http, request).await?.parse::<Exchanged>()
    };
    let Exchanged { token } =
        with_retries(&platform.clock, 2, exchange).await.map_err(|error| error.with_hint(MEND))?;
    Ok(Identity { signer: Signer::new(session_key, format!("ST${token}"), MEND), tenancy, region: Some(region) })
}

fn tenancy_of(certificate: &[u8]) -> Option<String> {
    let subject = x509_cert::Certificate::from_der(certificate).ok()?.tbs_certificate.subject;
    let mut values =
        subject.0.iter().flat_map(|name| name.0.iter()).filter_map(|part| str::from_utf8(part.value.value()).ok());
    values
        .find_map(|value| value.strip_prefix("opc-tenant:").or(value.strip_prefix("opc-identity:")))
        .map(str::to_owned)
}
