//! Resource Manager's version 3: the folders, and the projects in them.

use serde_json::{Value, json};

use crate::gcp::Gcp;
use crate::gcp::error::{Error, Result};
use crate::json::Fields;
use crate::wire::Request;

const ORGANIZATION: &str = "organizations/1";

impl Gcp {
    pub(super) fn serve_directory(&self, request: &Request, path: &str) -> Result {
        let (collection, id) = path.split_once('/').map_or((path, None), |(collection, id)| (collection, Some(id)));
        let all = self.nodes(collection).filter(|_| request.method == "GET").ok_or_else(|| Error::usual(404))?;
        // What does not exist is refused like what may not be seen.
        if let Some(id) = id {
            return all
                .into_iter()
                .find(|it| it["name"] == path || it["projectId"] == id)
                .ok_or_else(|| Error::usual(403));
        }
        let parent = request.parameter("parent").ok_or_else(|| Error::usual(400))?;
        if parent != ORGANIZATION && self.setup.folders.iter().all(|it| it["name"] != parent) {
            return Err(Error::usual(403));
        }
        let below = all.into_iter().filter(|it| it["parent"] == parent && it["state"] == "ACTIVE").collect();
        self.list_values(request, collection, collection, below)
    }

    fn nodes(&self, collection: &str) -> Option<Vec<Value>> {
        let node = |given: &Value, name: String| {
            json!({"name": name, "parent": given["parent"].as_str().unwrap_or(ORGANIZATION),
                "state": given["state"].as_str().unwrap_or("ACTIVE")})
        };
        let project = |given: &Value| {
            let mut project = node(given, format!("projects/{}", given.text("projectNumber")));
            project["projectId"] = given["name"].clone();
            project
        };
        match collection {
            "projects" => Some(self.setup.projects.iter().map(project).collect()),
            "folders" => Some(self.setup.folders.iter().map(|it| node(it, it.text("name").into())).collect()),
            _ => None,
        }
    }
}
