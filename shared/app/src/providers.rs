//! The one place that knows which clouds there are. Each is a Cargo feature.

use std::sync::LazyLock;

use serde_json::Value;
use unsnag_cloud::Decoded;
use unsnag_core::ResourceId;
use unsnag_provider::{Event, Provider};
use unsnag_terraform::{CloudId, Grammars};

use crate::Error;

pub(crate) const ALL: &[&dyn Provider] = &[
    #[cfg(feature = "oci")]
    &unsnag_oci::OciProvider,
    #[cfg(feature = "gcp")]
    &unsnag_gcp::GcpProvider,
    #[cfg(feature = "aws")]
    &unsnag_aws::AwsProvider,
];

const _: () = assert!(!ALL.is_empty(), "choose at least one cloud: the features are `oci`, `gcp` and `aws`");

/// The ids and phrases of those clouds.
pub static IDS: LazyLock<Grammars> = LazyLock::new(|| Grammars::new(ALL.iter().filter_map(|it| it.ids()).collect()));

pub(crate) fn named(cloud: &str) -> Result<&'static dyn Provider, String> {
    let provider = ALL.iter().copied().find(|provider| provider.name() == cloud);
    provider.ok_or_else(|| format!("this unsnag was built without the Cargo feature `{cloud}`"))
}

pub(crate) fn of(cloud: &str) -> Result<&'static dyn Provider, Error> {
    named(cloud).map_err(Error::Usage)
}

/// Nothing if no cloud knows the record.
pub(crate) fn decode(record: &Value) -> Option<Decoded<Event>> {
    ALL.iter().find_map(|provider| provider.decode(record))
}

/// An id as reports give it, from any spelling that its cloud prints.
pub(crate) fn resource_id(written: &str) -> ResourceId {
    ALL.iter().find_map(|provider| provider.resource_id(written)).unwrap_or_else(|| written.trim().into())
}

/// Whether this build can say what holds the resource.
pub(crate) fn is_traced(id: &CloudId) -> bool {
    named(id.cloud).is_ok_and(|provider| provider.is_traced(&id.id))
}
