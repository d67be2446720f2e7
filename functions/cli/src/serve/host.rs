//! What both kinds of server do with a connection.

use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;

use http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use jiff::SignedDuration;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use unsnag_app::{Answer, App, Options};
use unsnag_cloud::{Platform, describe_error};
use unsnag_host::gate::Callers;
use unsnag_host::web::{Refusal, Reply};
use unsnag_host::{Queue, Secrets};

use crate::args::Serve;

/// The most that a function is ever sent, on any host.
pub(super) const LARGEST_PAYLOAD: usize = 6 << 20;

pub(super) struct Host {
    pub(super) secrets: Secrets,
    pub(super) options: Options,
    pub(super) queue: Option<Arc<dyn Queue>>,
    pub(super) callers: Callers,
    pub(super) arguments: Serve,
}

pub(super) fn converse<Answering: Future<Output = Reply> + 'static>(
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    host: &Rc<Host>,
    answer: fn(Rc<Host>, Request<Incoming>) -> Answering,
) {
    let host = Rc::clone(host);
    let service = hyper::service::service_fn(move |request| {
        let reply = answer(Rc::clone(&host), request);
        async { Ok::<_, Infallible>(reply.await) }
    });
    // With a timer, a client gets 30 seconds for its headers.
    tokio::task::spawn_local(
        http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
    );
}

impl Host {
    pub(super) async fn platform(&self) -> Result<Platform, Refusal> {
        self.secrets.platform().await.map_err(Refusal::unavailable)
    }

    pub(super) async fn app(&self) -> Result<App, Refusal> {
        let app = App::load(self.platform().await?, Options { queue: self.queue.clone(), ..self.options.clone() });
        app.await.map_err(|error| Refusal::unavailable(describe_error(&error)))
    }

    pub(super) async fn handle(&self, payload: &[u8], left: SignedDuration) -> Result<Answer, Refusal> {
        let not_json = |_| Refusal::new(http::StatusCode::BAD_REQUEST, "the body is not JSON");
        let (payload, app): (Value, _) = (serde_json::from_slice(payload).map_err(not_json)?, self.app().await?);
        let budget = unsnag_host::budget(app.platform.clock.now(), left);
        app.acknowledge_test_events(&payload).await;
        let answer = Box::pin(app.handle(&payload, &Default::default(), budget)).await;
        answer.log();
        Ok(answer)
    }
}
