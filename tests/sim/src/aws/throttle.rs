//! The token buckets of one account and region.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::api::Api;

/// When each bucket will be full again, by API and by whether it is for reads.
#[derive(Default)]
pub(super) struct Buckets(HashMap<(Api, bool), Timestamp>);

impl Buckets {
    pub(super) fn take(&mut self, api: Api, is_read: bool, now: Timestamp) -> bool {
        let (is_read, size, per_second) = match (api, is_read) {
            (Api::Elb | Api::Elbv2, true) => (true, 40, 10),
            (Api::Elb | Api::Elbv2, false) => (false, 20, 3),
            (Api::Ec2, true) => (true, 100, 20),
            (Api::Ec2, false) => (false, 50, 5),
            (Api::Eks, _) => (true, 20, 10),
            (Api::Route53, _) => (true, 5, 5),
            (Api::CloudTrail, _) => (true, 2, 2),
            (Api::Sts | Api::Iam, _) => return true,
        };
        let token = SignedDuration::from_secs(1) / per_second;
        let full_at = self.0.entry((api, is_read)).or_insert(now);
        let after_taking = now.max(*full_at) + token;
        let has_token = after_taking <= now + token * size;
        if has_token {
            *full_at = after_taking;
        }
        has_token
    }
}
