//! Where a Compute Engine resource lives. From `projects/` onward, its link is also its id in reports.

use std::fmt;

use unsnag_core::{ResourceId, Text};

use crate::kind::Kind;
use crate::location::{Location, is_segment};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Link {
    pub project: Text,
    pub place: Location,
    pub collection: Text,
    pub name: Text,
}

impl Link {
    /// Reads a URL on any host, or a path from `projects/` onward.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let path = text.strip_prefix("projects/").or_else(|| Some(text.split_once("/projects/")?.1))?;
        let segments: Vec<&str> = path.split('/').collect();
        let (project, place, collection, name) = match segments[..] {
            _ if !segments.iter().all(|segment| is_segment(segment)) => return None,
            [project, "global", collection, name] => (project, Location::Global, collection, name),
            [project, "regions", region, collection, name] => {
                (project, Location::Region(region.into()), collection, name)
            }
            [project, "zones", zone, collection, name] => (project, Location::Zone(zone.into()), collection, name),
            _ => return None,
        };
        Some(Self { project: project.into(), place, collection: collection.into(), name: name.into() })
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        Kind::of_collection(&self.collection)
    }

    pub(crate) fn id(&self) -> ResourceId {
        self.to_string().into()
    }

    /// Something else in the same project and place.
    pub(crate) fn sibling(&self, collection: &str, name: &str) -> Self {
        Self { collection: collection.into(), name: name.into(), ..self.clone() }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "projects/{}/{}/{}/{}", self.project, self.place, self.collection, self.name)
    }
}

/// A project's id as users write it. Its number will not do, since links and events carry the id.
pub fn project_id(written: &str) -> Result<String, String> {
    let id = written.trim().to_ascii_lowercase();
    let id = id.strip_prefix("projects/").unwrap_or(&id);
    if is_segment(id) && !id.bytes().all(|byte| byte.is_ascii_digit()) {
        Ok(id.to_owned())
    } else {
        Err(format!("{written:?} is not a project's id, like shop-dev; `gcloud projects list` shows them"))
    }
}

/// The id of the resource that a URL or path names.
pub fn resource_id(written: &str) -> Option<ResourceId> {
    Link::parse(written.trim()).map(|link| link.id())
}

/// Whether an inventory says what holds the resource with this id.
pub fn is_traced(id: &str) -> bool {
    let kind = Link::parse(id).and_then(|link| link.kind());
    kind.is_some_and(|kind| kind.is_inventoried() || matches!(kind, Kind::Network | Kind::Subnetwork))
}

pub fn project_of(resource: &str) -> Option<String> {
    Link::parse(resource).map(|link| link.project.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_compared_from_projects_onward() {
        let path = "projects/example.com:shop/regions/europe-west4/targetPools/web";
        assert_eq!(resource_id(&format!("https://www.googleapis.com/compute/v1/{path}")), Some(path.into()));
    }

    #[test]
    fn a_path_that_would_leave_its_collection_is_no_link() {
        for name in ["..", "", "a?b", "a/b", "a%2Fb", "a#b"] {
            assert_eq!(Link::parse(&format!("projects/p/global/firewalls/{name}")), None, "{name}");
        }
    }

    #[test]
    fn a_project_is_named_by_its_id() {
        assert_eq!(project_id(" projects/Shop-Dev\r\n").unwrap(), "shop-dev");
        assert!(project_id("123456789012").is_err() && project_id("a/../b").is_err() && project_id("").is_err());
    }
}
