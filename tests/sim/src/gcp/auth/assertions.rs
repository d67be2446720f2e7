//! What a client signs to say who it is: a service account's JWT, or a request to AWS.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::Value;

use super::{LIFETIME, PRODUCT, SCOPE_PREFIX};
use crate::gcp::Gcp;
use crate::json::Fields;
use crate::oci::KEY;
use crate::wire::percent_decode;
use crate::{s3, time};

pub(super) const ACCESS_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:access_token";
pub(super) const AWS_TOKEN_TYPE: &str = "urn:ietf:params:aws:token-type:aws4_request";
const AUDIENCE_HEADER: &str = "x-goog-cloud-target-resource";

impl Gcp {
    pub(super) fn audience(&self) -> String {
        let number = self.project_number(&self.setup.project);
        format!("//iam.googleapis.com/projects/{number}/locations/global/workloadIdentityPools/unsnag/providers/aws")
    }

    pub(super) fn is_signed_by_key(&self, jwt: &str) -> bool {
        verified_claims(jwt).is_some_and(|claims| {
            let issued = claims["iat"].as_i64().and_then(|second| Timestamp::from_second(second).ok());
            claims["iss"] == self.account(PRODUCT)
                && (claims.text("scope").contains(SCOPE_PREFIX) || claims["aud"].is_string())
                && issued.is_some_and(|issued| time::is_fresh(issued, self.now, LIFETIME))
        })
    }

    pub(super) fn check_exchange(&self, form: &Value, session_secret: Option<&str>) -> Result<(), &'static str> {
        if form["audience"] != self.audience() {
            return Err("The audience names no workload identity provider.");
        }
        if form["subject_token_type"] != AWS_TOKEN_TYPE || form["requested_token_type"] != ACCESS_TOKEN_TYPE {
            return Err("The token type is not supported.");
        }
        if !form.text("scope").contains(SCOPE_PREFIX) {
            return Err("Scope(s) must be provided.");
        }
        // Some clients encode a space as a plus.
        let text = percent_decode(&form.text("subject_token").replace('+', " "));
        let request = serde_json::from_str(&text).map_err(|_| "The subject token is not an encoded request.")?;
        self.check_aws_request(&request, session_secret)
            .ok_or("The AWS request is not a validly signed GetCallerIdentity.")
    }

    fn check_aws_request(&self, request: &Value, session_secret: Option<&str>) -> Option<()> {
        let headers =
            request.items("headers").iter().map(|header| (header.text("key").to_lowercase(), header.text("value")));
        let headers: BTreeMap<_, _> = headers.collect();
        let fields = headers.get("authorization")?.strip_prefix("AWS4-HMAC-SHA256 ")?;
        let field = |name| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
        let (key_id, scope) = field("Credential=")?.split_once('/')?;
        let (signed, date) = (field("SignedHeaders=")?, *headers.get("x-amz-date")?);
        let lines = signed.split(';').map(|name| Some(format!("{name}:{}\n", headers.get(name)?)));
        let lines: String = lines.collect::<Option<_>>()?;
        let query = request.text("url").split_once('?')?.1;
        let canonical = format!("{}\n/\n{query}\n{lines}\n{signed}\n{}", request.text("method"), s3::sha256(b""));
        let secret = session_secret.or((key_id == s3::ACCESS_KEY_ID).then_some(s3::SECRET_ACCESS_KEY))?;
        let is_valid = scope.ends_with("/sts/aws4_request")
            && query.contains("Action=GetCallerIdentity")
            && *headers.get(AUDIENCE_HEADER)? == self.audience()
            && time::is_fresh(date.parse().ok()?, self.now, Duration::from_mins(15))
            && field("Signature=")? == s3::sign_with(secret, date, scope, &canonical);
        is_valid.then_some(())
    }
}

/// Whether it is a key's self-signed token, whose scopes leave this one out.
pub(super) fn lacks_scope(jwt: &str, scope: &str) -> bool {
    verified_claims(jwt).is_some_and(|claims| !claims.text("scope").split(' ').any(|it| it == scope))
}

fn verified_claims(jwt: &str) -> Option<Value> {
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let claims = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &KEY.public_der);
    key.verify(signed.as_bytes(), &decode(signature)?).ok().map(|()| claims)
}
