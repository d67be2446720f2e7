//! Opens a folder or a bucket by the name that the operator writes.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::limit::LimitStore;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, RetryConfig};
use unsnag_engine::{Environment, Platform, Store, describe_error};
use url::Url;

use crate::Error;

pub(crate) fn open_store(platform: &Platform, name: Option<&str>) -> Result<Store, Error> {
    let environment = &platform.environment;
    let name = name.map_or_else(|| usual_folder(environment), |name| Ok(name.to_owned()))?;
    let opened = if name.starts_with("oci://") {
        object_storage(platform, &name)
    } else if name.contains("://") {
        bucket(platform, &name).map(|(objects, prefix)| Store::new(Arc::new(PrefixStore::new(objects, prefix)), &name))
    } else {
        folder(&environment.path(&name)).map_err(|error| describe_error(error.as_ref()))
    };
    opened
        .map_err(|why| Error::Setup(format!("the store {name} could not be opened: {why}. UNSNAG_STATE names another")))
}

#[cfg(feature = "oci")]
fn object_storage(platform: &Platform, name: &str) -> Result<Store, String> {
    let url = Url::parse(name).ok().filter(|url| !url.username().is_empty() && url.has_host());
    let url =
        url.ok_or("write it as oci://BUCKET@NAMESPACE/PREFIX, with ?region=REGION unless that is the profile's")?;
    let region = url.query_pairs().find(|(key, _)| key == "region").map(|(_, region)| region.into_owned());
    let (services, namespace) = (unsnag_oci::OwnServices::new(platform, region), url.host_str().unwrap_or_default());
    Ok(Store::over(unsnag_oci::Bucket::new(services, namespace, url.username(), url.path()), name))
}

#[cfg(not(feature = "oci"))]
fn object_storage(_: &Platform, _: &str) -> Result<Store, String> {
    Err(crate::site::not_built("oci"))
}

fn usual_folder(environment: &Environment) -> Result<String, Error> {
    if ["AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE", "FN_LISTENER"].iter().any(|name| environment.get(name).is_some()) {
        return Err(Error::Setup("a function's disk does not last; set UNSNAG_STATE to a bucket's URL".to_owned()));
    }
    let home = environment.get("HOME").or(environment.get("USERPROFILE")).map(|home| format!("{home}/.local/state"));
    let base = environment.get("XDG_STATE_HOME").map(str::to_owned).or(home);
    base.map(|base| format!("{base}/unsnag"))
        .ok_or(Error::Setup("there is no home folder; set UNSNAG_STATE".to_owned()))
}

/// Backups can hold secrets, so a new folder is its owner's alone.
fn folder(path: &Path) -> Result<Store, Box<dyn std::error::Error>> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    // Each operation under way takes a thread.
    let objects = LimitStore::new(LocalFileSystem::new_with_prefix(path)?.with_fsync(true), 16);
    Ok(Store::new(Arc::new(objects), std::path::absolute(path)?.display().to_string()))
}

/// The bucket, and the path inside it.
pub(crate) fn bucket(
    platform: &Platform,
    url: &str,
) -> Result<(Arc<dyn ObjectStore>, object_store::path::Path), String> {
    let url = Url::parse(url).map_err(|error| format!("it is not a URL: {error}"))?;
    let path = object_store::path::Path::from_url_path(url.path()).map_err(|error| error.to_string())?;
    match url.scheme() {
        "s3" => Ok((s3(&platform.environment, &url)?, path)),
        #[cfg(feature = "gcp")]
        "gs" => Ok((cloud_storage(&platform.environment, &url)?, path)),
        other => Err(format!("unsnag does not know {other}:// URLs")),
    }
}

/// A lease must outlast a write, so retries are few.
fn retries() -> RetryConfig {
    RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() }
}

#[cfg(feature = "gcp")]
fn cloud_storage(environment: &Environment, url: &Url) -> Result<Arc<dyn ObjectStore>, String> {
    let name = url.host_str().filter(|name| !name.is_empty()).ok_or("it names no bucket")?;
    let builder = unsnag_gcp::bucket(environment, name).map_err(|error| error.to_string())?;
    Ok(Arc::new(builder.with_retry(retries()).build().map_err(|error| describe_error(&error))?))
}

fn s3(environment: &Environment, url: &Url) -> Result<Arc<dyn ObjectStore>, String> {
    let sources = [
        "AWS_ACCESS_KEY_ID",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    ];
    let no_metadata = environment.get("AWS_EC2_METADATA_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true"));
    if no_metadata && sources.iter().all(|name| environment.get(name).is_none()) {
        return Err(
            "no AWS credentials are set; `aws configure export-credentials --format env` prints them".to_owned()
        );
    }
    let settings = environment.iter().filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty());
    let settings = settings
        .filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse::<AmazonS3ConfigKey>().ok()?, value)));
    let builder = settings.fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value));
    let built = builder.with_url(url.as_str()).with_retry(retries()).build();
    Ok(Arc::new(built.map_err(|error| describe_error(&error))?))
}
