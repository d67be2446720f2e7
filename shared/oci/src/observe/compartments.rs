//! The compartments of the scope and of the tenancy. A list covers one compartment, never its children.

use std::collections::HashSet;

use unsnag_cloud::{Cloud, CloudError};

use super::reading::side_by_side;
use crate::Oci;
use crate::error::needing;
use crate::kinds::COMPARTMENT;
use crate::model::Item;

impl Oci {
    /// The scope's root and all below it.
    pub async fn compartments(&self) -> Result<&Vec<String>, CloudError> {
        let scope = self.scope();
        if scope.root == scope.account {
            return self.all_compartments().await;
        }
        self.in_scope.get_or_try_init(|| self.walk_down(&scope.root)).await
    }

    pub(crate) async fn all_compartments(&self) -> Result<&Vec<String>, CloudError> {
        let tenancy = &self.scope().account;
        let list = || async { Ok([vec![tenancy.clone()], self.below(tenancy, "true").await?].concat()) };
        self.in_tenancy.get_or_try_init(list).await
    }

    /// Only the tenancy can be asked for its whole subtree, and that takes rights on all of it.
    async fn walk_down(&self, root: &str) -> Result<Vec<String>, CloudError> {
        let (mut all, mut seen, mut walked) = (vec![root.to_owned()], HashSet::from([root.to_owned()]), 0);
        while walked < all.len() {
            let levels = side_by_side(all[walked..].iter().map(|parent| self.below(parent, "false")).collect()).await;
            walked = all.len();
            for children in levels {
                all.extend(children?.into_iter().filter(|child| seen.insert(child.clone())));
            }
        }
        Ok(all)
    }

    pub(super) async fn below(&self, parent: &str, whole_subtree: &str) -> Result<Vec<String>, CloudError> {
        let query = [("compartmentId", parent), ("compartmentIdInSubtree", whole_subtree)];
        let listed = self.client.list::<Item>(&COMPARTMENT.all(), &query).await;
        let listed = listed.map_err(needing(&COMPARTMENT.grant("inspect")))?;
        Ok(listed.into_iter().filter(|item| !item.is_gone()).map(|item| item.id.into()).collect())
    }
}
