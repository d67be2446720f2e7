//! The defaults of clusters, and of the CloudTrail records that a world lists.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Result, each};
use crate::aws::api::{Api, Operation};
use crate::aws::auth::Caller;
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::aws::trail::epoch_seconds;
use crate::aws::{eks, uuid};
use crate::json::{Fields, fill, take};
use crate::time;

impl Region {
    pub(super) fn complete_cluster(&mut self, cluster: &mut Value) -> Result {
        self.describe_cluster(cluster)?;
        let network = &mut cluster["resourcesVpcConfig"];
        self.imply(Kind::Vpc, &mut network["vpcId"], &Value::Null)?;
        let vpc = network["vpcId"].clone();
        each(network, "subnetIds", |link| self.imply(Kind::Subnet, link, &vpc))?;
        each(network, "securityGroupIds", |link| self.imply(Kind::SecurityGroup, link, &vpc))?;
        network.get_mut("clusterSecurityGroupId").map_or(Ok(()), |link| self.imply(Kind::SecurityGroup, link, &vpc))
    }

    /// The defaults alone, which imply no other resource.
    fn describe_cluster(&self, cluster: &mut Value) -> Result {
        let defaults = json!({
            "status": "ACTIVE", "version": "1.33", "platformVersion": "eks.12", "tags": {}, "deletionProtection": false,
            "roleArn": format!("arn:aws:iam::{}:role/eks-cluster", self.place.account), "resourcesVpcConfig": {},
        });
        fill(cluster, defaults)?;
        if !cluster["createdAt"].is_number() {
            let usual = self.days_before_start(60).to_string();
            cluster["createdAt"] = epoch_seconds(cluster["createdAt"].as_str().unwrap_or(&usual), self.now)?;
        }
        let network = &mut cluster["resourcesVpcConfig"];
        let subnet = network["subnetIds"][0].as_str().and_then(|link| self.find(Kind::Subnet, link));
        let vpc = subnet.and_then(|subnet| subnet["VpcId"].as_str()).unwrap_or(self.usual_vpc());
        fill(network, json!({"vpcId": vpc, "subnetIds": [], "securityGroupIds": [], "endpointPublicAccess": true}))
    }

    pub(super) fn add_event(&mut self, event: Value) -> Result<String> {
        let (time, record) = self.complete_event(event)?;
        self.history.insert((time, self.history.len()), record.clone());
        self.listed_events.push(record.clone());
        Ok(record.text("eventID").into())
    }

    pub(in crate::aws) fn complete_event(&self, mut event: Value) -> Result<(Timestamp, Value)> {
        fill(&mut event, json!({"eventTime": "-1m", "eventName": "DeleteCluster"}))?;
        let time = time::parse_time(event.text("eventTime"), self.now)?;
        event["eventTime"] = format!("{time:.0}").into();
        let (action, resource) = (event.text("eventName").to_owned(), take(&mut event, "resource"));
        let found = [Api::Eks, Api::Ec2, Api::Elbv2].into_iter().find_map(|api| Some((api, api.action(&action)?.1)));
        let (api, parameters) = found.unwrap_or((Api::Ec2, "ResourceId"));
        let (parameter, mut input) = (parameters.split(['!', ' ']).next().unwrap_or_default(), json!({}));
        if resource.is_string() {
            input[parameter] = resource;
            if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.names().id_field == parameter) {
                self.resolve(kind, &mut input[parameter]);
            }
        }
        let name = input["name"].as_str().or(event["requestParameters"]["name"].as_str());
        let reply = match name.filter(|_| api == Api::Eks && event["errorCode"].is_null()) {
            Some(name) => self.cluster_in_event(name, &action)?,
            None => Value::Null,
        };
        let caller = Caller::pipeline(&self.place.account);
        let mut record = self.new_record(&caller, &Operation { api, action }, &input, &Ok(reply));
        record["eventID"] = uuid(&format!("{} {input} {time}", record["eventID"])).into();
        json_patch::merge(&mut record, &event);
        fill(&mut record, json!({"responseElements": null}))?;
        if let Some(cluster) = record.pointer_mut("/responseElements/cluster") {
            self.describe_cluster(cluster)?;
            self.resolve(Kind::Vpc, &mut cluster["resourcesVpcConfig"]["vpcId"]);
        }
        Ok((time, record))
    }

    fn cluster_in_event(&self, name: &str, action: &str) -> Result<Value> {
        let mut cluster = json!({"name": name, "arn": self.place.arn("eks", &format!("cluster/{name}"))});
        // A cluster that is being deleted is the one meant. Any other of this name is a successor.
        if let Some(living) = self.store.named(Kind::Cluster, name).filter(|it| it["status"] == "DELETING") {
            cluster = living.clone();
        }
        self.describe_cluster(&mut cluster)?;
        cluster["status"] = if action == "DeleteCluster" { "DELETING" } else { "CREATING" }.into();
        Ok(eks::shown(&cluster))
    }
}
