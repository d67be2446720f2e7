//! GKE's list of living clusters, and the way to each one's API server.

use async_trait::async_trait;
use futures::future::join_all;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::{CloudError, ErrorKind, Gaps, ReadRequest};
use unsnag_core::Resource;
use unsnag_kubernetes::{Access, Endpoint, Extras, Reading, Target};

use crate::client::Api;
use crate::error::needing;
use crate::item::Item;
use crate::link::Link;
use crate::location::Location;
use crate::naming::owner::Description;
use crate::naming::{is_fleets, node_pool_prefix};
use crate::{Client, Gcp};

#[derive(Default)]
pub(super) struct Living {
    pub clusters: Vec<GkeCluster>,
    /// The project and place, where [`Location::Global`] is everywhere, in which a cluster may have been missed; and why.
    holes: Vec<(String, Location, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    #[serde(default)]
    clusters: Vec<GkeCluster>,
    #[serde(default)]
    missing_zones: Vec<String>,
}

/// One without an id spoils the list: leaving it out would make it look gone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GkeCluster {
    pub id: String,
    pub name: String,
    location: String,
    #[serde(skip)]
    pub project: String,
    #[serde(default)]
    status: String,
    pub create_time: Option<Timestamp>,
    #[serde(flatten)]
    rest: Value,
}

struct Door<'a> {
    client: &'a Client,
    cluster: &'a GkeCluster,
}

impl Living {
    pub(super) async fn read(gcp: &Gcp, gaps: &Gaps) -> Self {
        let mut living = Self::default();
        let paths: Vec<_> = gcp.projects.iter().map(|id| format!("projects/{id}/locations/-/clusters")).collect();
        let reads: Vec<_> = paths.iter().map(|path| gcp.client.get::<Answer>(Api::Container, path)).collect();
        for (project, answer) in gcp.projects.iter().zip(join_all(reads).await) {
            let what = format!("the clusters of project {project}");
            let Answer { clusters, missing_zones } = match answer.map_err(needing("container.clusters.list")) {
                Ok(answer) => answer,
                Err(error) => {
                    living.holes.push((project.clone(), Location::Global, gaps.note(what, error)));
                    continue;
                }
            };
            living.clusters.extend(clusters.into_iter().map(|it| GkeCluster { project: project.clone(), ..it }));
            for zone in missing_zones {
                let error = CloudError::new(ErrorKind::Transient, "GKE could not reach the zone");
                let why = gaps.note(format!("{what} in {zone}"), error.with_hint("Try again later"));
                living.holes.push((project.clone(), Location::named(&zone).unwrap_or(Location::Global), why));
            }
        }
        living
    }

    /// Why the list may lack a cluster anywhere.
    pub(super) fn unread(&self) -> Option<String> {
        self.holes.first().map(|(.., why)| why.clone())
    }

    /// Why the list may lack a cluster in this project and location.
    pub(super) fn unread_in(&self, project: &str, location: &str) -> Option<String> {
        let place = Location::named(location).unwrap_or(Location::Global);
        self.holes.iter().find(|hole| hole.0 == project && hole.1.reaches(&place)).map(|(.., why)| why.clone())
    }

    pub(super) async fn read_workloads(
        &self,
        gcp: &Gcp,
        resources: &[Resource],
        extras: Extras,
        read_request: ReadRequest<'_>,
    ) -> Vec<(&GkeCluster, Reading)> {
        let targets: Vec<Target<'_>> = (self.clusters.iter())
            .map(|cluster| Target {
                id: cluster.id.as_str().into(),
                name: cluster.name.clone(),
                aliases: vec![format!("{}/{}", cluster.location, cluster.name), cluster.path()],
                created: cluster.create_time,
                // The first reading also records each cluster, as proof for the day when it is gone.
                wanted: read_request.earlier.is_none() || !cluster.is_stopping(),
                extras,
                access: Box::new(Door { client: &gcp.client, cluster }),
            })
            .collect();
        self.clusters.iter().zip(gcp.kubernetes.read(&targets, resources, read_request).await).collect()
    }
}

impl GkeCluster {
    pub(super) fn path(&self) -> String {
        ClusterPath { project: self.project.clone(), location: self.location.clone(), name: self.name.clone() }
            .to_string()
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.status == "STOPPING"
    }

    /// Its API server is not expected to answer.
    pub(super) fn is_coming_or_going(&self) -> bool {
        self.is_stopping() || self.status == "PROVISIONING"
    }

    pub(super) fn networks(&self) -> impl Iterator<Item = Link> {
        let own = self.text("/network").map(|name| format!("projects/{}/global/networks/{name}", self.project));
        let network = self.text("/networkConfig/network").or(own.as_deref()).and_then(Link::parse);
        network.into_iter().chain(self.text("/networkConfig/subnetwork").and_then(Link::parse))
    }

    pub(super) fn node_pool_prefixes(&self) -> impl Iterator<Item = &str> {
        let pools = self.rest["nodePools"].as_array().into_iter().flatten();
        let groups = pools.filter_map(|pool| pool["instanceGroupUrls"].as_array()).flatten();
        groups.filter_map(|url| node_pool_prefix(url.as_str()?.rsplit('/').next()?))
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.rest.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }
}

pub(super) struct ClusterPath {
    pub project: String,
    pub location: String,
    pub name: String,
}

impl ClusterPath {
    pub(super) fn parse(path: &str) -> Option<Self> {
        let ["projects", project, "locations" | "zones", location, "clusters", name] =
            path.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self { project: project.to_owned(), location: location.to_owned(), name: name.to_owned() })
    }

    /// Of the cluster that a Gateway's part names.
    pub(super) fn described(item: &Item) -> Option<Self> {
        let mut path = Self::parse(Description::of(item).get("k8sCluster")?.trim_start_matches('/'))?;
        // A project may be given by its number. A single cluster's load balancers are in its own.
        if path.project.bytes().all(|byte| byte.is_ascii_digit()) && !is_fleets(item) {
            path.project = item.link.project.to_string();
        }
        Some(path)
    }
}

impl std::fmt::Display for ClusterPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "projects/{}/locations/{}/clusters/{}", self.project, self.location, self.name)
    }
}

#[async_trait]
impl Access for Door<'_> {
    /// The DNS endpoint comes first, since it answers from anywhere even when the cluster is private.
    async fn endpoints(&self) -> Result<Vec<Endpoint>, CloudError> {
        let (cluster, config) = (self.cluster, &self.cluster.rest["controlPlaneEndpointsConfig"]);
        let by_name = cluster.text("/controlPlaneEndpointsConfig/dnsEndpointConfig/endpoint");
        let by_name = by_name.filter(|_| config["dnsEndpointConfig"]["allowExternalTraffic"] == true);
        let by_address = cluster.text("/endpoint").zip(cluster.text("/masterAuth/clusterCaCertificate"));
        let by_address = by_address.filter(|_| config["ipEndpointsConfig"]["enabled"] != false);
        let by_address = by_address.map(|(server, authority)| Endpoint::pinned(server, authority));
        by_name.map(Endpoint::public).into_iter().chain(by_address).collect()
    }

    async fn token(&self) -> Result<String, CloudError> {
        self.client.token().await
    }
}
