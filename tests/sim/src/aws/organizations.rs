//! The organisation's accounts, and the regions that each has enabled.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::api::Api;
use super::dispatch::unknown_action;
use super::error::{Error, Result};
use super::paging::Style;
use super::region::Place;
use super::{AWS_ACCOUNT, AWS_REGION, Aws};
use crate::json::{Fields, without};

const PAGES: Style = Style {
    size: "MaxResults",
    sizes: 1..=20,
    default_size: Some(20),
    token: "NextToken",
    next_token: "NextToken",
    bad_size: "InvalidInputException",
    bad_token: "InvalidInputException",
};

impl Aws {
    /// What holds something is a member, and has that region enabled.
    pub(super) fn enrol(&mut self, Place { account, region }: &Place) {
        let known = self.accounts.iter().position(|it| it["Id"] == *account);
        let at = known.unwrap_or(self.accounts.len());
        self.accounts.extend(known.is_none().then(|| json!({"Id": account})));
        let mut regions = self.accounts[at].items("regions").to_vec();
        if !regions.iter().any(|it| it == region) {
            regions.push(region.as_str().into());
            self.accounts[at]["regions"] = regions.into();
        }
    }

    pub(super) fn enabled_regions(&self, account: &str) -> Value {
        let listed = self.accounts.iter().filter(|it| it["Id"] == account).flat_map(|it| it.texts("regions"));
        let names = BTreeSet::from_iter(listed.chain([AWS_REGION]));
        let show = |name| json!({"RegionName": name, "OptInStatus": "opt-in-not-required"});
        json!({"Regions": Value::from_iter(names.into_iter().map(show))})
    }

    /// The product's own account is the management account.
    pub(super) fn serve_organizations(&mut self, place: &Place, action: &str, input: &Value) -> Result {
        if place.region != "us-east-1" {
            return Err(Error::new("InvalidSignatureException", "Credential should be scoped to a valid region."));
        } else if place.account != AWS_ACCOUNT {
            return Err(Api::Organizations.denied(&place.account, action));
        }
        let show = |account: &Value| {
            let mut shown = without(account.clone(), &["regions"]);
            shown["State"] = account["State"].as_str().unwrap_or("ACTIVE").into();
            shown
        };
        match action {
            "ListAccounts" => {
                Api::Organizations.check("MaxResults NextToken", input)?;
                let all = self.accounts.iter().map(show).collect();
                Ok(self.region(place).page(&PAGES, "Accounts", input)?.fill_in_order(all))
            }
            "DescribeAccount" => {
                Api::Organizations.check("AccountId!", input)?;
                let account = self.accounts.iter().find(|it| it["Id"] == input["AccountId"]);
                let missing = || Error::new("AccountNotFoundException", "You specified an account that doesn't exist.");
                Ok(json!({"Account": show(account.ok_or_else(missing)?)}))
            }
            _ => Err(unknown_action(Api::Organizations, action)),
        }
    }
}
