//! The command line.

mod doctor;
mod request;
mod terraform;

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use jiff::SignedDuration;
use unsnag_cloud::text;
use unsnag_core::Mode;

pub(crate) use doctor::Doctor;
pub(crate) use request::{Scopes, Specs, What, request};
pub(crate) use terraform::{Explain, Preflight, Run, Wait};

// No line is longer than 80 columns, since a command that is wrapped cannot be pasted.
const AFTER_HELP: &str = "\
Examples:
  unsnag scan --oci $COMPARTMENT     See what is stuck; changes nothing
  unsnag fix --oci $COMPARTMENT      Show the plan, ask, and carry it out
  unsnag scan --gcp shop-dev         See what GKE has left in a project
  unsnag scan --aws us-east-1        See what EKS has left in a region
  unsnag explain destroy.log         See what blocks the deletions that failed
  unsnag run -- terraform destroy    Destroy, and clear the way meanwhile

Exit status:
  0  nothing is left to do in what was read
  1  a failure, or something could not be read
  2  wrong usage
  3  findings remain, also those that only wait";

const SCAN_EXAMPLES: &str = "\
Examples:
  # Two regions
  unsnag scan --oci $COMPARTMENT --region us-ashburn-1 --region eu-zurich-1
  # What holds this subnet?
  unsnag scan --oci $COMPARTMENT --blocked $SUBNET
  # One cluster's old leftovers, with every part
  unsnag scan --gcp $PROJECT --cluster shop --older-than 30d -v
  # A Shared VPC
  unsnag scan --gcp $HOST --service-project $PROJECT
  # With a private cluster's saved list
  unsnag scan --gcp $PROJECT --services shop=shop.json
  # Read once, and plan again offline
  unsnag scan --oci $COMPARTMENT --save inventory.json
  unsnag scan --from inventory.json --gone $CLUSTER";

const FIX_EXAMPLES: &str = "\
Examples:
  # What is orphaned or stuck, and what is still in its grace period
  unsnag fix --oci $COMPARTMENT --yes --wait
  # On your word, old suspects that show no sign of use
  unsnag fix --gcp $PROJECT --suspects --older-than 30d
  # Take a security list off its subnets, then delete it
  unsnag fix --oci $COMPARTMENT --only $LIST --include $LIST
  # Only what is in a subnet's way
  unsnag fix --oci $COMPARTMENT --blocked $SUBNET --only-blockers
  # Make a listener that state has and the cloud lacks
  unsnag fix --oci $COMPARTMENT --terraform my.tfstate --include $ADDRESS

At a terminal, answer p to pick among the chains.";

const HANDLE_EXAMPLES: &str = "\
Examples:
  # In the configured mode; by default, report
  unsnag handle audit-record.json
  unsnag handle - --mode fix < audit-records.json";

/// Finishes the cloud deletions that Kubernetes and Terraform leave stuck
#[derive(Parser)]
#[command(name = "unsnag", version, after_help = AFTER_HELP, max_term_width = 120)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    /// Print one JSON object instead of text
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,
    /// The configuration [default: $UNSNAG_CONFIG, else ./unsnag.toml]
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    pub config: Option<PathBuf>,
    /// The store: a folder or a bucket's URL [default: $UNSNAG_STATE, else ~/.local/state/unsnag]
    #[arg(long, global = true, value_name = "STORE", help_heading = "General")]
    pub state: Option<String>,
    /// A profile of ~/.oci/config or ~/.aws/config
    #[arg(long, global = true, value_name = "NAME", help_heading = "General")]
    pub profile: Option<String>,
    /// Also append the report to this file as Markdown, such as $GITHUB_STEP_SUMMARY
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    pub markdown: Option<PathBuf>,
    /// Unfold the report, with ids and all that is kept, and log each step
    #[arg(long, short, global = true, help_heading = "General")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub(crate) enum Verb {
    /// Show findings and the plan; change nothing in the cloud
    #[command(after_help = SCAN_EXAMPLES)]
    Scan(Scan),
    /// Show the plan, ask, and carry it out
    #[command(after_help = FIX_EXAMPLES)]
    Fix(Fix),
    /// Say what blocks a deletion, from its error or its id, and what to do
    #[command(after_help = terraform::EXPLAIN_EXAMPLES)]
    Explain(Explain),
    /// Say which of a Terraform plan's deletions will be refused, and why
    #[command(after_help = terraform::PREFLIGHT_EXAMPLES)]
    Preflight(Preflight),
    /// Run terraform destroy or apply, and clear what blocks it
    #[command(after_help = terraform::RUN_EXAMPLES)]
    Run(Run),
    /// Return once nothing holds these resources
    #[command(after_help = "Example:\n  unsnag wait $SUBNET --timeout 20m && terraform destroy")]
    Wait(Wait),
    /// Handle an event or a batch just as the function does
    #[command(after_help = HANDLE_EXAMPLES)]
    Handle(Handle),
    /// List incidents, or show one with its journal
    #[command(after_help = "Examples:\n  unsnag incidents\n  unsnag incidents 20260302-090000-1a2b3c4d")]
    Incidents {
        #[arg(value_name = "INCIDENT")]
        incident: Option<String>,
    },
    /// Carry out a plan that waits for approval
    #[command(after_help = "Example:\n  unsnag approve $INCIDENT --plan 5e6f7a8b --state s3://my-bucket/unsnag")]
    Approve(Approve),
    /// Show the store's keep list, or change it
    #[command(after_help = "Examples:\n  unsnag keep $ID\n  unsnag keep --remove $ID")]
    Keep {
        /// Resources that are never to be changed
        #[arg(value_name = "ID")]
        add: Vec<String>,
        /// Take this resource off the list
        #[arg(long, value_name = "ID")]
        remove: Vec<String>,
    },
    /// Recreate what an incident deleted or detached, from its backups
    #[command(after_help = "Example:\n  unsnag restore $INCIDENT --state s3://my-bucket/unsnag")]
    Restore(Restore),
    /// Show what was freed in the last week, and what waits
    Digest {
        /// Also post it to each channel
        #[arg(long)]
        post: bool,
    },
    /// Stop every run that shares the store from changing anything
    #[command(after_help = "Example:\n  unsnag pause --state s3://my-bucket/unsnag")]
    Pause,
    /// End a pause
    #[command(after_help = "Example:\n  unsnag resume --state s3://my-bucket/unsnag")]
    Resume,
    /// Check the configuration, credentials, permissions, clusters, store and channels
    #[command(after_help = doctor::EXAMPLES)]
    Doctor(Doctor),
    /// Write a commented unsnag.toml
    #[command(after_help = "Example:\n  unsnag init --gcp shop-dev")]
    Init(Scopes),
    /// Host the functions on Cloud Run or OCI Functions
    Serve(Serve),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  unsnag completions bash > ~/.local/share/bash-completion/completions/unsnag")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Approve {
    pub incident: String,
    /// The plan's name, from the message; without it, the one plan that waits is shown and confirmed
    #[arg(long)]
    pub plan: Option<String>,
    /// Keep what the plan would change instead, for good
    #[arg(long)]
    pub keep: bool,
}

#[derive(Args)]
pub(crate) struct Restore {
    pub incident: String,
    /// Only this resource, with what it needs; may repeat
    #[arg(long, value_name = "ID")]
    pub only: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub(crate) struct Serve {
    /// Where to listen [default: $FN_LISTENER's socket, else 0.0.0.0:$PORT]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// Serve only the routes that verify a sender and enqueue
    #[arg(long)]
    pub public: bool,
    /// Cloud Run's IAM has verified each caller's token, so only its address is checked
    #[arg(long, conflicts_with = "public")]
    pub behind_iam: bool,
    /// How long a request may take, where the host does not say
    #[arg(long, value_name = "PERIOD", value_parser = text::period, default_value = "9m")]
    pub timeout: SignedDuration,
}

#[derive(Args)]
pub(crate) struct Scan {
    /// Write what was read to this file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Plan from a saved inventory, without the cloud
    #[arg(long, value_name = "FILE", conflicts_with_all = ["save", "Scopes", "Specs"])]
    pub from: Option<PathBuf>,
    #[command(flatten)]
    pub what: What,
}

#[derive(Args)]
pub(crate) struct Fix {
    /// Confirm what is orphaned or stuck without asking; a suspect only with --include or --suspects; never over a cap
    #[arg(long, short)]
    pub yes: bool,
    /// Wait out what is waiting, for up to an hour more than the grace period, and finish it
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub what: What,
}

#[derive(Args)]
pub(crate) struct Handle {
    /// A JSON file, or - for standard input
    #[arg(value_name = "EVENT.json")]
    pub event: PathBuf,
    /// report, ask or fix [default: the configuration's, at most $UNSNAG_MODE]
    #[arg(long, value_parser = mode)]
    pub mode: Option<Mode>,
    #[command(flatten)]
    pub scopes: Scopes,
    #[command(flatten)]
    pub specs: Specs,
}

fn mode(written: &str) -> Result<Mode, serde_json::Error> {
    serde_json::from_value(written.to_lowercase().into())
}
