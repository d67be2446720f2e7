//! Where each service lives.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Service {
    Core,
    LoadBalancer,
    NetworkLoadBalancer,
    Kubernetes,
    Identity,
    Audit,
    FileStorage,
    Database,
    Auth,
    ObjectStorage,
    Secrets,
    Notifications,
    Search,
    Certificates,
    Dns,
    Firewall,
}

/// The base URLs of one region.
#[derive(Clone)]
pub(crate) struct Endpoints {
    pub region: String,
    domain: String,
    /// One URL for every service, such as a gateway's. `{region}` in it is filled in.
    instead: Option<String>,
}

impl Endpoints {
    pub(crate) const OVERRIDE: &'static str = "UNSNAG_OCI_ENDPOINT";

    /// The tenancy's OCID names the realm. Both go into a host name, so neither may be just anything.
    pub(crate) fn new(tenancy: &str, region: &str, instead: Option<&str>) -> Result<Self, String> {
        let region = region.trim().to_ascii_lowercase();
        if !region.contains('-') || !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(format!("{region:?} is not an OCI region; write its full name, such as us-ashburn-1"));
        }
        let realm = tenancy.split('.').nth(2).and_then(|realm| realm.strip_prefix("oc")?.parse::<u16>().ok());
        let domain = match realm.ok_or_else(|| format!("{tenancy:?} is not a tenancy's OCID"))? {
            1 => "oraclecloud.com".to_owned(),
            2 | 3 => "oraclegovcloud.com".to_owned(),
            4 => "oraclegovcloud.uk".to_owned(),
            19 => "oraclecloud.eu".to_owned(),
            known @ (8..=10 | 14 | 15 | 20 | 21 | 23 | 24 | 26 | 29 | 35 | 42 | 51 | 52) => {
                format!("oraclecloud{known}.com")
            }
            other => return Err(format!("the realm oc{other} is not one that unsnag knows")),
        };
        let instead = instead.map(|url| url.trim_end_matches('/').replace("{region}", &region));
        Ok(Self { region, domain, instead })
    }

    pub(crate) fn base(&self, service: Service) -> String {
        let (host, infix, version) = match service {
            Service::Core => ("iaas", "", "20160918"),
            Service::LoadBalancer => ("iaas", "", "20170115"),
            Service::NetworkLoadBalancer => ("network-load-balancer-api", "oci.", "20200501"),
            Service::Kubernetes => ("containerengine", "oci.", "20180222"),
            Service::Identity => ("identity", "oci.", "20160918"),
            Service::Audit => ("audit", "", "20190901"),
            Service::FileStorage => ("filestorage", "oci.", "20171215"),
            Service::Database => ("database", "", "20160918"),
            Service::Auth => ("auth", "", "v1"),
            // It has no version: its paths begin with the namespace.
            Service::ObjectStorage => ("objectstorage", "", "n"),
            Service::Secrets => ("secrets.vaults", "oci.", "20190301"),
            Service::Notifications => ("notification", "", "20181201"),
            Service::Search => ("query", "oci.", "20180409"),
            Service::Dns => ("dns", "oci.", "20180115"),
            Service::Firewall => ("waf", "oci.", "20210930"),
            Service::Certificates => ("certificatesmanagement", "oci.", "20210224"),
        };
        match &self.instead {
            Some(url) => format!("{url}/{version}"),
            None => format!("https://{host}.{}.{infix}{}/{version}", self.region, self.domain),
        }
    }

    /// The console's search finds any kind by its OCID. Other realms have consoles of their own.
    pub(crate) fn console_link(&self, id: &str) -> Option<String> {
        let query = [("category", "resources"), ("q", id), ("region", &self.region)];
        let link = url::Url::parse_with_params("https://cloud.oracle.com/search/", query).ok()?;
        (self.domain == "oraclecloud.com").then(|| link.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_realm_comes_from_the_tenancy() {
        let base = |tenancy, region, service| Endpoints::new(tenancy, region, None).unwrap().base(service);
        assert_eq!(
            base("ocid1.tenancy.oc1..a", "US-Ashburn-1", Service::LoadBalancer),
            "https://iaas.us-ashburn-1.oraclecloud.com/20170115"
        );
        assert_eq!(
            base("ocid1.tenancy.oc19..a", "eu-madrid-2", Service::Kubernetes),
            "https://containerengine.eu-madrid-2.oci.oraclecloud.eu/20180222"
        );
    }

    #[test]
    fn a_region_cannot_name_another_host() {
        for region in ["iad", "a-b.example/", "a-b@c", ""] {
            assert!(Endpoints::new("ocid1.tenancy.oc1..a", region, None).is_err(), "{region}");
        }
    }
}
