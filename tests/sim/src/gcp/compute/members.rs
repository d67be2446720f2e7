//! The instances behind pools and groups, and their health.

use serde_json::{Value, json};

use crate::gcp::Gcp;
use crate::gcp::error::{Error, Result};
use crate::gcp::link::{Link, last_segment};
use crate::gcp::references::{parse_partial, without_empty};
use crate::json::Fields;
use crate::wire::Request;

impl Gcp {
    pub(super) fn health(&self, body: &Value, link: &Link, resource: &Value) -> Result {
        let (field, kind, backends) = if link.is("targetPools") {
            ("instance", "targetPoolInstanceHealth", resource.texts("instances"))
        } else {
            let groups = resource.items("backends").iter().map(|backend| backend.text("group"));
            ("group", "backendServiceGroupHealth", groups.collect())
        };
        let asked = parse_partial(&link.project, body.text(field).trim_start_matches('/'))
            .filter(|asked| backends.contains(&asked.url().as_str()))
            .ok_or_else(|| Error::invalid(&format!("resource.{field}"), body.text(field), "It is not a backend."))?;
        let forced = resource["health"].as_str();
        let instances = match self.store.get(&asked) {
            None if forced.is_none() => return Err(Error::not_found(&asked)),
            _ if asked.is("instances") => vec![Some(asked)],
            Some(group) if !group.items("members").is_empty() => {
                group.texts("members").into_iter().map(Link::parse).collect()
            }
            _ => forced.iter().map(|_| None).collect(),
        };
        let statuses = instances.into_iter().map(|instance| {
            let runs = instance.as_ref().is_some_and(|instance| self.runs(instance));
            let state = forced.unwrap_or(if runs { "HEALTHY" } else { "UNHEALTHY" });
            without_empty(json!({"healthState": state, "instance": instance.as_ref().map(Link::url)}))
        });
        Ok(without_empty(json!({"kind": format!("compute#{kind}"), "healthStatus": statuses.collect::<Value>()})))
    }

    fn runs(&self, instance: &Link) -> bool {
        self.store.get(instance).is_some_and(|instance| instance["status"] == "RUNNING")
    }

    pub(super) fn list_members(&self, request: &Request, link: &Link, group: &Value) -> Result {
        let members = group.texts("members").into_iter();
        let (kind, items) = if link.is("instanceGroups") {
            let existing = members.filter_map(|url| Some((url, self.store.get(&Link::parse(url)?)?)));
            let items = existing.map(|(url, instance)| json!({"instance": url, "status": instance["status"]}));
            ("instanceGroupsListInstances", items.collect())
        } else {
            let items = members.map(|url| json!({"networkEndpoint": {"instance": last_segment(url)}}));
            ("networkEndpointGroupsListNetworkEndpoints", items.collect())
        };
        self.list_values(request, kind, "items", items)
    }
}
