//! Request signatures.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::Timestamp;
use reqwest::header::HeaderValue;
use reqwest::{Method, Request};
use unsnag_cloud::CloudError;
use url::Position;

use super::secrets::problem;

pub(crate) struct Signer {
    pub(super) key: RsaKeyPair,
    pub(super) key_id: String,
    /// What to check when OCI does not accept the signature.
    pub if_refused: &'static str,
    /// The instance certificate's exchange is the one call that does not sign it.
    pub(super) signs_host: bool,
}

impl Signer {
    pub(super) fn new(key: RsaKeyPair, key_id: String, if_refused: &'static str) -> Self {
        Self { key, key_id, if_refused, signs_host: true }
    }

    pub(crate) fn sign(&self, request: &mut Request, now: Timestamp) -> Result<(), CloudError> {
        let failed = || problem("the request could not be signed", self.if_refused);
        let signed = signed_headers(request, now, self.signs_host);
        let mut signature = vec![0; self.key.public_modulus_len()];
        let text = signing_string(&signed);
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), text.as_bytes(), &mut signature)
            .map_err(|_| failed())?;
        let names = signed.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ");
        let authorization = format!(
            r#"Signature version="1",headers="{names}",keyId="{}",algorithm="rsa-sha256",signature="{}""#,
            self.key_id,
            BASE64_STANDARD.encode(signature)
        );
        for (name, value) in
            signed.into_iter().filter(|(name, _)| *name != TARGET).chain([("authorization", authorization)])
        {
            let mut value = HeaderValue::try_from(value).map_err(|_| failed())?;
            value.set_sensitive(name == "authorization");
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }
}

const TARGET: &str = "(request-target)";

fn signed_headers(request: &Request, now: Timestamp, signs_host: bool) -> Vec<(&'static str, String)> {
    let (method, url) = (request.method(), request.url());
    let mut headers = vec![
        ("date", now.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string()),
        (
            TARGET,
            format!("{} {}", method.as_str().to_ascii_lowercase(), &url[Position::BeforePath..Position::AfterQuery]),
        ),
    ];
    headers.extend(signs_host.then(|| ("host", url[Position::BeforeHost..Position::AfterPort].to_owned())));
    if [Method::POST, Method::PUT, Method::PATCH].contains(method) {
        let body = request.body().and_then(|body| body.as_bytes()).unwrap_or_default();
        headers.push(("content-length", body.len().to_string()));
        headers.push(("content-type", "application/json".to_owned()));
        headers.push(("x-content-sha256", BASE64_STANDARD.encode(digest(&SHA256, body))));
    }
    headers
}

fn signing_string(headers: &[(&str, String)]) -> String {
    headers.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
}

/// Reads the first private key in a PEM text. `source` names it in errors.
pub(super) fn private_key(text: &str, passphrase: Option<&str>, source: &str) -> Result<RsaKeyPair, CloudError> {
    let unusable = |why: &str, hint: &str| problem(format!("{source} {why}"), hint);
    let blocks = pem::parse_many(text).unwrap_or_default();
    let Some(block) = blocks.iter().find(|block| block.tag().ends_with("PRIVATE KEY")) else {
        return Err(unusable("holds no private key", "Name the private half of the API key, in PEM form"));
    };
    let key = match block.tag() {
        _ if block.headers().get("DEK-Info").is_some() => {
            return Err(unusable(
                "is encrypted in OpenSSL's old format",
                "Convert it: openssl pkcs8 -topk8 -in OLD -out NEW",
            ));
        }
        "RSA PRIVATE KEY" => RsaKeyPair::from_der(block.contents()),
        "ENCRYPTED PRIVATE KEY" => {
            let passphrase = passphrase
                .ok_or_else(|| unusable("is encrypted", "Set pass_phrase in the profile, or OCI_CLI_PASSPHRASE"))?;
            let plain =
                pkcs8::EncryptedPrivateKeyInfo::try_from(block.contents()).and_then(|key| key.decrypt(passphrase));
            RsaKeyPair::from_pkcs8(
                plain.map_err(|_| unusable("could not be decrypted", "Check its pass phrase"))?.as_bytes(),
            )
        }
        _ => RsaKeyPair::from_pkcs8(block.contents()),
    };
    key.map_err(|_| unusable("is not an RSA key of 2048 bits or more", "Make a new one with `oci setup keys`"))
}

pub(super) struct Identity {
    pub(super) signer: Signer,
    pub(super) tenancy: String,
    pub(super) region: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected digests come from running Oracle's Python SDK.
    #[test]
    fn signing_strings_match_the_vendors() {
        let hash = |request: &Request| {
            let headers = signed_headers(request, "2026-03-04T10:21:07Z".parse().unwrap(), true);
            hex::encode(digest(&SHA256, signing_string(&headers).as_bytes()))
        };
        let at = |path: &str| format!("https://iaas.us-ashburn-1.oraclecloud.com{path}").parse().unwrap();
        let get = Request::new(
            Method::GET,
            at("/20170115/loadBalancers?compartmentId=ocid1.compartment.oc1..example&limit=50"),
        );
        assert_eq!(hash(&get), "db9509a57f56b87c06a85ebf2c0e564f992ef2e104ee8cfb4de5d47720f59fdd");
        let mut put = Request::new(Method::PUT, at("/20160918/subnets/ocid1.subnet.oc1.iad.example"));
        *put.body_mut() = Some(r#"{"securityListIds":["ocid1.securitylist.oc1.iad.example"]}"#.into());
        assert_eq!(hash(&put), "d858990d67b56b5615d6f042c6001cf010e7a7f9c22f386ae2862c4d509ffc49");
    }
}
