//! Times and durations as worlds and wire formats spell them.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

/// Reads `50ms`, `3m`, `7d` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    Duration::try_from(parse_offset(text)?).map_err(|_| format!("{text:?} is negative"))
}

fn parse_offset(text: &str) -> Result<SignedDuration, String> {
    text.parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .map_err(|_| format!("{text:?} is not a duration such as \"90s\", \"3m\" or \"7d\""))
}

/// Reads an RFC 3339 time, `now`, or an offset from `now` such as `-10m`.
pub(crate) fn parse_time(text: &str, now: Timestamp) -> Result<Timestamp, String> {
    if text == "now" {
        Ok(now)
    } else if text.starts_with(['-', '+']) {
        now.checked_add(parse_offset(text)?).map_err(|_| format!("{text:?} is out of range"))
    } else {
        text.parse().map_err(|_| format!("{text:?} is neither an RFC 3339 time nor an offset such as \"-10m\""))
    }
}

pub(crate) fn after(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

pub(crate) fn rfc3339(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub(crate) fn http_date(time: Timestamp) -> String {
    httpdate::fmt_http_date(std::time::UNIX_EPOCH + Duration::from_secs(time.as_second().max(0).unsigned_abs()))
}

/// Outside programs sign by the system's clock and in-process clients by the simulator's, so either will do.
pub(crate) fn is_fresh(signed: Timestamp, now: Timestamp, tolerance: Duration) -> bool {
    [now, Timestamp::now()].iter().any(|clock| clock.duration_since(signed).unsigned_abs() <= tolerance)
}
