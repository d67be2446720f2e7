//! The Lambda function that may change things: events, SQS batches, schedules and manual invokes.

use aws_lambda_events::sqs::SqsBatchResponse;
use jiff::{SignedDuration, Timestamp};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::{Value, json};
use unsnag_app::{AllVaults, App, Options, Request, named_queue};
use unsnag_cloud::{Budget, Platform, describe_error};
use unsnag_host::Secrets;

/// Unlike the system's, it reuses the room that a scope's lists leave for the plan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    unsnag_host::log_as_json("remediate");
    let secrets = &Secrets::new(Platform::of_this_process()?, AllVaults);
    lambda_runtime::run(service_fn(|event| invoke(secrets, event))).await
}

async fn invoke(secrets: &Secrets, event: LambdaEvent<Value>) -> Result<Value, Diagnostic> {
    let platform = secrets.platform().await.map_err(not_set_up)?;
    let budget = budget(platform.clock.now(), event.context.deadline);
    let queue = named_queue(&platform).map_err(|error| not_set_up(error.to_string()))?;
    let app = App::load(platform, Options { queue, ..Options::default() }).await;
    let app = app.map_err(|error| not_set_up(describe_error(&error)))?;
    app.acknowledge_test_events(&event.payload).await;
    let mut answer = app.handle(&event.payload, &Request::default(), budget).await;
    answer.log();
    match answer.redeliver {
        Some(ids) => {
            let mut response = SqsBatchResponse::default();
            ids.into_iter().for_each(|id| response.add_failure(id));
            Ok(json!(response))
        }
        None if answer.failed => {
            Err(Diagnostic { error_type: "NotHandled".into(), error_message: answer.report.errors.join("; ") })
        }
        None => Ok(json!(answer.response())),
    }
}

fn not_set_up(error: String) -> Diagnostic {
    tracing::error!(error, "not handled");
    Diagnostic { error_type: "Setup".to_owned(), error_message: error }
}

fn budget(now: Timestamp, deadline_ms: u64) -> Budget {
    let at = i64::try_from(deadline_ms).ok().and_then(|it| Timestamp::from_millisecond(it).ok()).unwrap_or(now);
    // `cargo lambda watch` sends a length of time where Lambda sends a point in it.
    let left = if at > now { at.duration_since(now) } else { at.as_duration().min(SignedDuration::from_mins(5)) };
    unsnag_host::budget(now, left)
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
