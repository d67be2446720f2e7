//! Gateways' parts and bound NEGs, which give their cluster only by its name. A name comes back.

use unsnag_core::{Cluster, ClusterState, Naming, WorkloadKind, WorkloadRef};

use super::{Attribution, Ownership};
use crate::item::Item;
use crate::kind::Kind;
use crate::naming::is_fleets;
use crate::naming::owner::{Description, Scheme, Signs};
use crate::observe::gke::ClusterPath;

impl Ownership<'_> {
    /// Nothing for any other resource.
    pub(super) fn by_description(&mut self, item: &Item, signs: &Signs) -> Option<Attribution> {
        let description = Description::of(item);
        let of = |cluster: &Cluster, workload| Attribution {
            cluster: Some(cluster.id.clone()),
            workload,
            is_gkes: true,
            ..Attribution::default()
        };
        if let Some(name) = description.binding_cluster().filter(|_| signs.naming_ids.is_empty()) {
            return self.cluster_index.living().find(|it| it.name == name).map(|cluster| of(cluster, None));
        }
        if signs.scheme != Scheme::Gateway {
            return None;
        }
        // One rule serves all the Gateways of a network, whichever of them it is described for.
        let is_networks = item.kind == Kind::Firewall;
        if is_networks {
            let network = item.used(Kind::Network).next().map(ToString::to_string);
            if let Some(cluster) = self.cluster_index.living().find(|it| it.network.is_none() || it.network == network)
            {
                return Some(of(cluster, None));
            }
        }
        let Some(path) = ClusterPath::described(item) else { return Some(Attribution::default()) };
        let workload = description.gateway().filter(|_| !is_networks && !is_fleets(item));
        let workload = workload.map(|name| WorkloadRef::Named(WorkloadKind::Gateway, name.into()));
        let clusters = &self.cluster_index.clusters;
        let namesakes = || self.cluster_index.named(&path.to_string()).iter().map(|at| &clusters[*at]);
        // A later namesake may have taken the parts over, so its list speaks for them too.
        if let Some(cluster) = namesakes().find(|it| it.state.is_living()) {
            return Some(of(cluster, workload));
        }
        let may_have_made_it = |it: &&Cluster| {
            let went = self.read_request.memory.clusters.get(&it.id).and_then(|known| known.gone.as_ref()?.at);
            matches!(it.state, ClusterState::Gone(_))
                && went.is_none_or(|went| item.fields.creation_timestamp < Some(went))
        };
        let by_tag =
            clusters.iter().filter(|it| it.naming == Naming::CutShort && it.name == path.name && it.could_be.is_none());
        let is_covered = self.listings.covers(&path.project) && self.cluster_index.unread.is_none();
        if let Some(cluster) = namesakes().chain(by_tag).find(may_have_made_it).filter(|_| is_covered && !is_networks) {
            return Some(of(cluster, workload));
        }
        let state = match self.cluster_index.unread.clone() {
            Some(why) => ClusterState::Unread { why },
            None => ClusterState::Unproven { why: "not all projects that it could be in were read".to_owned() },
        };
        let stranger = Cluster { may_live: !is_covered, ..Cluster::new(path.to_string(), &path.name, state) };
        let cluster = Some(self.strangers.entry(stranger.id.clone()).or_insert(stranger).id.clone());
        Some(Attribution { cluster, workload, ..Attribution::default() })
    }
}
