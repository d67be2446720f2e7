//! The configuration, and what the scopes of one run share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use unsnag_cloud::{Platform, secret};
use unsnag_core::{Mode, Policy};
use unsnag_engine::{Engine, Listener, RunRequest, Store};
use unsnag_host::Queue;
use unsnag_provider::{Connection, SignIns};

use crate::channels::Channels;
use crate::config::{Config, ScopeSettings, Source};
use crate::{Error, Request, storage};

/// A function's limit.
const USUAL_OPEN_FILES: u64 = 1_024;
const CONNECTIONS_OF_A_SCOPE: u64 = 32;

pub struct App {
    pub platform: Platform,
    pub(crate) config: Config,
    /// The store, if the operator named one.
    state: Option<String>,
    store: OnceLock<Store>,
    pub(crate) channels: Channels,
    pub(crate) queue: Option<Arc<dyn Queue>>,
    pub(crate) listener: Option<Listener>,
    /// Each has buckets of its own, so only this machine sets the limit.
    pub(crate) scopes_at_once: usize,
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
    /// How many files and connections the process may have open.
    pub open_files: Option<u64>,
    /// Where work that has to wait is left.
    pub queue: Option<Arc<dyn Queue>>,
}

/// The work on one scope.
#[derive(Clone)]
pub struct Job {
    pub engine: Engine,
    /// The request, with the scope's own mode.
    pub run_request: RunRequest,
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
            scopes_at_once: (options.open_files.unwrap_or(USUAL_OPEN_FILES) / CONNECTIONS_OF_A_SCOPE).clamp(1, 256)
                as usize,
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
}

/// The clouds' variables fail when they are used, so that one cloud's mistake does not stop the others.
fn refuse_misplaced_secrets(platform: &Platform) -> Result<(), Error> {
    let own = platform.environment.misplaced().find(|name| name.starts_with("UNSNAG_") || name.starts_with("XDG_"));
    own.map_or(Ok(()), |name| Err(Error::Setup(secret::refusal(name))))
}
