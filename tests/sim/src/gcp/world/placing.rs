//! Where a world's resource is, and what must exist because it does.

use serde_json::{Value, json};

use crate::gcp::kind::Kind;
use crate::gcp::link::{self, Link, NAME_PATTERN, last_segment};
use crate::gcp::{DEFAULT_REGION, Gcp, references};
use crate::json::Fields;

impl Gcp {
    pub(super) fn place(&self, kind: &'static Kind, resource: &Value) -> Result<Link, String> {
        let link = match resource["selfLink"].as_str() {
            Some(url) => (Link::parse(url).filter(|link| link.kind == kind))
                .ok_or_else(|| format!("selfLink {url:?} is not that of one of the {}", kind.collection))?,
            None => self.place_by_fields(kind, resource),
        };
        if !kind.levels.contains(&link.level()) {
            return Err(format!("{} cannot be in {}", kind.collection, link.scope));
        }
        if !link::is_name(&link.name) {
            return Err(format!("the name {:?} does not match {NAME_PATTERN}", link.name));
        }
        Ok(link)
    }

    fn place_by_fields(&self, kind: &'static Kind, resource: &Value) -> Link {
        let project = resource["project"].as_str().unwrap_or(&self.setup.project);
        let mut link = Link::new(project, &link::default_scope(kind), kind, resource.text("name"));
        let given = |field: &str| resource[field].as_str().map(last_segment);
        link.scope = match (given("location"), given("zone"), given("region")) {
            (Some(place), ..) | (_, Some(place), _) | (.., Some(place)) if link.is("clusters") => {
                format!("locations/{place}")
            }
            (_, Some(zone), _) => format!("zones/{zone}"),
            (.., Some("global")) => "global".into(),
            (.., Some(region)) => format!("regions/{region}"),
            _ if link.is("backendServices") && resource["loadBalancingScheme"] == "INTERNAL" => {
                format!("regions/{DEFAULT_REGION}")
            }
            _ => self.scope_of_target(&link, resource).unwrap_or_else(|| link.scope.clone()),
        };
        if link.name.is_empty() {
            let number = self.store.of_kind(project, kind.collection).count() + 1;
            link.name = format!("{}-{number}", kind.snake_case().replace('_', "-"));
        }
        link
    }

    fn scope_of_target(&self, link: &Link, resource: &Value) -> Option<String> {
        let mut scope = None;
        let mut head = crate::json::only(resource, &["target", "backendService", "urlMap"]);
        references::each_link(link, "", &mut head, &mut |_, collections, text| {
            let target = self.resolve(link, collections, text).ok_or(())?;
            scope = Some(target.region().map_or("global".into(), |region| format!("regions/{region}")));
            Ok::<_, ()>(())
        })
        .ok()?;
        scope
    }

    /// Adds the networks, subnetworks and managed group that a resource names.
    pub(super) fn add_implied(&mut self, link: &Link, resource: &Value) -> Result<(), String> {
        let targets = references::targets(link, resource);
        let network = targets.iter().find(|target| target.is("networks"));
        if let Some(network) = network.filter(|network| link.is("clusters") && network.project != link.project) {
            self.add_project(&link.project)["xpnHost"] = network.project.clone().into();
        }
        for target in &targets {
            let implied = match target.kind.collection {
                "networks" => json!({}),
                "subnetworks" => json!({"network": network.map(Link::url)}),
                "instanceGroups" if link.is("instanceGroupManagers") => json!({"size": resource["targetSize"]}),
                _ => continue,
            };
            // What has been deleted stays so.
            if self.store.get(target).is_none() && self.store.removals(target) == 0 {
                self.add(target, implied)?;
            }
        }
        Ok(())
    }

    pub(in crate::gcp) fn add_nodes(&mut self, link: &Link, count: u64) -> Result<(), String> {
        let Some(cluster) = self.store.get(link).filter(|_| count > 0).cloned() else { return Ok(()) };
        let prefix = crate::gcp::clusters::prefix(&cluster);
        let is_zonal = link.region() != Some(link.place());
        let zone = format!("zones/{}{}", link.place(), if is_zonal { "" } else { "-a" });
        for number in 0..count {
            // The hex in a node's name is not the cluster's id.
            let pool = &crate::s3::sha256(cluster.id().as_bytes())[..8];
            let name = format!("gke-{}-pool-{pool}-n{number:03}", link.name);
            let node = json!({
                "creationTimestamp": cluster["createTime"],
                "tags": {"items": [format!("{prefix}node")]},
                "labels": {"goog-gke-node": "", "goog-k8s-cluster-name": link.name,
                           "goog-k8s-cluster-location": link.place()},
                "metadata": {"items": [{"key": "cluster-name", "value": link.name},
                                       {"key": "cluster-uid", "value": cluster["id"]},
                                       {"key": "kube-env", "value": "TPM_BOOTSTRAP_KEY: EXAMPLE-SECRET-node-key"}]},
                "networkInterfaces": [{"network": cluster["networkConfig"]["network"]}],
            });
            self.add(&Link::new(&link.project, &zone, Kind::of("instances"), &name), node)?;
        }
        Ok(())
    }
}
