//! AWS: calls by the pipeline test the rules, and signed ones the wire.

mod balancers;
mod clusters;
mod network;
mod policies;
mod wire;
mod worlds;

use hyper::HeaderMap;
use regex::Regex;
use serde_json::{Value, json};

use super::{http, start, wait};
use crate::json::Fields;
use crate::wire::Request;
use crate::{AWS_REGION, Sim, s3};

async fn start_aws(section: Value) -> Sim {
    start(json!({"aws": section})).await
}

/// The error's code, or `ok`.
fn outcome(sim: &Sim, operation: &str, parameters: Value) -> String {
    sim.aws_call(operation, parameters).body["code"].as_str().unwrap_or("ok").into()
}

#[track_caller]
fn call(sim: &Sim, operation: &str, parameters: Value) -> Value {
    let reply = sim.aws_call(operation, parameters);
    assert_eq!(reply.status, 200, "{operation}: {}", reply.body);
    reply.body
}

/// A correctly signed call in a query protocol, whose fields a test may spoil.
#[derive(Clone)]
struct Query {
    path: String,
    form: String,
    service: &'static str,
    region: &'static str,
    key: String,
    secret: String,
    token: Option<String>,
}

impl Query {
    /// `rest` is the form after `Action=`.
    fn new(api: &str, rest: &str) -> Self {
        let (service, version) = match api {
            "elb" => ("elasticloadbalancing", "2012-06-01"),
            "elbv2" => ("elasticloadbalancing", "2015-12-01"),
            "sts" => ("sts", "2011-06-15"),
            "iam" => ("iam", "2010-05-08"),
            _ => ("ec2", "2016-11-15"),
        };
        let (key, secret) = (s3::ACCESS_KEY_ID.into(), s3::SECRET_ACCESS_KEY.into());
        let form = format!("Version={version}&Action={rest}");
        Self { path: "/".into(), form, service, region: AWS_REGION, key, secret, token: None }
    }

    fn date_and_scope(&self, sim: &Sim) -> (String, String) {
        let date = sim.clock().now().strftime("%Y%m%dT%H%M%SZ").to_string();
        let scope = format!("{}/{}/{}/aws4_request", &date[..8], self.region, self.service);
        (date, scope)
    }

    async fn send(&self, sim: &Sim) -> Answer {
        let (date, scope) = self.date_and_scope(sim);
        let mut headers = HeaderMap::new();
        headers.insert("host", sim.url().trim_start_matches("http://").parse().unwrap());
        headers.insert("x-amz-date", date.parse().unwrap());
        headers.insert("content-type", "application/x-www-form-urlencoded".parse().unwrap());
        if let Some(token) = &self.token {
            headers.insert("x-amz-security-token", token.parse().unwrap());
        }
        let unsigned = Request::new("POST", &self.path, headers.clone(), Default::default());
        let canonical = s3::canonical_request(&unsigned, "host;x-amz-date", &s3::sha256(self.form.as_bytes()));
        let signature = s3::sign_with(&self.secret, &date, &scope, &canonical);
        let fields = format!("Credential={}/{scope}, SignedHeaders=host;x-amz-date, Signature={signature}", self.key);
        headers.insert("authorization", format!("AWS4-HMAC-SHA256 {fields}").parse().unwrap());
        let request = http().post(format!("{}{}", sim.url(), self.path)).headers(headers).body(self.form.clone());
        let response = request.send().await.unwrap();
        Answer { status: response.status().as_u16(), xml: response.text().await.unwrap() }
    }
}

struct Answer {
    status: u16,
    xml: String,
}

impl Answer {
    fn all(&self, element: &str) -> Vec<String> {
        let pattern = Regex::new(&format!("<{element}>([^<]*)<")).unwrap();
        pattern.captures_iter(&self.xml).map(|found| found[1].to_owned()).collect()
    }

    /// The status, and the error's code if there is one.
    fn verdict(&self) -> String {
        if self.status == 200 { "200".into() } else { format!("{} {}", self.status, self.all("Code").concat()) }
    }
}

fn names<'a>(reply: &'a Value, list: &str) -> Vec<&'a str> {
    let mut names: Vec<_> = reply.items(list).iter().map(|resource| resource.text("name")).collect();
    names.sort_unstable();
    names
}
