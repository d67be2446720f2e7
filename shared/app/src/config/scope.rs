//! A `[[scope]]` of `unsnag.toml`.

use serde::Deserialize;
use unsnag_core::Mode;
use unsnag_provider::{ALL_REGIONS, ScopeOptions, ScopeSpec};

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
    /// The root of the scope that discovered it.
    pub found_by: Option<String>,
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
    aws_organization: bool,
    exclude: Vec<String>,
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

    fn try_from(mut table: ScopeTable) -> Result<Self, String> {
        if table.aws_organization {
            table.aws.get_or_insert_with(|| ALL_REGIONS.to_owned());
        }
        let (cloud, root) = match (&table.oci, &table.gcp, &table.aws) {
            (_, None, _) if !table.service_projects.is_empty() => Err("`service_projects` is for a `gcp` scope")?,
            (_, _, None) if table.role.is_some() => Err("`role` is for an `aws` scope")?,
            _ if table.external_id.is_some() && table.role.is_none() && !table.aws_organization => {
                Err("`external_id` goes with `role`")?
            }
            (None, Some(_), None) if !table.regions.is_empty() || table.profile.is_some() => {
                Err("`regions` and `profile` are for an `oci` scope; a project is read in all regions")?
            }
            (None, None, Some(_)) if !table.regions.is_empty() => Err(
                "`regions` is for an `oci` scope; write aws = \"all\", or give each AWS region a [[scope]] of its own",
            )?,
            (Some(root), None, None) => ("oci", root),
            (None, Some(root), None) => ("gcp", root),
            (None, None, Some(root)) => ("aws", root),
            _ => Err(
                "a scope needs either `oci = \"COMPARTMENT_OR_TENANCY_OCID\"`, `gcp = \"PROJECT\"` or `aws = \"REGION\"`",
            )?,
        };
        let ScopeTable {
            regions,
            profile,
            auth,
            service_projects,
            role,
            external_id,
            aws_organization: organization,
            exclude,
            ..
        } = table;
        let excludes = !exclude.is_empty();
        let options = ScopeOptions {
            regions,
            profile,
            auth,
            service_projects,
            role,
            external_id,
            organization,
            exclude,
            found_in: None,
        };
        let provider = providers::named(cloud)?;
        let spec = provider.scope(root, &options)?;
        // A flag that names one of its regions does not make that any less new.
        let found_by = provider.needs_discovery(&spec).then(|| spec.root.clone());
        if excludes && found_by.is_none() {
            return Err(
                "`exclude` is for a scope that discovers others: all regions, an organisation or a folder".to_owned()
            );
        }
        Ok(Self {
            spec,
            mode: table.mode,
            rules: table.rules,
            terraform: table.terraform,
            channels: table.channels,
            found_by,
        })
    }
}

impl ScopeSettings {
    pub(crate) fn of(spec: ScopeSpec) -> Self {
        Self { spec, mode: None, rules: Rules::default(), terraform: Vec::new(), channels: None, found_by: None }
    }

    pub(crate) fn needs_discovery(&self) -> bool {
        providers::named(self.spec.cloud).is_ok_and(|provider| provider.needs_discovery(&self.spec))
    }
}
