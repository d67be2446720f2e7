//! `unsnag serve`: the functions' handlers, for hosts that run a container.

mod cloud_run;
#[cfg(unix)]
mod oci_functions;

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
use unsnag_app::{AllVaults, Answer, App, Error, Options, named_queue};
use unsnag_cloud::{Platform, describe_error};
use unsnag_engine::Report;
use unsnag_host::gate::Callers;
use unsnag_host::web::{Refusal, Reply};
use unsnag_host::{Queue, Secrets};

use crate::args::Serve;

/// The most that a function is ever sent, on any host.
const LARGEST_PAYLOAD: usize = 6 << 20;

struct Host {
    secrets: Secrets,
    options: Options,
    queue: Option<Arc<dyn Queue>>,
    callers: Callers,
    arguments: Serve,
}

/// Returns when the host asks it to stop. Work that is cut off is finished by the next delivery.
pub(crate) async fn run(platform: Platform, options: Options, arguments: Serve) -> Result<Report, Error> {
    let environment = Arc::clone(&platform.environment);
    let callers = if arguments.behind_iam { Callers::BehindIam } else { Callers::verified() };
    let (queue, secrets) = (named_queue(&platform)?, Secrets::new(platform, AllVaults));
    let host = Rc::new(Host { secrets, options, queue, callers, arguments });
    let serving = async {
        #[cfg(unix)]
        if let Some(socket) = environment.get("FN_LISTENER").filter(|_| host.arguments.listen.is_none()) {
            return oci_functions::listen(host, socket).await;
        }
        cloud_run::listen(host, environment.get("PORT")).await
    };
    let tasks = tokio::task::LocalSet::new();
    tokio::select! {
        Err(error) = tasks.run_until(serving) => Err(Error::Setup(format!("could not listen: {error}"))),
        _ = told_to_stop() => Ok(Report::default()),
    }
}

/// A container's first process is not stopped by a signal that it does not handle.
async fn told_to_stop() -> std::io::Result<()> {
    #[cfg(unix)]
    return tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?.recv().await.map_or(Ok(()), Ok);
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

fn converse<Answering: Future<Output = Reply> + 'static>(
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
    async fn platform(&self) -> Result<Platform, Refusal> {
        self.secrets.platform().await.map_err(Refusal::unavailable)
    }

    async fn app(&self) -> Result<App, Refusal> {
        let app = App::load(self.platform().await?, Options { queue: self.queue.clone(), ..self.options.clone() });
        app.await.map_err(|error| Refusal::unavailable(describe_error(&error)))
    }

    async fn handle(&self, payload: &[u8], left: SignedDuration) -> Result<Answer, Refusal> {
        let not_json = |_| Refusal::new(http::StatusCode::BAD_REQUEST, "the body is not JSON");
        let (payload, app): (Value, _) = (serde_json::from_slice(payload).map_err(not_json)?, self.app().await?);
        let budget = unsnag_host::budget(app.platform.clock.now(), left);
        app.acknowledge_test_events(&payload).await;
        let answer = Box::pin(app.handle(&payload, &Default::default(), budget)).await;
        answer.log();
        Ok(answer)
    }
}
