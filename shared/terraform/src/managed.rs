//! The cloud resources that a state or a plan manages.

use crate::{Action, CloudId, Document, Instance};

/// By these a listener, a backend or an attachment names the resource with which it would be deleted.
const PARENTS: [&str; 5] =
    ["load_balancer_id", "network_load_balancer_id", "load_balancer_arn", "target_group_arn", "elb"];

impl Instance {
    /// Other providers' ids can be secrets.
    pub(crate) fn is_kept(&self) -> bool {
        ["aws_", "google_", "oci_"].iter().any(|prefix| self.kind.starts_with(prefix)) || self.recorded.is_listener()
    }

    fn managed(&self) -> impl Iterator<Item = String> {
        let own = ["id", "self_link", "security_group_rule_id"].into_iter().filter_map(|name| self.recorded.text(name));
        let stays = self.actions != [Action::Delete];
        let parents = PARENTS.into_iter().filter(move |_| stays).filter_map(|name| self.recorded.text(name));
        // A classic load balancer's id is its name.
        let is_classic = self.kind.starts_with("aws_elb");
        let id = move |text: &str| match CloudId::parse(text) {
            Some(parsed) => Some(parsed.id),
            None => (is_classic || text.starts_with("sgr-")).then(|| text.to_owned()),
        };
        let rule = self.recorded.text("network_security_group_id").zip(self.recorded.text("id"));
        // A listener's ARN is its load balancer's, with another word and one more segment.
        let listener = self.recorded.text("listener_arn").filter(|_| stays).and_then(|arn| arn.rsplit_once('/'));
        let by_listener = listener.map(|(arn, _)| arn.replacen(":listener/", ":loadbalancer/", 1));
        own.chain(parents)
            .filter_map(id)
            .chain(by_listener)
            .chain(rule.map(|(group, rule)| format!("{group}/securityRules/{rule}")))
    }
}

impl Document {
    /// Ids as the clouds write them. Data sources are not among them.
    pub fn managed(&self) -> impl Iterator<Item = String> {
        self.instances.iter().flat_map(Instance::managed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    const RULE: &str = "projects/p/regions/us-east1/forwardingRules/web";
    const BALANCER: &str = "ocid1.loadbalancer.oc1.iad.web";

    fn managed(file: Value) -> Vec<String> {
        crate::read(file.to_string().as_bytes()).unwrap().managed().collect()
    }

    fn in_state(mode: &str, kind: &str, attributes: Value) -> Vec<String> {
        let resource = json!({"mode": mode, "type": kind, "name": "it", "instances": [{"attributes": attributes}]});
        managed(json!({"version": 4, "resources": [resource]}))
    }

    #[test]
    fn each_providers_way_of_writing_an_id_is_known() {
        let link = json!({"id": "web", "self_link": format!("https://www.googleapis.com/compute/v1/{RULE}")});
        assert_eq!(in_state("managed", "google_compute_forwarding_rule", link), [RULE]);
        let rule = json!({"listener_arn": "arn:aws:elasticloadbalancing:r:1:listener/app/web/0a/1b"});
        let balancer = "arn:aws:elasticloadbalancing:r:1:loadbalancer/app/web/0a";
        assert_eq!(in_state("managed", "aws_lb_listener_rule", rule), [balancer]);
        assert_eq!(in_state("managed", "aws_elb", json!({"id": "a0123"})), ["a0123"]);
        assert_eq!(in_state("managed", "oci_load_balancer_backend", json!({"load_balancer_id": BALANCER})), [BALANCER]);
    }

    #[test]
    fn a_data_source_and_another_kinds_name_are_not_managed() {
        assert!(in_state("data", "oci_load_balancer_load_balancer", json!({"id": BALANCER})).is_empty());
        assert!(in_state("managed", "aws_s3_bucket", json!({"id": "web"})).is_empty());
    }

    #[test]
    fn a_targeted_plan_still_manages_the_rest_of_its_state() {
        let kind = "oci_load_balancer_load_balancer";
        let resource = json!({"address": format!("{kind}.web"), "mode": "managed", "type": kind, "name": "web",
            "values": {"id": BALANCER}});
        let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [resource]}}});
        assert_eq!(managed(json!({"format_version": "1.2", "resource_changes": [], "prior_state": state})), [BALANCER]);
    }

    #[test]
    fn a_part_that_a_plan_deletes_does_not_keep_its_load_balancer() {
        let with = |action| {
            let change = json!({"actions": [action], "before": {"load_balancer_id": BALANCER}});
            let change =
                json!({"address": "a.b", "mode": "managed", "type": "oci_load_balancer_backend", "change": change});
            managed(json!({"format_version": "1.2", "resource_changes": [change]})).len()
        };
        assert_eq!((with("no-op"), with("delete")), (1, 0));
    }
}
