//! Work requests of both kinds of load balancer, read into one shape.

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_cloud::CloudError;
use unsnag_core::Cause;

use crate::Client;
use crate::balancer::Flavour;
use crate::client::Route;
use crate::endpoint::Service;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkRequest {
    pub id: String,
    #[serde(rename = "type", alias = "operationType", default)]
    pub operation: String,
    #[serde(rename = "lifecycleState", alias = "status", default)]
    state: String,
    #[serde(default)]
    pub compartment_id: String,
    load_balancer_id: Option<String>,
    pub time_accepted: Option<Timestamp>,
    #[serde(default)]
    error_details: Vec<Fault>,
    #[serde(default)]
    resources: Vec<Touched>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Fault {
    #[serde(rename = "errorCode", alias = "code")]
    code: String,
    message: String,
}

#[derive(Clone, Debug, Deserialize)]
struct Touched {
    #[serde(default)]
    identifier: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Create,
    Delete,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noun {
    Balancer,
    Listener,
    BackendSet,
    Backend,
    Other,
}

impl WorkRequest {
    pub(crate) fn route(flavour: Flavour, id: &str) -> Route {
        match flavour {
            Flavour::Classic => Route::new(Service::LoadBalancer, "loadBalancerWorkRequests").join(id),
            Flavour::Network => Route::new(Service::NetworkLoadBalancer, "workRequests").join(id),
        }
    }

    /// The kind of load balancer that a work request with this id changes.
    pub(crate) fn flavour_of(id: &str) -> Option<Flavour> {
        match id.split('.').nth(1)? {
            "loadbalancerworkrequest" => Some(Flavour::Classic),
            "networkloadbalancerworkrequest" | "nlbworkrequest" => Some(Flavour::Network),
            _ => None,
        }
    }

    pub(crate) fn balancer(&self) -> Option<&str> {
        self.load_balancer_id.as_deref().or_else(|| self.touched().find(|id| Flavour::of_id(id).is_some()))
    }

    /// `CreateBackendSet` and `CREATE_BACKENDSET` are one thing.
    pub(crate) fn what(&self) -> (Verb, Noun) {
        let name = self.operation.replace('_', "").to_ascii_lowercase();
        let verbs = [("create", Verb::Create), ("delete", Verb::Delete), ("update", Verb::Other)];
        let split = verbs.into_iter().find_map(|(word, verb)| Some((verb, name.strip_prefix(word)?)));
        match split.unwrap_or((Verb::Other, "")) {
            (verb, "loadbalancer" | "networkloadbalancer") => (verb, Noun::Balancer),
            (verb, "listener") => (verb, Noun::Listener),
            (verb, "backendset") => (verb, Noun::BackendSet),
            (verb, "backend") => (verb, Noun::Backend),
            (verb, _) => (verb, Noun::Other),
        }
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.state == "SUCCEEDED"
    }

    pub(crate) fn failed(&self) -> bool {
        self.state == "FAILED"
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.succeeded() && !self.failed() && self.state != "CANCELED"
    }

    pub(crate) fn touched(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|touched| touched.identifier.as_str())
    }

    /// Only an internal error is known to pass. A code that is not known is never retried unasked.
    pub(crate) fn cause(&self) -> Cause {
        let codes: Vec<String> =
            self.error_details.iter().map(|it| it.code.replace('_', "").to_ascii_lowercase()).collect();
        if codes.iter().any(|code| matches!(code.as_str(), "badinput" | "invalidparameter" | "limitexceeded")) {
            Cause::Lasting
        } else if !codes.is_empty()
            && codes.iter().all(|code| matches!(code.as_str(), "internalerror" | "internalservererror"))
        {
            Cause::Passing
        } else {
            Cause::Unclear
        }
    }

    /// What happened, in OCI's words.
    pub(crate) fn account(&self) -> String {
        if !self.failed() && self.error_details.is_empty() {
            return format!("the work request {} is {}", self.operation, self.state);
        }
        let words: Vec<String> = self.error_details.iter().map(|it| format!("{}: {}", it.code, it.message)).collect();
        let words = if words.is_empty() { "OCI gives no reason".to_owned() } else { words.join("; ") };
        format!("the work request {} ended {} ({})", self.operation, self.state, words.trim_end_matches('.'))
    }

    /// A network load balancer's errors take a call of their own.
    pub(crate) async fn load_errors(&mut self, client: &Client, flavour: Flavour) -> Result<(), CloudError> {
        if flavour == Flavour::Network && self.failed() {
            let route = Self::route(flavour, &self.id).join("errors");
            self.error_details = client.list(&route, &[("compartmentId", &self.compartment_id)]).await?;
        }
        Ok(())
    }
}
