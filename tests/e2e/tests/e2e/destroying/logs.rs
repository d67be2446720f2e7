//! Logs that hold more than a plain refusal: time-outs, reasons, holders, finalizers and quotas.

use serde_json::json;
use unsnag_app::{IDS, Located};
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, aws, gcp, sample_text};
use unsnag_engine::BlockedReport;
use unsnag_terraform::{Log, Symptom, read_log};

use super::*;
use crate::gcp::RED;

const SUBNET: &str = "subnet-0a1b2c3d4e5f60011";
const OTHER: &str = "subnet-0a1b2c3d4e5f60012";
const VPC: &str = "projects/sim-project/global/networks/vpc";

fn read(text: &str) -> Log {
    read_log(text.as_bytes(), &IDS).unwrap()
}

fn offline(text: &str) -> Vec<BlockedReport> {
    Located::explain_offline(&read(text)).blocked
}

fn failures(text: &str) -> Vec<(String, Symptom)> {
    read(text).failed.iter().map(|it| (it.subject.name(), it.symptom)).collect()
}

fn used_by(held: &str, holder: &str) -> String {
    format!("Error: Error waiting for Deleting: The resource '{held}' is already being used by '{holder}'\n")
}

#[test]
fn a_cancelled_job_gives_what_was_still_going() {
    let lines = [
        format!("aws_subnet.a[\"x y\"]: Still destroying... [id={SUBNET}, 10s elapsed]"),
        format!("aws_subnet.a[\"z\"]: Still destroying... [id={OTHER}, 10s elapsed]"),
        "aws_subnet.a[\"x y\"]: Destruction complete after 12s".to_owned(),
        "time_sleep.pause: Still destroying... [id=2026-01-02T03:04:05Z, 10s elapsed]".to_owned(),
        "aws_route_table.a: Destroying... [id=rtb-0a1b2c3d4e5f60013]".to_owned(),
        format!("aws_subnet.a[\"z\"]: Still destroying... [id={OTHER}, 14m50s elapsed]"),
        "Error: The operation was canceled.".to_owned(),
    ];
    let json = |line: &String| json!({"@level": "info", "@message": line, "type": "apply_progress"}).to_string();
    let prefixed = |line: &String| format!("destroy\t2026-01-02T03:04:05.1Z \x1b[1m{line}\x1b[0m\r");
    for lines in [lines.to_vec(), lines.iter().map(json).collect(), lines.iter().map(prefixed).collect()] {
        assert_eq!(failures(&lines.join("\n")), [(OTHER.to_owned(), Symptom::Unfinished)], "{lines:#?}");
    }
    assert_eq!(failures(&format!("{}\nDestroy complete! Resources: 4 destroyed.", lines[0])), []);
}

#[test]
fn a_time_out_gets_its_id_from_its_error_or_from_the_progress_lines() {
    let long = "ocid1.subnet.oc1.iad.aaaaaaaa76mov6dr3oamzvupl7k7hddtosx72sshr36ookg72hsy4h7hcygf";
    let short = "[id=ocid1.subnet.oc1.iad.aaaaaaaa76mov6d...upl7k7hddtosx72sshr36ookg72hsy4h7hcygf, 20m0s elapsed]";
    let gateway = "igw-063bf1bba325d6d34";
    for (text, id) in [
        (
            format!("Error: error deleting subnet ({SUBNET}): timeout while waiting for state to become 'destroyed'"),
            SUBNET,
        ),
        (format!("Error: Error waiting for internet gateway ({gateway}) to detach: timeout while waiting"), gateway),
        (format!("Error: waiting for EC2 Subnet ({SUBNET}) delete: context deadline exceeded"), SUBNET),
        (
            format!("aws_subnet.a: Still destroying... (ID: {SUBNET}, 5m0s elapsed)\nError: timeout while waiting"),
            SUBNET,
        ),
        (
            format!(
                "oci_core_subnet.a: Destroying... [id={long}]\noci_core_subnet.a: Still destroying... {short}\nError: Operation Timeout"
            ),
            long,
        ),
        (
            format!(
                "google_compute_network.a: Still destroying... [id={VPC}, 4m0s elapsed]\nError: context deadline exceeded"
            ),
            VPC,
        ),
    ] {
        assert_eq!(failures(&text), [(id.to_owned(), Symptom::TimedOut)], "{text}");
        assert!(offline(&text)[0].usual_cause.is_some() && read(&text).refused.is_empty(), "{text}");
    }
    assert_eq!(
        offline(&format!("oci_core_subnet.a: Still destroying... {short}"))[0].next,
        ["terraform state show oci_core_subnet.a"]
    );
    assert_eq!(
        read(&format!("Error: waiting for EC2 Subnet ({SUBNET}) create: timeout while waiting")),
        Log::default()
    );
}

#[test]
fn what_hangs_in_kubernetes_gets_its_finalizer_and_the_next_command() {
    let still = |address: &str, id: &str| format!("{address}: Still destroying... [id={id}, 4m50s elapsed]\n");
    let uninstall = "Error: uninstallation completed with 1 error(s): timed out waiting for the condition";
    for (text, id, command) in [
        (
            still("kubernetes_namespace_v1.a", "shop") + "Error: context deadline exceeded",
            "namespace/shop",
            "kubectl describe namespace shop",
        ),
        (still("module.a.helm_release.b[0]", "nginx") + uninstall, "helm-release/nginx", "helm list"),
        (uninstall.to_owned(), "helm-release/", "helm list"),
        (
            "Error: Ingress (shop/web) still exists".to_owned(),
            "ingress/shop/web",
            "kubectl describe ingress web --namespace shop",
        ),
        (
            still("kubernetes_service.a", "shop/web"),
            "service/shop/web",
            "kubectl describe service web --namespace shop",
        ),
        (
            "error: timed out waiting for the condition on namespaces/shop".to_owned(),
            "namespace/shop",
            "kubectl describe namespace",
        ),
        (still("kubernetes_namespace.a", "--all;x"), "namespace/", "kubectl get service,ingress"),
    ] {
        let blocked = offline(&text);
        let [object] = blocked.as_slice() else { panic!("{text}: {blocked:#?}") };
        assert_eq!(object.id.as_str(), id);
        assert_says!(object.usual_cause.as_ref().unwrap(), "finalizer");
        assert_says!(object.next[0].replace('\'', ""), command);
    }
    let named =
        "Some content in the namespace has finalizers remaining: ingress.k8s.aws/resources in 1 resource instances";
    let [namespace] = offline(named).try_into().unwrap();
    assert_eq!((namespace.reason.as_deref(), namespace.usual_cause), (Some(named), None));
}

#[test]
fn the_errors_own_words_are_quoted_without_their_trimmings() {
    for (sample, words) in [
        ("01-oci-terraform-one-line.txt", "You must remove the reference to proceed with this operation.."),
        ("02-oci-terraform-several.txt", "cannot be deleted since it still has vnics attached to it"),
        ("03-oci-cli-json-crlf.txt", "is associated to one or more Instance Pools."),
        ("05-gcloud.txt", "forwardingRules/a8d7b2faa8beba9cae3d4362078bf729'"),
        ("06-google-terraform-colour-timestamps.txt", "k8s1-d6bae7dc-default-web-80-e15b3367'"),
        ("07-aws-terraform-several.txt", "has dependencies and cannot be deleted."),
        ("08-aws-terraform-json.txt", "has dependencies and cannot be deleted."),
        ("09-aws-cli-repeated.txt", "has a dependent object"),
        ("10-eksctl-cloudformation.txt", "has dependencies and cannot be deleted."),
    ] {
        let reason = offline(&sample_text(&format!("errors/{sample}"))).remove(0).reason.unwrap();
        assert!(
            reason.ends_with(words) && !reason.contains("Error:") && !reason.contains("RequestID"),
            "{sample}: {reason}"
        );
    }
}

#[test]
fn a_stock_cause_is_given_only_if_the_text_has_none() {
    let group = ocid("volumegroup", "a");
    let replicated = format!(
        "'message': 'Volume Group {group} cannot be deleted while replication\n   is enabled.',\n'status': 409"
    );
    let [blocked] = offline(&replicated).try_into().unwrap();
    assert_eq!(
        blocked.reason.unwrap(),
        format!("Volume Group {group} cannot be deleted while replication is enabled.")
    );
    assert_eq!(blocked.usual_cause, None);
    assert_eq!(offline(&used_by(VPC, "projects/sim-project/global/routes/a"))[0].usual_cause, None);
    assert!(
        offline(&format!("The subnet '{SUBNET}' has dependencies and cannot be deleted."))[0].usual_cause.is_some()
    );
}

#[test]
fn an_error_with_no_id_goes_to_the_deletion_that_it_is_about() {
    let text = "google_service_networking_connection.sql: Destroying... [id=projects%2Fshop-dev%2Fglobal%2Fnetworks%2Fdata:servicenetworking.googleapis.com]
aws_eks_cluster.a: Destroying... [id=blue]
aws_iam_role.a: Destroying... [id=nodes]
Error: deleting EKS Cluster (blue): ResourceInUseException: Cluster has nodegroups attached
Error: Unable to remove Service Networking Connection, err: Producer services are still using this connection.
Error: deleting S3 Bucket (logs): BucketNotEmpty: The bucket you tried to delete is not empty";
    let [connection, cluster] = offline(text).try_into().unwrap();
    assert_says!(connection.reason.unwrap(), "Producer services");
    assert_eq!(
        connection.next[1],
        "gcloud compute networks peerings delete servicenetworking-googleapis-com --network data --project shop-dev"
    );
    assert_says!(cluster.reason.unwrap(), "nodegroups attached");
    assert_says!(read(text).unattributed.concat(), "BucketNotEmpty");
}

#[test]
fn errors_that_name_each_other_are_chained_into_an_order() {
    let id = |path: &str| format!("projects/sim-project/regions/us-east1/{path}");
    let (subnetwork, attachment, rule) =
        (id("subnetworks/nat"), id("serviceAttachments/db"), id("forwardingRules/psc"));
    let text = [
        used_by(VPC, &subnetwork),
        used_by(&attachment, &rule),
        used_by(&subnetwork, &attachment),
        used_by(&rule, VPC),
    ];
    let network = offline(&text.concat()).remove(0);
    assert_eq!(Vec::from_iter(network.moves.iter().map(|it| it.id.as_str())), [&rule, &attachment, &subnetwork, VPC]);
    assert_eq!(Vec::from_iter(network.holders.iter().map(|it| it.depth)), [1, 2, 3]);
    assert_eq!(
        network.commands[1].as_deref(),
        Some("gcloud compute service-attachments delete db --project sim-project --region us-east1")
    );
}

#[test]
fn a_holder_is_found_on_either_side_and_on_each_cloud() {
    let (table, gateway, volume, instance) =
        (ocid("routetable", "a"), ocid("natgateway", "b"), ocid("volume", "c"), ocid("instance", "d"));
    let certificate = "arn:aws:iam::111122223333:server-certificate/web";
    let balancer = "arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/app/web/ac6c911c1640a723";
    let reservation = "projects/sim-project/locations/us-east1/addressReservations/serverless-ipv4-1";
    for (text, held, holder) in [
        (format!("The Route Table {table} references the NAT Gateway {gateway}. You must"), &*gateway, &*table),
        (
            format!("Volume {volume} cannot be deleted while attached to instance {instance}\nOPC request ID: 1"),
            &volume,
            &instance,
        ),
        (
            format!("DeleteConflict: Certificate: {certificate} is currently in use by {balancer}. Please remove it"),
            certificate,
            balancer,
        ),
        (used_by(VPC, &format!("//serverless.googleapis.com/{reservation}")), VPC, reservation),
    ] {
        let [blocked] = offline(&text).try_into().unwrap();
        assert_eq!(
            (blocked.id.as_str(), Vec::from_iter(blocked.holders.iter().map(|it| it.id.as_str()))),
            (held, vec![holder])
        );
        assert_eq!(blocked.commands[0], None, "only what is inside a network has to go with it");
    }
}

#[tokio::test]
async fn the_clouds_words_outrank_an_empty_list_unless_they_name_what_has_gone() {
    let rig = Rig::live(json!({"gcp": {"networks": [{"name": "vpc"}]}, "oci": {"subnets": [subnet("lb")]}}), "").await;
    let global = |path: &str| used_by(VPC, &format!("projects/sim-project/global/{path}"));
    for (text, status) in [
        (global("networkInstances/v1-e168c4a2"), Blockage::Held),
        (global("firewalls/aet-uscentral1-conn-egrfw"), Blockage::Held),
        (used_by(VPC, "projects/elsewhere/zones/us-east1-b/instances/a"), Blockage::Held),
        (
            format!(
                "The network resource '{VPC}' cannot be deleted because it is being used by a Serverless resource."
            ),
            Blockage::Unknown,
        ),
        (format!("Subnet {} cannot be deleted while it has a lock", ocid("subnet", "lb")), Blockage::Unknown),
        (global("firewalls/deleted-since"), Blockage::Free),
        (subnet_refusal("lb"), Blockage::Free),
    ] {
        let (shown, is_free) = (rig.unsnag_with_input(&["explain"], &text).await, status == Blockage::Free);
        assert_eq!(
            (shown.text().contains("will work"), shown.status),
            (is_free, if is_free { 0 } else { 3 }),
            "{shown:#?}"
        );
        assert_eq!(
            rig.unsnag_with_input(&["explain", "--json"], &text).await.report().blocked[0].status,
            status,
            "{text}"
        );
    }
}

#[tokio::test]
async fn the_order_does_not_begin_with_the_step_that_was_just_refused() {
    let world = json!({"gcp": {"networks": [{"name": "vpc", "autoCreateSubnetworks": false}], "subnetworks": [{"name": "apps", "network": "vpc"}]}});
    let region = |path: &str| format!("projects/sim-project/regions/us-central1/{path}");
    let (apps, hidden) = (region("subnetworks/apps"), region("addresses/serverless-ipv4-1"));
    let text = used_by(&apps, &hidden) + &used_by(VPC, &apps);
    let report = Rig::live(world, "").await.unsnag_with_input(&["explain", "--json"], &text).await.report();
    assert_eq!(Vec::from_iter(report.blocked[1].moves.iter().map(|it| it.id.as_str())), [&hidden, &apps, VPC]);
    assert_eq!(report.blocked[1].commands[0], None);
}

#[tokio::test]
async fn a_quota_error_points_to_the_leaks_that_hold_that_quota() {
    let mut world = gcp::world(&[&RED.leak(&uid(1))]);
    world["aws"] = aws::world(&[&aws::deleted("blue"), &aws::classic("blue", 2)])["aws"].take();
    world["oci"] = orphan_in_the_subnet()["oci"].take();
    let rig = Rig::live(world, "").await;
    for (text, scope, kind) in [
        (
            "Error 403: Quota 'FORWARDING_RULES' exceeded.  Limit: 15.0 globally., quotaExceeded",
            ["--gcp", gcp::PROJECT],
            "forwarding-rule",
        ),
        (
            "TooManyLoadBalancers: Exceeded quota of account 111122223333",
            ["--aws", "us-east-1"],
            "classic-load-balancer",
        ),
        (
            "Error: 400-LimitExceeded, The following service limits were exceeded: lb-flexible-count. Request an increase",
            ["--oci", unsnag_sim::DEFAULT_COMPARTMENT],
            "load-balancer",
        ),
    ] {
        let shown = rig.unsnag_with_input(&["explain", scope[0], scope[1], "--json"], text).await;
        let findings = shown.report().findings;
        assert!(shown.status == 3 && findings.iter().all(|it| it.kind == kind), "{shown:#?}");
        assert_says!(
            rig.unsnag_with_input(&["explain", scope[0], scope[1]], text).await.text(),
            "Held by",
            findings[0].name
        );
        assert_says!(
            rig.unsnag_with_input(&["explain", "--offline"], text).await.text(),
            format!("unsnag scan {}", scope[0])
        );
    }
    assert_says!(rig.unsnag_with_input(&["explain"], "Quota 'CPUS' exceeded.").await.text(), "looks for no leak");
    assert_eq!(read("The quota has been exceeded"), Log::default());
    rig.assert_untouched();
}
