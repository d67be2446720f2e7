//! Rate limits: a plain one for each second, and Compute Engine's quotas, which refill each minute.

use std::collections::HashMap;

use super::{is_compute, segments};
use crate::gcp::Gcp;
use crate::gcp::error::{Error, Result};
use crate::wire::Request;

#[derive(Default)]
pub(in crate::gcp) struct Traffic {
    second: i64,
    this_second: u32,
    minute: i64,
    /// By project and group.
    this_minute: HashMap<(String, Group), u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Reads,
    AggregatedLists,
    Changes,
}

impl Gcp {
    pub(super) fn throttle(&mut self, request: &Request) -> Result<()> {
        let (traffic, now) = (&mut self.traffic, self.now.as_second());
        if std::mem::replace(&mut traffic.second, now) != now {
            traffic.this_second = 0;
        }
        if std::mem::replace(&mut traffic.minute, now / 60) != now / 60 {
            traffic.this_minute.clear();
        }
        traffic.this_second = traffic.this_second.saturating_add(1);
        let is_too_fast = traffic.this_second > self.settings.requests_per_second;
        if !is_compute(request) {
            return if is_too_fast { Err(Error::usual(429)) } else { Ok(()) };
        }
        let is_read = request.method == "GET"
            || request.path.rsplit('/').next().is_some_and(|verb| verb == "getHealth" || verb.starts_with("list"));
        let (group, quota) = match is_read {
            true if request.path.contains("/aggregated/") => {
                (Group::AggregatedLists, self.settings.requests_per_minute / 2)
            }
            true => (Group::Reads, self.settings.requests_per_minute),
            false => (Group::Changes, self.settings.requests_per_minute),
        };
        let used =
            traffic.this_minute.entry((segments(request).into_iter().next().unwrap_or_default(), group)).or_default();
        *used = used.saturating_add(1);
        if is_too_fast || *used > quota { Err(Error::too_fast()) } else { Ok(()) }
    }
}
