//! A `[[scope]]` of `unsnag.toml`.

use serde::Deserialize;
use unsnag_core::Mode;
#[cfg(feature = "oci")]
use unsnag_oci::SignIn;

use super::{Rules, any_case};
use crate::site::Place;

#[derive(Clone, Deserialize)]
#[serde(try_from = "ScopeTable")]
pub(crate) struct ScopeSettings {
    pub place: Place,
    pub profile: Option<String>,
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
    #[cfg(feature = "oci")]
    #[serde(deserialize_with = "any_case")]
    auth: Option<SignIn>,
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
        let profile = table.profile.clone();
        let place = match (&table.oci, &table.gcp, &table.aws) {
            (_, None, _) if !table.service_projects.is_empty() => Err("`service_projects` is for a `gcp` scope")?,
            (_, _, None) if table.role.is_some() => Err("`role` is for an `aws` scope")?,
            _ if table.external_id.is_some() && table.role.is_none() => Err("`external_id` goes with `role`")?,
            (None, Some(_), None) if !table.regions.is_empty() || table.profile.is_some() => {
                Err("`regions` and `profile` are for an `oci` scope; a project is read in all regions")?
            }
            (None, None, Some(_)) if !table.regions.is_empty() => {
                Err("`regions` is for an `oci` scope; give each AWS region a [[scope]] of its own")?
            }
            #[cfg(feature = "oci")]
            (Some(root), None, None) => {
                Place::Oci(crate::oci::Tree::new(root, table.regions, table.profile, table.auth)?)
            }
            #[cfg(not(feature = "oci"))]
            (Some(_), None, None) => Err(crate::site::not_built("oci"))?,
            #[cfg(feature = "gcp")]
            (None, Some(project), None) => Place::Gcp(crate::gcp::Project::new(project, &table.service_projects)?),
            #[cfg(not(feature = "gcp"))]
            (None, Some(_), None) => Err(crate::site::not_built("gcp"))?,
            #[cfg(feature = "aws")]
            (None, None, Some(region)) => {
                Place::Aws(crate::aws::configured(region, table.profile, table.role, table.external_id)?)
            }
            #[cfg(not(feature = "aws"))]
            (None, None, Some(_)) => Err(crate::site::not_built("aws"))?,
            _ => Err(
                "a scope needs either `oci = \"COMPARTMENT_OR_TENANCY_OCID\"`, `gcp = \"PROJECT\"` or `aws = \"REGION\"`",
            )?,
        };
        Ok(Self {
            place,
            profile,
            mode: table.mode,
            rules: table.rules,
            terraform: table.terraform,
            channels: table.channels,
        })
    }
}

impl ScopeSettings {
    pub(crate) fn of(place: Place) -> Self {
        Self { place, profile: None, mode: None, rules: Rules::default(), terraform: Vec::new(), channels: None }
    }
}
