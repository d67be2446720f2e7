//! All that holds a VPC, a network, a compartment or a certificate, each with the vendor's command.

use serde_json::{Value, json};
use unsnag_app::{IDS, Request};
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, aws, gcp};
use unsnag_engine::{BlockedReport, Report, Status};
use unsnag_sim::{AWS_VPC, DEFAULT_COMPARTMENT};
use unsnag_terraform::Log;

use crate::gcp::RED;

const NETWORK: &str = "projects/sim-project/global/networks/vpc";

pub(super) async fn explain(rig: &Rig, id: &str) -> Report {
    let log = Log::of_ids(IDS.parse(id));
    Box::pin(rig.app().explain(&log, &Request::default())).await.unwrap()
}

async fn blocked(world: Value, id: &str) -> BlockedReport {
    let mut report = explain(&Rig::new(world, "").await, id).await;
    assert_eq!((&report.gaps, &report.errors, report.blocked.len()), (&vec![], &vec![], 1));
    report.blocked.remove(0)
}

/// One to a line. Every step must have one.
fn commands(blocked: &BlockedReport) -> String {
    let commands: Option<Vec<_>> = blocked.commands.iter().cloned().collect();
    commands.unwrap_or_else(|| panic!("{blocked:#?}")).join("\n")
}

#[track_caller]
fn assert_in_order(text: &str, phrases: &[&str]) {
    let places = Vec::from_iter(phrases.iter().map(|phrase| text.find(phrase)));
    assert!(places[0].is_some() && places.is_sorted(), "{phrases:?} in:\n{text}");
}

#[tokio::test]
async fn a_vpcs_connections_and_endpoints() {
    let world = json!({"aws": {"subnets": [{"name": "a"}],
        "vpcPeeringConnections": [{"name": "peer"}, {"name": "old", "Status": {"Code": "deleted"}}],
        "vpnGateways": [{"name": "vpn"}, {"name": "loose", "VpcAttachments": [{"VpcId": AWS_VPC, "State": "detached"}]}],
        "egressOnlyInternetGateways": [{"name": "v6"}], "carrierGateways": [{"name": "edge"}], "internetGateways": [{"name": "out"}],
        "transitGatewayVpcAttachments": [{"name": "hub", "SubnetIds": ["a"]}],
        "vpcEndpoints": [{"name": "guard", "SubnetIds": ["a"], "ServiceName": "com.amazonaws.us-east-1.guardduty-data"}]}});
    let vpc = blocked(world.clone(), AWS_VPC).await;
    assert_eq!((vpc.status, vpc.holders.len()), (Blockage::Held, 8), "{vpc:#?}");
    let commands = commands(&vpc);
    assert_says!(
        commands,
        "delete-vpc-peering-connection",
        "detach-vpn-gateway",
        "delete-egress-only",
        "delete-carrier-gateway",
        "delete-vpc-endpoints"
    );
    assert_in_order(&commands, &["detach-internet-gateway", "&& aws ec2 delete-internet-gateway"]);
    assert_in_order(&commands, &["delete-transit-gateway-vpc-attachment", "delete-subnet", "delete-vpc --vpc-id"]);

    let rig = Rig::new(world, "").await;
    let subnet = explain(&rig, &rig.sim.aws_id("a")).await.blocked.remove(0);
    for blocked in [vpc, subnet] {
        assert!(blocked.holders.iter().any(|it| it.name.ends_with(", which GuardDuty made for the VPC's nodes")));
    }
}

#[tokio::test]
async fn a_group_comes_after_its_instances_and_the_rules_that_name_it() {
    let world = json!({"aws": {"securityGroups": [{"name": "web", "rules": [{"to": "db"}]}, {"name": "db", "rules": [{"to": "web"}]}],
        "instances": [{"name": "one", "SecurityGroups": ["web"]}, {"name": "two", "SecurityGroups": ["db"]}]}});
    let vpc = blocked(world.clone(), AWS_VPC).await;
    let commands = commands(&vpc);
    assert_in_order(&commands, &["terminate-instances", "delete-security-group"]);
    assert_in_order(&commands, &["revoke-security-group-ingress", "delete-security-group"]);
    assert!(vpc.order_is_complete);

    let rig = Rig::new(world, "").await;
    let group = explain(&rig, &rig.sim.aws_id("web")).await.blocked.remove(0);
    let commands = String::from_iter(group.commands.into_iter().flatten());
    assert!(commands.contains("revoke-security-group") && !commands.contains("terminate"), "{commands}");
}

#[tokio::test]
async fn a_networks_peerings_attachments_vpn_connectors_and_managed_groups() {
    let world = json!({"gcp": {
        "networks": [{"name": "vpc", "autoCreateSubnetworks": false, "peerings": [{"name": "servicenetworking-googleapis-com"}]}, {"name": "other"}],
        "subnetworks": [{"name": "apps", "network": "vpc"}],
        "addresses": [{"name": "sql", "region": "global", "addressType": "INTERNAL", "purpose": "VPC_PEERING", "network": "vpc"}],
        "instanceGroups": [{"name": "web", "network": "vpc"}], "instanceGroupManagers": [{"name": "web"}],
        "instances": [{"name": "web-x7k2", "networkInterfaces": [{"network": "vpc"}]}],
        "serviceAttachments": [{"name": "db", "natSubnets": ["apps"]}], "networkAttachments": [{"name": "in", "subnetworks": ["apps"]}],
        "routers": [{"name": "bgp", "network": "vpc"}], "vpnGateways": [{"name": "ha", "network": "vpc"}, {"name": "aside", "network": "other"}],
        "vpnTunnels": [{"name": "office", "vpnGateway": "ha", "router": "bgp"}],
        "connectors": [{"name": "run", "network": "vpc", "subnetwork": "apps"}]}});
    let network = blocked(world.clone(), NETWORK).await;
    let commands = commands(&network);
    assert_in_order(
        &commands,
        &["peerings delete servicenetworking-googleapis-com --network vpc", "addresses delete sql"],
    );
    assert_in_order(&commands, &["vpn-tunnels delete office", "vpn-gateways delete ha", "networks delete vpc"]);
    assert_in_order(&commands, &["vpn-tunnels delete office", "routers delete bgp"]);
    for holder in ["service-attachments delete db", "network-attachments delete in", "vpc-access connectors delete run"]
    {
        assert_in_order(&commands, &[holder, "subnets delete apps"]);
    }
    assert_says!(commands, "instance-groups managed delete web");
    assert!(["unmanaged", "web-x7k2", "aside"].iter().all(|word| !commands.contains(word)), "{commands}");
    assert_eq!(blocked(world, "projects/sim-project/regions/us-central1/subnetworks/apps").await.holders.len(), 3);
}

#[tokio::test]
async fn without_a_new_right_the_old_work_goes_on_and_the_omission_is_stated() {
    let leak = gcp::Cluster { network: "vpc", ..RED }.leak(&uid(1));
    let group =
        vec![("securityGroups", json!({"name": format!("k8s-elb-{}", aws::lb(1)), "Tags": aws::owned_by("blue")}))];
    for (world, config, id, denied, grant) in [
        (gcp::world(&[&leak]), gcp::config("fix", ""), NETWORK, "vpnGateways", "compute.vpnGateways.list"),
        (
            aws::world(&[&aws::deleted("blue"), &group]),
            aws::config("fix", ""),
            AWS_VPC,
            "DescribeVpnGateways",
            "ec2:DescribeVpnGateways",
        ),
    ] {
        let rig = Rig::new(world, &config).await;
        rig.sim.add_fault(json!({"match": denied, "status": 403}));
        let report = rig.handle(&json!({"action": "fix", "blocked": id, "grace": "0s"})).await;
        let blocked = &report.blocked[0];
        assert_eq!(
            (report.status(), blocked.status, blocked.is_clear()),
            (Status::Clean, Blockage::Unknown, true),
            "{report:#?}"
        );
        assert!(!rig.difference().is_empty() && !blocked.state().contains("will work"));
        assert_says!(blocked.omissions.concat(), grant);
    }
}

#[tokio::test]
async fn a_compartment_shows_what_is_in_it_in_every_region_and_is_never_called_free() {
    let lab = "ocid1.compartment.oc1..lab";
    let inside = |id: &str, more: Value| with(json!({"id": id, "compartmentId": lab}), more);
    let mut world = json!({"oci": {"compartments": [{"id": lab}], "vcns": [inside(&ocid("vcn", "main"), json!({}))],
        "subnets": [inside(&ocid("subnet", "apps"), json!({}))],
        "instances": [inside(&ocid("instance", "web"), json!({"subnetId": ocid("subnet", "apps")}))],
        "resources": [inside("ocid1.volume.oc1.phx.data", json!({"resourceType": "Volume", "region": "us-phoenix-1"})),
            inside(&ocid("volume", "old"), json!({"resourceType": "Volume", "lifecycleState": "TERMINATED"}))]}});
    let compartment = blocked(world.clone(), lab).await;
    let commands = commands(&compartment);
    assert_in_order(&commands, &["instance terminate", "subnet delete", "vcn delete", "iam compartment delete"]);
    assert_says!(commands, "bv volume delete --volume-id ocid1.volume.oc1.phx.data --region us-phoenix-1");
    assert_eq!(compartment.holders.len(), 4, "{compartment:#?}");

    world["oci"] = json!({"compartments": [{"id": lab}]});
    let empty = blocked(world, lab).await;
    assert_eq!((empty.status, empty.holders.len()), (Blockage::Unknown, 0));
    assert_says!(empty.omissions.concat(), "Search does not index");
}

#[tokio::test]
async fn a_certificate_is_held_by_what_it_is_associated_with() {
    let (id, web) = (ocid("certificate", "web"), ocid("loadbalancer", "web"));
    let world = json!({"oci": {"certificates": [{"id": id}], "loadBalancers": [balancer("web", "lb")],
        "associations": [{"certificatesResourceId": id, "associatedResourceId": web}]}});
    let rig = Rig::new(world, "").await;
    let schedule =
        || rig.sim.oci_call("POST", &format!("/20210224/certificates/{id}/actions/scheduleDeletion"), None).status;
    let certificate = explain(&rig, &id).await.blocked.remove(0);
    assert_eq!((certificate.status, certificate.holders[0].id.as_str(), schedule()), (Blockage::Held, &*web, 409));
    assert_says!(certificate.commands[1].as_ref().unwrap(), "certs-mgmt certificate schedule-deletion");
    rig.sim.remove(&web);
    assert_eq!((explain(&rig, &id).await.blocked[0].status, schedule()), (Blockage::Free, 200));
}

#[tokio::test]
async fn what_is_not_traced_or_is_protected_is_neither_gone_nor_free() {
    let protected = with(balancer("web", "lb"), json!({"isDeleteProtectionEnabled": true}));
    let world = json!({"oci": {"loadBalancers": [protected]}, "gcp": {"disks": [{"name": "data"}]}});
    let rig = Rig::new(world, "").await;
    for (scope, id, status) in [
        (json!({"oci": DEFAULT_COMPARTMENT}), ocid("volume", "data"), Blockage::Unknown),
        (
            json!({"gcp": gcp::PROJECT}),
            "projects/sim-project/zones/us-central1-a/disks/data".to_owned(),
            Blockage::Unknown,
        ),
        (json!({"oci": DEFAULT_COMPARTMENT}), ocid("loadbalancer", "web"), Blockage::Held),
    ] {
        assert_eq!(rig.handle(&with(scope, json!({"blocked": id}))).await.blocked[0].status, status, "{id}");
    }
}
