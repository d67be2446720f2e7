//! Audit records. Like real ones they hold the caller's credentials, and nothing of the request's body.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::auth::Principal;
use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{self, Operation, Route, Routes};
use super::store::region_of;
use super::{Oci, dispatch, ids};
use crate::json::{Fields, fill, without};
use crate::time;
use crate::wire::{Reply, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditShape {
    /// As Logging and Connector Hub deliver it.
    Logging,
    ListEvents,
}

#[derive(Default)]
pub(super) struct Log(Vec<Record>);

struct Record {
    /// In the shape of ListEvents.
    event: Value,
    region: String,
    processed: Timestamp,
    is_from_world: bool,
}

/// What a call is about.
pub(super) struct Subject {
    route: &'static Route,
    id: Option<String>,
    compartment: String,
}

pub(super) fn routes(routes: &mut Routes) {
    routes.add(Kind::AuditEvent, "GET", "ListEvents", list_events);
}

fn list_events(oci: &mut Oci, operation: &Operation) -> Result {
    let compartment = oci.listed_compartment(operation)?;
    let window = whole_minute(operation, "startTime")?..whole_minute(operation, "endTime")?;
    if window.start > window.end {
        return Err(Error::invalid("startTime must not be after endTime."));
    }
    let records = (0..).zip(&oci.audit.0).filter(|(_, record)| {
        window.contains(&record.processed)
            && record.processed <= oci.now
            && record.region == operation.region
            && record.event["data"]["compartmentId"] == compartment
    });
    oci.page(operation, records, |record| without(record.event.clone(), &["region"]))
}

fn whole_minute(operation: &Operation, name: &str) -> Result<Timestamp> {
    (operation.required_parameter(name)?.parse::<Timestamp>().ok())
        .filter(|time| time.as_second() % 60 == 0 && time.subsec_nanosecond() == 0)
        .ok_or_else(|| Error::invalid(format!("{name} must be an RFC 3339 time on a whole minute.")))
}

impl Oci {
    pub(super) fn audit_subject(&self, request: &Request) -> Option<Subject> {
        let (route, names) = routes::find(request).ok()?;
        let id = names.into_iter().next();
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let compartment = (id.as_deref().and_then(|id| self.store.get(id)?["compartmentId"].as_str()))
            .or(request.parameter("compartmentId"))
            .or(body["compartmentId"].as_str())
            .unwrap_or(&self.tenancy);
        Some(Subject { route, compartment: compartment.into(), id })
    }

    pub(super) fn audit_call(&mut self, subject: Subject, request: &Request, principal: &Principal, reply: &Reply) {
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default()));
        let request_id = reply.headers.get("opc-request-id");
        let data = json!({
            "eventName": subject.route.name,
            "eventGroupingId": request_id,
            "compartmentId": subject.compartment,
            "resourceId": subject.id.as_deref().or(reply.body["id"].as_str()),
            "identity": self.identity(principal, request.header("user-agent")),
            "request": {
                "id": request_id,
                "action": request.method,
                "path": request.path,
                "parameters": multimap(request.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
                "headers": multimap(headers),
            },
            "response": {
                "status": reply.status.to_string(),
                "headers": multimap(reply.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
                "responseTime": self.timestamp(),
                "message": null,
                "payload": {},
            },
        });
        let mut event = json!({"eventTime": self.timestamp(), "data": data});
        // Every field above has the type of its default.
        let _ = self.complete_event(&mut event, subject.route.kind);
        // Otherwise each page that is read would add to the list, which might then never end.
        let least_delay = if subject.route.kind == Kind::AuditEvent { Duration::from_mins(1) } else { Duration::ZERO };
        let processed = time::after(self.now, self.settings.audit_delay.max(least_delay));
        self.audit.0.push(Record {
            event,
            region: dispatch::region_of(request).into(),
            processed,
            is_from_world: false,
        });
    }

    /// Takes an event in either shape, of which `data.eventName` and `data.resourceId` are enough.
    pub(super) fn add_audit_event(&mut self, mut event: Value) -> std::result::Result<String, String> {
        fill(&mut event, json!({"data": {}}))?;
        let renamed = json!({"eventId": event["id"], "eventTime": event["time"], "eventType": event["type"]});
        fill(&mut event, renamed)?;
        let mut event = without(event, &["id", "time", "type", "specversion", "dataschema", "oracle"]);
        let processed = time::parse_time(event["eventTime"].as_str().unwrap_or("-1m"), self.now)?;
        event["eventTime"] = time::rfc3339(processed).into();

        let id = event["data"].text("resourceId").to_owned();
        let subject = self.store.entry(&id);
        let named = |route: &&Route| event["data"]["eventName"] == route.name;
        let route = routes::all().filter(named).min_by_key(|route| subject.is_none_or(|it| it.kind != route.kind));
        let data = json!({
            "compartmentId": subject.map_or(self.defaults.compartment.as_str(), |it| it.value.text("compartmentId")),
            "identity": self.identity(&Principal::pipeline(&self.tenancy), None),
            "request": {},
            "response": {},
        });
        fill(&mut event["data"], data)?;
        let path = route.map(|route| format!("/{}", route.segments.join("/").replace("{id}", &id)));
        let request = json!({"action": route.map(|route| route.method), "path": path, "headers": {}, "parameters": {}});
        fill(&mut event["data"]["request"], request)?;
        fill(&mut event["data"]["response"], json!({"status": "204", "headers": {}, "payload": {}}))?;

        let region = region_of(subject.filter(|_| event["region"].is_null()).map_or(&event, |it| &it.value)).to_owned();
        self.imply_compartment(event["data"].text("compartmentId"));
        self.complete_event(&mut event, route.map_or(Kind::Subnet, |route| route.kind))?;
        let event_id = event.text("eventId").to_owned();
        self.audit.0.push(Record { event, region, processed, is_from_world: true });
        Ok(event_id)
    }

    fn complete_event(&self, event: &mut Value, kind: Kind) -> std::result::Result<(), String> {
        let source = kind.api().source;
        let envelope = json!({
            "eventType": format!("com.oraclecloud.{source}.{}", event["data"].text("eventName")),
            "cloudEventsVersion": "0.1",
            "eventTypeVersion": "2.0",
            "source": source,
            "eventId": ids::uuid(&format!("{} {}", self.started, self.audit.0.len())),
            "contentType": "application/json",
        });
        fill(event, envelope)?;
        let data = json!({
            "compartmentName": self.store.get(event["data"].text("compartmentId")).map(|compartment| &compartment["name"]),
            "availabilityDomain": "AD1",
            "additionalDetails": {},
            "freeformTags": {},
            "definedTags": {},
            "stateChange": {"previous": null, "current": null},
        });
        fill(&mut event["data"], data)
    }

    fn identity(&self, principal: &Principal, user_agent: Option<&str>) -> Value {
        json!({
            "authType": principal.auth_type,
            "credentials": principal.key_id,
            "principalId": principal.id,
            "principalName": principal.name,
            "tenantId": self.tenancy,
            "ipAddress": "127.0.0.1",
            "userAgent": user_agent,
            "callerId": null,
            "callerName": null,
            "consoleSessionId": null,
        })
    }

    pub(super) fn audit_events_of_world(&self) -> Vec<Value> {
        self.audit.0.iter().filter(|record| record.is_from_world).map(|record| record.event.clone()).collect()
    }

    pub(crate) fn audit_records(&self, shape: AuditShape) -> Vec<Value> {
        let shaped = |record: &Record| match shape {
            AuditShape::ListEvents => without(record.event.clone(), &["region"]),
            AuditShape::Logging => self.as_log_entry(record),
        };
        self.audit.0.iter().map(shaped).collect()
    }

    fn as_log_entry(&self, record: &Record) -> Value {
        let event = &record.event;
        let mut data = event["data"].clone();
        let outcome = if data["response"].text("status").starts_with('2') { "succeeded" } else { "failed" };
        data["message"] = format!("{} {outcome}", data.text("eventName")).into();
        json!({
            "specversion": "1.0",
            "dataschema": "2.0",
            "id": event["eventId"],
            "time": event["eventTime"],
            "type": event["eventType"],
            "source": "",
            "oracle": {
                "compartmentid": data["compartmentId"],
                "tenantid": self.tenancy,
                "loggroupid": "_Audit",
                "ingestedtime": time::rfc3339(record.processed),
            },
            "data": data,
        })
    }
}

/// Audit gives every header and parameter as an array, and capitalises the standard headers.
fn multimap<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    const STANDARD: [&str; 7] =
        ["Accept", "Authorization", "Content-Length", "Content-Type", "Date", "Host", "User-Agent"];
    let mut map = Map::new();
    for (name, value) in pairs {
        let name = STANDARD.into_iter().find(|standard| standard.eq_ignore_ascii_case(name)).unwrap_or(name);
        if let Value::Array(values) = map.entry(name).or_insert_with(|| json!([])) {
            values.push(value.into());
        }
    }
    map.into()
}
