"""A deleted EKS cluster leaves load balancers behind, which hold the VPC that OpenTofu destroys."""

from harness.eks import Account, Network

DESTROY = ("destroy", "-auto-approve")


def test_a_destroy_that_fails_by_itself_succeeds_under_unsnag(sim, open_tofu):
    aws, tofu = Account(sim.url), open_tofu("aws", "network")
    tofu.apply()
    made = tofu.outputs()
    network = Network(made["vpc"], made["subnets"], made["nodes"])
    sim.patch(aws.create_cluster("shop", network), {"createdAt": "-2d"})
    for balancer in aws.create_load_balancers("shop", network):
        sim.patch(balancer, {"CreatedTime": "-1d"})
    aws.delete_cluster("shop")

    refused = tofu.run(*DESTROY, status=1)
    error = " ".join(refused.stderr.split())
    assert all(f"The subnet '{subnet}' has dependencies and cannot be deleted" in error for subnet in network.subnets)
    assert f"Network {network.vpc} has some mapped public address(es)" in error

    tofu.under_unsnag(*DESTROY)
    assert sim.resources()["aws"] == {}
    assert sim.control("GET", "refused-hosts") == []


def test_an_eks_module_with_karpenter_is_destroyed_with_its_vpc_and_its_data_stays(sim, open_tofu):
    aws, tofu = Account(sim.url), open_tofu("aws", "network")
    tofu.add("aws", "karpenter")
    tofu.apply()
    made = tofu.outputs()
    sim.patch(made["cluster"], {"createdAt": "-2d"})
    sim.control("PATCH", "kubernetes/shop", {"services": []})
    for balancer in aws.create_load_balancers("shop", Network(made["vpc"], made["subnets"], made["nodes"])):
        sim.patch(balancer, {"CreatedTime": "-1d"})
    for subnet in made["private_subnets"]:
        sim.patch(aws.launch_node("shop", subnet, made["karpenter"]), {"LaunchTime": "-1d"})
    sim.patch(aws.create_launch_template("shop", made["karpenter"]), {"CreateTime": "-1d"})
    sim.patch(volume := aws.create_volume("shop"), {"CreateTime": "-1d"})

    said = " ".join(tofu.under_unsnag(*DESTROY).stderr.split())
    tofu.require_destroyed()
    assert aws.ec2.describe_vpcs(Filters=[{"Name": "vpc-id", "Values": [made["vpc"]]}])["Vpcs"] == []
    assert aws.leftovers() == {volume}
    assert volume in said
    assert sim.control("GET", "refused-hosts") == []
