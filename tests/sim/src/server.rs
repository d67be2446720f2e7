//! The one HTTP port. It drives hyper itself, because faults must be able to close a connection unanswered.

use std::sync::atomic::Ordering;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::faults::{Ending, Mishap};
use crate::wire::{Request, Response};
use crate::{Call, Handle, control, kubernetes, lambda};

/// Makes hyper close the connection.
#[derive(Debug, thiserror::Error)]
#[error("no reply")]
struct NoReply;

pub(crate) async fn serve(listener: TcpListener, sim: Handle) {
    // Dropping the set ends the connections along with the listener.
    let mut connections = JoinSet::new();
    connections.spawn(kubernetes::tls::serve(sim.clone()));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::task::yield_now().await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        connections.spawn(converse(stream, sim.clone(), None));
        while connections.try_join_next().is_some() {}
    }
}

/// Serves one connection, to the main port or to a cluster's API server.
pub(crate) async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, sim: Handle, cluster: Option<String>) {
    let service = service_fn(move |request| answer(sim.clone(), cluster.clone(), request));
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(
    sim: Handle,
    cluster: Option<String>,
    request: hyper::Request<Incoming>,
) -> Result<hyper::Response<Full<Bytes>>, NoReply> {
    let (head, body) = request.into_parts();
    let response = if let Some(host) = head.uri.authority() {
        // Only a request meant for a proxy names a host in its target.
        sim.state().refused_hosts.push(host.to_string());
        Response::text(403, "unsnag-sim forwards nothing")
    } else {
        let body = body.collect().await.map_err(|_| NoReply)?.to_bytes();
        let request = Request::new(head.method.as_str(), &head.uri.to_string(), head.headers, body);
        let session_secret = sim.state().world.aws.session_secret(&request);
        route(&sim, &Request { cluster, session_secret, ..request }).await?
    };
    let mut builder = hyper::Response::builder().status(response.status);
    for (name, value) in response.headers {
        builder = builder.header(name, value);
    }
    builder.body(Full::new(response.body)).map_err(|_| NoReply)
}

async fn route(sim: &Handle, request: &Request) -> Result<Response, NoReply> {
    if let Some(path) = request.path.strip_prefix(control::PREFIX) {
        Ok(control::serve(sim, path, request).await)
    } else if let Some(path) = request.path.strip_prefix(lambda::PREFIX) {
        Ok(sim.0.lambda.serve(path, request).await)
    } else {
        sim.0.activity.fetch_add(1, Ordering::SeqCst);
        let response = call_service(sim, request).await;
        sim.0.activity.fetch_add(1, Ordering::SeqCst);
        response
    }
}

async fn call_service(sim: &Handle, request: &Request) -> Result<Response, NoReply> {
    let latency = sim.state().latency;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let call = Call::unanswered(request);
    run_hooks(sim, &call);
    match apply(sim, call, request) {
        Ok(response) => Ok(response),
        Err(Ending::Hang) => std::future::pending().await,
        Err(Ending::Cut) => {
            sim.0.cut.send_replace(true);
            std::future::pending().await
        }
        Err(_) => Err(NoReply),
    }
}

fn run_hooks(sim: &Handle, call: &Call) {
    let due: Vec<_> = sim
        .state()
        .hooks
        .extract_if(.., |hook| {
            let matches = call.matches(&hook.pattern);
            let due = matches && hook.skip == 0;
            hook.skip = hook.skip.saturating_sub(matches.into());
            due
        })
        .collect();
    for hook in due {
        (hook.action)(sim);
    }
}

/// Serves and logs one call. `Err` says how it goes unanswered.
fn apply(sim: &Handle, mut call: Call, request: &Request) -> Result<Response, Ending> {
    let state = &mut *sim.state();
    let outcome = match state.world.faults.mishap_for(state.calls.len(), &call) {
        None => Ok(state.world.serve(call.service, request)),
        Some(Mishap { applied, ending }) => {
            if applied {
                state.world.serve(call.service, request);
            }
            match ending {
                Ending::Refuse(refusal) => Ok(state.world.refuse(call.service, request, refusal, applied)),
                unanswered => Err(unanswered),
            }
        }
    };
    call.status = outcome.as_ref().map_or(0, |response| response.status);
    state.calls.push(call);
    outcome
}
