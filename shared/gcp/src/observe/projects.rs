//! What each project says of itself: its quotas, and who else uses its networks.

use std::collections::BTreeSet;

use futures::future::join_all;
use serde::Deserialize;
use unsnag_cloud::answers::typed;
use unsnag_cloud::{CloudError, Gaps};

use crate::client::Api;
use crate::error::needing;
use crate::{Client, Gcp};

#[derive(Default)]
pub(super) struct Projects {
    pub limits: Vec<(String, Vec<Limit>)>,
    /// Service projects that share a network of the scope's, and are not in it.
    pub outside: BTreeSet<String>,
    /// Why `outside` may lack one.
    pub unread: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    xpn_project_status: String,
    quotas: Vec<Limit>,
}

#[derive(Deserialize)]
struct Attached {
    #[serde(default)]
    resources: Vec<ServiceProject>,
}

#[derive(Deserialize)]
struct ServiceProject {
    id: String,
}

impl Projects {
    pub(super) async fn read(gcp: &Gcp, gaps: &Gaps) -> Self {
        let mut projects = Self::default();
        let reads: Vec<_> = gcp.projects.iter().map(|id| read_one(&gcp.client, id)).collect();
        for (id, read) in gcp.projects.iter().zip(join_all(reads).await) {
            match read.map_err(needing("compute.projects.get")) {
                Ok((limits, attached)) => {
                    projects.limits.push((id.clone(), limits));
                    projects.outside.extend(attached.into_iter().filter(|id| !gcp.projects.contains(id)));
                }
                Err(error) => projects.unread = Some(gaps.note(format!("the settings of project {id}"), error)),
            }
        }
        projects
    }

    /// Names the service projects that were left out, if any were.
    pub(super) fn left_out(&self) -> Option<String> {
        let some: Vec<&str> = self.outside.iter().take(3).map(String::as_str).collect();
        let more = if self.outside.len() > some.len() { " and others" } else { "" };
        let names = some.join(", ");
        (!some.is_empty())
            .then(|| format!("the network is shared with {names}{more}, which --service-project would add"))
    }
}

pub(crate) async fn service_projects(client: &Client, id: &str) -> Result<Vec<String>, CloudError> {
    Ok(read_one(client, id).await?.1)
}

pub(crate) async fn host_of(client: &Client, id: &str) -> Result<Option<String>, CloudError> {
    #[derive(Deserialize)]
    struct Host {
        name: Option<String>,
    }
    let Host { name } = client.get(Api::Compute, &format!("projects/{id}/getXpnHost")).await?;
    Ok(name.and_then(|name| crate::project_id(&name).ok()))
}

async fn read_one(client: &Client, id: &str) -> Result<(Vec<Limit>, Vec<String>), CloudError> {
    let project: Project = client.get(Api::Compute, &format!("projects/{id}")).await?;
    let mut attached = Vec::new();
    if project.xpn_project_status == "HOST" {
        let take = |page| typed(page).map(|page: Attached| attached.extend(page.resources.into_iter().map(|it| it.id)));
        client.each_page(Api::Compute, &format!("projects/{id}/getXpnResources"), take).await?;
    }
    Ok((project.quotas, attached))
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Limit {
    pub(super) metric: String,
    pub(super) limit: f64,
    pub(super) usage: f64,
}
