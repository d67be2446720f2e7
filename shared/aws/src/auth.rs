//! A scope's credentials and endpoints.

use unsnag_aws_auth::{Session, Settings};
use unsnag_cloud::{CloudError, Environment, Platform};

use crate::AccountRegion;
use crate::wire::Api;

pub(crate) struct Identity {
    pub session: Session,
    endpoints: Vec<String>,
}

impl Identity {
    /// Reads the shared files, and calls nobody.
    pub(crate) async fn find(platform: &Platform, place: &AccountRegion) -> Result<Self, CloudError> {
        let session =
            Session::of_scope(platform, place.region(), place.profile.as_deref(), place.role.as_ref()).await?;
        let endpoint = |api: Api| {
            Ok(session.settings.endpoint(api.service_id())?.unwrap_or_else(|| api.usual_endpoint(place.region())))
        };
        Ok(Self { endpoints: Api::ALL.into_iter().map(endpoint).collect::<Result<_, CloudError>>()?, session })
    }

    /// Without a slash at its end.
    pub(crate) fn endpoint(&self, api: Api) -> &str {
        &self.endpoints[api as usize]
    }
}

/// The region of the variables, or else of the profile.
pub(crate) async fn usual_region(environment: &Environment, profile: Option<&str>) -> Option<String> {
    let of_variables = environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION"));
    match of_variables {
        Some(region) => Some(region.to_owned()),
        None => Settings::read(environment, profile).await.ok()?.region().map(str::to_owned),
    }
}
