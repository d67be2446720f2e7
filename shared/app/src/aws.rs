//! Signs in to AWS.

use std::sync::Arc;

use unsnag_aws::{Aws, Place, Settings, usual_region};

use crate::site::Site;
use crate::{App, Error, Request};

pub(crate) fn configured(
    written: &str,
    profile: Option<String>,
    role: Option<String>,
    external_id: Option<String>,
) -> Result<Place, String> {
    let mut place = Place::new(written)?;
    place.profile = profile;
    match role {
        Some(role) => place.assuming(&role, external_id),
        None => Ok(place),
    }
}

pub(crate) fn requested(written: &str, request: &Request) -> Result<Place, Error> {
    let place = narrowed(&Place::new(written).map_err(Error::Usage)?, request);
    match &request.role {
        Some(role) => place.assuming(role, None).map_err(Error::Usage),
        None => Ok(place),
    }
}

pub(crate) fn all_requested(request: &Request) -> Result<Vec<Place>, Error> {
    if request.role.is_some() && request.aws.is_empty() {
        return Err(Error::Usage("--role needs --aws, which names the region".to_owned()));
    }
    if !request.aws.is_empty() && request.oci.is_empty() && !request.regions.is_empty() {
        return Err(Error::Usage("--aws takes the region itself, and may repeat; leave out --region".to_owned()));
    }
    request.aws.iter().map(|written| requested(written, request)).collect()
}

/// With the request's profile and role instead of its own.
pub(crate) fn narrowed(place: &Place, request: &Request) -> Place {
    let other_role = request.role.as_deref().filter(|role| place.role() != Some(role.trim()));
    // A role that does not fit has been refused already, with the scope that names it.
    let mut place = other_role.and_then(|role| place.clone().assuming(role, None).ok()).unwrap_or(place.clone());
    place.profile = request.profile.clone().or(place.profile);
    place
}

impl App {
    pub(crate) async fn aws_site(&self, place: &Place, request: &Request) -> Result<Site, Error> {
        let scope = [("--aws", Some(place.root())), ("--profile", place.profile.as_deref()), ("--role", place.role())];
        let scope = scope.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
        let flags = scope.chain(request.gone.iter().map(|cluster| ("--gone", cluster.as_str())));
        let words = flags.flat_map(|(flag, value)| [flag.to_owned(), value.to_owned()]);
        let settings = Settings {
            kubernetes: self.kubernetes(request)?,
            arguments: words.chain(request.clusters.arguments()).collect(),
        };
        Ok(Site::Aws(Arc::new(Aws::sign_in(&self.platform, place, settings).await?)))
    }

    /// Only an ARN says where it is. Any other id is looked for in the profile's region, unless scopes are given.
    pub(crate) async fn aws_place_of(&self, id: &str, request: &Request) -> Result<Option<Place>, Error> {
        let scopes = self.scopes(request)?;
        let mut given = scopes.iter().map(|scope| &scope.place).filter(|place| place.cloud() == unsnag_aws::CLOUD);
        let written = match Place::of_arn(id) {
            Some(place) if given.any(|known| known.root() == place.root()) => return Ok(None),
            Some(place) => place.root().to_owned(),
            None if given.next().is_some() => return Ok(None),
            None => {
                let unknown =
                    || Error::Setup("no AWS region is known; pass --aws REGION, or set one in the profile".into());
                usual_region(&self.platform.environment, request.profile.as_deref()).await.ok_or_else(unknown)?
            }
        };
        let place = narrowed(&Place::new(&written).map_err(Error::Setup)?, request);
        Ok(self.aws_site(&place, request).await?.shows(id).await?.then_some(place))
    }
}
