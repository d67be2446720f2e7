//! Ids for new resources, and the resources that links name.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Result;
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::aws::{AWS_VPC, DEFAULT_SUBNET, digits};
use crate::json::{Fields, fill, only};
use crate::time;

#[derive(Default)]
pub(in crate::aws) struct Naming {
    /// How often each name has been used, so that a namesake gets another id.
    uses: HashMap<(Kind, String), u32>,
    first_vpc: Option<String>,
    first_subnet: HashMap<String, String>,
    pub(super) addresses: u32,
}

impl Naming {
    pub(super) fn note(&mut self, kind: Kind, resource: &Value) {
        let id = || resource.id().to_owned();
        match kind {
            Kind::Vpc => drop(self.first_vpc.get_or_insert_with(id)),
            Kind::Subnet => drop(self.first_subnet.entry(resource.text("VpcId").into()).or_insert_with(id)),
            _ => {}
        }
    }
}

impl Region {
    /// Gives the resource its id and name, and lets links find it.
    pub(super) fn reserve(&mut self, kind: Kind, resource: &mut Value) -> Result {
        fill(resource, json!({}))?;
        let (id_field, name_field) = (kind.names().id_field, kind.name_field());
        let given = |fields: [&str; 2]| fields.iter().find_map(|field| resource[field].as_str()).map(str::to_owned);
        let (id, name) = (given([id_field, "id"]), given([name_field, "name"]));
        let name = match (name, &id) {
            (Some(name), _) => name,
            (None, Some(arn)) if arn.starts_with("arn:") => name_in(kind, arn).into(),
            (None, _) if kind.names().prefix.is_empty() => return Err(format!("{name_field} is missing")),
            (None, _) => String::new(),
        };
        let id = id.unwrap_or_else(|| self.new_id(kind, &name, resource));
        if self.store.get(kind, &id).is_some() {
            return Err(format!("{id} exists already"));
        }
        let name = if name.is_empty() { id.clone() } else { name };
        for (field, value) in [(id_field, &id), ("id", &id), (name_field, &name), ("name", &name)] {
            resource[field] = value.as_str().into();
        }
        self.store.put(kind, only(resource, &["id", "name"]));
        Ok(())
    }

    fn new_id(&mut self, kind: Kind, name: &str, resource: &Value) -> String {
        let uses = self.naming.uses.entry((kind, name.into())).or_default();
        *uses += 1;
        let hash = digits(&format!("{:?} {kind:?} {name} {uses}", self.place), 16);
        let arn = |resource: String| self.place.arn("elasticloadbalancing", &resource);
        let id = match kind {
            Kind::Cluster => return self.place.arn("eks", &format!("cluster/{name}")),
            Kind::ClassicBalancer => return arn(format!("loadbalancer/{name}")),
            Kind::TargetGroup => arn(format!("targetgroup/{name}/{hash}")),
            Kind::Balancer => {
                let infix = [("network", "net"), ("gateway", "gwy")].into_iter().find(|it| resource["Type"] == it.0);
                arn(format!("loadbalancer/{}/{name}/{hash}", infix.map_or("app", |it| it.1)))
            }
            _ => format!("{}0{hash}", kind.names().prefix),
        };
        // A world that was dumped lists the ids that were made before.
        if self.store.get(kind, &id).is_some() { self.new_id(kind, name, resource) } else { id }
    }

    pub(in crate::aws) fn find(&self, kind: Kind, link: &str) -> Option<&Value> {
        self.store.get(kind, link).or_else(|| self.store.named(kind, link))
    }

    /// Turns a name into the id. What names nothing stays as it is.
    pub(super) fn resolve(&self, kind: Kind, link: &mut Value) {
        if let Some(found) = link.as_str().and_then(|text| self.find(kind, text)) {
            *link = found.id().into();
        }
    }

    /// The same, for a resource that must be listed.
    pub(super) fn require(&self, kind: Kind, link: &mut Value) -> Result {
        let found = link.as_str().and_then(|text| self.find(kind, text));
        *link = found.ok_or_else(|| format!("{link} is not among the {}", kind.names().collection))?.id().into();
        Ok(())
    }

    /// The same, for a resource that exists once it is named.
    pub(super) fn imply(&mut self, kind: Kind, link: &mut Value, vpc: &Value) -> Result {
        let text = link.as_str().ok_or_else(|| format!("{link} is no link"))?;
        if self.find(kind, text).is_none() {
            let field = if text.starts_with(kind.names().prefix) { "id" } else { "name" };
            let mut implied = json!({field: text});
            if kind != Kind::Vpc {
                implied["VpcId"] = vpc.clone();
            }
            self.add(kind, implied)?;
        }
        self.require(kind, link)
    }

    pub(super) fn usual_vpc(&self) -> &str {
        self.naming.first_vpc.as_deref().unwrap_or(AWS_VPC)
    }

    /// Settles `VpcId`, which follows that of `subnet`.
    pub(super) fn in_vpc(&mut self, resource: &mut Value, subnet: Option<&str>) -> Result {
        let of_subnet = subnet.and_then(|link| self.find(Kind::Subnet, link)?["VpcId"].as_str());
        fill(resource, json!({"VpcId": of_subnet.unwrap_or(self.usual_vpc())}))?;
        self.imply(Kind::Vpc, &mut resource["VpcId"], &Value::Null)
    }

    /// Settles `VpcId`, and returns the ids and zones of the subnets that `links` names, or of the usual one.
    pub(super) fn in_subnets(&mut self, resource: &mut Value, links: &[Value]) -> Result<Vec<(Value, Value)>> {
        self.in_vpc(resource, links.first().and_then(Value::as_str))?;
        let vpc = resource.text("VpcId");
        let usual = match self.naming.first_subnet.get(vpc) {
            Some(first) => first.clone(),
            None if vpc == self.usual_vpc() => DEFAULT_SUBNET.into(),
            None => format!("subnet-0{}", digits(vpc, 16)),
        };
        let links = if links.is_empty() { vec![usual.into()] } else { links.to_vec() };
        let settle = |mut link: Value| {
            self.imply(Kind::Subnet, &mut link, &resource["VpcId"])?;
            let subnet = self.store.get(Kind::Subnet, link.as_str().unwrap_or_default());
            Ok((link, subnet.map(|it| it["AvailabilityZone"].clone()).unwrap_or_default()))
        };
        links.into_iter().map(settle).collect()
    }

    /// Settles `VpcId` and `SubnetId`, and returns the zone.
    pub(super) fn in_subnet(&mut self, resource: &mut Value) -> Result<Value> {
        let link = resource.get("SubnetId").filter(|link| !link.is_null()).cloned();
        let (id, zone) = self.in_subnets(resource, link.as_slice())?.remove(0);
        resource["SubnetId"] = id;
        Ok(zone)
    }

    pub(super) fn days_before_start(&self, days: i64) -> Timestamp {
        let midnight = self.started.as_second() - self.started.as_second().rem_euclid(86_400);
        Timestamp::from_second(midnight).unwrap_or_default() - SignedDuration::from_hours(24 * days)
    }

    pub(super) fn date(&self, resource: &mut Value, field: &str) -> Result {
        fill(resource, json!({field: self.days_before_start(30).to_string()}))?;
        resource[field] = time::rfc3339(time::parse_time(resource.text(field), self.now)?).into();
        Ok(())
    }
}

fn name_in(kind: Kind, arn: &str) -> &str {
    arn.split('/').nth(if kind == Kind::Balancer { 2 } else { 1 }).unwrap_or(arn)
}
