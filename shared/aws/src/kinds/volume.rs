//! EBS volumes that no instance has. They are only reported.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use unsnag_cloud::{CloudError, Described, ResourceKind};
use unsnag_core::{Resource, Role};

use super::Kind;
use super::spec::{Calls, Spec};
use crate::Aws;
use crate::id::ec2_prefix;
use crate::marks::Marks;
use crate::wire::Api;

pub(super) struct Volumes;

static SPEC: Spec = Spec {
    name: "volume",
    plural: "volumes",
    has_id: |id| ec2_prefix(id) == Some("vol"),
    api: Calls::ec2(
        || Api::Ec2.ask("DescribeVolumes").with("MaxResults", 500).with("IncludeManagedResources", true),
        "volumeId",
        "volume-id",
    ),
};

#[async_trait]
impl ResourceKind<Aws> for Volumes {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let all = aws.client.list(Kind::Volume.listing().filter("status", ["available"])).await?;
        Ok(all.into_iter().map(describe).collect())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    #[serde(rename = "volumeId")]
    id: String,
    #[serde(default)]
    size: f64,
    #[serde(default)]
    volume_type: String,
    create_time: Option<Timestamp>,
    #[serde(default, rename = "tagSet")]
    marks: Marks,
}

fn describe(volume: Volume) -> Described<Marks> {
    let name = volume.marks.name.as_deref().unwrap_or(&volume.id);
    let resource = Resource {
        created: volume.create_time,
        protection: volume.marks.protection(),
        monthly_usd: monthly_usd(&volume),
        advice: vec!["It may hold data: take a snapshot before you delete it".to_owned()],
        ..Resource::new(volume.id.as_str(), SPEC.name, name, Role::Other)
    };
    Described { resource, marks: Some(volume.marks) }
}

/// us-east-1's list price, without provisioned IOPS.
fn monthly_usd(volume: &Volume) -> f64 {
    let per_gibibyte = match volume.volume_type.as_str() {
        "gp3" => 0.08,
        "gp2" => 0.10,
        "io1" | "io2" => 0.125,
        "st1" => 0.045,
        "sc1" => 0.015,
        _ => 0.05,
    };
    volume.size * per_gibibyte
}
