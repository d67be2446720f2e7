//! Turns CloudTrail records into triggers, bare or inside an EventBridge event.

use jiff::Timestamp;
use serde_json::Value;
use unsnag_cloud::{AcceptedDeletion, Decoded, Trigger};
use unsnag_provider::Event;

use crate::CLOUD;
use crate::kinds::Kind;
use crate::place::AccountRegion;
use crate::record::{Life, could_be_eks};
use crate::wire::text;

/// Nothing if the record is not from CloudTrail.
pub(crate) fn decode(record: &Value) -> Option<Decoded<Event>> {
    let call = match record["detail-type"].as_str() {
        Some("AWS API Call via CloudTrail") => &record["detail"],
        _ if text(&record["eventSource"]).ends_with(".amazonaws.com") => record,
        _ => return None,
    };
    let decoded = of_call(call, record);
    Some(decoded.unwrap_or_else(|why| Decoded::Malformed(format!("the AWS event is malformed: {why}"))))
}

fn of_call(call: &Value, envelope: &Value) -> Result<Decoded<Event>, String> {
    let (source, name) = (text(&call["eventSource"]), call["eventName"].as_str().ok_or("it has no eventName")?);
    let ignored = |why: &str| Ok(Decoded::Ignored(format!("{name} of {source}: {why}")));
    let at = || text(&call["eventTime"]).parse::<Timestamp>().map_err(|_| "it has no eventTime");
    let request = &call["requestParameters"];
    let blocked = match (source, name) {
        ("eks.amazonaws.com", "DeleteCluster") => None,
        ("ec2.amazonaws.com", "DeleteSubnet") => Some(("subnetId", Kind::Subnet)),
        ("ec2.amazonaws.com", "DeleteVpc") => Some(("vpcId", Kind::Vpc)),
        ("ec2.amazonaws.com", "DeleteSecurityGroup") => Some(("groupId", Kind::Group)),
        ("ec2.amazonaws.com", "DetachInternetGateway" | "DeleteInternetGateway") => {
            Some(("internetGatewayId", Kind::Gateway))
        }
        _ => return ignored("it is no EKS cluster's deletion, and no refused deletion in a VPC"),
    };
    let trigger = match blocked {
        // A refusal may have a response and no message, so only the code tells.
        None if !call["errorCode"].is_null() => return ignored("the call failed, so nothing was deleted"),
        None => {
            let cluster = request["name"].as_str().or(request["clusterName"].as_str()).filter(|it| could_be_eks(it));
            let (cluster, at) = (cluster.ok_or("it names no cluster in requestParameters.name")?, at()?);
            let id = Life::of(cluster, &call["responseElements"]["cluster"], at).id();
            Trigger::ClusterDeleted { cluster: cluster.into(), accepted: Some(AcceptedDeletion { id, at }) }
        }
        Some(_) if !text(&call["errorCode"]).ends_with("DependencyViolation") => {
            return ignored("it was not refused as in use");
        }
        Some(_) if text(&call["userAgent"]).starts_with("unsnag/") => return ignored("it is unsnag's own call"),
        Some(_) if request["groupId"].is_null() && request["groupName"].is_string() => {
            return ignored("it names the group only by its name");
        }
        Some((field, kind)) => {
            let id = request[field].as_str().filter(|id| Kind::of(id) == Some(kind));
            let id = id.ok_or_else(|| format!("it names no {} in requestParameters.{field}", kind.word()))?;
            Trigger::DeletionRefused { resource: id.into(), at: at()? }
        }
    };
    let account = call["recipientAccountId"].as_str().unwrap_or(text(&envelope["account"]));
    let region = call["awsRegion"].as_str().unwrap_or(text(&envelope["region"]));
    let place = AccountRegion::new(&format!("{account}/{region}")).map_err(|_| "it names no account and region")?;
    Ok(Decoded::Event(Event { cloud: CLOUD, trigger, origin: place.root().to_owned(), resource: None }))
}
