//! What the operator says about reaching clusters.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use unsnag_cloud::Platform;

/// Clusters are named by id or by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// By cluster, a file that holds the output of `kubectl get svc -A -o json`.
    pub services: BTreeMap<String, PathBuf>,
    /// By cluster, the kubeconfig context that reaches it.
    pub contexts: BTreeMap<String, String>,
    /// Instead of `KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// The clusters whose API servers are not to be asked; `*` is all of them.
    pub skip: BTreeSet<String>,
    /// For one call to an API server, and for a credential plugin.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            services: Default::default(),
            contexts: Default::default(),
            kubeconfig: None,
            skip: Default::default(),
            timeout: Platform::CALL_TIMEOUT,
        }
    }
}
