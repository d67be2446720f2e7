//! A plan's changes with their values, to tell whether a later plan asks for more than one that was confirmed.
//!
//! The values hold secrets. They are compared, and never shown.

use std::collections::{HashMap, VecDeque};
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::document::Error;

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
    #[serde(rename = "type", default)]
    kind: String,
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

    /// The addresses that `-replace` named.
    pub fn replaced_on_request(&self) -> impl Iterator<Item = &str> {
        self.resource_changes.iter().filter(|it| it.is_because("replace_by_request")).map(|it| it.address.as_str())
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

    fn is_because(&self, reason: &str) -> bool {
        self.action_reason.as_deref() == Some(reason)
    }

    fn covers(&self, later: &Self, action: &str) -> bool {
        let (ours, theirs) = (&self.change, &later.change);
        let same_object = ours.before["id"] == theirs.before["id"];
        let ends_alike = || {
            let names =
                [&theirs.after, &theirs.after_unknown].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
            let mut changed = names.filter(|name| action == "create" || theirs.changes(name));
            // An attribute that the confirmed plan left alone has drifted since, and nobody agreed to put it back.

            changed.all(|name| {
                let is_as_known = theirs.after_unknown[name] != true || ours.after_unknown[name] == true;
                (action == "create" || ours.changes(name))
                    && is_as_known
                    && fits(&theirs.after[name], &ours.after[name], &ours.after_unknown[name])
            })
        };
        match action {
            // A listener whose work request failed holds nothing, unlike most things that are half made.
            "delete"
                if later.is_because("replace_because_tainted")
                    && later.kind.ends_with("_listener")
                    && self.does("create") =>
            {
                true
            }
            _ if ours.actions.len() == 2 && theirs.actions.len() == 2 && ours.actions != theirs.actions => false,
            "create" => self.does(action) && ends_alike(),
            "update" => self.does(action) && same_object && ends_alike(),
            _ => self.does(action) && same_object,
        }
    }
}

impl Change {
    fn changes(&self, name: &str) -> bool {
        self.before[name] != self.after[name] || self.after_unknown[name] == true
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
            let mut left: VecDeque<&Value> = items.iter().collect();
            let known = (0..wanted.len()).filter(|&at| unknown[at] != true);
            known.into_iter().all(|at| {
                let found = left.iter().position(|item| fits(item, &wanted[at], &unknown[at]));
                found.and_then(|found| left.remove(found)).is_some()
            })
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
    fn order_lists_and_unknowns_cannot_smuggle_a_change_in() {
        let replace = |actions| plan(actions, json!({"id": "1"}), json!({}), json!({}));
        assert_eq!(replace(&["delete", "create"]).beyond(&replace(&["create", "delete"])), ["a.b"]);
        let update = |after, unknown| plan(&["update"], json!({"id": "1"}), after, unknown);
        let lists = |list| update(json!({"id": "1", "list": list}), json!({}));
        assert!(lists(["b", "a"]).beyond(&lists(["a", "b"])).is_empty());
        assert_eq!(lists(["a", "b"]).beyond(&lists(["a", "a"])), ["a.b"]);
        assert_eq!(update(json!({"id": "1"}), json!({"key": true})).beyond(&lists(["a", "a"])), ["a.b"]);
    }

    #[test]
    fn of_what_was_half_made_only_a_listener_is_made_again() {
        for (kind, beyond) in [("oci_load_balancer_listener", 0), ("oci_database_db_system", 1)] {
            let mut again = plan(&["delete", "create"], json!({"id": "1"}), json!({}), json!({}));
            again.resource_changes[0].kind = kind.to_owned();
            again.resource_changes[0].action_reason = Some("replace_because_tainted".to_owned());
            assert_eq!(again.beyond(&plan(&["create"], json!(null), json!({}), json!({}))).len(), beyond);
        }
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
