//! The arguments of the verbs for Terraform and CI. None needs a scope, since ids give theirs.

use clap::Args;
use jiff::SignedDuration;
use unsnag_app::Request;
use unsnag_cloud::text;

use super::{Scopes, Specs};

pub(super) const EXPLAIN_EXAMPLES: &str = "\
Examples:
  unsnag explain destroy.log
  unsnag explain ocid1.subnet.oc1.iad.aaaa
  terraform destroy -auto-approve 2>&1 | unsnag explain --offline";

pub(super) const PREFLIGHT_EXAMPLES: &str = "\
Example:
  terraform plan -destroy -out plan.bin && terraform show -json plan.bin > plan.json
  unsnag preflight plan.json";

pub(super) const RUN_EXAMPLES: &str = "\
Examples:
  unsnag run -- terraform destroy
  unsnag run -- tofu -chdir=network apply -auto-approve -var-file=dev.tfvars
  unsnag run -- terraform apply plan.bin
  unsnag run -- terragrunt run --all destroy
  unsnag run --aws us-east-1 -- eksctl delete cluster shop --wait
  unsnag run --gcp shop-dev --retries 1 -- make destroy

The exit status is the command's.";

#[derive(Args)]
pub(crate) struct Explain {
    /// A file of pasted output, or a resource's id [default: standard input]
    #[arg(value_name = "FILE|ID")]
    pub source: Option<String>,
    /// Only read the text, and give the usual cause; needs no credentials
    #[arg(long)]
    pub offline: bool,
    #[command(flatten)]
    pub located: Located,
    #[command(flatten)]
    pub specs: Specs,
}

#[derive(Args)]
pub(crate) struct Preflight {
    /// The output of `terraform show -json PLAN`
    #[arg(value_name = "PLAN.json")]
    pub plan: String,
    /// Take the plan as confirmed, and clear the way for it without asking
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    pub located: Located,
}

#[derive(Args)]
pub(crate) struct Run {
    /// How often to try again after a refusal has been cleared [default: 3 with a plan, and 0 without]
    #[arg(long, value_name = "TIMES", value_parser = clap::value_parser!(u8).range(..=10))]
    pub retries: Option<u8>,
    /// How long to wait for a holder, a cluster or a leftover that time alone will move
    #[arg(long, value_name = "PERIOD", value_parser = text::period, default_value = "10m")]
    pub timeout: SignedDuration,
    #[command(flatten)]
    pub located: Located,
    /// Any command. Terraform, OpenTofu and Terragrunt get a plan and a confirmation first
    #[arg(value_name = "COMMAND", last = true, required = true, help_heading = None)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Wait {
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// When to give up, and show what still holds them
    #[arg(long, value_name = "PERIOD", value_parser = text::period, default_value = "10m")]
    pub timeout: SignedDuration,
    #[command(flatten)]
    pub scopes: Scopes,
}

#[derive(Args)]
pub(crate) struct Located {
    /// Vouch that this cluster is gone
    #[arg(long, value_name = "CLUSTER")]
    gone: Vec<String>,
    /// How long the controller gets after a Service goes; 0s also waives the 5-minute minimum age
    /// [default: 10m, and 60s under run]
    #[arg(long, value_name = "PERIOD", value_parser = text::period)]
    grace: Option<SignedDuration>,
    #[command(flatten)]
    scopes: Scopes,
}

impl Located {
    pub(crate) fn request(self, specs: Specs) -> Request {
        Request { gone: self.gone, grace: self.grace, ..super::request(self.scopes, specs) }
    }
}
