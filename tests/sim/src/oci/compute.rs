//! Instance configurations and pools, and the other things that hold VNICs.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{Operation, Routes};
use super::store::{Presence, region_of};
use super::{Oci, resources};
use crate::json::{Fields, only, without};
use crate::wire::Reply;

const MAX_POOL_SIZE: u64 = 500;

pub(super) fn routes(routes: &mut Routes) {
    let kind = Kind::InstanceConfiguration;
    routes.list(kind, |oci, operation| resources::list_without(oci, operation, &["instanceDetails", "deferredFields"]));
    routes.get(kind);
    routes.writable(kind, create_configuration, resources::update_name_and_tags, delete_configuration);

    let kind = Kind::InstancePool;
    routes.list(kind, |oci, operation| {
        resources::list_without(oci, operation, &["placementConfigurations", "loadBalancers"])
    });
    routes.get(kind);
    routes.writable(kind, create_pool, update_pool, terminate_pool);
    routes.add(kind, "GET {id}/instances", "ListInstancePoolInstances", list_pool_instances);

    for kind in [Kind::Instance, Kind::VnicAttachment, Kind::DbSystem, Kind::DbNode] {
        routes.readable(kind);
    }
    routes.add(Kind::Instance, "DELETE {id}", "TerminateInstance", super::network::terminate);
}

fn create_configuration(oci: &mut Oci, operation: &Operation) -> Result {
    if !matches!(operation.body["source"].as_str(), None | Some("NONE")) {
        return Err(Error::invalid("source must be NONE."));
    }
    operation.require(&["instanceDetails"])?;
    super::routes::require(&operation.body["instanceDetails"], &["instanceType"])?;
    let id = oci.create(operation, without(operation.body.clone(), &["source", "deferredFields"]))?;
    oci.show(&id)
}

fn delete_configuration(oci: &mut Oci, operation: &Operation) -> Result {
    let id = operation.id();
    if oci.store.living(Kind::InstancePool).any(|pool| pool["instanceConfigurationId"] == id) {
        return Err(Error::conflict(format!(
            "The Instance Configuration {id} is associated to one or more Instance Pools."
        )));
    }
    oci.vanish(id);
    Ok(Reply::empty(204))
}

fn create_pool(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["instanceConfigurationId", "placementConfigurations", "size"])?;
    check_pool(oci, operation)?;
    let id = oci.create(operation, operation.body.clone())?;
    oci.pass_through(&id, "PROVISIONING", Oci::bring_pool_to_size);
    oci.show(&id)
}

fn update_pool(oci: &mut Oci, operation: &Operation) -> Result {
    if !matches!(operation.state(), "RUNNING" | "STOPPED") {
        return Err(Error::incorrect_state(format!("The Instance Pool {} is {}.", operation.id(), operation.state())));
    }
    check_pool(oci, operation)?;
    oci.update(operation, &["instanceConfigurationId", "placementConfigurations", "size"])?;
    let size = &operation.body["size"];
    if !size.is_null() && *size != operation.resource["size"] {
        oci.pass_through(operation.id(), "SCALING", Oci::bring_pool_to_size);
    }
    oci.show(operation.id())
}

fn check_pool(oci: &Oci, operation: &Operation) -> Result<()> {
    let body = &operation.body;
    if !body["size"].is_null() && body["size"].as_u64().is_none_or(|size| size > MAX_POOL_SIZE) {
        return Err(Error::invalid(format!("size must be between 0 and {MAX_POOL_SIZE}.")));
    }
    if let Some(id) = body["instanceConfigurationId"].as_str() {
        oci.referenced(operation, Kind::InstanceConfiguration, id)?;
    }
    let mut subnets = body.items("placementConfigurations").iter().filter_map(subnet_of);
    subnets.try_for_each(|id| oci.referenced(operation, Kind::Subnet, id).map(drop))
}

fn subnet_of(placement: &Value) -> Option<&str> {
    placement["primarySubnetId"].as_str().or(placement["primaryVnicSubnets"]["subnetId"].as_str())
}

/// Like the real service, this destroys the pool's instances without a question.
fn terminate_pool(oci: &mut Oci, operation: &Operation) -> Result {
    resources::refuse_if_going(operation)?;
    for instance in oci.pool_instances(operation.id()) {
        oci.pass_through(instance.id(), "TERMINATING", Oci::vanish);
    }
    super::network::terminate(oci, operation)
}

fn list_pool_instances(oci: &mut Oci, operation: &Operation) -> Result {
    oci.listed_compartment(operation)?;
    let summaries = oci.pool_instances(operation.id()).into_iter().map(|instance| {
        let fields = ["id", "compartmentId", "displayName", "availabilityDomain", "region", "shape", "timeCreated"];
        let mut summary = only(&instance, &fields);
        summary["instanceConfigurationId"] = instance["instanceConfigurationId"].clone();
        summary["state"] = "Running".into();
        summary
    });
    oci.page_of_values(operation, summaries)
}

impl Oci {
    fn pool_instances(&self, pool: &str) -> Vec<Value> {
        self.store.living(Kind::Instance).filter(|instance| instance["instancePoolId"] == pool).cloned().collect()
    }

    fn bring_pool_to_size(&mut self, id: &str) {
        let Some(pool) = self.store.get(id).cloned() else { return };
        let size = usize::try_from(pool["size"].as_u64().unwrap_or_default()).unwrap_or_default();
        let instances = self.pool_instances(id);
        instances.iter().skip(size).for_each(|surplus| self.vanish(surplus.id()));
        let placement = &pool["placementConfigurations"][0];
        for _ in instances.len()..size {
            let instance = json!({
                "compartmentId": pool["compartmentId"],
                "region": region_of(&pool),
                "availabilityDomain": placement["availabilityDomain"].as_str(),
                "subnetId": subnet_of(placement),
                "instancePoolId": id,
                "instanceConfigurationId": pool["instanceConfigurationId"],
                "timeCreated": self.timestamp(),
            });
            self.add_own(Kind::Instance, instance, Presence::Listed);
        }
        self.store.set_state(id, "RUNNING");
    }
}
