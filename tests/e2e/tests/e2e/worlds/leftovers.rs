//! Volumes, nodes that can outlive their cluster, and people's DNS records.

use serde_json::{Value, json};
use unsnag_e2e::aws::owned_by;
use unsnag_e2e::oci::{ocid, uid, with};

use super::history::History;
use super::truth::{Cluster, Owner, Part, Want};
use crate::leftovers::scenes::Cloud;

/// As GKE writes a cluster's id in a label.
fn base32(hex: &str) -> String {
    let bits = String::from_iter(hex.chars().map(|digit| format!("{:04b}", digit.to_digit(16).unwrap()))) + "0000";
    let letter = |at: usize| {
        char::from(b"abcdefghijklmnopqrstuvwxyz234567"[usize::from_str_radix(&bits[at..at + 5], 2).unwrap()])
    };
    (0..bits.len()).step_by(5).map(letter).collect()
}

impl History {
    fn insert(&self, (collection, resource): (&str, Value)) -> String {
        let cloud = self.stage.cloud();
        let field = match (cloud, collection) {
            (Cloud::Aws, "volumes" | "launchTemplates") => "CreateTime",
            (Cloud::Aws, _) => "LaunchTime",
            (Cloud::Gcp, _) => "creationTimestamp",
            (Cloud::Oci, _) => "timeCreated",
        };
        self.sim.insert(cloud.word(), collection, with(resource, json!({field: "now"})))
    }

    fn system_tag(&self, cluster: &Cluster) -> Value {
        json!({"orcl-containerengine": {"Cluster": self.stage.id_of(cluster)}})
    }

    /// An unattached volume for a claim in the cluster, which it may not name.
    pub(super) fn provision(&mut self, at: usize, is_marked: bool) {
        let (cluster, name) = (&self.truth.clusters[at], uid(5000 + self.truth.things.len()));
        let mark = |mark| if is_marked && cluster.managed { mark } else { json!({}) };
        let id = self.insert(match self.stage.cloud() {
            Cloud::Aws => {
                let tags = with(json!({"CSIVolumeName": format!("pvc-{name}")}), mark(owned_by(cluster.name)));
                ("volumes", json!({"name": name, "Tags": tags}))
            }
            Cloud::Gcp => {
                let labels = mark(json!({"goog-gke-cluster-id-base32": base32(&self.stage.id_of(cluster))}));
                let description = json!({"kubernetes.io/created-for/pvc/name": "data"});
                ("disks", json!({"name": format!("pvc-{name}"), "labels": labels, "description": description}))
            }
            Cloud::Oci => {
                ("volumes", json!({"displayName": format!("csi-{name}"), "systemTags": mark(self.system_tag(cluster))}))
            }
        });
        self.add([Part::new(&id, Owner::Cluster(at), &[]).irreplaceable()]);
        self.bind(&id, at);
    }

    /// A cluster takes the volume by a PersistentVolume of its own, as after a restore from a backup.
    pub(super) fn bind(&mut self, volume: &str, at: usize) {
        let (cluster, thing) = (&self.truth.clusters[at], self.truth.position(volume).unwrap());
        if cluster.managed {
            let spec = json!({"csi": {"volumeHandle": volume}, "persistentVolumeReclaimPolicy": "Delete"});
            let object = json!({"metadata": {"name": format!("pv-{}", self.told.len())}, "spec": spec});
            self.sim.insert_object(&self.stage.id_of(cluster), "persistentVolumes", object);
        }
        self.truth.things[thing].part.owner = Owner::Cluster(at);
        self.tell(format!("cluster {at} holds the volume {volume}"));
    }

    /// A node that its cluster's deletion leaves running. GKE leaves none.
    pub(super) fn add_stray_node(&mut self, at: usize) {
        let (cluster, name) = (&self.truth.clusters[at], format!("stray{}", self.truth.things.len()));
        let id = self.insert(match self.stage.cloud() {
            Cloud::Aws => {
                let tags = with(owned_by(cluster.name), json!({"karpenter.sh/nodepool": "default"}));
                ("instances", json!({"name": name, "Tags": tags}))
            }
            Cloud::Oci if cluster.managed => {
                ("instances", json!({"id": ocid("instance", &name), "systemTags": self.system_tag(cluster)}))
            }
            Cloud::Gcp | Cloud::Oci => return,
        });
        self.add([Part::new(&id, Owner::Cluster(at), &[]).irreplaceable()]);
        self.tell(format!("cluster {at} has the node {id}"));
    }

    /// A person points a name of their own at the Service's load balancer.
    pub(super) fn publish(&mut self, service: usize) {
        let (cloud, balancer) = (self.stage.cloud(), self.truth.balancer_of(service).unwrap().clone());
        let (collection, zone) = cloud.zone(&[("www".to_owned(), cloud.target().0, &balancer.address)]);
        self.sim.insert(cloud.word(), collection, with(zone, json!({"name": format!("zone-{}", self.told.len())})));
        let head = self.truth.position(&balancer.head).unwrap();
        self.truth.things[head].wants.push(Want::Record);
        self.truth.services[service].seemed_used = true;
        self.tell(format!("pointed a record at {}", balancer.head));
    }
}
