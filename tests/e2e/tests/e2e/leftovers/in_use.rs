//! Leftovers that look idle, and that someone relies on all the same.

use serde_json::{Value, json};
use unsnag_e2e::aws::{Parts, with};
use unsnag_e2e::oci::ocid;
use unsnag_e2e::{assert_says, gcp};

use super::scenes::{ADDRESS, Cloud, NODE, karpenters};

/// An unattended run, with every rule for leftovers on, says `why` and leaves the collection alone.
async fn assert_stays(cloud: Cloud, world: Value, collection: &str, why: &str) {
    let rig = cloud.rig(world, "remove_nodes = true").await;
    let (said, swept) = (format!("{:?}", rig.scan().await), rig.sweep().await);
    assert!(!rig.difference().concat().contains(&format!("{collection}/")), "{swept:#?}");
    assert_says!(said, why);
}

async fn assert_first_stays(cloud: Cloud, parts: Parts, why: &str) {
    assert_stays(cloud, cloud.world(&parts), parts[0].0, why).await;
}

const HOST: &str = "k8s-shop-web-bbbbbbbbbb-0123456789abcdef.elb.us-east-1.amazonaws.com";
const TAIL: &str = "net/k8s-shop-web-bbbbbbbbbb/0123456789abcdef";

fn on_aws(fields: Value) -> (&'static str, Value) {
    let tags = json!({"elbv2.k8s.aws/cluster": "red", "service.k8s.aws/stack": "shop/web"});
    ("loadBalancers", with(json!({"name": "k8s-shop-web-bbbbbbbbbb", "DNSName": HOST, "Tags": tags}), fields))
}

fn ingress(map: Value) -> Parts {
    let (name, description) = ("i5cnktyj-shop-front-6we1xzxh", json!({"kubernetes.io/ingress-name": "shop/front"}));
    let (proxy, certificate) = (format!("k8s2-ts-{name}"), "mcrt-0d6c1f52-8a3e-4b7d-9c21-5e4f3a2b1c0d");
    let rule = json!({"name": format!("k8s2-fs-{name}"), "region": "global", "description": description,
        "target": format!("targetHttpsProxies/{proxy}")});
    let proxy = json!({"name": proxy, "description": description, "urlMap": format!("urlMaps/k8s2-um-{name}"),
        "sslCertificates": [format!("sslCertificates/{certificate}")]});
    vec![
        ("forwardingRules", rule),
        ("targetHttpsProxies", proxy),
        ("urlMaps", with(json!({"name": format!("k8s2-um-{name}")}), map)),
        ("sslCertificates", json!({"name": certificate, "type": "MANAGED"})),
    ]
}

#[tokio::test]
async fn a_load_balancer_that_redirects_to_another_host() {
    let redirecting = |host| {
        let action = json!({"Type": "redirect", "RedirectConfig": {"Host": host, "StatusCode": "HTTP_301"}});
        vec![on_aws(json!({"Type": "application", "listeners": [{"Port": 80, "DefaultActions": [action]}]}))]
    };
    assert_first_stays(Cloud::Aws, redirecting("new.example"), "it redirects to new.example").await;
    let world = gcp::world(&[&ingress(json!({"defaultUrlRedirect": {"hostRedirect": "new.example"}}))]);
    assert_stays(Cloud::Gcp, world, "forwardingRules", "it redirects to new.example").await;

    let to_https = gcp::world(&[&ingress(json!({"defaultUrlRedirect": {"httpsRedirect": true}}))]);
    for (cloud, world) in [(Cloud::Aws, Cloud::Aws.world(&redirecting("#{host}"))), (Cloud::Gcp, to_https)] {
        let rig = cloud.rig(world, "").await;
        assert!(rig.sweep().await.steps.iter().any(|step| step.outcome == unsnag_engine::Outcome::Done), "{cloud:?}");
    }
}

#[tokio::test]
async fn a_certificate_that_an_ssl_proxy_has_too() {
    let mut parts = ingress(json!({"defaultUrlRedirect": {"httpsRedirect": true}}));
    let certificate = format!("sslCertificates/{}", parts[3].1["name"].as_str().unwrap());
    parts.push(("targetSslProxies", json!({"name": "mail", "sslCertificates": [certificate]})));
    let report = Cloud::Gcp.rig(gcp::world(&[&parts]), "").await.scan().await;
    assert!(!report.steps.is_empty() && !format!("{:?}", report.steps).contains("mcrt-"), "{:#?}", report.steps);
}

#[tokio::test]
async fn a_gateways_firewall_rule_beside_a_machine() {
    let cluster = "/projects/sim-project/locations/us-central1-a/clusters/red";
    let description = json!({"k8sResource": "/namespaces/shop/gateways/front", "k8sCluster": cluster});
    let rule = vec![("firewalls", json!({"name": "gkegw1-ab12-l7-default-global", "description": description}))];
    let machine = vec![("instances", json!({"name": "web-1"}))];
    assert_stays(Cloud::Gcp, gcp::world(&[&rule, &machine]), "firewalls", "gkegw1-ab12").await;

    let rig = Cloud::Gcp.rig(gcp::world(&[&rule]), "").await;
    rig.sweep().await;
    assert_says!(rig.difference().concat(), "-firewalls/");
}

#[tokio::test]
async fn a_network_load_balancer_with_a_record_on_its_address_or_its_zonal_name() {
    let id = format!("arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/{TAIL}");
    let interface = json!({"name": "nlb", "Description": format!("ELB {TAIL}"), "Status": "in-use",
        "RequesterManaged": true, "Association": {"PublicIp": ADDRESS}});
    let zonal = format!("us-east-1a.{HOST}");
    for (kind, value) in [("A", ADDRESS), ("CNAME", zonal.as_str())] {
        let zone = Cloud::Aws.zone(&[("game".into(), kind, value)]);
        let parts = vec![on_aws(json!({"Type": "network", "id": id})), ("networkInterfaces", interface.clone()), zone];
        assert_first_stays(Cloud::Aws, parts, "the DNS record game.shop.example").await;
    }
}

#[tokio::test]
async fn a_node_with_a_record_on_it() {
    let name = "ec2-203-0-113-7.compute-1.amazonaws.com";
    let node = with(karpenters("red").remove(0).1, json!({"PublicDnsName": name}));
    let parts = vec![("instances", node), Cloud::Aws.zone(&[("game".into(), "CNAME", name)])];
    assert_first_stays(Cloud::Aws, parts, "the DNS record game.shop.example").await;

    let (mut parts, id) = Cloud::Oci.node().unwrap();
    let (vnic, subnet) = (ocid("vnic", "public"), ocid("subnet", "lb"));
    parts.extend([
        ("vnics", json!({"id": vnic, "subnetId": subnet, "publicIp": ADDRESS})),
        ("vnicAttachments", json!({"instanceId": id, "vnicId": vnic, "subnetId": subnet})),
        Cloud::Oci.zone(&[("game".into(), "A", ADDRESS)]),
    ]);
    assert_first_stays(Cloud::Oci, parts, "the DNS record game.shop.example").await;
}

#[tokio::test]
async fn a_node_whose_own_disk_is_marked_to_keep() {
    let disk = json!({"VolumeId": "vol-0a1b2c3d4e5f60009", "DeleteOnTermination": true});
    let node = with(karpenters("red").remove(0).1, json!({"BlockDeviceMappings": [{"Ebs": disk}]}));
    let volume = json!({"name": "disk", "id": disk["VolumeId"], "instance": "node", "Tags": {"unsnag-keep": ""}});
    assert_first_stays(Cloud::Aws, vec![("instances", node), ("volumes", volume)], NODE).await;
}

#[tokio::test]
async fn a_launch_template_from_which_someone_else_launches() {
    let id = "lt-0a1b2c3d4e5f60001";
    let template = with(karpenters("red").remove(1).1, json!({"id": id}));
    let runner = json!({"name": "runner", "Tags": {"aws:autoscaling:groupName": "ci", "aws:ec2launchtemplate:id": id}});
    assert_first_stays(Cloud::Aws, vec![("launchTemplates", template), ("instances", runner)], "was made from it")
        .await;
}

#[tokio::test]
async fn an_empty_mount_target_beside_a_living_cluster() {
    let target = vec![Cloud::Oci.other_kinds().remove(1)];
    assert_first_stays(Cloud::Oci, target.clone(), "a StorageClass of cluster").await;

    let mut alone = Cloud::Oci.world(&target);
    alone["oci"]["clusters"][0]["vcnId"] = ocid("vcn", "own").into();
    alone["oci"]["clusters"][1]["vcnId"] = ocid("vcn", "elsewhere").into();
    let rig = Cloud::Oci.rig(alone, "").await;
    rig.sweep().await;
    assert_says!(rig.difference().concat(), "-mountTargets/");
}
