"""What unsnag sends to AWS fits botocore's service models."""

from harness.aws_requests import QUERY_APIS, mistakes
from harness.eks import Account
from harness.product import FINDINGS_REMAIN


def test_each_call_of_a_trace_a_clean_up_and_a_restore_fits_its_model(sim, unsnag):
    aws = Account(sim.url)
    network = aws.create_network()
    aws.create_cluster("shop", network)
    aws.create_load_balancers("shop", network)
    node, volume = aws.launch_node("shop", network.subnets[0], network.nodes), aws.create_volume("shop")
    aws.create_launch_template("shop", network.nodes)
    aws.delete_cluster("shop")

    earlier = len(sim.calls())
    unsnag("explain", network.vpc, "--grace", "0s", status=FINDINGS_REMAIN)
    report = unsnag("fix", "--aws", "us-east-1", "--grace", "0s", "--yes", "--include", node, "--include", volume)
    unsnag("restore", report["scopes"][0]["incident"], "--yes", status=None)
    calls = [it for it in sim.calls()[earlier:] if (it.get("operation") or "").split(":")[0] in QUERY_APIS]
    assert len({call["operation"] for call in calls}) > 30
    assert {mistake for call in calls for mistake in mistakes(call)} == set()


def test_the_check_finds_mistakes():
    for operation, query in [
        ("elbv2:DescribeLoadBalancers", "PageSize=401"),
        ("elbv2:DescribeTags", "ResourceArns.1=a"),
        ("elbv2:DeleteTargetGroup", ""),
        ("ec2:DescribeVpcs", "Filters.1.Name=a"),
        ("ec2:AllocateAddress", "Domain=classic"),
    ]:
        assert list(mistakes({"operation": operation, "query": query})), operation
