//! The one place that knows which clouds there are. Each is a Cargo feature.

use std::sync::Arc;

use serde_json::Value;
use unsnag_core::{Gap, ResourceId};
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
    #[cfg(feature = "aws")]
    Aws(unsnag_aws::Place),
}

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

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    #[cfg(feature = "oci")]
    Oci(unsnag_oci::Event),
    #[cfg(feature = "gcp")]
    Gcp(unsnag_gcp::Event),
    #[cfg(feature = "aws")]
    Aws(unsnag_aws::Event),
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
    #[cfg(feature = "aws")]
    if let Some(decoded) = unsnag_aws::decode(record) {
        return Some(match decoded {
            unsnag_aws::Decoded::Event(event) => Decoded::Event(Event::Aws(event)),
            unsnag_aws::Decoded::Ignored(why) => Decoded::Ignored(why),
            unsnag_aws::Decoded::Malformed(why) => Decoded::Malformed(why),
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
        #[cfg(feature = "aws")]
        unsnag_aws::CLOUD => unsnag_aws::is_traced(id),
        _ => false,
    }
}

#[cfg(not(all(feature = "oci", feature = "gcp", feature = "aws")))]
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
        #[cfg(feature = "aws")]
        places.extend(crate::aws::all_requested(request)?.into_iter().map(Self::Aws));
        #[cfg(not(feature = "aws"))]
        if !request.aws.is_empty() {
            return Err(Error::Usage(not_built("aws")));
        }
        Ok(places)
    }

    /// The place of a scope that an incident or a queued message names.
    pub(crate) fn of(cloud: &str, root: &str, region: Option<&str>) -> Result<Self, Error> {
        let mut request = Request::default();
        match cloud {
            "oci" => (request.oci, request.regions) = (vec![root.to_owned()], Vec::from_iter(region.map(Into::into))),
            "gcp" => request.gcp.push(root.to_owned()),
            "aws" => request.aws.push(root.to_owned()),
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
            #[cfg(feature = "aws")]
            Self::Aws(_) => unsnag_aws::CLOUD,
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
            #[cfg(feature = "aws")]
            Self::Aws(place) => place.root(),
        }
    }

    /// Whether `--region` leaves it in. A place that spans regions is narrowed instead.
    pub(crate) fn is_wanted(&self, request: &Request) -> bool {
        match self {
            #[cfg(feature = "aws")]
            Self::Aws(place) => {
                request.regions.is_empty()
                    || request.regions.iter().any(|it| it.trim().eq_ignore_ascii_case(place.region()))
            }
            _ => true,
        }
    }

    /// The place with the flags' region and profile instead of its own, and with their service projects.
    pub(crate) fn narrowed(&self, request: &Request) -> Self {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(tree) => Self::Oci(tree.narrowed(request)),
            #[cfg(feature = "gcp")]
            Self::Gcp(project) => Self::Gcp(project.widened(request)),
            #[cfg(feature = "aws")]
            Self::Aws(place) => Self::Aws(crate::aws::narrowed(place, request)),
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
            #[cfg(feature = "aws")]
            unsnag_aws::CLOUD => Ok(self.aws_place_of(id, request).await?.map(Place::Aws)),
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

    /// What could not be read, of the reads that a survey makes only when it has found something.
    pub(crate) async fn try_further_reads(&self) -> Vec<Gap> {
        match self {
            #[cfg(feature = "aws")]
            Self::Aws(aws) => aws.try_further_reads().await,
            _ => Vec::new(),
        }
    }

    /// The rights to delete that are missing. Nothing if the cloud cannot say.
    pub(crate) async fn lacking_rights(&self) -> Result<Option<Vec<String>>, CloudError> {
        match self {
            #[cfg(feature = "oci")]
            Self::Oci(_) => Ok(None),
            #[cfg(feature = "gcp")]
            Self::Gcp(gcp) => gcp.lacking_rights().await.map(Some),
            #[cfg(feature = "aws")]
            Self::Aws(_) => Ok(None),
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
