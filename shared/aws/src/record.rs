//! One life of an EKS cluster. Its name and ARN come back when it is rebuilt, so the id adds its VPC and its birth.

use jiff::Timestamp;
use serde_json::Value;
use unsnag_core::ClusterId;

use crate::kinds::Kind;
use crate::wire::text;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Life {
    pub name: String,
    /// Empty if EKS did not say.
    vpc: String,
    pub created: Timestamp,
}

impl Life {
    /// From a cluster as EKS describes it.
    pub(crate) fn of(name: &str, cluster: &Value, created_by: Timestamp) -> Self {
        let vpc = Some(text(&cluster["resourcesVpcConfig"]["vpcId"])).filter(|id| Kind::of(id) == Some(Kind::Vpc));
        let created = time(&cluster["createdAt"]).unwrap_or(created_by);
        Self { name: name.to_owned(), vpc: vpc.unwrap_or_default().to_owned(), created }
    }

    /// Stores hold it, so its form is fixed.
    pub(crate) fn id(&self) -> ClusterId {
        format!("{}/{}/{}", self.name, self.vpc, self.created.as_second()).into()
    }

    pub(crate) fn parse(id: &ClusterId) -> Option<Self> {
        let [name, vpc, created] = id.as_str().split('/').collect::<Vec<_>>()[..] else { return None };
        let created = Timestamp::from_second(created.parse().ok()?).ok()?;
        Some(Self { name: name.to_owned(), vpc: vpc.to_owned(), created })
    }

    pub(crate) fn vpc(&self) -> Option<String> {
        Some(self.vpc.clone()).filter(|vpc| !vpc.is_empty())
    }

    /// A cluster of the same name in another VPC is another cluster. A volume is in none.
    pub(crate) fn may_be_in(&self, vpc: &str) -> bool {
        self.vpc == vpc || self.vpc.is_empty() || vpc.is_empty()
    }
}

/// The name of a cluster that is on record, or that only a tag has named.
pub(crate) fn name_in(id: &ClusterId) -> &str {
    id.as_str().split('/').next().unwrap_or_default()
}

/// Other names are self-managed clusters', and must not shape a URL.
pub(crate) fn could_be_eks(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    name.len() <= 100 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.bytes().all(is_allowed)
}

/// In seconds since 1970 on the wire, and sometimes as text in a trail.
fn time(value: &Value) -> Option<Timestamp> {
    match value {
        Value::String(written) => written.parse().ok(),
        _ => Timestamp::from_second(value.as_f64()? as i64).ok(),
    }
}
