//! Instance configurations, the pools that run from them, and unsnag's stand-ins.

use serde::Deserialize;
use unsnag_core::{CREATE_FIRST_ADVICE, Claim, Relation, Release, Remedy};

use super::reading::{Listing, Reading};
use super::stand_ins::stands_in_for;
use crate::kinds::{INSTANCE_CONFIGURATION, INSTANCE_POOL};
use crate::model::{Bare, Item};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Pool {
    instance_configuration_id: String,
}

impl Reading<'_> {
    pub(super) async fn configuration_stand_ins(&mut self) {
        let mut stand_ins = self.list_in_scope::<Bare>(&INSTANCE_CONFIGURATION, &[]).await.items;
        stand_ins.retain(|item| stands_in_for(item).is_some());
        if stand_ins.is_empty() {
            return;
        }
        let pools = self.list_in_tenancy::<Pool>(&INSTANCE_POOL, &[]).await;
        for stand_in in &stand_ins {
            self.add(&INSTANCE_CONFIGURATION, stand_in).claim = Claim::StandIn;
            self.add_pools(&stand_in.id, &pools);
        }
    }

    pub(super) async fn trace_configuration<T>(&mut self, configuration: &Item<T>) {
        let pools = self.list_in_tenancy::<Pool>(&INSTANCE_POOL, &[]).await;
        let beside = self.list::<Bare>(&INSTANCE_CONFIGURATION, &[configuration.compartment_id.to_string()], &[]).await;
        self.mark_unread(&configuration.id, beside.unread);
        let stand_in = beside.items.iter().find(|item| stands_in_for(item) == Some(&configuration.id));
        for pool in self.add_pools(&configuration.id, &pools) {
            let (release, advice) = match self.repointing(pool, configuration, stand_in).await {
                Ok(remedies) => (Some(Release { remedies }), CREATE_FIRST_ADVICE.to_owned()),
                Err(why) => (None, why),
            };
            let edge = self.hold(&pool.id, Relation::Blocks, &configuration.id);
            (edge.release, edge.advice) = (release, [advice].into());
            if let Some(about_to_be_used) = stand_in {
                self.hold(&pool.id, Relation::Needs, &about_to_be_used.id);
            }
        }
    }

    /// A successor is never guessed by its name.
    async fn repointing<T>(
        &mut self,
        pool: &Item<Pool>,
        old: &Item<T>,
        stand_in: Option<&Item>,
    ) -> Result<Vec<Remedy>, String> {
        if !self.is_in_scope(pool) {
            return Err(format!("Pool {} is outside the scope, in {}", pool.name(), pool.compartment_id));
        }
        let (offers, successors) = (self.offers(), &self.oci.desired_state.successors);
        if let Some(id) = successors.get(pool.id.as_str()).or(successors.get(old.id.as_str())) {
            let successor = self.get::<Bare>(&INSTANCE_CONFIGURATION, id).await?.filter(|it| it.id != old.id);
            let successor =
                successor.ok_or(format!("The successor {id} is no other instance configuration that OCI shows"))?;
            return Ok(vec![offers.repoint(pool, &old.id, Some(&successor))]);
        }
        let copy = stand_in.is_none().then(|| offers.create_stand_in(&INSTANCE_CONFIGURATION, old));
        Ok(copy.into_iter().chain([offers.repoint(pool, &old.id, stand_in)]).collect())
    }

    /// Adds and returns the pools that run from the configuration.
    fn add_pools<'p>(&mut self, configuration: &str, pools: &'p Listing<Pool>) -> Vec<&'p Item<Pool>> {
        self.mark_unread(configuration, pools.unread.clone());
        let users: Vec<_> =
            pools.items.iter().filter(|pool| pool.own.instance_configuration_id == configuration).collect();
        for pool in &users {
            let busy_since = (!matches!(pool.lifecycle_state.as_str(), "RUNNING" | "STOPPED")).then_some(self.now);
            self.add(&INSTANCE_POOL, pool).busy_since = busy_since;
            self.hold(&pool.id, Relation::Blocks, configuration);
        }
        users
    }
}
