//! Google Cloud as a provider: a scope is a project, with the service projects that use its networks.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::{Value, json};
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{Cloud, CloudError, Decoded, Platform, describe_error};
use unsnag_core::{Inventory, Remedy, ResourceId};
use unsnag_provider::{
    ALL_REGIONS, Bucket, BucketUrl, Connection, Context, Discovery, Error, Event, Overlap, Provider, Rights,
    ScopeOptions, ScopeSpec, Topic,
};
use unsnag_terraform::IdGrammar;
use uuid::Uuid;

use crate::auth::usual_project;
use crate::discovery::Directory;
use crate::{
    CLOUD, Client, Credentials, Gcp, bucket, discovery, events, is_traced, project_id, project_of, resource_id,
};

const TEST_METHOD: &str = "unsnag.test";

pub struct GcpProvider;

async fn credentials(context: &Context<'_>) -> Result<Arc<Credentials>, CloudError> {
    context.sign_ins.get(CLOUD, Vec::new(), async { Credentials::find(context.platform) }).await
}

fn own_client(platform: &Platform) -> Result<Client, CloudError> {
    Client::new(platform, Credentials::find(platform)?)
}

#[async_trait]
impl Provider for GcpProvider {
    fn name(&self) -> &'static str {
        CLOUD
    }

    fn ids(&self) -> Option<&'static dyn IdGrammar> {
        Some(&crate::ids::Paths)
    }

    fn grants_assumption(&self) -> &'static str {
        "gcp-grants"
    }

    fn scope(&self, root: &str, options: &ScopeOptions) -> Result<ScopeSpec, String> {
        if let Some(root) = discovery::container(root) {
            if !options.service_projects.is_empty() {
                return Err(format!("the service projects below {root} are found, and need not be named"));
            }
            let exclude = options.exclude.iter().map(|entry| discovery::excluded(entry)).collect::<Result<_, _>>()?;
            return Ok(ScopeSpec { cloud: CLOUD, root, options: ScopeOptions { exclude, ..ScopeOptions::default() } });
        }
        let others: BTreeSet<_> = options.service_projects.iter().map(|id| project_id(id)).collect::<Result<_, _>>()?;
        let options = ScopeOptions { service_projects: Vec::from_iter(others), ..ScopeOptions::default() };
        Ok(ScopeSpec { cloud: CLOUD, root: project_id(root)?, options })
    }

    /// The flags' service projects count as well as its own.
    fn with_flags(&self, scope: &ScopeSpec, flags: &ScopeOptions) -> ScopeSpec {
        let service_projects = [&scope.options.service_projects[..], &flags.service_projects].concat();
        let widened = self.scope(&scope.root, &ScopeOptions { service_projects, ..scope.options.clone() });
        widened.unwrap_or_else(|_| scope.clone())
    }

    fn needs_discovery(&self, scope: &ScopeSpec) -> bool {
        discovery::container(&scope.root).is_some()
    }

    async fn discover(
        &self,
        scope: &ScopeSpec,
        around: Option<&str>,
        context: &Context<'_>,
    ) -> Result<Discovery, Error> {
        let (platform, credentials) = (context.platform, credentials(context).await?);
        let client = async { Client::new(platform, Arc::clone(&credentials)).map(Arc::new) };
        let client = context.sign_ins.get(CLOUD, Vec::new(), client).await?;
        Ok(Directory { platform, credentials, client, scope }.discover(around).await?)
    }

    async fn usual_scope(&self, _: &ScopeOptions, context: &Context<'_>) -> Result<Option<ScopeSpec>, Error> {
        let project = usual_project(context.platform).await.filter(|it| !it.trim().is_empty());
        project.map(|it| self.scope(&it, &ScopeOptions::default())).transpose().map_err(Error::Setup)
    }

    /// A project is read in all regions, so it cannot be narrowed to some.
    fn is_in(&self, _: &ScopeSpec, regions: &[String]) -> bool {
        regions.is_empty() || regions.iter().any(|it| it.trim().eq_ignore_ascii_case(ALL_REGIONS))
    }

    fn decode(&self, record: &Value) -> Option<Decoded<Event>> {
        events::decode(record)
    }

    fn may_cover(&self, scope: &ScopeSpec, origin: &str) -> bool {
        scope.members().any(|project| project == origin)
    }

    fn is_traced(&self, id: &str) -> bool {
        is_traced(id)
    }

    fn resource_id(&self, written: &str) -> Option<ResourceId> {
        resource_id(written)
    }

    fn root_of(&self, id: &str) -> Option<String> {
        Some(id.strip_prefix("projects/")?.split('/').next()?.to_owned())
    }

    async fn locate(
        &self,
        id: &str,
        _: &ScopeOptions,
        _: &[ScopeSpec],
        _: &Context<'_>,
    ) -> Result<Option<ScopeSpec>, Error> {
        project_of(id).map(|project| self.scope(&project, &ScopeOptions::default()).map_err(Error::Usage)).transpose()
    }

    async fn connect(&self, scope: &ScopeSpec, context: &Context<'_>) -> Result<Vec<Arc<dyn Connection>>, Error> {
        let credentials = credentials(context).await?;
        let others = &scope.options.service_projects;
        let mut arguments = vec!["--gcp".to_owned(), scope.root.clone()];
        arguments.extend(others.iter().flat_map(|id| ["--service-project".to_owned(), id.clone()]));
        arguments.extend_from_slice(&context.arguments);
        let client = Client::new(context.platform, credentials)?;
        Ok(vec![Arc::new(Gcp::new(client, &scope.root, others, Arc::clone(&context.kubernetes), arguments))])
    }

    async fn secret(&self, platform: &Platform, name: &str) -> Result<Vec<u8>, CloudError> {
        own_client(platform)?.secret(name).await
    }

    async fn bucket(&self, platform: &Platform, url: &BucketUrl) -> Result<Bucket, String> {
        let builder = bucket(platform, &url.name).await.map_err(|error| error.to_string())?;
        let store = builder.with_retry(BucketUrl::retries()).build().map_err(|error| describe_error(&error))?;
        Ok(Bucket::Streamed(Arc::new(store)))
    }

    fn topic(&self, platform: &Platform, id: &str) -> Option<Result<Arc<dyn Topic>, CloudError>> {
        let topic = |client| -> Arc<dyn Topic> { Arc::new(PubSub { client, topic: id.to_owned() }) };
        id.starts_with("projects/").then(|| own_client(platform).map(topic))
    }

    fn test_event_id(&self, record: &Value) -> Option<Uuid> {
        let payload = Some(&record["protoPayload"]).filter(|payload| payload["methodName"] == TEST_METHOD)?;
        payload["resourceName"].as_str()?.parse().ok()
    }
}

struct PubSub {
    client: Client,
    topic: String,
}

#[async_trait]
impl Topic for PubSub {
    async fn publish(&self, _: &str, body: &str, due: Timestamp) -> Result<(), CloudError> {
        self.client.publish(&self.topic, body, due).await
    }

    fn test_event(&self, id: Uuid, now: Timestamp) -> Value {
        json!({"timestamp": now, "protoPayload": {"methodName": TEST_METHOD, "resourceName": id.to_string()}})
    }
}

#[async_trait]
impl Connection for Gcp {
    async fn covers(&self, origin: &str) -> Result<bool, CloudError> {
        Ok(self.contains(origin))
    }

    fn origins(&self) -> Vec<String> {
        Vec::from_iter(self.projects.clone())
    }

    async fn has(&self, id: &str) -> Result<bool, CloudError> {
        Ok(project_of(id).is_some_and(|project| self.contains(&project)))
    }

    async fn overlap(&self, other: &ScopeSpec, _: &Context<'_>) -> Overlap {
        if other.members().any(|project| *project == self.scope().root) {
            Overlap::Around
        } else if other.members().any(|project| self.contains(project)) {
            Overlap::Inside(None)
        } else {
            Overlap::None
        }
    }

    async fn rights_to_delete(&self, _: &[&Remedy]) -> Result<Rights, CloudError> {
        Ok(Rights { lacking: self.lacking_rights().await?, checked: "all are granted".to_owned() })
    }

    async fn evidence(&self, inventory: &Inventory, _: &[&Remedy]) -> Vec<Evidence> {
        self.check_assumptions(inventory).await
    }
}
