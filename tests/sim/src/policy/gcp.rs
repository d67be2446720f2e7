//! Google's role bindings. One on a resource holds for all below it.

use serde::Deserialize;

use super::{Access, Cloud, Grant, Rule};

/// Of each role, the permissions that a simulated call can need.
const PREDEFINED: [(&str, &str); 9] = [
    ("roles/container.clusterViewer", "container.clusters.connect container.clusters.get container.clusters.list"),
    ("roles/iam.serviceAccountTokenCreator", "iam.serviceAccounts.getAccessToken iam.serviceAccounts.getOpenIdToken"),
    ("roles/iam.workloadIdentityUser", "iam.serviceAccounts.getAccessToken iam.serviceAccounts.getOpenIdToken"),
    ("roles/pubsub.publisher", "pubsub.topics.publish"),
    ("roles/run.invoker", "run.routes.invoke"),
    ("roles/secretmanager.secretAccessor", "secretmanager.versions.access"),
    ("roles/storage.objectCreator", "storage.objects.create"),
    (
        "roles/storage.objectUser",
        "storage.objects.create storage.objects.delete storage.objects.get storage.objects.list",
    ),
    ("roles/storage.objectViewer", "storage.objects.get storage.objects.list"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Binding {
    resource: String,
    /// Without it, everybody.
    member: Option<String>,
    /// A predefined role.
    role: Option<String>,
    /// Those of a custom role.
    #[serde(default)]
    permissions: Vec<String>,
}

pub(super) fn rules(binding: &Binding) -> Result<Vec<Rule>, String> {
    let mut granted = Vec::from_iter(binding.permissions.iter().map(|it| (it.as_str(), it.as_str())));
    if let Some(role) = &binding.role {
        let known = PREDEFINED.into_iter().find(|(name, _)| name == role);
        granted.push(known.ok_or_else(|| format!("the role {role} is not simulated"))?);
    }
    let rule = |(name, permissions): (&str, &str)| {
        let (member, resource, permissions) =
            (binding.member.clone(), binding.resource.clone(), permissions.to_owned());
        let principal = member.clone().unwrap_or_default();
        let grant = Grant { principal, permission: name.into(), limits: resource.clone() };
        Rule::allowing(Cloud::Gcp, grant, move |access: &Access| {
            member.as_ref().is_none_or(|member| *member == access.principal)
                && permissions.split(' ').any(|permission| permission == access.permission)
                && (access
                    .resource
                    .strip_prefix(&resource)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                    || access.variable("ancestors").is_some_and(|all| all.split(' ').any(|it| it == resource)))
        })
    };
    Ok(granted.into_iter().map(rule).collect())
}
