//! The simulator's own tests: chiefly, that it refuses what the real services refuse.

mod audit;
mod aws;
mod balancers;
mod chat;
mod compute;
mod conventions;
mod faults;
mod gcp;
mod kubernetes;
mod lambda;
mod network;
mod policies;
mod s3;
mod signatures;
mod worlds;

use std::collections::BTreeMap;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::json::Fields;
use crate::{Clock, Reply, Sim, time};

const START: &str = "2026-03-04T10:00:00Z";
const IN_COMPARTMENT: &str = "compartmentId=ocid1.compartment.oc1..sim";

async fn start(world: Value) -> Sim {
    Sim::start(world, Clock::manual(START.parse().unwrap())).await.unwrap()
}

async fn start_oci(section: Value) -> Sim {
    start(json!({"oci": section})).await
}

fn wait(sim: &Sim, seconds: u64) {
    sim.clock().advance(Duration::from_secs(seconds));
}

fn get(sim: &Sim, path: &str) -> Value {
    let reply = sim.oci_call("GET", path, None);
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);
    reply.body
}

fn delete(sim: &Sim, path: &str) -> Reply {
    sim.oci_call("DELETE", path, None)
}

/// The status, and the error's code if there is one: `409 Conflict`.
fn verdict(reply: &Reply) -> String {
    format!("{} {}", reply.status, reply.body.text("code")).trim_end().into()
}

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(Fields::id).collect()
}

fn variable(variables: Vec<(String, String)>, name: &str) -> String {
    variables.into_iter().find(|(key, _)| key == name).unwrap().1
}

/// Loads no certificates, which is slow, and uses no proxy.
fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// A correctly signed request, whose fields a test may spoil.
struct Signed {
    url: String,
    method: &'static str,
    target: String,
    headers: BTreeMap<&'static str, String>,
    signed_headers: Vec<&'static str>,
    body: String,
    key_id: String,
    key: RsaKeyPair,
}

impl Signed {
    fn new(sim: &Sim, method: &'static str, target: &str) -> Self {
        let (user, tenancy, fingerprint) = (profile(sim, "user"), profile(sim, "tenancy"), profile(sim, "fingerprint"));
        let key = pem::parse(std::fs::read(profile(sim, "key_file")).unwrap()).unwrap();
        let host = sim.url().trim_start_matches("http://").to_owned();
        Self {
            url: sim.url().into(),
            method,
            target: target.into(),
            headers: BTreeMap::from([("date", time::http_date(sim.clock().now())), ("host", host)]),
            signed_headers: vec!["date", "(request-target)", "host"],
            body: String::new(),
            key_id: format!("{tenancy}/{user}/{fingerprint}"),
            key: RsaKeyPair::from_pkcs8(key.contents()).unwrap(),
        }
    }

    fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.insert(name, value.into());
        self
    }

    fn body(mut self, body: impl ToString) -> Self {
        self.body = body.to_string();
        self.signed_headers.extend(["content-length", "content-type", "x-content-sha256"]);
        let (length, hash) = (self.body.len(), BASE64_STANDARD.encode(digest(&SHA256, self.body.as_bytes())));
        self.header("content-length", length.to_string())
            .header("content-type", "application/json")
            .header("x-content-sha256", hash)
    }

    async fn send(self) -> Reply {
        let target = self.target.clone();
        self.send_to(&target).await.unwrap()
    }

    fn authorization(&self) -> String {
        let line = |name: &&str| match *name {
            "(request-target)" => format!("{name}: {} {}", self.method.to_lowercase(), self.target),
            _ => format!("{name}: {}", self.headers[name]),
        };
        let text = self.signed_headers.iter().map(line).collect::<Vec<_>>().join("\n");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), text.as_bytes(), &mut signature).unwrap();
        format!(
            r#"Signature version="1",headers="{}",keyId="{}",algorithm="rsa-sha256",signature="{}""#,
            self.signed_headers.join(" "),
            self.key_id,
            BASE64_STANDARD.encode(signature)
        )
    }

    async fn send_to(self, target: &str) -> reqwest::Result<Reply> {
        let authorization = self.authorization();
        let request = http().request(self.method.parse().unwrap(), format!("{}{target}", self.url));
        let request = self.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.header("authorization", authorization).body(self.body).send().await?;
        let headers = response.headers().iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
        let (status, headers) = (response.status().as_u16(), headers.collect());
        Ok(Reply { status, headers, body: response.json().await.unwrap_or_default() })
    }
}

fn profile(sim: &Sim, key: &str) -> String {
    let config = std::fs::read_to_string(variable(sim.environment(), "OCI_CONFIG_FILE")).unwrap();
    config.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).unwrap().into()
}
