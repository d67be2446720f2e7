//! The arguments of `doctor`.

use std::path::PathBuf;

use clap::Args;

use super::Scopes;

pub(super) const EXAMPLES: &str = "\
Examples:
  unsnag doctor --gcp shop-dev
  unsnag doctor --live                      Also check what unsnag assumes of the clouds";

#[derive(Args)]
pub(crate) struct Doctor {
    /// Also check, with reads only, what unsnag assumes of the clouds, and write a report that can be shared
    #[arg(long)]
    pub live: bool,
    /// Where --live writes that report
    #[arg(long, value_name = "FILE", requires = "live", default_value = "unsnag-live.md")]
    pub report: PathBuf,
    #[command(flatten)]
    pub scopes: Scopes,
}
