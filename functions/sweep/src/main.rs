//! The scheduled Lambda function. It enqueues the work of a sweep, and holds no cloud's credentials.

use std::sync::Arc;

use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::{Value, json};
use unsnag_app::{App, Error, Options};
use unsnag_cloud::{Platform, describe_error};
use unsnag_host::Sqs;

/// Unlike the system's, it reuses the room that a scope's lists leave for the plan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    unsnag_host::log_as_json("sweep");
    let platform = &Platform::of_this_process()?;
    lambda_runtime::run(service_fn(|_: LambdaEvent<Value>| async move {
        sweep(platform).await.map_err(|error| {
            let error = describe_error(&error);
            tracing::error!(error, "not handled");
            Diagnostic { error_type: "NotSwept".to_owned(), error_message: error }
        })
    }))
    .await
}

async fn sweep(platform: &Platform) -> Result<Value, Error> {
    let options = Options { queue: Some(Arc::new(Sqs::named(platform)?)), ..Options::default() };
    let enqueued = App::load(platform.clone(), options).await?.enqueue_sweep().await?;
    tracing::info!(enqueued, "sweep enqueued");
    Ok(json!({"enqueued": enqueued}))
}
