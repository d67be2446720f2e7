//! Incidents A to D, and whatever else makes a call to OCI.

use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::oci::*;

use super::{Incident, PLAN};
use crate::oci::work_requests::{BACKEND, CLASSIC, NETWORK, fail_next, failed_deletion};

fn old(kind: &str) -> String {
    ocid(kind, "old")
}

async fn refused(name: &str, world: Value, collection: &str, id: &str) -> Incident {
    let rig = Rig::new(world, "").await;
    let record = rig.refused(collection, id);
    Incident::new(name, rig, record)
}

async fn named(name: &str, oci: Value, id: &str) -> Incident {
    Incident::new(name, Rig::new(json!({"oci": oci}), "").await, json!({"action": "fix", "include": id}))
}

fn leak() -> Value {
    let mut world = crate::oci::one_outlives_the_cluster();
    let rule = json!({"direction": "INGRESS", "protocol": "6", "description": format!("service-uid-{}", uid(1)), "source": "10.0.0.0/16"});
    world["oci"]["loadBalancers"][0]["displayName"] = uid(1).into();
    world["oci"]["networkLoadBalancers"] = json!([made_by("shop", network_balancer("edge", "lb"))]);
    world["oci"]["networkSecurityGroups"] = json!([
        {"id": ocid("networksecuritygroup", "lb-nsg"), "freeformTags": {"ManagedBy": "CCM"}, "securityRules": [rule]}]);
    world
}

/// A subnet with every kind of holder, which is asked about while a group is deleted.
async fn traced() -> Incident {
    let held = ocid("subnet", "held");
    let world = json!({"oci": {"subnets": [subnet("held")], "networkSecurityGroups": [{"id": old("networksecuritygroup")}],
        "instances": [{"id": old("instance"), "subnetId": held}],
        "mountTargets": [{"id": old("mounttarget"), "subnetId": held}],
        "dbSystems": [{"id": old("dbsystem"), "subnetId": held}]}});
    let payload = json!({"action": "fix", "blocked": held, "include": old("networksecuritygroup")});
    Incident::new("a group", Rig::new(world, "").await, payload)
}

fn routed() -> Value {
    let targets = ["drg", "internetgateway", "localpeeringgateway", "natgateway", "privateip", "servicegateway"];
    let rules = targets.map(|kind| json!({"networkEntityId": old(kind)}));
    json!({"routeTables": [{"id": old("routetable"), "routeRules": rules}]})
}

fn listed(lists: &[&String]) -> Value {
    json!({"oci": {"securityLists": [{"id": old("securitylist")}, {"id": ocid("securitylist", "base")}],
        "subnets": [with(subnet("app"), json!({"securityListIds": lists}))]}})
}

/// A subnet's only list, whose successor the plan has yet to create. A copy stands in.
async fn last_list() -> Incident {
    let (list, subnet) = (old("securitylist"), ocid("subnet", "app"));
    let incident = refused("D, of the last list", listed(&[&list]), "securityLists", &list).await;
    let change = json!({"actions": ["update"], "before": {"id": subnet, "security_list_ids": [list]},
        "after": {"id": subnet}, "after_unknown": {"security_list_ids": true}});
    let update = json!({"address": "oci_core_subnet.app", "mode": "managed", "type": "oci_core_subnet", "name": "app", "change": change});
    let plan = json!({"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}, "resource_changes": [update]});
    incident.rig.write(PLAN, plan.to_string());
    incident
}

pub(super) async fn incidents() -> Vec<Incident> {
    let (subnet, list, configuration) = (ocid("subnet", "lb"), old("securitylist"), old("instanceconfiguration"));
    let pool = json!({"oci": {"instanceConfigurations": [{"id": configuration}],
        "instancePools": [{"id": old("instancepool"), "instanceConfigurationId": configuration}]}});
    let two_lists = listed(&[&list, &ocid("securitylist", "base")]);
    let mut all = vec![
        refused("A", leak(), "subnets", &subnet).await,
        refused("A, with its subnet", leak(), "subnets", &subnet).await.needing("finish_deletions"),
        refused("B", pool, "instanceConfigurations", &configuration).await.needing("repoint_instance_pools"),
        refused("D", two_lists, "securityLists", &list).await.needing("detach_security_lists"),
        last_list().await.needing("detach_security_lists"),
        traced().await,
        super::leftovers(crate::leftovers::scenes::Cloud::Oci, |oci| {
            oci["volumeAttachments"] = json!([{"instanceId": ocid("instance", "node"), "volumeId": old("volume")}]);
        })
        .await,
        named("an address", json!({"publicIps": [{"id": old("publicip")}]}), &old("publicip")).await,
        named("a route table", routed(), &old("routetable")).await.needing("finish_deletions"),
        named("a VCN", json!({"vcns": [{"id": ocid("vcn", "main")}, {"id": old("vcn")}]}), &old("vcn"))
            .await
            .needing("finish_deletions"),
    ];
    for (kind, attribute) in [(CLASSIC, "load_balancer_id"), (NETWORK, "network_load_balancer_id")] {
        let (rig, _) = failed_deletion(kind, BACKEND, "INTERNAL_ERROR").await;
        rig.wait("1m");
        all.push(Incident::new("a failed deletion of a backend", rig, json!({"action": "sweep"})));

        let rig = kind.rig().await;
        fail_next(&rig, "INTERNAL_ERROR");
        let listener = json!({"name": "tls", "port": 443, "protocol": "TCP", "defaultBackendSetName": "spare"});
        kind.request(&rig, "POST", "/listeners", Some(listener));
        rig.wait("1m");
        let spec = json!({attribute: kind.id(), "name": "tls", "port": 443, "protocol": "TCP", "default_backend_set_name": "spare"});
        all.push(Incident::new("C", rig, json!({"action": "fix", "listeners": [spec]})));
    }
    all
}
