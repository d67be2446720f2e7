//! The few fields of each kind that a verdict needs, and the call that lists it.

mod balancers;
mod groups;
mod others;

pub(crate) use balancers::{Balancer, TargetGroup};
pub(crate) use groups::{Group, Peer, Rule};
pub(crate) use others::{Address, EndpointService, Instance, Interface, Reservation, Volume};

use crate::id::Kind;
use crate::wire::Query;

impl Kind {
    /// Its list, in the largest pages. Some kinds hide what another service manages unless asked.
    pub(crate) fn listing(self) -> Query {
        let ask = |action| self.api().ask(action);
        let paged = |action| ask(action).with("MaxResults", 1000);
        match self {
            Self::ClassicBalancer | Self::Balancer => ask("DescribeLoadBalancers").with("PageSize", 400),
            Self::TargetGroup => ask("DescribeTargetGroups").with("PageSize", 400),
            Self::Group => paged("DescribeSecurityGroups"),
            Self::Rule => paged("DescribeSecurityGroupRules"),
            Self::Interface => paged("DescribeNetworkInterfaces").with("IncludeManagedResources", true),
            Self::Address => ask("DescribeAddresses"),
            Self::Instance => paged("DescribeInstances").with("IncludeManagedResources", true),
            Self::Subnet => paged("DescribeSubnets"),
            Self::Vpc => paged("DescribeVpcs"),
            Self::Gateway => paged("DescribeInternetGateways"),
        }
    }
}
