//! Cloud Run's contract: plain HTTP on a port. Pub/Sub is the queue, and Cloud Scheduler the schedule.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use http::{Method, Request, StatusCode};
use hyper::body::Incoming;
use jiff::Timestamp;
use serde_json::json;
use unsnag_cloud::describe_error;
use unsnag_host::QUEUE_VARIABLE;
use unsnag_host::gate::{Gate, PUSH_ACCOUNTS, Push};
use unsnag_host::web::{self, Refusal, Reply};

use super::host::{Host, LARGEST_PAYLOAD, converse};

const OPERATORS: &str = "UNSNAG_OPERATORS";

pub(super) async fn listen(host: Rc<Host>, port: Option<&str>) -> std::io::Result<Infallible> {
    let port = port.map_or(Ok(8080), str::parse).map_err(|_| std::io::Error::other("PORT is not a port's number"))?;
    let address = host.arguments.listen.unwrap_or(SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)));
    let listener = tokio::net::TcpListener::bind(address).await?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    loop {
        converse(listener.accept().await?.0, &host, answer);
    }
}

async fn answer(host: Rc<Host>, request: Request<Incoming>) -> Reply {
    route(&host, request).await.unwrap_or_else(Reply::from)
}

async fn route(host: &Host, request: Request<Incoming>) -> Result<Reply, Refusal> {
    let platform = &host.platform().await?;
    let private = !host.arguments.public && request.method() == Method::POST;
    let (path, callers) = match request.uri().path() {
        path @ ("/work" | "/sweep" | "/digest") if private => (path.to_owned(), PUSH_ACCOUNTS),
        path @ "/invoke" if private => (path.to_owned(), OPERATORS),
        _ => {
            let queue =
                host.queue.as_deref().ok_or_else(|| Refusal::unavailable(format!("{QUEUE_VARIABLE} is not set")))?;
            return Ok(Gate { platform, queue, callers: &host.callers }.answer(request).await);
        }
    };
    host.callers.admit(platform, request.headers(), callers).await?;
    let (body, timeout) = (web::read(request.into_body(), LARGEST_PAYLOAD).await?, host.arguments.timeout);
    let answer = match path.as_str() {
        "/invoke" => return Ok(web::json(StatusCode::OK, &json!(host.handle(&body, timeout).await?.response()))),
        "/sweep" => {
            let enqueued = host.app().await?.enqueue_sweep().await;
            let enqueued = enqueued.map_err(|error| Refusal::unavailable(describe_error(&error)))?;
            return Ok(web::json(StatusCode::OK, &json!({"enqueued": enqueued})));
        }
        "/digest" => host.handle(br#"{"action": "digest"}"#, timeout).await?,
        _ => {
            let push =
                Push::parse(&body).ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "it is no Pub/Sub push"))?;
            // Pub/Sub cannot delay a message, but it sends again what is turned away.
            let due = push.attributes.get("due").and_then(|due| due.parse::<Timestamp>().ok());
            if due.is_some_and(|due| due > platform.clock.now()) {
                return Ok(web::empty(StatusCode::TOO_EARLY));
            }
            host.handle(&push.data, timeout).await?
        }
    };
    Ok(web::empty(if answer.report.errors.is_empty() {
        StatusCode::NO_CONTENT
    } else {
        StatusCode::INTERNAL_SERVER_ERROR
    }))
}
