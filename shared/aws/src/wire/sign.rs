//! Signature Version 4.

use std::time::{Duration, SystemTime};

use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use http::Request;
use unsnag_aws_auth::Credentials;
use unsnag_cloud::{CloudError, ErrorKind, describe_error};

use super::Api;

pub(super) struct Signer<'a> {
    pub region: &'a str,
    pub now: jiff::Timestamp,
}

/// Where the signature goes.
#[derive(Clone, Copy)]
pub(super) enum Carrier {
    Headers,
    /// So that someone else can make the call, for a minute.
    Url,
}

impl Signer<'_> {
    pub(super) fn signed(
        &self,
        api: Api,
        request: http::Result<Request<String>>,
        keys: Credentials,
        carrier: Carrier,
    ) -> Result<Request<String>, CloudError> {
        let attempt = || -> Result<_, Box<dyn std::error::Error>> {
            let mut request = request?;
            let mut settings = SigningSettings::default();
            if let Carrier::Url = carrier {
                settings.signature_location = SignatureLocation::QueryParams;
                settings.expires_in = Some(Duration::from_secs(60));
            }
            let identity = keys.into();
            let signer = SigningParams::builder().identity(&identity).region(api.home(self.region)).name(api.name());
            let signer = signer.time(system_time(self.now)).settings(settings).build()?.into();
            let headers =
                request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
            let body = SignableBody::Bytes(request.body().as_bytes());
            let signable = SignableRequest::new(request.method().as_str(), request.uri().to_string(), headers, body)?;
            sign(signable, &signer)?.into_parts().0.apply_to_request_http1x(&mut request);
            Ok(request)
        };
        attempt().map_err(|error| {
            CloudError::new(
                ErrorKind::Permanent,
                format!("a call could not be signed: {}", describe_error(error.as_ref())),
            )
        })
    }
}

fn system_time(time: jiff::Timestamp) -> SystemTime {
    time.try_into().unwrap_or(SystemTime::UNIX_EPOCH)
}
