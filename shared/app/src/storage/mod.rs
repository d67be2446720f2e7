//! Opens a folder or a bucket by the name that the operator writes.

mod folder;
mod location;
mod s3;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, RetryConfig};
use tokio::sync::OnceCell;
use unsnag_engine::{Environment, ObjectError, Objects, Platform, Store, describe_error};

use crate::Error;
use location::{Location, Service};

pub(crate) fn open_store(platform: &Platform, name: Option<&str>) -> Result<Store, Error> {
    let environment = &platform.environment;
    let name = name.map_or_else(|| usual_folder(environment), |name| Ok(name.trim().to_owned()))?;
    let opened = if name.contains("://") {
        let lazy = |location| Lazy { platform: platform.clone(), location, opened: OnceCell::new() };
        Location::parse(&name).map(|location| Store::over(lazy(location), &name))
    } else {
        folder::open(&environment.path(&name)).map_err(|error| describe_error(error.as_ref()))
    };
    opened
        .map_err(|why| Error::Setup(format!("the store {name} could not be opened: {why}. UNSNAG_STATE names another")))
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

/// One object of any cloud's bucket. Nothing if the bucket says that there is none.
pub(crate) async fn read_object(platform: &Platform, url: &str) -> Result<Option<Vec<u8>>, String> {
    let location = Location::parse(url)?;
    let (folder, key) = location.path.rsplit_once('/').unwrap_or(("", &location.path));
    if key.is_empty() {
        return Err("it names no object".to_owned());
    }
    let objects = objects(platform, &Location { path: folder.to_owned(), ..location.clone() }).await?;
    objects.get(key).await.map_err(|error| describe_error(error.as_ref()))
}

/// An S3 or Cloud Storage bucket, and the path inside it, for reading an object as a stream.
pub(crate) async fn bucket(platform: &Platform, url: &str) -> Result<(Arc<dyn ObjectStore>, Path), String> {
    object_store(platform, &Location::parse(url)?).await
}

async fn object_store(platform: &Platform, location: &Location) -> Result<(Arc<dyn ObjectStore>, Path), String> {
    let path = Path::from_url_path(&location.path).map_err(|error| error.to_string())?;
    match &location.service {
        Service::S3 => Ok((s3::open(platform, location).await?, path)),
        #[cfg(feature = "gcp")]
        Service::CloudStorage => {
            let builder = unsnag_gcp::bucket(platform, &location.bucket).await.map_err(|error| error.to_string())?;
            Ok((Arc::new(builder.with_retry(retries()).build().map_err(|error| describe_error(&error))?), path))
        }
        #[cfg(feature = "oci")]
        Service::ObjectStorage { .. } => Err("give a pre-authenticated request's URL instead".to_owned()),
    }
}

async fn objects(platform: &Platform, location: &Location) -> Result<Box<dyn Objects>, String> {
    #[cfg(feature = "oci")]
    if let Service::ObjectStorage { namespace } = &location.service {
        let services = unsnag_oci::OwnServices::new(platform, location.region.clone(), location.profile.clone());
        return Ok(Box::new(unsnag_oci::Bucket::new(services, namespace, &location.bucket, &location.path)));
    }
    let (bucket, prefix) = object_store(platform, location).await?;
    let below: Arc<dyn ObjectStore> = Arc::new(PrefixStore::new(bucket, prefix));
    Ok(Box::new(below))
}

/// A lease must outlast a write, so retries are few.
fn retries() -> RetryConfig {
    RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() }
}

/// A bucket that signs in on first use.
struct Lazy {
    platform: Platform,
    location: Location,
    opened: OnceCell<Box<dyn Objects>>,
}

impl Lazy {
    async fn opened(&self) -> Result<&dyn Objects, ObjectError> {
        Ok(self.opened.get_or_try_init(|| Box::pin(objects(&self.platform, &self.location))).await?.as_ref())
    }
}

#[async_trait]
impl Objects for Lazy {
    async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool, ObjectError> {
        self.opened().await?.create(key, bytes).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ObjectError> {
        self.opened().await?.get(key).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>, ObjectError> {
        self.opened().await?.list(folder).await
    }

    async fn delete(&self, key: &str) -> Result<(), ObjectError> {
        self.opened().await?.delete(key).await
    }
}
