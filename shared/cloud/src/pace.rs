//! Rate limits and retries, on the injected clock.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable as _};
use futures::future::BoxFuture;
use governor::clock::Clock as _;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};

use crate::{Clock, Platform};

/// Lets calls through at a steady rate.
pub struct Pacer(Option<RateLimiter<NotKeyed, InMemoryState, SinceEpoch, NoOpMiddleware<Duration>>>);

struct SinceEpoch(Arc<dyn Clock>);

impl governor::clock::Clock for SinceEpoch {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.now().as_duration().unsigned_abs()
    }
}

impl Pacer {
    /// For a cloud's API: after the burst, one call in each period. It holds nothing back if pacing is off.
    pub fn of_cloud(platform: &Platform, period: Duration, burst: u32) -> Self {
        let quota = Quota::with_period(period).filter(|_| platform.paced);
        let burst = NonZeroU32::new(burst).unwrap_or(NonZeroU32::MIN);
        Self::within(quota.map(|quota| quota.allow_burst(burst)), Arc::clone(&platform.clock))
    }

    /// With a burst of two seconds' worth.
    pub fn per_second(platform: &Platform, calls: u32) -> Self {
        Self::of_cloud(platform, Duration::from_secs(1) / calls, 2 * calls)
    }

    /// Lets one call through in each period, with no burst, whatever the configuration says.
    pub fn spaced(period: Duration, clock: Arc<dyn Clock>) -> Self {
        Self::within(Quota::with_period(period), clock)
    }

    fn within(quota: Option<Quota>, clock: Arc<dyn Clock>) -> Self {
        Self(quota.map(|quota| RateLimiter::direct_with_clock(quota, SinceEpoch(clock))))
    }

    pub async fn turn(&self) {
        let Some(limiter) = &self.0 else { return };
        while let Err(not_until) = limiter.check() {
            let clock = limiter.clock();
            clock.0.sleep(not_until.wait_time_from(clock.now())).await;
        }
    }
}

pub trait Retryable {
    fn is_transient(&self) -> bool;
    /// How long the server asked us to stay away.
    fn retry_after(&self) -> Option<Duration>;
}

/// The longest wait that is sat out; a server that asks for more gets no retry.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Repeats a call that is safe to repeat, up to `retries` more times, while its failure can pass.
pub async fn with_retries<T, E, Call>(
    clock: &Arc<dyn Clock>,
    retries: usize,
    call: impl FnMut() -> Call,
) -> Result<T, E>
where
    E: Retryable,
    Call: Future<Output = Result<T, E>>,
{
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(retries);
    call.retry(backoff.with_jitter())
        .sleep(OnClock(Arc::clone(clock)))
        .when(E::is_transient)
        .adjust(delay_after::<E>)
        .await
}

fn delay_after<E: Retryable>(error: &E, planned: Option<Duration>) -> Option<Duration> {
    Some(planned?.max(error.retry_after().unwrap_or_default())).filter(|delay| *delay <= LONGEST_WAIT)
}

struct OnClock(Arc<dyn Clock>);

impl backon::Sleeper for OnClock {
    type Sleep = BoxFuture<'static, ()>;

    fn sleep(&self, period: Duration) -> Self::Sleep {
        self.0.sleep(period)
    }
}
