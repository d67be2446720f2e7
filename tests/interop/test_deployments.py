"""Each host, from its rendered deployment and under its enforced policy, to a deletion and a chat message.

A grant counts as needed once it is the only one that allows a call. Every test requires that no call is refused, and
that every grant was needed. So taking any one away fails a test, without a run for each.
"""

import hashlib
import hmac
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import boto3
import oci
import pytest

from harness import applied, policies, process, stack, tools
from harness.applied import FUNCTION, PROJECT
from harness.hosts import endpoints, on_cloud_run, on_lambda, on_oci_functions, role_keys
from harness.policies import OCI_USER, Enforcer
from harness.simulator import COMPARTMENT, simulate
from harness.stack import ACCOUNT, REGION, Stack

# One worker renders each deployment once for all of them.
pytestmark = pytest.mark.xdist_group("deployments")

TENANCY, GROUP = "ocid1.tenancy.oc1..sim", "ocid1.group.oc1..unsnag"
PLACE = f"{TENANCY}/{COMPARTMENT}"
VAULT_SECRET = "ocid1.vaultsecret.oc1.iad.chat"
OPERATOR = "user:operator@example.com"
BUTTONS_SECRET = f"projects/{PROJECT}/secrets/buttons"
SIGNING_SECRET = "EXAMPLE-SECRET-signing"
POOL = "principal://iam.googleapis.com/projects/123456789012/locations/global/workloadIdentityPools/aws"
IN_A_VPC = {"SubnetIds": "subnet-0a", "SecurityGroupIds": "sg-0a"}
OTHER_ACCOUNT = "444455556666"

SUBNET, ORPHAN = "ocid1.subnet.oc1.iad.lb", "ocid1.loadbalancer.oc1.iad.orphan"
BALANCER = "a0000000151d44a08b6e392c70d1f84a"
OWNED = {"kubernetes.io/cluster/blue": "owned", "kubernetes.io/service-name": "shop/web"}
MADE_FOR = json.dumps({"kubernetes.io/service-name": "shop/web"})
FAST = {"operationSeconds": 0.2, "vnicLingerSeconds": 0.2}
LEAKS = {
    "settings": FAST,
    "oci": {
        "clusters": [{"id": "ocid1.cluster.oc1.iad.shop", "lifecycleState": "DELETED"}],
        "subnets": [{"id": SUBNET}],
        "loadBalancers": [
            {
                "id": ORPHAN,
                "displayName": "00000001-51d4-4a08-b6e3-92c70d1f84a5",
                "subnetIds": [SUBNET],
                "systemTags": {"orcl-containerengine": {"Cluster": "ocid1.cluster.oc1.iad.shop"}},
            }
        ],
    },
    "aws": {"loadBalancerDescriptions": [{"name": BALANCER, "Subnets": ["a"], "Tags": OWNED}]},
    "gcp": {
        "targetPools": [{"name": BALANCER, "description": MADE_FOR, "instances": ["gke-red-pool-0f3a77b1-x2k9"]}],
        "firewalls": [{"name": f"k8s-fw-{BALANCER}", "description": MADE_FOR, "targetTags": ["gke-red-c0de0001-node"]}],
    },
}


@pytest.fixture
def world():
    return LEAKS


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    with simulate({}, tmp_path_factory.mktemp("offline")) as sim:
        yield sim.environment


@pytest.fixture(scope="module")
def templates(offline, tmp_path_factory):
    return stack.translate(offline, tmp_path_factory.mktemp("aws"), "template.yaml", "account.yaml")


@pytest.fixture(scope="module")
def oci_module(offline, tmp_path_factory):
    rules = ["finish_deletions", "detach_security_lists", "repoint_instance_pools"]
    fixing = {"tenancy_id": TENANCY, "compartment_id": COMPARTMENT, "region": "us-ashburn-1"}
    fixing |= {"mode": "fix", "also_allow": rules}
    functions = {"image": "iad.ocir.io/acme/unsnag:1", "secret_id": VAULT_SECRET, "operator_group_ids": [GROUP]}
    inputs = {
        "report": fixing | {"functions": functions, "mode": "report"},
        "fix": fixing | {"functions": functions},
        "lambda": fixing | {"lambda": {"group_id": GROUP}},
    }
    return applied.apply(offline, tmp_path_factory.mktemp("oci"), "oci", inputs)


@pytest.fixture(scope="module")
def gcp_module(offline, tmp_path_factory):
    fixing = {"project": PROJECT, "mode": "fix"}
    cloud_run = {"region": "us-central1", "image": "unsnag:1", "buttons": BUTTONS_SECRET, "operators": [OPERATOR]}
    function = {"ingress_url": "https://ingress.invalid/", "account_id": ACCOUNT, "role_name": "remediaterole"}
    inputs = {
        "report": fixing | {"cloud_run": cloud_run, "mode": "report"},
        "fix": fixing | {"cloud_run": cloud_run},
        "lambda": fixing | {"lambda": function | {"audience": f"unsnag/{ACCOUNT}/unsnag"}},
    }
    return applied.apply(offline, tmp_path_factory.mktemp("gcp"), "gcp", inputs)


def worker_of(module):
    return module.one("google_service_account", "worker")["email"]


def test_every_incident_ends_under_fix_and_is_only_seen_under_report(templates, oci_module, gcp_module, tmp_path):
    """Hands the policies to the incidents in tests/e2e/tests/e2e/permissions."""

    def in_both_modes(policy):
        return {mode: policy(mode) for mode in ("report", "fix")}

    def role(template, name, **parameters):
        return in_both_modes(
            lambda mode: {"aws": {"unsnag": Stack(template, AwsMode=mode, **parameters).policies(name)}}
        )

    def google(mode):
        bindings = policies.of_gcp(gcp_module[mode], worker_of(gcp_module[mode]))["gcp"]
        return {"gcp": [it | {"member": None} for it in bindings if it["member"] == policies.RUNNING_AS]}

    def oracle(mode):
        [group] = oci_module[mode].all("oci_identity_dynamic_group")
        return policies.of_oci(oci_module[mode], users_group=group["id"])

    home_vpc = f"arn:aws:ec2:{REGION}:{ACCOUNT}:vpc/vpc-0a1b2c3d4e5f60001"
    rendered = {
        "aws": {
            "the stack": role(templates[0], "RemediateRole"),
            "the stack in a VPC": role(templates[0], "RemediateRole", **IN_A_VPC, VpcArns=home_vpc),
            "another account": role(templates[1], "Role", RemediateRoleArn=f"arn:aws:iam::{ACCOUNT}:role/remediate"),
        },
        "gcp": {"the module": in_both_modes(google)},
        "oci": {"the module": in_both_modes(oracle)},
    }
    (file := tmp_path / "policies.json").write_text(json.dumps(rendered))
    command = ["cargo", "test", "--locked", "--workspace", "--test", "e2e", "--", "permissions::"]
    finished = process.run(command, os.environ | {"UNSNAG_RENDERED_POLICIES": str(file)}, tools.REPOSITORY)
    assert finished.stdout.count("_cloud ... ok") == 2
    assert "amazon_web_services ... ok" in finished.stdout


def refused_subnet(sim):
    assert sim.control("POST", "oci/call", {"method": "DELETE", "path": f"/20160918/subnets/{SUBNET}"})["status"] == 409
    return sim.last_audit_record("DeleteSubnet")


def deleted_gke_cluster(sim):
    return sim.control("POST", "gcp/push", sim.control("GET", "gcp/cluster-deleted/red")[1])


def keep_secret(sim, name, value):
    sim.control("POST", "secrets", {"name": name, "value": value if isinstance(value, str) else json.dumps(value)})


def said(sim):
    return [json.dumps(it) for it in sim.chat()]


def require_sink_and_pubsub(iam, module):
    topic, push = module.one("google_pubsub_topic", "events"), module.one("google_service_account", "push")
    sink = module.one("google_logging_project_sink", "events")
    assert sink["destination"] == f"pubsub.googleapis.com/{topic['id']}"
    assert module.one("google_pubsub_subscription", "events")["topic"] == topic["id"]
    iam.require("gcp", sink["writer_identity"], "pubsub.topics.publish", topic["id"])
    agent = "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com"
    iam.require("gcp", agent, "iam.serviceAccounts.getOpenIdToken", push["name"])


def failed_checks(doctor, deliver=lambda: None):
    """doctor waits for its test events, so they are delivered meanwhile."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(doctor, {"action": "doctor"})
        process.wait_until("doctor has ended", lambda: deliver() or running.done())
    assert running.result()["checks"]
    return [it for it in running.result()["checks"] if not it["ok"]]


def oci_profile(sim):
    return oci.config.from_file(sim.environment["OCI_CONFIG_FILE"])


def test_lambda_reports_until_it_is_configured_and_then_clears_all_three_clouds(
    sim, templates, oci_module, gcp_module, tmp_path
):
    on_oci, on_gcp = oci_module["lambda"], gcp_module["lambda"]
    own, gates = (f"arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:{name}-AbCdEf" for name in ("own", "gates"))
    other_role = f"arn:aws:iam::{OTHER_ACCOUNT}:role/unsnag-reads"
    deployed = Stack(
        templates[0],
        **IN_A_VPC,
        AwsMode="fix",
        AwsRoleArns=other_role,
        IngressSecretsArn=gates,
        OciEvents="ENABLED",
        PushAccounts=on_gcp.one("google_service_account", "push")["email"],
        SecretsArn=own,
        SlackWebhook=sim.environment["UNSNAG_SLACK_WEBHOOK"],
    )
    topics = [on_oci.one("oci_ons_notification_topic", "this")["id"], on_gcp.one("google_pubsub_topic", "events")["id"]]
    federation = Path(sim.control("GET", "gcp/credentials/impersonation")).read_text()
    variables = {"OCI_CONFIG_FILE": sim.environment["OCI_CONFIG_FILE"], "GOOGLE_CREDENTIALS": federation}
    keep_secret(sim, own, variables | {"UNSNAG_EVENT_TOPICS": ",".join(topics)})
    keep_secret(sim, gates, {"UNSNAG_SLACK_SIGNING_SECRET": SIGNING_SECRET})
    keep_secret(sim, deployed.ref("PushPassword"), "EXAMPLE-SECRET-push")
    keep_secret(
        sim, deployed.ref("Webhook"), deployed.resources("AWS::SecretsManager::Secret")["Webhook"]["SecretString"]
    )
    roles = {deployed.ref(it): deployed.policies(it) for it in deployed.resources("AWS::IAM::Role")}
    roles["operator"] = [deployed.resources("AWS::IAM::ManagedPolicy")["Operators"]["PolicyDocument"]]
    iam = Enforcer(sim, {"aws": roles} | policies.of_oci(on_oci, GROUP) | policies.of_gcp(on_gcp, worker_of(on_gcp)))

    with on_lambda(sim, iam, deployed, "Remediate", tmp_path) as remediate:
        remediate.from_queue(json.dumps(sim.control("GET", "aws/cluster-deleted/blue")))
        assert (BALANCER in said(sim)[0], len(sim.resources()["aws"]["loadBalancerDescriptions"])) == (True, 1)

        scopes = [
            f"aws = '{REGION}'",
            f"aws = '{REGION}'\nrole = '{other_role}'",
            f"oci = '{COMPARTMENT}'",
            f"gcp = '{PROJECT}'",
        ]
        bucket, key = deployed.output("Config").removeprefix("s3://").split("/", 1)
        config = "mode = 'fix'\n" + "".join(f"[[scope]]\n{it}\n" for it in scopes)
        boto3.client("s3").put_object(Bucket=bucket, Key=key, Body=config.encode())

    with (
        on_lambda(sim, iam, deployed, "Ingress", tmp_path) as ingress,
        on_lambda(sim, iam, deployed, "Remediate", tmp_path) as remediate,
        on_lambda(sim, iam, deployed, "Sweep", tmp_path) as sweep,
    ):
        connector = on_oci.one("oci_sch_service_connector", "audit")["id"]
        iam.require("oci", connector, "ONS_TOPIC_PUBLISH", PLACE)
        assert ingress.through_url("/oci/EXAMPLE-SECRET-push", refused_subnet(sim))["statusCode"] == 200
        remediate.drain()
        assert (sim.resources()["oci"].get("loadBalancers", []), "unsnag fixed" in said(sim)[-1]) == ([], True)

        require_sink_and_pubsub(iam, on_gcp)
        iam.require(
            "gcp",
            f"{POOL}/subject/remediaterole",
            "iam.serviceAccounts.getAccessToken",
            on_gcp.one("google_service_account", "worker")["name"],
        )
        [target] = on_gcp.one("google_pubsub_subscription", "events")["push_config"]
        [claims] = target["oidc_token"]
        token = sim.control(
            "POST", "identity-token", {"email": claims["service_account_email"], "aud": claims["audience"]}
        )
        path = target["push_endpoint"].removeprefix("https://ingress.invalid")
        assert (
            ingress.through_url(path, deleted_gke_cluster(sim), {"authorization": f"Bearer {token}"})["statusCode"]
            == 200
        )
        remediate.drain()
        assert (sim.resource(f"k8s-fw-{BALANCER}"), "unsnag fixed" in said(sim)[-1]) == (None, True)

        sweep.function.invoke({})
        remediate.drain()
        assert sim.resources()["aws"].get("loadBalancerDescriptions", []) == []
        assert sum("unsnag fixed" in it for it in said(sim)) == 3

        iam.require("aws", "operator", "lambda:InvokeFunction", deployed.arn("Remediate"))
        delivered = len(sim.chat())

        def deliver():
            nonlocal delivered
            # What is published to OCI's topic shows among the messages.
            published = sim.chat()[delivered:]
            delivered += len(published)
            for message in (it for it in published if "body" in it):
                ingress.through_url("/oci/EXAMPLE-SECRET-push", json.loads(message["body"]))
            remediate.drain()

        with on_lambda(sim, iam, deployed, "Remediate", tmp_path) as second:
            assert failed_checks(second.function.invoke, deliver) == []

    operator = endpoints(sim) | role_keys(sim, f"arn:aws:iam::{ACCOUNT}:role/operator")
    operator |= {"UNSNAG_STATE": deployed.output("State"), "UNSNAG_CONFIG": deployed.output("Config")}
    for command in ("incidents", "pause", "resume"):
        process.run([tools.built("unsnag"), command], operator, tmp_path)
    denials, unneeded = iam.denials(), iam.unneeded_by_host()

    # A scan's reads repeat two of those that Lambda needs in a VPC, which show only in a role without them.
    blind = Stack(templates[0], **IN_A_VPC, AwsMode="none")
    iam = Enforcer(sim, {"aws": {blind.ref("RemediateRole"): blind.policies("RemediateRole")}})
    granted = iam.unneeded()
    with on_lambda(sim, iam, blind, "Remediate", tmp_path):
        assert (denials, unneeded - (granted - iam.unneeded())) == ([], set())


def slack_press():
    press = {"type": "block_actions", "team": {"id": "T0SIM"}, "user": {"id": "U0STRANGER"}}
    body = urlencode({"payload": json.dumps(press | {"actions": [{"action_id": "approve", "value": "a/b"}]})})
    now = str(int(time.time()))
    signature = hmac.new(SIGNING_SECRET.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256).hexdigest()
    return body.encode(), {"x-slack-request-timestamp": now, "x-slack-signature": f"v0={signature}"}


def test_cloud_run(sim, gcp_module, tmp_path):
    module = gcp_module["fix"]
    worker, buttons = (module.one("google_cloud_run_v2_service", it) for it in ("worker", "buttons"))
    chat = module.one("google_secret_manager_secret", "chat")["id"]
    keep_secret(sim, chat, {"UNSNAG_SLACK_WEBHOOK": sim.environment["UNSNAG_SLACK_WEBHOOK"]})
    keep_secret(sim, BUTTONS_SECRET, SIGNING_SECRET)

    iam = Enforcer(sim, policies.of_gcp(module, buttons["template"][0]["service_account"]))
    with on_cloud_run(sim, iam, buttons, tmp_path) as service:
        service.post(f"{buttons['uri']}/slack", *slack_press())
    assert (len(sim.control("POST", "queue")), iam.denials()) == (1, [])
    assert [it for it in iam.unneeded() if it.principal == policies.RUNNING_AS] == []

    iam = Enforcer(sim, policies.of_gcp(module, worker["template"][0]["service_account"]))
    with on_cloud_run(sim, iam, worker, tmp_path) as service:
        require_sink_and_pubsub(iam, module)
        service.push(module.one("google_pubsub_subscription", "events"), deleted_gke_cluster(sim))
        service.drain(module.one("google_pubsub_subscription", "work"))
        assert [sim.resources()["gcp"].get(it, []) for it in ("targetPools", "firewalls")] == [[], []]
        assert ["unsnag fixed" in it for it in said(sim)] == [True]

        for job in module.all("google_cloud_scheduler_job"):
            [target] = job["http_target"]
            [token] = target["oidc_token"]
            service.call_as(f"serviceAccount:{token['service_account_email']}", token["audience"], target["uri"], {})
        invoke = partial(service.call_as, OPERATOR, worker["uri"], f"{worker['uri']}/invoke")
        assert failed_checks(invoke, partial(service.drain, module.one("google_pubsub_subscription", "work"))) == []
    of_buttons = module.one("google_service_account", "buttons")["member"]
    assert (iam.denials(), {it for it in iam.unneeded_by_host() if it.principal != of_buttons}) == ([], set())


def test_oci_functions(sim, oci_module, tmp_path):
    module = oci_module["fix"]
    config = module.one("oci_objectstorage_object", "config")
    objects = oci.object_storage.ObjectStorageClient(oci_profile(sim), service_endpoint=sim.url)
    objects.put_object(config["namespace"], config["bucket"], config["object"], config["content"])
    keep_secret(sim, VAULT_SECRET, {})
    iam = Enforcer(sim, policies.of_oci(module, GROUP))

    def invoke_as(principal, payload):
        for permission in ("FN_FUNCTION_READ", "FN_INVOCATION"):
            iam.require("oci", principal, permission, PLACE, {"target.function.id": FUNCTION})
        return function.invoke(payload)

    with on_oci_functions(sim, module.one("oci_functions_function", "this")["config"], tmp_path) as function:
        invoke_as(module.one("oci_sch_service_connector", "audit")["id"], [refused_subnet(sim)])
        assert sim.resources()["oci"].get("loadBalancers", []) == []
        assert ["unsnag fixed" in it for it in said(sim)] == [True]

        for schedule in module.all("oci_resource_scheduler_schedule"):
            [body] = schedule["resources"][0]["parameters"][0]["value"]
            assert invoke_as(schedule["id"], json.loads(body))["errors"] == []
        assert failed_checks(partial(invoke_as, OCI_USER)) == []
    assert (iam.denials(), iam.unneeded_by_host()) == ([], set())


def test_both_forms_of_a_module_have_the_same_rights_in_the_cloud(sim, oci_module, gcp_module):
    def rights(form):
        both = policies.of_oci(oci_module[form]) | policies.of_gcp(gcp_module[form], worker_of(gcp_module[form]))
        return {(it.permission, it.limits) for it in Enforcer(sim, both).unneeded() if it.is_in_table()}

    assert rights("lambda") == rights("fix") > rights("report")


KEPT = {"unsnag-keep": ""}
USERS_OWN = {
    "aws": {
        "securityGroups": [
            {"name": "database", "Tags": {"Name": "database"}},
            {"name": "stack", "Tags": {"aws:cloudformation:stack-id": "a"}},
            {"name": "kept", "Tags": {"elbv2.k8s.aws/cluster": "blue"} | KEPT},
        ],
        "networkInterfaces": [{"name": "spare"}],
        "addresses": [{"name": "front"}],
        "loadBalancerDescriptions": [{"name": "by-hand"}, {"name": BALANCER, "Tags": OWNED | KEPT}],
    }
}


@pytest.mark.parametrize("world", [USERS_OWN])
def test_the_fix_role_in_a_vpc_cannot_delete_what_is_the_users(sim, templates):
    Enforcer(sim, {"aws": {"unsnag": Stack(templates[0], AwsMode="fix", **IN_A_VPC).policies("RemediateRole")}})
    ec2, elb = boto3.client("ec2"), boto3.client("elb")
    ids = {name: sim.control("GET", f"aws/id/{name}") for name in ("database", "stack", "kept", "spare", "front")}
    for delete, parameters in [
        *((ec2.delete_security_group, {"GroupId": ids[it]}) for it in ("database", "stack", "kept")),
        (ec2.delete_network_interface, {"NetworkInterfaceId": ids["spare"]}),
        (ec2.release_address, {"AllocationId": ids["front"]}),
        *((elb.delete_load_balancer, {"LoadBalancerName": it}) for it in ("by-hand", BALANCER)),
    ]:
        with pytest.raises(ec2.exceptions.ClientError, match="is not authorized to perform"):
            delete(**parameters)
