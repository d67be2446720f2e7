//! A bucket's URL.

use unsnag_provider::{BucketUrl, Provider};
use url::Url;

use crate::providers;

#[derive(Clone)]
pub(super) struct Location {
    /// Unset for S3, which every build has, since a function on AWS may serve the other clouds.
    pub provider: Option<&'static dyn Provider>,
    pub bucket: BucketUrl,
}

impl Location {
    pub(super) fn parse(written: &str) -> Result<Self, String> {
        let url = Url::parse(written.trim()).map_err(|error| format!("it is not a URL: {error}"))?;
        let host = url.host_str().filter(|name| !name.is_empty()).ok_or("it names no bucket")?.to_owned();
        let (provider, name, namespace) = match url.scheme() {
            "s3" => (None, host, String::new()),
            "gs" => (Some(providers::named("gcp")?), host, String::new()),
            "oci" if url.username().is_empty() => {
                return Err(
                    "write it as oci://BUCKET@NAMESPACE/PREFIX, with ?region=REGION unless that is the profile's"
                        .into(),
                );
            }
            "oci" => (Some(providers::named("oci")?), url.username().to_owned(), host),
            other => return Err(format!("unsnag does not know {other}:// URLs")),
        };
        let path = url.path().trim_matches('/').to_owned();
        let mut bucket = BucketUrl { name, namespace, path, region: None, profile: None };
        for (name, value) in url.query_pairs() {
            match &*name {
                _ if url.scheme() == "gs" => return Err("a gs:// URL takes no parameters".to_owned()),
                "region" => bucket.region = Some(value.into_owned()),
                "profile" => bucket.profile = Some(value.into_owned()),
                _ => return Err("the only parameters that it takes are `region` and `profile`".to_owned()),
            }
        }
        Ok(Self { provider, bucket })
    }
}
