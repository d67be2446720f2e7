//! Kubernetes Engine. Deleting a cluster leaves its load balancers behind, as the real one does.

use serde_json::{Value, json};

use super::error::Result;
use super::kind::Kind;
use super::routes::{Operation, Routes};
use super::store::Presence;
use super::{DEFAULT_COMPARTMENT, Oci, cluster_access, ids, resources};
use crate::json::{Fields, fill, overwrite};
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    routes.list(Kind::Cluster, cluster_access::list);
    routes.add(Kind::Cluster, "GET {id}", "GetCluster", cluster_access::get);
    routes.add(Kind::Cluster, "POST {id}/kubeconfig/content", "CreateKubeconfig", cluster_access::create_kubeconfig);
    routes.add(Kind::Cluster, "POST", "CreateCluster", create);
    routes.add(Kind::Cluster, "DELETE {id}", "DeleteCluster", delete);
    routes.readable(Kind::ClusterWorkRequest);
}

fn create(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["name", "vcnId", "kubernetesVersion"])?;
    oci.referenced(operation, Kind::Vcn, operation.body.text("vcnId"))?;
    let id = oci.create(operation, operation.body.clone())?;
    oci.pass_through(&id, "CREATING", |oci, id| oci.store.set_state(id, "ACTIVE"));
    Ok(accept(oci, operation, &id, "CLUSTER_CREATE", "CREATED"))
}

fn delete(oci: &mut Oci, operation: &Operation) -> Result {
    resources::refuse_if_going(operation)?;
    oci.pass_through(operation.id(), "DELETING", Oci::finish_cluster_deletion);
    Ok(accept(oci, operation, operation.id(), "CLUSTER_DELETE", "DELETED"))
}

fn accept(oci: &mut Oci, operation: &Operation, cluster: &str, operation_type: &str, action: &str) -> Reply {
    let work_request = json!({
        "compartmentId": oci.store.get(cluster).map(|cluster| &cluster["compartmentId"]),
        "region": operation.region,
        "operationType": operation_type,
        "status": "IN_PROGRESS",
        "resources": [{"entityType": "cluster", "actionType": action, "identifier": cluster}],
        "timeAccepted": oci.timestamp(),
    });
    let id = oci.add_own(Kind::ClusterWorkRequest, work_request, Presence::Listed);
    let reply = Reply::empty(202).with("opc-work-request-id", &id);
    oci.after(oci.settings.operation_time, move |oci| {
        let end = json!({"status": "SUCCEEDED", "timeFinished": oci.timestamp()});
        oci.store.change(&id, |work_request| overwrite(work_request, end));
    });
    reply
}

impl Oci {
    pub(super) fn finish_cluster_deletion(&mut self, id: &str) {
        let now = self.timestamp();
        self.store.change(id, |cluster| {
            cluster["lifecycleState"] = "DELETED".into();
            overwrite(&mut cluster["metadata"], json!({"timeDeleted": now}));
        });
    }

    pub(crate) fn cluster_deleted_event(&self, id: &str) -> Value {
        let mut cluster = self.store.get(id).cloned().unwrap_or_else(|| json!({}));
        let unlisted =
            json!({"compartmentId": DEFAULT_COMPARTMENT, "name": "cluster", "freeformTags": {}, "definedTags": {}});
        // A listed cluster has these fields, with these types.
        let _ = fill(&mut cluster, unlisted);
        let compartment = cluster.text("compartmentId");
        json!({
            "eventType": "com.oraclecloud.clustersapi.deletecluster.end",
            "cloudEventsVersion": "0.1",
            "eventTypeVersion": "2.0",
            "source": Kind::Cluster.api().source,
            "eventID": ids::uuid(id),
            "eventTime": cluster["metadata"]["timeDeleted"].as_str().map_or_else(|| self.timestamp(), str::to_owned),
            "contentType": "application/json",
            "data": {
                "compartmentId": compartment,
                "compartmentName": self.store.get(compartment).map(|compartment| &compartment["name"]),
                "resourceName": cluster["name"],
                "resourceId": id,
                "availabilityDomain": "AD1",
                "freeformTags": cluster["freeformTags"],
                "definedTags": cluster["definedTags"],
                "additionalDetails": {},
            },
            "extensions": {"compartmentId": compartment},
        })
    }
}
