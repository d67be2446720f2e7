//! Holds each call against the policies, and refuses it in its service's words.

use serde_json::{Value, json};

use super::{Access, Cloud, Decision, Grant, Policies};
use crate::faults::Refusal;
use crate::handle::valid;
use crate::json::Fields;
use crate::wire::{Request, Response};
use crate::world::World;
use crate::{Call, Handle, Service};

impl World {
    /// `None` if the call goes on to its service, which also answers those that are not validly signed.
    pub(crate) fn enforce(&mut self, service: Service, request: &Request) -> Option<Response> {
        if let Some(answer) = self.test_iam_permissions(request) {
            return Some(answer);
        }
        let needs = self.needs(service, request);
        if !needs.is_empty() {
            self.policies.log.push((Call::unanswered(request), needs.clone()));
        }
        let mut decisions = needs.iter().map(|access| (access, self.policies.authorize(access)));
        let (access, decision) = decisions.find(|(_, decision)| *decision != Decision::Allowed)?;
        Some(self.refuse(service, request, refusal(service, access, decision), false))
    }

    fn needs(&self, service: Service, request: &Request) -> Vec<Access> {
        let mut needs = Vec::new();
        if self.policies.governs(Cloud::Aws) {
            needs.extend(self.aws.needs(service, request, &self.s3));
        }
        if self.policies.governs(Cloud::Gcp) {
            needs.extend(self.gcp.needs(service, request, &self.gcs));
        }
        if self.policies.governs(Cloud::Oci) {
            needs.extend(self.oci.needs(service, request));
        }
        needs
    }

    fn test_iam_permissions(&self, request: &Request) -> Option<Response> {
        let resource = request.path.strip_prefix("/v1/")?.strip_suffix(":testIamPermissions")?;
        let member = self.gcp.member(request).filter(|_| self.policies.governs(Cloud::Gcp))?;
        let body: Value = serde_json::from_slice(&request.body).ok()?;
        let is_held = |permission: &&str| {
            self.policies.simulate(&Access::new(Cloud::Gcp, &member, permission, resource)) == Decision::Allowed
        };
        let held = Vec::from_iter(body.texts("permissions").into_iter().filter(is_held));
        Some(Response::json(200, &if held.is_empty() { json!({}) } else { json!({"permissions": held}) }))
    }
}

fn refusal(service: Service, access: &Access, decision: Decision) -> Refusal {
    let Access { permission, resource, .. } = access;
    let (status, code, message) = match (access.cloud, service) {
        // OCI does not tell a missing right from a missing resource.
        (Cloud::Oci, _) => (404, Some("NotAuthorizedOrNotFound"), None),
        (Cloud::Gcp, _) => {
            let code = (service == Service::Hosting).then_some("PERMISSION_DENIED");
            (403, code, Some(format!("Required '{permission}' permission for '{resource}'")))
        }
        (Cloud::Aws, Service::Hosting) => (400, Some("AccessDeniedException"), None),
        (Cloud::Aws, _) => {
            let why = match decision {
                Decision::Denied => "with an explicit deny in an identity-based policy".to_owned(),
                _ => format!("because no identity-based policy allows the {permission} action"),
            };
            let user = access.variable("aws:PrincipalArn").unwrap_or_default();
            (
                403,
                None,
                Some(format!("User: {user} is not authorized to perform: {permission} on resource: {resource} {why}")),
            )
        }
    };
    Refusal { status, code: code.map(String::from), message, ..Refusal::default() }
}

impl Handle {
    /// Puts a world's `policies` in place of those in force, and forgets the denials so far.
    #[track_caller]
    pub fn enforce(&self, policies: Value) {
        self.state().world.policies = valid(Policies::load(policies));
    }

    /// `PERMISSION on RESOURCE` for each call that a policy refused.
    pub fn denials(&self) -> Vec<String> {
        self.state().world.policies.denials.clone()
    }

    /// Those that could each have been taken away without a call being refused for it.
    pub fn unneeded_grants(&self) -> Vec<Grant> {
        let state = self.state();
        let unneeded = state.world.policies.rules.iter().filter(|rule| !rule.denies && !rule.is_needed);
        unneeded.map(|rule| rule.grant.clone()).collect()
    }

    /// Of the calls that needed a permission under the policies in force, those that others would have allowed.
    #[track_caller]
    pub fn calls_allowed_by(&self, policies: Value) -> Vec<Call> {
        let (others, state) = (valid(Policies::load(policies)), self.state());
        let is_allowed = |needs: &[Access]| needs.iter().all(|access| others.simulate(access) == Decision::Allowed);
        state.world.policies.log.iter().filter(|(_, needs)| is_allowed(needs)).map(|(call, _)| call.clone()).collect()
    }

    /// The routes under `/_sim/policies`.
    pub(crate) fn control_policies(
        &self,
        method: &str,
        segments: &[&str],
        body: impl FnOnce() -> Result<Value, String>,
    ) -> Result<Value, String> {
        Ok(match (method, segments) {
            ("PUT", []) => {
                self.state().world.policies = Policies::load(body()?)?;
                Value::Null
            }
            ("GET", ["denials"]) => json!(self.denials()),
            ("GET", ["unneeded"]) => json!(self.unneeded_grants()),
            ("POST", ["authorize"]) => {
                let access = serde_json::from_value(body()?).map_err(|error| error.to_string())?;
                json!(self.state().world.policies.authorize(&access) == Decision::Allowed)
            }
            _ => return Err(format!("no control endpoint {method} /_sim/policies/{}", segments.join("/"))),
        })
    }
}
