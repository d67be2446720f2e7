//! Keeps calls within AWS's token buckets, which an account shares with its clusters' controllers.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use unsnag_cloud::{Pacer, Platform};

use super::Api;

/// Each call under way holds a connection.
const CALLS_AT_ONCE: usize = 100;
const BETWEEN_WAVES: Duration = Duration::from_secs(4);

pub(crate) struct Limits {
    /// For each API its reads and its changes. The lock makes callers take turns in order.
    buckets: [[Mutex<Pacer>; 2]; Api::ALL.len()],
    calls: Semaphore,
    /// For each API, as fast as its changes.
    preparations: [Mutex<Pacer>; Api::ALL.len()],
    waves: Mutex<Pacer>,
    waves_begun: AtomicU64,
}

/// Calls a second and the burst, for reads and for changes. The bursts leave room for others, and for jitter.
fn rates(api: Api) -> [(u32, u32); 2] {
    match api {
        Api::Elb | Api::ElbV2 => [(10, 30), (3, 15)],
        Api::Ec2 => [(20, 50), (5, 25)],
        Api::Eks | Api::Sts | Api::Iam => [(10, 15); 2],
        Api::Route53 => [(3, 3), (1, 1)],
        Api::CloudTrail => [(2, 1); 2],
    }
}

impl Limits {
    pub(super) fn new(platform: &Platform) -> Self {
        let bucket = |(rate, burst)| Mutex::new(Pacer::of_cloud(platform, Duration::from_secs(1) / rate, burst));
        Self {
            buckets: Api::ALL.map(|api| rates(api).map(bucket)),
            calls: Semaphore::new(CALLS_AT_ONCE),
            preparations: Api::ALL.map(|api| bucket(rates(api)[1])),
            waves: Mutex::new(Pacer::of_cloud(platform, BETWEEN_WAVES, 1)),
            waves_begun: AtomicU64::new(0),
        }
    }

    pub(super) async fn turn_to_read(&self, api: Api) {
        self.buckets[api as usize][0].lock().await.turn().await;
    }

    pub(crate) async fn turn_to_change(&self, api: Api) {
        self.buckets[api as usize][1].lock().await.turn().await;
    }

    /// A change that was prepared long before its turn would have to be judged once more, in calls of its own.
    pub(crate) async fn turn_to_prepare(&self, api: Api) {
        self.preparations[api as usize].lock().await.turn().await;
        self.wave(api).await;
    }

    /// While changes are queueing, holds steps back until they are enough to share their reads.
    pub(crate) async fn wave(&self, api: Api) {
        if self.preparations[api as usize].try_lock().is_ok() {
            return;
        }
        let begun_before_asking = self.waves_begun.load(Ordering::SeqCst);
        let waves = self.waves.lock().await;
        if self.waves_begun.load(Ordering::SeqCst) == begun_before_asking {
            waves.turn().await;
            self.waves_begun.fetch_add(1, Ordering::SeqCst);
        }
    }

    pub(super) async fn room_to_call(&self) -> Option<SemaphorePermit<'_>> {
        self.calls.acquire().await.ok()
    }
}
