//! Tells chat what it would miss when the store fails, since the outbox is in the store too.

use serde_json::{Value, json};
use unsnag_cloud::with_retries;
use uuid::Uuid;

use crate::store::{digest, writer};
use crate::{Engine, Notice, Post, Report, RunRequest, ScopeReport, Tone, Topic};

impl Engine {
    /// Says that a run ended on this error: once a day, as far as the store can still count.
    pub async fn alert(&self, run_request: &RunRequest, error: String) {
        let scope = self.cloud.scope();
        let folder = format!("alerts/{}/{}", writer(scope), digest(&scope.root));
        let key = format!("{folder}/{}.json", self.clock.now().strftime("%F"));
        if self.channels.is_empty() || matches!(self.store.get::<Value>(&key).await, Ok(Some(_))) {
            return;
        }
        let report = Report {
            scopes: vec![ScopeReport::new(scope, run_request.mode)],
            store: Some(self.store.name().to_owned()),
            ..Report::of_error(error)
        };
        if self
            .post_now(&Notice {
                incident: Default::default(),
                cause: run_request.trigger.cause(),
                report,
                tone: Tone::News,
                history: Default::default(),
            })
            .await
        {
            // If these fail too, the worst is a repeat.
            for earlier in self.store.list(&folder).await.unwrap_or_default() {
                let _ = self.store.delete(&earlier).await;
            }
            let _ = self.store.create(&key, &json!({})).await;
        }
    }

    /// Posts without the outbox. Returns whether any channel took the message.
    pub(crate) async fn post_now(&self, notice: &Notice) -> bool {
        let id = Uuid::new_v4().to_string();
        let post = Post { id: &id, written: self.clock.now(), topic: Topic::Incident(notice), earlier: None };
        let mut heard = false;
        for channel in &self.channels {
            match with_retries(&self.clock, 2, || channel.post(post)).await {
                Ok(_) => heard = true,
                Err(error) => tracing::warn!(channel = channel.name(), %error, "a message was neither sent nor stored"),
            }
        }
        heard
    }
}
