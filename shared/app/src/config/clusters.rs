//! How clusters are reached: `[kubernetes]`, and the flags that win over it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use jiff::SignedDuration;
use serde::Deserialize;
use unsnag_kubernetes::Kubernetes;

use crate::config::values::period;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Table {
    pub(crate) services: BTreeMap<String, String>,
    pub(crate) contexts: BTreeMap<String, String>,
    pub(crate) kubeconfig: Option<String>,
    pub(crate) skip: BTreeSet<String>,
    #[serde(deserialize_with = "period")]
    pub(crate) timeout: Option<SignedDuration>,
}

/// Clusters are named by id or by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterFlags {
    /// Saved lists of Services.
    pub services: BTreeMap<String, String>,
    pub contexts: BTreeMap<String, String>,
    pub kubeconfig: Option<String>,
}

/// One reader serves all the scopes of a request.
#[derive(Default)]
pub(crate) struct Reader(pub Mutex<Option<(ClusterFlags, Arc<Kubernetes>)>>);

impl ClusterFlags {
    /// The same flags, for a suggested command.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = String> {
        let services = self.services.iter().map(|(cluster, file)| ("--services", format!("{cluster}={file}")));
        let contexts = self.contexts.iter().map(|(cluster, context)| ("--context", format!("{cluster}={context}")));
        let kubeconfig = self.kubeconfig.iter().map(|file| ("--kubeconfig", file.clone()));
        services.chain(contexts).chain(kubeconfig).flat_map(|(flag, value)| [flag.to_owned(), value])
    }
}
