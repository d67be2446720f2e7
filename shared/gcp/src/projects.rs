//! A project with the service projects that share its networks, signed in to.

use std::collections::BTreeSet;
use std::sync::Arc;

use unsnag_cloud::dns::ZoneCache;
use unsnag_core::Scope;
use unsnag_kubernetes::Kubernetes;

use crate::narrowing::LongLists;
use crate::{CLOUD, Client};

/// Under Shared VPC a load balancer and its firewall rules lie in two projects, so one scope holds both.
pub struct Gcp {
    pub(crate) scope: Scope,
    pub(crate) projects: BTreeSet<String>,
    pub(crate) client: Client,
    pub(crate) kubernetes: Arc<Kubernetes>,
    /// The command-line words that name this scope, for suggested commands.
    pub(crate) arguments: Vec<String>,
    pub(crate) long_lists: LongLists,
    pub(crate) zones: ZoneCache,
}

impl Gcp {
    /// The ids must have passed [`crate::project_id`].
    pub fn new(
        client: Client,
        project: &str,
        service_projects: &[String],
        kubernetes: Arc<Kubernetes>,
        arguments: Vec<String>,
    ) -> Self {
        let scope =
            Scope { cloud: CLOUD.to_owned(), account: project.to_owned(), root: project.to_owned(), region: None };
        let projects = service_projects.iter().cloned().chain([project.to_owned()]).collect();
        Self {
            scope,
            projects,
            client,
            kubernetes,
            arguments,
            long_lists: LongLists::default(),
            zones: ZoneCache::default(),
        }
    }

    pub fn contains(&self, project: &str) -> bool {
        self.projects.contains(project)
    }
}
