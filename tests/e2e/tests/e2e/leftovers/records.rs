//! DNS records that point at an orphan.

use serde_json::json;
use unsnag_e2e::{Rig, assert_says, break_every_call};
use unsnag_engine::Status;

use super::scenes::{CLOUDS, Cloud};
use crate::restore::restore;

async fn with_records(cloud: Cloud, records: &[(String, &str, &str)]) -> Rig {
    cloud.rig(cloud.world(&[cloud.balancer(), vec![cloud.zone(records)]].concat()), "").await
}

fn is_gone(rig: &Rig, cloud: Cloud) -> bool {
    rig.difference().iter().any(|line| line.starts_with(&format!("-{}/", cloud.balancer()[0].0)))
}

#[tokio::test]
async fn those_of_external_dns_go_first_and_come_back_with_their_target() {
    for cloud in CLOUDS {
        let rig = with_records(cloud, &cloud.records()).await;
        let fixed = rig.sweep().await;
        assert_eq!((is_gone(&rig, cloud), cloud.labels(&rig)), (true, vec!["mail".to_owned()]), "{fixed:#?}");
        let position =
            |words: [&str; 3]| rig.changes().iter().position(|it| words.iter().any(|word| it.contains(word))).unwrap();
        assert!(
            position(["route53", "/dns/", "/records"])
                < position(["DeleteLoadBalancer", "forwardingRules", "loadBalancers"])
        );
        let restored = restore(&rig, &fixed).await;
        assert!(restored.errors.is_empty(), "{restored:#?}");
        // They must never point at an address that is no longer the user's.
        let text = rig.sim.resources()[cloud.word()].take();
        let has_address = text[cloud.balancer()[0].0].to_string().contains(cloud.target().1);
        assert!(has_address || !text[cloud.zone(&[]).0].to_string().contains(cloud.target().1), "{restored:#?}");
    }
}

#[tokio::test]
async fn anyone_elses_is_a_sign_of_use_even_through_an_alias() {
    for cloud in CLOUDS {
        let (kind, value) = cloud.target();
        for record in [("shop".to_owned(), kind, value), ("shop".to_owned(), "CNAME", "Web.shop.example.")] {
            let rig = with_records(cloud, &[cloud.records(), vec![record]].concat()).await;
            let report = rig.sweep().await;
            assert_says!(format!("{report:?}"), "the DNS record shop.shop.example points at it");
            assert_eq!((is_gone(&rig, cloud), cloud.labels(&rig).len()), (false, 4));
        }
    }
}

#[tokio::test]
async fn they_are_put_back_if_their_target_cannot_be_deleted() {
    for cloud in CLOUDS {
        let rig = with_records(cloud, &cloud.records()).await;
        rig.sim
            .add_fault(json!({"match": "DeleteLoadBalancer|DELETE .*(forwardingRules|loadBalancers)", "status": 400}));
        rig.sweep().await;
        assert_eq!((is_gone(&rig, cloud), cloud.labels(&rig).len()), (false, 3), "{cloud:?}");
    }
}

#[tokio::test]
async fn zones_that_cannot_be_read_are_mentioned_once_and_hold_nothing_back() {
    for cloud in CLOUDS {
        let rig = with_records(cloud, &cloud.records()).await;
        rig.sim.add_fault(json!({"match": "hostedzone|managedZones|20180115", "status": 403}));
        let report = rig.sweep().await;
        assert_eq!(
            (is_gone(&rig, cloud), report.omissions.len(), report.status()),
            (true, 1, Status::Clean),
            "{report:#?}"
        );
    }
}

#[tokio::test]
async fn an_outage_of_dns_puts_the_deletion_off() {
    for cloud in CLOUDS {
        let rig = with_records(cloud, &cloud.records()).await;
        rig.sim.add_fault(json!({"match": "hostedzone|managedZones|20180115", "status": 503}));
        let report = rig.sweep().await;
        assert_eq!((is_gone(&rig, cloud), report.gaps.len()), (false, 1), "{report:#?}");
    }
}

#[tokio::test]
async fn no_zone_is_read_without_a_candidate() {
    for cloud in [Cloud::Aws, Cloud::Oci] {
        let rig = cloud.rig(cloud.world(&vec![cloud.zone(&cloud.records())]), "").await;
        rig.sweep().await;
        assert!(!rig.sim.calls().iter().any(|call| call.path.contains("zone")), "{cloud:?}");
    }
}

#[tokio::test]
async fn breaking_any_call_ends_with_the_records_gone() {
    break_every_call(async || (with_records(Cloud::Oci, &Cloud::Oci.records()).await, json!({"action": "sweep"})))
        .await;
}
