//! How long the memory keeps what it no longer sees.

use super::prelude::*;

#[test]
fn failed_attempts_count_for_ninety_days_and_no_longer() {
    let tried = aftermath().with(balancer("lb").of("dead")).tried(&remedy(Action::Delete, "lb"), Policy::ATTEMPTS);
    let after = |minutes| tried.clone().seen_then(minutes).seen_then(0).changes();
    assert_eq!(after(90 * DAY - 2), NOTHING);
    assert_eq!(after(90 * DAY - 1), ["delete lb"]);
}
