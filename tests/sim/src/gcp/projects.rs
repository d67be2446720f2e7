//! Projects, Shared VPC, regions and zones.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::link::{COMPUTE, last_segment, region_of};
use super::references::without_empty;
use super::{Gcp, numeric_id};
use crate::json::Fields;
use crate::wire::Request;

impl Gcp {
    /// By id or by number.
    pub(super) fn project(&self, name: &str) -> Option<&Value> {
        self.setup.projects.iter().find(|project| project["name"] == name || project["projectNumber"] == name)
    }

    pub(super) fn project_number(&self, name: &str) -> String {
        let given = self.project(name).and_then(|project| project["projectNumber"].as_str());
        given.map_or_else(|| numeric_id(name)[..12].into(), String::from)
    }

    /// Makes a project exist.
    pub(super) fn add_project(&mut self, name: &str) -> &mut Value {
        let known = self.setup.projects.iter().position(|project| project["name"] == name);
        let index = known.unwrap_or(self.setup.projects.len());
        let number = self.project_number(name);
        self.setup.projects.extend(known.is_none().then(|| json!({"name": name})));
        self.setup.projects[index]["projectNumber"] = number.into();
        &mut self.setup.projects[index]
    }

    /// Makes a region or zone exist, with the rest of its region.
    pub(super) fn add_place(&mut self, place: &str) {
        let region = region_of(place);
        if place != "global" && self.scopes.insert(format!("regions/{region}")) {
            self.scopes.extend(["a", "b", "c"].map(|letter| format!("zones/{region}-{letter}")));
        }
        self.scopes.extend((place != region).then(|| format!("zones/{place}")));
    }

    /// The id of a project that exists and has this API switched on.
    pub(super) fn project_using(&self, name: &str, api: &str) -> Result<String> {
        let Some(project) = self.project(name) else {
            return Err(match api {
                "compute" => Error::not_found(format!("projects/{name}")),
                _ => Error::new(403, "forbidden", format!("Permission denied on resource project {name}.")),
            });
        };
        if project.texts("disabledApis").contains(&api) {
            let message = format!("{api}.googleapis.com has not been used in project {name} before or it is disabled.");
            return Err(Error::new(403, "accessNotConfigured", message));
        }
        Ok(project.text("name").into())
    }

    fn service_projects(&self, host: &str) -> Vec<Value> {
        let attached = self.setup.projects.iter().filter(|project| project["xpnHost"] == host);
        attached.map(|project| json!({"type": "PROJECT", "id": project["name"]})).collect()
    }

    fn is_host(&self, name: &str) -> bool {
        let is_marked = self.project(name).is_some_and(|project| project["xpnProjectStatus"] == "HOST");
        is_marked || !self.service_projects(name).is_empty()
    }

    /// Compute Engine's reads of anything but resources.
    pub(super) fn describe(&self, request: &Request, project: &str, rest: &[&str]) -> Result {
        match rest {
            [] => Ok(self.show_project(project)),
            ["getXpnHost"] => Ok(match self.project(project).and_then(|project| project["xpnHost"].as_str()) {
                Some(host) => crate::json::without(self.show_project(host), &["quotas"]),
                None => json!({"kind": "compute#project"}),
            }),
            ["getXpnResources"] if self.is_host(project) => {
                self.list_values(request, "projectsGetXpnResources", "resources", self.service_projects(project))
            }
            ["getXpnResources"] => {
                let message =
                    format!("Invalid resource usage: ''projects/{project}' is not a shared VPC host project.'.");
                Err(Error::new(400, "invalidResourceUsage", message))
            }
            [level @ ("regions" | "zones")] => {
                let places = self.scopes.iter().filter(|scope| scope.starts_with(level));
                let kind = format!("{}List", level.trim_end_matches('s'));
                self.list_values(request, &kind, "items", places.map(|scope| self.show_place(project, scope)).collect())
            }
            [level @ ("regions" | "zones"), place] => {
                let scope = format!("{level}/{place}");
                if !self.scopes.contains(&scope) {
                    return Err(Error::not_found(format!("projects/{project}/{scope}")));
                }
                self.check_scope(&scope).map(|()| self.show_place(project, &scope))
            }
            _ => Err(Error::usual(404)),
        }
    }

    fn show_project(&self, name: &str) -> Value {
        without_empty(json!({
            "kind": "compute#project", "id": numeric_id(&format!("projects/{name}")), "name": name,
            "selfLink": format!("{COMPUTE}/projects/{name}"), "quotas": self.quotas(name, None),
            "defaultServiceAccount": format!("{}-compute@developer.gserviceaccount.com", self.project_number(name)),
            "xpnProjectStatus": if self.is_host(name) { "HOST" } else { "UNSPECIFIED_XPN_PROJECT_STATUS" },
        }))
    }

    fn show_place(&self, project: &str, scope: &str) -> Value {
        let url = |scope: &str| format!("{COMPUTE}/projects/{project}/{scope}");
        let name = last_segment(scope);
        let mut place = json!({"id": numeric_id(scope), "name": name, "status": "UP", "selfLink": url(scope)});
        if scope.starts_with("zones/") {
            place["kind"] = "compute#zone".into();
            place["region"] = url(&format!("regions/{}", region_of(name))).into();
        } else {
            let zones = self.scopes.iter().filter(|zone| zone.strip_prefix("zones/").map(region_of) == Some(name));
            place["kind"] = "compute#region".into();
            place["zones"] = zones.map(|zone| url(zone)).collect();
            place["quotas"] = self.quotas(project, Some(name)).into();
        }
        without_empty(place)
    }

    /// Resource Manager's view.
    pub(super) fn get_project(&self, name: &str) -> Result {
        let id = self.project_using(name, "cloudresourcemanager")?;
        Ok(json!({"projectId": id, "name": id, "projectNumber": self.project_number(name), "lifecycleState": "ACTIVE"}))
    }
}
