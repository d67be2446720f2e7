//! The token buckets of one account and region.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::api::Api;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Calls {
    All,
    Reads,
    Changes,
}

/// When each bucket will be full again.
#[derive(Default)]
pub(super) struct Buckets(HashMap<(Api, Calls), Timestamp>);

impl Buckets {
    /// A call takes a token from each of its buckets, or from none.
    pub(super) fn take(&mut self, api: Api, is_read: bool, now: Timestamp) -> bool {
        let buckets: &[(Calls, i32, i32)] = match (api, is_read) {
            (Api::Elb | Api::Elbv2, true) => &[(Calls::All, 40, 10), (Calls::Reads, 40, 10)],
            (Api::Elb | Api::Elbv2, false) => &[(Calls::All, 40, 10), (Calls::Changes, 20, 3)],
            (Api::Ec2, true) => &[(Calls::Reads, 100, 20)],
            (Api::Ec2, false) => &[(Calls::Changes, 50, 5)],
            (Api::Eks, _) => &[(Calls::All, 20, 10)],
            (Api::Route53, _) => &[(Calls::All, 5, 5)],
            (Api::CloudTrail, _) => &[(Calls::All, 2, 2)],
            (Api::Organizations, _) => &[(Calls::All, 12, 8)],
            (Api::Tagging, _) => &[(Calls::All, 15, 15)],
            (Api::Sts | Api::Iam, _) => &[],
        };
        let after_taking = |&(calls, size, per_second): &(Calls, i32, i32)| {
            let token = SignedDuration::from_secs(1) / per_second;
            let full_at = self.0.get(&(api, calls)).map_or(now, |at| now.max(*at)) + token;
            (full_at <= now + token * size).then_some(((api, calls), full_at))
        };
        let taken: Option<Vec<_>> = buckets.iter().map(after_taking).collect();
        taken.map(|taken| self.0.extend(taken)).is_some()
    }
}
