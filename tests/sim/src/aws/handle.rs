//! What a test can see of AWS, and do to it.

use serde_json::{Value, json};

use super::api::Api;
use super::region::Place;
use super::trail;
use crate::handle::valid;
use crate::{Handle, Reply};

impl Handle {
    /// A call by another principal, such as Terraform: recorded, but not logged, throttled or subject to faults.
    #[track_caller]
    pub fn aws_call(&self, operation: &str, parameters: Value) -> Reply {
        valid(self.state().world.aws.call_as_pipeline(operation, &parameters))
    }

    /// The id or ARN of `COLLECTION/NAME`, or of a name that is unique.
    #[track_caller]
    pub fn aws_id(&self, name: &str) -> String {
        valid(self.state().world.aws.locate(name)).id
    }

    /// How many calls have found a bucket empty.
    pub fn aws_throttled(&self) -> usize {
        self.state().world.aws.throttled
    }

    /// What EventBridge delivers for each change and refused change, oldest first.
    pub fn aws_events(&self) -> Vec<Value> {
        self.state().world.aws.records.iter().map(trail::event).collect()
    }

    /// The event of an accepted DeleteCluster, whatever the cluster's real state.
    #[track_caller]
    pub fn aws_cluster_deleted_event(&self, name: &str) -> Value {
        valid(self.try_aws_cluster_deleted_event(name))
    }

    fn try_aws_cluster_deleted_event(&self, name: &str) -> Result<Value, String> {
        let aws = &mut self.state().world.aws;
        let place = aws.cluster(name).map_or_else(Place::home, |(place, _)| place.clone());
        let event = json!({"eventName": "DeleteCluster", "resource": name, "eventTime": "now"});
        Ok(trail::event(&aws.region(&place).complete_event(event)?.1))
    }

    /// The routes under `/_sim/aws/`.
    pub(crate) fn control_aws(
        &self,
        method: &str,
        segments: &[&str],
        body: impl FnOnce() -> Result<Value, String>,
    ) -> Result<Value, String> {
        Ok(match (method, segments) {
            ("POST", ["call", operation]) => {
                let reply = self.state().world.aws.call_as_pipeline(operation, &body()?)?;
                json!({"status": reply.status, "body": reply.body})
            }
            ("GET", ["id", name]) => json!(self.state().world.aws.locate(name)?.id),
            ("POST", ["neighbour"]) => {
                let aws = &mut self.state().world.aws;
                let now = aws.now;
                json!(aws.region(&Place::home()).buckets.take(Api::Elbv2, true, now))
            }
            ("GET", ["throttled"]) => json!(self.aws_throttled()),
            ("GET", ["events"]) => json!(self.aws_events()),
            ("GET", ["cluster-deleted", name]) => self.try_aws_cluster_deleted_event(name)?,
            _ => return Err(format!("no control endpoint {method} /_sim/aws/{}", segments.join("/"))),
        })
    }
}
