//! OCI's HTTP signatures, checked against the bytes that were sent.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;

use crate::oci::error::{Error, Result};
use crate::time;
use crate::wire::Request;

const CLOCK_TOLERANCE: Duration = Duration::from_mins(5);
const BODY_HEADERS: [&str; 3] = ["content-length", "content-type", "x-content-sha256"];

pub(super) struct Signature<'a> {
    pub key_id: &'a str,
    headers: Vec<&'a str>,
    bytes: Vec<u8>,
}

impl<'a> Signature<'a> {
    pub(super) fn of(request: &'a Request) -> Result<Self> {
        let parameters = (request.header("authorization").and_then(|value| value.strip_prefix("Signature ")))
            .ok_or_else(|| Error::not_authenticated("there is no signature"))?;
        let parameter = |name: &str| {
            (parameters.split(',').find_map(|it| it.trim().strip_prefix(name)?.strip_prefix("=\"")?.strip_suffix('"')))
                .ok_or_else(|| Error::not_authenticated(&format!("the signature has no {name}")))
        };
        ensure(parameter("algorithm")? == "rsa-sha256", "the algorithm is not rsa-sha256")?;
        ensure(parameter("version").ok().is_none_or(|version| version == "1"), "the version is not 1")?;
        let bytes = BASE64_STANDARD.decode(parameter("signature")?);
        Ok(Self {
            key_id: parameter("keyId")?,
            headers: parameter("headers")?.split(' ').collect(),
            bytes: bytes.map_err(|_| Error::not_authenticated("the signature is not base64"))?,
        })
    }

    pub(super) fn require_signed(&self, name: &str) -> Result<()> {
        ensure(self.headers.contains(&name), &format!("{name} is not signed"))
    }

    /// Checks all but that `host` is signed, which the token exchange does not ask for.
    pub(super) fn verify(&self, request: &Request, public_key: &[u8], now: Timestamp) -> Result<()> {
        let date_header = if request.header("x-date").is_some() { "x-date" } else { "date" };
        self.require_signed(date_header)?;
        self.require_signed("(request-target)")?;
        let date = request.header(date_header).and_then(|date| httpdate::parse_http_date(date).ok()?.try_into().ok());
        let is_fresh = date.is_some_and(|date| time::is_fresh(date, now, CLOCK_TOLERANCE));
        ensure(is_fresh, "the date is not within five minutes of the server's clock")?;
        // PutObject need not sign its body, and Oracle's SDKs do not.
        let is_unsigned_object =
            request.method == "PUT" && request.path.starts_with("/n/") && !self.headers.contains(&"x-content-sha256");
        if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") && !is_unsigned_object {
            BODY_HEADERS.iter().try_for_each(|name| self.require_signed(name))?;
            let hash = BASE64_STANDARD.encode(digest(&SHA256, &request.body));
            ensure(request.header("x-content-sha256") == Some(&hash), "x-content-sha256 is not the body's hash")?;
        }
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key);
        ensure(
            key.verify(self.signing_string(request)?.as_bytes(), &self.bytes).is_ok(),
            "the signature does not match",
        )
    }

    fn signing_string(&self, request: &Request) -> Result<String> {
        let line = |name: &&str| match *name {
            "(request-target)" => Ok(format!("{name}: {} {}", request.method.to_lowercase(), request.target)),
            _ => (request.header(name).map(|value| format!("{name}: {value}")))
                .ok_or_else(|| Error::not_authenticated(&format!("{name} is signed but was not sent"))),
        };
        Ok(self.headers.iter().map(line).collect::<Result<Vec<_>>>()?.join("\n"))
    }
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::not_authenticated(otherwise)) }
}
