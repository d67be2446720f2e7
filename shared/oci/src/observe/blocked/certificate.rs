//! What presents a certificate of the Certificates service. OCI records each use as an association.

use serde::Deserialize;
use unsnag_core::{Relation, Resource, Role};

use crate::client::Route;
use crate::endpoint::Service;
use crate::error::needing;
use crate::kind::Kind;
use crate::model::Item;
use crate::observe::reading::Reading;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    associated_resource_id: String,
}

impl Reading<'_> {
    pub(super) async fn trace_certificate<T>(&mut self, certificate: &Item<T>) {
        let (route, query) =
            (Route::new(Service::Certificates, "associations"), [("certificatesResourceId", &*certificate.id)]);
        let associations = match self.oci.client.list::<Item<Association>>(&route, &query).await {
            Ok(associations) => associations,
            Err(error) => {
                let error = needing("inspect certificate-associations")(error);
                let why = self.gaps.note(format!("the associations of {}", certificate.id), error);
                return self.mark_unread(&certificate.id, Some(why));
            }
        };
        for association in associations.iter().filter(|association| !association.is_gone()) {
            let id = association.own.associated_resource_id.as_str();
            let kind = Kind::of_id(id).map_or_else(|| id.split('.').nth(1).unwrap_or("resource"), |kind| kind.name);
            let label = self.inventory.add(Resource::new(id, kind, id, Role::Other)).label();
            let advice = format!("Give {label} another certificate first, or delete it; unsnag does not choose one");
            self.hold(id, Relation::Blocks, &certificate.id).advice = [advice].into();
        }
    }
}
