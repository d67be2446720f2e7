//! How each deed looks on one cloud.

use serde_json::Value;
use unsnag_sim::Handle;

use super::health::{Balancer, Wiring};
use super::truth::{Cluster, Kind, Part, Service, Thing, Tie, Truth};
use crate::leftovers::scenes::Cloud;

/// Parts come with each user before what it uses.
pub(crate) trait Stage: Sync {
    fn name(&self) -> &'static str;
    fn cloud(&self) -> Cloud;
    fn world(&self) -> Value;
    /// `settings` ends in the table `rules`, and this in the scope's.
    fn config(&self, settings: &str) -> String;
    /// A person's own, there from the start.
    fn furnish(&self, sim: &Handle) -> Vec<Part>;
    /// The statuses with which any call may fail.
    fn statuses(&self) -> &'static [u16];

    /// What the cloud and the simulator's API servers know it by.
    fn id_of(&self, cluster: &Cluster) -> String;
    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part>;
    /// Gives the events.
    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value>;
    /// Stops or starts its nodes.
    fn power(&self, sim: &Handle, cluster: &Cluster);
    fn create_balancer(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> (Vec<Part>, Balancer);
    /// Writes down the backends, the probe and its result.
    fn wire(&self, sim: &Handle, truth: &Truth, balancer: &Balancer, wiring: Wiring);

    /// A person's own, which resembles the Service's.
    fn lookalike(&self, sim: &Handle, cluster: &Cluster, service: &Service, number: usize) -> Vec<Part>;
    /// A person's own with a controller's marks, for a workload that is not installed yet.
    fn make_in_advance(&self, sim: &Handle, cluster: &Cluster, number: usize) -> Vec<Part>;
    /// A living cluster of this name with load balancers, in a second scope. Gives that scope's table too.
    fn namesake(&self, sim: &Handle, name: &'static str) -> (Vec<Part>, String);
    /// A person's own that uses the part, if anything can.
    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part>;
    fn mark(&self, sim: &Handle, part: &Part, mark: &str);
    /// Its type and attributes in Terraform's state.
    fn in_terraform(&self, sim: &Handle, part: &Part) -> (&'static str, Value);
    /// The events of a refused deletion of the network.
    fn refuse(&self, sim: &Handle) -> Vec<Value>;

    /// Whether what is left, with what a clean run saw, shows that the thing's owner has gone.
    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool;
    /// Whether the cloud says when a cluster was deleted.
    fn dates_deletions(&self) -> bool;

    /// What reports call it.
    fn word_for_self_managed(&self, cluster: &Cluster) -> String {
        cluster.name.to_owned()
    }

    fn kind_of(&self, _style: usize) -> Kind {
        Kind::LoadBalancer
    }

    fn service_deleted(&self, _sim: &Handle, _cluster: &Cluster, _service: &Service) -> Option<Value> {
        None
    }

    /// Gives it the mark of an infrastructure tool, where one leaves any.
    fn mark_as_managed(&self, _sim: &Handle, _part: &Part) -> bool {
        false
    }

    /// Lets an ingress controller in `cluster` take the load balancer over, where one can.
    fn take_over(&self, _sim: &Handle, _truth: &Truth, _balancer: &Balancer, _cluster: &Cluster) -> Option<Tie> {
        None
    }

    fn remove(&self, sim: &Handle, part: &Part) {
        sim.remove(&part.id);
    }

    /// Where the cloud allows it.
    fn rename(&self, _sim: &Handle, _cluster: &Cluster, _name: &str) -> bool {
        false
    }

    /// Takes away the cloud's own record of a deletion, where it ever does.
    fn forget(&self, _sim: &Handle, _cluster: &Cluster) -> bool {
        false
    }
}
