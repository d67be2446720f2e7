//! The IAM permissions of each call, as in the references of Google's APIs.

use serde_json::Value;

use super::Gcp;
use super::compute::Route;
use super::dispatch::{DIRECTORY_PREFIX, is_compute, is_dns, segments};
use super::kind::{Kind, Level};
use crate::Service;
use crate::json::Fields;
use crate::policy::{Access, Cloud};
use crate::s3::{GCS_PREFIX, Gcs};
use crate::wire::{Request, percent_decode};

/// Regional collections that share the permissions of their zonal namesakes.
const SHARING: [&str; 4] = ["disks", "instanceGroups", "instanceGroupManagers", "instanceTemplates"];

/// The permissions, and the resource that they are needed on.
type Needs = (Vec<String>, String);

impl Gcp {
    pub(crate) fn member(&self, request: &Request) -> Option<String> {
        self.caller(request).map(|address| format!("serviceAccount:{address}"))
    }

    pub(crate) fn needs(&self, service: Service, request: &Request, gcs: &Gcs) -> Vec<Access> {
        let Some(member) = self.member(request) else { return Vec::new() };
        let needs = match service {
            Service::Gcp if is_compute(request) => self.of_compute(request),
            Service::Gcp if is_dns(request) => self.of_dns(request),
            Service::Gcp if request.path.starts_with(DIRECTORY_PREFIX) => Some(self.of_directory(request)),
            Service::Gcp => self.of_other_api(request),
            Service::Gcs => of_storage(request, gcs),
            Service::Kubernetes => self.of_api_server(request),
            Service::Hosting => of_hosting(request),
            _ => None,
        };
        let (permissions, resource) = needs.unwrap_or_default();
        let ancestors = self.ancestors(&resource).join(" ");
        let access =
            |permission: &String| Access::new(Cloud::Gcp, &member, permission, &resource).with("ancestors", &ancestors);
        permissions.iter().map(access).collect()
    }

    fn project_name(&self, id_or_number: &str) -> Option<String> {
        Some(format!("projects/{}", self.project(id_or_number)?.text("name")))
    }

    fn of_compute(&self, request: &Request) -> Option<Needs> {
        let segments = segments(request);
        let segments = Vec::from_iter(segments.iter().map(String::as_str));
        let project = self.project_name(segments.first()?)?;
        let permissions = match (Route::parse(&request.method, &segments), &segments[1..]) {
            (Some(route), _) => self.of_route(route),
            (None, ["aggregated", collection]) => of_aggregated_list(Kind::find(collection)?),
            (None, [level @ ("regions" | "zones")]) => vec![format!("{level}.list")],
            (None, [level @ ("regions" | "zones"), _]) => vec![format!("{level}.get")],
            _ => vec!["projects.get".into()],
        };
        Some((permissions.iter().map(|permission| format!("compute.{permission}")).collect(), project))
    }

    fn of_route(&self, Route { link, verb }: Route) -> Vec<String> {
        let collection = link.kind.collection;
        let name = if SHARING.contains(&collection) { collection.into() } else { link.kind.api_name(link.level()) };
        let own = match verb {
            "insert" => "create",
            "get" | "wait" | "getHealth" | "listInstances" | "listNetworkEndpoints" => "get",
            "patch" | "addInstances" | "setNamedPorts" => "update",
            other => other,
        };
        let resource = self.locate(link).ok().and_then(|link| self.store.get(&link)).unwrap_or(&Value::Null);
        let further = match (collection, own) {
            ("firewalls" | "routes", "create" | "update" | "delete") => Some("networks.updatePolicy".into()),
            ("snapshots", "create") => Some("disks.createSnapshot".into()),
            ("disks", "create") => Some("snapshots.useReadOnly".into()),
            ("addresses", "delete") if resource["addressType"] == "INTERNAL" => Some(format!("{name}.deleteInternal")),
            ("forwardingRules", "delete") if resource.text("target").contains("/serviceAttachments/") => {
                Some(format!("{name}.pscDelete"))
            }
            ("networkEndpointGroups", "delete") if !resource.items("members").is_empty() => {
                Some("instances.use".into())
            }
            _ => None,
        };
        [format!("{name}.{own}")].into_iter().chain(further).collect()
    }

    fn of_dns(&self, request: &Request) -> Option<Needs> {
        let segments = segments(request);
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let mut permissions = vec![match segments.get(3).map(String::as_str) {
            None => "managedZones.list",
            Some("rrsets") => "resourceRecordSets.list",
            Some(_) => "changes.create",
        }];
        permissions.extend(body["deletions"].is_array().then_some("resourceRecordSets.delete"));
        permissions.extend(body["additions"].is_array().then_some("resourceRecordSets.create"));
        Some((permissions.iter().map(|it| format!("dns.{it}")).collect(), self.project_name(segments.first()?)?))
    }

    fn of_directory(&self, request: &Request) -> Needs {
        let path = &request.path[DIRECTORY_PREFIX.len()..];
        match path.split_once('/') {
            Some((collection, _)) => (vec![format!("resourcemanager.{collection}.get")], path.into()),
            None => {
                (vec![format!("resourcemanager.{path}.list")], request.parameter("parent").unwrap_or_default().into())
            }
        }
    }

    /// A grant on a folder or an organisation holds for all below it.
    fn ancestors(&self, resource: &str) -> Vec<String> {
        let parent = |name: &String| {
            let node = match name.strip_prefix("projects/") {
                Some(rest) => self.project(rest.split('/').next()?),
                None => self.setup.folders.iter().find(|it| it["name"] == **name),
            };
            Some(node?["parent"].as_str().unwrap_or("organizations/1").to_owned())
        };
        std::iter::successors(Some(resource.to_owned()), parent).skip(1).take(12).collect()
    }

    /// GKE, Resource Manager and Serverless VPC Access.
    fn of_other_api(&self, request: &Request) -> Option<Needs> {
        let segments = segments(request);
        let permission = match (request.method.as_str(), &segments[..]) {
            ("GET", [_]) => "resourcemanager.projects.get".into(),
            ("GET", [_, _]) => "vpcaccess.locations.list".into(),
            ("GET", [_, _, _, collection]) if collection == "connectors" => "vpcaccess.connectors.list".into(),
            ("GET", [_, _, _, collection]) => format!("container.{collection}.list"),
            ("GET", [_, _, _, collection, _]) => format!("container.{collection}.get"),
            ("POST", [_, _, _, collection]) => format!("container.{collection}.create"),
            ("DELETE", [_, _, _, collection, _]) => format!("container.{collection}.delete"),
            _ => return None,
        };
        Some((vec![permission], self.project_name(&segments[0])?))
    }

    /// GKE asks IAM for whatever no role binding in the cluster allows, and the simulated clusters have none.
    fn of_api_server(&self, request: &Request) -> Option<Needs> {
        let cluster = self.cluster(request.cluster.as_deref()?)?;
        let (link, _) = self.store.all().find(|(link, it)| link.is("clusters") && it.id() == cluster.id())?;
        let version_at = if request.path.starts_with("/apis/") { 3 } else { 2 };
        let (plural, verb) = match Vec::from_iter(request.path.split('/').skip(version_at + 1))[..] {
            [plural] | ["namespaces", _, plural] => (plural, "list"),
            [plural, _] | ["namespaces", _, plural, _] => (plural, "get"),
            _ => return None,
        };
        let own = match plural {
            "configmaps" => format!("container.configMaps.{verb}"),
            "persistentvolumes" => format!("container.persistentVolumes.{verb}"),
            // What has no permission of its own shares this one.
            "gateways" | "ingressclasses" => format!("container.thirdPartyObjects.{verb}"),
            _ => format!("container.{plural}.{verb}"),
        };
        let permissions = vec!["container.clusters.get".into(), "container.clusters.connect".into(), own];
        Some((permissions, self.project_name(&link.project)?))
    }
}

/// The reference names only the first permission. That a global kind's regional part needs its own is assumed.
fn of_aggregated_list(kind: &Kind) -> Vec<String> {
    let has_regional_part = kind.levels == [Level::Global, Level::Region] && !SHARING.contains(&kind.collection);
    let names =
        [kind.api_name(kind.levels[0])].into_iter().chain(has_regional_part.then(|| kind.api_name(Level::Region)));
    names.map(|name| format!("{name}.list")).collect()
}

fn of_storage(request: &Request, gcs: &Gcs) -> Option<Needs> {
    let path = percent_decode(request.path.strip_prefix(GCS_PREFIX)?);
    let (bucket, name) = path.split_once('/').unwrap_or((&path, ""));
    let verbs: &[&str] = match (request.method.as_str(), name) {
        (_, "") => &["list"],
        ("PUT", _) if gcs.has(&path) && request.header("x-goog-if-generation-match") != Some("0") => {
            &["create", "delete"]
        }
        ("PUT", _) => &["create"],
        ("DELETE", _) => &["delete"],
        _ => &["get"],
    };
    Some((verbs.iter().map(|verb| format!("storage.objects.{verb}")).collect(), format!("projects/_/buckets/{bucket}")))
}

fn of_hosting(request: &Request) -> Option<Needs> {
    let (name, verb) = request.path.strip_prefix("/v1/")?.rsplit_once(':')?;
    let permission = match verb {
        "publish" => "pubsub.topics.publish",
        "access" => "secretmanager.versions.access",
        _ => return None,
    };
    Some((vec![permission.into()], name.into()))
}
