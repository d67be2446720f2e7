//! AWS Signature Version 4.

use std::time::Duration;

use aws_lc_rs::{digest, hmac};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Error;
use crate::time;
use crate::wire::Request;

pub(crate) const ACCESS_KEY_ID: &str = "UNSNAGSIMACCESSKEYID";
pub(crate) const SECRET_ACCESS_KEY: &str = "EXAMPLE-SECRET-AWS-KEY-NEVER-LOG";
pub(crate) const REGION: &str = "us-east-1";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn is_signed_for(service: &str, request: &Request, now: Timestamp) -> bool {
    verify(service, request, now).is_ok()
}

pub(super) fn verify(service: &str, request: &Request, now: Timestamp) -> Result<(), Error> {
    let denied = || Error::new(403, "AccessDenied", "Access Denied");
    let fields =
        request.header("authorization").and_then(|it| it.strip_prefix("AWS4-HMAC-SHA256 ")).ok_or_else(denied)?;
    let field = |name| fields.split(',').find_map(|field| field.trim().strip_prefix(name)).ok_or_else(denied);
    let (key_id, scope) = field("Credential=")?.split_once('/').ok_or_else(denied)?;
    let secret = request.session_secret.as_deref().or((key_id == ACCESS_KEY_ID).then_some(SECRET_ACCESS_KEY));
    let secret =
        secret.ok_or(Error::new(403, "InvalidAccessKeyId", "The AWS Access Key Id you provided does not exist."))?;

    let date = request.header("x-amz-date").ok_or_else(denied)?;
    if !time::is_fresh(date.parse().map_err(|_| denied())?, now, Duration::from_mins(15)) {
        return Err(Error::new(403, "RequestTimeTooSkewed", "The request time is too far from the current time."));
    }
    if scope != format!("{}/{REGION}/{service}/aws4_request", date.get(..8).unwrap_or_default()) {
        return Err(Error::new(
            400,
            "AuthorizationHeaderMalformed",
            "The credential's date, region or service is wrong.",
        ));
    }
    let body_hash = request.header("x-amz-content-sha256").ok_or_else(denied)?;
    if body_hash != "UNSIGNED-PAYLOAD" && body_hash != sha256(&request.body) {
        return Err(Error::new(400, "XAmzContentSHA256Mismatch", "The body's hash does not match the header."));
    }

    let canonical = canonical_request(request, field("SignedHeaders=")?, body_hash);
    if sign_with(secret, date, scope, &canonical) != field("Signature=")? {
        return Err(Error::new(403, "SignatureDoesNotMatch", "The request signature does not match."));
    }
    Ok(())
}

#[cfg(test)]
pub(crate) fn sign(date: &str, scope: &str, canonical: &str) -> String {
    sign_with(SECRET_ACCESS_KEY, date, scope, canonical)
}

pub(crate) fn sign_with(secret: &str, date: &str, scope: &str, canonical: &str) -> String {
    let text = format!("AWS4-HMAC-SHA256\n{date}\n{scope}\n{}", sha256(canonical.as_bytes()));
    let signature = scope.split('/').chain([text.as_str()]).fold(format!("AWS4{secret}").into_bytes(), |key, part| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
    });
    hex::encode(signature)
}

pub(crate) fn canonical_request(request: &Request, signed_headers: &str, body_hash: &str) -> String {
    let encode = |text| utf8_percent_encode(text, RESERVED).to_string();
    let mut parameters: Vec<_> = request.parameters.iter().map(|(key, value)| (encode(key), encode(value))).collect();
    parameters.sort();
    let query = parameters.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("&");
    let headers: String = signed_headers
        .split(';')
        .map(|name| {
            let words: Vec<_> = request.header(name).unwrap_or_default().split_whitespace().collect();
            format!("{name}:{}\n", words.join(" "))
        })
        .collect();
    let path = request.target.split('?').next().unwrap_or_default();
    format!("{}\n{path}\n{query}\n{headers}\n{signed_headers}\n{body_hash}", request.method)
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}
