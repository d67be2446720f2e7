//! List prices in us-east-1, in dollars for a month of 730 hours.

use crate::kinds::{Kind, PUBLIC_ADDRESS_USD};
use crate::model::Balancer;

/// Without capacity units, which are near zero when it is idle. One that faces the internet has an address in each zone.
pub(super) fn balancer(balancer: &Balancer) -> f64 {
    let base = match balancer.flavour.as_deref() {
        _ if balancer.kind() == Kind::ClassicBalancer => 18.25,
        Some("gateway") => 9.13,
        _ => 16.43,
    };
    let own_addresses = balancer.subnets().count().saturating_sub(balancer.addresses().count());
    base + if balancer.is_public() { PUBLIC_ADDRESS_USD * own_addresses as f64 } else { 0.0 }
}
