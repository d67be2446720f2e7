//! The records of changes to balancers. None names the listener, backend set or backend that it is about.

use serde_json::{Value, json};

use crate::json::{Fields, overwrite};
use crate::oci::error::Result;
use crate::oci::kind::Kind;
use crate::oci::routes::{Operation, Routes};
use crate::oci::store::Presence;
use crate::oci::{HOME_REGION, Oci, ids, resources};

pub(super) enum Failure {
    Internal,
    BadInput(String),
}

pub(super) fn routes(routes: &mut Routes) {
    routes.add(Kind::LoadBalancer, "GET {id}/workRequests", "ListWorkRequests", list_of_load_balancer);
    routes.add(Kind::LoadBalancerWorkRequest, "GET {id}", "GetWorkRequest", resources::get);
    routes.readable(Kind::WorkRequest);
    routes.add(Kind::WorkRequest, "GET {id}/errors", "ListWorkRequestErrors", |oci, operation| {
        oci.listed_compartment(operation)?;
        oci.page_of_values(operation, operation.resource.items("errors").to_vec())
    });
}

fn list_of_load_balancer(oci: &mut Oci, operation: &Operation) -> Result {
    let requests = oci.store.entries(Kind::LoadBalancerWorkRequest);
    let requests = requests.filter(|entry| entry.value["loadBalancerId"] == operation.id());
    oci.page(operation, requests.map(|entry| (entry.position, entry)), resources::shown)
}

/// A load balancer's `type`, or a network load balancer's `operationType`.
pub(super) fn type_of(operation: &Operation) -> String {
    if operation.kind == Kind::LoadBalancer {
        return operation.name.into();
    }
    let name = operation.name.replace("BackendSet", "Backendset").replace("NetworkSecurityGroups", "Nsgs");
    let words =
        name.char_indices().flat_map(|(at, letter)| [(at > 0 && letter.is_uppercase()).then_some('_'), Some(letter)]);
    words.flatten().collect::<String>().to_uppercase()
}

impl Oci {
    pub(super) fn open_work_request(&mut self, operation: &Operation, balancer: &str) -> String {
        let (kind, mut request) = if operation.kind == Kind::LoadBalancer {
            let request = json!({"loadBalancerId": balancer, "type": type_of(operation), "lifecycleState": "ACCEPTED"});
            (Kind::LoadBalancerWorkRequest, request)
        } else {
            let resource = json!({"identifier": balancer, "actionType": "IN_PROGRESS"});
            (
                Kind::WorkRequest,
                json!({"resources": [resource], "operationType": type_of(operation), "status": "ACCEPTED"}),
            )
        };
        request["timeAccepted"] = self.timestamp().into();
        if operation.region != HOME_REGION {
            request["region"] = operation.region.into();
        }
        self.add_own(kind, request, Presence::Listed)
    }

    pub(super) fn start_work_request(&mut self, id: &str) {
        let now = self.timestamp();
        self.store.change(id, |request| match request["status"] {
            Value::Null => request["lifecycleState"] = "IN_PROGRESS".into(),
            _ => overwrite(request, json!({"status": "IN_PROGRESS", "timeStarted": now})),
        });
    }

    pub(super) fn finish_work_request(&mut self, id: &str, failure: Option<Failure>) {
        let now = self.timestamp();
        let state = if failure.is_some() { "FAILED" } else { "SUCCEEDED" };
        // The codes of a load balancer and of a network load balancer, and the message.
        let error = failure.map(|failure| match failure {
            Failure::Internal => ("INTERNAL_ERROR", "InternalServerError", "An internal error occurred.".into()),
            Failure::BadInput(message) => ("BAD_INPUT", "InvalidParameter", message),
        });
        self.store.change(id, |request| {
            let end = if request["status"].is_null() {
                let errors = Vec::from_iter(error.map(|(code, _, message)| json!({"errorCode": code, "message": message})));
                json!({"lifecycleState": state, "message": workflow_message(request, errors.is_empty()), "errorDetails": errors})
            } else {
                let errors = error.map(|(_, code, message)| json!({"code": code, "message": message, "timestamp": now}));
                let resources = finished_resources(request);
                json!({"status": state, "percentComplete": 100.0, "resources": resources, "errors": Vec::from_iter(errors)})
            };
            overwrite(request, end);
            request["timeFinished"] = now.into();
        });
    }

    /// For a balancer that the world lists as being deleted, once it has gone.
    pub(in crate::oci) fn finish_deletion_requests(&mut self, balancer: &str) {
        let is_open = |state: &str| matches!(state, "ACCEPTED" | "IN_PROGRESS");
        let plain = self.store.living(Kind::LoadBalancerWorkRequest).filter(|it| {
            it["loadBalancerId"] == balancer && it["type"] == "DeleteLoadBalancer" && is_open(it.text("lifecycleState"))
        });
        let network = self.store.living(Kind::WorkRequest).filter(|it| {
            it["resources"][0]["identifier"] == balancer
                && it["operationType"] == "DELETE_NETWORK_LOAD_BALANCER"
                && is_open(it.text("status"))
        });
        let open: Vec<_> = plain.chain(network).map(|request| request.id().to_owned()).collect();
        open.iter().for_each(|id| self.finish_work_request(id, None));
    }
}

/// JSON inside a string, as the real service has it.
fn workflow_message(request: &Value, succeeded: bool) -> String {
    let message = json!({
        "eventId": ids::uuid(request.id()),
        "loadBalancerId": request["loadBalancerId"],
        "workflowName": format!("{}Workflow", request.text("type").replace("CreateListener", "AddListener")),
        "type": if succeeded { "SUCCESS" } else { "FAILURE" },
        "message": if succeeded { "OK" } else { "The workflow did not complete." },
        "workRequestId": request["id"],
    });
    format!("{message:#}")
}

/// The balancer is the resource even when a part of it was created: Oracle's provider looks for it under that action.
fn finished_resources(request: &Value) -> Vec<Value> {
    let action = match request.text("operationType").split('_').next() {
        Some("CREATE") => "CREATED",
        Some("DELETE") => "DELETED",
        _ => "UPDATED",
    };
    let mut resources = request.items("resources").to_vec();
    resources.iter_mut().for_each(|resource| overwrite(resource, json!({"actionType": action})));
    resources
}
