//! The launch templates that name a security group. EC2 lets the group be deleted, and their next launch fails.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use unsnag_cloud::Gaps;
use unsnag_core::{ResourceId, Text};

use crate::Aws;
use crate::kinds::Kind;
use crate::marks::{KARPENTER_TEMPLATES, Marks};
use crate::wire::{Api, Groups, List};

#[derive(Default)]
pub(super) struct Templates {
    by_group: HashMap<Text, Vec<Template>>,
    pub hole: Option<String>,
}

#[derive(Clone)]
struct Template {
    name: Text,
    /// Those for which it tags what it launches.
    clusters: BTreeSet<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    launch_template_name: Text,
    #[serde(default)]
    launch_template_data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    security_group_id_set: List<Text>,
    network_interface_set: List<Interface>,
    tag_specification_set: List<Tagging>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Interface {
    group_set: Option<Groups<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tagging {
    tag_set: Marks,
}

impl Templates {
    pub(super) async fn read(aws: &Aws, candidates: &BTreeSet<ResourceId>, gaps: &Gaps) -> Self {
        if !candidates.iter().any(|id| Kind::of(id.as_str()) == Some(Kind::Group)) {
            return Self::default();
        }
        let query = Api::Ec2.ask("DescribeLaunchTemplateVersions").with("MaxResults", 200);
        let versions = aws.client.list::<Version>(query.each("LaunchTemplateVersion", ["$Latest", "$Default"])).await;
        let listed = gaps.list_if_allowed("the launch templates' versions", versions);
        let mut by_group = HashMap::<_, Vec<_>>::new();
        for Version { launch_template_name: name, launch_template_data: data } in listed.all {
            // Karpenter looks its groups up again, and makes a new one.
            if name.starts_with(KARPENTER_TEMPLATES) {
                continue;
            }
            let clusters = data.tag_specification_set.item.iter().flat_map(|it| it.tag_set.clusters());
            let template = Template { name, clusters: clusters.map(Into::into).collect() };
            let of_interfaces = data
                .network_interface_set
                .item
                .into_iter()
                .filter_map(|it| it.group_set)
                .flat_map(|groups| groups.item);
            for group in data.security_group_id_set.item.into_iter().chain(of_interfaces) {
                by_group.entry(group).or_default().push(template.clone());
            }
        }
        Self { by_group, hole: listed.hole }
    }

    /// One that is not just for the nodes of the group's own cluster.
    pub(super) fn naming(&self, group: &str, cluster: Option<&str>) -> Option<Text> {
        let is_clusters = |it: &Template| cluster.is_some_and(|own| it.clusters.iter().map(Text::as_str).eq([own]));
        let template = self.by_group.get(&Text::from(group))?.iter().find(|it| !is_clusters(it))?;
        Some(format!("launch template {}", template.name).into())
    }
}
