//! The temporary copies that unsnag makes of instance configurations and security lists.

use unsnag_core::{Claim, Relation, Resource};

use super::blocked::Links;
use super::reading::Reading;
use crate::change::{STAND_IN_SUFFIX, STAND_IN_TAG};
use crate::kinds::{SECURITY_LIST, SUBNET};
use crate::model::Item;

impl Reading<'_> {
    pub(super) async fn stand_ins(&mut self) {
        let is_target = |it: &Resource| it.claim == Claim::StandIn && self.read_request.about.contains(&it.id);
        if !self.is_sweep() || self.read_request.earlier.is_some_and(|earlier| !earlier.resources.iter().any(is_target))
        {
            return;
        }
        self.configuration_stand_ins().await;
        let lists = self.list_in_scope::<Links>(&SECURITY_LIST, &[]).await.items;
        for list in lists.iter().filter(|list| stands_in_for(list).is_some()) {
            self.add(&SECURITY_LIST, list).claim = Claim::StandIn;
            for subnet in self.subnets_beside(list).await {
                if subnet.own.security_list_ids.iter().any(|id| list.id == *id) {
                    self.add(&SUBNET, &subnet);
                    self.hold(&subnet.id, Relation::Blocks, &list.id);
                }
            }
        }
    }
}

/// Both marks must be there, since a copy made by hand inherits the tag, and renaming one adopts it.
pub(super) fn stands_in_for<T>(item: &Item<T>) -> Option<&str> {
    item.tag(STAND_IN_TAG).filter(|_| item.name().ends_with(STAND_IN_SUFFIX))
}
