//! A scope as the operator writes it, before anyone has signed in.

use unsnag_aws_auth::Role;
use unsnag_provider::ScopeOptions;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AccountRegion {
    /// `REGION`, or `ACCOUNT/REGION`.
    root: String,
    pub profile: Option<String>,
    pub(crate) role: Option<Role>,
}

impl AccountRegion {
    /// `written` is `REGION` or `ACCOUNT/REGION`.
    pub(crate) fn new(written: &str) -> Result<Self, String> {
        let place = Self { root: written.trim().to_ascii_lowercase(), profile: None, role: None };
        if is_region(place.region()) && place.account().is_none_or(is_account) {
            return Ok(place);
        }
        Err(format!(
            "{written:?} is not an AWS region like us-east-1, or an account and one like 111122223333/us-east-1, or `all`"
        ))
    }

    pub(crate) fn of(root: &str, options: &ScopeOptions) -> Result<Self, String> {
        let place = Self { profile: options.profile.clone(), ..Self::new(root)? };
        match &options.role {
            Some(role) => place.assuming(role, options.external_id.clone()),
            None => Ok(place),
        }
    }

    /// The account and region that an ARN names.
    pub(crate) fn of_arn(arn: &str) -> Option<Self> {
        let ["arn", _, _, region, account, _] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else { return None };
        Self::new(&format!("{account}/{region}")).ok()
    }

    /// The same region in the role's account.
    pub(crate) fn assuming(self, role: &str, external_id: Option<String>) -> Result<Self, String> {
        let account = match role.trim().splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, "iam", "", account, name] if is_account(account) && name.starts_with("role/") => account,
            _ => return Err(format!("{role:?} is not a role's ARN like arn:aws:iam::111122223333:role/unsnag")),
        };
        if self.account().is_some_and(|named| named != account) {
            return Err(format!("the role {role} is not in the account of {}", self.root));
        }
        let role = Some(Role { arn: role.trim().to_owned(), external_id });
        Ok(Self { root: format!("{account}/{}", self.region()), role, ..self })
    }

    /// Tells it from the other scopes of one configuration.
    pub(crate) fn root(&self) -> &str {
        &self.root
    }

    pub(crate) fn region(&self) -> &str {
        self.root.split_once('/').map_or(&self.root, |(_, region)| region)
    }

    /// Unset if it is whichever account the credentials are of.
    pub(crate) fn account(&self) -> Option<&str> {
        self.root.split_once('/').map(|(account, _)| account)
    }

    pub(crate) fn role(&self) -> Option<&str> {
        self.role.as_ref().map(|role| role.arn.as_str())
    }
}

pub(crate) fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// It becomes part of host names.
pub(crate) fn is_region(text: &str) -> bool {
    let Some((words, number)) = text.rsplit_once('-') else { return false };
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    words.contains('-')
        && words.split('-').all(is_word)
        && number.bytes().all(|it| it.is_ascii_digit())
        && !number.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_region_can_become_part_of_a_host_name() {
        for good in ["us-east-1", " US-GOV-WEST-1 ", "111122223333/ap-southeast-2"] {
            assert!(AccountRegion::new(good).is_ok(), "{good}");
        }
        for bad in
            ["", "us-east", "us-east-1a", "us-east-1.example.com", "prod/us-east-1", "111122223333", "a/b/us-east-1"]
        {
            assert!(AccountRegion::new(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_role_names_the_account() {
        let role = "arn:aws:iam::444455556666:role/ops/unsnag";
        assert_eq!(
            AccountRegion::new("eu-west-1").unwrap().assuming(role, None).unwrap().root(),
            "444455556666/eu-west-1"
        );
        assert!(AccountRegion::new("111122223333/eu-west-1").unwrap().assuming(role, None).is_err());
    }
}
