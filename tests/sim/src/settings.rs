use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A world's `settings`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    #[serde(rename = "operationSeconds", deserialize_with = "seconds")]
    pub operation_time: Duration,
    #[serde(rename = "vnicLingerSeconds", deserialize_with = "seconds")]
    pub vnic_linger: Duration,
    #[serde(rename = "auditDelaySeconds", deserialize_with = "seconds")]
    pub audit_delay: Duration,
    pub page_size: std::num::NonZeroUsize,
    pub empty_pages: bool,
    pub requests_per_second: u32,
    pub requests_per_minute: u32,
    pub allow_empty_security_lists: bool,
    pub omit_load_balancer_etag: bool,
    pub in_use_found_late: bool,
    #[serde(rename = "notReadySeconds", deserialize_with = "seconds")]
    pub not_ready: Duration,
    pub concurrent_operations: usize,
    #[serde(rename = "targetGroupLingerSeconds", deserialize_with = "seconds")]
    pub target_group_linger: Duration,
    #[serde(rename = "staleSeconds", deserialize_with = "seconds")]
    pub stale: Duration,
    pub aws_throttling: bool,
    /// `None`: every bucket exists.
    pub buckets: Option<Vec<String>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            operation_time: Duration::from_secs(1),
            vnic_linger: Duration::from_secs(1),
            audit_delay: Duration::ZERO,
            page_size: std::num::NonZeroUsize::MAX,
            empty_pages: false,
            requests_per_second: 100_000,
            requests_per_minute: 1_500,
            allow_empty_security_lists: false,
            omit_load_balancer_etag: false,
            in_use_found_late: false,
            not_ready: Duration::ZERO,
            concurrent_operations: usize::MAX,
            target_group_linger: Duration::from_secs(1),
            stale: Duration::ZERO,
            aws_throttling: true,
            buckets: None,
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map_err(D::Error::custom)
}
