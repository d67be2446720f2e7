//! Zones, and the names in them.

pub struct Zone {
    pub id: String,
    /// Unset for a public zone. Otherwise the networks that are known to resolve it.
    pub networks: Option<Vec<String>>,
    /// Set where one reading serves several accounts. Only a scope of that account may change it.
    pub owner: Option<String>,
    /// Whether unsnag may change it.
    pub in_scope: bool,
}

/// A name or an address in the form in which they are compared.
pub fn normalised(written: &str) -> String {
    match written.parse::<std::net::IpAddr>() {
        Ok(address) => address.to_string(),
        Err(_) => written.trim_end_matches('.').to_ascii_lowercase(),
    }
}
