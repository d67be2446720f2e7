//! A `[[scope]]` of `unsnag.toml`.

use serde::Deserialize;
use unsnag_core::Mode;
use unsnag_provider::{ScopeOptions, ScopeSpec};

use super::values::{Rules, any_case};
use crate::providers;

#[derive(Clone, Deserialize)]
#[serde(try_from = "ScopeTable")]
pub(crate) struct ScopeSettings {
    pub spec: ScopeSpec,
    pub mode: Option<Mode>,
    pub rules: Rules,
    pub terraform: Vec<String>,
    pub channels: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct ScopeTable {
    oci: Option<String>,
    regions: Vec<String>,
    profile: Option<String>,
    auth: Option<String>,
    gcp: Option<String>,
    service_projects: Vec<String>,
    aws: Option<String>,
    role: Option<String>,
    external_id: Option<String>,
    #[serde(deserialize_with = "any_case")]
    mode: Option<Mode>,
    rules: Rules,
    terraform: Vec<String>,
    channels: Option<Vec<String>>,
}

impl TryFrom<ScopeTable> for ScopeSettings {
    type Error = String;

    fn try_from(table: ScopeTable) -> Result<Self, String> {
        let (cloud, root) = match (&table.oci, &table.gcp, &table.aws) {
            (_, None, _) if !table.service_projects.is_empty() => Err("`service_projects` is for a `gcp` scope")?,
            (_, _, None) if table.role.is_some() => Err("`role` is for an `aws` scope")?,
            _ if table.external_id.is_some() && table.role.is_none() => Err("`external_id` goes with `role`")?,
            (None, Some(_), None) if !table.regions.is_empty() || table.profile.is_some() => {
                Err("`regions` and `profile` are for an `oci` scope; a project is read in all regions")?
            }
            (None, None, Some(_)) if !table.regions.is_empty() => {
                Err("`regions` is for an `oci` scope; give each AWS region a [[scope]] of its own")?
            }
            (Some(root), None, None) => ("oci", root),
            (None, Some(root), None) => ("gcp", root),
            (None, None, Some(root)) => ("aws", root),
            _ => Err(
                "a scope needs either `oci = \"COMPARTMENT_OR_TENANCY_OCID\"`, `gcp = \"PROJECT\"` or `aws = \"REGION\"`",
            )?,
        };
        let ScopeTable { regions, profile, auth, service_projects, role, external_id, .. } = table;
        let options = ScopeOptions { regions, profile, auth, service_projects, role, external_id };
        let spec = providers::named(cloud)?.scope(root, &options)?;
        Ok(Self { spec, mode: table.mode, rules: table.rules, terraform: table.terraform, channels: table.channels })
    }
}

impl ScopeSettings {
    pub(crate) fn of(spec: ScopeSpec) -> Self {
        Self { spec, mode: None, rules: Rules::default(), terraform: Vec::new(), channels: None }
    }
}
