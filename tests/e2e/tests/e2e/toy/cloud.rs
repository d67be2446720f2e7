//! A cloud with two kinds, made only of what the shared crates export. A door blocks its room.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use serde_json::{Value, json};
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{
    Cloud, CloudError, Decoded, Described, ErrorKind, Gaps, InventoryBuilder, KindClient, KindSpec, Kinds,
    OperationState, ReadRequest, ResourceKind, Restored, Restorer, Reversal, Skew, Snapshot, Trigger,
};
use unsnag_core::{
    Action, Claim, Cluster, ClusterState, Edge, Inventory, OperationId, Proof, Protection, Relation, Remedy, Resource,
    Role, Scope,
};
use unsnag_provider::{Connection, Context, Error, Event, Overlap, Provider, Rights, ScopeOptions, ScopeSpec};
use uuid::Uuid;

type Hook = Box<dyn FnMut(&str, &mut BTreeMap<String, Value>) -> Result<(), CloudError> + Send>;

#[derive(Default)]
pub(super) struct World {
    pub things: BTreeMap<String, Value>,
    pub calls: Vec<String>,
    /// Sees each call before it is answered, and may change the world or fail the call.
    pub hook: Option<Hook>,
    pub most_deletions_at_once: usize,
    deletions: usize,
}

#[derive(Clone, Default)]
pub(super) struct Toys(Arc<Mutex<World>>);

impl Toys {
    pub(super) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    fn call(&self, call: String) -> Result<MutexGuard<'_, World>, CloudError> {
        let mut guard = self.world();
        let world = &mut *guard;
        world.calls.push(call.clone());
        world.hook.as_mut().map_or(Ok(()), |hook| hook(&call, &mut world.things))?;
        Ok(guard)
    }
}

#[async_trait]
impl KindClient for Toys {
    type Api = ();
    /// The room that it opens on.
    type Marks = String;

    async fn read(&self, remedy: &Remedy) -> Result<Option<Value>, CloudError> {
        Ok(self.call(format!("get {}", remedy.target))?.things.get(remedy.target.as_str()).cloned())
    }
}

struct ToyKind(KindSpec<()>);

static KINDS: Kinds<Toys> = Kinds(&[
    &ToyKind(KindSpec {
        name: "door",
        plural: "doors",
        has_id: |id| id.starts_with("door-"),
        is_optional: false,
        api: (),
    }),
    &ToyKind(KindSpec {
        name: "room",
        plural: "rooms",
        has_id: |id| id.starts_with("room-"),
        is_optional: false,
        api: (),
    }),
]);

#[async_trait]
impl ResourceKind<Toys> for ToyKind {
    fn spec(&self) -> &KindSpec<()> {
        &self.0
    }

    async fn list(&self, toys: &Toys) -> Result<Vec<Described<String>>, CloudError> {
        let describe = |(id, thing): (&String, &Value)| {
            let removal = Remedy::new(Action::Delete, id.as_str().into(), format!("delete {id}"));
            let resource = Resource {
                claim: Claim::Controller { cluster: thing["cluster"].as_str().map(Into::into), workload: None },
                protection: (thing["keep"] == true).then_some(Protection::KeepMark),
                removal: Some(Box::new(Remedy { lock: thing["lock"].as_str().map(Into::into), ..removal })),
                ..Resource::new(id.as_str(), self.0.name, id, Role::Other)
            };
            Described { resource, marks: thing["room"].as_str().map(str::to_owned) }
        };
        let world = toys.call(format!("list {}", self.0.plural))?;
        Ok(world.things.iter().filter(|(id, _)| (self.0.has_id)(id)).map(describe).collect())
    }

    async fn delete(&self, toys: &Toys, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        let id = remedy.target.as_str();
        {
            let mut world = toys.call(format!("delete {id}"))?;
            if world.things.values().any(|thing| thing["room"] == id) {
                return Err(CloudError::new(ErrorKind::Conflict, "it has a door"));
            }
            world.deletions += 1;
            world.most_deletions_at_once = world.most_deletions_at_once.max(world.deletions);
        }
        // Long enough for every step that is free to start.
        for _ in 0..1_000 {
            tokio::task::yield_now().await;
        }
        let mut world = toys.world();
        world.deletions -= 1;
        world.things.remove(id);
        Ok(None)
    }

    fn reversal(&self, remedy: &Remedy, _: &Value) -> Option<Reversal> {
        Some(Reversal { summary: format!("recreate {}", remedy.target), losses: Vec::new(), possible: true })
    }

    async fn restore(&self, toys: &Toys, remedy: &Remedy, saved: &Value, _: Uuid) -> Result<Restored, CloudError> {
        let id = &remedy.target;
        toys.call(format!("create {id}"))?.things.insert(id.to_string(), saved["resource"].clone());
        Ok(Restored { created: Some(id.clone()), ..Restored::default() })
    }
}

struct ToyCloud {
    toys: Toys,
    scope: Scope,
    skew: Skew,
}

#[async_trait]
impl Cloud for ToyCloud {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn skew(&self) -> &Skew {
        &self.skew
    }

    async fn observe(&self, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
        let (mut inventory, gaps) = (InventoryBuilder::new(Inventory::new(self.scope.clone())), Gaps::default());
        for Described { resource, marks } in KINDS.list(&self.toys, read_request, &gaps).await {
            if let Some(room) = marks {
                inventory.link(Edge::new(resource.id.clone(), Relation::Blocks, room.into()));
            }
            inventory.add(resource);
        }
        let gone = ClusterState::Gone(Proof { evidence: "the toy box says so".to_owned(), at: None });
        let unproven = ClusterState::Unproven { why: "nobody knows it".to_owned() };
        inventory.clusters = vec![Cluster::new("gone", "gone", gone), Cluster::new("odd", "odd", unproven)];
        Ok(Inventory { gaps: gaps.take()?, ..inventory.finish() })
    }

    async fn save(&self, remedy: &Remedy) -> Result<Snapshot, CloudError> {
        Ok(Snapshot { configuration: KINDS.of(remedy)?.back_up(&self.toys, remedy).await?, version: None })
    }

    async fn turn(&self, _: &Remedy) {}

    async fn start(&self, remedy: &Remedy, saved: &Snapshot, _: Uuid) -> Result<Option<OperationId>, CloudError> {
        KINDS.delete(&self.toys, remedy, &saved.configuration).await
    }

    async fn follow(&self, _: &Remedy, _: &OperationId) -> Result<OperationState, CloudError> {
        Err(CloudError::new(ErrorKind::NotFound, "there are no operations"))
    }

    async fn is_done(&self, remedy: &Remedy) -> Result<bool, CloudError> {
        Ok(self.toys.read(remedy).await?.is_none())
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(self)
    }
}

#[async_trait]
impl Restorer for ToyCloud {
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal> {
        KINDS.of(remedy).ok()?.reversal(remedy, saved)
    }

    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        KINDS.of(remedy)?.restore(&self.toys, remedy, saved, token).await
    }
}

#[async_trait]
impl Connection for ToyCloud {
    async fn covers(&self, origin: &str) -> Result<bool, CloudError> {
        Ok(origin == self.scope.root)
    }

    async fn has(&self, id: &str) -> Result<bool, CloudError> {
        Ok(self.toys.world().things.contains_key(id))
    }

    async fn overlap(&self, other: &ScopeSpec, _: &Context<'_>) -> Overlap {
        if other.root == self.scope.root { Overlap::Same } else { Overlap::None }
    }

    async fn rights_to_delete(&self, _: &[&Remedy]) -> Result<Rights, CloudError> {
        Ok(Rights { lacking: Vec::new(), checked: "it takes none".to_owned() })
    }

    async fn evidence(&self, _: &Inventory, _: &[&Remedy]) -> Vec<Evidence> {
        Vec::new()
    }
}

#[async_trait]
impl Provider for Toys {
    fn name(&self) -> &'static str {
        "toy"
    }

    fn grants_assumption(&self) -> &'static str {
        "toy-grants"
    }

    fn scope(&self, root: &str, _: &ScopeOptions) -> Result<ScopeSpec, String> {
        Ok(ScopeSpec { cloud: self.name(), root: root.to_owned(), options: ScopeOptions::default() })
    }

    fn with_flags(&self, scope: &ScopeSpec, _: &ScopeOptions) -> ScopeSpec {
        scope.clone()
    }

    fn decode(&self, record: &Value) -> Option<Decoded<Event>> {
        let trigger = Trigger::ClusterDeleted { cluster: record["deleted"].as_str()?.into(), accepted: None };
        Some(Decoded::Event(Event { cloud: self.name(), trigger, origin: "box".to_owned(), resource: None }))
    }

    fn may_cover(&self, scope: &ScopeSpec, origin: &str) -> bool {
        scope.root == origin
    }

    fn is_traced(&self, id: &str) -> bool {
        id.starts_with("room-")
    }

    async fn locate(
        &self,
        _: &str,
        _: &ScopeOptions,
        _: &[ScopeSpec],
        _: &Context<'_>,
    ) -> Result<Option<ScopeSpec>, Error> {
        Ok(None)
    }

    async fn connect(&self, spec: &ScopeSpec, _: &Context<'_>) -> Result<Vec<Arc<dyn Connection>>, Error> {
        let scope =
            Scope { cloud: spec.cloud.to_owned(), account: "toys".into(), root: spec.root.clone(), region: None };
        Ok(vec![Arc::new(ToyCloud { toys: self.clone(), scope, skew: Skew::default() })])
    }
}

/// Room `number` and its door, both of this cluster.
pub(super) fn room(number: usize, cluster: &str) -> [(String, Value); 2] {
    let room = format!("room-{number}");
    [(format!("door-{number}"), json!({"cluster": cluster, "room": room})), (room, json!({"cluster": cluster}))]
}
