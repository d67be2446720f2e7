//! The one place that knows which clouds there are.

use std::sync::Arc;

use serde_json::Value;
use unsnag_engine::{Cloud, CloudError, Trigger};

use crate::config::ScopeSettings;
use crate::{App, Error, Request, oci};

/// A scope as it is written, before anyone has signed in. It may span several regions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Oci(oci::Tree),
}

/// One scope that can be read.
#[derive(Clone)]
pub(crate) enum Site {
    Oci(Arc<unsnag_oci::Oci>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Oci(unsnag_oci::Event),
}

pub(crate) enum Decoded {
    Event(Event),
    Ignored(String),
    Malformed(String),
}

/// Nothing if no cloud knows the record.
pub(crate) fn decode(record: &Value) -> Option<Decoded> {
    Some(match unsnag_oci::decode(record)? {
        unsnag_oci::Decoded::Event(event) => Decoded::Event(Event::Oci(event)),
        unsnag_oci::Decoded::Ignored(why) => Decoded::Ignored(why),
        unsnag_oci::Decoded::Malformed(why) => Decoded::Malformed(why),
    })
}

impl Event {
    pub(crate) fn trigger(&self) -> &Trigger {
        match self {
            Self::Oci(event) => &event.trigger,
        }
    }

    /// Where to look when no scope is configured.
    pub(crate) fn own_place(&self, request: &Request) -> Result<Place, Error> {
        match self {
            Self::Oci(event) => oci::Tree::requested(&event.compartment, request).map(Place::Oci),
        }
    }

    pub(crate) fn may_concern(&self, place: &Place) -> bool {
        matches!((self, place), (Self::Oci(_), Place::Oci(_)))
    }
}

impl Place {
    pub(crate) fn requested(request: &Request) -> Result<Vec<Self>, Error> {
        request.oci.iter().map(|compartment| oci::Tree::requested(compartment, request).map(Self::Oci)).collect()
    }

    pub(crate) fn root(&self) -> &str {
        match self {
            Self::Oci(tree) => &tree.compartment,
        }
    }

    /// The place with the flags' region and profile instead of its own.
    pub(crate) fn narrowed(&self, request: &Request) -> Self {
        match self {
            Self::Oci(tree) => Self::Oci(tree.narrowed(request)),
        }
    }
}

impl App {
    /// `with_specs` also reads the Terraform state, which can be large.
    pub(crate) async fn sites(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        with_specs: bool,
    ) -> Result<Vec<Site>, Error> {
        match &scope.place {
            Place::Oci(tree) => self.oci_sites(tree, scope, request, with_specs).await,
        }
    }
}

impl Site {
    pub(crate) fn cloud(&self) -> Arc<dyn Cloud> {
        match self {
            Self::Oci(oci) => oci.clone(),
        }
    }

    pub(crate) async fn covers(&self, event: &Event) -> Result<bool, CloudError> {
        match (self, event) {
            (Self::Oci(oci), Event::Oci(event)) => oci.contains(&event.compartment).await,
        }
    }

    /// Whether the event's resource is here, for when several sites cover it.
    pub(crate) async fn is_scene_of(&self, event: &Event) -> Result<bool, CloudError> {
        match event {
            Event::Oci(event) => self.shows(&event.resource).await,
        }
    }

    pub(crate) async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        match self {
            Self::Oci(oci) => oci.shows(id).await,
        }
    }
}
