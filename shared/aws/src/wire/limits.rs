//! Keeps calls within unsnag's share of AWS's token buckets.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use unsnag_cloud::{CloudError, Pacer, Platform, TokenBucket};

use super::Api;

/// Each call under way holds a connection.
const CALLS_AT_ONCE: usize = 100;
/// As many as one DescribeTags takes.
const STEPS_IN_A_WAVE: usize = 20;
/// A wave has passed when no call has been under way for this long.
const LULL: SignedDuration = SignedDuration::from_millis(300);
const LONGEST_WAVE: SignedDuration = SignedDuration::from_secs(20);

pub(crate) struct Limits {
    platform: Platform,
    /// For each API, the bucket of its reads.
    reads: [Arc<Pacer>; Api::ALL.len()],
    changes: [Pacer; Api::ALL.len()],
    calls: Semaphore,
    last_answer: std::sync::Mutex<Timestamp>,
    wave: Mutex<Wave>,
}

#[derive(Default)]
struct Wave {
    began: Timestamp,
    steps: usize,
}

/// For reads and for changes.
fn buckets(api: Api) -> [TokenBucket; 2] {
    let sizes = match api {
        Api::Elb | Api::ElbV2 => [(40, 10), (20, 3)],
        Api::Ec2 => [(100, 20), (50, 5)],
        Api::Eks | Api::Sts | Api::Iam => [(20, 10); 2],
        Api::Route53 => [(5, 5); 2],
        Api::CloudTrail => [(2, 2); 2],
        Api::Organizations => [(12, 8); 2],
        Api::Tagging => [(15, 15); 2],
    };
    sizes.map(|(size, per_second)| TokenBucket::new(size, per_second))
}

/// These also have one bucket for all of an account's calls. It is the size of that for reads, and so stands for it.
fn has_account_bucket(api: Api) -> bool {
    matches!(api, Api::Elb | Api::ElbV2 | Api::Route53)
}

impl Limits {
    /// `sibling` is of the same account in another region. The global APIs' buckets are the same there.
    pub(super) fn new(platform: &Platform, sibling: Option<&Self>) -> Self {
        let reads = |api: Api| match sibling.filter(|_| api.is_global()) {
            Some(sibling) => Arc::clone(&sibling.reads[api as usize]),
            None => Arc::new(Pacer::sharing(platform, buckets(api)[0])),
        };
        Self {
            platform: platform.clone(),
            reads: Api::ALL.map(reads),
            changes: Api::ALL.map(|api| Pacer::sharing(platform, buckets(api)[1])),
            calls: Semaphore::new(CALLS_AT_ONCE),
            last_answer: Default::default(),
            wave: Default::default(),
        }
    }

    pub(super) async fn turn_to_read(&self, api: Api) {
        self.reads[api as usize].turn().await;
    }

    pub(crate) async fn turn_to_change(&self, api: Api) {
        self.changes[api as usize].turn().await;
        if has_account_bucket(api) {
            self.turn_to_read(api).await;
        }
    }

    pub(super) fn heed(&self, api: Api, error: &CloudError) {
        self.reads[api as usize].heed(error);
        self.changes[api as usize].heed(error);
    }

    /// Steps go in waves, so that they share their reads, and none is judged long before its turn to change.
    pub(crate) async fn turn_to_prepare(&self) {
        self.join_wave(1).await;
    }

    pub(crate) async fn turn_to_read_back(&self) {
        self.join_wave(0).await;
    }

    async fn join_wave(&self, steps: usize) {
        if !self.platform.paced {
            return;
        }
        let (mut wave, clock) = (self.wave.lock().await, &self.platform.clock);
        let asked = clock.now();
        if asked.duration_since(wave.began) > LULL / 3 || wave.steps + steps > STEPS_IN_A_WAVE {
            // A step or two need not wait for anyone.
            let is_crowded = wave.steps > 2;
            while is_crowded && !self.is_quiet(wave.began) && clock.now().duration_since(asked) < LONGEST_WAVE {
                clock.sleep(Duration::from_millis(100)).await;
            }
            *wave = Wave { began: clock.now(), steps: 0 };
        }
        wave.steps += steps;
    }

    fn is_quiet(&self, since: Timestamp) -> bool {
        let last = since.max(*self.last_answer.lock().unwrap_or_else(PoisonError::into_inner));
        self.calls.available_permits() == CALLS_AT_ONCE
            && self.platform.clock.now().duration_since(last) >= LULL
            && !self.reads.iter().map(AsRef::as_ref).chain(&self.changes).any(Pacer::has_queue)
    }

    pub(super) async fn room_to_call(&self) -> Option<SemaphorePermit<'_>> {
        self.calls.acquire().await.ok()
    }

    pub(super) fn note_answer(&self) {
        *self.last_answer.lock().unwrap_or_else(PoisonError::into_inner) = self.platform.clock.now();
    }
}
