//! The one place that knows which clouds there are. Each is a Cargo feature.

mod event;
mod place;

use std::sync::Arc;

use unsnag_core::ResourceId;
use unsnag_engine::{Cloud, CloudError};
use unsnag_terraform::{CloudId, Document};

pub(crate) use event::{Event, decode};
pub(crate) use place::Place;

use crate::config::ScopeSettings;
use crate::overlap::Overlap;
use crate::{App, Error, Request};

/// One scope that can be read.
#[derive(Clone)]
pub(crate) enum Site {
    #[cfg(feature = "oci")]
    Oci(Arc<unsnag_oci::Oci>),
    #[cfg(feature = "gcp")]
    Gcp(Arc<unsnag_gcp::Gcp>),
    #[cfg(feature = "aws")]
    Aws(Arc<unsnag_aws::Aws>),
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
pub(crate) fn is_traced(CloudId { cloud, id, .. }: &CloudId) -> bool {
    match *cloud {
        #[cfg(feature = "oci")]
        unsnag_oci::CLOUD => unsnag_oci::is_traced(id),
        #[cfg(feature = "gcp")]
        unsnag_gcp::CLOUD => unsnag_gcp::is_traced(id),
        #[cfg(feature = "aws")]
        unsnag_aws::CLOUD => unsnag_aws::is_traced(id),
        _ => false,
    }
}

#[cfg(not(all(feature = "oci", feature = "gcp", feature = "aws")))]
pub(crate) fn not_built(cloud: &str) -> String {
    format!("this unsnag was built without the Cargo feature `{cloud}`")
}

impl App {
    /// The narrowest scope that holds the resource. Nothing if the cloud does not show it.
    pub(crate) async fn place_of(
        &self,
        CloudId { cloud, id, .. }: &CloudId,
        request: &Request,
    ) -> Result<Option<Place>, Error> {
        match *cloud {
            #[cfg(feature = "oci")]
            unsnag_oci::CLOUD => Ok(self.oci_tree_of(id, request).await?.map(Place::Oci)),
            #[cfg(feature = "gcp")]
            unsnag_gcp::CLOUD => unsnag_gcp::project_of(id).map(|project| Place::of(cloud, &project, None)).transpose(),
            #[cfg(feature = "aws")]
            unsnag_aws::CLOUD => Ok(self.aws_place_of(id, request).await?.map(Place::Aws)),
            _ => Ok(None),
        }
    }

    pub(crate) async fn overlap(&self, site: &Site, other: &ScopeSettings) -> Overlap {
        match (site, &other.place) {
            #[cfg(feature = "oci")]
            (Site::Oci(oci), Place::Oci(tree)) => self.oci_overlap(oci, tree).await,
            #[cfg(feature = "gcp")]
            (Site::Gcp(gcp), Place::Gcp(project)) if project.holds(&Cloud::scope(gcp.as_ref()).root) => Overlap::Around,
            #[cfg(feature = "gcp")]
            (Site::Gcp(gcp), Place::Gcp(project)) if project.all().any(|id| gcp.contains(id)) => Overlap::Inside(None),
            #[cfg(feature = "aws")]
            (Site::Aws(aws), Place::Aws(place)) if place.root() == aws.region() => Overlap::Around,
            #[cfg(feature = "aws")]
            (Site::Aws(aws), Place::Aws(place)) if place.root() == format!("{}/{}", aws.account(), aws.region()) => {
                Overlap::Same
            }
            _ => Overlap::None,
        }
    }

    pub(crate) async fn sites(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        #[cfg_attr(not(feature = "oci"), expect(unused_variables))] terraform: &[(String, Document)],
    ) -> Result<Vec<Site>, Error> {
        match &scope.place {
            #[cfg(feature = "oci")]
            Place::Oci(tree) => self.oci_sites(tree, scope, request, terraform).await,
            #[cfg(feature = "gcp")]
            Place::Gcp(project) => Ok(vec![self.gcp_site(project, request)?]),
            #[cfg(feature = "aws")]
            Place::Aws(place) => Ok(vec![self.aws_site(place, request).await?]),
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
            #[cfg(feature = "aws")]
            Self::Aws(aws) => aws.clone(),
        }
    }

    /// Only for an event that may concern the site's place.
    pub(crate) async fn covers(&self, event: &Event) -> Result<bool, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(oci) => oci.contains(event.origin()).await,
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => Ok(gcp.contains(event.origin())),
            #[cfg(feature = "aws")]
            Self::Aws(aws) => Ok(event.origin() == format!("{}/{}", aws.account(), aws.region())),
        }
    }

    /// Whether the event's resource is here, for when several sites cover it.
    pub(crate) async fn is_scene_of(&self, event: &Event) -> Result<bool, CloudError> {
        match event {
            #[cfg(feature = "oci")]
            Event::Oci(event) => self.shows(&event.resource).await,
            #[cfg(feature = "gcp")]
            Event::Gcp(_) => self.covers(event).await,
            #[cfg(feature = "aws")]
            Event::Aws(_) => self.covers(event).await,
        }
    }

    pub(crate) async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(oci) => oci.shows(id).await,
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => Ok(unsnag_gcp::project_of(id).is_some_and(|project| gcp.contains(&project))),
            #[cfg(feature = "aws")]
            Self::Aws(aws) => aws.shows(id).await,
        }
    }
}
