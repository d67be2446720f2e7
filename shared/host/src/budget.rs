//! How much of an invocation's time goes to the work.

use jiff::{SignedDuration, Timestamp};
use unsnag_cloud::Budget;

/// Kept back for one more call, the journal and chat.
const RESERVE: SignedDuration = SignedDuration::from_secs(30);
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// For an invocation that is cut off when `left` has passed.
pub fn budget(now: Timestamp, left: SignedDuration) -> Budget {
    Budget { deadline: now.checked_add(left - RESERVE.min(left / 3)).ok(), patience: PATIENCE }
}
