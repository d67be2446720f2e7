//! AWS: load balancing, EC2, EKS, STS and CloudTrail, in any number of accounts and regions.
//! See `tests/sim/aws.md`.

mod api;
mod auth;
mod dispatch;
mod ec2;
mod eks;
mod elb;
mod error;
mod form;
mod handle;
mod iam;
mod kind;
mod links;
mod organizations;
mod paging;
mod permissions;
mod region;
mod route53;
mod store;
mod sts;
mod tagging;
mod tags;
mod throttle;
mod trail;
mod world;
mod xml;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use self::region::{Place, Region};
use crate::s3::sha256;
use crate::settings::Settings;

pub(crate) use self::api::{describe_call, is_read, serves};

pub const AWS_ACCOUNT: &str = "111122223333";
pub const AWS_REGION: &str = crate::s3::REGION;
pub const AWS_VPC: &str = "vpc-0a1b2c3d4e5f60001";
const DEFAULT_SUBNET: &str = "subnet-0a1b2c3d4e5f60011";

pub(crate) struct Aws {
    settings: Settings,
    started: Timestamp,
    now: Timestamp,
    regions: BTreeMap<Place, Region>,
    /// Null if any role can be assumed.
    roles: Value,
    /// The organisation's. One that the world does not list is a member once it holds something.
    accounts: Vec<Value>,
    /// By access key.
    sessions: BTreeMap<String, auth::Session>,
    /// Of the run's own calls, in all regions, oldest first.
    records: Vec<Value>,
    /// How many calls found their bucket empty.
    throttled: usize,
    /// By a cluster's name or ARN.
    pub api_servers: BTreeMap<String, crate::ApiServer>,
}

impl Aws {
    pub(crate) fn advance_to(&mut self, now: Timestamp) {
        self.now = now;
        for region in self.regions.values_mut() {
            region.advance_to(now);
            self.records.append(&mut region.unannounced);
        }
    }

    /// Every region of every account exists, and is empty until something is put there.
    fn region(&mut self, place: &Place) -> &mut Region {
        let empty = || Region::new(place.clone(), self.settings.clone(), self.started, self.now);
        self.regions.entry(place.clone()).or_insert_with(empty)
    }
}

fn digits(seed: &str, count: usize) -> String {
    sha256(seed.as_bytes())[..count].to_owned()
}

fn uuid(seed: &str) -> String {
    let hash = digits(seed, 32);
    [&hash[..8], &hash[8..12], &hash[12..16], &hash[16..20], &hash[20..]].join("-")
}

/// `VpcId` as EC2's replies and CloudTrail's records spell it.
fn lower_camel(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
