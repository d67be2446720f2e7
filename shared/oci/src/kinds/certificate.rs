//! The certificates that the native ingress controller imports. Nothing gives back a key, so they are only reported.

use std::collections::HashSet;

use unsnag_cloud::{Permission, text};

use crate::endpoint::Service;
use crate::kind::{Kind, Tracer};
use crate::model::Bare;
use crate::observe::Reading;

pub(crate) const CERTIFICATE: Kind = Kind::new("certificate", "certificate", "certificates", "leaf-certificates")
    .of(Service::Certificates)
    .traced_as(Tracer::Certificate)
    .needing(const { &[Permission::report("GET /20210224/certificates", "inspect leaf-certificates")] });

pub(super) async fn list(reading: &mut Reading<'_>) {
    let listeners = reading.balancers.values().flat_map(|(_, balancer)| balancer.own.listeners.values());
    let presented: HashSet<String> =
        listeners.flat_map(|listener| listener.ssl_configuration.certificate_ids.clone()).collect();
    for certificate in reading.leftovers::<Bare>(&CERTIFICATE, &[]).await {
        let is_left = !presented.contains(certificate.id.as_str()) && certificate.lifecycle_state == "ACTIVE";
        // One that names no cluster may be a living one's, whose Ingress has no listener just now.
        if is_left && certificate.name().starts_with("oci-nic-") && certificate.created_by_cluster().is_some() {
            let words = ["oci", "certs-mgmt", "certificate", "schedule-deletion", "--certificate-id", &certificate.id];
            let command = text::command(words.into_iter().chain(["--region", reading.offers().region]));
            let resource = reading.add(&CERTIFICATE, &certificate);
            (resource.claim, resource.advice) = (certificate.clusters_claim(), [command].into());
        }
    }
}
