//! The IAM actions, resources and condition keys of each call, as in AWS's Service Authorization Reference.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::api::{Api, Operation, is_read};
use super::kind::Kind;
use super::region::Place;
use super::{Aws, tags};
use crate::Service;
use crate::json::Fields;
use crate::policy::{Access, Cloud};
use crate::s3::S3;
use crate::wire::{Request, percent_decode};

/// The parameter that names the resource of an EC2 change, and the type in its ARN. The first that is given counts.
const EC2_RESOURCES: [(&str, Kind, &str); 8] = [
    ("GroupId", Kind::SecurityGroup, "security-group"),
    ("NetworkInterfaceId", Kind::Interface, "network-interface"),
    ("AllocationId", Kind::Address, "elastic-ip"),
    ("LaunchTemplateId", Kind::LaunchTemplate, "launch-template"),
    ("VolumeId", Kind::Volume, "volume"),
    ("InternetGatewayId", Kind::InternetGateway, "internet-gateway"),
    ("SubnetId", Kind::Subnet, "subnet"),
    ("VpcId", Kind::Vpc, "vpc"),
];

static DELETED_KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new("<Key>([^<]*)</Key>").expect("the pattern is valid"));

fn access(permission: &str, resource: &str) -> Access {
    Access::new(Cloud::Aws, "", permission, resource)
}

impl Aws {
    pub(crate) fn needs(&self, service: Service, request: &Request, s3: &S3) -> Vec<Access> {
        let Some((caller, place)) = self.claimed_caller(request) else { return Vec::new() };
        let needs = match service {
            Service::Aws => self.of_api(request, &place).unwrap_or_default(),
            Service::S3 => of_s3(request, s3),
            Service::Hosting => Vec::from_iter(of_hosting(request, &place)),
            _ => Vec::new(),
        };
        let by_caller = |access| {
            Access { principal: caller.role.clone(), ..access }
                .with("aws:PrincipalArn", &format!("arn:aws:iam::{}:role/{}", caller.account, caller.role))
                .with("aws:RequestedRegion", &place.region)
                // Lambda adds this to the calls of a function's code, and not to those that it makes for the function.
                .with("lambda:SourceFunctionArn", &place.arn("lambda", &format!("function:{}", caller.session)))
        };
        needs.into_iter().map(by_caller).collect()
    }

    fn of_api(&self, request: &Request, place: &Place) -> Option<Vec<Access>> {
        let operation = Operation::of(request)?;
        let (api, action, input) = (operation.api, operation.action.as_str(), operation.input(request).ok()?);
        let permission = format!("{}:{action}", if api == Api::Tagging { "tag" } else { api.signing_name() });
        let on = |resource: &str| access(&permission, resource);
        let store = self.regions.get(place).map(|region| &region.store);
        let tagged = |kind, arn: &str, resource: Option<&Value>| with_tags(on(arn), kind, place, resource);
        let mut needs = vec![match (api, action) {
            (Api::Sts, "GetCallerIdentity") => return None,
            (Api::Sts, _) => on(input.text("RoleArn")),
            (Api::Iam, _) => on(input.text("PolicySourceArn")),
            (Api::Eks, "DescribeCluster" | "DeleteCluster") => {
                on(&place.arn("eks", &format!("cluster/{}", input.text("name"))))
            }
            (Api::Route53, _) if input["Id"].is_string() => {
                let zone = on(&format!("arn:aws:route53:::hostedzone/{}", input.text("Id")));
                let types =
                    input["ChangeBatch"].items("Changes").iter().map(|change| change["ResourceRecordSet"].text("Type"));
                zone.with("route53:ChangeResourceRecordSetsRecordTypes", &Vec::from_iter(types).join(" "))
            }
            _ if is_read(action) => on("*"),
            (Api::Ec2, "TerminateInstances") => {
                let id = input["InstanceId"][0].as_str()?;
                tagged(
                    Kind::Instance,
                    &place.arn("ec2", &format!("instance/{id}")),
                    store.and_then(|it| it.get(Kind::Instance, id)),
                )
            }
            (Api::Elb, _) => {
                let (kind, name) = (Kind::ClassicBalancer, input.text("LoadBalancerName"));
                let arn = place.arn("elasticloadbalancing", &format!("loadbalancer/{name}"));
                tagged(kind, &arn, store.and_then(|store| store.named(kind, name)))
            }
            (Api::Elbv2, _) => {
                let kinds = [Kind::Balancer, Kind::TargetGroup].into_iter();
                let named = kinds.filter_map(|kind| Some((kind, input[kind.names().id_field].as_str()?))).next();
                named.map_or_else(|| on("*"), |(kind, arn)| tagged(kind, arn, store.and_then(|it| it.get(kind, arn))))
            }
            (Api::Ec2, _) => match EC2_RESOURCES.into_iter().find(|(parameter, ..)| input[parameter].is_string()) {
                Some((parameter, kind, word)) => {
                    let id = input.text(parameter);
                    tagged(kind, &place.arn("ec2", &format!("{word}/{id}")), store.and_then(|it| it.get(kind, id)))
                }
                None => on("*"),
            },
            _ => on("*"),
        }];
        for specification in input.items("TagSpecification") {
            // A snapshot's ARN names no account.
            let made = place
                .arn("ec2", &format!("{}/*", specification.text("ResourceType")))
                .replace(&format!("{}:snapshot/", place.account), ":snapshot/");
            needs.extend([on(&made), access("ec2:CreateTags", &made).with("ec2:CreateAction", action)]);
        }
        Some(needs)
    }
}

/// What does not exist has no tags, so a statement that asks for one refuses before the service can say so.
fn with_tags(mut access: Access, kind: Kind, place: &Place, resource: Option<&Value>) -> Access {
    let Some(resource) = resource else { return access };
    let service = access.permission.split(':').next().unwrap_or_default().to_owned();
    for (key, value) in tags::as_map(&resource[kind.tags_field()]) {
        for prefix in ["aws", &service] {
            access = access.with(&format!("{prefix}:ResourceTag/{key}"), value.as_str().unwrap_or_default());
        }
    }
    match resource["VpcId"].as_str().filter(|_| service == "ec2") {
        Some(vpc) => access.with("ec2:Vpc", &place.arn("ec2", &format!("vpc/{vpc}"))),
        None => access,
    }
}

fn of_s3(request: &Request, s3: &S3) -> Vec<Access> {
    let path = percent_decode(request.path.trim_start_matches('/'));
    let (bucket, key) = path.split_once('/').unwrap_or((&path, ""));
    let list = access("s3:ListBucket", &format!("arn:aws:s3:::{bucket}"));
    let on = |permission, key: &str| access(permission, &format!("arn:aws:s3:::{bucket}/{key}"));
    match (request.method.as_str(), key) {
        ("POST", "") => {
            let body = String::from_utf8_lossy(&request.body);
            DELETED_KEY.captures_iter(&body).map(|found| on("s3:DeleteObject", &found[1])).collect()
        }
        (_, "") => vec![list.with("s3:prefix", request.parameter("prefix").unwrap_or_default())],
        ("PUT", _) if request.header("if-match").is_some() => vec![on("s3:PutObject", key), on("s3:GetObject", key)],
        ("PUT", _) => vec![on("s3:PutObject", key)],
        ("DELETE", _) => vec![on("s3:DeleteObject", key)],
        _ if s3.has(bucket, key) => vec![on("s3:GetObject", key)],
        // Only those who may list are told that a key is missing.
        _ => vec![on("s3:GetObject", key), list],
    }
}

fn of_hosting(request: &Request, place: &Place) -> Option<Access> {
    let body: Value = serde_json::from_slice(&request.body).ok()?;
    let (service, action) = request.header("x-amz-target")?.split_once('.')?;
    let arn = |service, name: &str, resource: String| {
        if name.starts_with("arn:") { name.to_owned() } else { place.arn(service, &resource) }
    };
    let (service, resource) = match service {
        "AmazonSQS" => ("sqs", place.arn("sqs", body.text("QueueUrl").rsplit('/').next()?)),
        "AmazonSSM" => {
            let name = body.text("Name");
            ("ssm", arn("ssm", name, format!("parameter/{}", name.trim_start_matches('/'))))
        }
        _ => (service, arn(service, body.text("SecretId"), format!("secret:{}-AbCdEf", body.text("SecretId")))),
    };
    Some(access(&format!("{service}:{action}"), &resource))
}
