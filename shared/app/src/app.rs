//! Turns the configuration and a request into one engine for each scope.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use futures::{StreamExt, stream};
use unsnag_cloud::{Platform, secret};
use unsnag_core::{Mode, Policy};
use unsnag_engine::{Engine, GapReport, Listener, Report, RunRequest, Store};
use unsnag_host::Queue;
use unsnag_provider::{Connection, SignIns};

use crate::channels::Channels;
use crate::config::{Config, ScopeSettings, Source};
use crate::discovery::Scopes;
use crate::providers::IDS;
use crate::side_by_side::SCOPES_AT_ONCE;
use crate::{Error, Request, storage};

pub struct App {
    pub platform: Platform,
    pub(crate) config: Config,
    /// The store, if the operator named one.
    state: Option<String>,
    store: OnceLock<Store>,
    pub(crate) channels: Channels,
    pub(crate) queue: Option<Arc<dyn Queue>>,
    pub(crate) listener: Option<Listener>,
    pub(crate) sign_ins: SignIns,
    pub(crate) cluster_reader: crate::config::clusters::Reader,
}

/// What the command line says, which wins over variables and the configuration.
#[derive(Clone, Default)]
pub struct Options {
    pub config: Option<PathBuf>,
    pub state: Option<String>,
    pub mode: Option<Mode>,
    pub listener: Option<Listener>,
    /// Where work that has to wait is left.
    pub queue: Option<Arc<dyn Queue>>,
}

/// The work on one scope.
#[derive(Clone)]
pub struct Job {
    pub engine: Engine,
    /// The request, with the scope's own mode.
    pub order: RunRequest,
    pub(crate) connection: Arc<dyn Connection>,
    pub(crate) settings: Arc<ScopeSettings>,
}

impl App {
    /// Reads the configuration, wherever it is.
    pub async fn load(platform: Platform, options: Options) -> Result<Self, Error> {
        refuse_misplaced_secrets(&platform)?;
        let source = Box::pin(Source::find(options.config.as_deref(), &platform)).await?;
        Self::configured_by(source, platform, options)
    }

    /// For a configuration in a file or a variable.
    pub fn new(platform: Platform, options: Options) -> Result<Self, Error> {
        refuse_misplaced_secrets(&platform)?;
        let source = Source::local(options.config.as_deref(), &platform.environment)?;
        Self::configured_by(source, platform, options)
    }

    fn configured_by(source: Option<Source>, mut platform: Platform, options: Options) -> Result<Self, Error> {
        let mut config = Config::load(source, &platform.environment)?;
        if let Some(mode) = options.mode {
            config.set_mode(mode);
        }
        if let (None, Some(profile)) = (platform.environment.scope_profile(), config.only_profile()) {
            platform.environment = Arc::new(platform.environment.with_scope_profile(Some(profile)));
        }
        let environment = &platform.environment;
        let state = options.state.or(environment.get("UNSNAG_STATE").map(str::to_owned)).or(config.state.clone());
        let channels = Channels::find(&platform, !config.approvers.is_empty())?;
        Ok(Self {
            platform: Platform { paced: config.rate_limit.unwrap_or(platform.paced), ..platform },
            config,
            state,
            store: OnceLock::new(),
            channels,
            queue: options.queue,
            listener: options.listener,
            sign_ins: SignIns::default(),
            cluster_reader: Default::default(),
        })
    }

    /// For a host that has opened the store itself.
    pub fn with_store(self, store: Store) -> Self {
        Self { state: Some(store.name().to_owned()), store: store.into(), ..self }
    }

    /// Opened on first use, since some verbs need none.
    pub fn store(&self) -> Result<Store, Error> {
        if let Some(store) = self.store.get() {
            return Ok(store.clone());
        }
        let opened = storage::open_store(&self.platform, self.state.as_deref())?;
        Ok(self.store.get_or_init(|| opened).clone())
    }

    /// For the switches, which would do nothing in a store that no deployment shares.
    pub fn named_store(&self) -> Result<Store, Error> {
        let unnamed = "name the store that the deployment uses, with --state, UNSNAG_STATE or `state` in unsnag.toml";
        self.state.as_ref().ok_or(Error::Usage(unnamed.to_owned()))?;
        self.store()
    }

    /// The policy for a scope with this root.
    pub fn policy(&self, root: &str, request: &Request) -> Policy {
        self.config.policy(self.configured(root).map(|scope| scope.rules).unwrap_or_default(), request.grace)
    }

    /// One job for each scope that could be opened, and a report of those that could not.
    pub async fn jobs(&self, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        if self.written_scopes(request)?.is_empty() {
            return Err(Error::Usage(
                "no scope is named; pass --oci COMPARTMENT_OCID, --gcp PROJECT or --aws REGION, or add a [[scope]] to \
                 unsnag.toml"
                    .to_owned(),
            ));
        }
        let (mut jobs, problems) = self.open_all(self.scopes(request).await?, request).await?;
        if jobs.len() > 1 {
            self.share_out_blocked(&mut jobs).await;
        }
        Ok((jobs, problems))
    }

    /// A discovered scope that cannot be opened is a gap. Fails only on the operator's mistake.
    pub(crate) async fn open_all(&self, scopes: Scopes, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        let (Scopes { all, mut problems }, mut jobs) = (scopes, Vec::new());
        let opened = stream::iter(&all).map(|scope| Box::pin(self.jobs_of(scope, request, true)));
        for (scope, opened) in all.iter().zip(opened.buffered(SCOPES_AT_ONCE).collect::<Vec<_>>().await) {
            match (opened, &scope.found_by) {
                (Ok(opened), _) => jobs.extend(opened),
                (Err(error @ Error::Usage(_)), _) => return Err(error),
                (Err(Error::Cloud(error)), Some(root)) => {
                    problems.gaps.push(GapReport::below(scope.spec.cloud, root, error.into_gap(&scope.spec.root)));
                }
                (Err(error), _) => problems.absorb(error.into()),
            }
        }
        Ok((jobs, problems))
    }

    /// A blocked resource is in one region, and the others must not report it as gone.
    async fn share_out_blocked(&self, jobs: &mut [Job]) {
        for id in jobs[0].order.blocked.clone() {
            let mut absent =
                self.each(jobs, async |job| matches!(job.connection.has(id.as_str()).await, Ok(false))).await;
            absent[0] &= absent.contains(&false);
            for (job, _) in jobs.iter_mut().zip(absent).filter(|(_, absent)| *absent) {
                job.order.blocked.remove(&id);
            }
        }
    }

    pub(crate) async fn jobs_of(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        with_specs: bool,
    ) -> Result<Vec<Job>, Error> {
        // State can be large, and only finding an event's scope can do without it.
        let terraform = if with_specs { self.terraform_documents(scope, request).await? } else { Vec::new() };
        let (connections, store) = (self.connect(scope, request, &terraform).await?, self.store()?);
        let mut jobs = Vec::new();
        for connection in connections {
            let mut limits = self.limits(scope, request);
            let further = Box::pin(self.heed_overlaps(connection.as_ref(), scope, request, &mut limits)).await?;
            let further = if with_specs { self.read_terraform(further).await? } else { Vec::new() };
            let managed = terraform.iter().chain(&further).flat_map(|(_, document)| document.managed(&IDS)).collect();
            let engine = Engine {
                cloud: connection.clone(),
                store: store.clone(),
                channels: self.channels.routed(scope.channels.as_deref()),
                clock: Arc::clone(&self.platform.clock),
                policy: Policy { managed, ..limits.policy },
                listener: self.listener.clone(),
            };
            let order = request.order(limits.mode, self.platform.clock.now());
            jobs.push(Job { engine, order, connection, settings: Arc::new(scope.clone()) });
        }
        Ok(jobs)
    }
}

/// The clouds' variables fail when they are used, so that one cloud's mistake does not stop the others.
fn refuse_misplaced_secrets(platform: &Platform) -> Result<(), Error> {
    let own = platform.environment.misplaced().find(|name| name.starts_with("UNSNAG_") || name.starts_with("XDG_"));
    own.map_or(Ok(()), |name| Err(Error::Setup(secret::refusal(name))))
}
