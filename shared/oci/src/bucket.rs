//! Object Storage as a store, on OCI's own credentials: its S3 door would need a long-lived key.

use std::collections::HashSet;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use unsnag_cloud::{CloudError, ErrorKind, ObjectError, Objects, with_retries};

use crate::OwnServices;
use crate::client::{Conditions, Route};
use crate::endpoint::Service;
use crate::error::needing;

const RETRIES: usize = 3;

pub struct Bucket {
    services: OwnServices,
    objects: Route,
    /// Empty, or ending in a slash.
    prefix: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    objects: Vec<Named>,
    next_start_with: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Bucket {
    pub fn new(services: OwnServices, namespace: &str, name: &str, prefix: &str) -> Self {
        let objects = Route::new(Service::ObjectStorage, namespace).join("b").join(name).join("o");
        Self {
            services,
            objects,
            prefix: prefix.split('/').filter(|it| !it.is_empty()).flat_map(|it| [it, "/"]).collect(),
        }
    }

    fn object(&self, key: &str) -> Route {
        self.objects.clone().join(&format!("{}{key}", self.prefix))
    }
}

/// A bucket that may not be read answers 404 too, with another code.
fn unless_absent<T>(result: Result<T, CloudError>) -> Result<Option<T>, ObjectError> {
    match result {
        Err(error) if error.code.as_deref() == Some("ObjectNotFound") => Ok(None),
        result => Ok(Some(result.map_err(needing("manage objects"))?)),
    }
}

#[async_trait]
impl Objects for Bucket {
    async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool, ObjectError> {
        let (client, route) = (self.services.client().await?, self.object(key));
        let attempt = || async {
            match client.create_object(&route, &bytes).await {
                Err(error) if error.code.as_deref() == Some("IfNoneMatchFailed") => Ok(false),
                // Another write of this name is under way, and may yet fail.
                Err(error) if error.kind == ErrorKind::Conflict => {
                    Err(CloudError { kind: ErrorKind::Transient, ..error })
                }
                result => result.map(|_| true),
            }
        };
        Ok(with_retries(&client.platform.clock, RETRIES, attempt).await.map_err(needing("manage objects"))?)
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ObjectError> {
        unless_absent(self.services.client().await?.read(&self.object(key), &[]).await.map(|reply| reply.body))
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>, ObjectError> {
        let (client, prefix) = (self.services.client().await?, format!("{}{folder}/", self.prefix));
        let (mut keys, mut start, mut seen) = (Vec::new(), None::<String>, HashSet::new());
        while seen.insert(start.clone()) {
            let query: Vec<_> =
                [("prefix", &*prefix)].into_iter().chain(start.as_deref().map(|it| ("start", it))).collect();
            let page: Page = client.read(&self.objects, &query).await.map_err(needing("manage objects"))?.parse()?;
            keys.extend(page.objects.iter().filter_map(|it| it.name.strip_prefix(&self.prefix)).map(str::to_owned));
            start = page.next_start_with;
            if start.is_none() {
                return Ok(keys);
            }
        }
        Err("the listing does not end".into())
    }

    async fn delete(&self, key: &str) -> Result<(), ObjectError> {
        let (client, route) = (self.services.client().await?, self.object(key));
        let attempt = || client.change(Method::DELETE, &route, None, Conditions::default());
        unless_absent(with_retries(&client.platform.clock, RETRIES, attempt).await).map(drop)
    }
}
