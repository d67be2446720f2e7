//! The launch templates that Karpenter makes for its nodes.

use std::collections::HashMap;

use async_trait::async_trait;
use futures::try_join;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, Described, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy, Resource, Role};
use uuid::Uuid;

use super::spec::{Calls, Spec, marked, recreation};
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::marks::{KARPENTER_TEMPLATES, Marks, TEMPLATE_TAG};
use crate::model::{Instance, Reservation};
use crate::restore::recreation::{Recreation, made};
use crate::wire::{Api, text};

pub(super) struct LaunchTemplates;

static SPEC: Spec = Spec {
    name: "launch-template",
    plural: "launch templates",
    has_id: |id| ec2_prefix(id) == Some("lt"),
    is_optional: true,
    api: Calls {
        reads: &["DescribeLaunchTemplates", "DescribeLaunchTemplateVersions"],
        changes: &[("DeleteLaunchTemplate", &["karpenter.k8s.aws/cluster"])],
        command: Some(|id| vec!["ec2", "delete-launch-template", "--launch-template-id", id]),
        // There is no filter for its id, so all of Karpenter's are listed.
        id: ("launchTemplateId", None),
        ..Calls::ec2(
            || {
                Api::Ec2
                    .ask("DescribeLaunchTemplates")
                    .with("MaxResults", 200)
                    .filter("tag-key", ["karpenter.k8s.aws/cluster"])
            },
            "",
            "",
        )
    },
};

#[async_trait]
impl ResourceKind<Aws> for LaunchTemplates {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let all: Vec<Template> = aws.client.list(SPEC.api.listing()).await?;
        // Karpenter never makes a second version, so one that has another is someone's now.
        let is_karpenters =
            |it: &Template| it.launch_template_name.starts_with(KARPENTER_TEMPLATES) && it.latest_version_number == 1;
        let all = Vec::from_iter(all.into_iter().filter(is_karpenters));
        let ids = Vec::from_iter(all.iter().map(|it| it.launch_template_id.as_str()));
        let living = super::instance::SPEC.api.listing().filter("instance-state-name", Instance::LIVING);
        let made: Vec<Reservation> = aws.client.matching(living, &format!("tag:{TEMPLATE_TAG}"), &ids).await?;
        let strangers = made.into_iter().flat_map(|it| it.instances.item).filter(|it| !it.is_karpenters());
        let users = strangers.filter_map(|it| Some((it.marks.template?.into(), it.id))).collect();
        Ok(all.into_iter().map(|template| describe(aws, template, &users)).collect())
    }

    async fn back_up(&self, aws: &Aws, remedy: &Remedy) -> Result<Value, CloudError> {
        let versions = Api::Ec2.ask("DescribeLaunchTemplateVersions").with("LaunchTemplateId", &remedy.target);
        let (itself, versions) = try_join!(aws.read_existing(remedy), aws.trees(versions))?;
        Ok(json!({"resource": itself, "versions": versions}))
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        aws.client
            .change(&Api::Ec2.ask("DeleteLaunchTemplate").with("LaunchTemplateId", &remedy.target))
            .await
            .map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        Some(recreation(&SPEC, text(&saved["resource"]["launchTemplateName"]), Vec::new()))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        let create = (Api::Ec2.ask("CreateLaunchTemplate").with("ClientToken", token))
            .tree("LaunchTemplateName", &saved["resource"]["launchTemplateName"])
            .tree("LaunchTemplateData", &as_parameters(&saved["versions"][0]["launchTemplateData"]));
        let answer = recreating.make(recreating.tagged(create, "launch-template")).await?;
        recreating.confirm((made(&answer["launchTemplate"]["launchTemplateId"])?, Vec::new())).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Template {
    launch_template_id: String,
    launch_template_name: String,
    create_time: Option<Timestamp>,
    latest_version_number: u64,
    #[serde(default)]
    tag_set: Marks,
}

fn describe(aws: &Aws, template: Template, users: &HashMap<String, String>) -> Described<Marks> {
    let plain = marked(&SPEC, &template.launch_template_id, &template.tag_set, Role::Other);
    let mut resource = Resource { name: template.launch_template_name.into(), created: template.create_time, ..plain };
    resource.usage.needed_by = users.get(resource.id.as_str()).map(|id| format!("instance {id}").into());
    resource.removal = aws.offer(&resource, Detail::default()).map(Box::new);
    Described { resource, marks: Some(template.tag_set) }
}

/// An answer says `blockDeviceMappingSet` where a request says `BlockDeviceMapping`.
fn as_parameters(described: &Value) -> Value {
    let name = |field: &str| match field {
        "groupSet" => "SecurityGroupId".to_owned(),
        "licenseSet" => "LicenseSpecification".to_owned(),
        _ => {
            let mut letters = field.strip_suffix("Set").unwrap_or(field).chars();
            letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
        }
    };
    match described {
        Value::Array(items) => items.iter().map(as_parameters).collect(),
        Value::Object(fields) => {
            let given = fields.iter().filter(|(field, _)| *field != "state");
            given.map(|(field, value)| (name(field), as_parameters(value))).collect()
        }
        other => other.clone(),
    }
}
