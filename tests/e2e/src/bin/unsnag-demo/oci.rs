//! The four incidents on OCI.

use serde_json::json;
use unsnag_e2e::Rig;
use unsnag_e2e::oci::*;

use crate::story::{line, refusal, rescue, success, title};

pub(crate) async fn load_balancer() {
    title('A', "OCI: a load balancer outlives its cluster, and holds the subnet");
    let world = json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb"), subnet("office")],
        "loadBalancers": [made_by("shop", balancer("web", "lb")), balancer("by-hand", "office")]}});
    let rig = Rig::live(world, &config("fix", "")).await;
    let path = format!("{CORE}/subnets/{}", ocid("subnet", "lb"));
    let (reply, record) = rig.terraform("DELETE", &path, None);
    refusal("delete subnet lb", &reply);
    rescue(&rig, &record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/web"]);
    success("delete subnet lb", &rig.terraform("DELETE", &path, None).0);
}

pub(crate) async fn instance_pool() {
    title('B', "OCI: an instance configuration is replaced while a pool uses it");
    let (old, pool) = (ocid("instanceconfiguration", "v1"), ocid("instancepool", "workers"));
    let world = json!({"oci": {"instanceConfigurations": [{"id": old}],
        "instancePools": [{"id": pool, "size": 2, "instanceConfigurationId": old}]}});
    let rig = Rig::live(world, &config("fix", "[rules]\nrepoint_instance_pools = true")).await;
    let (reply, record) = rig.terraform("DELETE", &format!("{CORE}/instanceConfigurations/{old}"), None);
    refusal("delete instance configuration v1", &reply);
    rescue(&rig, &record).await;
    assert!(rig.sim.resource(&old).is_none());
    let pool = rig.sim.resource(&pool).expect("the pool stays");
    line("success", &format!("v1 is gone, and the pool still has size {}", pool["size"]));
}

pub(crate) async fn listener() {
    title('C', "OCI: a listener's work request fails");
    let id = ocid("loadbalancer", "web");
    let web = with(balancer("web", "lb"), json!({"backendSets": {"app": {}}}));
    let spec = "name = 'tls'\nport = 443\nprotocol = 'TCP'\ndefault_backend_set_name = 'app'";
    let wanted = format!("[[listener]]\nload_balancer_id = '{id}'\n{spec}");
    let world = json!({"oci": {"subnets": [subnet("lb")], "loadBalancers": [web]}});
    let rig = Rig::live(world, &config("fix", &wanted)).await;
    rig.sim.add_fault(json!({"match": "CreateListener", "outcome": "INTERNAL_ERROR", "times": 1}));
    let body = json!({"name": "tls", "port": 443, "protocol": "TCP", "defaultBackendSetName": "app"});
    let (reply, record) = rig.terraform("POST", &format!("{BALANCERS}/{id}/listeners"), Some(body));
    line("request", &format!("create listener tls → {}, accepted", reply.status));
    rescue(&rig, &record).await;
    let port = rig.sim.resource(&id).expect("the load balancer stays")["listeners"]["tls"]["port"].as_u64();
    line("success", &format!("listener tls exists, on port {}", port.expect("the listener exists")));
}

pub(crate) async fn security_list() {
    title('D', "OCI: a security list is deleted before its subnet lets go");
    let (base, extra) = (ocid("securitylist", "base"), ocid("securitylist", "extra"));
    let world = json!({"oci": {"securityLists": [{"id": base}, {"id": extra}],
        "subnets": [with(subnet("app"), json!({"securityListIds": [base, extra]}))]}});
    let rig = Rig::live(world, &config("fix", "[rules]\ndetach_security_lists = true")).await;
    let (reply, record) = rig.terraform("DELETE", &format!("{CORE}/securityLists/{extra}"), None);
    refusal("delete security list extra", &reply);
    rescue(&rig, &record).await;
    assert_eq!(rig.difference(), ["-securityLists/extra", "~subnets/app"]);
    assert_eq!(rig.sim.resource(&ocid("subnet", "app")).expect("the subnet stays")["securityListIds"], json!([base]));
    line("success", "extra is gone, and subnet app keeps its other list");
}
