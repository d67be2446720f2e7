//! EKS clusters. Deleting one leaves its load balancers behind.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Aws;
use super::api::{Action, Api, Operation};
use super::auth::Caller;
use super::error::{Error, Result};
use super::kind::Kind;
use super::paging::Style;
use super::region::{Due, Place, Region};
use crate::json::{Fields, without};

pub(super) const ACTIONS: &[Action] = &[
    ("ListClusters", "maxResults nextToken include", Region::list_clusters),
    ("DescribeCluster", "name!", |region, input| Ok(shown(region.cluster(input)?))),
    (
        "CreateCluster",
        "name! roleArn! resourcesVpcConfig! version tags deletionProtection bootstrapSelfManagedAddons clientRequestToken \
         accessConfig computeConfig kubernetesNetworkConfig logging storageConfig",
        Region::create_cluster,
    ),
    ("DeleteCluster", "name!", Region::delete_cluster),
];

const PAGING: Style = Style {
    size: "maxResults",
    sizes: 1..=100,
    default_size: Some(100),
    token: "nextToken",
    next_token: "nextToken",
    bad_size: "InvalidParameterException",
    bad_token: "InvalidParameterException",
};

pub(super) fn shown(cluster: &Value) -> Value {
    json!({"cluster": without(cluster.clone(), &["id", "nodegroups", "fargateProfiles", "goneAfter"])})
}

impl Region {
    fn cluster(&self, input: &Value) -> Result<&Value> {
        let name = input.text("name");
        self.store.named(Kind::Cluster, name).ok_or_else(|| Error::not_found(Kind::Cluster, name))
    }

    fn list_clusters(&mut self, input: &Value) -> Result {
        let page = self.page(&PAGING, "clusters", input)?;
        let includes_connected = input["include"] == "all";
        let clusters = self.store.listed(Kind::Cluster, &page.after);
        let clusters = clusters.filter(|cluster| includes_connected || cluster["connectorConfig"].is_null());
        Ok(page.fill(clusters.map(|cluster| (cluster.id().to_owned(), cluster)), |cluster| cluster["name"].clone()))
    }

    fn create_cluster(&mut self, input: &Value) -> Result {
        let name = input.text("name");
        if self.cluster(input).is_ok() {
            return Err(in_use(format!("Cluster already exists with name: {name}")));
        }
        let subnets = input["resourcesVpcConfig"].texts("subnetIds");
        let subnets = subnets.iter().map(|id| self.store.get(Kind::Subnet, id)).collect::<Option<Vec<_>>>();
        let Some([first, _, ..]) = subnets.as_deref() else {
            return Err(Api::Eks.invalid("A cluster needs at least two subnets that exist"));
        };
        let group = json!({
            "GroupName": format!("eks-cluster-sg-{name}-{}", self.now.as_second()),
            "VpcId": first["VpcId"],
            "Tags": {"aws:eks:cluster-name": name, format!("kubernetes.io/cluster/{name}"): "owned"},
        });
        let mut cluster = without(input.clone(), &["bootstrapSelfManagedAddons", "clientRequestToken"]);
        cluster["resourcesVpcConfig"]["clusterSecurityGroupId"] = self.create(Kind::SecurityGroup, group)?.into();
        (cluster["status"], cluster["createdAt"]) = ("CREATING".into(), "now".into());
        let id = self.create(Kind::Cluster, cluster)?;
        self.schedule(self.settings.operation_time, Kind::Cluster, &id, Due::Turn("/status", "CREATING", "ACTIVE"));
        Ok(shown(self.cluster(input)?))
    }

    fn delete_cluster(&mut self, input: &Value) -> Result {
        let cluster = self.cluster(input)?;
        if !cluster.items("nodegroups").is_empty() {
            return Err(in_use("Cluster has nodegroups attached"));
        } else if !cluster.items("fargateProfiles").is_empty() {
            return Err(in_use("Cluster has Fargate profiles attached"));
        } else if cluster["deletionProtection"] == true {
            return Err(Error::new("InvalidRequestException", "Cluster has deletion protection enabled"));
        }
        if cluster["status"] != "DELETING" {
            let (id, mut cluster) = (cluster.id().to_owned(), cluster.clone());
            cluster["status"] = "DELETING".into();
            self.store.put(Kind::Cluster, cluster);
            self.schedule(self.settings.operation_time, Kind::Cluster, &id, Due::Delete);
        }
        Ok(shown(self.cluster(input)?))
    }

    /// EKS tries once. A refusal shows only in CloudTrail.
    pub(super) fn delete_cluster_group(&mut self, cluster: &Value) {
        if let Some(group) = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"].as_str() {
            let eks = Caller::new(&self.place.account, "AWSServiceRoleForAmazonEKS", "AmazonEKS");
            let operation = Operation { api: Api::Ec2, action: "DeleteSecurityGroup".into() };
            let _ = self.perform(&eks, &operation, &json!({"GroupId": group}));
        }
    }
}

fn in_use(message: impl Into<String>) -> Error {
    Error::new("ResourceInUseException", message).with_status(409)
}

impl Aws {
    /// By its name or ARN.
    pub(super) fn cluster(&self, cluster: &str) -> Option<(&Place, &Value)> {
        self.regions.iter().find_map(|(place, region)| Some((place, region.find(Kind::Cluster, cluster)?)))
    }

    pub(crate) fn cluster_created(&self, cluster: &str) -> Option<Timestamp> {
        Timestamp::from_second(self.cluster(cluster)?.1["createdAt"].as_f64()? as i64).ok()
    }

    pub(super) fn advertise_api_server(&self, cluster: &mut Value) {
        if let Some(server) = ["arn", "name"].iter().find_map(|field| self.api_servers.get(cluster.text(field))) {
            cluster["endpoint"] = format!("https://{}", server.address).into();
            cluster["certificateAuthority"] = json!({"data": server.authority});
            cluster["resourcesVpcConfig"]["endpointPublicAccess"] = (!server.private).into();
            cluster["resourcesVpcConfig"]["endpointPrivateAccess"] = true.into();
        }
    }
}
