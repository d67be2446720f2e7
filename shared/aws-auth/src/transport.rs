//! Lets the credential chain make its calls with unsnag's HTTP client, so that there is one TLS stack.

use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use unsnag_cloud::Platform;

#[derive(Clone, Debug)]
struct Connector {
    http: reqwest::Client,
    timeout: Duration,
}

pub(crate) fn over(http: &reqwest::Client) -> SharedHttpClient {
    let http = http.clone();
    http_client_fn(move |settings, _| {
        // The metadata service is given a second, since on most machines there is none.
        let timeout = settings.read_timeout().unwrap_or(Platform::CALL_TIMEOUT);
        SharedHttpConnector::new(Connector { http: http.clone(), timeout })
    })
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let Self { http, timeout } = self.clone();
        HttpConnectorFuture::new(async move {
            let failed = |error: reqwest::Error| ConnectorError::io(error.without_url().into());
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
            let mut request = reqwest::Request::try_from(request).map_err(failed)?;
            *request.timeout_mut() = Some(timeout);
            let answer = http.execute(request).await.map_err(failed)?;
            let mut response = http::Response::new(SdkBody::empty());
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = answer.bytes().await.map_err(failed)?.into();
            HttpResponse::try_from(response).map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
