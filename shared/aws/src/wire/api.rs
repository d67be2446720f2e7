//! The APIs that unsnag calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Api {
    Elb,
    ElbV2,
    Ec2,
    Eks,
    Sts,
    CloudTrail,
}

impl Api {
    pub(crate) const ALL: [Self; 6] = [Self::Elb, Self::ElbV2, Self::Ec2, Self::Eks, Self::Sts, Self::CloudTrail];

    /// In host names, signatures and IAM actions.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Elb | Self::ElbV2 => "elasticloadbalancing",
            Self::Ec2 => "ec2",
            Self::Eks => "eks",
            Self::Sts => "sts",
            Self::CloudTrail => "cloudtrail",
        }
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
        }
    }

    pub(super) fn version(self) -> &'static str {
        match self {
            Self::Elb => "2012-06-01",
            Self::ElbV2 => "2015-12-01",
            Self::Ec2 => "2016-11-15",
            Self::Eks => "2017-11-01",
            Self::Sts => "2011-06-15",
            Self::CloudTrail => "2013-11-01",
        }
    }

    pub(crate) fn usual_endpoint(self, region: &str) -> String {
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ => "amazonaws.com",
        };
        format!("https://{}.{region}.{domain}", self.name())
    }
}
