//! A bucket's URL.

use url::Url;

#[derive(Clone)]
pub(super) struct Location {
    pub service: Service,
    pub bucket: String,
    /// As the URL encodes it, without slashes at its ends.
    pub path: String,
    pub region: Option<String>,
    pub profile: Option<String>,
}

#[derive(Clone)]
pub(super) enum Service {
    S3,
    #[cfg(feature = "gcp")]
    CloudStorage,
    #[cfg(feature = "oci")]
    ObjectStorage {
        namespace: String,
    },
}

impl Location {
    pub(super) fn parse(written: &str) -> Result<Self, String> {
        let url = Url::parse(written.trim()).map_err(|error| format!("it is not a URL: {error}"))?;
        let host = url.host_str().filter(|name| !name.is_empty()).ok_or("it names no bucket")?.to_owned();
        let (service, bucket) = match url.scheme() {
            "s3" => (Service::S3, host),
            #[cfg(feature = "gcp")]
            "gs" => (Service::CloudStorage, host),
            #[cfg(not(feature = "gcp"))]
            "gs" => return Err(crate::site::not_built("gcp")),
            "oci" if url.username().is_empty() => {
                return Err(
                    "write it as oci://BUCKET@NAMESPACE/PREFIX, with ?region=REGION unless that is the profile's"
                        .into(),
                );
            }
            #[cfg(feature = "oci")]
            "oci" => (Service::ObjectStorage { namespace: host }, url.username().to_owned()),
            #[cfg(not(feature = "oci"))]
            "oci" => return Err(crate::site::not_built("oci")),
            other => return Err(format!("unsnag does not know {other}:// URLs")),
        };
        let path = url.path().trim_matches('/').to_owned();
        let mut location = Self { service, bucket, path, region: None, profile: None };
        for (name, value) in url.query_pairs() {
            match &*name {
                _ if url.scheme() == "gs" => return Err("a gs:// URL takes no parameters".to_owned()),
                "region" => location.region = Some(value.into_owned()),
                "profile" => location.profile = Some(value.into_owned()),
                _ => return Err("the only parameters that it takes are `region` and `profile`".to_owned()),
            }
        }
        Ok(location)
    }
}
