//! The four operations that a store needs of a folder or a bucket.

use std::sync::Arc;

use async_trait::async_trait;
use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};

pub type ObjectError = Box<dyn std::error::Error + Send + Sync>;

#[async_trait]
pub trait Objects: Send + Sync {
    /// Returns false, and writes nothing, if the key is taken.
    async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool, ObjectError>;
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ObjectError>;
    /// Every key below the folder, in any order.
    async fn list(&self, folder: &str) -> Result<Vec<String>, ObjectError>;
    /// Deleting what is not there is no error.
    async fn delete(&self, key: &str) -> Result<(), ObjectError>;
}

#[async_trait]
impl Objects for Arc<dyn ObjectStore> {
    async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool, ObjectError> {
        match self.put_opts(&Path::from(key), bytes.into(), PutMode::Create.into()).await {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            result => Ok(result.map(|_| true)?),
        }
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ObjectError> {
        match async { ObjectStoreExt::get(self, &Path::from(key)).await?.bytes().await }.await {
            Err(Error::NotFound { .. }) => Ok(None),
            result => Ok(Some(result?.into())),
        }
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>, ObjectError> {
        let listing = ObjectStore::list(self, Some(&Path::from(folder)));
        Ok(listing.map_ok(|object| object.location.to_string()).try_collect().await?)
    }

    async fn delete(&self, key: &str) -> Result<(), ObjectError> {
        match ObjectStoreExt::delete(self, &Path::from(key)).await {
            Err(Error::NotFound { .. }) => Ok(()),
            result => Ok(result?),
        }
    }
}
