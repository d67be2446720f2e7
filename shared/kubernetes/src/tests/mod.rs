//! Against the simulator's API servers, with a cloud that only hands out their addresses.

mod contexts;
mod live;
mod proxies;
mod saved;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::{Value, json};
use unsnag_cloud::{Clock, CloudError, Platform, ReadRequest};
use unsnag_core::{Claim, Memory, PlanRequest, Policy, Resource, Role, ServiceUid, WorkloadRef, Workloads};
use unsnag_sim::{KUBERNETES_TOKEN, Sim};

use crate::{Access, Endpoint, Kubernetes, Reading, Settings, Target};

const NOW: &str = "2026-03-04T10:00:00Z";
const SHOP: &str = "ocid1.cluster.oc1.iad.shop";
const BLOG: &str = "ocid1.cluster.oc1.iad.blog";
const WEB: &str = "3f9c2b7e-51d4-4a08-b6e3-92c70d1f84a5";
const POSTS: &str = "7a1d0c55-0b2e-4c3f-9d41-5e6f708192a3";
const ALL_OF_SHOP: [&str; 3] = ["default/kubernetes", "kube-system/kube-dns", "shop/web"];

struct SimClock(unsnag_sim::Clock);

impl Clock for SimClock {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn sleep(&self, period: Duration) -> BoxFuture<'static, ()> {
        self.0.advance(period);
        Box::pin(async {})
    }
}

struct Advertised(Vec<Endpoint>);

#[async_trait]
impl Access for Advertised {
    async fn endpoints(&self) -> Result<Vec<Endpoint>, CloudError> {
        Ok(self.0.clone())
    }

    async fn token(&self) -> Result<String, CloudError> {
        Ok(KUBERNETES_TOKEN.to_owned())
    }
}

/// Two clusters, made ten days apart, with one load balancer each.
struct Scene {
    sim: Sim,
    folder: tempfile::TempDir,
    settings: Settings,
    variables: Vec<(&'static str, String)>,
    targets: Vec<Target<'static>>,
    resources: Vec<Resource>,
}

fn service(namespace: &str, name: &str, uid: &str) -> Value {
    let status = json!({"loadBalancer": {"ingress": [{"ip": "203.0.113.7"}]}});
    json!({"metadata": {"namespace": namespace, "name": name, "uid": uid}, "status": status})
}

fn balancer(cluster: Option<&str>, uid: &str) -> Resource {
    let workload = ServiceUid::parse(uid).map(WorkloadRef::Uid);
    let claim = Claim::Controller { cluster: cluster.map(Into::into), workload };
    Resource { claim, ..Resource::new(uid, "load balancer", uid, Role::Balancer) }
}

impl Scene {
    async fn new(settings: Value) -> Self {
        let world = json!({
            "oci": {"clusters": [{"id": SHOP, "timeCreated": "-30d"}, {"id": BLOG, "timeCreated": "-20d"}]},
            "kubernetes": {SHOP: {"services": [service("shop", "web", WEB)]}, BLOG: {"services": [service("blog", "posts", POSTS)]}},
            "settings": settings,
        });
        let sim = Sim::start(world, unsnag_sim::Clock::manual(NOW.parse().unwrap())).await.unwrap();
        let resources = vec![balancer(Some(SHOP), WEB), balancer(Some(BLOG), POSTS)];
        let (folder, variables) = (tempfile::tempdir().unwrap(), vec![("HTTPS_PROXY", sim.url().to_owned())]);
        let mut scene = Self { sim, folder, settings: Settings::default(), variables, targets: Vec::new(), resources };
        scene.targets = vec![scene.target(SHOP, "shop"), scene.target(BLOG, "blog")];
        scene
    }

    async fn plain() -> Self {
        Self::new(json!({})).await
    }

    fn target(&self, id: &str, name: &str) -> Target<'static> {
        let server = self.sim.api_server(id).unwrap();
        let access = Box::new(Advertised(vec![Endpoint::pinned(&server.address, &server.authority).unwrap()]));
        let created = self.sim.resource(id).unwrap()["metadata"]["timeCreated"].as_str().unwrap().parse().ok();
        let (id, name) = (id.into(), name.into());
        Target { id, name, aliases: Vec::new(), created, wanted: true, extras: Default::default(), access }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    fn reader(&self) -> Result<Kubernetes, CloudError> {
        let environment =
            Arc::new(self.variables.iter().map(|(name, value)| (name.to_string(), value.clone())).collect());
        let http = Platform::http_builder().tls_certs_only([]).build().unwrap();
        let platform = Platform { environment, clock: Arc::new(SimClock(self.sim.clock().clone())), http, paced: true };
        Kubernetes::new(&platform, self.settings.clone())
    }

    fn refusal(&self) -> String {
        self.reader().err().expect("the settings should be refused").to_string()
    }

    async fn read_with(&self, reader: &Kubernetes) -> Vec<Reading> {
        let read_request = ReadRequest {
            plan_request: &PlanRequest::default(),
            memory: &Memory::default(),
            policy: &Policy::default(),
            earlier: None,
            about: &Default::default(),
        };
        let readings = reader.read(&self.targets, &self.resources, read_request).await;
        assert!(!format!("{readings:?}").contains("EXAMPLE-SECRET"), "{readings:?}");
        assert!(self.sim.calls().iter().all(|call| call.method == "GET"));
        readings
    }

    async fn read(&self) -> Vec<Reading> {
        self.read_with(&self.reader().unwrap()).await
    }

    async fn shop(&self) -> Reading {
        self.read().await.remove(0)
    }

    fn calls_to(&self, cluster: &str) -> usize {
        self.sim.calls().iter().filter(|call| call.cluster.as_deref() == Some(cluster)).count()
    }
}

#[track_caller]
fn names(reading: &Reading) -> Vec<&str> {
    let Workloads::Listed(list) = &reading.workloads else { panic!("not listed: {reading:?}") };
    assert_eq!(reading.gap, None);
    list.items.iter().map(|workload| workload.name.as_str()).collect()
}

#[track_caller]
fn assert_gap(reading: &Reading, words: &str) {
    assert!(matches!(reading.workloads, Workloads::Unread { .. }), "{reading:?}");
    assert!(reading.gap.as_ref().is_some_and(|gap| gap.error.contains(words)), "{words:?} is not in {reading:?}");
}
