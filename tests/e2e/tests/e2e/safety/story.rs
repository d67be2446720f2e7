//! The start that these tests share, made with the random worlds' clouds.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};
use unsnag_core::Verdict;
use unsnag_e2e::Rig;
use unsnag_engine::{FindingReport, Report};

use crate::worlds::health::{Balancer, Route};
use crate::worlds::history::History;
use crate::worlds::stage::Stage;
use crate::worlds::truth::Owner;
use crate::worlds::{aws::Aws, gcp::Gcp, oci::Oci};

pub(super) const BLUE: usize = 0;
pub(super) const GREEN: usize = 1;
/// Blue's workload, to whose load balancer the story happens.
pub(super) const WEB: usize = 0;
/// Blue's other one. Its load balancer is the control: a true leak, which must still go.
pub(super) const API: usize = 1;

/// A cloud, and one of its styles of load balancer.
pub(super) type Shape = (&'static dyn Stage, usize);

pub(super) const OCI_CLASSIC: Shape = (&Oci, 0);
pub(super) const GCP_POOL: Shape = (&Gcp, 1);
/// Without a reserved address, which a Service in an unread cluster might name.
pub(super) const GCP_POOL_ALONE: Shape = (&Gcp, 7);
pub(super) const AWS_CLASSIC: Shape = (&Aws, 0);
pub(super) const AWS_PROBING_KUBE_PROXY: Shape = (&Aws, 10);
pub(super) const AWS_INGRESS: Shape = (&Aws, 2);
pub(super) const EACH_CLOUD: [Shape; 3] = [OCI_CLASSIC, GCP_POOL, AWS_CLASSIC];
/// Also with OCI's and AWS's network load balancers, and GCP's internal one.
pub(super) const OF_SERVICES: [Shape; 6] = [OCI_CLASSIC, (&Oci, 3), GCP_POOL, (&Gcp, 0), AWS_CLASSIC, (&Aws, 1)];

pub(super) fn each_shape() -> impl Iterator<Item = Shape> {
    OF_SERVICES.into_iter().chain([AWS_INGRESS])
}

/// How the workloads of blue end. No controller cleans up after them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Uninstalled,
    ClusterDeleted,
}

pub(super) fn each_end(shapes: impl IntoIterator<Item = Shape>) -> impl Iterator<Item = (Shape, End)> {
    shapes.into_iter().flat_map(|shape| [(shape, End::Uninstalled), (shape, End::ClusterDeleted)])
}

pub(super) struct Story {
    pub rig: Rig,
    history: History,
}

impl Story {
    /// Two clusters in one network. unsnag has not run yet.
    pub(super) async fn new(shape: Shape) -> Self {
        Self::begin(shape, true).await
    }

    pub(super) async fn begin((stage, style): Shape, blue_is_managed: bool) -> Self {
        println!("on {}, in style {style}", stage.name());
        let rig = Rig::new(stage.world(), "").await;
        let mut history = History::new(stage, &rig.sim);
        history.release_spare_address();
        history.create_cluster("blue", blue_is_managed);
        rig.wait("1h");
        history.create_cluster("green", true);
        for name in ["web", "api"] {
            history.create_service(BLUE, name, style, false);
        }
        rig.wait("1h");
        Self { rig, history }
    }

    pub(super) fn end_blue(&mut self, end: End) {
        match end {
            End::Uninstalled => [WEB, API].into_iter().for_each(|service| self.delete_service(service)),
            End::ClusterDeleted => drop(self.delete_cluster(BLUE)),
        }
        // Their pods drain.
        self.rig.wait("2m");
    }

    fn balancer(&self, service: usize) -> &Balancer {
        self.truth.balancer_of(service).unwrap_or_else(|| panic!("workload {service} has lost its load balancer"))
    }

    pub(super) fn route(&self) -> Route {
        self.balancer(WEB).route
    }

    /// The position of the load balancer itself among the things.
    pub(super) fn head(&self, service: usize) -> usize {
        self.truth.position(&self.balancer(service).head).unwrap()
    }

    /// Nothing that can be seen to be wanted may go.
    pub(super) async fn handle(&mut self, payload: &Value) -> Report {
        self.refresh();
        self.files.deploy(self.stage, &self.rig).await;
        let report = self.rig.handle(payload).await;
        self.catch_up();
        assert!(
            self.truth.wrong.is_empty(),
            "{:#?} went after {:#?}\n{:#?}",
            self.truth.wrong,
            self.told,
            report.findings
        );
        report
    }

    pub(super) async fn sweep(&mut self) -> Report {
        self.handle(&json!({"action": "sweep"})).await
    }

    /// Sweeps past every grace period, and gives the last report.
    pub(super) async fn settle(&mut self) -> Report {
        for _ in 0..2 {
            self.sweep().await;
            self.rig.wait("11m");
        }
        self.sweep().await
    }

    fn parts(&self, service: usize, existing: bool) -> Vec<&str> {
        let parts = self.truth.things.iter().filter(|it| it.part.owner == Owner::Service(service));
        parts.filter(|it| it.exists == existing).map(|it| it.part.id.as_str()).collect()
    }

    #[track_caller]
    pub(super) fn assert_whole(&self, service: usize) {
        assert_eq!(self.parts(service, false), [""; 0], "these went after {:#?}", self.told);
    }

    #[track_caller]
    pub(super) fn assert_gone(&self, service: usize, report: &Report) {
        assert_eq!(self.parts(service, true), [""; 0], "these are left after {:#?}\n{:#?}", self.told, report.findings);
    }

    #[track_caller]
    pub(super) fn assert_verdict(&self, service: usize, report: &Report, verdict: Verdict) {
        self.assert_whole(service);
        let found = report.findings.iter().find(|it| it.id.as_str() == self.balancer(service).head);
        assert_eq!(found.map(|it| it.verdict), Some(verdict), "after {:#?}\n{found:#?}", self.told);
    }

    /// As [`Story::assert_spared`], where a Service that lists the address may make it `kept`.
    #[track_caller]
    pub(super) fn assert_held(&self, report: &Report) {
        let is_kept = |it: &FindingReport| it.id.as_str() == self.balancer(WEB).head && it.verdict == Verdict::Kept;
        let is_listed = self.route() == Route::Passthrough && report.findings.iter().any(is_kept);
        self.assert_spared(report, if is_listed { Verdict::Kept } else { Verdict::Suspect });
    }

    /// Web's load balancer is whole, with this verdict, and the control has gone.
    #[track_caller]
    pub(super) fn assert_spared(&self, report: &Report, verdict: Verdict) {
        self.assert_verdict(WEB, report, verdict);
        self.assert_gone(API, report);
    }
}

impl Deref for Story {
    type Target = History;

    fn deref(&self) -> &History {
        &self.history
    }
}

impl DerefMut for Story {
    fn deref_mut(&mut self) -> &mut History {
        &mut self.history
    }
}
