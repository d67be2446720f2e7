//! OCI DNS. A zone keeps its records in `records`.

use serde_json::{Value, json};

use super::{Operation, Routes};
use crate::json::{Fields, without};
use crate::oci::Oci;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    routes.readable(Kind::Zone);
    routes.add(Kind::Zone, "GET {id}/records", "GetZoneRecords", |oci, operation| {
        let mut reply = oci.page_of_values(operation, operation.resource.items("records").iter().cloned())?;
        reply.body = json!({"items": reply.body.take()});
        Ok(reply)
    });
    routes.add(Kind::Zone, "PATCH {id}/records", "PatchZoneRecords", patch_records);
}

/// All of the operations are applied, or none.
fn patch_records(oci: &mut Oci, operation: &Operation) -> Result {
    let mut records = operation.resource.items("records").to_vec();
    for item in operation.body.items("items") {
        let matches = |record: &Value| {
            ["domain", "rtype", "rdata", "ttl"]
                .iter()
                .all(|field| item[field].is_null() || item[field] == record[field])
        };
        match item.text("operation") {
            "ADD" => records.push(without(item.clone(), &["operation"])),
            "REMOVE" => records.retain(|record| !matches(record)),
            "PROHIBIT" if !records.iter().any(matches) => {}
            "REQUIRE" if records.iter().any(matches) => {}
            "PROHIBIT" | "REQUIRE" => return Err(Error::new(412, "PreconditionFailed", "A precondition was not met.")),
            other => return Err(Error::invalid(format!("{other} is not an operation."))),
        }
    }
    oci.store.change(operation.id(), |zone| zone["records"] = records.clone().into());
    Ok(Reply::ok(json!({"items": records})))
}
