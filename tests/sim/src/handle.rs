//! What a test can see of a running simulator, and do to it.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use regex::Regex;
use serde_json::Value;
use tokio::sync::watch;

use crate::faults::Faults;
use crate::lambda::RuntimeApi;
use crate::world::World;
use crate::{AuditShape, Break, Call, Clock, Reply};

/// Access to a simulator that does not keep it serving.
///
/// Methods that take part of a world panic if it is not valid, since that is a mistake in the test.
#[derive(Clone)]
pub struct Handle(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub address: SocketAddr,
    pub url: String,
    pub clock: Clock,
    pub lambda: RuntimeApi,
    pub activity: AtomicU64,
    pub cut: watch::Sender<bool>,
    /// Credential files, written when first asked for.
    pub folder: OnceLock<tempfile::TempDir>,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub world: World,
    pub calls: Vec<Call>,
    pub hooks: Vec<Hook>,
    pub latency: Duration,
    pub refused_hosts: Vec<String>,
}

pub(crate) struct Hook {
    pub pattern: Regex,
    pub skip: usize,
    pub action: Box<dyn FnOnce(&Handle) + Send>,
}

impl Handle {
    pub(crate) fn new(world: World, clock: Clock, address: SocketAddr) -> Self {
        let state =
            State { world, calls: Vec::new(), hooks: Vec::new(), latency: Duration::ZERO, refused_hosts: Vec::new() };
        Self(Arc::new(Shared {
            address,
            url: format!("http://{address}"),
            clock,
            lambda: RuntimeApi::new(),
            activity: AtomicU64::new(0),
            cut: watch::Sender::new(false),
            folder: OnceLock::new(),
            state: Mutex::new(state),
        }))
    }

    /// The state as of now. Nothing runs in the background: operations end when someone looks.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.world.advance_to(self.0.clock.now());
        state
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> &str {
        &self.0.url
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    /// The present world, in the format that it was loaded from.
    pub fn dump(&self) -> Value {
        self.state().world.dump()
    }

    /// The dump without work requests and Audit records: what two runs with the same outcome agree on.
    pub fn resources(&self) -> Value {
        let mut dump = self.dump();
        dump["oci"] = crate::oci::without_history(dump["oci"].take());
        dump["gcp"] = crate::json::without(dump["gcp"].take(), &["clusterOperations"]);
        dump["aws"] = crate::json::without(dump["aws"].take(), &["events"]);
        dump
    }

    /// One resource, derived or not, with its simulator-only fields.
    pub fn resource(&self, id: &str) -> Option<Value> {
        self.state().world.resource(id)
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    /// Grows when a call arrives and when it is answered.
    pub fn activity(&self) -> u64 {
        self.0.activity.load(Ordering::SeqCst)
    }

    /// The hosts that clients tried to reach through `HTTPS_PROXY`.
    pub fn refused_hosts(&self) -> Vec<String> {
        self.state().refused_hosts.clone()
    }

    /// The bodies of the messages that were accepted.
    pub fn chat_messages(&self) -> Vec<Value> {
        self.state().world.chat.messages.clone()
    }

    /// Every mention that would have pinged someone.
    pub fn chat_mentions(&self) -> Vec<String> {
        self.state().world.chat.mentions.clone()
    }

    /// `bucket/key` of every object in S3.
    pub fn s3_keys(&self) -> Vec<String> {
        self.state().world.s3.keys()
    }

    /// Oldest first, reads included.
    pub fn audit_records(&self, shape: AuditShape) -> Vec<Value> {
        self.state().world.oci.audit_records(shape)
    }

    /// The Events service's `deletecluster.end` message, whatever the cluster's real state.
    pub fn cluster_deleted_event(&self, id: &str) -> Value {
        self.state().world.oci.cluster_deleted_event(id)
    }

    /// Delays every call by this much of the runtime's time.
    pub fn set_latency(&self, latency: Duration) {
        self.state().latency = latency;
    }

    /// Takes an entry of `faults`, or, if it has an `outcome`, of `operationFaults`.
    #[track_caller]
    pub fn add_fault(&self, fault: Value) {
        valid(self.try_add_fault(fault));
    }

    pub(crate) fn try_add_fault(&self, fault: Value) -> Result<(), String> {
        let world = &mut self.state().world;
        match &fault["outcome"] {
            Value::Null => world.faults.add(fault),
            _ if fault["service"] == "gcp" => world.gcp.add_operation_fault(fault),
            _ => world.oci.add_operation_fault(fault),
        }
    }

    /// Removes faults, operation faults and breaks.
    pub fn clear_faults(&self) {
        let world = &mut self.state().world;
        world.faults = Faults::default();
        world.oci.clear_operation_faults();
        world.gcp.clear_operation_faults();
    }

    /// Breaks the `n`th call from now, to any service; 0 is the next.
    pub fn break_call(&self, n: usize, kind: Break) {
        self.0.cut.send_replace(false);
        let mut state = self.state();
        let number = state.calls.len() + n;
        state.world.faults.break_call(number, kind);
    }

    /// Resolves once a call has been cut since the last [`Handle::break_call`].
    pub async fn cut(&self) {
        // The sender lives in `self`, so the channel cannot close.
        let _ = self.0.cut.subscribe().wait_for(|cut| *cut).await;
    }

    /// Applies a JSON merge patch to a resource, which changes its etag.
    #[track_caller]
    pub fn patch(&self, id: &str, patch: Value) {
        valid(self.state().world.patch(id, &patch));
    }

    /// Adds a resource, with the defaults of a world, and returns its id.
    #[track_caller]
    pub fn insert(&self, cloud: &str, collection: &str, resource: Value) -> String {
        valid(self.state().world.insert(cloud, collection, resource))
    }

    /// Makes a resource vanish at once, with whatever it holds.
    #[track_caller]
    pub fn remove(&self, id: &str) {
        valid(self.state().world.remove(id));
    }

    /// Lets `skip` calls that match `pattern` pass, and runs `action` just before the next is served.
    #[track_caller]
    pub fn on_call(&self, pattern: &str, skip: usize, action: impl FnOnce(&Handle) + Send + 'static) {
        let pattern = valid(Regex::new(pattern).map_err(|error| error.to_string()));
        self.state().hooks.push(Hook { pattern, skip, action: Box::new(action) });
    }

    /// A call by another principal, such as Terraform: audited, but not logged, throttled or subject to faults.
    pub fn oci_call(&self, method: &str, path: &str, body: Option<Value>) -> Reply {
        self.state().world.oci.call_as_pipeline(method, path, body)
    }

    /// Makes every token issued so far answer 401, as an expired one does.
    pub fn expire_tokens(&self) {
        self.state().world.oci.expire_tokens();
        self.state().world.gcp.expire_tokens();
        self.state().world.aws.expire_tokens();
    }

    /// Hands `payload` to the function that polls the Runtime API. `Err` holds Lambda's error document.
    pub async fn invoke(&self, payload: Value, timeout: Duration) -> Result<Value, Value> {
        self.0.lambda.invoke(payload, timeout).await
    }
}

#[track_caller]
pub(crate) fn valid<T>(result: Result<T, String>) -> T {
    match result {
        Ok(value) => value,
        Err(mistake) => panic!("unsnag-sim: {mistake}"),
    }
}
