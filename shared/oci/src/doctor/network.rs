//! What is assumed of subnets, VNICs, DRG attachments and instance pools.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;
use unsnag_cloud::assumption::{Assumption, Evidence, SAMPLE};

use super::balancers::Sample;
use super::{Cases, text};
use crate::Oci;
use crate::balancer::Flavour;
use crate::client::Route;
use crate::endpoint::Service;
use crate::kinds::{INSTANCE_CONFIGURATION, INSTANCE_POOL, PRIVATE_IP, SUBNET, VNIC, VNIC_ATTACHMENT};

const PRIVATE_IPS: Assumption =
    Assumption::new("oci-private-ips", "A subnet's private IPs show all its VNICs", "an instance");
const BALANCER_VNICS: Assumption = Assumption::new(
    "oci-balancer-vnics",
    "A load balancer's VNICs are named after its id, and a network load balancer has one",
    "a load balancer in a subnet with at most 20 VNICs",
);
const DRG_ROUTE_TABLE: Assumption = Assumption::new(
    "oci-drg-route-table",
    "A DRG attachment still gives the deprecated routeTableId",
    "a DRG attachment with a route table",
);
const TERMINATED_POOL: Assumption = Assumption::new(
    "oci-terminated-pool",
    "A terminated pool does not hold its configuration",
    "a terminated pool whose configuration has been deleted",
);
const NO_SECURITY_LIST: Assumption =
    Assumption::new("oci-no-security-list", "A subnet may have no security list", "a subnet that has none");

impl Oci {
    pub(super) async fn check_network(&self, sample: Sample<'_>) -> Vec<Evidence> {
        let subnets = self.list_all::<Value>(&SUBNET, &[]).await;
        let bare = |subnet: &Value| subnet["securityListIds"].as_array().is_none_or(Vec::is_empty).then_some(true);
        vec![
            PRIVATE_IPS.after(self.attached_vnics().await),
            BALANCER_VNICS.after(self.balancer_vnics(sample).await),
            DRG_ROUTE_TABLE.after(self.drg_route_tables().await),
            TERMINATED_POOL.after(self.terminated_pools().await),
            NO_SECURITY_LIST.after(subnets.map(|subnets| subnets.iter().filter_map(bare).collect())),
        ]
    }

    async fn private_ips(&self, subnet: &str) -> Result<Vec<Value>, CloudError> {
        self.client.list(&PRIVATE_IP.all(), &[("subnetId", subnet)]).await
    }

    async fn attached_vnics(&self) -> Cases {
        let attachments: Vec<Value> = self.list_all(&VNIC_ATTACHMENT, &[]).await?;
        let mut by_subnet: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for it in attachments.iter().filter(|it| it["lifecycleState"] == "ATTACHED" && it["subnetId"].is_string()) {
            by_subnet.entry(text(&it["subnetId"])).or_default().push(text(&it["vnicId"]));
        }
        let mut cases = Vec::new();
        for (subnet, vnics) in by_subnet.into_iter().take(SAMPLE) {
            let addresses = self.private_ips(subnet).await?;
            let shown: BTreeSet<&str> = addresses.iter().map(|it| text(&it["vnicId"])).collect();
            cases.extend(vnics.iter().map(|vnic| shown.contains(vnic)));
        }
        Ok(cases)
    }

    async fn balancer_vnics(&self, sample: Sample<'_>) -> Cases {
        let (mut cases, mut by_subnet) = (Vec::new(), BTreeMap::new());
        for (flavour, item) in sample? {
            let Some(subnet) = item.own.subnets().next() else { continue };
            if !by_subnet.contains_key(subnet) {
                by_subnet.insert(subnet, self.vnic_names(subnet).await?);
            }
            let Some(names) = &by_subnet[subnet] else { continue };
            cases.push(match flavour {
                Flavour::Classic => names.iter().any(|name| name.starts_with(&format!("VNIC for LB {}", item.id))),
                Flavour::Network => names.iter().filter(|name| *name == item.name()).count() == 1,
            });
        }
        Ok(cases)
    }

    /// Nothing for a subnet with too many to read.
    async fn vnic_names(&self, subnet: &str) -> Result<Option<Vec<String>>, CloudError> {
        let addresses = self.private_ips(subnet).await?;
        let vnics: BTreeSet<&str> = addresses.iter().filter_map(|it| it["vnicId"].as_str()).collect();
        if vnics.len() > SAMPLE {
            return Ok(None);
        }
        let mut names = Vec::new();
        for vnic in vnics {
            names.push(text(&self.client.get::<Value>(&VNIC.one(vnic)).await?["displayName"]).to_owned());
        }
        Ok(Some(names))
    }

    async fn drg_route_tables(&self) -> Cases {
        let (route, mut cases) = (Route::new(Service::Core, "drgAttachments"), Vec::new());
        for compartment in self.compartments().await? {
            let attachments: Vec<Value> = self.client.list(&route, &[("compartmentId", compartment.as_str())]).await?;
            let tables = attachments.iter().map(|it| (&it["networkDetails"]["routeTableId"], &it["routeTableId"]));
            cases.extend(tables.filter(|(new, _)| new.is_string()).map(|(new, deprecated)| new == deprecated));
        }
        Ok(cases)
    }

    /// A configuration that is still there may just not have been deleted, so it is no case.
    async fn terminated_pools(&self) -> Cases {
        let pools: Vec<Value> = self.list_all(&INSTANCE_POOL, &[]).await?;
        let configurations: Vec<Value> = self.list_all(&INSTANCE_CONFIGURATION, &[]).await?;
        let terminated = pools.iter().filter(|pool| pool["lifecycleState"] == "TERMINATED");
        let mut cases = Vec::new();
        for pool in terminated.take(SAMPLE) {
            let id = text(&pool["instanceConfigurationId"]);
            if configurations.iter().all(|it| it["id"] != id) {
                let read = found(self.client.get::<Value>(&INSTANCE_CONFIGURATION.one(id)).await)?;
                cases.extend(read.is_none().then_some(true));
            }
        }
        Ok(cases)
    }
}
