//! What each of AWS's controllers leaves, with the tags that the policy's conditions go by.

use serde_json::json;
use unsnag_e2e::Rig;
use unsnag_e2e::aws::*;

use super::Incident;
use crate::leftovers::scenes::Cloud;

const OLD: [&str; 2] = ["i-0a1b2c3d4e5f60002", "vol-0a1b2c3d4e5f60002"];

/// An Ingress's parts, as the controller that writes these two tags makes them.
fn tagged_by(name: &str, cluster_tag: &str, stack_tag: &str) -> Parts {
    let mut parts = application("blue", name);
    let tags = json!({cluster_tag: "blue", stack_tag: format!("shop/{name}"), "Name": name});
    parts.iter_mut().for_each(|(_, part)| part["Tags"] = tags.clone());
    parts
}

/// EKS's own group, which the user's rules name. Its first deletion fails, so the rules are put back.
async fn held_for_a_while() -> Incident {
    let own = "eks-cluster-sg-blue-1234567890";
    let tags = with(owned_by("blue"), json!({"aws:eks:cluster-name": "blue", "Name": own}));
    let groups = vec![
        ("securityGroups", json!({"name": own, "Tags": tags})),
        ("securityGroups", json!({"name": "database", "rules": [{"from": own}, {"to": own}]})),
    ];
    let rig = Rig::new(world(&[&groups, &deleted("blue")]), "").await;
    let deletion = r"DeleteSecurityGroup\?GroupId=[^&]+$";
    rig.sim.add_fault(json!({"match": deletion, "status": 400, "code": "DependencyViolation", "times": 4}));
    Incident::new("a group that is held", rig, json!({"action": "sweep"}))
}

pub(super) async fn incidents() -> Vec<Incident> {
    let (old_node, front) = ("i-0a1b2c3d4e5f60099", "eipalloc-0a1b2c3d4e5f60031");
    let more = vec![
        pod_interface("leaked", old_node, "2026-03-01T09:00:00Z"),
        ("addresses", json!({"name": "front", "id": front, "Tags": {"unsnag-release": ""}})),
        ("securityGroups", json!({"name": "database", "rules": [{"to": "k8s-shop-web-2a3b4c5d6e"}]})),
    ];
    // So many that their tags are read in bulk.
    let many = Vec::from_iter(
        (0..70).map(|number| ("targetGroups", json!({"name": format!("other-{number}"), "Tags": {"team": "a"}}))),
    );
    let mut bare = tagged_by("bare", "elbv2.k8s.aws/cluster", "ingress.k8s.aws/stack");
    let certificate = json!([{"CertificateArn": "arn:aws:acm:us-east-1:111122223333:certificate/bare"}]);
    let refuses = json!([{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}}]);
    bare[0].1["listeners"] =
        json!([{"Port": 443, "Protocol": "HTTPS", "Certificates": certificate, "DefaultActions": refuses}]);
    let first_controller = tagged_by("old", "ingress.k8s.aws/cluster", "ingress.k8s.aws/stack");
    let auto_mode = tagged_by("auto", "eks:eks-cluster-name", "ingress.eks.amazonaws.com/stack");
    let controller = tagged_by("new", "elbv2.k8s.aws/cluster", "ingress.k8s.aws/stack");
    let world =
        world(&[&crate::aws::restore::elaborate(), &more, &many, &bare, &first_controller, &controller, &auto_mode]);
    let payload = json!({"action": "fix", "blocked": unsnag_sim::AWS_VPC, "include": front, "grace": "0s"});
    let private = json!({"name": "internal.example.", "vpcs": [unsnag_sim::AWS_VPC]});
    let leftovers = super::leftovers(Cloud::Aws, |aws| {
        aws["hostedZones"].as_array_mut().unwrap().push(private);
        // As the versions before these tags write them.
        let node =
            json!({"name": "old", "Tags": with(owned_by("red"), json!({"karpenter.sh/provisioner-name": "default"}))});
        let volume = json!({"name": "old", "Tags": with(owned_by("red"), json!({"kubernetes.io/created-for/pv/name": "pvc-2"}))});
        aws["instances"].as_array_mut().unwrap().push(with(node, json!({"id": OLD[0]})));
        aws["volumes"].as_array_mut().unwrap().push(with(volume, json!({"id": OLD[1]})));
    });
    let mut leftovers = leftovers.await;
    leftovers.payload["include"].as_array_mut().unwrap().extend(OLD.map(Into::into));
    vec![leftovers, Incident::new("a deleted cluster", Rig::new(world, "").await, payload), held_for_a_while().await]
}
