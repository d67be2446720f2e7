//! Opens a folder or a bucket by the name that the operator writes.

mod folder;
mod location;
mod s3;

use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use tokio::sync::OnceCell;
use unsnag_cloud::{Environment, ObjectError, Objects, Platform, describe_error};
use unsnag_engine::Store;
use unsnag_provider::Bucket;

use crate::Error;
use location::Location;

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
    let mut location = Location::parse(url)?;
    let path = std::mem::take(&mut location.bucket.path);
    let (folder, key) = path.rsplit_once('/').unwrap_or(("", &path));
    if key.is_empty() {
        return Err("it names no object".to_owned());
    }
    location.bucket.path = folder.to_owned();
    objects(platform, &location).await?.get(key).await.map_err(|error| describe_error(error.as_ref()))
}

/// An S3 or Cloud Storage bucket, and the path inside it, for reading an object as a stream.
pub(crate) async fn bucket(platform: &Platform, url: &str) -> Result<(Arc<dyn ObjectStore>, Path), String> {
    let location = Location::parse(url)?;
    match open(platform, &location).await? {
        Bucket::Streamed(bucket) => Ok((bucket, path_in(&location)?)),
        Bucket::Plain(_) => Err("give a pre-authenticated request's URL instead".to_owned()),
    }
}

async fn objects(platform: &Platform, location: &Location) -> Result<Box<dyn Objects>, String> {
    match open(platform, location).await? {
        Bucket::Streamed(bucket) => {
            let below: Arc<dyn ObjectStore> = Arc::new(PrefixStore::new(bucket, path_in(location)?));
            Ok(Box::new(below))
        }
        Bucket::Plain(objects) => Ok(objects),
    }
}

async fn open(platform: &Platform, location: &Location) -> Result<Bucket, String> {
    match location.provider {
        Some(provider) => provider.bucket(platform, &location.bucket).await,
        None => s3::open(platform, &location.bucket).await.map(Bucket::Streamed),
    }
}

fn path_in(location: &Location) -> Result<Path, String> {
    Path::from_url_path(&location.bucket.path).map_err(|error| error.to_string())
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
