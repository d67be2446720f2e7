//! A client's credentials and endpoints.

use std::sync::Arc;

use unsnag_aws_auth::Session;
use unsnag_cloud::CloudError;

use super::Api;

pub(crate) struct Identity {
    pub session: Arc<Session>,
    endpoints: Vec<String>,
}

impl Identity {
    pub(crate) fn new(session: Arc<Session>, region: &str) -> Result<Self, CloudError> {
        let endpoint =
            |api: Api| Ok(session.settings.endpoint(api.service_id())?.unwrap_or_else(|| api.usual_endpoint(region)));
        Ok(Self { endpoints: Api::ALL.into_iter().map(endpoint).collect::<Result<_, CloudError>>()?, session })
    }

    /// Without a slash at its end.
    pub(crate) fn endpoint(&self, api: Api) -> &str {
        &self.endpoints[api as usize]
    }
}
