//! Who signed a request, or a token for a cluster's API server.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hyper::HeaderMap;
use hyper::header::{HOST, HeaderName};
use jiff::Timestamp;

use super::api::Api;
use super::error::{Error, Result};
use super::region::Place;
use super::{AWS_ACCOUNT, Aws};
use crate::json::Fields;
use crate::s3::{ACCESS_KEY_ID, SECRET_ACCESS_KEY};
use crate::wire::Request;
use crate::{s3, time};

const FRESHNESS: Duration = Duration::from_mins(15);
const CLUSTER_HEADER: &str = "x-k8s-aws-id";
/// An issued key goes on with its account.
pub(super) const SESSION_KEY_PREFIX: &str = "ASIA";

#[derive(Clone)]
pub(super) struct Caller {
    pub account: String,
    pub role: String,
    pub session: String,
}

impl Caller {
    pub(super) fn new(account: &str, role: &str, session: &str) -> Self {
        Self { account: account.into(), role: role.into(), session: session.into() }
    }

    fn product() -> Self {
        Self::new(AWS_ACCOUNT, "unsnag", "sim")
    }

    pub(super) fn pipeline(account: &str) -> Self {
        Self::new(account, "infra-pipeline", "destroy")
    }

    pub(super) fn arn(&self) -> String {
        format!("arn:aws:sts::{}:assumed-role/{}/{}", self.account, self.role, self.session)
    }

    pub(super) fn id(&self) -> String {
        format!("AROA{}:{}", super::digits(&self.role, 17).to_uppercase(), self.session)
    }
}

pub(super) struct Session {
    pub caller: Caller,
    pub secret: String,
    pub token: String,
    pub expires: Timestamp,
}

/// What a request says of its own signature, in its headers or in its query.
struct Claim<'a> {
    key: &'a str,
    scope: &'a str,
    date: &'a str,
    headers: &'a str,
    signature: &'a str,
    token: Option<&'a str>,
}

impl<'a> Claim<'a> {
    fn in_headers(request: &'a Request) -> Option<Self> {
        let fields = request.header("authorization")?.strip_prefix("AWS4-HMAC-SHA256 ")?;
        let field = |name| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
        let (key, scope) = field("Credential=")?.split_once('/')?;
        let (date, token) = (request.header("x-amz-date")?, request.header("x-amz-security-token"));
        Some(Self { key, scope, date, headers: field("SignedHeaders=")?, signature: field("Signature=")?, token })
    }

    fn in_query(request: &'a Request, signature: &'a str) -> Option<Self> {
        let (key, scope) = request.parameter("X-Amz-Credential")?.split_once('/')?;
        let (date, headers) = (request.parameter("X-Amz-Date")?, request.parameter("X-Amz-SignedHeaders")?);
        Some(Self { key, scope, date, headers, signature, token: request.parameter("X-Amz-Security-Token") })
    }

    fn region(&self) -> &'a str {
        self.scope.split('/').nth(1).unwrap_or_default()
    }

    fn covers(&self, header: &str) -> bool {
        self.headers.split(';').any(|name| name == header)
    }
}

/// Where a request means to go, whether or not its signature holds.
pub(super) fn claimed_place(request: &Request) -> Option<Place> {
    let claim = Claim::in_headers(request)?;
    let account = claim.key.strip_prefix(SESSION_KEY_PREFIX).and_then(|rest| rest.get(..AWS_ACCOUNT.len()));
    Some(Place { account: account.unwrap_or(AWS_ACCOUNT).into(), region: claim.region().into() })
}

impl Aws {
    pub(super) fn authenticate(&self, api: Api, request: &Request) -> Result<(Caller, Place)> {
        let unsigned = || Error::new("MissingAuthenticationToken", "Request is missing Authentication Token");
        let claim = Claim::in_headers(request).ok_or_else(|| unsigned().with_status(403))?;
        let caller = self.verify(api, &claim, request)?;
        let place = Place { account: caller.account.clone(), region: claim.region().into() };
        Ok((caller, place))
    }

    /// The session whose key and token a request bears, unless it has expired.
    fn session(&self, claim: &Claim) -> Option<&Session> {
        self.sessions.get(claim.key).filter(|session| claim.token == Some(&session.token) && session.expires > self.now)
    }

    /// Google's token exchange has the signed request in its body.
    pub(crate) fn session_secret(&self, request: &Request) -> Option<String> {
        let in_exchange = || {
            let body = str::from_utf8(&request.body).ok().filter(|_| request.path == "/v1/token")?;
            self.sessions.iter().find(|(key, it)| body.contains(*key) && it.expires > self.now).map(|(_, it)| it)
        };
        let session = Claim::in_headers(request).map_or_else(in_exchange, |claim| self.session(&claim));
        Some(session?.secret.clone())
    }

    /// Whose key it bears, whether or not its signature holds.
    pub(super) fn claimed_caller(&self, request: &Request) -> Option<(Caller, Place)> {
        let claim = Claim::in_headers(request)?;
        let caller = if claim.key == ACCESS_KEY_ID { Caller::product() } else { self.session(&claim)?.caller.clone() };
        Some((caller, claimed_place(request)?))
    }

    fn verify(&self, api: Api, claim: &Claim, request: &Request) -> Result<Caller> {
        let refuse = |code, message| match api {
            Api::Ec2 => Error::new("AuthFailure", message).with_status(401),
            _ => Error::new(code, message).with_status(403),
        };
        let (caller, secret) = match self.sessions.get(claim.key) {
            None if claim.key == ACCESS_KEY_ID => (Caller::product(), SECRET_ACCESS_KEY),
            Some(session) if claim.token == Some(&session.token) && session.expires <= self.now => {
                return Err(expired(api));
            }
            Some(session) if claim.token == Some(&session.token) => (session.caller.clone(), session.secret.as_str()),
            _ => return Err(refuse("InvalidClientTokenId", "The security token included in the request is invalid.")),
        };
        let region = request.region.as_deref().unwrap_or(claim.region());
        let scope = format!("{}/{region}/{}/aws4_request", claim.date.get(..8).unwrap_or_default(), api.signing_name());
        let canonical = s3::canonical_request(request, claim.headers, &s3::sha256(&request.body));
        let mistake = if claim.scope != scope || region.split('-').count() < 3 {
            "Credential should be scoped to a valid region and to the correct service."
        } else if !claim.date.parse().is_ok_and(|signed| time::is_fresh(signed, self.now, FRESHNESS)) {
            "Signature expired."
        } else if !claim.covers("host") || s3::sign_with(secret, claim.date, &scope, &canonical) != claim.signature {
            "The request signature we calculated does not match the signature you provided."
        } else {
            return Ok(caller);
        };
        Err(refuse("SignatureDoesNotMatch", mistake))
    }

    /// Whom a token stands for: it is a presigned GetCallerIdentity, whose signature covers the cluster's name.
    pub(crate) fn cluster_user(&self, cluster: &str, token: &str) -> Option<String> {
        let (place, cluster) = self.cluster(cluster)?;
        let url = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token.strip_prefix("k8s-aws-v1.")?).ok()?).ok()?;
        let (host, query) = url.split_once("://")?.1.split_once('/')?;
        let headers = HeaderMap::from_iter([
            (HOST, host.parse().ok()?),
            (HeaderName::from_static(CLUSTER_HEADER), cluster.text("name").parse().ok()?),
        ]);
        let mut request = Request::new("GET", &format!("/{query}"), headers, Default::default());
        let (_, signature) = request.parameters.extract_if(.., |(name, _)| name == "X-Amz-Signature").next()?;
        let claim = Claim::in_query(&request, &signature)?;
        let caller = self.verify(Api::Sts, &claim, &request).ok()?;
        let is_valid = request.parameter("Action") == Some("GetCallerIdentity")
            && request.parameter("X-Amz-Expires")?.parse().is_ok_and(|seconds: u64| seconds <= FRESHNESS.as_secs())
            && claim.covers(CLUSTER_HEADER)
            && caller.account == place.account;
        is_valid.then(|| caller.arn())
    }

    pub(crate) fn expire_tokens(&mut self) {
        self.sessions.values_mut().for_each(|session| session.expires = self.now);
    }
}

fn expired(api: Api) -> Error {
    let message = "The security token included in the request is expired";
    match api {
        Api::Ec2 => Error::new("RequestExpired", "Request has expired."),
        Api::Eks | Api::CloudTrail | Api::Organizations | Api::Tagging => {
            Error::new("ExpiredTokenException", message).with_status(403)
        }
        Api::Elb | Api::Elbv2 | Api::Sts | Api::Iam | Api::Route53 => {
            Error::new("ExpiredToken", message).with_status(403)
        }
    }
}
