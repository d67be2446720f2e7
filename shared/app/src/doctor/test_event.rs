//! Sends an event that means nothing along the paths that real ones take, and sees it arrive.

use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use unsnag_cloud::describe_error;
use unsnag_engine::CheckReport;
use unsnag_host::{Letter, QUEUE_VARIABLE};
use uuid::Uuid;

use super::checks::{failed, passed};
use crate::{App, Error, named_queue, providers, services};

/// The topics to which a log sink or OCI's rules publish, with commas between them.
const TOPICS_VARIABLE: &str = "UNSNAG_EVENT_TOPICS";
const QUEUED_METHOD: &str = "unsnag.test";
const PATIENCE_SECONDS: u32 = 45;

#[derive(Clone, Copy)]
enum Path<'a> {
    Queue,
    Topic(&'a str),
}

impl App {
    /// A host calls this before it handles the payload, which ignores a test event as any that it does not know.
    pub async fn acknowledge_test_events(&self, payload: &Value) {
        for id in test_events(payload) {
            match async { Ok::<_, Error>(self.store()?.end_test_event(id).await?) }.await {
                Ok(()) => tracing::info!(%id, "a test event arrived"),
                Err(error) => tracing::error!(error = describe_error(&error), "a test event could not be acknowledged"),
            }
        }
    }

    pub(super) async fn check_event_paths(&self) -> Vec<CheckReport> {
        let environment = &self.platform.environment;
        let topics = environment.get(TOPICS_VARIABLE).unwrap_or_default().split(',').map(str::trim);
        let topics = topics.filter(|topic| !topic.is_empty()).map(Path::Topic);
        let paths = environment.get(QUEUE_VARIABLE).map(|_| Path::Queue).into_iter().chain(topics);
        let checks: Vec<_> = paths.map(|path| self.check_path(path)).collect();
        join_all(checks).await
    }

    async fn check_path(&self, path: Path<'_>) -> CheckReport {
        let (what, hint) = match path {
            Path::Queue => ("the queue".to_owned(), "Check that the queue triggers the function"),
            Path::Topic(topic) => {
                (format!("topic {topic}"), "Check that its subscription is active, and the gate's log")
            }
        };
        let what = format!("test event through {what}");
        match self.round_trip(path).await {
            Ok(true) => passed(what, "it reached a function that shares this store"),
            Ok(false) => {
                let hint = format!("{hint}, and that the function uses this store");
                failed(what, format!("it did not arrive within {PATIENCE_SECONDS} seconds"), Some(hint))
            }
            Err(error) => failed(what, describe_error(&error), None),
        }
    }

    async fn round_trip(&self, path: Path<'_>) -> Result<bool, Error> {
        let store = self.store()?;
        let id = store.expect_test_event().await?;
        let arrival = async {
            self.send_test_event(path, id).await?;
            for _ in 0..PATIENCE_SECONDS {
                self.platform.clock.sleep(Duration::from_secs(1)).await;
                if !store.awaits_test_event(id).await? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let arrived = arrival.await;
        store.end_test_event(id).await?;
        arrived
    }

    async fn send_test_event(&self, path: Path<'_>, id: Uuid) -> Result<(), Error> {
        let now = self.platform.clock.now();
        match path {
            Path::Queue => {
                let queue = named_queue(&self.platform)?.ok_or(Error::Setup(format!("{QUEUE_VARIABLE} is not set")))?;
                // Shaped as a log entry, since the gate before a Pub/Sub queue lets nothing else through.
                let payload = json!({"methodName": QUEUED_METHOD, "resourceName": id.to_string()});
                Ok(queue.send(&Letter::new(&json!([{"timestamp": now, "protoPayload": payload}]))).await?)
            }
            Path::Topic(topic) => {
                let unknown =
                    || Error::Setup("it is neither projects/PROJECT/topics/NAME nor a topic's OCID".to_owned());
                let topic = services::topic(&self.platform, topic)?.ok_or_else(unknown)?;
                Ok(topic.publish("unsnag test event", &topic.test_event(id, now).to_string(), now).await?)
            }
        }
    }
}

/// In a record, an array of them, or an SQS batch of those.
fn test_events(payload: &Value) -> Vec<Uuid> {
    let in_records = |records: &Value| {
        let records = records.as_array().map_or(std::slice::from_ref(records), Vec::as_slice);
        Vec::from_iter(records.iter().filter_map(id_of))
    };
    let Some(messages) = payload["Records"].as_array() else { return in_records(payload) };
    let bodies = messages.iter().filter_map(|it| it["body"].as_str()).filter(|body| body.contains(QUEUED_METHOD));
    bodies.filter_map(|body| serde_json::from_str(body).ok()).flat_map(|body| in_records(&body)).collect()
}

fn id_of(record: &Value) -> Option<Uuid> {
    if record["protoPayload"]["methodName"] == QUEUED_METHOD {
        return record["protoPayload"]["resourceName"].as_str()?.parse().ok();
    }
    providers::ALL.iter().find_map(|provider| provider.test_event_id(record))
}
