//! Finds the Kubernetes objects and Helm releases whose deletion hangs.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::failure::{FailedDeletion, Subject, Symptom};
use super::kubernetes::{KubernetesKind, KubernetesObject};
use super::message::Messages;
use crate::grammar::compile;

static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        "uninstallationcompletedwith|failedtodeleterelease|(?:error|failed)uninstallingrelease|finalizersremaining|\
         laststate:terminating|conditionon(?:namespaces|services|ingresses|persistentvolumeclaims)/|\
         (?:service|ingress|persistentvolumeclaim)\\([a-z0-9./-]{1,320}\\)stillexists",
    )
});
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?i-u)(namespace|service|ingress|persistent ?volume ?claim|release)(?:e?s/| \(|: )([a-z0-9][a-z0-9./-]*)")
});

/// What Helm, kubectl and Terraform's providers say within `fresh`.
pub(super) fn find(messages: &Messages<'_>, fresh: Range<usize>) -> Vec<FailedDeletion> {
    let text = messages.text;
    let phrases = PHRASE.find_iter(&text.squeezed).filter(|phrase| fresh.contains(&phrase.start()));
    let mut seen = HashSet::new();
    let read = |phrase: regex::Match<'_>| {
        let message = messages.around(phrase.range());
        let rest = text.readable(phrase.start()..message.range.end.min(phrase.end() + 320));
        let named = NAMED.captures(rest.split('\r').next().unwrap_or_default());
        let object = match phrase.as_str() {
            "finalizersremaining" => KubernetesObject::new(KubernetesKind::Namespace, None),
            // OCI's resources are TERMINATING, and only a namespace is Terminating.
            "laststate:terminating" if rest.contains("Terminating") => {
                KubernetesObject::new(KubernetesKind::Namespace, None)
            }
            "laststate:terminating" => return None,
            words if words.contains("release") || words.contains("uninstall") => {
                let name = named.as_ref().filter(|it| &it[1] == "release").map(|it| &it[2]);
                KubernetesObject::new(KubernetesKind::HelmRelease, name)
            }
            _ => named.map(|it| KubernetesObject::new(KubernetesKind::named(&it[1]), Some(&it[2])))?,
        };
        // Quoting is dear, and a retry loop repeats itself.
        seen.insert(object.to_string()).then_some(())?;
        let symptom = if phrase.as_str().ends_with("stillexists") {
            Symptom::TimedOut
        } else {
            Symptom::of_error(message.squeezed())
        };
        Some(FailedDeletion::new(Subject::Kubernetes(object), symptom, message.quote()))
    };
    phrases.filter_map(read).collect()
}
