//! Inserts, updates and deletions.

use serde_json::{Value, json};

use crate::gcp::dispatch::Call;
use crate::gcp::error::{Error, Result};
use crate::gcp::link::{Link, NAME_PATTERN};
use crate::gcp::references::{each_link, parse_partial};
use crate::gcp::world::fingerprint;
use crate::gcp::{Gcp, link};
use crate::json::{Fields, only, overwrite, push, without};

const OUTPUT_FIELDS: [&str; 8] = ["kind", "id", "creationTimestamp", "selfLink", "region", "zone", "status", "users"];

/// A resource needs one of these.
fn required_fields(link: &Link) -> &'static [&'static str] {
    match link.kind.collection {
        "forwardingRules" => &["target", "backendService"],
        "targetHttpProxies" | "targetHttpsProxies" => &["urlMap"],
        "urlMaps" => &["defaultService", "defaultRouteAction", "defaultUrlRedirect"],
        "firewalls" => &["allowed", "denied"],
        "subnetworks" | "routers" => &["network"],
        "routes" => &["destRange"],
        "snapshots" => &["sourceDisk"],
        _ => &["name"],
    }
}

/// An endpoint gives only its instance's name.
fn add_members(group: &mut Value, link: &Link, added: &[Value]) {
    for instance in added.iter().filter_map(|member| member["instance"].as_str()) {
        let path =
            if instance.contains('/') { instance.into() } else { format!("{}/instances/{instance}", link.scope) };
        push(&mut group["members"], path.into());
    }
    group["size"] = group.items("members").len().into();
}

impl Gcp {
    pub(super) fn create(&mut self, call: &Call, collection: Link) -> Result {
        let link = Link { name: call.body.text("name").into(), ..collection };
        if !link::is_name(&link.name) {
            return Err(Error::invalid(
                "resource.name",
                &link.name,
                &format!("Must be a match of regex '{NAME_PATTERN}'"),
            ));
        }
        if self.store.get(&link).is_some() {
            return Err(Error::new(409, "alreadyExists", format!("The resource '{link}' already exists")));
        }
        let mut resource = without(call.body.clone(), &OUTPUT_FIELDS);
        self.check_body(&link, &mut resource)?;
        self.check_source(&link, &mut resource)?;
        resource["creationTimestamp"] = "now".into();
        let resource = self.complete(&link, resource).map_err(|mistake| Error::new(400, "invalid", mistake))?;
        let within_quota = self.check_quotas(&link, &resource);
        let id = resource.id().to_owned();
        if within_quota.is_ok() {
            self.store.put(&link, resource);
        }
        Ok(self.start_operation(call, "insert", &link.clone(), move |gcp, result| {
            if result.is_ok() && link.is("snapshots") {
                gcp.store.change(&link, |snapshot| snapshot["status"] = "READY".into());
            }
            within_quota.and(result).inspect_err(|_| {
                if gcp.id_of(&link) == Some(id) {
                    gcp.store.remove(&link);
                }
            })
        }))
    }

    /// A snapshot's disk, or a disk's snapshot. Neither holds the other, so they are not links.
    fn check_source(&self, link: &Link, resource: &mut Value) -> Result<()> {
        let field = if link.is("snapshots") { "sourceDisk" } else { "sourceSnapshot" };
        let Some(text) = resource[field].as_str() else { return Ok(()) };
        let source = parse_partial(&link.project, text).ok_or_else(|| Error::invalid(field, text, ""))?;
        let id = self.id_of(&source).ok_or_else(|| Error::not_found(&source))?;
        if self.is_busy(&source) {
            return Err(Error::not_ready(&source));
        }
        resource[format!("{field}Id")] = id.into();
        if link.is("snapshots") {
            resource["status"] = "CREATING".into();
        }
        Ok(())
    }

    /// Checks the required fields and the links, and makes the links whole.
    fn check_body(&self, link: &Link, resource: &mut Value) -> Result<()> {
        let required = required_fields(link);
        if required.iter().all(|field| resource[field].is_null()) {
            return Err(Error::new(
                400,
                "required",
                format!("Required field 'resource.{}' not specified", required[0]),
            ));
        }
        each_link(link, "", resource, &mut |field, collections, text| {
            let invalid = |why| Error::invalid(&format!("resource.{field}"), text, why);
            let target = parse_partial(&link.project, text.trim_start_matches('/'))
                .ok_or_else(|| invalid("The URL is malformed."))?;
            if !collections.contains(&target.kind.collection) {
                return Err(invalid("Unexpected resource collection."));
            }
            if target.region().is_some() && link.is("forwardingRules") && target.region() != link.region() {
                return Err(invalid("The resource must be in the same region."));
            }
            if self.store.get(&target).is_none() && !target.is("instances") {
                return Err(Error::not_found(&target));
            }
            if self.is_busy(&target) {
                return Err(Error::not_ready(&target));
            }
            *text = target.url();
            Ok(())
        })
    }

    pub(super) fn update(&mut self, call: &Call, verb: &str, link: Link, mut resource: Value) -> Result {
        let body = &call.body;
        let is_stale = |field: &str| body[field] != resource[field];
        if verb == "setLabels" && is_stale("labelFingerprint")
            || body["fingerprint"].is_string() && is_stale("fingerprint")
        {
            return Err(Error::usual(412));
        }
        let fixed = only(&resource, &[&OUTPUT_FIELDS[..], &["name"]].concat());
        match verb {
            "setLabels" => resource["labels"] = body.get("labels").cloned().unwrap_or_else(|| json!({})),
            "setTarget" => resource["target"] = body["target"].clone(),
            "setSslCertificates" => resource["sslCertificates"] = body["sslCertificates"].clone(),
            "setNamedPorts" => resource["namedPorts"] = body.items("namedPorts").into(),
            "addInstances" => add_members(&mut resource, &link, body.items("instances")),
            "attachNetworkEndpoints" => add_members(&mut resource, &link, body.items("networkEndpoints")),
            "patch" => json_patch::merge(&mut resource, body),
            _ => resource = body.clone(),
        }
        overwrite(&mut resource, fixed);
        if verb != "setLabels" {
            self.check_body(&link, &mut resource)?;
        }
        if resource["fingerprint"].is_string() {
            resource["fingerprint"] = fingerprint(&resource).into();
        }
        let resource = self.complete(&link, resource).map_err(|mistake| Error::new(400, "invalid", mistake))?;
        Ok(self.start_operation(call, verb, &link.clone(), move |gcp, result| {
            result.map(|()| gcp.store.put(&link, resource))
        }))
    }

    pub(super) fn delete(&mut self, call: &Call, link: Link) -> Result {
        let unused_at_start = self.check_unused(&link);
        if !self.settings.in_use_found_late && !link.is("networks") {
            unused_at_start.clone()?;
        }
        Ok(self.start_operation(call, "delete", &link.clone(), move |gcp, result| {
            result.and(unused_at_start).and(gcp.check_unused(&link))?;
            gcp.remove_with_parts(&link);
            Ok(())
        }))
    }

    fn check_unused(&self, link: &Link) -> Result<()> {
        self.blocker(link).map_or(Ok(()), |user| Err(Error::in_use(link, &user)))
    }

    pub(in crate::gcp) fn remove_with_parts(&mut self, link: &Link) {
        for part in self.parts(link) {
            self.store.remove(&part);
        }
        let target = self.store.remove(link).and_then(|resource| Link::parse(resource.text("target")));
        if let Some(pool) = target.filter(|target| target.is("targetPools")) {
            self.keep_busy(&pool, self.settings.not_ready);
        }
    }
}
