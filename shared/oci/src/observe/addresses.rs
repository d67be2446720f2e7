//! Reserved public IPs. They are always the user's: the controller only attaches one.

use std::collections::HashSet;

use serde::Deserialize;
use unsnag_core::{RELEASE_MARK, Role};

use super::reading::Reading;
use crate::kinds::PUBLIC_IP;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PublicIp {
    ip_address: String,
    assigned_entity_id: Option<String>,
    private_ip_id: Option<String>,
}

impl Reading<'_> {
    pub(super) async fn addresses(&mut self) {
        let lent: HashSet<String> =
            self.balancers.values().flat_map(|(_, it)| it.own.reserved_ips()).cloned().collect();
        if !self.is_sweep() && lent.is_empty() {
            return;
        }
        let filter = [("scope", "REGION"), ("lifetime", "RESERVED")];
        for item in self.list_in_scope::<PublicIp>(&PUBLIC_IP, &filter).await.items {
            let PublicIp { ip_address, assigned_entity_id, private_ip_id } = &item.own;
            let idle = matches!(item.lifecycle_state.as_str(), "AVAILABLE" | "UNASSIGNED")
                && assigned_entity_id.is_none()
                && private_ip_id.is_none()
                && !lent.contains(item.id.as_str());
            let known_as = vec![ip_address.into(), item.id.as_str().into()];
            let resource = self.add(&PUBLIC_IP, &item);
            resource.aliases = [ip_address.as_str().into()].into();
            resource.role = Role::Address { known_as, in_use: !idle, opted_in: item.is_marked(RELEASE_MARK) };
            resource.advice = [format!("Check that no DNS record or allow-list still names {ip_address}")].into();
        }
    }
}
