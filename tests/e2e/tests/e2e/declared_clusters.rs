//! A cluster that only the operator's context or list tells of, beside a deleted cluster's load balancer.

use serde_json::{Value, json};
use unsnag_e2e::{Rig, aws, gcp, oci};
use unsnag_engine::Status;
use unsnag_sim::KUBERNETES_TOKEN;

use crate::gcp::RED;

struct Scene {
    world: Value,
    config: String,
    dead: &'static str,
    /// The entry of an API server that has the load balancer's workload.
    heir: Value,
}

fn scenes() -> [Scene; 3] {
    let host = "web-1.us-east-1.elb.amazonaws.com";
    let mut on_aws = aws::world(&[&aws::application("blue", "web"), &aws::deleted("blue")]);
    on_aws["aws"]["loadBalancers"][0]["DNSName"] = host.into();
    let status = json!({"loadBalancer": {"ingress": [{"hostname": host}]}});
    let ingress = json!({"ingresses": [{"metadata": {"namespace": "shop", "name": "web"}, "status": status}]});
    let service = |uid: String| json!({"services": [{"metadata": {"namespace": "shop", "name": "web", "uid": uid}}]});
    let balancer = oci::made_by("blue", oci::with(oci::balancer("web", "lb"), json!({"displayName": oci::uid(1)})));
    let on_oci = json!({"clusters": [oci::cluster("blue", "DELETED")], "subnets": [oci::subnet("lb")], "loadBalancers": [balancer]});
    let on_gcp = gcp::world(&[&RED.leak(&gcp::uid(1))]);
    [
        Scene { world: on_aws, config: aws::config("fix", ""), dead: "blue", heir: ingress },
        Scene { world: on_gcp, config: gcp::config("fix", ""), dead: "red", heir: service(gcp::uid(1)) },
        Scene {
            world: json!({"oci": on_oci}),
            config: oci::config("fix", ""),
            dead: "blue",
            heir: service(oci::uid(1)),
        },
    ]
}

async fn with_context(scene: &Scene, word: &str, server: &Value) -> Rig {
    let mut world = scene.world.clone();
    world["kubernetes"] = json!({"other": server});
    let config = format!("kubernetes = {{ contexts = {{ {word} = 'it' }} }}\n{}", scene.config);
    let mut rig = Rig::new(world, &config).await;
    let server = rig.sim.api_server("other").unwrap();
    let cluster =
        json!({"server": format!("https://{}", server.address), "certificate-authority-data": server.authority});
    let kubeconfig = json!({
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": {"token": KUBERNETES_TOKEN}}],
    });
    rig.set("KUBECONFIG", &rig.write("kubeconfig", kubeconfig.to_string()));
    rig
}

#[tokio::test]
async fn a_context_keeps_what_its_workloads_have_under_any_name() {
    for scene in scenes() {
        for word in ["kops", scene.dead] {
            for (server, is_wanted) in [(&scene.heir, true), (&json!({}), false)] {
                let rig = with_context(&scene, word, server).await;
                let report = rig.sweep().await;
                assert_eq!(report.status(), Status::Clean, "{report:#?}");
                assert_eq!(rig.changes().is_empty(), is_wanted, "{word}: {report:#?}");
            }
        }
    }
}

#[tokio::test]
async fn a_context_that_is_left_from_the_deleted_cluster_holds_nothing_back() {
    for scene in scenes() {
        let rig = with_context(&scene, scene.dead, &json!({"stopped": true})).await;
        let report = rig.sweep().await;
        assert_eq!((report.status(), rig.changes().is_empty()), (Status::Clean, false), "{report:#?}");
    }
}

#[tokio::test]
async fn a_list_under_a_deleted_gke_clusters_id_declares_nothing_though_no_tag_is_left() {
    let mut world = gcp::world(&[&RED.balancer(&gcp::uid(1))[..2].to_vec(), &RED.node_check()[..1].to_vec()]);
    world["kubernetes"] = json!({"red": RED.api(&[("web", &gcp::uid(1))])});
    let rig = Rig::new(world, "").await;
    let list = rig.write("red.json", rig.sim.kubectl_get("red", "services").to_string());
    rig.configure(&format!(
        "kubernetes = {{ services = {{ {} = '{list}' }} }}\n{}",
        RED.id(),
        gcp::config("report", "")
    ));
    assert_eq!(rig.scan().await.open_findings().count(), 3);
}
