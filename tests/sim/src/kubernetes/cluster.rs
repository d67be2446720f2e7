//! One cluster's entry in a world, and the objects that it holds.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::ApiServer;
use super::tls::Port;
use crate::json::{Fields, fill};
use crate::time;

pub(super) struct Collection {
    /// In a world.
    pub name: &'static str,
    /// In a URL.
    pub plural: &'static str,
    pub kind: &'static str,
    pub api_version: &'static str,
}

pub(super) const COLLECTIONS: [Collection; 7] = [
    Collection { name: "services", plural: "services", kind: "Service", api_version: "v1" },
    Collection { name: "ingresses", plural: "ingresses", kind: "Ingress", api_version: "networking.k8s.io/v1" },
    Collection {
        name: "ingressClasses",
        plural: "ingressclasses",
        kind: "IngressClass",
        api_version: "networking.k8s.io/v1",
    },
    Collection { name: "gateways", plural: "gateways", kind: "Gateway", api_version: "gateway.networking.k8s.io/v1" },
    Collection { name: "persistentVolumes", plural: "persistentvolumes", kind: "PersistentVolume", api_version: "v1" },
    Collection { name: "namespaces", plural: "namespaces", kind: "Namespace", api_version: "v1" },
    Collection { name: "configMaps", plural: "configmaps", kind: "ConfigMap", api_version: "v1" },
];

pub(super) fn collection(name: &str) -> Result<&'static Collection, String> {
    COLLECTIONS.iter().find(|it| it.name == name).ok_or_else(|| format!("unknown collection {name:?}"))
}

pub(super) struct Cluster {
    id: String,
    pub entry: Value,
    own: ApiServer,
    /// Counts changes, so that a namesake gets another UID.
    pub version: u64,
}

/// `namespace/name`, by which lists are sorted.
pub(super) fn key(object: &Value) -> String {
    format!("{}/{}", object["metadata"].text("namespace"), object["metadata"].text("name"))
}

impl Cluster {
    pub(super) fn new(id: &str, port: &Port) -> Self {
        let authority = BASE64_STANDARD.encode(&port.authority);
        let own = ApiServer { address: port.address.to_string(), authority, private: false };
        Self { id: id.into(), entry: json!({}), own, version: 0 }
    }

    pub(super) fn api_server(&self) -> ApiServer {
        let outside = self.entry["server"].as_str().map(|url| url.trim_start_matches("https://").to_owned());
        let authority = self.entry["certificateAuthority"].as_str().map(|pem| BASE64_STANDARD.encode(pem));
        ApiServer {
            address: outside.unwrap_or_else(|| self.own.address.clone()),
            authority: authority.unwrap_or_else(|| self.own.authority.clone()),
            private: self.entry["private"] == true,
        }
    }

    pub(super) fn patch(&mut self, patch: &Value, now: Timestamp) -> Result<(), String> {
        let mut entry = self.entry.clone();
        json_patch::merge(&mut entry, patch);
        self.version += 1;
        for (field, value) in entry.as_object_mut().ok_or("an entry must be an object")? {
            match (field.as_str(), value) {
                ("server" | "certificateAuthority" | "answeredBy", Value::String(_)) => {}
                ("private" | "stopped", Value::Bool(_)) => {}
                (name, Value::Array(objects)) => {
                    let collection = collection(name)?;
                    for (index, object) in objects.iter_mut().enumerate() {
                        let completed = self.complete(collection, object, self.version, now);
                        completed.map_err(|error| format!("{name}[{index}]: {error}"))?;
                    }
                }
                (name, _) => return Err(format!("{name:?} is not a known field, or is of the wrong type")),
            }
        }
        self.entry = entry;
        Ok(())
    }

    /// Returns its UID.
    pub(super) fn insert(
        &mut self,
        collection: &Collection,
        mut object: Value,
        now: Timestamp,
    ) -> Result<String, String> {
        self.version += 1;
        self.complete(collection, &mut object, self.version, now)?;
        if self.entry.items(collection.name).iter().any(|other| key(other) == key(&object)) {
            return Err(format!("{} exists already", key(&object)));
        }
        let uid = object["metadata"].text("uid").to_owned();
        match &mut self.entry[collection.name] {
            Value::Array(objects) => objects.push(object),
            absent => *absent = json!([object]),
        }
        Ok(uid)
    }

    pub(super) fn remove(&mut self, collection: &Collection, name: &str) -> Result<(), String> {
        let objects = self.entry.get_mut(collection.name).and_then(Value::as_array_mut);
        let removed = objects.and_then(|objects| objects.extract_if(.., |object| key(object) == name).next());
        self.version += 1;
        removed.map(drop).ok_or_else(|| format!("{} holds no {name}", collection.name))
    }

    /// What is listed, and what every cluster has had since it was `born`.
    pub(super) fn objects(&self, collection: &Collection, born: Timestamp) -> Vec<Value> {
        let internal = |namespace, name| json!({"metadata": {"namespace": namespace, "name": name}, "spec": {"type": "ClusterIP"}});
        let implied = match collection.kind {
            "Service" => vec![internal("default", "kubernetes"), internal("kube-system", "kube-dns")],
            "Namespace" => ["default", "kube-system"].map(|name| json!({"metadata": {"name": name}})).into(),
            _ => Vec::new(),
        };
        let mut objects = self.entry.items(collection.name).to_vec();
        for mut object in implied {
            if self.complete(collection, &mut object, 0, born).is_ok() {
                objects.push(object);
            }
        }
        // The sort is stable, so what is listed takes the place of what is implied.
        objects.sort_by_cached_key(key);
        objects.dedup_by_key(|object| key(object));
        objects
    }

    fn complete(
        &self,
        collection: &Collection,
        object: &mut Value,
        version: u64,
        now: Timestamp,
    ) -> Result<(), String> {
        fill(object, json!({"kind": collection.kind, "apiVersion": collection.api_version, "metadata": {}}))?;
        if matches!(collection.kind, "Service" | "Ingress") {
            fill(object, json!({"spec": {}, "status": {"loadBalancer": {}}}))?;
        }
        if collection.kind == "Service" {
            fill(&mut object["spec"], json!({"type": "LoadBalancer"}))?;
        }
        let namespace =
            (!matches!(collection.kind, "Namespace" | "IngressClass" | "PersistentVolume")).then_some("default");
        fill(&mut object["metadata"], json!({"namespace": namespace, "creationTimestamp": "now"}))?;
        if object["metadata"].text("name").is_empty() {
            return Err("metadata.name is missing".into());
        }
        let seed = format!("{} {} {} {version}", self.id, collection.kind, key(object));
        let hash = hex::encode(digest(&SHA256, seed.as_bytes()));
        let uid = format!("{}-{}-4{}-a{}-{}", &hash[..8], &hash[8..12], &hash[13..16], &hash[17..20], &hash[20..32]);
        let metadata = &mut object["metadata"];
        fill(metadata, json!({"uid": uid}))?;
        for field in ["creationTimestamp", "deletionTimestamp"] {
            if let Some(written) = metadata[field].as_str() {
                metadata[field] = format!("{:.0}", time::parse_time(written, now)?).into();
            }
        }
        Ok(())
    }
}
