//! An event of any cloud.

use serde_json::Value;
use unsnag_engine::{Decoded, Trigger};

use super::Place;
#[cfg(feature = "gcp")]
use crate::gcp;
#[cfg(feature = "oci")]
use crate::oci;
use crate::{Error, Request};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    #[cfg(feature = "oci")]
    Oci(unsnag_oci::Event),
    #[cfg(feature = "gcp")]
    Gcp(unsnag_gcp::Event),
    #[cfg(feature = "aws")]
    Aws(unsnag_aws::Event),
}

/// Nothing if no cloud knows the record.
pub(crate) fn decode(record: &Value) -> Option<Decoded<Event>> {
    #[cfg(feature = "oci")]
    if let Some(decoded) = unsnag_oci::decode(record) {
        return Some(decoded.map(Event::Oci));
    }
    #[cfg(feature = "gcp")]
    if let Some(decoded) = unsnag_gcp::decode(record) {
        return Some(decoded.map(Event::Gcp));
    }
    #[cfg(feature = "aws")]
    if let Some(decoded) = unsnag_aws::decode(record) {
        return Some(decoded.map(Event::Aws));
    }
    None
}

impl Event {
    pub(crate) fn trigger(&self) -> &Trigger {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => &event.trigger,
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => &event.trigger,
            #[cfg(feature = "aws")]
            Self::Aws(event) => &event.trigger,
        }
    }

    /// The compartment, project, or account and region in which it happened.
    pub(crate) fn origin(&self) -> &str {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => &event.compartment,
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => &event.project,
            #[cfg(feature = "aws")]
            Self::Aws(event) => event.place.root(),
        }
    }

    /// Where to look when no scope is configured.
    pub(crate) fn own_place(&self, request: &Request) -> Result<Place, Error> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => oci::Tree::requested(&event.compartment, request).map(Place::Oci),
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => gcp::Project::new(&event.project, &[]).map(Place::Gcp).map_err(Error::Usage),
            #[cfg(feature = "aws")]
            Self::Aws(event) => crate::aws::requested(event.place.root(), request).map(Place::Aws),
        }
    }

    pub(crate) fn may_concern(&self, place: &Place) -> bool {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(_) => matches!(place, Place::Oci(_)),
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => matches!(place, Place::Gcp(project) if project.holds(&event.project)),
            #[cfg(feature = "aws")]
            Self::Aws(event) => matches!(place, Place::Aws(place) if place.may_be(&event.place)),
        }
    }
}
