use super::*;

const AMPLE: Duration = Duration::from_mins(5);

fn runtime_api(sim: &Sim) -> String {
    format!("http://{}/2018-06-01/runtime", variable(sim.lambda_environment(), "AWS_LAMBDA_RUNTIME_API"))
}

/// Echoes the next payload to `response` or `error`.
async fn echo(sim: &Sim, route: &str) {
    let next = http().get(format!("{}/invocation/next", runtime_api(sim))).send().await.unwrap();
    assert!(next.headers().contains_key("lambda-runtime-deadline-ms"));
    let id = next.headers()["lambda-runtime-aws-request-id"].to_str().unwrap();
    let answer = http().post(format!("{}/invocation/{id}/{route}", runtime_api(sim)));
    assert_eq!(answer.body(next.bytes().await.unwrap()).send().await.unwrap().status(), 202);
}

#[tokio::test]
async fn an_invocation_ends_with_a_response_an_error_or_a_time_out() {
    let sim = start(json!({})).await;
    assert_eq!(sim.invoke(json!("late"), Duration::ZERO).await.unwrap_err()["errorType"], "Sandbox.Timedout");
    assert_eq!(tokio::join!(sim.invoke(json!(1), AMPLE), echo(&sim, "response")).0, Ok(json!(1)));
    assert_eq!(tokio::join!(sim.invoke(json!(2), AMPLE), echo(&sim, "error")).0, Err(json!(2)));
}

#[tokio::test]
async fn a_function_that_cannot_start_fails_its_invocation() {
    let sim = start(json!({})).await;
    http().post(format!("{}/init/error", runtime_api(&sim))).json(&json!("broken")).send().await.unwrap();
    assert_eq!(sim.invoke(json!({}), AMPLE).await, Err(json!("broken")));
}
