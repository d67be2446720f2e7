//! List prices in us-east-1, in dollars for a month of 730 hours.

use crate::id::Kind;
use crate::model::{Balancer, Volume};

pub(super) const PUBLIC_ADDRESS: f64 = 3.65;

/// Without capacity units, which are near zero when it is idle. One that faces the internet has an address in each zone.
pub(super) fn balancer(balancer: &Balancer) -> f64 {
    let base = match balancer.flavour.as_deref() {
        _ if balancer.kind() == Kind::ClassicBalancer => 18.25,
        Some("gateway") => 9.13,
        _ => 16.43,
    };
    let own_addresses = balancer.subnets().count().saturating_sub(balancer.addresses().count());
    base + if balancer.is_public() { PUBLIC_ADDRESS * own_addresses as f64 } else { 0.0 }
}

/// Without provisioned IOPS.
pub(super) fn volume(volume: &Volume) -> f64 {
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
