//! The kinds of resource, as their ids give them away.

use crate::wire::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    ClassicBalancer,
    /// An application, network or gateway load balancer.
    Balancer,
    TargetGroup,
    Group,
    Rule,
    Interface,
    Address,
    Instance,
    Subnet,
    Vpc,
    Gateway,
}

impl Kind {
    pub(crate) fn of(id: &str) -> Option<Self> {
        if let ["arn", _, "elasticloadbalancing", _, _, path] = id.splitn(6, ':').collect::<Vec<_>>()[..] {
            return match path.split('/').collect::<Vec<_>>()[..] {
                ["loadbalancer", _] => Some(Self::ClassicBalancer),
                ["loadbalancer", _, _, _] => Some(Self::Balancer),
                ["targetgroup", _, _] => Some(Self::TargetGroup),
                _ => None,
            };
        }
        Some(match ec2_prefix(id)? {
            "sg" => Self::Group,
            "sgr" => Self::Rule,
            "eni" => Self::Interface,
            "eipalloc" => Self::Address,
            "i" => Self::Instance,
            "subnet" => Self::Subnet,
            "vpc" => Self::Vpc,
            "igw" => Self::Gateway,
            _ => return None,
        })
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::ClassicBalancer => "classic-load-balancer",
            Self::Balancer => "load-balancer",
            Self::TargetGroup => "target-group",
            Self::Group => "security-group",
            Self::Rule => "security-group-rule",
            Self::Interface => "network-interface",
            Self::Address => "elastic-ip",
            Self::Instance => "instance",
            Self::Subnet => "subnet",
            Self::Vpc => "vpc",
            Self::Gateway => "internet-gateway",
        }
    }

    pub(crate) fn api(self) -> Api {
        match self {
            Self::ClassicBalancer => Api::Elb,
            Self::Balancer | Self::TargetGroup => Api::ElbV2,
            _ => Api::Ec2,
        }
    }
}

/// `sg` of `sg-0a1b`. Such an id holds none of the wildcards of EC2's filters.
pub(crate) fn ec2_prefix(id: &str) -> Option<&str> {
    let (prefix, digits) = id.rsplit_once('-')?;
    let is_plain = !digits.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain.then_some(prefix)
}

/// What follows `loadbalancer/`: a classic load balancer's name, or `app/NAME/ID`.
pub(crate) fn tail(arn: &str) -> &str {
    arn.split_once('/').map_or(arn, |(_, tail)| tail)
}

/// Whether unsnag can say what holds a resource with this id.
pub fn is_traced(id: &str) -> bool {
    matches!(Kind::of(id), Some(Kind::Subnet | Kind::Vpc | Kind::Group | Kind::Gateway | Kind::TargetGroup))
}
