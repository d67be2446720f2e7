//! Retries, on the injected clock.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder, Retryable as _};
use futures::future::BoxFuture;

use crate::Clock;

pub trait Retryable {
    fn is_transient(&self) -> bool;

    /// Whether a rate limit refused it.
    fn is_throttling(&self) -> bool {
        false
    }

    /// How long the server asked us to stay away.
    fn retry_after(&self) -> Option<Duration>;
}

/// The longest wait that is sat out; a server that asks for more gets no retry.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// From half a second, and doubling up to eight, they last over a minute. Some quotas refill only then.
const THROTTLED_RETRIES: usize = 11;

/// Repeats a call that is safe to repeat while its failure can pass: `retries` more times, or longer if it is throttled.
pub async fn with_retries<T, E, Call>(
    clock: &Arc<dyn Clock>,
    retries: usize,
    call: impl FnMut() -> Call,
) -> Result<T, E>
where
    E: Retryable,
    Call: Future<Output = Result<T, E>>,
{
    let backoff = |millis| ExponentialBuilder::new().with_min_delay(Duration::from_millis(millis)).with_jitter();
    let mut failed = backoff(200).with_max_times(retries).build();
    let mut throttled = backoff(500).with_max_delay(Duration::from_secs(8)).with_max_times(THROTTLED_RETRIES).build();
    let delay = move |error: &E, _| {
        let planned = if error.is_throttling() { throttled.next() } else { failed.next() }?;
        Some(planned.max(error.retry_after().unwrap_or_default())).filter(|delay| *delay <= LONGEST_WAIT)
    };
    call.retry(ExponentialBuilder::new()).sleep(OnClock(Arc::clone(clock))).when(E::is_transient).adjust(delay).await
}

struct OnClock(Arc<dyn Clock>);

impl backon::Sleeper for OnClock {
    type Sleep = BoxFuture<'static, ()>;

    fn sleep(&self, period: Duration) -> Self::Sleep {
        self.0.sleep(period)
    }
}
