//! The one place that knows which clouds there are. Each is a Cargo feature.

use std::sync::Arc;

use serde_json::Value;
use unsnag_core::ResourceId;
use unsnag_engine::{Cloud, CloudError, Trigger};
use unsnag_terraform::CloudId;

use crate::config::ScopeSettings;
#[cfg(feature = "gcp")]
use crate::gcp;
#[cfg(feature = "oci")]
use crate::oci;
use crate::{App, Error, Request};

/// A scope as it is written, before anyone has signed in. It may span several regions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    #[cfg(feature = "oci")]
    Oci(oci::Tree),
    #[cfg(feature = "gcp")]
    Gcp(gcp::Project),
}

/// One scope that can be read.
#[derive(Clone)]
pub(crate) enum Site {
    #[cfg(feature = "oci")]
    Oci(Arc<unsnag_oci::Oci>),
    #[cfg(feature = "gcp")]
    Gcp(Arc<unsnag_gcp::Gcp>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    #[cfg(feature = "oci")]
    Oci(unsnag_oci::Event),
    #[cfg(feature = "gcp")]
    Gcp(unsnag_gcp::Event),
}

pub(crate) enum Decoded {
    Event(Event),
    Ignored(String),
    Malformed(String),
}

/// Nothing if no cloud knows the record.
pub(crate) fn decode(record: &Value) -> Option<Decoded> {
    #[cfg(feature = "oci")]
    if let Some(decoded) = unsnag_oci::decode(record) {
        return Some(match decoded {
            unsnag_oci::Decoded::Event(event) => Decoded::Event(Event::Oci(event)),
            unsnag_oci::Decoded::Ignored(why) => Decoded::Ignored(why),
            unsnag_oci::Decoded::Malformed(why) => Decoded::Malformed(why),
        });
    }
    #[cfg(feature = "gcp")]
    if let Some(decoded) = unsnag_gcp::decode(record) {
        return Some(match decoded {
            unsnag_gcp::Decoded::Event(event) => Decoded::Event(Event::Gcp(event)),
            unsnag_gcp::Decoded::Ignored(why) => Decoded::Ignored(why),
            unsnag_gcp::Decoded::Malformed(why) => Decoded::Malformed(why),
        });
    }
    None
}

/// An id as reports give it, from any spelling that its cloud prints.
pub(crate) fn resource_id(written: &str) -> ResourceId {
    #[cfg(feature = "gcp")]
    if let Some(id) = unsnag_gcp::resource_id(written) {
        return id;
    }
    written.trim().into()
}

/// Whether this build can say what holds the resource.
pub(crate) fn is_traced(CloudId { cloud, id }: &CloudId) -> bool {
    match *cloud {
        #[cfg(feature = "oci")]
        unsnag_oci::CLOUD => unsnag_oci::is_traced(id),
        #[cfg(feature = "gcp")]
        unsnag_gcp::CLOUD => unsnag_gcp::is_traced(id),
        _ => false,
    }
}

#[cfg(not(all(feature = "oci", feature = "gcp")))]
pub(crate) fn not_built(cloud: &str) -> String {
    format!("this unsnag was built without the Cargo feature `{cloud}`")
}

impl Event {
    pub(crate) fn trigger(&self) -> &Trigger {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => &event.trigger,
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => &event.trigger,
        }
    }

    /// The compartment or project in which it happened.
    pub(crate) fn origin(&self) -> &str {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => &event.compartment,
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => &event.project,
        }
    }

    /// Where to look when no scope is configured.
    pub(crate) fn own_place(&self, request: &Request) -> Result<Place, Error> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(event) => oci::Tree::requested(&event.compartment, request).map(Place::Oci),
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => gcp::Project::new(&event.project, &[]).map(Place::Gcp).map_err(Error::Usage),
        }
    }

    pub(crate) fn may_concern(&self, place: &Place) -> bool {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(_) => matches!(place, Place::Oci(_)),
            #[cfg(feature = "gcp")]
            Self::Gcp(event) => matches!(place, Place::Gcp(project) if project.holds(&event.project)),
        }
    }
}

impl Place {
    pub(crate) fn requested(request: &Request) -> Result<Vec<Self>, Error> {
        let mut places = Vec::new();
        for compartment in &request.oci {
            #[cfg(feature = "oci")]
            places.push(Self::Oci(oci::Tree::requested(compartment, request)?));
            #[cfg(not(feature = "oci"))]
            return Err(Error::Usage(not_built("oci")));
        }
        #[cfg(feature = "gcp")]
        places.extend(gcp::Project::requested(request)?.into_iter().map(Self::Gcp));
        #[cfg(not(feature = "gcp"))]
        if !request.gcp.is_empty() {
            return Err(Error::Usage(not_built("gcp")));
        }
        Ok(places)
    }

    /// The place of a scope that an incident or a queued message names.
    pub(crate) fn of(cloud: &str, root: &str, region: Option<&str>) -> Result<Self, Error> {
        let mut request = Request::default();
        match cloud {
            "oci" => (request.oci, request.regions) = (vec![root.to_owned()], Vec::from_iter(region.map(Into::into))),
            "gcp" => request.gcp.push(root.to_owned()),
            _ => {}
        }
        Self::requested(&request)?
            .pop()
            .ok_or_else(|| Error::Usage(format!("this unsnag does not know the cloud {cloud}")))
    }

    pub(crate) fn cloud(&self) -> &'static str {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(_) => unsnag_oci::CLOUD,
            #[cfg(feature = "gcp")]
            Self::Gcp(_) => unsnag_gcp::CLOUD,
        }
    }

    /// Each part that is read by itself. One that needs no region named is `None`.
    pub(crate) fn regions(&self) -> Vec<Option<String>> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(tree) if !tree.regions.is_empty() => tree.regions.iter().cloned().map(Some).collect(),
            _ => vec![None],
        }
    }

    pub(crate) fn root(&self) -> &str {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(tree) => &tree.compartment,
            #[cfg(feature = "gcp")]
            Self::Gcp(project) => &project.id,
        }
    }

    /// The place with the flags' region and profile instead of its own, and with their service projects.
    pub(crate) fn narrowed(&self, request: &Request) -> Self {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(tree) => Self::Oci(tree.narrowed(request)),
            #[cfg(feature = "gcp")]
            Self::Gcp(project) => Self::Gcp(project.widened(request)),
        }
    }
}

impl App {
    /// The narrowest scope that holds the resource. Nothing if the cloud does not show it.
    pub(crate) async fn place_of(
        &self,
        CloudId { cloud, id }: &CloudId,
        request: &Request,
    ) -> Result<Option<Place>, Error> {
        match *cloud {
            #[cfg(feature = "oci")]
            unsnag_oci::CLOUD => Ok(self.oci_tree_of(id, request).await?.map(Place::Oci)),
            #[cfg(feature = "gcp")]
            unsnag_gcp::CLOUD => unsnag_gcp::project_of(id).map(|project| Place::of(cloud, &project, None)).transpose(),
            _ => Ok(None),
        }
    }

    /// `with_specs` also reads the Terraform state, which can be large.
    pub(crate) async fn sites(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        with_specs: bool,
    ) -> Result<Vec<Site>, Error> {
        match &scope.place {
            #[cfg(feature = "oci")]
            Place::Oci(tree) => self.oci_sites(tree, scope, request, with_specs).await,
            #[cfg(feature = "gcp")]
            Place::Gcp(project) => Ok(vec![self.gcp_site(project, request)?]),
        }
    }
}

impl Site {
    pub(crate) fn cloud(&self) -> Arc<dyn Cloud> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(oci) => oci.clone(),
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => gcp.clone(),
        }
    }

    /// Only for an event that may concern the site's place.
    pub(crate) async fn covers(&self, event: &Event) -> Result<bool, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(oci) => oci.contains(event.origin()).await,
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => Ok(gcp.contains(event.origin())),
        }
    }

    /// Whether the event's resource is here, for when several sites cover it.
    pub(crate) async fn is_scene_of(&self, event: &Event) -> Result<bool, CloudError> {
        match event {
            #[cfg(feature = "oci")]
            Event::Oci(event) => self.shows(&event.resource).await,
            #[cfg(feature = "gcp")]
            Event::Gcp(_) => self.covers(event).await,
        }
    }

    /// The rights to delete that are missing. Nothing if the cloud cannot say.
    pub(crate) async fn lacking_rights(&self) -> Result<Option<Vec<String>>, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(_) => Ok(None),
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => gcp.lacking_rights().await.map(Some),
        }
    }

    pub(crate) async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(oci) => oci.shows(id).await,
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => Ok(unsnag_gcp::project_of(id).is_some_and(|project| gcp.contains(&project))),
        }
    }
}
