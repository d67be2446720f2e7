//! A scope of any cloud.

use unsnag_core::Scope;

#[cfg(feature = "gcp")]
use crate::gcp;
#[cfg(feature = "oci")]
use crate::oci;
use crate::{Error, Request};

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

impl Place {
    pub(crate) fn requested(request: &Request) -> Result<Vec<Self>, Error> {
        let mut places = Vec::new();
        for compartment in &request.oci {
            #[cfg(feature = "oci")]
            places.push(Self::Oci(oci::Tree::requested(compartment, request)?));
            #[cfg(not(feature = "oci"))]
            return Err(Error::Usage(super::not_built("oci")));
        }
        #[cfg(feature = "gcp")]
        places.extend(gcp::Project::requested(request)?.into_iter().map(Self::Gcp));
        #[cfg(not(feature = "gcp"))]
        if !request.gcp.is_empty() {
            return Err(Error::Usage(super::not_built("gcp")));
        }
        #[cfg(feature = "aws")]
        places.extend(crate::aws::all_requested(request)?.into_iter().map(Self::Aws));
        #[cfg(not(feature = "aws"))]
        if !request.aws.is_empty() {
            return Err(Error::Usage(super::not_built("aws")));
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

    /// Whether it names this very scope.
    pub(crate) fn is_exactly(&self, scope: &Scope) -> bool {
        let in_region = self.regions().iter().any(|region| region.is_none() || *region == scope.region);
        self.root() == scope.root && in_region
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
