//! The APIs that unsnag calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Api {
    Elb,
    ElbV2,
    Ec2,
    Eks,
    Sts,
    CloudTrail,
    Iam,
    Route53,
    Organizations,
    Tagging,
}

impl Api {
    pub(crate) const ALL: [Self; 10] = [
        Self::Elb,
        Self::ElbV2,
        Self::Ec2,
        Self::Eks,
        Self::Sts,
        Self::CloudTrail,
        Self::Iam,
        Self::Route53,
        Self::Organizations,
        Self::Tagging,
    ];

    /// In host names and signatures.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Elb | Self::ElbV2 => "elasticloadbalancing",
            Self::Ec2 => "ec2",
            Self::Eks => "eks",
            Self::Sts => "sts",
            Self::CloudTrail => "cloudtrail",
            Self::Iam => "iam",
            Self::Route53 => "route53",
            Self::Organizations => "organizations",
            Self::Tagging => "tagging",
        }
    }

    pub(crate) fn action_prefix(self) -> &'static str {
        if self == Self::Tagging { "tag" } else { self.name() }
    }

    pub(super) fn is_global(self) -> bool {
        matches!(self, Self::Iam | Self::Route53 | Self::Organizations)
    }

    /// From which the SDKs derive the settings that name another endpoint.
    pub(crate) fn service_id(self) -> &'static str {
        match self {
            Self::Elb => "Elastic Load Balancing",
            Self::ElbV2 => "Elastic Load Balancing v2",
            Self::Ec2 => "EC2",
            Self::Eks => "EKS",
            Self::Sts => "STS",
            Self::CloudTrail => "CloudTrail",
            Self::Iam => "IAM",
            Self::Route53 => "Route 53",
            Self::Organizations => "Organizations",
            Self::Tagging => "Resource Groups Tagging API",
        }
    }

    /// Those that speak JSON 1.1 have it in the name of their target.
    pub(super) fn version(self) -> &'static str {
        match self {
            Self::Elb => "2012-06-01",
            Self::ElbV2 => "2015-12-01",
            Self::Ec2 => "2016-11-15",
            Self::Eks => "2017-11-01",
            Self::Sts => "2011-06-15",
            Self::CloudTrail => "com.amazonaws.cloudtrail.v20131101.CloudTrail_20131101",
            Self::Organizations => "AWSOrganizationsV20161128",
            Self::Tagging => "ResourceGroupsTaggingAPI_20170126",
            Self::Iam => "2010-05-08",
            Self::Route53 => "2013-04-01",
        }
    }

    /// A global API has one region in each partition.
    pub(crate) fn home(self, region: &str) -> &str {
        match (self, region.split('-').take(2).collect::<Vec<_>>().as_slice()) {
            _ if !self.is_global() => region,
            (Self::Iam, ["cn", ..]) => "cn-north-1",
            (_, ["cn", ..]) => "cn-northwest-1",
            (_, ["us", "gov"]) => "us-gov-west-1",
            (_, ["eusc", ..]) => "eusc-de-east-1",
            _ => "us-east-1",
        }
    }

    pub(crate) fn usual_endpoint(self, region: &str) -> String {
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ => "amazonaws.com",
        };
        match (self, self.home(region)) {
            (Self::Iam | Self::Route53, "us-gov-west-1") => format!("https://{}.us-gov.{domain}", self.name()),
            (Self::Iam, "us-east-1") | (Self::Route53, _) => format!("https://{}.{domain}", self.name()),
            (_, region) => format!("https://{}.{region}.{domain}", self.name()),
        }
    }
}
