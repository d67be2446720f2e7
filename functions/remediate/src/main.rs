//! The Lambda function that may change things: events, SQS batches, schedules and manual invokes.

use aws_lambda_events::sqs::SqsBatchResponse;
use jiff::{SignedDuration, Timestamp};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::{Value, json};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use unsnag_app::{App, Options, Request};
use unsnag_engine::{Budget, Platform, describe_error};

/// Kept back from the invocation's time for one more call, the journal and chat.
const RESERVE: SignedDuration = SignedDuration::from_secs(30);
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    // Other crates' logs are off, since they may hold payloads, and Audit records hold credentials.
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    let targets = Targets::new().with_target("unsnag", Level::INFO).with_target("remediate", Level::INFO);
    tracing_subscriber::registry().with(lines).with(targets).init();

    let platform = Platform::of_this_process()?;
    lambda_runtime::run(service_fn(|event| invoke(platform.clone(), event))).await
}

async fn invoke(platform: Platform, event: LambdaEvent<Value>) -> Result<Value, Diagnostic> {
    let budget = budget(platform.clock.now(), event.context.deadline);
    let app = App::new(platform, Options::default()).map_err(|error| failure("Setup", describe_error(&error)))?;
    let answer = app.handle(&event.payload, &Request::default(), budget).await;
    answer.ignored.iter().for_each(|why| tracing::info!(why, "event ignored"));
    answer.report.errors.iter().for_each(|error| tracing::error!(error, "not handled"));
    match answer.redeliver {
        Some(ids) => {
            let mut response = SqsBatchResponse::default();
            ids.into_iter().for_each(|id| response.add_failure(id));
            Ok(json!(response))
        }
        None if answer.failed => {
            Err(Diagnostic { error_type: "NotHandled".into(), error_message: answer.report.errors.join("; ") })
        }
        None => Ok(json!(answer.report)),
    }
}

fn failure(kind: &str, error: String) -> Diagnostic {
    tracing::error!(error, "not handled");
    Diagnostic { error_type: kind.to_owned(), error_message: error }
}

fn budget(now: Timestamp, deadline_ms: u64) -> Budget {
    let deadline =
        i64::try_from(deadline_ms).ok().and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok());
    // `cargo lambda watch` sends a length of time where Lambda sends a point in it.
    let left = deadline.map(|at| if at > now { at.duration_since(now) } else { at.as_duration().min(PATIENCE) });
    Budget { deadline: left.map(|left| now + (left - RESERVE.min(left / 3))), patience: PATIENCE }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_work_ends_early_enough_to_record_and_tell() {
        let now = Timestamp::from_second(1_800_000_000).unwrap();
        let seconds = |deadline_ms| budget(now, deadline_ms).deadline.unwrap().duration_since(now).as_secs();
        assert_eq!([seconds(1_800_000_900_000), seconds(1_800_000_030_000), seconds(600_000)], [870, 20, 270]);
    }
}
