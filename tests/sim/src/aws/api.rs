//! Which API and action a request is for, and what it asks.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::region::Region;
use super::{auth, ec2, eks, elb, form, route53, tagging, trail};
use crate::Call;
use crate::wire::{Request, percent_decode};

const TARGETS: [(&str, Api); 3] = [
    ("CloudTrail_20131101.", Api::CloudTrail),
    ("AWSOrganizationsV20161128.", Api::Organizations),
    ("ResourceGroupsTaggingAPI_20170126.", Api::Tagging),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Api {
    Elb,
    Elbv2,
    Ec2,
    Eks,
    Sts,
    Iam,
    CloudTrail,
    Route53,
    Organizations,
    Tagging,
}

/// Its name, its parameters (`!` marks those required), and what it does.
pub(super) type Action = (&'static str, &'static str, fn(&mut Region, &Value) -> Result);

impl Api {
    pub(super) const ALL: [Self; 10] = [
        Self::Elb,
        Self::Elbv2,
        Self::Ec2,
        Self::Eks,
        Self::Sts,
        Self::Iam,
        Self::CloudTrail,
        Self::Route53,
        Self::Organizations,
        Self::Tagging,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Elb => "elb",
            Self::Elbv2 => "elbv2",
            other => other.signing_name(),
        }
    }

    pub(super) fn signing_name(self) -> &'static str {
        match self {
            Self::Elb | Self::Elbv2 => "elasticloadbalancing",
            Self::Ec2 => "ec2",
            Self::Eks => "eks",
            Self::Sts => "sts",
            Self::Iam => "iam",
            Self::CloudTrail => "cloudtrail",
            Self::Route53 => "route53",
            Self::Organizations => "organizations",
            Self::Tagging => "tagging",
        }
    }

    /// `None` for the APIs that speak JSON.
    pub(super) fn version(self) -> Option<&'static str> {
        match self {
            Self::Elb => Some("2012-06-01"),
            Self::Elbv2 => Some("2015-12-01"),
            Self::Ec2 => Some("2016-11-15"),
            Self::Sts => Some("2011-06-15"),
            Self::Iam => Some("2010-05-08"),
            Self::Route53 => Some("2013-04-01"),
            Self::Eks | Self::CloudTrail | Self::Organizations | Self::Tagging => None,
        }
    }

    pub(super) fn action(self, name: &str) -> Option<&'static Action> {
        let tables: &[&'static [Action]] = match self {
            Self::Elb => &[elb::CLASSIC_ACTIONS],
            Self::Elbv2 => &elb::V2_ACTIONS,
            Self::Ec2 => &ec2::ACTIONS,
            Self::Eks => &[eks::ACTIONS],
            Self::CloudTrail => &[trail::ACTIONS],
            Self::Route53 => &[route53::ACTIONS],
            Self::Tagging => &[tagging::ACTIONS],
            Self::Sts | Self::Iam | Self::Organizations => &[],
        };
        tables.iter().copied().flatten().find(|action| action.0 == name)
    }

    pub(super) fn check(self, parameters: &str, input: &Value) -> Result<()> {
        let refuse = |ec2_code, message| match self {
            Self::Ec2 => Err(Error::new(ec2_code, message)),
            _ => Err(self.invalid(message)),
        };
        let is_known = |name: &str| {
            parameters.split(' ').any(|known| known.trim_end_matches('!') == name)
                || self == Self::Ec2 && name == "DryRun"
        };
        let given = input.as_object().ok_or_else(|| self.invalid("The request is not an object"))?;
        if let Some(unknown) = given.keys().find(|name| !is_known(name)) {
            return refuse("UnknownParameter", format!("The parameter {unknown} is not recognized"));
        }
        match parameters.split(' ').filter_map(|it| it.strip_suffix('!')).find(|name| !given.contains_key(*name)) {
            Some(missing) => refuse("MissingParameter", format!("The request must contain the parameter {missing}")),
            None => Ok(()),
        }
    }
}

pub(super) struct Operation {
    pub api: Api,
    pub action: String,
}

impl Operation {
    pub(super) fn of(request: &Request) -> Option<Self> {
        let operation = |api, action: &str| Some(Self { api, action: action.into() });
        if let Some(target) = request.header("x-amz-target") {
            return TARGETS.iter().find_map(|(prefix, api)| operation(*api, target.split_once(prefix)?.1));
        }
        if let Some(action) = route53::action(request) {
            return operation(Api::Route53, action);
        }
        match (request.method.as_str(), cluster_in_path(request)) {
            ("GET", Some("")) => return operation(Api::Eks, "ListClusters"),
            ("POST", Some("")) => return operation(Api::Eks, "CreateCluster"),
            ("GET", Some(_)) => return operation(Api::Eks, "DescribeCluster"),
            ("DELETE", Some(_)) => return operation(Api::Eks, "DeleteCluster"),
            _ if request.path != "/" => return None,
            _ => {}
        }
        let field = |name| form::pairs(request).find(|(key, _)| key == name).map(|(_, value)| value);
        let (action, version) = (field("Action")?, field("Version").unwrap_or_default());
        let by_version = Api::ALL.into_iter().find(|api| api.version() == Some(&version));
        // Under an unknown version, no action is valid.
        by_version.map_or_else(|| operation(Api::Sts, &format!("{action}@{version}")), |api| operation(api, &action))
    }

    pub(super) fn input(&self, request: &Request) -> Result {
        let json =
            || serde_json::from_slice(&request.body).map_err(|_| Error::new("SerializationException", "Invalid JSON"));
        match (self.api, cluster_in_path(request)) {
            (Api::CloudTrail | Api::Organizations | Api::Tagging, _)
                if request.header("content-type") != Some("application/x-amz-json-1.1") =>
            {
                Err(Error::new("UnknownOperationException", "The content type is not supported").with_status(404))
            }
            (Api::CloudTrail | Api::Organizations | Api::Tagging, _) => json(),
            (Api::Route53, _) => route53::input(request),
            (Api::Eks, _) if request.method == "POST" => json(),
            (Api::Eks, Some("")) => Ok(request.parameters.iter().cloned().collect()),
            (Api::Eks, name) => Ok(json!({"name": name.map(percent_decode)})),
            (api, _) => form::parse(api, request),
        }
    }
}

fn cluster_in_path(request: &Request) -> Option<&str> {
    let rest = request.path.strip_prefix("/clusters")?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/').filter(|name| !name.contains('/')) }
}

pub(crate) fn serves(request: &Request) -> bool {
    Operation::of(request).is_some()
}

/// Takes an action, with or without its API's prefix.
pub(crate) fn is_read(operation: &str) -> bool {
    let action = operation.rsplit(':').next().unwrap_or_default();
    ["Describe", "List", "Get", "Lookup", "AssumeRole", "Simulate"].iter().any(|verb| action.starts_with(verb))
}

/// Adds what AWS's protocols keep out of the path.
pub(crate) fn describe_call(request: &Request, call: &mut Call) {
    let Some(Operation { api, action }) = Operation::of(request) else { return };
    call.operation = Some(format!("{}:{action}", api.name()));
    if let Some(place) = auth::claimed_place(request) {
        (call.account, call.region) = (Some(place.account), Some(place.region));
    }
    if api.version().is_some() && api != Api::Route53 && request.method == "POST" {
        let body = String::from_utf8_lossy(&request.body);
        let others = body.split('&').filter(|pair| !pair.starts_with("Action=") && !pair.starts_with("Version="));
        call.query = others.collect::<Vec<_>>().join("&");
    }
}
