//! One account's region: what it holds, and what happens there as time passes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::links::Link;
use super::store::Store;
use super::{AWS_ACCOUNT, AWS_REGION, ec2, throttle, world};
use crate::json::{Fields, overwrite};
use crate::settings::Settings;
use crate::time;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub account: String,
    pub region: String,
}

impl Place {
    pub(super) fn home() -> Self {
        Self { account: AWS_ACCOUNT.into(), region: AWS_REGION.into() }
    }

    pub(super) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{}:{resource}", self.region, self.account)
    }
}

pub(super) enum Due {
    Delete,
    StopListing,
    Terminate,
    /// Sets the value at a JSON pointer, if it is still the first.
    Turn(&'static str, &'static str, &'static str),
}

pub(super) struct Region {
    pub place: Place,
    pub settings: Settings,
    pub started: Timestamp,
    pub now: Timestamp,
    pub store: Store,
    pub naming: world::Naming,
    pub buckets: throttle::Buckets,
    /// When each target group of a deleted balancer is let go.
    pub in_use_until: HashMap<String, Timestamp>,
    /// CloudTrail's records, by time and id.
    pub history: BTreeMap<(Timestamp, usize), Value>,
    pub listed_events: Vec<Value>,
    /// Records that EventBridge has yet to hear of.
    pub unannounced: Vec<Value>,
    agenda: BTreeMap<Timestamp, Vec<(Kind, String, Due)>>,
}

impl Region {
    pub(super) fn new(place: Place, settings: Settings, started: Timestamp, now: Timestamp) -> Self {
        let (store, naming, buckets, in_use_until, history, listed_events, unannounced, agenda) = Default::default();
        Self {
            place,
            settings,
            started,
            now,
            store,
            naming,
            buckets,
            in_use_until,
            history,
            listed_events,
            unannounced,
            agenda,
        }
    }

    pub(super) fn schedule(&mut self, wait: Duration, kind: Kind, id: &str, due: Due) {
        self.agenda.entry(time::after(self.now, wait)).or_default().push((kind, id.into(), due));
    }

    pub(super) fn advance_to(&mut self, now: Timestamp) {
        while let Some(entry) = self.agenda.first_entry().filter(|entry| *entry.key() <= now) {
            let (time, items) = entry.remove_entry();
            self.now = time;
            items.into_iter().for_each(|(kind, id, due)| self.carry_out(kind, &id, due));
        }
        self.now = now;
    }

    fn carry_out(&mut self, kind: Kind, id: &str, due: Due) {
        match due {
            Due::Delete => self.delete(kind, id),
            // It may have been removed meanwhile.
            Due::Terminate => drop(self.finish_terminating(id)),
            Due::StopListing => self.store.stop_listing(kind, id),
            Due::Turn(pointer, from, to) => {
                let Some(mut resource) = self.store.take(kind, id) else { return };
                if let Some(state) = resource.pointer_mut(pointer).filter(|state| *state == from) {
                    *state = to.into();
                }
                self.store.put(kind, resource);
            }
        }
    }

    pub(super) fn get(&self, kind: Kind, id: &str) -> Result<&Value> {
        self.store.get(kind, id).ok_or_else(|| Error::not_found(kind, id))
    }

    /// Changes a resource, or nothing if `change` fails.
    pub(super) fn update(&mut self, kind: Kind, id: &str, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let mut resource = self.get(kind, id)?.clone();
        change(&mut resource)?;
        self.complete(kind, &mut resource).map_err(|mistake| Error::invalid(kind, mistake))?;
        // Once it has been changed, the dump must show it.
        if kind != Kind::Interface {
            resource = crate::json::without(resource, &["madeFor"]);
        }
        self.store.put(kind, resource);
        Ok(())
    }

    /// Applies a JSON merge patch.
    pub(super) fn set(&mut self, kind: Kind, id: &str, patch: Value) -> Result<()> {
        self.update(kind, id, |resource| {
            json_patch::merge(resource, &patch);
            Ok(())
        })
    }

    /// As the cloud does it, once nothing stands in the way.
    pub(super) fn delete(&mut self, kind: Kind, id: &str) {
        let Some(resource) = self.store.take(kind, id) else { return };
        let is_balancer = matches!(kind, Kind::Balancer | Kind::ClassicBalancer);
        for interface in self.interfaces_of(kind, &resource) {
            match is_balancer {
                true => self.schedule(self.settings.vnic_linger, Kind::Interface, &interface, Due::Delete),
                false => self.delete(Kind::Interface, &interface),
            }
        }
        match kind {
            Kind::Balancer => self.let_go_of_target_groups(&resource),
            Kind::Cluster => self.delete_cluster_group(&resource),
            Kind::Interface => self.disassociate_addresses(id),
            Kind::Vpc => self.delete_defaults(id),
            _ => {}
        }
        if !self.settings.stale.is_zero() {
            self.store.keep_listing(kind, resource);
            self.schedule(self.settings.stale, kind, id, Due::StopListing);
        }
    }

    /// The resource with the fields that follow from others.
    pub(super) fn view<'a>(&self, kind: Kind, resource: &'a Value) -> Cow<'a, Value> {
        let derived = match kind {
            Kind::SecurityGroup => ec2::permissions(resource),
            Kind::Address => self.association(resource),
            Kind::TargetGroup => {
                json!({"LoadBalancerArns": self.store.linked_ids(Kind::Balancer, Link::to(resource.id()))})
            }
            _ => return Cow::Borrowed(resource),
        };
        let mut view = resource.clone();
        overwrite(&mut view, derived);
        Cow::Owned(view)
    }
}
