//! Which Services and Ingresses live in a cluster. See `docs/kubernetes.md`.
//!
//! It knows no cloud: each cloud says how its clusters are reached by implementing [`Access`].
//!
//! # Guarantees
//! Only `GET` is ever sent to a cluster. A list is complete and is that cluster's own, or it is not given at all.

mod access;
mod api;
mod declared;
mod identity;
mod kubeconfig;
mod listing;
mod plugin;
mod proxy;
mod reader;
mod saved;
mod settings;
#[cfg(test)]
mod tests;

pub use access::{Access, Endpoint, Extras, Target};
pub use listing::NamingIds;
pub use reader::{Kubernetes, Reading};
pub use settings::Settings;

use unsnag_cloud::{CloudError, ErrorKind};

/// A failure that trying again will not mend.
fn problem(message: impl Into<String>, hint: impl Into<String>) -> CloudError {
    CloudError::new(ErrorKind::Permanent, message).with_hint(hint)
}
