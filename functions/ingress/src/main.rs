//! The public Lambda function, on a Function URL. It verifies the sender, and may only enqueue.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderName, HeaderValue, Request, StatusCode};
use http_body_util::Full;
use hyper::body::Bytes;
use lambda_runtime::{LambdaEvent, service_fn};
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::Platform;
use unsnag_host::gate::{Callers, Gate, LARGEST_BODY};
use unsnag_host::web::{Refusal, Reply};
use unsnag_host::{OnlyAws, Secrets, Sqs};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UrlEvent {
    raw_path: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    request_context: Context,
    body: Option<String>,
    #[serde(default)]
    is_base64_encoded: bool,
}

#[derive(Deserialize)]
struct Context {
    http: Http,
}

#[derive(Deserialize)]
struct Http {
    method: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    unsnag_host::log_as_json("ingress");
    let platform = Platform::of_this_process()?;
    let (queue, callers) = (&Sqs::named(&platform)?, &Callers::verified());
    let secrets = &Secrets::new(platform, OnlyAws);
    lambda_runtime::run(service_fn(|event: LambdaEvent<Value>| async move {
        let answer = async {
            let request = request(event.payload)?;
            let platform = &secrets.platform().await.map_err(Refusal::unavailable)?;
            Ok::<_, Refusal>(Gate { platform, queue, callers }.answer(request).await)
        };
        Ok::<_, lambda_runtime::Error>(response(answer.await.unwrap_or_else(Reply::from)))
    }))
    .await
}

fn request(event: Value) -> Result<Request<Full<Bytes>>, Refusal> {
    let malformed = || Refusal::new(StatusCode::BAD_REQUEST, "it is not a Function URL's event");
    let event: UrlEvent = serde_json::from_value(event).map_err(|_| malformed())?;
    let body = event.body.unwrap_or_default();
    // Lambda hands over the whole body, so all that can be spared is decoding it.
    if body.len() > LARGEST_BODY.div_ceil(3) * 4 {
        return Err(Refusal::too_large(LARGEST_BODY));
    }
    let body =
        if event.is_base64_encoded { BASE64_STANDARD.decode(body).map_err(|_| malformed())? } else { body.into() };
    let request = Request::builder().method(event.request_context.http.method.as_str()).uri(event.raw_path);
    let mut request = request.body(Full::from(body)).map_err(|_| malformed())?;
    let header =
        |(name, value): (String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    request.headers_mut().extend(event.headers.into_iter().filter_map(header));
    Ok(request)
}

fn response(reply: Reply) -> Value {
    let headers = reply.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    json!({"statusCode": reply.status().as_u16(), "headers": BTreeMap::from_iter(headers), "body": reply.body()})
}
