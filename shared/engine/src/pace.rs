//! Rate limits and retries, on the injected clock.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use governor::clock::Clock as _;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};

use crate::Clock;

/// Lets calls through at a steady rate, after a burst of two seconds' worth.
pub struct Pacer(RateLimiter<NotKeyed, InMemoryState, SinceEpoch, NoOpMiddleware<Duration>>);

struct SinceEpoch(Arc<dyn Clock>);

impl governor::clock::Clock for SinceEpoch {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.now().as_duration().unsigned_abs()
    }
}

impl Pacer {
    pub fn new(per_second: NonZeroU32, clock: Arc<dyn Clock>) -> Self {
        Self::bursting(per_second, per_second.saturating_add(per_second.get()), clock)
    }

    pub fn bursting(per_second: NonZeroU32, burst: NonZeroU32, clock: Arc<dyn Clock>) -> Self {
        Self(RateLimiter::direct_with_clock(Quota::per_second(per_second).allow_burst(burst), SinceEpoch(clock)))
    }

    /// Lets one call through in each period, with no burst.
    pub fn spaced(period: Duration, clock: Arc<dyn Clock>) -> Self {
        let quota = Quota::with_period(period).unwrap_or(Quota::per_second(NonZeroU32::MAX));
        Self(RateLimiter::direct_with_clock(quota, SinceEpoch(clock)))
    }

    pub async fn turn(&self) {
        while let Err(not_until) = self.0.check() {
            let clock = self.0.clock();
            clock.0.sleep(not_until.wait_time_from(clock.now())).await;
        }
    }
}

pub trait Retryable {
    fn can_pass(&self) -> bool;
    /// How long the server asked us to stay away.
    fn retry_after(&self) -> Option<Duration>;
}

/// The longest wait that is sat out; a server that asks for more gets no retry.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Repeats a call that is safe to repeat, up to `retries` more times, while its failure can pass.
pub async fn with_retries<T, E, Call>(
    clock: &Arc<dyn Clock>,
    retries: usize,
    mut call: impl FnMut() -> Call,
) -> Result<T, E>
where
    E: Retryable,
    Call: Future<Output = Result<T, E>>,
{
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(retries);
    let mut delays = backoff.with_jitter().build();
    loop {
        let error = match call().await {
            Err(error) if error.can_pass() => error,
            result => return result,
        };
        match delays.next().map(|delay| delay.max(error.retry_after().unwrap_or_default())) {
            Some(delay) if delay <= LONGEST_WAIT => clock.sleep(delay).await,
            _ => return Err(error),
        }
    }
}
