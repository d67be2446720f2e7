//! The lists of Serverless VPC Access.

use serde_json::{Value, json};

use crate::gcp::Gcp;
use crate::gcp::error::Result;
use crate::gcp::link::Link;
use crate::gcp::references::without_empty;
use crate::json::Fields;

impl Gcp {
    pub(super) fn list_connector_locations(&self, project: &str) -> Result {
        let project = self.project_using(project, "vpcaccess")?;
        let regions = self.scopes.iter().filter_map(|scope| scope.strip_prefix("regions/"));
        let location = |region| json!({"name": format!("projects/{project}/locations/{region}"), "locationId": region});
        Ok(without_empty(json!({"locations": Vec::from_iter(regions.map(location))})))
    }

    pub(super) fn list_connectors(&self, project: &str, region: &str) -> Result {
        let project = self.project_using(project, "vpcaccess")?;
        let show = |(link, connector): (&Link, &Value)| {
            let used = |field| Link::parse(connector.text(field));
            without_empty(json!({
                "name": format!("projects/{project}/locations/{region}/connectors/{}", link.name),
                "network": used("network").map(|network| network.name),
                "subnet": used("subnetwork").map(|it| json!({"name": it.name, "projectId": it.project})),
                "state": "READY",
            }))
        };
        let connectors = self.store.of_kind(&project, "connectors").filter(|(link, _)| link.region() == Some(region));
        Ok(without_empty(json!({"connectors": Vec::from_iter(connectors.map(show))})))
    }
}
