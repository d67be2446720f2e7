"""One clean-up, on the simulator and on moto, which others wrote. boto3 seeds both and checks both."""

import boto3
import pytest

from harness import process, tools
from harness.eks import Account
from harness.product import FINDINGS_REMAIN, Unsnag

# moto makes up public host names for its clusters, which must never be dialled.
CONFIGURATION = '[kubernetes]\nskip = ["*"]\n'
SCOPE = ("--aws", "us-east-1", "--grace", "0s")


@pytest.fixture(params=["simulator", "moto"])
def endpoint(request, sim, tmp_path):
    if request.param == "simulator":
        yield sim.url
        return
    [port] = process.free_ports(1)
    moto = [tools.from_pypi("moto", "moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    with process.background(moto, sim.environment, tmp_path / "moto.log"):
        process.await_port(port)
        yield f"http://127.0.0.1:{port}"


def pointed_at(endpoint, sim):
    """moto answers 500 for the event history, which unsnag would wait out. The simulator's knows nothing of moto."""
    return sim.environment | {"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_CLOUDTRAIL": sim.url}


def test_what_a_deleted_cluster_left_goes_and_nothing_else(sim, endpoint, tmp_path):
    (tmp_path / "unsnag.toml").write_text(CONFIGURATION)
    aws, unsnag = Account(endpoint), Unsnag(pointed_at(endpoint, sim), tmp_path)
    network = aws.create_network()
    aws.create_cluster("shop-2", network)
    aws.create_load_balancers("shop-2", network)
    aws.create_balancer("by-hand", network, {}, "TCP", Type="network")
    aws.admit(network.nodes, aws.create_group(network.vpc, "office", "The office", {}))
    bystanders = aws.contents()

    aws.create_cluster("shop", network)
    balancers = aws.create_load_balancers("shop", network)
    while_it_lives = aws.contents()
    assert unsnag("fix", *SCOPE, "--yes")["steps"] == []
    assert aws.contents() == while_it_lives

    aws.delete_cluster("shop")
    assert set(balancers) <= aws.contents()
    report = unsnag("fix", *SCOPE, "--yes")
    assert {step["outcome"] for step in report["steps"]} == {"done"}
    assert aws.contents() == bystanders
    assert unsnag("scan", *SCOPE)["steps"] == []
    assert sim.control("GET", "refused-hosts") == []


def test_nodes_volumes_and_records_go_and_what_can_comes_back(sim, endpoint, tmp_path):
    (tmp_path / "unsnag.toml").write_text(CONFIGURATION)
    aws, unsnag = Account(endpoint), Unsnag(pointed_at(endpoint, sim), tmp_path)
    network = aws.create_network()
    aws.create_cluster("shop", network)
    aws.create_load_balancers("shop", network)
    node, volume = aws.launch_node("shop", network.subnets[0], network.nodes), aws.create_volume("shop")
    groups = [network.nodes, aws.create_group(network.vpc, "office", "The office", {})]
    aws.create_launch_template("shop", *groups)
    [of_service] = [it for it in aws.elbv2.describe_load_balancers()["LoadBalancers"] if it["Type"] == "network"]
    zone = aws.create_zone(of_service["DNSName"])
    # moto has no event history, so only a run's record shows that the cluster was there.
    unsnag("scan", *SCOPE, status=None)
    aws.delete_cluster("shop")

    first = unsnag("fix", *SCOPE, "--yes", status=FINDINGS_REMAIN)
    assert (aws.leftovers(), aws.record_names(zone)) == ({node, volume}, {"mail.shop.example."})
    second = unsnag("fix", *SCOPE, "--yes", "--include", node, "--include", volume)
    assert aws.leftovers() == set()

    for report in (second, first):
        unsnag("restore", report["scopes"][0]["incident"], "--yes", status=None)
    assert sorted(it.split("-")[0] for it in aws.leftovers()) == ["lt", "vol"]
    [restored] = aws.ec2.describe_volumes(Filters=[{"Name": "tag-key", "Values": ["CSIVolumeName"]}])["Volumes"]
    [snapshot] = aws.ec2.describe_snapshots(SnapshotIds=[restored["SnapshotId"]])["Snapshots"]
    assert snapshot["VolumeId"] == volume
    [template] = aws.ec2.describe_launch_template_versions(Versions=["$Latest"])["LaunchTemplateVersions"]
    assert template["LaunchTemplateData"]["NetworkInterfaces"][0]["Groups"] == groups


@pytest.mark.parametrize("endpoint", ["moto"], indirect=True)
def test_an_organisations_accounts_are_found_and_read_in_their_roles(sim, endpoint, tmp_path):
    (tmp_path / "unsnag.toml").write_text(CONFIGURATION)
    organizations = boto3.client("organizations", endpoint_url=endpoint)
    own = organizations.create_organization(FeatureSet="ALL")["Organization"]["MasterAccountId"]
    created = organizations.create_account(AccountName="shop", Email="shop@example.com")
    member = created["CreateAccountStatus"]["AccountId"]
    role = f"arn:aws:iam::{member}:role/unsnag"
    keys = Account(endpoint).sts.assume_role(RoleArn=role, RoleSessionName="seed")["Credentials"]
    aws = Account(endpoint, boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"]))
    balancer = aws.create_classic("shop", aws.create_network(), "shop/web")

    unsnag = Unsnag(sim.environment | {"AWS_ENDPOINT_URL": endpoint}, tmp_path)
    report = unsnag("scan", "--aws-organization", *SCOPE, status=None)
    assert {it["id"] for it in report["scopes"]} == {f"{own}/us-east-1", f"{member}/us-east-1"}
    assert [it["scope_id"] for it in report["findings"] if it["name"] == balancer] == [f"{member}/us-east-1"]
