//! A sweep through the queue: one message for each scope, and one for each unfinished incident.

use futures::{StreamExt, TryStreamExt, stream};
use unsnag_cloud::Trigger;
use unsnag_core::Scope;
use unsnag_engine::Report;
use unsnag_host::QUEUE_VARIABLE;

use crate::config::ScopeSettings;
use crate::discovery::{Scopes, first_problem};
use crate::requeue::QueuedWork;
use crate::{App, Error, Request};

impl App {
    /// It reads no cloud. A scope that discovers others gets one message, whose receiver enqueues theirs.
    pub async fn enqueue_sweep(&self) -> Result<usize, Error> {
        if self.config.scopes.is_empty() {
            return Err(Error::Setup("there is nothing to sweep; add a [[scope]] to the configuration".to_owned()));
        }
        let (many, written): (Vec<_>, Vec<_>) =
            self.config.scopes.iter().cloned().partition(ScopeSettings::needs_discovery);
        let mut all = self.shares_of(&written).await?;
        all.extend(many.iter().map(|scope| QueuedWork { discovers: true, ..share(scope, None) }));
        let sweep = Some(self.platform.clock.now());
        self.enqueue(all.into_iter().map(|queued| QueuedWork { sweep, ..queued })).await
    }

    pub(crate) async fn on_discovery(&self, queued: &QueuedWork) -> Result<Report, Error> {
        let own = self
            .config
            .scopes
            .iter()
            .filter(|it| it.needs_discovery() && it.spec.root == queued.root)
            .cloned()
            .collect();
        let Scopes { mut all, problems } = self.discover(own, None, &Request::default()).await?;
        let failure = first_problem(&problems);
        if queued.round > 0 || all.is_empty() {
            return failure.map_or(Ok(problems), Err);
        }
        all.retain(|scope| scope.found_by.is_some());
        let mut shares = self.shares_of(&all).await?;
        // If this message failed, it would sweep the rest again with each delivery. So another fails in its place.
        shares.extend(failure.map(|_| QueuedWork { round: 1, ..queued.clone() }));
        self.enqueue(shares.into_iter().map(|it| QueuedWork { sweep: queued.sweep, ..it })).await?;
        Ok(Report { errors: Vec::new(), ..problems })
    }

    async fn shares_of(&self, scopes: &[ScopeSettings]) -> Result<Vec<QueuedWork>, Error> {
        let mut all =
            Vec::from_iter(scopes.iter().flat_map(|it| it.spec.regions().into_iter().map(|region| share(it, region))));
        for (scope, trigger) in self.store()?.unfinished().await? {
            if trigger != Trigger::Sweep && scopes.iter().any(|it| it.spec.names(&scope)) {
                all.push(QueuedWork::new(scope, trigger));
            }
        }
        Ok(all)
    }

    async fn enqueue(&self, all: impl ExactSizeIterator<Item = QueuedWork>) -> Result<usize, Error> {
        let queue = self.queue.as_ref().ok_or_else(|| Error::Setup(format!("{QUEUE_VARIABLE} is not set")))?;
        let count = all.len();
        let sends = stream::iter(all).map(|queued| async move { queue.send(&queued.letter()).await });
        sends.buffer_unordered(16).try_collect::<()>().await?;
        Ok(count)
    }
}

fn share(scope: &ScopeSettings, region: Option<String>) -> QueuedWork {
    let (cloud, root) = (scope.spec.cloud.to_owned(), scope.spec.root.clone());
    QueuedWork::new(Scope { cloud, account: String::new(), root, region }, Trigger::Sweep)
}
