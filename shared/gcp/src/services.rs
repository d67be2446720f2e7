//! The Google services that unsnag itself uses: Secret Manager, Pub/Sub, and the test of its own permissions.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::Timestamp;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, ErrorKind, with_retries};

use crate::client::Api;
use crate::error::needing;
use crate::location::is_segment;
use crate::{Client, Gcp};

fn checked<'a>(name: &'a str, collection: &str) -> Result<&'a str, CloudError> {
    let segments: Vec<&str> = name.split('/').collect();
    match segments[..] {
        ["projects", _, word, _, ..] if word == collection && segments.iter().all(|it| is_segment(it)) => Ok(name),
        _ => Err(CloudError::new(
            ErrorKind::Permanent,
            format!("it is not written as projects/PROJECT/{collection}/NAME"),
        )),
    }
}

impl Client {
    /// The latest version, unless the name gives one.
    pub async fn secret(&self, name: &str) -> Result<Vec<u8>, CloudError> {
        let version = if checked(name, "secrets")?.contains("/versions/") { "" } else { "/versions/latest" };
        let answer = self.get::<Value>(Api::SecretManager, &format!("{name}{version}:access")).await;
        let answer = answer.map_err(needing("secretmanager.versions.access"))?;
        let data = answer["payload"]["data"].as_str().and_then(|data| BASE64_STANDARD.decode(data).ok());
        data.ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the secret's version has no data"))
    }

    /// Pub/Sub cannot delay a message, so the attribute `due` tells its receiver when to take it.
    pub async fn publish(&self, topic: &str, data: &str, due: Timestamp) -> Result<(), CloudError> {
        let path = format!("{}:publish", checked(topic, "topics")?);
        let body = json!({"messages": [{"data": BASE64_STANDARD.encode(data), "attributes": {"due": due}}]});
        let sent = with_retries(&self.platform.clock, 2, || self.post(Api::PubSub, &path, &body, None)).await;
        sent.map(drop).map_err(needing("pubsub.topics.publish"))
    }
}

impl Gcp {
    /// The rights to change that are lacking, each with its project. It changes nothing.
    pub async fn lacking_rights(&self) -> Result<Vec<String>, CloudError> {
        let changes = crate::permissions().into_iter().filter(|it| it.tier == unsnag_cloud::Tier::Fix);
        let wanted: std::collections::BTreeSet<String> =
            changes.flat_map(|it| Vec::from_iter(it.grants.split(';').map(str::to_owned))).collect();
        let mut lacking = Vec::new();
        for project in &self.projects {
            let path = format!("projects/{project}:testIamPermissions");
            let answer = self.client.post(Api::ResourceManager, &path, &json!({"permissions": wanted}), None).await?;
            let is_held =
                |right: &&String| answer["permissions"].as_array().into_iter().flatten().any(|it| it == *right);
            lacking.extend(wanted.iter().filter(|right| !is_held(right)).map(|right| format!("{right} in {project}")));
        }
        Ok(lacking)
    }
}
