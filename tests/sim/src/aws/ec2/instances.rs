//! Ending instances, and launch templates.

use serde_json::{Value, json};

use super::describe::PAGING_OF_TEMPLATES;
use super::new_tags;
use crate::aws::api::Action;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::aws::region::{Due, Region};
use crate::json::Fields;

/// The lists in a template's data, as a request and as the model name them.
const LISTS: [(&str, &str); 5] = [
    ("BlockDeviceMapping", "BlockDeviceMappings"),
    ("NetworkInterface", "NetworkInterfaces"),
    ("SecurityGroupId", "SecurityGroupIds"),
    ("TagSpecification", "TagSpecifications"),
    ("Tag", "Tags"),
];

pub(super) const ACTIONS: &[Action] = &[
    (
        "RunInstances",
        "MinCount! MaxCount! ImageId InstanceType SubnetId SecurityGroupId ClientToken TagSpecification",
        Region::run_instance,
    ),
    ("TerminateInstances", "InstanceId!", Region::terminate_instances),
    (
        "CreateLaunchTemplate",
        "LaunchTemplateName! LaunchTemplateData! ClientToken TagSpecification",
        Region::create_template,
    ),
    (
        "DescribeLaunchTemplateVersions",
        "LaunchTemplateId LaunchTemplateVersion MaxResults NextToken",
        Region::describe_template_versions,
    ),
    ("DeleteLaunchTemplate", "LaunchTemplateId!", |region, input| {
        let template = region.get(Kind::LaunchTemplate, input.text("LaunchTemplateId"))?.clone();
        region.delete(Kind::LaunchTemplate, template.id());
        Ok(json!({"LaunchTemplate": template}))
    }),
];

impl Region {
    /// Always one.
    fn run_instance(&mut self, input: &Value) -> Result {
        let instance = json!({
            "InstanceType": input["InstanceType"], "SubnetId": input["SubnetId"], "SecurityGroups": input.texts("SecurityGroupId"),
            "LaunchTime": "now", "Tags": new_tags(input, "instance")?,
        });
        let id = self.create(Kind::Instance, instance)?;
        Ok(json!({"Instances": [{"InstanceId": id}]}))
    }

    fn terminate_instances(&mut self, input: &Value) -> Result {
        let ids = input.texts("InstanceId");
        for id in &ids {
            if self.get(Kind::Instance, id)?["disableApiTermination"] == true {
                return Err(Error::new("OperationNotPermitted", format!("The instance '{id}' may not be terminated.")));
            }
        }
        for id in &ids {
            if self.get(Kind::Instance, id)?["State"]["Name"] != "terminated" {
                self.set(Kind::Instance, id, json!({"State": {"Name": "shutting-down"}}))?;
                self.schedule(self.settings.vnic_linger, Kind::Instance, id, Due::Terminate);
            }
        }
        Ok(json!({"Instances": Value::from_iter(ids.iter().map(|id| json!({"InstanceId": id})))}))
    }

    /// Its first interface goes with it. Other interfaces, and volumes, are let go.
    pub(in crate::aws) fn finish_terminating(&mut self, id: &str) -> Result<()> {
        for interface in self.store.linked_ids(Kind::Interface, Link::to(id)) {
            let attachment = &self.get(Kind::Interface, &interface)?["Attachment"];
            match attachment["DeviceIndex"] == 0 || attachment["DeleteOnTermination"] == true {
                true => self.delete(Kind::Interface, &interface),
                false => self.set(Kind::Interface, &interface, json!({"Attachment": null, "Status": "available"}))?,
            }
        }
        let attached = self.store.all(Kind::Volume).filter(|it| it["Attachments"][0]["InstanceId"] == id);
        for volume in Vec::from_iter(attached.map(|it| it.id().to_owned())) {
            self.set(Kind::Volume, &volume, json!({"Attachments": [], "State": "available"}))?;
        }
        self.set(Kind::Instance, id, json!({"State": {"Name": "terminated"}}))
    }

    /// A template has one version.
    fn describe_template_versions(&mut self, input: &Value) -> Result {
        let page = self.page(&PAGING_OF_TEMPLATES, "LaunchTemplateVersions", input)?;
        let versions = input.texts("LaunchTemplateVersion");
        let templates: Vec<&Value> = match input["LaunchTemplateId"].as_str() {
            Some(id) => vec![self.get(Kind::LaunchTemplate, id)?],
            None if !versions.is_empty() && versions.iter().all(|it| ["$Latest", "$Default"].contains(it)) => {
                self.store.all(Kind::LaunchTemplate).collect()
            }
            None => return Err(Error::new("MissingParameter", "Give a launch template, or $Latest or $Default")),
        };
        let version = |template: &Value| {
            json!({
                "LaunchTemplateId": template.id(), "LaunchTemplateName": template["LaunchTemplateName"],
                "VersionNumber": 1, "LaunchTemplateData": template["data"],
            })
        };
        Ok(page.fill_in_order(templates.into_iter().map(version).collect()))
    }

    fn create_template(&mut self, input: &Value) -> Result {
        if let Some(earlier) = self.made_with_token(Kind::LaunchTemplate, input) {
            return Ok(json!({"LaunchTemplate": earlier}));
        }
        if self.store.named(Kind::LaunchTemplate, input.text("LaunchTemplateName")).is_some() {
            return Err(Error::new(
                "InvalidLaunchTemplateName.AlreadyExistsException",
                "Launch template name already in use.",
            ));
        }
        let template = json!({
            "LaunchTemplateName": input["LaunchTemplateName"], "data": as_model(&input["LaunchTemplateData"], ""), "CreateTime": "now",
            "token": input["ClientToken"], "Tags": new_tags(input, "launch-template")?,
        });
        let id = self.create(Kind::LaunchTemplate, template)?;
        Ok(json!({"LaunchTemplate": self.get(Kind::LaunchTemplate, &id)?}))
    }
}

fn as_model(given: &Value, parent: &str) -> Value {
    let name = |field: &str| match (parent, field) {
        ("NetworkInterface", "SecurityGroupId") => "Groups".to_owned(),
        _ => LISTS.iter().find(|(it, _)| *it == field).map_or(field, |(_, name)| name).to_owned(),
    };
    match given {
        Value::Array(items) => items.iter().map(|item| as_model(item, parent)).collect(),
        Value::Object(fields) => fields.iter().map(|(field, value)| (name(field), as_model(value, field))).collect(),
        other => other.clone(),
    }
}
