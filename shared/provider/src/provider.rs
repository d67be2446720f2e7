//! A cloud: its scopes, its events and its ids.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use unsnag_cloud::{CloudError, Decoded, ErrorKind, Platform, Trigger};
use unsnag_core::ResourceId;
use unsnag_terraform::IdGrammar;
use uuid::Uuid;

use crate::{Bucket, BucketUrl, Connection, Context, Discovery, Error, ScopeOptions, ScopeSpec, Topic};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub cloud: &'static str,
    pub trigger: Trigger,
    /// The root of the narrowest scope in which it happened.
    pub origin: String,
    /// Set where the origin does not say in which region that was.
    pub resource: Option<String>,
}

#[async_trait]
pub trait Provider: Sync {
    /// In reports, flags and configuration.
    fn name(&self) -> &'static str;

    /// Without one, its ids are not found in logs and plans.
    fn ids(&self) -> Option<&'static dyn IdGrammar> {
        None
    }

    /// The row of `docs/assumptions.md` which says that the grants are enough.
    fn grants_assumption(&self) -> &'static str;

    /// Checks what the operator wrote, and puts it in its usual form.
    fn scope(&self, root: &str, options: &ScopeOptions) -> Result<ScopeSpec, String>;

    /// A configured scope, with what the flags say instead of its own settings.
    fn with_flags(&self, scope: &ScopeSpec, flags: &ScopeOptions) -> ScopeSpec;

    /// Whether it stands for scopes that [`Self::discover`] must find.
    fn needs_discovery(&self, _scope: &ScopeSpec) -> bool {
        false
    }

    /// With `around`, a root or an event's origin, the scopes that do not hold that may be left out.
    async fn discover(&self, scope: &ScopeSpec, _around: Option<&str>, _: &Context<'_>) -> Result<Discovery, Error> {
        Ok(Discovery { scopes: vec![scope.clone()], ..Discovery::default() })
    }

    /// Whether a scope that was written out is the one that was discovered.
    fn is_same(&self, written: &ScopeSpec, found: &ScopeSpec) -> bool {
        written.root == found.root && found.regions().iter().all(|region| written.regions().contains(region))
    }

    /// The scope of the vendor's own command line, if the user has set that up.
    async fn usual_scope(&self, _flags: &ScopeOptions, _: &Context<'_>) -> Result<Option<ScopeSpec>, Error> {
        Ok(None)
    }

    /// Whether `--region` leaves the scope in.
    fn is_in(&self, _scope: &ScopeSpec, _regions: &[String]) -> bool {
        true
    }

    /// Nothing if the record is not this cloud's.
    fn decode(&self, record: &Value) -> Option<Decoded<Event>>;

    /// Whether the scope is worth signing in to for an event with this origin.
    fn may_cover(&self, scope: &ScopeSpec, origin: &str) -> bool;

    /// Whether an inventory says what holds the resource.
    fn is_traced(&self, id: &str) -> bool;

    /// An id as reports give it, where this cloud prints it in other ways too.
    fn resource_id(&self, _written: &str) -> Option<ResourceId> {
        None
    }

    /// The region that an id names, where a scope spans regions.
    fn region_of<'a>(&self, _id: &'a str) -> Option<&'a str> {
        None
    }

    /// The root of the narrowest scope that holds the resource, if its id says that.
    fn root_of(&self, id: &str) -> Option<String> {
        self.ids()?.place(id)
    }

    /// What was not looked at when an id that names no place was not found. `in_scopes` says where it was sought.
    fn not_searched(&self, _in_scopes: bool) -> Option<String> {
        None
    }

    /// The narrowest scope that holds the resource, which `searched` do not. Nothing if the cloud does not show it.
    async fn locate(
        &self,
        id: &str,
        flags: &ScopeOptions,
        searched: &[ScopeSpec],
        context: &Context<'_>,
    ) -> Result<Option<ScopeSpec>, Error>;

    /// One connection for each part of the scope that is read by itself.
    async fn connect(&self, scope: &ScopeSpec, context: &Context<'_>) -> Result<Vec<Arc<dyn Connection>>, Error>;

    /// Checks a `[[listener]]` of the configuration.
    fn check_listener(&self, _attributes: &Map<String, Value>) -> Result<(), String> {
        Ok(())
    }

    async fn secret(&self, _platform: &Platform, _name: &str) -> Result<Vec<u8>, CloudError> {
        Err(CloudError::new(ErrorKind::Permanent, format!("unsnag reads no secrets of {}", self.name())))
    }

    async fn bucket(&self, _platform: &Platform, _url: &BucketUrl) -> Result<Bucket, String> {
        Err(format!("unsnag opens no buckets of {}", self.name()))
    }

    /// Nothing if the id is not that of one of this cloud's topics.
    fn topic(&self, _platform: &Platform, _id: &str) -> Option<Result<Arc<dyn Topic>, CloudError>> {
        None
    }

    /// The id in a record that [`Topic::test_event`] made.
    fn test_event_id(&self, _record: &Value) -> Option<Uuid> {
        None
    }
}
