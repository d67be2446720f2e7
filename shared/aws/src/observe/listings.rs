//! The resources themselves, in bulk: all of them, or only those around the changes that are about to be made.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::{join, try_join};
use unsnag_cloud::{CloudError, Described, Gaps, Listed, ReadRequest};
use unsnag_core::{Resource, ResourceId, Role, Text};

use crate::Aws;
use crate::kinds::{KINDS, Kind};
use crate::marks::Marks;
use crate::model::{Balancer, Group, Interface, Rule, TargetGroup};
use crate::wire::Api;

#[derive(Default)]
pub(super) struct Listings<'a> {
    /// When reading again: what is about to change, as it was first seen.
    pub about: Option<HashMap<&'a str, &'a Resource>>,
    pub classic: Listed<Balancer>,
    pub modern: Listed<Balancer>,
    pub target_groups: Listed<TargetGroup>,
    classic_tags: Tags,
    modern_tags: [Tags; 2],
    pub groups: Listed<Group>,
    /// Only those of the groups whose rules may name something that can go.
    pub rules: Listed<Rule>,
    pub interfaces: Listed<Interface>,
    /// Of the kinds that list themselves.
    pub others: Vec<Described<Marks>>,
}

#[derive(Default)]
struct Tags {
    by_id: HashMap<Text, Marks>,
    hole: Option<String>,
}

/// What is known of the tags of a load balancer or a target group.
pub(super) enum Tagging<'a> {
    Read(&'a Marks),
    Unread(&'a str),
    /// It was listed, and had gone a moment later.
    Vanished,
    /// It is only here for what it uses.
    NotAsked,
}

impl<'a> Listings<'a> {
    pub(super) async fn read(aws: &Aws, read_request: ReadRequest<'a>, gaps: &Gaps) -> Self {
        let about = read_request.earlier.map(|earlier| {
            let asked = earlier.resources.iter().filter(|resource| read_request.about.contains(&resource.id));
            asked.map(|resource| (resource.id.as_str(), resource)).collect()
        });
        let plan = Self { about, ..Self::default() };
        let ((classic, classic_tags), (modern, target_groups, modern_tags), (groups, rules), interfaces, others) = join!(
            plan.read_classic(aws, gaps),
            plan.read_modern(aws, gaps),
            plan.read_groups(aws, &read_request.plan_request.blocked, gaps),
            plan.read_interfaces(aws),
            KINDS.list(aws, read_request, gaps),
        );
        let interfaces = gaps.list("the network interfaces", interfaces);
        Self { classic, classic_tags, modern, target_groups, modern_tags, groups, rules, interfaces, others, ..plan }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.about.is_none()
    }

    /// Whether this reading gives it a verdict of its own.
    pub(super) fn judges(&self, id: &str) -> bool {
        self.about.as_ref().is_none_or(|about| about.contains_key(id))
    }

    pub(super) fn earlier(&self, id: &str) -> Option<&'a Resource> {
        self.about.as_ref()?.get(id).copied()
    }

    pub(super) fn balancers(&self) -> impl Iterator<Item = &Balancer> {
        self.classic.all.iter().chain(&self.modern.all)
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &Resource> {
        self.others.iter().map(|it| &it.resource).filter(|it| matches!(it.role, Role::Address { .. }))
    }

    pub(super) fn tagging(&self, kind: Kind, id: &str) -> Tagging<'_> {
        let tags = match kind {
            Kind::ClassicBalancer => &self.classic_tags,
            kind => &self.modern_tags[usize::from(kind == Kind::TargetGroup)],
        };
        match (tags.by_id.get(id), &tags.hole) {
            _ if !self.judges(id) => Tagging::NotAsked,
            (Some(marks), _) => Tagging::Read(marks),
            (None, Some(why)) => Tagging::Unread(why),
            (None, None) => Tagging::Vanished,
        }
    }

    fn asked(&self, kind: Kind) -> Vec<&'a str> {
        let ids = self.about.iter().flat_map(HashMap::keys).copied().filter(|id| Kind::of(id) == Some(kind));
        Vec::from_iter(ids.collect::<BTreeSet<_>>())
    }

    fn covers(&self, kind: Kind) -> bool {
        self.is_whole() || !self.asked(kind).is_empty()
    }

    async fn read_classic(&self, aws: &Aws, gaps: &Gaps) -> (Listed<Balancer>, Tags) {
        let (kind, asked) = (Kind::ClassicBalancer, self.asked(Kind::ClassicBalancer));
        let list = async {
            let mut all: Vec<Balancer> = match self.covers(Kind::Group) || self.covers(Kind::Rule) {
                true => aws.client.list(kind.listing()).await?,
                false => aws.several(kind, &asked).await?,
            };
            all.iter_mut().for_each(|balancer| balancer.id = aws.classic_id(&balancer.name).into());
            Ok(all)
        };
        self.with_tags(aws, kind, "classic load balancers", list, |balancer| &balancer.id, gaps).await
    }

    async fn read_modern(&self, aws: &Aws, gaps: &Gaps) -> (Listed<Balancer>, Listed<TargetGroup>, [Tags; 2]) {
        let (asked, asked_groups) = (self.asked(Kind::Balancer), self.asked(Kind::TargetGroup));
        let lists_all = self.covers(Kind::Group) || self.covers(Kind::Rule);
        let balancers = async {
            if lists_all {
                aws.client.list(Kind::Balancer.listing()).await
            } else {
                aws.several(Kind::Balancer, &asked).await
            }
        };
        let groups = async {
            match self.covers(Kind::Rule) {
                true => aws.client.list(Kind::TargetGroup.listing()).await,
                false => aws.target_groups(&asked_groups, &asked).await,
            }
        };
        let ((mut balancers, their_tags), (mut groups, group_tags)) = join!(
            self.with_tags(aws, Kind::Balancer, "load balancers", balancers, |it: &Balancer| &it.id, gaps),
            self.with_tags(aws, Kind::TargetGroup, "target groups", groups, |it: &TargetGroup| &it.id, gaps),
        );
        if balancers.hole.is_none() {
            let read = self.settle_users(aws, &mut balancers.all, &mut groups.all).await;
            balancers.hole = read.err().map(|error| gaps.note("the load balancers", error));
        }
        (balancers, groups, [their_tags, group_tags])
    }

    /// A target group may name a load balancer that was not read, or go on naming a deleted one.
    async fn settle_users(
        &self,
        aws: &Aws,
        read: &mut Vec<Balancer>,
        groups: &mut [TargetGroup],
    ) -> Result<(), CloudError> {
        let known: HashSet<&str> = read.iter().map(|balancer| balancer.id.as_str()).collect();
        let users = groups.iter().filter(|group| self.judges(&group.id)).flat_map(|group| &group.balancers.item);
        let mut missing: BTreeSet<Text> = users.filter(|user| !known.contains(user.as_str())).cloned().collect();
        let found = aws.several::<Balancer>(Kind::Balancer, &Vec::from_iter(missing.iter().map(Text::as_str))).await?;
        read.extend(found.into_iter().filter(|balancer| missing.remove(&balancer.id)));
        groups.iter_mut().for_each(|group| group.balancers.item.retain(|user| !missing.contains(user)));
        Ok(())
    }

    async fn with_tags<T>(
        &self,
        aws: &Aws,
        kind: Kind,
        plural: &str,
        list: impl Future<Output = Result<Vec<T>, CloudError>>,
        id: fn(&T) -> &Text,
        gaps: &Gaps,
    ) -> (Listed<T>, Tags) {
        let api: Api = kind.api();
        let (listed, tags) = if self.is_whole() {
            let listed = list.await;
            let ids: Vec<&str> = listed.iter().flatten().map(|it| id(it).as_str()).collect();
            let tags = aws.marks_in_bulk(api, &ids).await;
            (listed, tags)
        } else {
            let asked = self.asked(kind);
            join!(list, aws.marks(api, &asked))
        };
        let tags = match tags {
            Ok(by_id) => Tags { by_id, hole: None },
            Err(error) => Tags { hole: Some(gaps.note(format!("the tags of the {plural}"), error)), ..Tags::default() },
        };
        (gaps.list(&format!("the {plural}"), listed), tags)
    }

    async fn read_groups(
        &self,
        aws: &Aws,
        blocked: &BTreeSet<ResourceId>,
        gaps: &Gaps,
    ) -> (Listed<Group>, Listed<Rule>) {
        let asked = [Kind::Group, Kind::Rule].into_iter().flat_map(|kind| self.asked(kind));
        let vpcs: BTreeSet<&str> = asked.filter_map(|id| self.earlier(id)?.place.as_deref()).collect();
        let groups = match self.is_whole() {
            true => aws.client.list::<Group>(Kind::Group.listing()).await,
            false => aws.client.matching(Kind::Group.listing(), "vpc-id", &Vec::from_iter(vpcs)).await,
        };
        let groups = gaps.list("the security groups", groups);
        let may_go = groups.all.iter().filter(|group| group.is_controllers() && self.judges(&group.id));
        let named: HashSet<&str> =
            may_go.map(|group| group.id.as_str()).chain(blocked.iter().map(ResourceId::as_str)).collect();
        let rules_too = self.covers(Kind::Rule);
        let is_host =
            |it: &&Group| rules_too && it.has_balancer_rules || it.names.iter().any(|id| named.contains(id.as_str()));
        let hosts: Vec<&str> = groups.all.iter().filter(is_host).map(|group| group.id.as_str()).collect();
        let rules = aws.client.matching(Kind::Rule.listing(), "group-id", &hosts).await;
        (groups, gaps.list("the security groups' rules", rules))
    }

    async fn read_interfaces(&self, aws: &Aws) -> Result<Vec<Interface>, CloudError> {
        if self.is_whole() {
            return aws.client.list(Kind::Interface.listing()).await;
        }
        let (groups, themselves) = (self.asked(Kind::Group), self.asked(Kind::Interface));
        let matching = |filter, values| aws.client.matching::<Interface>(Kind::Interface.listing(), filter, values);
        let (mut all, more) = try_join!(matching("network-interface-id", &themselves), matching("group-id", &groups))?;
        all.extend(more);
        Ok(all)
    }
}
