//! What every call passes through: signature, rate limit, parameters, the action, and CloudTrail.

use serde_json::{Value, json};

use super::api::{Api, Operation, is_read};
use super::auth::Caller;
use super::error::{Error, Result};
use super::region::{Place, Region};
use super::{Aws, iam, uuid, xml};
use crate::faults::Refusal;
use crate::policy::Policies;
use crate::time;
use crate::wire::{Reply, Request, Response};

impl Aws {
    pub(crate) fn serve(&mut self, request: &Request, policies: &Policies) -> Response {
        let Some(operation) = Operation::of(request) else { return Response::empty(404) };
        let result = self.authenticate(operation.api, request).and_then(|(caller, place)| {
            let (now, throttles) = (self.now, self.settings.aws_throttling);
            if throttles && !self.region(&place).buckets.take(operation.api, is_read(&operation.action), now) {
                self.throttled += 1;
                return Err(operation.api.throttled());
            }
            let input = operation.input(request)?;
            match operation.api {
                Api::Iam => iam::serve(policies, &operation.action, &input),
                _ => self.perform(&place, &caller, &operation, &input),
            }
        });
        self.respond(&operation, result)
    }

    pub(crate) fn refuse(&mut self, request: &Request, refusal: &Refusal, recorded_already: bool) -> Response {
        let Some(operation) = Operation::of(request) else { return Response::empty(refusal.status) };
        let result = self.authenticate(operation.api, request).and_then(|(caller, place)| {
            let result = Err(Error::injected(operation.api, &operation.action, &caller.arn(), refusal));
            if !recorded_already {
                self.region(&place).record(&caller, &operation, &operation.input(request)?, &result);
            }
            result
        });
        self.respond(&operation, result)
    }

    /// `name` is `API:Action`.
    pub(super) fn call_as_pipeline(&mut self, name: &str, input: &Value) -> std::result::Result<Reply, String> {
        let (api, action) = name.split_once(':').unwrap_or_default();
        let api = Api::ALL.into_iter().find(|it| it.name() == api);
        let api = api.ok_or_else(|| format!("{name:?} is not an operation such as \"ec2:DeleteSubnet\""))?;
        let place = Place::home();
        Ok(
            match self.perform(
                &place,
                &Caller::pipeline(&place.account),
                &Operation { api, action: action.into() },
                input,
            ) {
                Ok(body) => Reply::ok(body),
                Err(error) => Reply::new(error.status, json!({"code": error.code, "message": error.message})),
            },
        )
    }

    fn perform(&mut self, place: &Place, caller: &Caller, operation: &Operation, input: &Value) -> Result {
        if operation.api == Api::Sts {
            return self.serve_sts(caller, &operation.action, input);
        }
        if operation.api == Api::Organizations {
            return self.serve_organizations(place, &operation.action, input);
        } else if operation.api == Api::Ec2 && operation.action == "DescribeRegions" {
            return Api::Ec2.check("", input).map(|()| self.enabled_regions(&place.account));
        }
        let mut reply = self.region(place).perform(caller, operation, input)?;
        if let Some(cluster) = reply.get_mut("cluster") {
            self.advertise_api_server(cluster);
        }
        Ok(reply)
    }

    fn respond(&self, Operation { api, action }: &Operation, result: Result) -> Response {
        let id = uuid(&format!("{action} {}", self.now));
        let json_type = if *api == Api::Eks { "application/json" } else { "application/x-amz-json-1.1" };
        match (api.version(), result) {
            (Some(_), Ok(body)) => Response::new(200, "text/xml", xml::reply(*api, action, &id, &body)),
            (Some(_), Err(error)) => Response::new(error.status, "text/xml", xml::refusal(*api, &id, &error)),
            (None, Ok(body)) => Response::new(200, json_type, body.to_string()),
            (None, Err(Error { status, code, message })) if *api == Api::Eks => {
                Response::json(status, &json!({"message": message})).with("x-amzn-errortype", code)
            }
            (None, Err(Error { status, code, message })) => {
                Response::new(status, json_type, json!({"__type": code, "message": message}).to_string())
            }
        }
        .with("x-amzn-requestid", id)
        .with("date", time::http_date(self.now))
    }
}

impl Region {
    pub(super) fn perform(&mut self, caller: &Caller, operation: &Operation, input: &Value) -> Result {
        let Operation { api, action } = operation;
        let (_, parameters, act) = api.action(action).ok_or_else(|| unknown_action(*api, action))?;
        let result =
            api.check(parameters, input).and_then(|()| match input["DryRun"] == true {
                true => Err(Error::new("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
                    .with_status(412)),
                false => act(self, input),
            });
        self.record(caller, operation, input, &result);
        result
    }
}

pub(super) fn unknown_action(api: Api, action: &str) -> Error {
    match api.version() {
        Some(version) => {
            Error::new("InvalidAction", format!("Could not find operation {action} for version {version}"))
        }
        None => Error::new("UnknownOperationException", action),
    }
}
