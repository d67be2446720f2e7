//! Elastic IPs.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::{CloudError, Described, ErrorKind, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy, Resource, Role};
use uuid::Uuid;

use super::spec::{Calls, Spec, recreation};
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::marks::Marks;
use crate::restore::recreation::{Recreated, Recreation, made};
use crate::wire::{Api, text};

/// us-east-1's list price for a month.
pub(crate) const PUBLIC_ADDRESS_USD: f64 = 3.65;

pub(super) struct Addresses;

static SPEC: Spec = Spec {
    name: "elastic-ip",
    plural: "Elastic IPs",
    has_id: |id| ec2_prefix(id) == Some("eipalloc"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeAddresses"],
        changes: &[("ReleaseAddress", &[unsnag_core::RELEASE_MARK])],

        command: Some(|id| vec!["ec2", "release-address", "--allocation-id", id]),
        verb: "release",
        ..Calls::ec2(|| Api::Ec2.ask("DescribeAddresses"), "allocationId", "allocation-id")
    },
};

#[async_trait]
impl ResourceKind<Aws> for Addresses {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let all: Vec<Address> = aws.client.list(SPEC.api.listing()).await?;
        let users = all.iter().filter(|address| !address.id.is_empty() && address.service_managed.is_empty());
        Ok(users.map(|address| Described { resource: describe(aws, address), marks: None }).collect())
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        // In a default VPC this call would take the address from whatever has just been given it.
        if !text(&aws.read_existing(remedy).await?["associationId"]).is_empty() {
            return Err(CloudError::new(ErrorKind::Conflict, "it is in use again"));
        }
        let release = Api::Ec2.ask("ReleaseAddress").with("AllocationId", &remedy.target);
        aws.client
            .change(&release.with_any("NetworkBorderGroup", Detail::of(remedy)?.border_group))
            .await
            .map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        let number = text(&saved["resource"]["publicIp"]);
        Some(recreation(&SPEC, number, vec![format!("the address {number}, if another account has been given it")]))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        recreating.confirm(recreating.address().await?).await
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Address {
    #[serde(rename = "allocationId")]
    id: String,
    public_ip: String,
    association_id: String,
    network_interface_id: String,
    instance_id: String,
    /// The service that allocated it for itself.
    service_managed: String,
    network_border_group: String,
    #[serde(rename = "tagSet")]
    marks: Marks,
}

impl Address {
    fn is_in_use(&self) -> bool {
        [&self.association_id, &self.network_interface_id, &self.instance_id].iter().any(|id| !id.is_empty())
    }
}

/// No controller allocates one, so whatever its tags say, it is the user's.
fn describe(aws: &Aws, address: &Address) -> Resource {
    let Address { id, public_ip, marks, .. } = address;
    let role = Role::Address {
        known_as: vec![id.as_str().into(), public_ip.as_str().into()],
        in_use: address.is_in_use(),
        opted_in: marks.release,
    };
    let mut resource = Resource {
        protection: marks.protection(),
        aliases: [public_ip.as_str().into()].into(),
        monthly_usd: PUBLIC_ADDRESS_USD,
        ..Resource::new(id.as_str(), SPEC.name, marks.name.as_deref().unwrap_or(public_ip), role)
    };
    let border_group = Some(address.network_border_group.clone()).filter(|it| !it.is_empty() && it != aws.region());
    resource.removal = aws.offer(&resource, Detail { border_group, ..Detail::default() }).map(Box::new);
    resource
}

impl Recreation<'_> {
    /// AWS gives a released address back for as long as no other account has had it.
    async fn address(&self) -> Recreated {
        let (old, number) = (self.resource(), text(&self.resource()["publicIp"]));
        let present = self.aws.trees_matching(SPEC.api.listing(), "public-ip", &[number]).await?;
        let address = match present.into_iter().find(|address| address["publicIp"] == number) {
            Some(present) => present,
            None => {
                let allocate = Api::Ec2.ask("AllocateAddress").with("Domain", "vpc").with("Address", number);
                let pool = old["publicIpv4Pool"].as_str().filter(|pool| *pool != "amazon");
                let border_group = old["networkBorderGroup"].as_str().filter(|group| *group != self.aws.region());
                let allocate = allocate.with_any("PublicIpv4Pool", pool).with_any("NetworkBorderGroup", border_group);
                self.make(self.tagged(allocate, "elastic-ip")).await?
            }
        };
        Ok((made(&address["allocationId"])?, Vec::new()))
    }
}
