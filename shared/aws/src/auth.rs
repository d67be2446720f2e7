//! Signs in to an account.

use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::OnceCell;
use unsnag_aws_auth::{Session, Settings};
use unsnag_cloud::dns::ZoneCache;
use unsnag_cloud::{CloudError, Environment, ErrorKind, Platform};
use unsnag_provider::SignIns;

use crate::place::is_account;
use crate::wire::{Api, Client, Identity};
use crate::{AccountRegion, CLOUD};

/// What the regions of one account share in a run.
pub(crate) struct SignedIn {
    /// In the region that signed in first.
    pub client: Client,
    pub caller: Caller,
    pub zones: Arc<ZoneCache>,
    /// The accounts of its organisation.
    pub members: OnceCell<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Caller {
    pub account: String,
    pub arn: String,
}

impl SignedIn {
    /// Asks whose the credentials are, since a cluster's absence from the wrong account would prove nothing.
    pub(crate) async fn to(
        place: &AccountRegion,
        platform: &Platform,
        sign_ins: &SignIns,
    ) -> Result<Arc<Self>, CloudError> {
        let (region, profile) = (place.region(), &place.profile);
        // The home of a global API tells the partitions apart.
        let settings = vec![profile.clone(), Some(Api::Iam.home(region).to_owned())];
        let role = place.role.as_ref().map(|role| [Some(role.arn.clone()), role.external_id.clone()]);
        let with_role = [&settings[..], &role.unwrap_or_default()].concat();
        let sign_in = async {
            let own = async { Session::of_scope(platform, region, profile.as_deref()).await.map(Arc::new) };
            let mut session = sign_ins.get(CLOUD, settings, own).await?;
            if let Some(role) = &place.role {
                session = Arc::new(session.assuming(platform, region, role).await?);
            }
            let client = Client::new(platform, region, Identity::new(session, region)?, None);
            let caller = client.read(&Api::Sts.ask("GetCallerIdentity")).await?;
            Ok(Arc::new(Self { client, caller, zones: Arc::default(), members: OnceCell::new() }))
        };
        let signed_in: Arc<Self> = sign_ins.get(CLOUD, with_role, Box::pin(sign_in)).await?;
        let account = &signed_in.caller.account;
        if !is_account(account) || place.account().is_some_and(|named| named != account) {
            let why = format!("the AWS credentials are of account {account}, and the scope is {}", place.root());
            return Err(
                CloudError::new(ErrorKind::Credentials, why).with_hint("Give the scope its profile or its role")
            );
        }
        Ok(signed_in)
    }

    pub(crate) fn partition(&self) -> &str {
        self.caller.arn.split(':').nth(1).unwrap_or("aws")
    }

    pub(crate) fn client_in(&self, region: &str) -> Result<Client, CloudError> {
        let identity = Identity::new(Arc::clone(&self.client.identity.session), region)?;
        Ok(Client::new(&self.client.platform, region, identity, Some(&self.client)))
    }
}

/// The region of the variables, or else of the profile.
pub(crate) async fn usual_region(environment: &Environment, profile: Option<&str>) -> Option<String> {
    let of_variables = environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION"));
    match of_variables {
        Some(region) => Some(region.to_owned()),
        None => Settings::read(environment, profile).await.ok()?.region().map(str::to_owned),
    }
}
