//! The projects below a folder or an organisation. A Shared VPC's host and its service projects make one scope.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, join, stream};
use serde::Deserialize;
use unsnag_cloud::answers::{found, typed};
use unsnag_cloud::{CloudError, ErrorKind, Platform};
use unsnag_provider::{Discovery, ScopeOptions, ScopeSpec};

use crate::client::Api;
use crate::error::{API_DISABLED, needing};
use crate::observe::{host_of, service_projects};
use crate::{CLOUD, Client, Credentials, project_id};

/// Google allows folders ten deep.
const DEEPEST: usize = 12;
const PROJECTS_AT_ONCE: usize = 16;

/// `folders/N` or `organizations/N`.
pub(crate) fn container(written: &str) -> Option<String> {
    let name = written.trim().to_ascii_lowercase();
    let (kind, number) = name.split_once('/')?;
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    (matches!(kind, "folders" | "organizations") && is_number).then_some(name)
}

pub(crate) fn excluded(written: &str) -> Result<String, String> {
    let project = || project_id(written).map_err(|why| format!("`exclude` takes projects' ids and folders/N: {why}"));
    container(written).map_or_else(project, Ok)
}

/// A project or a folder.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    /// `projects/NUMBER` or `folders/NUMBER`.
    name: String,
    project_id: String,
    parent: String,
    state: String,
}

impl Node {
    fn is_active(&self) -> bool {
        self.state == "ACTIVE"
    }
}

pub(crate) struct Directory<'a> {
    pub platform: &'a Platform,
    pub credentials: Arc<Credentials>,
    /// For Resource Manager, whose quota is the caller's.
    pub client: Arc<Client>,
    pub scope: &'a ScopeSpec,
}

impl Directory<'_> {
    pub(crate) async fn discover(&self, around: Option<&str>) -> Result<Discovery, CloudError> {
        let mut discovery = Discovery::default();
        let projects = match around {
            Some(project) => self.sharing_with(project).await?,
            None => self.walk(&mut discovery).await?,
        };
        let reads = Vec::from_iter(projects.iter().map(|project| self.attached_to(project)));
        let reads: Vec<_> = stream::iter(reads).buffered(PROJECTS_AT_ONCE).collect().await;
        let mut attached = BTreeMap::new();
        for (project, read) in projects.iter().zip(reads) {
            match read {
                Ok(list) => drop(attached.insert(&project.project_id, list)),
                Err(error) if lacks_compute(project, &error) => {}
                Err(error) if error.kind == ErrorKind::Credentials => return Err(error),
                Err(error) => discovery.gaps.push(error.into_gap(format!("project {}", project.project_id))),
            }
        }
        let served: BTreeSet<&String> = attached.values().flatten().collect();
        for (&host, list) in attached.iter().filter(|(project, _)| !served.contains(*project)) {
            let inside = BTreeSet::from_iter(list.iter().filter(|it| attached.contains_key(it)).cloned());
            let options = ScopeOptions { service_projects: Vec::from_iter(inside), ..ScopeOptions::default() };
            discovery.scopes.push(ScopeSpec { cloud: CLOUD, root: host.clone(), options });
        }
        Ok(discovery)
    }

    async fn walk(&self, discovery: &mut Discovery) -> Result<Vec<Node>, CloudError> {
        let (mut projects, mut level) = (Vec::new(), vec![self.scope.root.clone()]);
        if discovery.excludes(self.scope, &[&self.scope.root]) {
            return Ok(projects);
        }
        for depth in 0..DEEPEST {
            let both = |at: usize| {
                let parent = &level[at];
                async move { join!(self.below(parent, "projects"), self.below(parent, "folders")) }
            };
            let (lists, mut next) = (join_all(Vec::from_iter((0..level.len()).map(both))).await, Vec::new());
            for (parent, lists) in level.iter().zip(lists) {
                match lists {
                    (Ok(own), Ok(folders)) => {
                        projects
                            .extend(own.into_iter().filter(|it| !discovery.excludes(self.scope, &[&it.project_id])));
                        next.extend(
                            folders.into_iter().map(|it| it.name).filter(|it| !discovery.excludes(self.scope, &[it])),
                        );
                    }
                    (Err(error), _) | (_, Err(error)) if depth == 0 => return Err(error),
                    (Err(error), _) | (_, Err(error)) => discovery.gaps.push(error.into_gap(parent)),
                }
            }
            level = next;
        }
        Ok(projects)
    }

    async fn below(&self, parent: &str, collection: &str) -> Result<Vec<Node>, CloudError> {
        let mut all = Vec::new();
        let take = |mut page: serde_json::Value| {
            all.extend(
                typed::<Option<Vec<Node>>>(page[collection].take())?.into_iter().flatten().filter(Node::is_active),
            );
            Ok(())
        };
        let listed = self.client.each_matching(Api::Directory, collection, Some(("parent", parent)), take).await;
        listed.map_err(needing(&format!("resourcemanager.{collection}.list"))).map(|()| all)
    }

    /// The project, its host and that one's other service projects, as far as they are within the scope.
    async fn sharing_with(&self, project: &str) -> Result<Vec<Node>, CloudError> {
        let Some(own) = self.within(project).await? else { return Ok(Vec::new()) };
        let host = match host_of(&self.compute()?, project).await? {
            Some(host) => self.within(&host).await?,
            None => None,
        };
        let Ok(attached) = self.attached_to(host.as_ref().unwrap_or(&own)).await else { return Ok(vec![own]) };
        let others =
            join_all(Vec::from_iter(attached.iter().filter(|it| *it != project).map(|it| self.within(it)))).await;
        let others = others.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok([own].into_iter().chain(host).chain(others.into_iter().flatten()).collect())
    }

    /// Rights are inherited, so a project or a folder that may not be read is not below one that may be listed.
    async fn within(&self, project: &str) -> Result<Option<Node>, CloudError> {
        let get = async |name: &str| match found(self.client.get::<Node>(Api::Directory, name).await) {
            Err(error) if error.kind == ErrorKind::Forbidden && error.code.is_none() => {
                self.below(&self.scope.root, "folders").await.map(|_| None)
            }
            read => read.map(|node| node.filter(Node::is_active)),
        };
        let is_excluded = |name: &String| self.scope.options.exclude.contains(name);
        let Ok(id) = project_id(project) else { return Ok(None) };
        let Some(node) = get(&format!("projects/{id}")).await?.filter(|it| !is_excluded(&it.project_id)) else {
            return Ok(None);
        };
        let mut parent = node.parent.clone();
        for _ in 0..DEEPEST {
            match container(&parent).filter(|it| !is_excluded(it)) {
                Some(name) if name == self.scope.root => return Ok(Some(node)),
                Some(name) if name.starts_with("folders/") => parent = get(&name).await?.unwrap_or_default().parent,
                _ => break,
            }
        }
        Ok(None)
    }

    async fn attached_to(&self, project: &Node) -> Result<Vec<String>, CloudError> {
        let id = project_id(&project.project_id).map_err(|why| CloudError::new(ErrorKind::Permanent, why))?;
        service_projects(&self.compute()?, &id).await.map_err(needing("compute.projects.get"))
    }

    /// Compute Engine's quotas are each project's own.
    fn compute(&self) -> Result<Client, CloudError> {
        Client::new(self.platform, Arc::clone(&self.credentials))
    }
}

/// Such a project has nothing to find. The same refusal can be about the caller's project, and then proves nothing.
fn lacks_compute(project: &Node, error: &CloudError) -> bool {
    let names = [project.project_id.as_str(), project.name.trim_start_matches("projects/")];
    error.code.as_deref() == Some(API_DISABLED)
        && names.iter().any(|it| error.message.contains(&format!("project {it} ")))
}
