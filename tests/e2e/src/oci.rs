//! Pieces of OCI worlds, and the calls that Terraform and the cloud controller make.

use serde_json::{Value, json};
use unsnag_sim::{AuditShape, DEFAULT_COMPARTMENT, Reply};

use crate::Rig;

pub const CORE: &str = "/20160918";
pub const BALANCERS: &str = "/20170115/loadBalancers";
pub const NETWORK_BALANCERS: &str = "/20200501/networkLoadBalancers";

/// A configuration with the default compartment as its scope. `more` may hold top-level keys and tables.
pub fn config(mode: &str, more: &str) -> String {
    format!("mode = {mode:?}\n{more}\n[[scope]]\noci = {DEFAULT_COMPARTMENT:?}\n")
}

pub fn ocid(kind: &str, name: &str) -> String {
    format!("ocid1.{kind}.oc1.iad.{name}")
}

/// A Service's UID, which the controller names its load balancer after. Some names drop its last digit.
pub fn uid(number: usize) -> String {
    format!("{number:08x}-51d4-4a08-b6e3-92c70d1f84a5")
}

pub fn cluster(name: &str, state: &str) -> Value {
    json!({"id": ocid("cluster", name), "name": name, "lifecycleState": state})
}

pub fn subnet(name: &str) -> Value {
    json!({"id": ocid("subnet", name)})
}

/// A hand-made load balancer in a subnet.
pub fn balancer(name: &str, subnet: &str) -> Value {
    json!({"id": ocid("loadbalancer", name), "subnetIds": [ocid("subnet", subnet)]})
}

pub fn network_balancer(name: &str, subnet: &str) -> Value {
    json!({"id": ocid("networkloadbalancer", name), "subnetId": ocid("subnet", subnet)})
}

/// The resource with the mark that OKE puts on what a cluster made.
pub fn made_by(cluster: &str, resource: Value) -> Value {
    with(resource, json!({"systemTags": {"orcl-containerengine": {"Cluster": ocid("cluster", cluster)}}}))
}

/// The resource with these fields too.
pub fn with(mut resource: Value, fields: Value) -> Value {
    fields.as_object().into_iter().flatten().for_each(|(name, value)| resource[name] = value.clone());
    resource
}

/// The fields of a load balancer with one listener, whose backends are nodes with this port.
pub fn serving(port: u16, node_port: u16) -> Value {
    let name = format!("TCP-{port}");
    json!({"listeners": {&name: {"port": port, "protocol": "TCP", "defaultBackendSetName": name}},
           "backendSets": {&name: {"backends": [{"ipAddress": "10.0.10.5", "port": node_port}]}}})
}

impl Rig {
    /// A call by Terraform, and the Audit record of it as Logging delivers it.
    pub fn terraform(&self, method: &str, path: &str, body: Option<Value>) -> (Reply, Value) {
        let reply = self.sim.oci_call(method, path, body);
        (reply, self.sim.audit_records(AuditShape::Logging).pop().expect("each call is audited"))
    }

    /// Terraform's DELETE of a resource of the core API.
    pub fn destroy(&self, collection: &str, id: &str) -> Reply {
        self.terraform("DELETE", &format!("{CORE}/{collection}/{id}"), None).0
    }

    /// The Audit record of a deletion that must be refused.
    #[track_caller]
    pub fn refused(&self, collection: &str, id: &str) -> Value {
        let (reply, record) = self.terraform("DELETE", &format!("{CORE}/{collection}/{id}"), None);
        assert!([409, 412].contains(&reply.status), "the deletion of {id} was answered {}", reply.status);
        record
    }
}
