//! Where a resource is.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::kind::{Kind, Level};
use super::{DEFAULT_REGION, DEFAULT_ZONE};

pub(super) const COMPUTE: &str = "https://www.googleapis.com/compute/v1";
pub(super) const CONTAINER: &str = "https://container.googleapis.com/v1";
pub(super) const NAME_PATTERN: &str = "[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?";

/// Ordered as lists are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub project: String,
    pub kind: &'static Kind,
    /// `global`, `regions/…`, `zones/…` or, for a cluster, `locations/…`.
    pub scope: String,
    pub name: String,
}

impl Link {
    pub(super) fn new(project: &str, scope: &str, kind: &'static Kind, name: &str) -> Self {
        Self { project: project.into(), kind, scope: scope.into(), name: name.into() }
    }

    /// Reads a URL, or a path from `projects/` on.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let segments: Vec<_> = text.split_once("projects/")?.1.split('/').collect();
        let (project, scope, collection, name) = match segments[..] {
            [project, "global", collection, name] => (project, "global".into(), collection, name),
            [project, "zones" | "locations", place, "clusters", name] => {
                (project, format!("locations/{place}"), "clusters", name)
            }
            [project, level @ ("regions" | "zones"), place, collection, name] => {
                (project, format!("{level}/{place}"), collection, name)
            }
            _ => return None,
        };
        let link = Self::new(project, &scope, Kind::find(collection)?, name);
        link.kind.levels.contains(&link.level()).then_some(link)
    }

    pub(super) fn is(&self, collection: &str) -> bool {
        self.kind.collection == collection
    }

    pub(super) fn level(&self) -> Level {
        level_of(&self.scope)
    }

    /// The name of the region or zone, or `global`.
    pub(super) fn place(&self) -> &str {
        last_segment(&self.scope)
    }

    pub(super) fn region(&self) -> Option<&str> {
        (self.level() != Level::Global).then(|| region_of(self.place()))
    }

    pub(super) fn scope_url(&self) -> String {
        format!("{COMPUTE}/projects/{}/{}", self.project, self.scope)
    }

    pub(super) fn url(&self) -> String {
        if self.is("clusters") {
            format!("{CONTAINER}/{}/clusters/{}", gke_parent(&self.project, self.place()), self.name)
        } else {
            format!("{COMPUTE}/{self}")
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "projects/{}/{}/{}/{}", self.project, self.scope, self.kind.collection, self.name)
    }
}

pub(super) fn level_of(scope: &str) -> Level {
    match scope.split('/').next() {
        Some("regions") => Level::Region,
        Some("zones") => Level::Zone,
        Some("locations") => Level::Location,
        _ => Level::Global,
    }
}

pub(super) fn default_scope(kind: &Kind) -> String {
    match kind.levels[0] {
        Level::Global => "global".into(),
        Level::Region => format!("regions/{DEFAULT_REGION}"),
        Level::Zone => format!("zones/{DEFAULT_ZONE}"),
        Level::Location => format!("locations/{DEFAULT_ZONE}"),
    }
}

/// A zone's region; a region itself.
pub(super) fn region_of(place: &str) -> &str {
    place.rsplit_once('-').filter(|(_, suffix)| suffix.len() == 1).map_or(place, |(region, _)| region)
}

/// GKE's links say `zones` for a zone and `locations` for a region.
pub(super) fn gke_parent(project: &str, place: &str) -> String {
    format!("projects/{project}/{}/{place}", if region_of(place) == place { "locations" } else { "zones" })
}

pub(super) fn last_segment(text: &str) -> &str {
    text.rsplit('/').next().unwrap_or_default()
}

pub(super) fn is_name(text: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{NAME_PATTERN}$")).expect("the pattern should be valid"));
    NAME.is_match(text)
}

pub(super) fn is_id(text: &str) -> bool {
    (1..=20).contains(&text.len()) && !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}
