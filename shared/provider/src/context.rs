//! What a provider is given to open a scope with.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::Mutex;
use unsnag_cloud::{CloudError, Platform};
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
#[derive(Default)]
pub struct SignIns(Mutex<HashMap<Vec<Option<String>>, Credentials>>);

type Credentials = Arc<dyn Any + Send + Sync>;

impl SignIns {
    /// `sign_in` is awaited only for the first caller with this cloud and these settings.
    pub async fn get<T: Send + Sync + 'static>(
        &self,
        cloud: &str,
        settings: Vec<Option<String>>,
        sign_in: impl Future<Output = Result<Arc<T>, CloudError>>,
    ) -> Result<Arc<T>, CloudError> {
        let key = [vec![Some(cloud.to_owned())], settings].concat();
        let mut known = self.0.lock().await;
        if let Some(credentials) = known.get(&key).and_then(|it| Arc::clone(it).downcast().ok()) {
            return Ok(credentials);
        }
        let credentials = sign_in.await?;
        known.insert(key, credentials.clone());
        Ok(credentials)
    }
}
