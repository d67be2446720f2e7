//! The ids by which controllers name a cluster. Each is written so that its form tells its type.
//!
//! | Form | What it is |
//! |---|---|
//! | 8 hex digits | The start of GKE's own cluster id, as in node tags |
//! | 16 hex digits | The `ingress-uid` ConfigMap's value |
//! | `k8s1-` and 8 hex digits | The start of that value |
//! | A UUID | The `kube-system` Namespace's UID |
//! | `k8s2-` and 8 characters | A hash of that UID |

use aws_lc_rs::digest::{SHA256, digest};
use uuid::Uuid;

pub(crate) const HASHED_PREFIX: &str = "k8s2-";
/// Each of a cluster's two ids always comes with the form that has one of these.
pub(crate) const PREFIXES: [&str; 2] = ["k8s1-", HASHED_PREFIX];

pub(crate) fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The controller's eight-character hash.
pub(crate) fn hash(text: &str) -> String {
    let bytes = digest(&SHA256, text.as_bytes());
    bytes.as_ref().iter().take(8).filter_map(|byte| char::from_digit(u32::from(byte % 36), 36)).collect()
}

/// The ids that a whole or cut `ingress-uid` gives. Fewer than eight digits identify nothing.
pub(crate) fn of_ingress_uid(uid: &str) -> Vec<String> {
    let start = uid.get(..8).filter(|start| is_hex(start, 8)).map(|start| format!("k8s1-{start}"));
    start.into_iter().chain(is_hex(uid, 16).then(|| uid.to_owned())).collect()
}

pub(crate) fn of_system_namespace(uid: &str) -> Vec<String> {
    let whole = is_system_namespace(uid).then(|| uid.to_owned());
    whole.into_iter().chain([format!("{HASHED_PREFIX}{}", hash(uid))]).collect()
}

pub(crate) fn is_system_namespace(id: &str) -> bool {
    id.len() == 36 && Uuid::try_parse(id).is_ok()
}

/// Whether it is one of the ids that the cluster's controllers chose, as against GKE's own.
pub(crate) fn is_controllers(id: &str) -> bool {
    is_hex(id, 16) || is_system_namespace(id) || id.starts_with("k8s1-") || id.starts_with(HASHED_PREFIX)
}

/// A GKE cluster, as a node tag or a label names it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeId {
    /// The first eight digits of its id.
    pub digits: String,
    /// Perhaps cut short.
    pub cluster_name: String,
}

impl NodeId {
    pub(crate) fn of_tag(tag: &str) -> Option<Self> {
        let (name, digits) =
            tag.strip_prefix("gke-").or(tag.strip_prefix("gk3-"))?.strip_suffix("-node")?.rsplit_once('-')?;
        is_hex(digits, 8).then(|| Self { digits: digits.to_owned(), cluster_name: name.to_owned() })
    }
}

/// Two Ingresses with long names can share a first-generation proxy, but a certificate's name holds the hash of one.
pub(crate) fn may_be_certificate_of(certificate: &str, ingress: &str) -> bool {
    const LONGEST: usize = 62;
    let Some((hashes, uid)) = certificate.strip_prefix("k8s-ssl-").and_then(|rest| rest.split_once("--")) else {
        return true;
    };
    let name = format!("{}--{uid}", ingress.replace('/', "-"));
    let name =
        name.get(..LONGEST).filter(|_| name.len() > LONGEST).map_or_else(|| name.clone(), |cut| format!("{cut}0"));
    let hash = digest(&SHA256, name.as_bytes());
    hashes.starts_with(&String::from_iter(hash.as_ref()[..8].iter().map(|byte| format!("{byte:02x}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_controllers() {
        assert_eq!(hash("9d1b6e42-0c7f-4b53-a8e9-3f25c4d7106b"), "iqvrbh6q");
        assert_eq!(hash("iqvrbh6q;shop;web"), "n8lxgkt3");
        assert_eq!(hash("9d1b6e42-0c7f-4b53-a8e9-3f25c4d7106b;shop;web"), "el5nzdue");
    }

    #[test]
    fn only_gkes_own_node_tags_name_a_cluster() {
        let id = NodeId::of_tag("gke-shop-ci-1a2b3c4d-node").unwrap();
        assert_eq!((id.digits.as_str(), id.cluster_name.as_str()), ("1a2b3c4d", "shop-ci"));
        for tag in ["shop-1a2b3c4d-node", "gke-shop-node", "gke-shop-1a2b3c4-node", "gke-shop-1a2b3c4d-nodes"] {
            assert_eq!(NodeId::of_tag(tag), None, "{tag}");
        }
    }
}
