//! Network interfaces and Elastic IPs.

use serde_json::{Value, json};

use super::{done, new_tags};
use crate::aws::api::{Action, Api};
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::aws::region::Region;
use crate::json::{Fields, only};

pub(super) const ACTIONS: &[Action] = &[
    (
        "CreateNetworkInterface",
        "SubnetId! Description SecurityGroupId PrivateIpAddress ClientToken TagSpecification",
        Region::create_interface,
    ),
    ("AttachNetworkInterface", "NetworkInterfaceId! InstanceId! DeviceIndex!", Region::attach_interface),
    ("DetachNetworkInterface", "AttachmentId! Force", Region::detach_interface),
    ("DeleteNetworkInterface", "NetworkInterfaceId!", Region::delete_interface),
    ("AllocateAddress", "Domain Address TagSpecification", Region::allocate_address),
    ("ReleaseAddress", "AllocationId! NetworkBorderGroup", Region::release_address),
];

impl Region {
    fn create_interface(&mut self, input: &Value) -> Result {
        self.get(Kind::Subnet, input.text("SubnetId"))?;
        let groups = input.texts("SecurityGroupId");
        groups.iter().try_for_each(|id| self.get(Kind::SecurityGroup, id).map(drop))?;
        let mut interface = only(input, &["SubnetId", "Description", "PrivateIpAddress"]);
        interface["Groups"] = groups.into();
        self.create_tagged(Kind::Interface, "network-interface", input, interface, "NetworkInterface")
    }

    fn detached(&self, id: &str) -> Result<&Value> {
        let in_use = || Error::new("InvalidNetworkInterface.InUse", format!("Interface: [{id}] in use."));
        Some(self.get(Kind::Interface, id)?).filter(|it| it["Status"] == "available").ok_or_else(in_use)
    }

    fn attach_interface(&mut self, input: &Value) -> Result {
        let id = input.text("NetworkInterfaceId");
        self.detached(id)?;
        self.get(Kind::Instance, input.text("InstanceId"))?;
        self.set(Kind::Interface, id, json!({"Attachment": only(input, &["InstanceId", "DeviceIndex"])}))?;
        Ok(only(&self.get(Kind::Interface, id)?["Attachment"], &["AttachmentId"]))
    }

    fn detach_interface(&mut self, input: &Value) -> Result {
        let attachment = input.text("AttachmentId");
        let unknown = || Error::new("InvalidAttachmentID.NotFound", format!("The ID '{attachment}' does not exist"));
        let interface = self.store.linked(Kind::Interface, Link::to(attachment)).next().ok_or_else(unknown)?;
        if attachment.starts_with("ela-attach") || interface["RequesterManaged"] == true {
            return Err(Error::new("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments."));
        } else if interface["Attachment"]["DeviceIndex"] == 0 {
            return Err(Error::new(
                "OperationNotPermitted",
                "The network interface at device index 0 cannot be detached.",
            ));
        }
        let id = interface.id().to_owned();
        self.set(Kind::Interface, &id, json!({"Attachment": null, "Status": "available"})).and(done())
    }

    fn delete_interface(&mut self, input: &Value) -> Result {
        let id = input.text("NetworkInterfaceId");
        let interface = self.get(Kind::Interface, id)?;
        if interface["Status"] != "available" {
            return Err(Api::Ec2.invalid(format!("Network interface '{id}' is currently in use.")));
        } else if interface["RequesterManaged"] == true {
            return Err(Error::new("AuthFailure", "You do not have permission to access the specified resource."));
        }
        self.delete(Kind::Interface, id);
        done()
    }

    fn allocate_address(&mut self, input: &Value) -> Result {
        let id =
            self.create(Kind::Address, json!({"PublicIp": input["Address"], "Tags": new_tags(input, "elastic-ip")?}))?;
        Ok(only(self.get(Kind::Address, &id)?, &["AllocationId", "PublicIp", "Domain"]))
    }

    /// The fields of an address that an interface holds.
    pub(in crate::aws) fn association(&self, address: &Value) -> Value {
        self.store.linked(Kind::Interface, Link::to(address.id())).next().map_or_else(
            || json!({}),
            |interface| {
                let mut fields = only(interface, &["NetworkInterfaceId", "PrivateIpAddress"]);
                fields["AssociationId"] = interface["Association"]["AssociationId"].clone();
                fields
            },
        )
    }

    pub(in crate::aws) fn disassociate_addresses(&mut self, interface: &str) {
        for id in self.store.linked_ids(Kind::Address, Link::to(interface)) {
            // It was found a moment ago, and losing these fields cannot make it invalid.
            let _ = self.set(
                Kind::Address,
                &id,
                json!({"NetworkInterfaceId": null, "InstanceId": null, "AssociationId": null}),
            );
        }
    }

    fn release_address(&mut self, input: &Value) -> Result {
        let id = input.text("AllocationId");
        let address = self.view(Kind::Address, self.get(Kind::Address, id)?).into_owned();
        if address["ServiceManaged"].is_string() {
            return Err(Error::new("AuthFailure", "You do not have permission to access the specified resource."));
        }
        if address["AssociationId"].is_string() {
            let interface = self.store.get(Kind::Interface, address.text("NetworkInterfaceId"));
            let holder = interface.or(self.store.get(Kind::Instance, address.text("InstanceId")));
            if !holder.is_some_and(|holder| self.is_default_vpc(holder.text("VpcId"))) {
                return Err(Error::new(
                    "InvalidIPAddress.InUse",
                    format!("Address {} is in use.", address.text("PublicIp")),
                ));
            }
            for interface in self.store.linked_ids(Kind::Interface, Link::to(id)) {
                self.set(Kind::Interface, &interface, json!({"Association": null}))?;
            }
        }
        self.delete(Kind::Address, id);
        done()
    }
}
