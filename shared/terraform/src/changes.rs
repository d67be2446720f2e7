//! A plan's changes with their values, to tell whether a later plan asks for more than one that was confirmed.
//!
//! The values hold secrets. They are compared, and never shown.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Error;

#[derive(Deserialize)]
pub struct Changes {
    #[serde(default)]
    resource_changes: Vec<Entry>,
    #[serde(default)]
    variables: HashMap<String, Variable>,
}

#[derive(Deserialize)]
struct Variable {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct Entry {
    address: String,
    action_reason: Option<String>,
    change: Change,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    actions: Vec<String>,
    before: Value,
    after: Value,
    after_unknown: Value,
}

impl Changes {
    /// Reads the output of `terraform show -json PLAN`.
    pub fn read(source: impl Read) -> Result<Self, Error> {
        let mut changes: Self = serde_json::from_reader(BufReader::new(source)).map_err(|_| Error::Foreign)?;
        changes.resource_changes.retain(|entry| !entry.does("no-op") && !entry.does("read"));
        Ok(changes)
    }

    /// The addresses, if the plan deletes and does nothing else.
    pub fn only_deleted(&self) -> Option<Vec<&str>> {
        let deleted = self.resource_changes.iter().map(|it| (it.change.actions == ["delete"]).then_some(&*it.address));
        deleted.collect::<Option<Vec<_>>>().filter(|addresses| !addresses.is_empty())
    }

    /// The variables that the plan was made with, as a `.tfvars.json` file holds them.
    pub fn variables(&self) -> Value {
        let set = self.variables.iter().filter(|(_, variable)| !variable.value.is_null());
        set.map(|(name, variable)| (name.clone(), variable.value.clone())).collect::<Map<_, _>>().into()
    }

    /// The addresses at which this plan does something that `confirmed` did not.
    pub fn beyond(&self, confirmed: &Self) -> Vec<&str> {
        let mut by_address: HashMap<&str, Vec<&Entry>> = HashMap::new();
        confirmed.resource_changes.iter().for_each(|entry| by_address.entry(&entry.address).or_default().push(entry));
        let covered = |entry: &Entry, action: &str| {
            by_address.get(entry.address.as_str()).into_iter().flatten().any(|earlier| earlier.covers(entry, action))
        };
        let beyond =
            self.resource_changes.iter().filter(|it| !it.change.actions.iter().all(|action| covered(it, action)));
        beyond.map(|entry| entry.address.as_str()).collect()
    }
}

impl Entry {
    fn does(&self, action: &str) -> bool {
        self.change.actions.iter().any(|own| own == action)
    }

    fn covers(&self, later: &Self, action: &str) -> bool {
        let (ours, theirs) = (&self.change, &later.change);
        let same_object = ours.before["id"] == theirs.before["id"];
        let ends_alike = || {
            let names =
                [&theirs.after, &theirs.after_unknown].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
            let mut changed = names.filter(|name| action == "create" || theirs.before[name] != theirs.after[name]);
            // An attribute that the confirmed plan left alone has drifted since, and nobody agreed to put it back.
            let was_to_change = |name: &str| ours.before[name] != ours.after[name] || ours.after_unknown[name] == true;
            changed.all(|name| {
                (action == "create" || was_to_change(name))
                    && fits(&theirs.after[name], &ours.after[name], &ours.after_unknown[name])
            })
        };
        match action {
            // What the confirmed plan half made is made again.
            "delete" if later.action_reason.as_deref() == Some("replace_because_tainted") && self.does("create") => {
                true
            }
            "create" => self.does(action) && ends_alike(),
            "update" => self.does(action) && same_object && ends_alike(),
            _ => self.does(action) && same_object,
        }
    }
}

/// Whether the value is the confirmed one, wherever that was known. Sets may come in another order.
fn fits(value: &Value, confirmed: &Value, unknown: &Value) -> bool {
    match (value, confirmed) {
        _ if *unknown == true => true,
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).all(|name| fits(&value[name], &confirmed[name], &unknown[name]))
        }
        (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => {
            let in_place = |at: usize| fits(&items[at], &wanted[at], &unknown[at]);
            let anywhere = |at: usize| items.iter().any(|item| fits(item, &wanted[at], &unknown[at]));
            (0..wanted.len()).all(|at| in_place(at) || anywhere(at))
        }
        _ => value == confirmed,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn plan(actions: &[&str], before: Value, after: Value, unknown: Value) -> Changes {
        let change = json!({"actions": actions, "before": before, "after": after, "after_unknown": unknown});
        Changes::read(json!({"resource_changes": [{"address": "a.b", "change": change}]}).to_string().as_bytes())
            .unwrap()
    }

    #[test]
    fn what_is_left_of_a_replacement_is_within_it_and_another_value_is_not() {
        let unknown = json!({"id": true, "details": [{"zone": true}]});
        let confirmed =
            plan(&["delete", "create"], json!({"id": "1"}), json!({"details": [{"shape": "big"}]}), unknown);
        let create = |shape| {
            plan(&["create"], json!(null), json!({"details": [{"shape": shape, "zone": "a"}]}), json!({"id": true}))
        };
        assert!(create("big").beyond(&confirmed).is_empty());
        assert_eq!(create("huge").beyond(&confirmed), ["a.b"]);
    }

    #[test]
    fn a_deletion_covers_only_the_object_that_it_named() {
        let delete = |id| plan(&["delete"], json!({"id": id}), json!(null), json!(false));
        assert!(delete("1").beyond(&delete("1")).is_empty());
        assert_eq!(delete("2").beyond(&delete("1")), ["a.b"]);
        let update = plan(&["update"], json!({"id": "1", "size": 1}), json!({"id": "1", "size": 2}), json!({}));
        assert_eq!(delete("1").beyond(&update), ["a.b"]);
    }

    #[test]
    fn an_update_that_would_also_undo_someones_later_change_is_beyond() {
        let update = |tag| {
            plan(
                &["update"],
                json!({"id": "1", "size": 1, "tag": tag}),
                json!({"id": "1", "size": 2, "tag": "a"}),
                json!({}),
            )
        };
        assert!(update("a").beyond(&update("a")).is_empty());
        assert_eq!(update("theirs").beyond(&update("a")), ["a.b"]);
    }
}
