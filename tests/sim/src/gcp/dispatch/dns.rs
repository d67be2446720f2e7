//! Cloud DNS. A zone keeps its record sets in `rrsets`.

use serde_json::{Value, json};

use super::Call;
use crate::gcp::Gcp;
use crate::gcp::error::{Error, Result};
use crate::gcp::kind::Kind;
use crate::gcp::link::Link;
use crate::json::{Fields, only};

const ZONE_FIELDS: [&str; 5] = ["id", "name", "dnsName", "visibility", "privateVisibilityConfig"];

impl Gcp {
    pub(super) fn serve_dns(&mut self, call: &Call, segments: &[&str]) -> Result {
        let [project, "managedZones", rest @ ..] = segments else { return Err(Error::usual(404)) };
        let project = self.project_using(project, "dns")?;
        let [name, part] = rest else {
            let zones = self.store.of_kind(&project, "managedZones").map(|(_, zone)| only(zone, &ZONE_FIELDS));
            return self.list_values(call.request, "managedZonesListResponse", "managedZones", zones.collect());
        };
        let link = Link::new(&project, "global", Kind::of("managedZones"), name);
        let sets = self.store.get(&link).ok_or_else(|| Error::not_found(name))?.items("rrsets").to_vec();
        match (call.request.method.as_str(), *part) {
            ("GET", "rrsets") => self.list_values(call.request, "resourceRecordSetsListResponse", "rrsets", sets),
            ("POST", "changes") => {
                let sets = changed(sets, &call.body)?;
                self.store.change(&link, |zone| zone["rrsets"] = sets.into());
                Ok(json!({"kind": "dns#change", "id": "1", "status": "pending"}))
            }
            _ => Err(Error::usual(404)),
        }
    }
}

/// A change is made whole or not at all, and a deletion must match exactly.
fn changed(mut sets: Vec<Value>, change: &Value) -> Result<Vec<Value>> {
    let position =
        |sets: &[Value], set: &Value| sets.iter().position(|it| it["name"] == set["name"] && it["type"] == set["type"]);
    for set in change.items("deletions") {
        let index = position(&sets, set).ok_or_else(|| Error::not_found(set.text("name")))?;
        if sets.remove(index) != *set {
            return Err(Error::new(412, "conditionNotMet", "Precondition not met for 'entity.change.deletions'"));
        }
    }
    for set in change.items("additions") {
        if position(&sets, set).is_some() {
            return Err(Error::usual(409));
        }
        sets.push(set.clone());
    }
    Ok(sets)
}
