//! Signs in to Google Cloud.

use std::collections::BTreeSet;
use std::sync::Arc;

use unsnag_gcp::{Client, Credentials, Gcp, project_id};

use crate::site::Site;
use crate::{App, Error, Request};

/// A project, with the service projects that use its networks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Project {
    pub id: String,
    service_projects: BTreeSet<String>,
}

impl Project {
    pub(crate) fn new(id: &str, service_projects: &[String]) -> Result<Self, String> {
        let service_projects = service_projects.iter().map(|id| project_id(id)).collect::<Result<_, _>>()?;
        Ok(Self { id: project_id(id)?, service_projects })
    }

    pub(crate) fn requested(request: &Request) -> Result<Vec<Self>, Error> {
        if !request.service_projects.is_empty() && request.gcp.len() != 1 {
            return Err(Error::Usage("--service-project needs one --gcp, which names the Shared VPC host".to_owned()));
        }
        // Whoever names a region expects the rest to be left alone.
        if !request.gcp.is_empty() && request.oci.is_empty() && !request.regions.is_empty() {
            return Err(Error::Usage("--region is for OCI; a Google Cloud project is read in all regions".to_owned()));
        }
        request.gcp.iter().map(|id| Self::new(id, &request.service_projects).map_err(Error::Usage)).collect()
    }

    /// With the request's service projects as well as its own.
    pub(crate) fn widened(&self, request: &Request) -> Self {
        let further = request.service_projects.iter().filter_map(|id| project_id(id).ok());
        Self { id: self.id.clone(), service_projects: self.service_projects.iter().cloned().chain(further).collect() }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.service_projects)
    }

    pub(crate) fn holds(&self, project: &str) -> bool {
        self.id == project || self.service_projects.contains(project)
    }
}

impl App {
    pub(crate) fn gcp_site(&self, project: &Project, request: &Request) -> Result<Site, Error> {
        let credentials = match self.gcp_credentials.get() {
            Some(known) => known,
            None => {
                let found = Credentials::find(&self.platform)?;
                self.gcp_credentials.get_or_init(|| found)
            }
        };
        let client = Client::new(&self.platform, Arc::clone(credentials))?;
        let others = Vec::from_iter(project.service_projects.iter().cloned());
        let scope = [("--gcp", &project.id)].into_iter().chain(others.iter().map(|id| ("--service-project", id)));
        let flags = scope.chain(request.gone.iter().map(|cluster| ("--gone", cluster)));
        let words = flags.flat_map(|(flag, value)| [flag.to_owned(), value.clone()]);
        let arguments = words.chain(request.clusters.arguments()).collect();
        Ok(Site::Gcp(Arc::new(Gcp::new(client, &project.id, &others, self.kubernetes(request)?, arguments))))
    }
}
