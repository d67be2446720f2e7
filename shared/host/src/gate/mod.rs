//! The public door. It verifies the sender, keeps only what unsnag reads, and enqueues that.
//!
//! # Guarantees
//! What a cloud pushes is enqueued as an array of records, which never passes for an operator's word. Only a
//! request that Slack signed becomes a button press.

mod google;
mod notifications;
mod records;
mod slack;

use http::header::{HeaderValue, WWW_AUTHENTICATE};
use http::{HeaderMap, Method, Request, StatusCode};
use serde_json::Value;
use unsnag_cloud::Platform;

pub use self::google::{Callers, PUSH_ACCOUNTS, Push};
use self::records::strip;
use crate::web::{self, Refusal, Reply, Upload};
use crate::{Letter, Queue};

/// Above all that is really sent: Google's log entries, the largest, have 256 KiB.
pub const LARGEST_BODY: usize = 1 << 20;

pub struct Gate<'a> {
    /// With its secrets resolved.
    pub platform: &'a Platform,
    pub queue: &'a dyn Queue,
    pub callers: &'a Callers,
}

impl Gate<'_> {
    /// A route whose secret or account is not set does not exist.
    pub async fn answer(&self, request: Request<impl Upload>) -> Reply {
        let (head, body) = request.into_parts();
        let route = head.uri.path().trim_end_matches('/');
        let (route, password) = route.strip_prefix("/oci/").map_or((route, None), |rest| ("/oci", Some(rest)));
        let result = match (&head.method, route) {
            (&Method::POST, "/oci") => self.on_notification(password, &head.headers, body).await,
            (&Method::POST, "/pubsub") => self.on_push(&head.headers, body).await,
            (&Method::POST, "/slack") => self.on_slack(&head.headers, body).await,
            _ => Err(Refusal::not_found()),
        };
        let mut reply = result.map_or_else(Reply::from, |()| web::empty(StatusCode::OK));
        if route == "/oci" && reply.status() == StatusCode::UNAUTHORIZED {
            // Notifications sends Basic credentials only once it has been asked for them.
            reply.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static(r#"Basic realm="unsnag""#));
        }
        reply
    }

    async fn on_notification(
        &self,
        password: Option<&str>,
        headers: &HeaderMap,
        body: impl Upload,
    ) -> Result<(), Refusal> {
        notifications::authenticate(&self.platform.environment, password, headers)?;
        let body = web::read(body, LARGEST_BODY).await?;
        if notifications::is_confirmation(headers) {
            return notifications::confirm(self.platform, headers, &body).await;
        }
        self.enqueue_records(&body).await
    }

    async fn on_push(&self, headers: &HeaderMap, body: impl Upload) -> Result<(), Refusal> {
        self.callers.admit(self.platform, headers, PUSH_ACCOUNTS).await?;
        let body = web::read(body, LARGEST_BODY).await?;
        // A subscription that unwraps its payloads sends the entry bare.
        self.enqueue_records(Push::parse(&body).as_ref().map_or(&body[..], |push| &push.data)).await
    }

    async fn on_slack(&self, headers: &HeaderMap, body: impl Upload) -> Result<(), Refusal> {
        let claim = slack::Claim::of(self.platform, headers)?;
        for letter in claim.presses(&web::read(body, LARGEST_BODY).await?)? {
            self.queue.send(&letter).await.map_err(Refusal::unavailable)?;
        }
        Ok(())
    }

    /// What can never be used is acknowledged too, or it would be sent again for days.
    async fn enqueue_records(&self, body: &[u8]) -> Result<(), Refusal> {
        let records = strip(&serde_json::from_slice(body).unwrap_or_default());
        if records.is_empty() {
            tracing::warn!("a push held no OCI event and no Google audit entry, and was dropped");
            return Ok(());
        }
        self.queue.send(&Letter::new(&Value::Array(records))).await.map_err(Refusal::unavailable)
    }
}
