//! The web application firewalls that the native ingress controller puts before its load balancers.

use serde::Deserialize;
use unsnag_cloud::Permission;
use unsnag_core::{Claim, Relation, WorkloadKind, WorkloadRef};

use super::balancer::LOAD_BALANCER;
use crate::endpoint::Service;
use crate::kind::Kind;
use crate::model::Bare;
use crate::observe::Reading;

/// The list price, without requests.
const MONTHLY_USD: f64 = 5.0;

pub(crate) const FIREWALL: Kind =
    Kind::new("web-app-firewall", "webappfirewall", "webAppFirewalls", "web-app-firewall")
        .of(Service::Firewall)
        .deleted_by("waf web-app-firewall delete --web-app-firewall-id")
        .restored_from("backendType loadBalancerId webAppFirewallPolicyId")
        .needing(
            const {
                &[
                    Permission::report("GET /20210930/webAppFirewalls(/*)?", "read web-app-firewall"),
                    Permission::fix("DELETE /20210930/webAppFirewalls/*", "WEB_APP_FIREWALL_DELETE"),
                ]
            },
        );

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Firewall {
    load_balancer_id: String,
}

pub(super) async fn list(reading: &mut Reading<'_>) {
    let mut firewalls = reading.leftovers::<Firewall>(&FIREWALL, &[]).await;
    firewalls.retain(|it| it.tag("oci-native-ingress-controller-resource") == Some("firewall"));
    for firewall in firewalls {
        let balancer = &firewall.own.load_balancer_id;
        let listed = reading.inventory.get(balancer).map(|it| it.claim.clone());
        let elsewhere = if listed.is_some() { Ok(None) } else { reading.get::<Bare>(&LOAD_BALANCER, balancer).await };
        // It goes after its load balancer, so that no mistake leaves that unprotected.
        if listed.is_some() || matches!(elsewhere, Ok(Some(_))) {
            reading.hold(balancer, Relation::Needs, &firewall.id);
        }
        let recorded = reading.read_request.memory.ties.get(firewall.id.as_str()).map(|tie| tie.claim.clone());
        let tie = listed.or(recorded).filter(|claim| matches!(claim, Claim::Controller { cluster: Some(_), .. }));
        let workload = Some(WorkloadRef::Named(WorkloadKind::IngressClass, firewall.name().into()));
        let own = Claim::Controller { cluster: firewall.created_by_cluster().map(Into::into), workload };
        let resource = reading.add(&FIREWALL, &firewall);
        (resource.tied, resource.claim) = (tie.is_some(), tie.unwrap_or(own));
        (resource.monthly_usd, resource.unread) = (MONTHLY_USD, elsewhere.err());
    }
}
