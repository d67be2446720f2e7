//! Button presses. The signature shows that Slack sent one; whether that person may approve is decided later.

use aws_lc_rs::hmac;
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::{Environment, Platform};

use crate::Letter;
use crate::web::{self, Refusal};

const SIGNING_SECRET: &str = "UNSNAG_SLACK_SIGNING_SECRET";
const REPLAY_WINDOW: SignedDuration = SignedDuration::from_mins(5);

/// What a request's headers say of it, before its body has borne them out.
pub(super) struct Claim<'a> {
    key: hmac::Key,
    timestamp: &'a str,
    at: Timestamp,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Interaction {
    BlockActions {
        user: User,
        /// An app that is installed for a whole organisation may get none.
        team: Option<Named>,
        actions: Vec<Action>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct User {
    id: String,
    team_id: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

#[derive(Deserialize)]
struct Action {
    action_id: String,
    /// A button that is only a link has none.
    value: Option<String>,
}

impl<'a> Claim<'a> {
    pub(super) fn of(platform: &Platform, headers: &'a HeaderMap) -> Result<Self, Refusal> {
        let key = key(&platform.environment).ok_or_else(Refusal::not_found)?;
        let read = || {
            let timestamp = web::header(headers, "x-slack-request-timestamp")?;
            let signature = hex::decode(web::header(headers, "x-slack-signature")?.strip_prefix("v0=")?).ok()?;
            Some(Self { key, timestamp, at: Timestamp::from_second(timestamp.parse().ok()?).ok()?, signature })
        };
        let claim = read().ok_or_else(|| Refusal::unauthenticated("Slack's signature or timestamp is missing"))?;
        if platform.clock.now().duration_since(claim.at).abs() > REPLAY_WINDOW {
            return Err(Refusal::unauthenticated("the timestamp is more than five minutes off"));
        }
        Ok(claim)
    }

    pub(super) fn presses(&self, body: &[u8]) -> Result<Vec<Letter>, Refusal> {
        let signed = [format!("v0:{}:", self.timestamp).as_bytes(), body].concat();
        hmac::verify(&self.key, &signed, &self.signature)
            .map_err(|_| Refusal::unauthenticated("the signature does not match"))?;
        // Slack's check of the certificate has no payload.
        let Some((_, payload)) = url::form_urlencoded::parse(body).find(|(name, _)| name == "payload") else {
            return Ok(Vec::new());
        };
        let lacking = || Refusal::new(StatusCode::BAD_REQUEST, "the payload lacks a user, a team or actions");
        let interaction = serde_json::from_str(&payload).map_err(|_| lacking())?;
        let Interaction::BlockActions { user, team, actions } = interaction else { return Ok(Vec::new()) };
        let team = team.map(|team| team.id).or(user.team_id).ok_or_else(lacking)?;
        let press = |Action { action_id, value }| {
            let press = json!({"user": user.id, "team": team, "action": action_id, "value": value?, "at": self.at});
            Some(Letter::new(&json!({"slack_press": press})))
        };
        Ok(actions.into_iter().filter_map(press).collect())
    }
}

fn key(environment: &Environment) -> Option<hmac::Key> {
    Some(hmac::Key::new(hmac::HMAC_SHA256, environment.get(SIGNING_SECRET)?.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_press_without_a_team_has_its_users() {
        let payload = json!({"type": "block_actions", "team": null, "user": {"id": "U1", "team_id": "T1"}, "actions": [{"action_id": "a", "value": "v"}]});
        let body =
            url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &payload.to_string()).finish();
        let key = hmac::Key::new(hmac::HMAC_SHA256, b"secret");
        let signature = hmac::sign(&key, format!("v0:1:{body}").as_bytes()).as_ref().to_vec();
        let letters =
            Claim { key, timestamp: "1", at: Timestamp::UNIX_EPOCH, signature }.presses(body.as_bytes()).ok().unwrap();
        assert!(letters[0].body.contains(r#""team":"T1""#));
    }

    /// The signature comes from running Slack's Python SDK.
    #[test]
    fn the_vendors_signature_verifies() {
        let claim = Claim {
            key: hmac::Key::new(hmac::HMAC_SHA256, b"example-signing-secret"),
            timestamp: "1773134047",
            at: Timestamp::UNIX_EPOCH,
            signature: hex::decode("d011fe6b648bd71d1377551066abe646d1c0ad431f5f94ce768d353dbab5f5d7").unwrap(),
        };
        let status = |body: &str| claim.presses(body.as_bytes()).err().unwrap().status;
        // It passes the signature, and then lacks a user.
        assert_eq!(status("payload=%7B%22type%22%3A%22block_actions%22%7D"), StatusCode::BAD_REQUEST);
        assert_eq!(status("payload=%7b%22type%22%3A%22block_actions%22%7D"), StatusCode::UNAUTHORIZED);
    }
}
