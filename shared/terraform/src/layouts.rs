//! The four JSON layouts, each cut down to a few attributes of each resource while it streams past.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::attributes::Attributes;
use crate::instance::{Action, Instance};

/// The lengths that an id can have.
const ID_LENGTHS: std::ops::Range<usize> = 10..2048;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct File {
    pub version: Option<u32>,
    pub format_version: Option<String>,
    pub terraform_version: Option<String>,
    pub timestamp: Option<String>,
    pub errored: bool,
    pub encrypted_data: Option<IgnoredAny>,
    pub backend: Option<IgnoredAny>,
    pub planned_values: Option<IgnoredAny>,
    pub modules: Option<Sifted<Module3>>,
    pub resources: Option<Sifted<Resource4>>,
    pub values: Option<Shown>,
    pub prior_state: Option<PriorState>,
    pub resource_changes: Option<Sifted<Change>>,
    pub resource_drift: Option<Sifted<Change>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PriorState {
    pub values: Option<Shown>,
}

/// Something in a file that may hold instances worth keeping.
pub(crate) trait Holds {
    fn instances(self, key: &str) -> Vec<Instance>;
}

/// The instances in a list or map of `T`, which is never in memory whole.
pub(crate) struct Sifted<T>(pub Vec<Instance>, PhantomData<T>);

impl<T> Default for Sifted<T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<'de, T: Deserialize<'de> + Holds> Deserialize<'de> for Sifted<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, T: Deserialize<'de> + Holds> Visitor<'de> for Sifted<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("resources")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<T>()? {
            self.0.extend(item.instances(""));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some((key, item)) = items.next_entry::<String, T>()? {
            self.0.extend(item.instances(&key));
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
pub(crate) struct Module3 {
    #[serde(default)]
    path: Vec<String>,
    #[serde(default)]
    resources: Sifted<Resource3>,
}

impl Holds for Module3 {
    fn instances(self, _: &str) -> Vec<Instance> {
        let module: String = self.path.iter().skip(1).map(|name| format!("module.{name}.")).collect();
        self.resources.0.into_iter().map(|it| Instance { address: format!("{module}{}", it.address), ..it }).collect()
    }
}

#[derive(Deserialize)]
struct Resource3 {
    #[serde(rename = "type")]
    kind: String,
    primary: Option<Primary>,
}

#[derive(Deserialize)]
struct Primary {
    id: Option<String>,
    #[serde(default)]
    attributes: Attributes,
    #[serde(default)]
    tainted: bool,
}

impl Holds for Resource3 {
    fn instances(self, key: &str) -> Vec<Instance> {
        let Some(primary) = self.primary.filter(|_| !key.starts_with("data.")) else {
            return Vec::new();
        };
        let address = match key.rsplit_once('.') {
            Some((counted, index)) if counted.contains('.') => format!("{counted}[{index}]"),
            _ => key.to_owned(),
        };
        let mut attributes = primary.attributes.unflattened();
        attributes.0.extend(primary.id.map(|id| ("id".to_owned(), id.into())));
        let instance = Instance { tainted: primary.tainted, ..Instance::in_state(address, self.kind, attributes) };
        vec![instance]
    }
}

#[derive(Deserialize)]
pub(crate) struct Resource4 {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(default)]
    provider: String,
    #[serde(default)]
    instances: Sifted<Instance4>,
}

impl Holds for Resource4 {
    fn instances(self, _: &str) -> Vec<Instance> {
        let module = self.module.map(|module| module + ".").unwrap_or_default();
        let managed = self.instances.0.into_iter().filter(|_| self.mode == "managed");
        let placed = managed.map(|it| Instance {
            address: format!("{module}{}.{}{}", self.kind, self.name, it.address),
            kind: self.kind.clone(),
            provider: self.provider.clone(),
            ..it
        });
        placed.collect()
    }
}

#[derive(Deserialize)]
struct Instance4 {
    index_key: Option<Value>,
    status: Option<String>,
    deposed: Option<IgnoredAny>,
    #[serde(default)]
    attributes: Attributes,
    /// Stays flat after an upgrade from version 3, until the next refresh.
    attributes_flat: Option<Attributes>,
}

impl Holds for Instance4 {
    fn instances(self, _: &str) -> Vec<Instance> {
        let attributes = self.attributes_flat.map_or(self.attributes, Attributes::unflattened);
        if self.deposed.is_some() {
            return Vec::new();
        }
        let index = self.index_key.map(|key| format!("[{key}]")).unwrap_or_default();
        vec![Instance {
            tainted: self.status.as_deref() == Some("tainted"),
            ..Instance::in_state(index, String::new(), attributes)
        }]
    }
}

#[derive(Deserialize)]
pub(crate) struct Shown {
    #[serde(default)]
    pub root_module: ShownModule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ShownModule {
    resources: Sifted<ShownResource>,
    child_modules: Sifted<ShownModule>,
}

impl Holds for ShownModule {
    fn instances(self, _: &str) -> Vec<Instance> {
        self.resources.0.into_iter().chain(self.child_modules.0).collect()
    }
}

#[derive(Deserialize)]
struct ShownResource {
    address: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    provider_name: String,
    #[serde(default)]
    values: Attributes,
    #[serde(default)]
    tainted: bool,
    deposed_key: Option<IgnoredAny>,
}

impl Holds for ShownResource {
    fn instances(self, _: &str) -> Vec<Instance> {
        if self.mode != "managed" || self.deposed_key.is_some() {
            return Vec::new();
        }
        let instance = Instance::in_state(self.address, self.kind, self.values);
        let instance = Instance { tainted: self.tainted, provider: self.provider_name, ..instance };
        vec![instance]
    }
}

#[derive(Deserialize)]
pub(crate) struct Change {
    /// Terraform 1.0 writes drift without one.
    #[serde(default)]
    address: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    provider_name: String,
    action_reason: Option<String>,
    change: Difference,
}

#[derive(Deserialize)]
struct Difference {
    actions: Vec<Action>,
    #[serde(default)]
    before: Value,
    #[serde(default)]
    after: Value,
    #[serde(default)]
    after_unknown: Attributes,
}

impl Holds for Change {
    fn instances(self, _: &str) -> Vec<Instance> {
        let Difference { mut actions, before, after, after_unknown } = self.change;
        actions.retain(|action| *action != Action::Other);
        if self.mode != "managed" {
            return Vec::new();
        }
        let mut uses = BTreeSet::new();
        let mut will_use = BTreeSet::new();
        if !actions.is_empty() {
            collect_ids(&before, &mut uses);
            collect_ids(&after, &mut will_use);
        }
        let (before, mut after) = (Attributes::kept_of(&before), Attributes::kept_of(&after));
        let is_unknown = |it: &Value| *it == true || it.as_array().is_some_and(|items| items.contains(&true.into()));
        let unknown: BTreeSet<String> =
            after_unknown.0.into_iter().filter(|(_, it)| is_unknown(it)).map(|(name, _)| name).collect();
        // A list that is partly unknown must not pass for the whole list.
        after.0.retain(|name, _| !unknown.contains(name));
        let tainted = self.action_reason.as_deref() == Some("replace_because_tainted");
        vec![Instance {
            address: self.address,
            kind: self.kind,
            provider: self.provider_name,
            tainted,
            vanished: false,
            actions,
            recorded: before,
            wanted: after,
            unknown,
            uses,
            will_use,
        }]
    }
}

/// And other short text, which the reader then drops.
fn collect_ids(value: &Value, ids: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if ID_LENGTHS.contains(&text.len()) => drop(ids.insert(text.clone())),
        Value::Array(items) => items.iter().for_each(|item| collect_ids(item, ids)),
        Value::Object(fields) => fields.values().for_each(|field| collect_ids(field, ids)),
        _ => {}
    }
}
