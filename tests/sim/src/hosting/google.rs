//! Pub/Sub's publish, Secret Manager, the test of permissions, and identity tokens with their keys.

use aws_lc_rs::rsa::{KeyPair, PublicKeyComponents};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::{Value, json};

use super::{Hosting, Queued, error};
use crate::Handle;
use crate::json::{Fields, overwrite};
use crate::oci::KEY;
use crate::wire::{Request, Response};

const KEYS_PATH: &str = "/oauth2/v3/certs";

pub(super) fn serves(request: &Request) -> bool {
    request.path == KEYS_PATH
        || [":publish", ":access", ":testIamPermissions"].iter().any(|it| request.path.ends_with(it))
}

fn key_pair() -> KeyPair {
    KeyPair::from_pkcs8(pem::parse(&KEY.private_pem).expect("it is our own").contents()).expect("it is our own")
}

impl Hosting {
    pub(super) fn serve_google(&mut self, request: &Request, body: &Value, has_token: bool) -> Response {
        let (name, verb) = request.path.trim_start_matches("/v1/").rsplit_once(':').unwrap_or_default();
        let answer = match (request.method.as_str(), verb) {
            ("GET", "") => {
                let PublicKeyComponents::<Vec<u8>> { n, e } = key_pair().public_key().into();
                let [n, e] = [n, e].map(|number| BASE64_URL_SAFE_NO_PAD.encode(number));
                json!({"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "sim", "n": n, "e": e}]})
            }
            _ if !has_token => return error(401, "UNAUTHENTICATED"),
            ("POST", "publish") => {
                for message in body.items("messages") {
                    let data =
                        BASE64_STANDARD.decode(message.text("data")).ok().and_then(|it| String::from_utf8(it).ok());
                    let Some(body) = data else { return error(400, "INVALID_ARGUMENT") };
                    self.queue.push(Queued { body, delay_seconds: 0, attributes: message["attributes"].clone() });
                }
                json!({"messageIds": [self.queue.len().to_string()]})
            }
            ("GET", "access") => match name.split_once("/versions/").and_then(|(secret, _)| self.secrets.get(secret)) {
                Some(secret) => json!({"name": name, "payload": {"data": BASE64_STANDARD.encode(secret)}}),
                None => return error(404, "NOT_FOUND"),
            },
            ("POST", "testIamPermissions") => {
                let held =
                    body.texts("permissions").into_iter().filter(|it| !self.denied.iter().any(|denied| denied == it));
                json!({"permissions": held.collect::<Vec<_>>()})
            }
            _ => return error(404, "NOT_FOUND"),
        };
        Response::json(200, &answer)
    }
}

impl Handle {
    /// A token as Google signs it for a push, valid for an hour. `claims` gives `email` and `aud`, and may replace others.
    pub fn identity_token(&self, claims: Value) -> String {
        let now = jiff::Timestamp::now().as_second();
        let mut all =
            json!({"iss": "https://accounts.google.com", "email_verified": true, "iat": now, "exp": now + 3600});
        overwrite(&mut all, claims);
        let parts = [json!({"alg": "RS256", "kid": "sim", "typ": "JWT"}), all];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let (key, random) = (key_pair(), aws_lc_rs::rand::SystemRandom::new());
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &random, signed.as_bytes(), &mut signature).expect("the key can sign");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
    }
}
