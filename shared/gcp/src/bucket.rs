//! Cloud Storage as a store, on the same credentials as every other call.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};
use object_store::{ClientOptions, CredentialProvider};
use unsnag_cloud::{CloudError, Platform, with_retries};

use crate::Credentials;
use crate::client::base_url;

struct Tokens(Arc<Credentials>);

/// A builder for the bucket, which lacks only the caller's retry settings.
pub async fn bucket(platform: &Platform, name: &str) -> Result<GoogleCloudStorageBuilder, CloudError> {
    let credentials = Credentials::find(platform)?;
    // Asked for here, a missing credential is one sentence, and not the last of the bucket's causes.
    with_retries(&platform.clock, 1, || credentials.token()).await?;
    let builder =
        GoogleCloudStorageBuilder::new().with_bucket_name(name).with_credentials(Arc::new(Tokens(credentials)));
    let options = ClientOptions::new().with_timeout(Platform::CALL_TIMEOUT);
    Ok(match base_url(&platform.environment, "UNSNAG_GCS_ENDPOINT")? {
        Some(base) => builder.with_base_url(&base).with_client_options(options.with_allow_http(true)),
        None => builder.with_client_options(options),
    })
}

#[async_trait]
impl CredentialProvider for Tokens {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        match self.0.token().await {
            Ok(bearer) => Ok(Arc::new(GcpCredential { bearer })),
            Err(error) => Err(object_store::Error::Generic { store: "GCS", source: Box::new(error) }),
        }
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tokens")
    }
}
