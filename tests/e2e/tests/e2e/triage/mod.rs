//! What a report says, and what its commands do.

mod all_clear;
mod caps;
mod damage;
mod layout;
mod selectors;
mod suspects;
mod terminal;
mod waiting;
mod words;

use serde_json::{Value, json};
use unsnag_e2e::gcp::{self, Cluster, Parts};
use unsnag_e2e::oci::{self, with};
use unsnag_e2e::{Output, Rig};

use crate::gcp::{GREEN, RED};

/// The load balancer of the Service `shop/NAME`, made this long ago.
fn service(cluster: Cluster, number: usize, name: &str, age: &str) -> Parts {
    let (description, made) = (json!({"kubernetes.io/service-name": format!("shop/{name}")}), format!("-{age}"));
    let fields = json!({"description": description, "creationTimestamp": made});
    let parts = cluster.balancer(&gcp::uid(number)).into_iter();
    parts.map(|(collection, part)| (collection, with(part, fields.clone()))).collect()
}

/// A rule and a pool that nothing ties to a cluster, and a machine that might be their owner's.
fn stray(number: usize, age: &str) -> Parts {
    let mut parts = service(RED, number, &format!("app-{number}"), age);
    parts.truncate(2);
    parts[1].1 = with(parts[1].1.take(), json!({"instances": [], "healthChecks": []}));
    [parts, gcp::machine(&format!("vm-{number}"), "default")].concat()
}

/// Google Cloud with these parts, and the living cluster `green`, which has no Service.
fn beside_green(parts: &[&Parts]) -> Value {
    let mut world = gcp::world(&[parts, &[&GREEN.running(1), &GREEN.node_check()]].concat());
    world["kubernetes"]["green"] = GREEN.api(&[]);
    world
}

/// On OCI, a load balancer with dead backends, of a cluster that the cloud has forgotten.
fn forgotten(cluster: &str, name: &str) -> Value {
    oci::made_by(cluster, with(oci::balancer(name, "lb"), json!({"timeCreated": "-90d", "health": "CRITICAL"})))
}

/// Gives it backends that pass a probe of their own.
fn serve(rig: &Rig, name: &str) {
    let mut fields = with(oci::serving(80, 30080), json!({"health": "OK"}));
    fields["backendSets"]["TCP-80"]["healthChecker"] = json!({"protocol": "HTTP", "port": 30080, "urlPath": "/"});
    rig.sim.patch(&oci::ocid("loadbalancer", name), fields);
}

fn on_oci(clusters: &[Value], balancers: &[Value]) -> Value {
    json!({"oci": {"clusters": clusters, "subnets": [oci::subnet("lb")], "loadBalancers": balancers}})
}

/// Runs a printed command, whose words need no quotes, with `--yes`.
async fn run_printed(rig: &Rig, command: &str) -> Output {
    rig.unsnag(&Vec::from_iter(command.split(' ').skip(1).chain(["--yes"]))).await
}
