//! Serverless VPC Access connectors, which have an API of their own and are listed region by region.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_core::{Resource, ResourceId, Role};

use crate::Gcp;
use crate::client::Api;
use crate::error::needing;
use crate::link::Link;
use crate::location::is_segment;

/// Those that can hold one of these networks or subnetworks.
pub(super) async fn list(gcp: &Gcp, project: &str, targets: &[&Link]) -> Result<Vec<Holder>, CloudError> {
    match in_each_region(gcp, project, targets).await {
        // No connector can be made where the API is off.
        Err(error)
            if ["SERVICE_DISABLED", "accessNotConfigured", "it is disabled"]
                .iter()
                .any(|it| error.message.contains(it)) =>
        {
            Ok(Vec::new())
        }
        read => read.map_err(needing("vpcaccess.connectors.list and vpcaccess.locations.list")),
    }
}

async fn in_each_region(gcp: &Gcp, project: &str, targets: &[&Link]) -> Result<Vec<Holder>, CloudError> {
    let locations = all(gcp, &format!("projects/{project}"), "locations").await?;
    let is_reached = |region: &&str| targets.iter().any(|target| target.place.region().is_none_or(|it| it == *region));
    let regions = locations.iter().filter_map(|location| location["locationId"].as_str());
    let regions: BTreeSet<&str> = regions.filter(|region| is_segment(region)).filter(is_reached).collect();
    let parents = Vec::from_iter(regions.iter().map(|region| format!("projects/{project}/locations/{region}")));
    let lists = try_join_all(Vec::from_iter(parents.iter().map(|parent| all(gcp, parent, "connectors")))).await?;
    let connectors = regions.iter().zip(&lists).flat_map(|(region, list)| list.iter().map(move |it| (*region, it)));
    Ok(connectors.filter_map(|(region, connector)| holder(project, region, connector)).collect())
}

async fn all(gcp: &Gcp, parent: &str, collection: &str) -> Result<Vec<Value>, CloudError> {
    let mut all = Vec::new();
    let take = |page: Value| {
        all.extend(page[collection].as_array().into_iter().flatten().cloned());
        Ok(())
    };
    gcp.client.each_page(Api::VpcAccess, &format!("{parent}/{collection}"), take).await?;
    Ok(all)
}

/// A connector gives its network and its subnetwork by name.
fn holder(project: &str, region: &str, connector: &Value) -> Option<Holder> {
    let last = |pointer: &str| connector.pointer(pointer)?.as_str()?.rsplit('/').next().filter(|name| is_segment(name));
    let (name, host) = (last("/name")?, last("/subnet/projectId").unwrap_or(project));
    let network = last("/network").map(|network| format!("projects/{host}/global/networks/{network}"));
    let subnetwork = last("/subnet/name").map(|name| format!("projects/{host}/regions/{region}/subnetworks/{name}"));
    Some(Holder {
        resource: Resource::new(
            format!("projects/{project}/locations/{region}/connectors/{name}"),
            "connector",
            name,
            Role::Other,
        ),
        uses: network.into_iter().chain(subnetwork).map(Into::into).collect(),
        makes: Some(format!("aet-{}-{}-", region.replace('-', ""), name.replace('-', "--"))),
    })
}

pub(super) struct Holder {
    pub resource: Resource,
    pub uses: Vec<ResourceId>,
    /// How the names of the instances and firewall rules that it makes begin.
    pub makes: Option<String>,
}
