//! Who the caller is, and keys for another role.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Aws;
use super::api::Api;
use super::auth::{Caller, SESSION_KEY_PREFIX, Session};
use super::dispatch::unknown_action;
use super::error::Result;
use crate::json::Fields;
use crate::time;

const ASSUME_ROLE: &str = "RoleArn! RoleSessionName! DurationSeconds ExternalId Policy PolicyArns SourceIdentity Tags";

impl Aws {
    pub(super) fn serve_sts(&mut self, caller: &Caller, action: &str, input: &Value) -> Result {
        match action {
            "GetCallerIdentity" => Ok(json!({"Account": caller.account, "Arn": caller.arn(), "UserId": caller.id()})),
            "AssumeRole" => self.assume_role(caller, input),
            _ => Err(unknown_action(Api::Sts, action)),
        }
    }

    fn assume_role(&mut self, caller: &Caller, input: &Value) -> Result {
        Api::Sts.check(ASSUME_ROLE, input)?;
        let (arn, name) = (input.text("RoleArn"), input.text("RoleSessionName"));
        let (account, path) = (arn.strip_prefix("arn:aws:iam::").and_then(|rest| rest.split_once(":role/")))
            .filter(|(account, _)| account.len() == 12)
            .ok_or_else(|| Api::Sts.invalid(format!("{arn} is invalid")))?;
        if !(2..=64).contains(&name.len()) || !name.chars().all(|it| it.is_alphanumeric() || "_+=,.@-".contains(it)) {
            return Err(Api::Sts.invalid("The RoleSessionName is invalid"));
        }
        // The caller is always a role, and a role that assumes another gets an hour at most.
        let seconds @ 900..=3_600 = input["DurationSeconds"].as_i64().unwrap_or(3_600) else {
            return Err(Api::Sts.invalid("The requested DurationSeconds is out of range for role chaining"));
        };
        let wanted = &self.roles[arn]["ExternalId"];
        if self.roles.is_object() && self.roles[arn].is_null() || !wanted.is_null() && *wanted != input["ExternalId"] {
            return Err(Api::Sts.denied(&caller.arn(), &format!("AssumeRole on resource: {arn}")));
        }

        let number = self.sessions.len();
        let key = format!("{SESSION_KEY_PREFIX}{account}{number:04}");
        let lifetime = Duration::from_secs(seconds.unsigned_abs());
        let session = Session {
            caller: Caller::new(account, path.rsplit('/').next().unwrap_or(path), name),
            secret: format!("EXAMPLE-SECRET-AWS-KEY-{number}"),
            token: format!("EXAMPLE-SECRET-AWS-SESSION+/{number}="),
            expires: time::after(self.now, lifetime),
        };
        // The vendors' libraries compare this with the system's clock, whatever the simulator's says.
        let expiration = time::after(self.now.max(Timestamp::now()), lifetime);
        let reply = json!({
            "AssumedRoleUser": {"Arn": session.caller.arn(), "AssumedRoleId": session.caller.id()},
            "Credentials": {"AccessKeyId": key, "SecretAccessKey": session.secret, "SessionToken": session.token,
                            "Expiration": format!("{expiration:.0}")},
        });
        self.sessions.insert(key, session);
        Ok(reply)
    }
}
