//! The flags that several verbs share, and the request that they make.

use std::path::PathBuf;

use clap::Args;
use jiff::SignedDuration;
use unsnag_app::{App, ClusterFlags, Request};
use unsnag_cloud::text;

#[derive(Args)]
pub(crate) struct What {
    /// Trace what holds this resource, whose deletion was refused
    #[arg(long, value_name = "ID")]
    blocked: Vec<String>,
    /// Leave alone all that is not in the way of --blocked
    #[arg(long, requires = "blocked")]
    only_blockers: bool,
    /// Act on this suspect with its parts, or finish this blocked deletion
    #[arg(long, value_name = "ID")]
    include: Vec<String>,
    /// Vouch that this cluster is gone
    #[arg(long, value_name = "CLUSTER")]
    gone: Vec<String>,
    /// How long the controller gets after a Service goes; 0s also waives the 5-minute minimum age [default: 10m]
    #[arg(long, value_name = "PERIOD", value_parser = text::period)]
    grace: Option<SignedDuration>,
    #[arg(from_global)]
    config: Option<PathBuf>,
    #[arg(from_global)]
    state: Option<String>,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    scopes: Scopes,
    #[command(flatten)]
    specs: Specs,
}

#[derive(Args)]
#[command(next_help_heading = "Selectors (a chain must match all; repeat a flag for \"or\")")]
struct Selectors {
    /// The chain that has this resource, by id or name
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// The chains of this cluster, by id or name
    #[arg(long, value_name = "CLUSTER")]
    cluster: Vec<String>,
    /// The chains in this VPC, VCN or network
    #[arg(long, value_name = "NETWORK")]
    network: Vec<String>,
    /// The chains whose head is of this kind, such as forwarding-rule
    #[arg(long, value_name = "KIND")]
    kind: Vec<String>,
    /// The chains whose head is known to be this old, such as 30d
    #[arg(long, value_name = "AGE", value_parser = text::age)]
    older_than: Option<SignedDuration>,
    /// Also act on each selected suspect that lacks only proof: it shows no sign of use, and nothing is lost with it
    #[arg(long)]
    suspects: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Scope (by default, those of the configuration)")]
pub(crate) struct Scopes {
    /// An OCI compartment or tenancy, with all below it
    #[arg(long, value_name = "OCID")]
    oci: Vec<String>,
    /// An OCI region, or `all` that are subscribed; may repeat [default: the profile's]
    #[arg(long, value_name = "REGION")]
    region: Vec<String>,
    /// A profile of ~/.oci/config or ~/.aws/config
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// A Google Cloud project by its id, or all those below folders/NUMBER or organizations/NUMBER
    #[arg(long, value_name = "PROJECT")]
    gcp: Vec<String>,
    /// A project that uses the Shared VPC of which --gcp is the host; may repeat
    #[arg(long, value_name = "PROJECT")]
    service_project: Vec<String>,
    /// An AWS region, or `all` that are enabled; may repeat. ACCOUNT/REGION also checks the account, or picks a configured scope
    #[arg(long, value_name = "REGION")]
    aws: Vec<String>,
    /// Each account of the AWS organisation, in the regions of --aws [default: all]
    #[arg(long)]
    aws_organization: bool,
    /// An IAM role to assume, for another AWS account. With --aws-organization, its name in each [default: unsnag]
    #[arg(long, value_name = "ARN")]
    role: Option<String>,
    /// The output of `kubectl get svc,ingress,lease -A -o json`, for a cluster that is out of reach
    #[arg(long, value_name = "CLUSTER=FILE", value_parser = pair, help_heading = "Living clusters")]
    services: Vec<(String, String)>,
    /// The kubeconfig context that reaches a cluster
    #[arg(long, value_name = "CLUSTER=CONTEXT", value_parser = pair, help_heading = "Living clusters")]
    context: Vec<(String, String)>,
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE", help_heading = "Living clusters")]
    kubeconfig: Option<String>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "What things should be")]
pub(crate) struct Specs {
    /// Terraform state, or `terraform show -json` output: a file or a URL. Only ever read
    #[arg(long, value_name = "FILE")]
    terraform: Vec<String>,
    /// The lists that a subnet is to have once its last one comes off; SUBNET= means none
    #[arg(long, value_name = "SUBNET=LIST,…", value_parser = pair)]
    security_lists: Vec<(String, String)>,
    /// The instance configuration that replaces OLD, which may also be one pool
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    successor: Vec<(String, String)>,
}

impl What {
    /// With the flags that a printed command must repeat.
    pub(crate) fn request(self, app: &App) -> (Request, Vec<[String; 2]>) {
        let Self { blocked, only_blockers, include, gone, grace, config, state, selectors, scopes, specs } = self;
        let Selectors { only, cluster, network, kind, older_than, suspects } = selectors;
        let selected = Request { only, cluster, network, kind, older_than, suspects, ..request(scopes, specs) };
        let request = Request { blocked, only_blockers, include, gone, grace, ..selected };
        let repeated = app.repeated_flags(&request, config.as_deref(), state.is_some());
        (request, repeated)
    }
}

impl Scopes {
    pub(crate) fn request(self) -> Request {
        request(self, Specs::default())
    }
}

pub(crate) fn request(scopes: Scopes, specs: Specs) -> Request {
    let split =
        |lists: String| lists.split(',').map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned).collect();
    Request {
        oci: scopes.oci,
        regions: scopes.region,
        profile: scopes.profile,
        gcp: scopes.gcp,
        aws: scopes.aws,
        aws_organization: scopes.aws_organization,
        role: scopes.role,
        service_projects: scopes.service_project,
        clusters: ClusterFlags {
            services: scopes.services.into_iter().collect(),
            contexts: scopes.context.into_iter().collect(),
            kubeconfig: scopes.kubeconfig,
        },
        terraform: specs.terraform,
        security_lists: specs.security_lists.into_iter().map(|(subnet, lists)| (subnet, split(lists))).collect(),
        successors: specs.successor.into_iter().collect(),
        ..Request::default()
    }
}

fn pair(written: &str) -> Result<(String, String), &'static str> {
    let (key, value) = written.split_once('=').ok_or("it needs an equals sign")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}
