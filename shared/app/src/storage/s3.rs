//! S3, on the same credential chain as a scan.

use std::sync::Arc;

use object_store::ObjectStore;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use unsnag_aws_auth::Session;
use unsnag_cloud::{CloudError, Platform, describe_error};
use unsnag_provider::BucketUrl;

pub(super) async fn open(platform: &Platform, location: &BucketUrl) -> Result<Arc<dyn ObjectStore>, String> {
    let sign_in = async {
        let session = Session::own(platform, location.region.as_deref(), location.profile.as_deref()).await?;
        // Asked for here, a missing credential is one sentence, and not the last of S3's causes.
        session.keys().await?;
        Ok::<_, CloudError>((session.settings.endpoint("S3")?, session))
    };
    let (endpoint, session) = sign_in.await.map_err(|error| error.to_string())?;
    // These are the library's further settings, such as AWS_ALLOW_HTTP and AWS_SERVER_SIDE_ENCRYPTION.
    let settings = platform.environment.iter().filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty());
    let settings = settings.filter(|(name, _)| !name.starts_with("AWS_ENDPOINT_URL"));
    let settings = settings
        .filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse::<AmazonS3ConfigKey>().ok()?, value)));
    let builder = settings.fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value));
    let builder = endpoint.into_iter().fold(builder, AmazonS3Builder::with_endpoint);
    let builder =
        builder.with_bucket_name(&location.name).with_region(session.region()).with_retry(BucketUrl::retries());
    Ok(Arc::new(builder.with_credentials(Arc::new(session)).build().map_err(|error| describe_error(&error))?))
}
