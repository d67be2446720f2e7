//! A stand-in for the Lambda Runtime API.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot, watch};

use crate::time;
use crate::wire::{Request, Response};

pub(crate) const PREFIX: &str = "/2018-06-01/runtime/";
const MAX_PAYLOAD_BYTES: usize = 6 * 1024 * 1024;

type Caller = oneshot::Sender<Result<Value, Value>>;

struct Invocation {
    payload: Value,
    deadline: Timestamp,
    caller: Caller,
}

pub(crate) struct RuntimeApi {
    submit: mpsc::UnboundedSender<Invocation>,
    queue: Mutex<mpsc::UnboundedReceiver<Invocation>>,
    running: Mutex<HashMap<String, Caller>>,
    /// Set by a function that could not start, and cleared by one that did.
    init_error: watch::Sender<Option<Value>>,
    count: AtomicU64,
}

impl RuntimeApi {
    pub(crate) fn new() -> Self {
        let (submit, queue) = mpsc::unbounded_channel();
        Self {
            submit,
            queue: Mutex::new(queue),
            running: Mutex::default(),
            init_error: watch::Sender::new(None),
            count: AtomicU64::new(0),
        }
    }

    pub(crate) async fn invoke(&self, payload: Value, timeout: Duration) -> Result<Value, Value> {
        let (caller, result) = oneshot::channel();
        // The function is another process, and knows only the system's clock.
        let deadline = time::after(Timestamp::now(), timeout);
        let _ = self.submit.send(Invocation { payload, deadline, caller });
        let mut init_error = self.init_error.subscribe();
        tokio::select! {
            Ok(result) = result => result,
            true = async { init_error.wait_for(Option::is_some).await.is_ok() } => {
                Err(self.init_error.send_replace(None).unwrap_or_default())
            }
            () = tokio::time::sleep(timeout) => {
                Err(error("Sandbox.Timedout", &format!("Task timed out after {:.2} seconds", timeout.as_secs_f64())))
            }
        }
    }

    pub(crate) async fn serve(&self, path: &str, request: &Request) -> Response {
        let document =
            || serde_json::from_slice(&request.body).unwrap_or_else(|_| json!(String::from_utf8_lossy(&request.body)));
        match (request.method.as_str(), path.split('/').collect::<Vec<_>>().as_slice()) {
            ("GET", ["invocation", "next"]) => self.next().await,
            ("POST", ["invocation", id, "response"]) if request.body.len() > MAX_PAYLOAD_BYTES => {
                let too_large = error("Function.ResponseSizeTooLarge", "Response payload size exceeded the maximum");
                self.finish(id, Err(too_large.clone())).await;
                Response::json(413, &too_large)
            }
            ("POST", ["invocation", id, "response"]) => self.finish(id, Ok(document())).await,
            ("POST", ["invocation", id, "error"]) => self.finish(id, Err(document())).await,
            ("POST", ["init", "error"]) => {
                self.init_error.send_replace(Some(document()));
                accepted()
            }
            _ => Response::json(404, &error("NotFound", "No such route")),
        }
    }

    async fn next(&self) -> Response {
        self.init_error.send_replace(None);
        let mut queue = self.queue.lock().await;
        while let Some(Invocation { payload, deadline, caller }) = queue.recv().await {
            if caller.is_closed() {
                continue;
            }
            let id = format!("00000000-0000-4000-8000-{:012x}", self.count.fetch_add(1, Ordering::Relaxed));
            self.running.lock().await.insert(id.clone(), caller);
            return Response::json(200, &payload)
                .with("lambda-runtime-aws-request-id", id)
                .with("lambda-runtime-deadline-ms", deadline.as_millisecond().to_string())
                .with("lambda-runtime-invoked-function-arn", "arn:aws:lambda:us-east-1:123456789012:function:unsnag");
        }
        Response::empty(500)
    }

    async fn finish(&self, id: &str, result: Result<Value, Value>) -> Response {
        match self.running.lock().await.remove(id) {
            Some(caller) => {
                // The caller may have timed out.
                let _ = caller.send(result);
                accepted()
            }
            None => Response::json(400, &error("InvalidRequestID", "Invalid request ID")),
        }
    }
}

fn accepted() -> Response {
    Response::json(202, &json!({"status": "OK"}))
}

fn error(kind: &str, message: &str) -> Value {
    json!({"errorType": kind, "errorMessage": message})
}
