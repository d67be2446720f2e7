//! Identifiers and addresses. All are hashes, so that the same run gives the same ones.

use std::net::Ipv4Addr;

use aws_lc_rs::digest::{SHA256, digest};

use super::kind::Kind;
use super::{HOME_REGION, Oci};

const SHORT_CODES: [(&str, &str); 4] =
    [(HOME_REGION, "iad"), ("us-phoenix-1", "phx"), ("eu-frankfurt-1", "fra"), ("uk-london-1", "lhr")];

pub(super) fn short_region(region: &str) -> &str {
    SHORT_CODES.iter().find(|(name, _)| *name == region).map_or(region, |(_, code)| code)
}

pub(super) fn full_region(region: &str) -> &str {
    SHORT_CODES.iter().find(|(_, code)| *code == region).map_or(region, |(name, _)| name)
}

pub(super) fn availability_domain(region: &str) -> String {
    format!("Uocm:{}-AD-1", region.trim_end_matches("-1").to_uppercase())
}

/// 64 hexadecimal digits.
pub(super) fn hash(seed: &str) -> String {
    hex::encode(digest(&SHA256, seed.as_bytes()))
}

pub(super) fn uuid(seed: &str) -> String {
    let hash = hash(seed);
    format!("{}-{}-4{}-8{}-{}", &hash[..8], &hash[8..12], &hash[12..15], &hash[15..18], &hash[18..30])
}

pub(super) fn ocid(kind: Kind, region: &str, seed: &str) -> String {
    let region = if kind == Kind::Compartment { "" } else { short_region(region) };
    format!("ocid1.{}.oc1.{region}.aaaaaaaa{}", kind.ocid_type(), &hash(&format!("{} {seed}", kind.name()))[..52])
}

/// From the range set aside for benchmarks, which is never routed.
pub(super) fn public_address(seed: &str) -> String {
    address_in("198.18.0.0/15", seed)
}

pub(super) fn address_in(cidr: &str, seed: &str) -> String {
    let parsed = cidr.split_once('/').and_then(|(base, bits)| Some((base.parse().ok()?, bits.parse().ok()?)));
    let (base, bits): (Ipv4Addr, u32) = parsed.unwrap_or((Ipv4Addr::new(10, 0, 0, 0), 16));
    let number = u32::from_str_radix(&hash(seed)[..8], 16).unwrap_or_default();
    // OCI keeps a subnet's first two addresses and its last.
    let usable = (1u32 << (32 - bits.clamp(8, 30))) - 3;
    Ipv4Addr::from_bits(base.to_bits().wrapping_add(2 + number % usable)).to_string()
}

impl Oci {
    pub(super) fn new_id(&mut self, kind: Kind, region: &str) -> String {
        loop {
            let issued = self.ids_issued.entry(kind).or_default();
            *issued += 1;
            let id = ocid(kind, region, &format!("{} {issued}", self.started));
            if self.store.get(&id).is_none() {
                return id;
            }
        }
    }
}
