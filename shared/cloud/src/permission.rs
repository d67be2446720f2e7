//! The rights that a call needs. `infra/permissions.csv` and the deployments' policies are made from these.

use std::borrow::Cow;

use unsnag_core::Rule;

/// From the least that a deployment is granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Report,
    Fix,
    /// Granted only where the rule is to be used.
    Under(Rule),
    /// For finding scopes: regions, accounts and projects.
    Discovery,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Permission {
    pub tier: Tier,
    /// A pattern of the method and the path, in which `*` is one segment.
    pub call: Cow<'static, str>,
    /// In the cloud's own words, with `;` between them.
    pub grants: Cow<'static, str>,
    /// A policy gives it only on what has one of these tags.
    pub tags: &'static [&'static str],
}

impl Permission {
    pub const fn new(tier: Tier, call: &'static str, grants: &'static str) -> Self {
        Self { tier, call: Cow::Borrowed(call), grants: Cow::Borrowed(grants), tags: &[] }
    }

    pub const fn report(call: &'static str, grants: &'static str) -> Self {
        Self::new(Tier::Report, call, grants)
    }

    pub const fn fix(call: &'static str, grants: &'static str) -> Self {
        Self::new(Tier::Fix, call, grants)
    }
}
