//! Reads the XML answers: into small types for lists, and whole for backups.

use std::fmt;

use quick_xml::Reader;
use quick_xml::events::Event;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use unsnag_cloud::{CloudError, ErrorKind};

use super::{Api, Query};

#[derive(Deserialize)]
pub(crate) struct List<T> {
    #[serde(default = "Vec::new", alias = "member")]
    pub item: Vec<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { item: Vec::new() }
    }
}

/// The element that holds the entries, in each answer that is a list.
const LISTS: [&str; 33] = [
    "LoadBalancerDescriptions",
    "LoadBalancers",
    "TargetGroups",
    "TagDescriptions",
    "Attributes",
    "Listeners",
    "Rules",
    "Certificates",
    "PolicyDescriptions",
    "InstanceStates",
    "TargetHealthDescriptions",
    "securityGroupInfo",
    "securityGroupRuleSet",
    "networkInterfaceSet",
    "addressesSet",
    "reservationSet",
    "volumeSet",
    "snapshotSet",
    "launchTemplates",
    "launchTemplateVersionSet",
    "regionInfo",
    "subnetSet",
    "vpcSet",
    "internetGatewaySet",
    "routeTableSet",
    "networkAclSet",
    "vpcEndpointSet",
    "serviceConfigurationSet",
    "vpcPeeringConnectionSet",
    "vpnGatewaySet",
    "egressOnlyInternetGatewaySet",
    "carrierGatewaySet",
    "transitGatewayVpcAttachments",
];

/// One page of any list. Entries under a name that [`LISTS`] lacks are an error, and never an empty list.
pub(super) struct Page<T> {
    pub entries: List<T>,
    pub next: Option<String>,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Page<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self { entries: List::default(), next: None })
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Page<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut children: A) -> Result<Self, A::Error> {
        let (mut has_list, mut unknown) = (false, None);
        while let Some(name) = children.next_key::<String>()? {
            match name.as_str() {
                "NextMarker" | "nextToken" => self.next = children.next_value()?,
                name if LISTS.contains(&name) => (self.entries, has_list) = (children.next_value()?, true),
                _ if name.starts_with(['@', '$']) => drop(children.next_value::<de::IgnoredAny>()?),
                _ if children.next_value::<Tree>()?.0.is_array() => unknown = Some(name),
                _ => {}
            }
        }
        match unknown.filter(|_| !has_list) {
            Some(name) => Err(de::Error::custom(format!("its entries are in {name}, which unsnag does not know"))),
            None => Ok(self),
        }
    }
}

/// Some other page with a 200, such as a proxy's, must not pass for an empty list.
pub(super) fn read<T: DeserializeOwned>(query: &Query, answer: &str) -> Result<T, CloudError> {
    let wrapper =
        format!("{}{}", query.action, if matches!(query.api, Api::Ec2 | Api::Route53) { "Response" } else { "Result" });
    let odd = |why: String| CloudError::new(ErrorKind::Transient, format!("AWS's answer to {} {why}", query.action));
    let start = position_of(&wrapper, answer).ok_or_else(|| odd(format!("has no {wrapper}")))?;
    quick_xml::de::from_str(&answer[start..]).map_err(|error| odd(format!("is not readable: {error}")))
}

/// Where the first element with this name starts.
pub(super) fn position_of(name: &str, document: &str) -> Option<usize> {
    let mut reader = Reader::from_str(document);
    loop {
        let start = usize::try_from(reader.buffer_position()).ok()?;
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) if element.local_name().as_ref() == name.as_bytes() => {
                return document.is_char_boundary(start).then_some(start);
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// An element as JSON: lists become arrays, all that is text stays text, and what is empty is null.
pub(crate) struct Tree(pub Value);

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Branches)
    }
}

/// In a launch template, EC2 calls the entries of this one list `groupId`.
#[derive(Deserialize)]
pub(crate) struct Groups<T> {
    #[serde(default = "Vec::new", alias = "groupId")]
    pub item: Vec<T>,
}

impl From<Groups<Tree>> for Value {
    fn from(groups: Groups<Tree>) -> Self {
        if groups.item.is_empty() { Self::Null } else { groups.item.into_iter().map(|it| it.0).collect() }
    }
}

struct Branches;

impl<'de> Visitor<'de> for Branches {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an element")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut children: A) -> Result<Tree, A::Error> {
        let (mut fields, mut entries, mut words) = (Map::new(), Vec::new(), None);
        while let Some(name) = children.next_key::<String>()? {
            match name.as_str() {
                "$text" => words = Some(children.next_value::<String>()?),
                "member" | "item" => entries.push(children.next_value::<Tree>()?.0),
                "groupSet" => drop(fields.insert(name, children.next_value::<Groups<Tree>>()?.into())),
                _ if name.starts_with('@') => drop(children.next_value::<de::IgnoredAny>()?),
                _ => drop(fields.insert(name, children.next_value::<Tree>()?.0)),
            }
        }
        Ok(Tree(if !entries.is_empty() {
            entries.into()
        } else if !fields.is_empty() {
            fields.into()
        } else {
            words.into()
        }))
    }
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page(answer: &str) -> Result<Vec<Value>, CloudError> {
        let page: Page<Tree> = read(&Api::ElbV2.ask("DescribeRules"), answer)?;
        Ok(page.entries.item.into_iter().map(|tree| tree.0).collect())
    }

    #[test]
    fn a_backup_keeps_lists_and_every_character_of_a_text() {
        let answer = "<?xml version='1.0'?><DescribeRulesResponse xmlns='x'>\n <DescribeRulesResult>\n <Rules>\n\
            <member>\n <Values><member> a &amp; &lt;b&gt; </member><member>007</member></Values>\n <None/>\n</member>\
            </Rules></DescribeRulesResult><ResponseMetadata/></DescribeRulesResponse>";
        assert_eq!(page(answer).unwrap(), [json!({"Values": [" a & <b> ", "007"], "None": null})]);
    }

    #[test]
    fn a_launch_templates_groups_are_a_list_too() {
        let groups = "<groupSet><groupId>sg-1</groupId><groupId>sg-2</groupId></groupSet>";
        let answer = format!("<DescribeRulesResult><Rules><member>{groups}</member></Rules></DescribeRulesResult>");
        assert_eq!(page(&answer).unwrap(), [json!({"groupSet": ["sg-1", "sg-2"]})]);
    }

    #[test]
    fn entries_under_an_unknown_name_are_not_an_empty_list() {
        let answer = |inner: &str| page(&format!("<DescribeRulesResult><Id>1</Id>{inner}</DescribeRulesResult>"));
        let others = "<Others><member><A>1</A></member></Others>";
        assert!(answer(others).unwrap_err().message.contains("its entries are in Others"));
        assert!(answer("<Others/>").unwrap().is_empty());
        assert_eq!(answer(&format!("{others}<Rules><member><B>2</B></member></Rules>")).unwrap(), [json!({"B": "2"})]);
    }

    #[test]
    fn what_is_not_a_whole_answer_is_not_an_empty_list() {
        for answer in ["", "<html><body>Sign in</body></html>", "{}", "<DescribeRulesResult><Rules><member>"] {
            assert!(page(answer).is_err(), "{answer}");
        }
        assert!(page("<DescribeRulesResponse><DescribeRulesResult/></DescribeRulesResponse>").unwrap().is_empty());
    }
}
