//! Route 53. An account's zones are in its region us-east-1, for which calls are signed.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use serde_json::{Value, json};

use super::api::Action;
use super::error::{Error, Result};
use super::kind::Kind;
use super::region::Region;
use crate::json::Fields;
use crate::wire::Request;

pub(super) const ACTIONS: &[Action] = &[
    ("ListHostedZones", "marker maxitems", Region::list_zones),
    ("CreateHostedZone", "Name! CallerReference!", |region, input| {
        let id = region.create(Kind::HostedZone, json!({"name": input["Name"]}))?;
        Ok(json!({"HostedZone": view(region.get(Kind::HostedZone, &id)?)}))
    }),
    ("GetHostedZone", "Id!", |region, input| {
        let zone = region.get(Kind::HostedZone, input.text("Id"))?;
        let vpcs = zone.items("vpcs").iter().map(|id| json!({"VPCRegion": region.place.region, "VPCId": id}));
        Ok(json!({"HostedZone": view(zone), "VPCs": Value::from_iter(vpcs)}))
    }),
    ("ListResourceRecordSets", "Id! name type identifier maxitems", Region::list_records),
    ("ChangeResourceRecordSets", "Id! ChangeBatch!", Region::change_records),
];

fn segments(request: &Request) -> Option<Vec<&str>> {
    Some(request.path.strip_prefix("/2013-04-01/hostedzone")?.split('/').filter(|it| !it.is_empty()).collect())
}

pub(super) fn action(request: &Request) -> Option<&'static str> {
    Some(match (request.method.as_str(), &segments(request)?[..]) {
        ("GET", []) => "ListHostedZones",
        ("POST", []) => "CreateHostedZone",
        ("GET", [_]) => "GetHostedZone",
        ("GET", [_, "rrset"]) => "ListResourceRecordSets",
        ("POST", [_, "rrset"]) => "ChangeResourceRecordSets",
        _ => return None,
    })
}

pub(super) fn input(request: &Request) -> Result {
    let mut input: Value = request.parameters.iter().cloned().collect();
    if request.method == "POST" {
        let body = String::from_utf8_lossy(&request.body);
        let document =
            element(&mut Reader::from_str(&body), "").ok_or_else(|| Error::new("InvalidInput", "Invalid XML"))?;
        input = document.as_object().and_then(|root| root.values().next()).cloned().unwrap_or_default();
    }
    if let Some(id) = segments(request).unwrap_or_default().first() {
        input["Id"] = (*id).into();
    }
    Ok(input)
}

/// What is inside the element that has just been opened.
fn element(reader: &mut Reader<&[u8]>, name: &str) -> Option<Value> {
    let (mut children, mut text) = (Vec::new(), String::new());
    loop {
        match reader.read_event().ok()? {
            Event::Start(child) => {
                let name = String::from_utf8_lossy(child.local_name().as_ref()).into_owned();
                children.push((name.clone(), element(reader, &name)?));
            }
            Event::Text(part) => text += &String::from_utf8_lossy(&part),
            Event::GeneralRef(entity) => text += &unescape(&format!("&{};", String::from_utf8_lossy(&entity))).ok()?,
            Event::End(_) | Event::Eof => break,
            _ => {}
        }
    }
    Some(match name {
        "Changes" | "ResourceRecords" => children.into_iter().map(|(_, child)| child).collect(),
        _ if children.is_empty() => text.into(),
        _ => children.into_iter().collect(),
    })
}

fn view(zone: &Value) -> Value {
    json!({"Id": format!("/hostedzone/{}", zone.id()), "Name": zone["name"], "Config": {"PrivateZone": zone["vpcs"].is_array()}})
}

fn key(record: &Value) -> [&str; 3] {
    ["Name", "Type", "SetIdentifier"].map(|field| record.text(field))
}

impl Region {
    fn page_size(&self, input: &Value, most: usize) -> usize {
        input.text("maxitems").parse().unwrap_or(most).min(most).min(self.settings.page_size.get())
    }

    fn list_zones(&mut self, input: &Value) -> Result {
        let mut zones = self.store.listed(Kind::HostedZone, input.text("marker"));
        let page: Value = zones.by_ref().take(self.page_size(input, 100)).map(view).collect();
        let next = zones.next().map(Fields::id);
        Ok(json!({"HostedZones": page, "IsTruncated": next.is_some(), "NextMarker": next}))
    }

    fn list_records(&mut self, input: &Value) -> Result {
        let start = ["name", "type", "identifier"].map(|field| input.text(field));
        let mut records = Vec::from_iter(self.get(Kind::HostedZone, input.text("Id"))?.items("records"));
        records.sort_by_key(|record| key(record));
        let mut records = records.into_iter().filter(|record| key(record) >= start);
        let page: Value = records.by_ref().take(self.page_size(input, 300)).cloned().collect();
        let next = records.next().unwrap_or(&Value::Null);
        Ok(json!({
            "ResourceRecordSets": page, "IsTruncated": !next.is_null(),
            "NextRecordName": next["Name"], "NextRecordType": next["Type"], "NextRecordIdentifier": next["SetIdentifier"],
        }))
    }

    fn change_records(&mut self, input: &Value) -> Result {
        self.update(Kind::HostedZone, input.text("Id"), |zone| {
            let mut records = zone.items("records").to_vec();
            for change in input["ChangeBatch"].items("Changes") {
                let set = &change["ResourceRecordSet"];
                match (change.text("Action"), records.iter().position(|it| key(it) == key(set))) {
                    ("DELETE", Some(at)) if records[at] == *set => drop(records.remove(at)),
                    ("CREATE", None) => records.push(set.clone()),
                    (action, _) => {
                        return Err(Error::new(
                            "InvalidChangeBatch",
                            format!("Tried to {action} {}, but it does not fit", set["Name"]),
                        ));
                    }
                }
            }
            zone["records"] = records.into();
            Ok(())
        })?;
        Ok(json!({"ChangeInfo": {"Id": "/change/C1", "Status": "PENDING"}}))
    }
}
