//! The same leftovers of the deleted cluster `red`, beside the living `green`, as each cloud has them.

use serde_json::{Value, json};
use unsnag_e2e::oci::{self, made_by, ocid, uid, with};
use unsnag_e2e::{Rig, aws, gcp};

use crate::gcp::{GREEN, RED};

pub(crate) const ADDRESS: &str = "203.0.113.7";
pub(crate) const REGISTRY: &str =
    "\"heritage=external-dns,external-dns/owner=red,external-dns/resource=service/shop/web\"";
const AWS_HOST: &str = "web-1234567890.us-east-1.elb.amazonaws.com";
const DISK: &str = "pvc-1b2c3d4e-0000-4000-8000-5f6a7b8c9d0e";
const VOLUME: &str = "vol-0a1b2c3d4e5f60001";
pub(crate) const NODE: &str = "i-0a1b2c3d4e5f60001";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cloud {
    Aws,
    Gcp,
    Oci,
}

pub(crate) const CLOUDS: [Cloud; 3] = [Cloud::Aws, Cloud::Gcp, Cloud::Oci];

pub(crate) fn karpenters(cluster: &str) -> aws::Parts {
    let tags = with(aws::owned_by(cluster), json!({"karpenter.sh/nodepool": "default"}));
    let template = json!({"name": "karpenter.k8s.aws/1234", "Tags": {"karpenter.k8s.aws/cluster": cluster}});
    vec![
        ("instances", json!({"name": "node", "id": NODE, "InstanceType": "g5.2xlarge", "Tags": tags})),
        ("launchTemplates", template),
    ]
}

impl Cloud {
    pub(crate) fn word(self) -> &'static str {
        ["aws", "gcp", "oci"][self as usize]
    }

    pub(crate) async fn rig(self, world: Value, rules: &str) -> Rig {
        let config = [aws::config, gcp::config, oci::config][self as usize];
        Rig::new(world, &config("fix", &format!("[rules]\n{rules}"))).await
    }

    /// Its key under `kubernetes`.
    pub(crate) fn green(self) -> String {
        if self == Self::Oci { ocid("cluster", "green") } else { "green".to_owned() }
    }

    pub(crate) fn world(self, parts: &aws::Parts) -> Value {
        let mut world = match self {
            Self::Aws => aws::world(&[parts, &aws::deleted("red"), &aws::running("green")]),
            Self::Gcp => gcp::world(&[parts, &GREEN.running(1), &RED.node_check()]),
            Self::Oci => {
                let rest = vec![
                    ("clusters", oci::cluster("red", "DELETED")),
                    ("clusters", oci::cluster("green", "ACTIVE")),
                    ("subnets", oci::subnet("lb")),
                ];
                json!({"oci": gcp::world(&[parts, &rest])["gcp"]})
            }
        };
        world["kubernetes"][self.green()] = GREEN.api(&[]);
        world
    }

    /// A volume that `red` provisioned, or one that names no cluster.
    pub(crate) fn volume(self, is_marked: bool) -> (&'static str, Value) {
        let mark = |volume, mark| if is_marked { with(volume, mark) } else { volume };
        match self {
            Self::Aws => {
                let tags = mark(json!({"CSIVolumeName": DISK}), aws::owned_by("red"));
                ("volumes", json!({"name": "data", "id": VOLUME, "Size": 100, "VolumeType": "gp3", "Tags": tags}))
            }
            Self::Gcp => {
                // The base-32 form of the cluster's id, of which only the start counts.
                let id = json!({"goog-gke-cluster-id-base32": "ydpaaaoa3yaadqg6aaa4bxqaahan4aabydpaaaoa3yaadqg6aaaq"});
                let description = json!({"kubernetes.io/created-for/pvc/name": "data"});
                (
                    "disks",
                    json!({"name": DISK, "sizeGb": "100", "description": description, "labels": mark(json!({"goog-gke-volume": ""}), id)}),
                )
            }
            Self::Oci => {
                let volume =
                    json!({"id": self.volume_id(), "displayName": format!("csi-{}", uid(7)), "sizeInGBs": 100});
                ("volumes", mark(volume, made_by("red", json!({}))))
            }
        }
    }

    pub(crate) fn volume_id(self) -> String {
        match self {
            Self::Aws => VOLUME.to_owned(),
            Self::Gcp => format!("projects/{}/zones/us-central1-a/disks/{DISK}", gcp::PROJECT),
            Self::Oci => ocid("volume", "data"),
        }
    }

    pub(crate) fn persistent_volumes(self, policy: &str) -> Value {
        let driver = ["ebs.csi.aws.com", "pd.csi.storage.gke.io", "blockvolume.csi.oraclecloud.com"][self as usize];
        let spec = json!({"csi": {"driver": driver, "volumeHandle": self.volume_id()}, "persistentVolumeReclaimPolicy": policy});
        json!([{"metadata": {"name": DISK}, "spec": spec}])
    }

    /// A load balancer of `red`'s, which comes first, with its parts.
    pub(crate) fn balancer(self) -> aws::Parts {
        let (mut parts, address) = match self {
            Self::Aws => {
                let tags = with(aws::owned_by("red"), json!({"kubernetes.io/service-name": "shop/web"}));
                (aws::classic("red", 1), json!({"DNSName": AWS_HOST, "Tags": tags}))
            }
            Self::Gcp => (RED.balancer(&uid(1)), json!({"IPAddress": ADDRESS})),
            Self::Oci => {
                let balancer = made_by("red", with(oci::balancer("web", "lb"), json!({"displayName": uid(1)})));
                (vec![("loadBalancers", balancer)], json!({"ipAddresses": [{"ipAddress": ADDRESS}]}))
            }
        };
        parts[0].1 = with(parts[0].1.take(), address);
        parts
    }

    /// The type and the value of a record that points at that load balancer.
    pub(crate) fn target(self) -> (&'static str, &'static str) {
        if self == Self::Aws { ("CNAME", AWS_HOST) } else { ("A", ADDRESS) }
    }

    /// external-dns's two records for it, and one that has nothing to do with it.
    pub(crate) fn records(self) -> Vec<(String, &'static str, &'static str)> {
        let (kind, value) = self.target();
        let registry = format!("{}-web", kind.to_lowercase());
        vec![("mail".into(), "A", "192.0.2.1"), ("web".into(), kind, value), (registry, "TXT", REGISTRY)]
    }

    /// A public zone with records by their first label, type and value.
    pub(crate) fn zone(self, records: &[(String, &str, &str)]) -> (&'static str, Value) {
        let all = records.iter().map(|(label, kind, value)| match self {
            Self::Aws => json!({"Name": format!("{label}.shop.example."), "Type": kind, "values": [value]}),
            Self::Gcp => {
                json!({"name": format!("{label}.shop.example."), "type": kind, "ttl": 300, "rrdatas": [value]})
            }
            Self::Oci => json!({"domain": format!("{label}.shop.example"), "rtype": kind, "ttl": 300, "rdata": value}),
        });
        match (self, Value::from_iter(all)) {
            (Self::Aws, all) => ("hostedZones", json!({"name": "shop.example.", "records": all})),
            (Self::Gcp, all) => ("managedZones", json!({"name": "shop", "dnsName": "shop.example.", "rrsets": all})),
            (Self::Oci, all) => ("zones", json!({"name": "shop.example", "records": all})),
        }
    }

    /// The first labels of the zone's records now.
    pub(crate) fn labels(self, rig: &Rig) -> Vec<String> {
        let zone = rig.sim.resources()[self.word()][self.zone(&[]).0][0].take();
        let records = zone["records"].as_array().or(zone["rrsets"].as_array()).unwrap();
        let name = |it: &Value| {
            ["Name", "name", "domain"].iter().find_map(|field| it[field].as_str()?.split('.').next().map(str::to_owned))
        };
        records.iter().filter_map(name).collect()
    }

    /// A node of `red`'s, and its id. GKE leaves none.
    pub(crate) fn node(self) -> Option<(aws::Parts, String)> {
        let id = ocid("instance", "node");
        let size = json!({"ocpus": 2, "memoryInGBs": 16});
        match self {
            Self::Aws => Some((karpenters("red"), NODE.to_owned())),
            Self::Gcp => None,
            Self::Oci => Some((
                vec![(
                    "instances",
                    made_by("red", json!({"id": id, "subnetId": ocid("subnet", "lb"), "shapeConfig": size})),
                )],
                id,
            )),
        }
    }

    /// The kinds that only this cloud has.
    pub(crate) fn other_kinds(self) -> aws::Parts {
        let gateway = json!({"k8sResource": "/namespaces/shop/gateways/front", "k8sCluster": "/projects/sim-project/locations/us-central1-a/clusters/red"});
        match self {
            Self::Aws => {
                let tags = with(aws::owned_by("red"), json!({"eks:eni:owner": "eks-vpc-resource-controller"}));
                let by_ipam =
                    json!({"eks:eks-cluster-name": "red", "eks:kubernetes-cni-node-name": "i-0dead00000000000a"});
                vec![
                    (
                        "networkInterfaces",
                        json!({"name": "trunk", "Description": "aws-k8s-trunk-eni", "InterfaceType": "trunk", "Tags": tags}),
                    ),
                    (
                        "networkInterfaces",
                        json!({"name": "branch", "Description": "aws-k8s-branch-eni", "InterfaceType": "branch", "Tags": tags}),
                    ),
                    ("networkInterfaces", json!({"name": "pods", "Tags": by_ipam})),
                ]
            }
            Self::Gcp => {
                let (name, target) =
                    ("gkegw1-ab12-shop-front-k3j5h6g7f8d9", format!("forwardingRules/{}", gcp::legacy_name(&uid(1))));
                let description =
                    with(gateway.clone(), json!({"k8sResource": "/namespaces/shop/serviceattachments/db"}));
                vec![
                    (
                        "serviceAttachments",
                        json!({"name": "k8s1-sa-i5cnktyj-shop-db-m4n5b6v7", "targetService": target, "description": description}),
                    ),
                    (
                        "urlMaps",
                        json!({"name": name, "description": gateway, "defaultService": format!("backendServices/{name}")}),
                    ),
                    ("backendServices", json!({"name": name, "description": gateway})),
                ]
            }
            Self::Oci => {
                let tags = json!({"oci-native-ingress-controller-resource": "firewall"});
                let firewall = json!({"displayName": "ingress", "loadBalancerId": ocid("loadbalancer", "web"), "freeformTags": tags});
                let target = json!({"id": ocid("mounttarget", "files"), "displayName": "csi-fss-2f1c", "subnetId": ocid("subnet", "lb"), "exportSetId": "set"});
                vec![("webAppFirewalls", firewall), ("mountTargets", made_by("red", target))]
            }
        }
    }

    /// All of them, and the ids of those that wait for a yes.
    pub(crate) fn everything(self) -> (Value, Vec<String>) {
        let (mut parts, mut ids) = ([self.balancer(), self.other_kinds()].concat(), vec![self.volume_id()]);
        parts.extend([self.volume(true), self.zone(&self.records())]);
        ids.extend((self == Self::Oci).then(|| ocid("mounttarget", "files")));
        if let Some((node, id)) = self.node() {
            parts.extend(node);
            ids.push(id);
        }
        (self.world(&parts), ids)
    }
}
