//! What a provider is given to open a scope with.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::{Mutex, OnceCell};
use unsnag_cloud::{CloudError, ErrorKind, Platform};
use unsnag_kubernetes::Kubernetes;
use unsnag_terraform::Document;

pub struct Context<'a> {
    pub platform: &'a Platform,
    pub kubernetes: Arc<Kubernetes>,
    pub sign_ins: &'a SignIns,
    pub desired: DesiredState<'a>,
    /// The flags that every suggested command repeats, after those that name its scope.
    pub arguments: Vec<String>,
}

/// What the operator wants resources to be, from the least to the most direct word.
#[derive(Default)]
pub struct DesiredState<'a> {
    pub configured_listeners: Vec<&'a Map<String, Value>>,
    /// Each with the name by which messages may give it.
    pub terraform: &'a [(String, Document)],
    pub listeners: &'a [Map<String, Value>],
    pub security_lists: BTreeMap<String, Vec<String>>,
    pub successors: BTreeMap<String, String>,
}

/// Credentials that the scopes of one run share.
#[derive(Clone, Default)]
pub struct SignIns(Arc<Mutex<HashMap<Key, Arc<OnceCell<Credentials>>>>>);

type Key = (TypeId, Vec<Option<String>>);
type Credentials = Arc<dyn Any + Send + Sync>;

impl SignIns {
    /// `sign_in` is awaited only until one caller with this cloud and these settings has succeeded.
    pub async fn get<T: Send + Sync + 'static>(
        &self,
        cloud: &str,
        settings: Vec<Option<String>>,
        sign_in: impl Future<Output = Result<Arc<T>, CloudError>>,
    ) -> Result<Arc<T>, CloudError> {
        let key = (TypeId::of::<T>(), [vec![Some(cloud.to_owned())], settings].concat());
        let cell = Arc::clone(self.0.lock().await.entry(key).or_default());
        let credentials = cell.get_or_try_init(|| async { Ok::<Credentials, CloudError>(sign_in.await?) }).await?;
        Arc::clone(credentials)
            .downcast()
            .map_err(|_| CloudError::new(ErrorKind::Permanent, "a sign-in has another type"))
    }
}
