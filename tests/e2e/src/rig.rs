//! One simulated world, and one deployment of unsnag that works on it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use jiff::SignedDuration;
use object_store::memory::InMemory;
use object_store::{ObjectStore, ObjectStoreExt};
use serde_json::{Value, json};
use unsnag_app::{Answer, App, Options, Request};
use unsnag_cloud::{Budget, Platform, SystemClock};
use unsnag_engine::{Listener, Report, Store};
use unsnag_sim::{Call, Service, Sim};

use crate::clock::VirtualClock;
use crate::difference;

const START: &str = "2026-03-02T09:00:00Z";
const MOST_DELIVERIES: usize = 12;
/// The endings of the POSTs that change nothing.
const READS: [&str; 9] = [
    "/kubeconfig/content",
    "/20180409/resources",
    "/x509",
    "/token",
    ":generateAccessToken",
    "/wait",
    "/getHealth",
    "/listInstances",
    "/listNetworkEndpoints",
];

pub struct Rig {
    pub sim: Sim,
    /// All that the product sees of the environment. Without `UNSNAG_STATE` the store is in memory.
    pub environment: BTreeMap<String, String>,
    pub http: reqwest::Client,
    /// How long one invocation waits for one step.
    pub patience: SignedDuration,
    /// Hears of each stage of a run in this process.
    pub listener: Option<Listener>,
    pub(crate) clock: Arc<dyn unsnag_cloud::Clock>,
    objects: Arc<InMemory>,
    pub(crate) folder: tempfile::TempDir,
    baseline: Value,
}

impl Rig {
    /// On a virtual clock, for the product in this process. `config` is the text of `unsnag.toml`.
    pub async fn new(world: Value, config: &str) -> Self {
        let sim = start(world, unsnag_sim::Clock::manual(START.parse().expect("a time"))).await;
        let clock = Arc::new(VirtualClock::new(sim.clone()));
        let mut rig = Self::around(sim, clock, config);
        // Google's crate would load the system's root certificates for each run.
        rig.set("GOOGLE_OAUTH_ACCESS_TOKEN", unsnag_sim::GCP_TOKEN);
        rig
    }

    /// On the system's clock and with a folder for a store, for the built binaries. Operations take little time.
    pub async fn live(mut world: Value, config: &str) -> Self {
        for setting in ["operationSeconds", "vnicLingerSeconds", "targetGroupLingerSeconds"] {
            if world["settings"][setting].is_null() {
                world["settings"][setting] = json!(0.2);
            }
        }
        let mut rig = Self::around(start(world, unsnag_sim::Clock::system()).await, Arc::new(SystemClock), config);
        rig.set("UNSNAG_STATE", &rig.path("state").display().to_string());
        rig
    }

    fn around(sim: Sim, clock: Arc<dyn unsnag_cloud::Clock>, config: &str) -> Self {
        let http = Platform::http_builder().tls_certs_only([]).no_proxy().build().expect("a client");
        let mut rig = Self {
            environment: sim.environment().into_iter().collect(),
            http,
            patience: SignedDuration::from_mins(5),
            listener: None,
            clock,
            objects: Arc::default(),
            folder: tempfile::tempdir().expect("a temporary folder"),
            baseline: sim.resources(),
            sim,
        };
        rig.set("HOME", &rig.path("").display().to_string());
        rig.set("UNSNAG_CONFIG", &rig.write("unsnag.toml", config));
        rig
    }

    /// From here on, the product in this process sleeps by moving the simulator's clock.
    pub fn on_virtual_time(self) -> Self {
        Self { clock: Arc::new(VirtualClock::new(self.sim.clone())), ..self }
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.environment.insert(variable.to_owned(), value.to_owned());
    }

    /// Makes this the only channel.
    pub fn use_channel(&mut self, name: &str) {
        self.environment.remove("UNSNAG_SLACK_WEBHOOK");
        self.environment.extend(self.sim.channel_environment(name));
    }

    pub fn configure(&self, config: &str) {
        self.write("unsnag.toml", config);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file beside the configuration, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).expect("the temporary folder is writable");
        self.path(name).display().to_string()
    }

    pub fn platform(&self) -> Platform {
        let environment = Arc::new(self.environment.clone().into_iter().collect());
        Platform { environment, clock: Arc::clone(&self.clock), http: self.http.clone(), paced: true }
    }

    /// A new one each time, as for each invocation of a function.
    pub fn app(&self) -> App {
        let queue = unsnag_app::named_queue(&self.platform()).unwrap_or_else(|error| panic!("{error}"));
        let app = App::new(self.platform(), Options { queue, listener: self.listener.clone(), ..Options::default() })
            .unwrap_or_else(|error| panic!("{error}"));
        if self.environment.contains_key("UNSNAG_STATE") {
            return app;
        }
        app.with_store(Store::new(self.objects.clone(), "memory"))
    }

    pub async fn answer(&self, payload: &Value) -> Answer {
        let budget = Budget { deadline: None, patience: self.patience };
        Box::pin(self.app().handle(payload, &Request::default(), budget)).await
    }

    /// One invocation.
    pub async fn handle(&self, payload: &Value) -> Report {
        self.answer(payload).await.report
    }

    pub async fn scan(&self) -> Report {
        self.handle(&json!({"action": "scan"})).await
    }

    pub async fn sweep(&self) -> Report {
        self.handle(&json!({"action": "sweep"})).await
    }

    /// Delivers the payload until a run neither fails nor asks to be resumed, as a queue would.
    pub async fn settle(&self, payload: &Value) -> Report {
        let mut report = self.handle(payload).await;
        for _ in 1..MOST_DELIVERIES {
            let failed = report.status() == unsnag_engine::Status::Failed;
            let Some(seconds) = report.resume_after_seconds.or(failed.then_some(30)) else { return report };
            self.sim.clock().advance(Duration::from_secs(seconds));
            report = self.handle(payload).await;
        }
        panic!("it has not settled after {MOST_DELIVERIES} deliveries: {report:#?}");
    }

    /// Lets a period such as `10m` or `7d` pass.
    pub fn wait(&self, period: &str) {
        self.sim.clock().advance(unsnag_sim::parse_duration(period).expect("a period"));
    }

    /// Makes the present state the one that [`Rig::difference`] starts from.
    pub fn mark(&mut self) {
        self.baseline = self.sim.resources();
    }

    /// All that differs in the whole cloud, sorted: `+COLLECTION/NAME` came, `-…` went and `~…` changed.
    pub fn difference(&self) -> Vec<String> {
        self.difference_in_full().into_iter().map(|(line, _)| line).collect()
    }

    pub(crate) fn difference_in_full(&self) -> Vec<(String, Value)> {
        difference::between(&self.baseline, &self.sim.resources())
    }

    /// `METHOD path`, or on AWS the operation, of each call by which the product tried to change a cloud, in order.
    pub fn changes(&self) -> Vec<String> {
        let change = |call: Call| match call.service {
            Service::Oci | Service::Gcp if call.method != "GET" && !READS.iter().any(|it| call.path.ends_with(it)) => {
                Some(format!("{} {}", call.method, call.path))
            }
            _ if call.is_aws_change() => call.operation,
            _ => None,
        };
        self.sim.calls().into_iter().filter_map(change).collect()
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert_eq!((self.changes(), self.difference()), (vec![], vec![]));
    }

    /// Each chat message as JSON text.
    pub fn messages(&self) -> Vec<String> {
        self.sim.chat_messages().iter().map(Value::to_string).collect()
    }

    /// The text of each object in the store that is in memory, by key.
    pub async fn stored(&self) -> BTreeMap<String, String> {
        let read = async |object: object_store::ObjectMeta| {
            let bytes = self.objects.get(&object.location).await?.bytes().await?;
            Ok((object.location.to_string(), String::from_utf8_lossy(&bytes).into_owned()))
        };
        self.objects.list(None).and_then(read).try_collect().await.expect("memory is readable")
    }
}

async fn start(world: Value, clock: unsnag_sim::Clock) -> Sim {
    Sim::start(world, clock).await.unwrap_or_else(|error| panic!("{error}"))
}
