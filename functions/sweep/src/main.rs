//! The scheduled Lambda function. It enqueues the work of a sweep, and holds no cloud's credentials.

use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde_json::{Value, json};
use unsnag_app::Options;
use unsnag_engine::{Platform, describe_error};
use unsnag_host::{OnlyAws, Secrets};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    unsnag_host::log_as_json("sweep");
    let secrets = &Secrets::new(Platform::of_this_process()?, OnlyAws);
    lambda_runtime::run(service_fn(|_: LambdaEvent<Value>| async move {
        sweep(secrets).await.map_err(|error| {
            tracing::error!(error, "not handled");
            Diagnostic { error_type: "NotSwept".to_owned(), error_message: error }
        })
    }))
    .await
}

async fn sweep(secrets: &Secrets) -> Result<Value, String> {
    let enqueued = unsnag_app::enqueue_sweep(&secrets.platform().await?, &Options::default()).await;
    Ok(json!(enqueued.map_err(|error| describe_error(&error))?))
}
