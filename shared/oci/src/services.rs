//! The OCI services that unsnag itself uses: Vault and Notifications.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use reqwest::Method;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::OnceCell;
use unsnag_cloud::{CloudError, ErrorKind, Platform};

use crate::client::{Conditions, Route};
use crate::endpoint::Service;
use crate::error::needing;
use crate::{Client, Credentials};

/// Signs in on first use, as the `oci` command or the function would.
pub struct OwnServices {
    platform: Platform,
    region: Option<String>,
    profile: Option<String>,
    client: OnceCell<Client>,
}

impl OwnServices {
    /// Without a region, that of the credentials is used.
    pub fn new(platform: &Platform, region: Option<String>, profile: Option<String>) -> Self {
        Self { platform: platform.clone(), region, profile, client: OnceCell::new() }
    }

    /// In the region that the OCID spells out. One that has only a short code, such as `iad`, gets the usual region.
    pub fn near(platform: &Platform, id: &str) -> Self {
        Self::new(platform, id.split('.').nth(3).filter(|region| region.contains('-')).map(str::to_owned), None)
    }

    pub(crate) async fn client(&self) -> Result<&Client, CloudError> {
        let sign_in = || async {
            let credentials = Arc::new(Credentials::own(&self.platform, self.profile.as_deref()).await?);
            let region = self.region.as_deref().or(credentials.default_region());
            let region =
                region.ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the OCI profile has no region"))?;
            Client::new(&self.platform, Arc::clone(&credentials), region)
        };
        self.client.get_or_try_init(sign_in).await
    }

    pub async fn secret(&self, id: &str) -> Result<Vec<u8>, CloudError> {
        let route = Route::new(Service::Secrets, "secretbundles").join(id);
        let bundle: Value = self.client().await?.get(&route).await.map_err(needing("read secret-bundles"))?;
        let content = bundle["secretBundleContent"]["content"].as_str().and_then(|it| BASE64_STANDARD.decode(it).ok());
        content.ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the secret's bundle has no content"))
    }

    pub async fn topic_name(&self, topic: &str) -> Result<String, CloudError> {
        let route = Route::new(Service::Notifications, "topics").join(topic);
        let topic: Value = self.client().await?.get(&route).await.map_err(needing("use ons-topics"))?;
        Ok(topic["name"].as_str().unwrap_or_default().to_owned())
    }

    pub async fn publish(&self, topic: &str, title: &str, body: &str) -> Result<(), CloudError> {
        let route = Route::new(Service::Notifications, "topics").join(topic).join("messages");
        let (client, message) = (self.client().await?, json!({"title": title, "body": body}));
        let sent = client.change(Method::POST, &route, Some(&message), Conditions::default()).await;
        sent.map(drop).map_err(needing("use ons-topics"))
    }
}
