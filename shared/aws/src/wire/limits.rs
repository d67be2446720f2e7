//! Keeps calls within AWS's token buckets, which an account shares with its clusters' controllers.

use std::num::NonZeroU32;
use std::sync::Arc;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use unsnag_engine::{Clock, Pacer};

use super::Api;

/// Each call under way holds a connection.
const CALLS_AT_ONCE: usize = 100;
/// Backups then end in waves, so that the first changes need not wait for the last backup's reads.
const PACED_BACKUPS_AT_ONCE: usize = 20;

pub(crate) struct Limits {
    /// For each API its reads and its changes. The lock makes callers take turns in order.
    buckets: Option<[[Mutex<Pacer>; 2]; Api::ALL.len()]>,
    calls: Semaphore,
    backups: Semaphore,
}

/// Calls a second and the burst, for reads and for changes. The bursts leave room for others, and for jitter.
fn rates(api: Api) -> [(u32, u32); 2] {
    match api {
        Api::Elb | Api::ElbV2 => [(10, 30), (3, 15)],
        Api::Ec2 => [(20, 50), (5, 25)],
        Api::Eks | Api::Sts => [(10, 15); 2],
        Api::CloudTrail => [(2, 1); 2],
    }
}

impl Limits {
    pub(super) fn new(paced: bool, clock: &Arc<dyn Clock>) -> Self {
        let positive = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
        let bucket = |(rate, burst)| Mutex::new(Pacer::bursting(positive(rate), positive(burst), Arc::clone(clock)));
        Self {
            buckets: paced.then(|| Api::ALL.map(|api| rates(api).map(bucket))),
            calls: Semaphore::new(CALLS_AT_ONCE),
            backups: Semaphore::new(if paced { PACED_BACKUPS_AT_ONCE } else { Semaphore::MAX_PERMITS }),
        }
    }

    pub(super) async fn turn_to_read(&self, api: Api) {
        if let Some(buckets) = &self.buckets {
            buckets[api as usize][0].lock().await.turn().await;
        }
    }

    pub(crate) async fn turn_to_change(&self, api: Api) {
        if let Some(buckets) = &self.buckets {
            buckets[api as usize][1].lock().await.turn().await;
        }
    }

    pub(super) async fn room_to_call(&self) -> Option<SemaphorePermit<'_>> {
        self.calls.acquire().await.ok()
    }

    pub(crate) async fn room_to_back_up(&self) -> Option<SemaphorePermit<'_>> {
        self.backups.acquire().await.ok()
    }
}
