//! Rate limits, on the injected clock.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use governor::clock::Clock as _;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use tokio::sync::Mutex;

use crate::{Clock, CloudError, Platform};

/// unsnag's part of each of a cloud's buckets. The rest is for the controllers and pipelines that share it.
const SHARE: f64 = 0.7;
const SLOW_FOR_SECONDS: i64 = 30;

/// One of a cloud's token buckets, as its vendor states it.
#[derive(Clone, Copy)]
pub struct TokenBucket {
    size: f64,
    per_second: f64,
}

impl TokenBucket {
    pub fn new(size: u32, per_second: u32) -> Self {
        Self { size: size.into(), per_second: per_second.into() }
    }

    /// For a quota that refills each minute. A fifth may go at once, and the rest evenly.
    pub fn per_minute(calls: u32) -> Self {
        let size = f64::from(calls) / 5.0;
        Self { size, per_second: (f64::from(calls) - size) / 60.0 }
    }
}

/// Lets calls through at a steady rate, in the order in which they came.
pub struct Pacer {
    limiter: Option<RateLimiter<NotKeyed, InMemoryState, SinceEpoch, NoOpMiddleware<Duration>>>,
    queue: Mutex<()>,
    /// In seconds since the epoch.
    slow_until: AtomicI64,
}

struct SinceEpoch(Arc<dyn Clock>);

impl governor::clock::Clock for SinceEpoch {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.now().as_duration().unsigned_abs()
    }
}

impl Pacer {
    /// Takes unsnag's share of the bucket. Like the next, it holds nothing back if pacing is off.
    pub fn sharing(platform: &Platform, bucket: TokenBucket) -> Self {
        Self::of_cloud(platform, SHARE * bucket.per_second, (SHARE * bucket.size).round() as u32)
    }

    /// For a cloud that states no limits. The burst is two seconds' worth.
    pub fn per_second(platform: &Platform, calls: u32) -> Self {
        Self::of_cloud(platform, calls.into(), 2 * calls)
    }

    /// Lets one call through in each period, with no burst, whatever the configuration says.
    pub fn spaced(period: Duration, clock: Arc<dyn Clock>) -> Self {
        Self::within(Quota::with_period(period), clock)
    }

    fn of_cloud(platform: &Platform, per_second: f64, burst: u32) -> Self {
        let quota = Quota::with_period(Duration::from_secs_f64(per_second.recip())).filter(|_| platform.paced);
        let burst = NonZeroU32::new(burst).unwrap_or(NonZeroU32::MIN);
        Self::within(quota.map(|quota| quota.allow_burst(burst)), Arc::clone(&platform.clock))
    }

    fn within(quota: Option<Quota>, clock: Arc<dyn Clock>) -> Self {
        let limiter = quota.map(|quota| RateLimiter::direct_with_clock(quota, SinceEpoch(clock)));
        Self { limiter, queue: Mutex::default(), slow_until: AtomicI64::default() }
    }

    pub async fn turn(&self) {
        let Some(limiter) = &self.limiter else { return };
        let (_first, clock) = (self.queue.lock().await, limiter.clock());
        let is_slow = clock.0.now().as_second() < self.slow_until.load(Ordering::Relaxed);
        for _token in 0..if is_slow { 2 } else { 1 } {
            while let Err(not_until) = limiter.check() {
                clock.0.sleep(not_until.wait_time_from(clock.now())).await;
            }
        }
    }

    /// Whether someone is waiting for a turn.
    pub fn has_queue(&self) -> bool {
        self.queue.try_lock().is_err()
    }

    /// Throttling shows that others need more than was left for them. So the burst goes, and the rate halves for a while.
    pub fn heed(&self, error: &CloudError) {
        let Some(limiter) = self.limiter.as_ref().filter(|_| error.throttled) else { return };
        while limiter.check().is_ok() {}
        self.slow_until.store(limiter.clock().0.now().as_second() + SLOW_FOR_SECONDS, Ordering::Relaxed);
    }
}
