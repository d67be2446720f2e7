//! Kubernetes objects and Helm releases whose deletion hangs, and what to do about each.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::grammar::compile;

static NAME: LazyLock<Regex> = LazyLock::new(|| compile("^[a-z0-9][a-z0-9.-]{0,252}$"));

#[derive(Clone, Debug, PartialEq)]
pub struct KubernetesObject {
    pub kind: KubernetesKind,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KubernetesKind {
    Namespace,
    Service,
    Ingress,
    VolumeClaim,
    HelmRelease,
    Other,
}

impl KubernetesKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Namespace => "namespace",
            Self::Service => "service",
            Self::Ingress => "ingress",
            Self::VolumeClaim => "persistentvolumeclaim",
            Self::HelmRelease => "helm-release",
            Self::Other => "kubernetes-object",
        }
    }

    pub(super) fn named(word: &str) -> Self {
        match word.replace(['_', ' '], "").to_ascii_lowercase().as_str() {
            "namespace" => Self::Namespace,
            "service" => Self::Service,
            "ingress" => Self::Ingress,
            "persistentvolumeclaim" => Self::VolumeClaim,
            "release" => Self::HelmRelease,
            _ => Self::Other,
        }
    }
}

impl KubernetesObject {
    /// `id` is `NAME` or `NAMESPACE/NAME`. What Kubernetes would not take for a name is left out.
    pub(super) fn new(kind: KubernetesKind, id: Option<&str>) -> Self {
        let id = id.unwrap_or_default();
        let (namespace, name) = id.split_once('/').unwrap_or(("", id));
        let valid = |name: &str| NAME.is_match(name).then(|| name.to_owned());
        Self { kind, namespace: valid(namespace), name: valid(name) }
    }

    /// Nothing for a resource of any other provider.
    pub(super) fn of_terraform(kind: &str, id: Option<&str>) -> Option<Self> {
        let ("kubernetes" | "kubectl" | "helm", noun) = kind.split_once('_')? else { return None };
        Some(Self::new(KubernetesKind::named(noun.trim_end_matches("_v1")), id))
    }

    pub fn may_have_a_load_balancer(&self) -> bool {
        !matches!(self.kind, KubernetesKind::VolumeClaim | KubernetesKind::Other)
    }

    pub fn usual_cause(&self) -> &'static str {
        match self.kind {
            KubernetesKind::Namespace => {
                "An object in it has a finalizer that no controller is left to remove, most often a LoadBalancer \
                 Service or an Ingress whose controller or nodes were deleted first."
            }
            KubernetesKind::Service | KubernetesKind::Ingress => {
                "Its finalizer waits for a controller to delete the load balancer, and that controller has gone, has \
                 lost its permissions, or is refused by the cloud."
            }
            KubernetesKind::VolumeClaim => {
                "A pod still mounts it, so its finalizer kubernetes.io/pvc-protection stays."
            }
            KubernetesKind::HelmRelease => {
                "One of its objects has a finalizer that no controller is left to remove, most often a LoadBalancer \
                 Service or an Ingress. A hook that has no node to run on hangs in the same way."
            }
            KubernetesKind::Other => "It has a finalizer that no controller is left to remove.",
        }
    }

    /// The commands that show what it waits for, as words. None changes anything.
    pub fn next_commands(&self) -> Vec<Vec<String>> {
        const COLUMNS: &str = "custom-columns=KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name,\
                               DELETED:.metadata.deletionTimestamp,FINALIZERS:.metadata.finalizers";
        fn within(namespace: Option<&str>) -> Vec<&str> {
            namespace.map_or(vec!["--all-namespaces"], |namespace| vec!["--namespace", namespace])
        }
        let finalizers =
            |kinds, namespace| [vec!["kubectl", "get", kinds], within(namespace), vec!["-o", COLUMNS]].concat();
        let (namespace, name) = (self.namespace.as_deref(), self.name.as_deref());
        let usual = "service,ingress,persistentvolumeclaim";
        let commands = match (self.kind, namespace, name) {
            (KubernetesKind::Namespace, _, Some(name)) => {
                vec![vec!["kubectl", "describe", "namespace", name], finalizers(usual, Some(name))]
            }
            (KubernetesKind::HelmRelease, ..) => {
                vec![vec!["helm", "list", "--all-namespaces", "--uninstalling"], finalizers(usual, namespace)]
            }
            (KubernetesKind::Namespace | KubernetesKind::Other, ..) => vec![finalizers(usual, namespace)],
            (kind, Some(namespace), Some(name)) => {
                vec![vec!["kubectl", "describe", kind.word(), name, "--namespace", namespace]]
            }
            (kind, ..) => vec![finalizers(kind.word(), namespace)],
        };
        commands.into_iter().map(|words| words.into_iter().map(str::to_owned).collect()).collect()
    }
}

impl fmt::Display for KubernetesObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/", self.kind.word())?;
        self.namespace.iter().try_for_each(|namespace| write!(f, "{namespace}/"))?;
        f.write_str(self.name.as_deref().unwrap_or_default())
    }
}
