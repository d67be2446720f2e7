//! Holds Google Cloud's rows of `docs/assumptions.md` against the projects. It only reads.

mod cases;

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};
use unsnag_cloud::CloudError;
use unsnag_cloud::assumption::{Assumption, Evidence, SAMPLE};
use unsnag_core::{ClusterState, Inventory, Workloads};

use crate::Gcp;
use crate::client::Api;
use cases::{items, text};

const NODE_TAG: Assumption =
    Assumption::new("gcp-node-tag", "A node tag holds the first 8 digits of its cluster's id", "a cluster with a node");
const CLUSTER_LIST: Assumption = Assumption::new(
    "gcp-cluster-list",
    "GKE's list fails, or names missingZones, when it is incomplete",
    "a zone that GKE cannot reach",
);
const IN_USE: Assumption = Assumption::new(
    "gcp-in-use",
    "Google refuses to delete a proxy, URL map, certificate or backend service that is in use",
    "a deletion",
);
const AGGREGATED_LIST: Assumption = Assumption::new(
    "gcp-aggregated-list",
    "An aggregated list has all that the regions' own lists have, or warns",
    "a regional forwarding rule",
);
const OPERATION_PLACE: Assumption = Assumption::new(
    "gcp-operation-place",
    "A deletion's operation is in its target's region or zone",
    "a recent deletion",
);
const REQUEST_ID: Assumption =
    Assumption::new("gcp-request-id", "A repeated requestId returns the first operation", "a repeated deletion");
const SERVICE_PROJECTS: Assumption = Assumption::new(
    "gcp-service-projects",
    "A Shared VPC host names its service projects by id, not by number",
    "a Shared VPC host with a service project",
);
const SERVICE_LOG: Assumption = Assumption::new(
    "gcp-service-log",
    "A Service's deletion is logged as io.k8s.core.v1.services.delete, with its cluster's name",
    "a Service that was deleted in the last week",
);
const API_SERVER: Assumption = Assumption::new(
    "gcp-api-server",
    "An API server takes unsnag's token, and has a certificate that unsnag trusts",
    "a cluster that can be reached",
);

impl Gcp {
    pub async fn check_assumptions(&self, inventory: &Inventory) -> Vec<Evidence> {
        let mut evidence = vec![IN_USE.unchecked(), API_SERVER.given(api_servers(inventory))];
        for project in &self.projects {
            let clusters =
                self.client.get::<Value>(Api::Container, &format!("projects/{project}/locations/-/clusters")).await;
            let instances = self.aggregated(project, "instances").await.map(|(all, _)| all);
            let both = || Ok((clusters.as_ref().map_err(Clone::clone)?, instances.as_deref().map_err(Clone::clone)?));
            let operations = self.aggregated(project, "operations").await.map(|(all, _)| all);
            evidence.extend([
                NODE_TAG.after(both().map(|(clusters, instances)| cases::node_tags(clusters, instances))),
                CLUSTER_LIST.after(both().map(|(clusters, instances)| cases::cluster_list(clusters, instances))),
                AGGREGATED_LIST.after(self.regional_rules(project).await),
                OPERATION_PLACE
                    .after(operations.clone().map(|all| all.iter().filter_map(cases::operation_place).collect())),
                REQUEST_ID.after(operations.map(|all| cases::repeated_request_ids(&all))),
                SERVICE_PROJECTS.after(self.service_projects(project).await),
                SERVICE_LOG.after(self.service_deletions(project).await),
            ]);
        }
        evidence
    }

    /// The items, and whether Google warned that some are missing.
    async fn aggregated(&self, project: &str, collection: &str) -> Result<(Vec<Value>, bool), CloudError> {
        let (mut all, mut warned) = (Vec::new(), false);
        let take = |page: Value| {
            for scope in page["items"].as_object().into_iter().flat_map(|scopes| scopes.values()) {
                all.extend_from_slice(items(&scope[collection]));
                warned |= !matches!(text(&scope["warning"]["code"]), "" | "NO_RESULTS_ON_PAGE");
            }
            warned |= !items(&page["unreachables"]).is_empty();
            Ok(())
        };
        self.client.each_page(Api::Compute, &format!("projects/{project}/aggregated/{collection}"), take).await?;
        Ok((all, warned))
    }

    /// For each rule in a region that the aggregated list names, whether that list has it.
    async fn regional_rules(&self, project: &str) -> Result<Vec<bool>, CloudError> {
        let (aggregated, warned) = self.aggregated(project, "forwardingRules").await?;
        let regions = aggregated.iter().filter_map(|rule| rule["region"].as_str()?.rsplit('/').next());
        let regions: BTreeSet<&str> = regions.filter(|it| crate::location::is_segment(it)).collect();
        let ids: HashSet<&str> = aggregated.iter().map(|rule| text(&rule["id"])).collect();
        let mut cases = Vec::new();
        for region in regions.into_iter().take(SAMPLE) {
            let take = |page: Value| {
                cases.extend(items(&page["items"]).iter().map(|rule| warned || ids.contains(text(&rule["id"]))));
                Ok(())
            };
            self.client
                .each_page(Api::Compute, &format!("projects/{project}/regions/{region}/forwardingRules"), take)
                .await?;
        }
        Ok(cases)
    }

    async fn service_projects(&self, project: &str) -> Result<Vec<bool>, CloudError> {
        let settings: Value = self.client.get(Api::Compute, &format!("projects/{project}")).await?;
        if settings["xpnProjectStatus"] != "HOST" {
            return Ok(Vec::new());
        }
        let page: Value = self.client.get(Api::Compute, &format!("projects/{project}/getXpnResources")).await?;
        Ok(items(&page["resources"]).iter().map(|it| crate::project_id(text(&it["id"])).is_ok()).collect())
    }

    async fn service_deletions(&self, project: &str) -> Result<Vec<bool>, CloudError> {
        let since = self.client.platform.clock.now() - jiff::SignedDuration::from_hours(7 * 24);
        let filter = format!(
            r#"resource.type="k8s_cluster" AND protoPayload.methodName:"services.delete" AND timestamp>="{since:.0}""#
        );
        let request = json!({"resourceNames": [format!("projects/{project}")], "filter": filter,
            "orderBy": "timestamp desc", "pageSize": SAMPLE});
        let page = self.client.post(Api::Logging, "entries:list", &request, None).await?;
        Ok(items(&page["entries"]).iter().filter_map(cases::service_deletion).collect())
    }
}

/// A cluster that is out of reach, or that has no role for unsnag, says nothing of this.
fn api_servers(inventory: &Inventory) -> impl Iterator<Item = bool> {
    inventory.clusters.iter().filter_map(|cluster| match &cluster.state {
        ClusterState::Alive(Workloads::Listed(list)) if list.saved_at.is_none() => Some(true),
        ClusterState::Alive(Workloads::Unread { why, .. }) if why.contains("401") || why.contains("certificate") => {
            Some(false)
        }
        _ => None,
    })
}
