//! Everything that is simulated: loaded from one JSON document, and dumped as one.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::aws::Aws;
use crate::calls::Service;
use crate::chat::Chat;
use crate::faults::{Faults, Refusal};
use crate::gcp::Gcp;
use crate::hosting::Hosting;
use crate::kubernetes::Kubernetes;
use crate::oci::Oci;
use crate::policy::Policies;
use crate::s3::{Gcs, S3};
use crate::settings::Settings;
use crate::wire::{Request, Response};

/// Sections that the dump repeats as they were given.
const VERBATIM_SECTIONS: [&str; 2] = ["settings", "description"];

pub(crate) struct World {
    pub oci: Oci,
    pub gcp: Gcp,
    pub aws: Aws,
    pub gcs: Gcs,
    pub chat: Chat,
    pub s3: S3,
    pub kubernetes: Kubernetes,
    pub hosting: Hosting,
    pub faults: Faults,
    pub policies: Policies,
    verbatim: Map<String, Value>,
}

impl World {
    pub(crate) fn load(document: Value, now: Timestamp) -> Result<Self, String> {
        let Value::Object(mut sections) = document else { return Err("a world is a JSON object".into()) };
        let settings: Settings = match sections.get("settings") {
            Some(given) => serde_json::from_value(given.clone()).map_err(|error| format!("settings: {error}"))?,
            None => Settings::default(),
        };
        let oci = sections.remove("oci").unwrap_or_else(|| Map::new().into());
        let mut oci = Oci::load(oci, sections.remove("tenancy"), settings.clone(), now)?;
        let gcp = sections.remove("gcp").unwrap_or_else(|| Map::new().into());
        let mut gcp = Gcp::load(gcp, settings.clone(), now)?;
        let aws = Aws::load(sections.remove("aws").unwrap_or_else(|| Map::new().into()), settings.clone(), now)?;
        let gcs = Gcs::new(settings.clone());
        let kubernetes = Kubernetes::load(sections.remove("kubernetes"), settings.clone(), now)?;
        let hosting = Hosting::load(sections.remove("hosting"), settings.clone())?;
        let policies = sections.remove("policies").map(Policies::load).transpose()?.unwrap_or_default();
        let mut faults = Faults::default();
        add_each(&mut sections, "faults", |fault| faults.add(fault))?;
        add_each(&mut sections, "operationFaults", |fault| {
            if fault["service"] == "gcp" { gcp.add_operation_fault(fault) } else { oci.add_operation_fault(fault) }
        })?;
        if let Some(unknown) = sections.keys().find(|name| !VERBATIM_SECTIONS.contains(&name.as_str())) {
            let known = VERBATIM_SECTIONS.join(", ");
            return Err(format!(
                "unknown section {unknown:?}; known are oci, gcp, aws, kubernetes, hosting, policies, faults, operationFaults, {known}"
            ));
        }
        let mut world = Self {
            oci,
            gcp,
            aws,
            gcs,
            chat: Chat::default(),
            s3: S3::new(settings),
            kubernetes,
            hosting,
            faults,
            policies,
            verbatim: sections,
        };
        world.advertise_api_servers();
        Ok(world)
    }

    /// Carries out whatever has come due.
    pub(crate) fn advance_to(&mut self, now: Timestamp) {
        self.oci.advance_to(now);
        self.gcp.advance_to(now);
        self.aws.advance_to(now);
        self.gcs.now = now;
        self.s3.now = now;
        self.chat.now = now;
        self.kubernetes.now = now;
    }

    pub(crate) fn serve(&mut self, service: Service, request: &Request) -> Response {
        if let Some(answer) = self.enforce(service, request) {
            return answer;
        }
        match service {
            Service::Oci => self.oci.serve(request),
            Service::Gcp => self.gcp.serve(request),
            Service::Aws => self.aws.serve(request, &self.policies),
            Service::Gcs => self.gcs.serve(request, self.gcp.caller(request).is_some()),
            Service::Chat => self.chat.serve(request),
            Service::S3 => self.s3.serve(request),
            Service::Kubernetes => self.serve_kubernetes(request),
            Service::Hosting => self.serve_hosting(request),
        }
    }

    /// Answers with an injected error. `applied` says that the request has been served already.
    pub(crate) fn refuse(&mut self, service: Service, request: &Request, refusal: Refusal, applied: bool) -> Response {
        let mut response = match service {
            Service::Oci => self.oci.refuse(request, &refusal, applied),
            Service::Gcp => self.gcp.refuse(request, &refusal, applied),
            Service::Aws => self.aws.refuse(request, &refusal, applied),
            Service::Chat => crate::chat::refuse(&refusal),
            Service::S3 | Service::Gcs => crate::s3::refuse(&refusal),
            Service::Kubernetes => crate::kubernetes::refuse(&refusal),
            Service::Hosting => crate::hosting::error(refusal.status, refusal.code.as_deref().unwrap_or("Refused")),
        };
        response.headers.extend(refusal.headers);
        response
    }

    pub(crate) fn insert(&mut self, cloud: &str, collection: &str, resource: Value) -> Result<String, String> {
        match cloud {
            "oci" => self.oci.insert(collection, resource),
            "gcp" => self.gcp.insert(collection, resource),
            "aws" => self.aws.insert(collection, resource),
            _ => Err(format!("no cloud called {cloud:?} is simulated")),
        }
    }

    pub(crate) fn resource(&self, id: &str) -> Option<Value> {
        self.oci.resource(id).cloned().or_else(|| self.gcp.resource(id)).or_else(|| self.aws.resource(id))
    }

    pub(crate) fn patch(&mut self, id: &str, patch: &Value) -> Result<(), String> {
        match self.cloud_of(id) {
            Service::Gcp => self.gcp.patch(id, patch),
            Service::Aws => self.aws.patch(id, patch),
            _ => self.oci.patch(id, patch),
        }
    }

    pub(crate) fn remove(&mut self, id: &str) -> Result<(), String> {
        match self.cloud_of(id) {
            Service::Gcp => self.gcp.remove(id),
            Service::Aws => self.aws.remove(id),
            _ => self.oci.remove(id),
        }
    }

    fn cloud_of(&self, id: &str) -> Service {
        match self.oci.resource(id) {
            None if self.gcp.knows(id) => Service::Gcp,
            None if self.aws.knows(id) => Service::Aws,
            _ => Service::Oci,
        }
    }

    pub(crate) fn dump(&self) -> Value {
        let mut sections = self.verbatim.clone();
        sections.insert("oci".into(), self.oci.dump());
        sections.insert("gcp".into(), self.gcp.dump());
        sections.insert("aws".into(), self.aws.dump());
        sections.extend(self.kubernetes.dump().map(|section| ("kubernetes".into(), section)));
        sections.into()
    }
}

fn add_each(
    sections: &mut Map<String, Value>,
    name: &str,
    mut add: impl FnMut(Value) -> Result<(), String>,
) -> Result<(), String> {
    match sections.remove(name) {
        None => Ok(()),
        Some(Value::Array(items)) => items
            .into_iter()
            .enumerate()
            .try_for_each(|(index, item)| add(item).map_err(|error| format!("{name}[{index}]: {error}"))),
        Some(_) => Err(format!("{name} must be an array")),
    }
}
