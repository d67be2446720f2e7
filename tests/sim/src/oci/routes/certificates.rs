//! The Certificates service: certificates, and the associations that keep one from being deleted.

use serde_json::Value;

use super::{Operation, Routes};
use crate::json::Fields;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::{Oci, store};
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    routes.readable(Kind::Certificate);
    routes.add(
        Kind::Certificate,
        "POST {id}/actions/scheduleDeletion",
        "ScheduleCertificateDeletion",
        schedule_deletion,
    );
    routes.list(Kind::Association, list_associations);
}

/// An association ends with the resource that it is for.
fn associations<'a>(oci: &'a Oci, certificate: &'a str) -> impl Iterator<Item = &'a Value> {
    oci.store.living(Kind::Association).filter(move |association| {
        let user = association.text("associatedResourceId");
        association["certificatesResourceId"] == certificate && oci.store.get(user).is_some_and(store::is_living)
    })
}

fn list_associations(oci: &mut Oci, operation: &Operation) -> Result {
    let certificate = operation.required_parameter("certificatesResourceId")?;
    oci.page_of_values(operation, associations(oci, certificate).cloned())
}

fn schedule_deletion(oci: &mut Oci, operation: &Operation) -> Result {
    let id = operation.id();
    if associations(oci, id).next().is_some() {
        return Err(Error::conflict(format!("The certificate {id} cannot be deleted while it has associations.")));
    }
    oci.store.set_state(id, "PENDING_DELETION");
    Ok(Reply::empty(200))
}
