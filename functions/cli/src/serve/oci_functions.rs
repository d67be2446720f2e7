//! OCI Functions' contract: HTTP on a Unix socket. Only callers that IAM has admitted reach it.

use std::convert::Infallible;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::rc::Rc;

use http::{HeaderValue, Request, StatusCode};
use hyper::body::Incoming;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unsnag_host::web::{self, Refusal, Reply};

use super::host::{Host, LARGEST_PAYLOAD, converse};

/// Audit takes up to 15 minutes, and this leaves as long again for a fault to pass.
const RETRY_WINDOW: SignedDuration = SignedDuration::from_mins(30);

/// The host connects as soon as the path exists, so that is made last, as a link to a socket that is ready.
pub(super) async fn listen(host: Rc<Host>, listener: &str) -> std::io::Result<Infallible> {
    let path = Path::new(listener.strip_prefix("unix:").unwrap_or(listener));
    let socket = path.with_extension("unsnag");
    for stale in [path, &socket] {
        let _ = std::fs::remove_file(stale);
    }
    let listener = tokio::net::UnixListener::bind(&socket)?;
    std::fs::set_permissions(&socket, std::fs::Permissions::from_mode(0o666))?;
    std::os::unix::fs::symlink(socket.file_name().unwrap_or_default(), path)?;
    loop {
        converse(listener.accept().await?.0, &host, answer);
    }
}

async fn answer(host: Rc<Host>, request: Request<Incoming>) -> Reply {
    let mut reply = call(&host, request).await.unwrap_or_else(Reply::from);
    if reply.status() != StatusCode::OK {
        // The one status by which a function says that it failed.
        *reply.status_mut() = StatusCode::BAD_GATEWAY;
    }
    reply.headers_mut().insert("fn-fdk-version", HeaderValue::from_static(unsnag_cloud::USER_AGENT));
    reply
}

async fn call(host: &Host, request: Request<Incoming>) -> Result<Reply, Refusal> {
    let (platform, (head, body)) = (host.platform().await?, request.into_parts());
    let header = |name: &str| web::header(&head.headers, name);
    let frame =
        platform.environment.get("FN_LOGFRAME_NAME").zip(platform.environment.get("FN_LOGFRAME_HDR").and_then(header));
    if let Some((name, value)) = frame {
        let _ = (writeln!(std::io::stdout(), "\n{name}={value}"), writeln!(std::io::stderr(), "\n{name}={value}"));
    }
    // An API gateway would hand anyone's request over as an operator's word.
    if header("fn-intent").is_some_and(|intent| intent.eq_ignore_ascii_case("httprequest")) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "this function takes no requests from a gateway"));
    }
    let deadline = header("fn-deadline").and_then(|at| at.parse::<Timestamp>().ok());
    let left = deadline.map_or(host.arguments.timeout, |at| at.duration_since(platform.clock.now()));
    let body = web::read(body, LARGEST_PAYLOAD).await?;
    // A schedule that was given no body sends none.
    let payload: &[u8] = if body.trim_ascii().is_empty() { br#"{"action": "sweep"}"# } else { &body };
    let mut answer = host.handle(payload, left).await?;
    let retry = answer.failed && !is_stale_batch(payload, platform.clock.now());
    if answer.failed && !retry {
        tracing::warn!("a batch was given up, so that later ones arrive; the next sweep looks at its scope");
    }
    Ok(web::json(if retry { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, &json!(answer.response())))
}

/// Connector Hub repeats a failed batch for a day, and holds back all that follow it.
fn is_stale_batch(payload: &[u8], now: Timestamp) -> bool {
    let time = |record: &Value| record["time"].as_str().or(record["eventTime"].as_str())?.parse::<Timestamp>().ok();
    serde_json::from_slice::<Vec<Value>>(payload)
        .is_ok_and(|records| records.iter().filter_map(time).all(|at| now.duration_since(at) > RETRY_WINDOW))
}
