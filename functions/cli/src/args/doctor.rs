//! The arguments of `doctor`.

use clap::Args;

use super::Scopes;

pub(super) const EXAMPLES: &str = "Example:\n  unsnag doctor --gcp shop-dev";

#[derive(Args)]
pub(crate) struct Doctor {
    #[command(flatten)]
    pub scopes: Scopes,
}
