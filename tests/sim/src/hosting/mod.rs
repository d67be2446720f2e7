//! The services that unsnag itself runs on: queues, secret stores, signing keys, a topic and a bucket.

mod aws;
mod google;
mod oci;

use std::collections::BTreeMap;

use hyper::body::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Handle;
use crate::settings::Settings;
use crate::wire::{Request, Response};
use crate::world::World;

/// A message that was sent to SQS or Pub/Sub. Delivering it is left to the test.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Queued {
    pub body: String,
    pub delay_seconds: u64,
    pub attributes: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Hosting {
    /// By ARN, OCID, or `projects/P/secrets/NAME`.
    secrets: BTreeMap<String, String>,
    /// The Google permissions that `testIamPermissions` leaves out.
    denied: Vec<String>,
    #[serde(skip)]
    settings: Settings,
    #[serde(skip)]
    queue: Vec<Queued>,
    /// By `NAMESPACE/BUCKET`, then by name.
    #[serde(skip)]
    buckets: BTreeMap<String, BTreeMap<String, Bytes>>,
}

impl Hosting {
    pub(crate) fn load(section: Option<Value>, settings: Settings) -> Result<Self, String> {
        let given =
            section.map(serde_json::from_value::<Self>).transpose().map_err(|error| format!("hosting: {error}"))?;
        Ok(Self { settings, ..given.unwrap_or_default() })
    }
}

pub(crate) fn serves(request: &Request) -> bool {
    aws::serves(request) || google::serves(request) || oci::serves(request)
}

/// One body that the clients of all three clouds can read.
pub(crate) fn error(status: u16, code: &str) -> Response {
    let error = json!({"code": status, "status": code, "message": code});
    Response::json(status, &json!({"__type": code, "code": code, "message": code, "error": error}))
}

impl World {
    pub(crate) fn serve_hosting(&mut self, request: &Request) -> Response {
        let body = serde_json::from_slice(&request.body).unwrap_or_default();
        if aws::serves(request) {
            self.hosting.serve_aws(request, &body, self.s3.now)
        } else if google::serves(request) {
            self.hosting.serve_google(request, &body, self.gcp.caller(request).is_some())
        } else {
            self.serve_oci_hosting(request, body)
        }
    }
}

impl Handle {
    /// Adds a secret, or gives it a new value.
    pub fn set_secret(&self, name: &str, value: &str) {
        self.state().world.hosting.secrets.insert(name.into(), value.into());
    }

    /// Empties the queue.
    pub fn take_queue(&self) -> Vec<Queued> {
        std::mem::take(&mut self.state().world.hosting.queue)
    }

    /// The name of every object in OCI Object Storage.
    pub fn oci_object_names(&self) -> Vec<String> {
        self.state().world.hosting.buckets.values().flat_map(BTreeMap::keys).cloned().collect()
    }
}
