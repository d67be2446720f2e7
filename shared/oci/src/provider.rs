//! OCI as a provider: a scope is a compartment with all below it, in one region or several.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{Cloud, CloudError, Decoded, Platform};
use unsnag_core::{Inventory, Remedy};
use unsnag_provider::{
    ALL_REGIONS, Bucket, BucketUrl, Connection, Context, DesiredState, Discovery, Error, Event, Overlap, Provider,
    Rights, ScopeOptions, ScopeSpec, Topic,
};
use unsnag_terraform::IdGrammar;
use uuid::Uuid;

use crate::auth::is_set_up;
use crate::error::needing;
use crate::kinds::{is_compartment, is_traced, region_of};
use crate::{CLOUD, Client, Credentials, DesiredResources, ListenerSpec, Oci, OwnServices, SignIn, bucket, events};

const TEST_EVENT: &str = "com.oraclecloud.unsnag.test";

pub struct OciProvider;

#[async_trait]
impl Provider for OciProvider {
    fn name(&self) -> &'static str {
        CLOUD
    }

    fn ids(&self) -> Option<&'static dyn IdGrammar> {
        Some(&crate::ids::Ocids)
    }

    fn grants_assumption(&self) -> &'static str {
        "oci-grants"
    }

    fn scope(&self, root: &str, options: &ScopeOptions) -> Result<ScopeSpec, String> {
        let root = root.trim().to_ascii_lowercase();
        if !is_compartment(&root) {
            return Err(format!("{root:?} is not the OCID of a compartment or a tenancy"));
        }
        sign_in_method(options)?;
        let (regions, profile, auth) = (tidied(&options.regions), options.profile.clone(), options.auth.clone());
        let exclude = tidied(&options.exclude);
        if let Some(entry) = exclude.iter().find(|entry| entry.split('-').count() < 3 || entry.contains('.')) {
            return Err(format!(
                "`exclude` takes regions like us-ashburn-1, and {entry:?} is none. To spare a compartment, give it a [[scope]] in report mode"
            ));
        }
        let options = ScopeOptions { regions, profile, auth, exclude, ..ScopeOptions::default() };
        Ok(ScopeSpec { cloud: CLOUD, root, options })
    }

    fn with_flags(&self, scope: &ScopeSpec, flags: &ScopeOptions) -> ScopeSpec {
        let mut scope = scope.clone();
        if !flags.regions.is_empty() {
            scope.options.regions = tidied(&flags.regions);
        }
        if flags.profile.is_some() {
            (scope.options.profile, scope.options.auth) = (flags.profile.clone(), None);
        }
        scope
    }

    fn needs_discovery(&self, scope: &ScopeSpec) -> bool {
        scope.options.regions.iter().any(|region| region == ALL_REGIONS)
    }

    async fn discover(&self, scope: &ScopeSpec, _: Option<&str>, context: &Context<'_>) -> Result<Discovery, Error> {
        let mut discovery = Discovery::default();
        let named = scope.options.regions.iter().find(|region| *region != ALL_REGIONS);
        let subscribed = open(scope, named.map(String::as_str), context).await?.subscribed_regions().await;
        for region in tidied(&subscribed.map_err(needing("inspect tenancies"))?) {
            if !discovery.excludes(scope, &[&region]) {
                let options = ScopeOptions { regions: vec![region], exclude: Vec::new(), ..scope.options.clone() };
                discovery.scopes.push(ScopeSpec { options, ..scope.clone() });
            }
        }
        Ok(discovery)
    }

    async fn usual_scope(&self, flags: &ScopeOptions, context: &Context<'_>) -> Result<Option<ScopeSpec>, Error> {
        match credentials(flags, context).await {
            Ok(credentials) => self.scope(&credentials.tenancy, flags).map(Some).map_err(Error::Setup),
            // A profile that the flag names may be another cloud's.
            Err(error) if flags.profile.is_none() && is_set_up(&context.platform.environment) => Err(error),
            Err(_) => Ok(None),
        }
    }

    fn decode(&self, record: &Value) -> Option<Decoded<Event>> {
        events::decode(record)
    }

    /// Only a listing says which compartments are below another.
    fn may_cover(&self, _: &ScopeSpec, _: &str) -> bool {
        true
    }

    fn is_traced(&self, id: &str) -> bool {
        is_traced(id)
    }

    fn region_of<'a>(&self, id: &'a str) -> Option<&'a str> {
        region_of(id)
    }

    async fn locate(
        &self,
        id: &str,
        flags: &ScopeOptions,
        _: &[ScopeSpec],
        context: &Context<'_>,
    ) -> Result<Option<ScopeSpec>, Error> {
        let credentials = credentials(flags, context).await?;
        let region = region_of(id)
            .or(flags.regions.iter().map(String::as_str).find(|it| *it != ALL_REGIONS))
            .or(credentials.default_region());
        let region = region.ok_or_else(no_region)?.to_owned();
        let compartment = Client::new(context.platform, credentials, &region)?.compartment_of(id).await?;
        let options = ScopeOptions { regions: vec![region], ..flags.clone() };
        compartment.map(|root| self.scope(&root, &options)).transpose().map_err(Error::Setup)
    }

    async fn connect(&self, scope: &ScopeSpec, context: &Context<'_>) -> Result<Vec<Arc<dyn Connection>>, Error> {
        let mut connections: Vec<Arc<dyn Connection>> = Vec::new();
        for region in scope.regions() {
            let oci = open(scope, region.as_deref(), context).await?;
            connections.push(Arc::new(oci));
        }
        Ok(connections)
    }

    fn check_listener(&self, attributes: &Map<String, Value>) -> Result<(), String> {
        ListenerSpec::from_attributes(attributes, false).map(drop)
    }

    async fn secret(&self, platform: &Platform, name: &str) -> Result<Vec<u8>, CloudError> {
        OwnServices::near(platform, name).secret(name).await
    }

    async fn bucket(&self, platform: &Platform, url: &BucketUrl) -> Result<Bucket, String> {
        let services = OwnServices::new(platform, url.region.clone(), url.profile.clone());
        Ok(Bucket::Plain(Box::new(bucket::Bucket::new(services, &url.namespace, &url.name, &url.path))))
    }

    fn topic(&self, platform: &Platform, id: &str) -> Option<Result<Arc<dyn Topic>, CloudError>> {
        id.starts_with("ocid1.onstopic.").then(|| {
            let topic = Notifications { services: OwnServices::near(platform, id), id: id.to_owned() };
            Ok(Arc::new(topic) as Arc<dyn Topic>)
        })
    }

    fn test_event_id(&self, record: &Value) -> Option<Uuid> {
        record["data"]["resourceId"].as_str().filter(|_| record["eventType"] == TEST_EVENT)?.parse().ok()
    }
}

fn no_region() -> Error {
    Error::Setup("no OCI region is known; pass --region, or set one in the profile".to_owned())
}

fn tidied(regions: &[String]) -> Vec<String> {
    BTreeSet::from_iter(regions.iter().map(|region| region.trim().to_ascii_lowercase())).into_iter().collect()
}

fn sign_in_method(options: &ScopeOptions) -> Result<Option<SignIn>, String> {
    let method = options.auth.as_ref().map(|word| SignIn::deserialize(Value::from(word.trim().to_lowercase())));
    method.transpose().map_err(|error| format!("`auth`: {error}"))
}

async fn credentials(options: &ScopeOptions, context: &Context<'_>) -> Result<Arc<Credentials>, Error> {
    let method = sign_in_method(options).map_err(Error::Setup)?;
    let load = async { Credentials::load(context.platform, method, options.profile.as_deref()).await.map(Arc::new) };
    Ok(context.sign_ins.get(CLOUD, vec![options.profile.clone(), options.auth.clone()], load).await?)
}

/// With no region, in the profile's.
async fn open(scope: &ScopeSpec, region: Option<&str>, context: &Context<'_>) -> Result<Oci, Error> {
    let credentials = credentials(&scope.options, context).await?;
    let region = region.or(credentials.default_region()).ok_or_else(no_region)?.to_owned();
    let (client, desired) = (Client::new(context.platform, credentials, &region)?, &context.desired);
    let arguments = [arguments(&scope.options, desired), context.arguments.clone()].concat();
    Ok(Oci::new(client, &scope.root, desired_state(desired)?, Arc::clone(&context.kubernetes), arguments))
}

fn desired_state(desired: &DesiredState<'_>) -> Result<DesiredResources, Error> {
    let mut desired_state = DesiredResources::default();
    for attributes in &desired.configured_listeners {
        desired_state.want_listener(ListenerSpec::from_attributes(attributes, false).map_err(Error::Setup)?);
    }
    for (name, document) in desired.terraform {
        desired_state.learn_from(document).map_err(|why| Error::Setup(format!("{name}: {why}")))?;
    }
    for attributes in desired.listeners {
        desired_state.want_listener(ListenerSpec::from_attributes(attributes, true).map_err(Error::Usage)?);
    }
    desired_state.security_lists.extend(desired.security_lists.clone());
    desired_state.successors.extend(desired.successors.clone());
    Ok(desired_state)
}

/// The flags that give a suggested command the same profile and desired state.
fn arguments(options: &ScopeOptions, desired: &DesiredState<'_>) -> Vec<String> {
    let profile = options.profile.iter().map(|profile| ("--profile", profile.clone()));
    let lists = desired.security_lists.iter();
    let lists = lists.map(|(subnet, lists)| ("--security-lists", format!("{subnet}={}", lists.join(","))));
    let successors = desired.successors.iter().map(|(old, new)| ("--successor", format!("{old}={new}")));
    profile.chain(lists).chain(successors).flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
}

struct Notifications {
    services: OwnServices,
    id: String,
}

#[async_trait]
impl Topic for Notifications {
    async fn publish(&self, title: &str, body: &str, _: Timestamp) -> Result<(), CloudError> {
        self.services.publish(&self.id, title, body).await
    }

    async fn name(&self) -> Result<Option<String>, CloudError> {
        self.services.topic_name(&self.id).await.map(Some)
    }

    fn test_event(&self, id: Uuid, now: Timestamp) -> Value {
        json!({"eventType": TEST_EVENT, "eventTime": now, "data": {"resourceId": id.to_string()}})
    }
}

#[async_trait]
impl Connection for Oci {
    async fn covers(&self, origin: &str) -> Result<bool, CloudError> {
        self.contains(origin).await
    }

    async fn has(&self, id: &str) -> Result<bool, CloudError> {
        self.shows(id).await
    }

    async fn overlap(&self, other: &ScopeSpec, context: &Context<'_>) -> Overlap {
        let scope = self.scope();
        if !other.reaches(scope.region.as_deref()) {
            return Overlap::None;
        }
        match (self.contains(&other.root).await, open(other, scope.region.as_deref(), context).await) {
            (_, Ok(other)) if other.scope().account != scope.account => Overlap::None,
            (Ok(true), Ok(other)) => Overlap::Inside(other.compartments().await.ok().cloned()),
            (Ok(false), Ok(other)) if matches!(other.contains(&scope.root).await, Ok(false)) => Overlap::None,
            (Ok(false), _) => Overlap::Around,
            _ => Overlap::Inside(None),
        }
    }

    async fn regions(&self) -> Result<Vec<String>, CloudError> {
        self.subscribed_regions().await
    }

    fn desired_resources(&self) -> Vec<String> {
        self.listener_hosts().map(str::to_owned).collect()
    }

    async fn operation(&self, id: &str) -> Result<Option<(String, Option<String>)>, CloudError> {
        self.work_request(id).await
    }

    async fn rights_to_delete(&self, _: &[&Remedy]) -> Result<Rights, CloudError> {
        Ok(Rights { lacking: Vec::new(), checked: "not checked: OCI cannot test them without using them".to_owned() })
    }

    async fn evidence(&self, _: &Inventory, _: &[&Remedy]) -> Vec<Evidence> {
        self.check_assumptions().await
    }
}
