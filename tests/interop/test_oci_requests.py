"""Each request that unsnag sends to OCI is one that Oracle's SDK could have made."""

import json
from pathlib import Path

import oci
import pytest

from harness import process, tools
from harness.oci_operations import mistakes, operation_of
from harness.product import FINDINGS_REMAIN, Unsnag
from harness.relay import Request, relay
from harness.simulator import COMPARTMENT, Json, Simulator


def ocid(kind: str, name: str = "old") -> str:
    return f"ocid1.{kind}.oc1.iad.{name}"


UID = "3f2b8c1e-5d47-4a90-b6e3-0c9d7a1f2e58"
MARK = {"orcl-containerengine": {"Cluster": ocid("cluster")}}
RULE = {"direction": "INGRESS", "protocol": "6", "source": "10.0.0.0/24", "description": f"service-uid-{UID}"}
SUBNET, NSG, LIST, TABLE, VCN = map(ocid, ["subnet", "networksecuritygroup", "securitylist", "routetable", "vcn"])
ADDRESS, CONFIGURATION, SECRET = map(ocid, ["publicip", "instanceconfiguration", "vaultsecret"])
MAIN, BUSY, GATEWAY = ocid("vcn", "main"), ocid("subnet", "busy"), ocid("internetgateway")
LB, NLB, LIVING = ocid("loadbalancer", "web"), ocid("networkloadbalancer", "web"), ocid("cluster", "living")
BACKENDS = {"backends": [{"ipAddress": "10.0.0.9", "port": 80}, {"ipAddress": "10.0.0.8", "port": 80}]}
PARTS = {
    "backendSets": {"web": BACKENDS},
    "listeners": {"web": {"defaultBackendSetName": "web", "port": 80, "protocol": "TCP"}},
}
MORE_PARTS = PARTS | {"backendSets": {"web": BACKENDS, "spare": BACKENDS}}
RESOURCES = {
    "clusters": [{"id": ocid("cluster"), "lifecycleState": "DELETED"}, {"id": LIVING}],
    "vcns": [{"id": MAIN}, {"id": VCN, "ipv6PrivateCidrBlocks": ["fd00::/48"]}],
    "subnets": [{"id": SUBNET}, {"id": BUSY, "securityListIds": [LIST, ocid("securitylist", "web")]}],
    "securityLists": [
        {"id": LIST, "ingressSecurityRules": [{"protocol": "6", "source": "0.0.0.0/0"}]},
        {"id": ocid("securitylist", "web")},
    ],
    "routeTables": [{"id": TABLE, "routeRules": [{"destination": "0.0.0.0/0", "networkEntityId": GATEWAY}]}],
    "internetGateways": [{"id": GATEWAY}],
    "networkSecurityGroups": [
        {
            "id": NSG,
            "displayName": f"shop/web/{UID}/nsg",
            "freeformTags": {"CreatedBy": "CCM", "ServiceUid": UID},
            "securityRules": [RULE],
        },
        {"freeformTags": {"ManagedBy": "CCM"}, "securityRules": [RULE]},
    ],
    "loadBalancers": [
        {
            "displayName": UID,
            "subnetIds": [SUBNET],
            "networkSecurityGroupIds": [NSG],
            "systemTags": MARK,
            "ruleSets": {"plain": {"name": "plain", "items": []}},
            "pathRouteSets": {"paths": {"name": "paths", "pathRoutes": []}},
            **PARTS,
        },
        {"id": LB, "subnetIds": [BUSY], **MORE_PARTS},
    ],
    "networkLoadBalancers": [
        {"subnetId": SUBNET, "systemTags": MARK, **PARTS},
        {"id": NLB, "subnetId": BUSY, **MORE_PARTS},
    ],
    "publicIps": [{"id": ADDRESS}],
    "instances": [{"subnetId": BUSY}],
    "mountTargets": [{"subnetId": BUSY}],
    "dbSystems": [{"subnetId": BUSY}],
    "instanceConfigurations": [{"id": CONFIGURATION}],
    "instancePools": [{"instanceConfigurationId": CONFIGURATION}],
}
WORLD = {
    "oci": RESOURCES,
    "kubernetes": {LIVING: {}},
    "hosting": {"secrets": {SECRET: ocid("onstopic")}},
    "settings": {"operationSeconds": 0, "vnicLingerSeconds": 0, "pageSize": 3},
    "operationFaults": [{"match": "Delete(Listener|Backend)", "outcome": "INTERNAL_ERROR", "times": 6}],
}
# Each attribute that needs no other part of the load balancer.
LISTENERS = f"""
[[listener]]
load_balancer_id = "{LB}"
name = "tls"
port = 443
protocol = "HTTP"
default_backend_set_name = "web"
[listener.connection_configuration]
idle_timeout_in_seconds = 60
backend_tcp_proxy_protocol_version = 2
backend_tcp_proxy_protocol_options = ["PP2_TYPE_AUTHORITY"]
[listener.ssl_configuration]
certificate_ids = ["{ocid("certificate")}"]
trusted_certificate_authority_ids = ["{ocid("cabundle")}"]
verify_peer_certificate = true
verify_depth = 2
protocols = ["TLSv1.2"]
cipher_suite_name = "oci-default-ssl-cipher-suite-v1"
server_order_preference = "ENABLED"
has_session_resumption = true

[[listener]]
network_load_balancer_id = "{NLB}"
name = "dns"
port = 53
protocol = "UDP"
default_backend_set_name = "web"
ip_version = "IPV4"
is_ppv2enabled = false
tcp_idle_timeout = 360
udp_idle_timeout = 60
l3ip_idle_timeout = 120
"""
INCLUDED = [SUBNET, LIST, TABLE, VCN, ADDRESS, CONFIGURATION]
MISSING = [f"loadBalancers/{LB}/listeners/tls", f"networkLoadBalancers/{NLB}/listeners/dns"]
# So that the scenario cannot shrink unseen.
FEWEST_OPERATIONS = 87


def fail_to_delete_parts(sim: Simulator) -> None:
    config = oci.config.from_file(sim.environment["OCI_CONFIG_FILE"])
    options = {"service_endpoint": sim.url, "retry_strategy": oci.retry.NoneRetryStrategy()}
    for client, balancer in [
        (oci.load_balancer.LoadBalancerClient(config, **options), LB),
        (oci.network_load_balancer.NetworkLoadBalancerClient(config, **options), NLB),
    ]:
        client.delete_listener(balancer, "web")
        client.delete_backend_set(balancer, "spare")
        client.delete_backend(balancer, "web", "10.0.0.8:80")


@pytest.mark.parametrize("world", [WORLD])
def test_every_request_fits_an_operation_of_the_sdk(sim: Simulator, tmp_path: Path) -> None:
    fail_to_delete_parts(sim)
    (tmp_path / "unsnag.toml").write_text(f'[[scope]]\noci = "{COMPARTMENT}"\n{LISTENERS}')
    with relay(sim.url) as (url, requests):
        settings = {"UNSNAG_OCI_ENDPOINT": url + "/regions/{region}", "UNSNAG_OCI_TOPIC": SECRET}
        unsnag = Unsnag(sim.environment | settings | {"UNSNAG_STATE": "oci://state@acme/unsnag"}, tmp_path)
        unsnag("doctor")
        unsnag("scan", "--blocked", MAIN, "--blocked", GATEWAY, status=FINDINGS_REMAIN)
        fixed = unsnag("fix", "--yes", *(f"--include={it}" for it in INCLUDED), status=FINDINGS_REMAIN)
        unsnag("fix", "--yes", *(f"--include={it}" for it in MISSING))
        unsnag("restore", fixed["scopes"][0]["incident"], "--yes")
        process.run([tools.built("unsnag"), "digest", "--post"], unsnag.environment, tmp_path)

    assert sorted({mistake for request in requests for mistake in mistakes(request)}) == []
    used = sorted({operation.name for operation in map(operation_of, requests) if operation})
    assert len(used) >= FEWEST_OPERATIONS, used


def post(path: str, body: Json) -> Request:
    return Request("POST", path, body=json.dumps(body).encode())


LISTENER = {"name": "dns", "defaultBackendSetName": "web", "port": 53, "protocol": "UDP"}
NLB_LISTENERS = "/20200501/networkLoadBalancers/a/listeners"
MISTAKES = {
    "no operation is declared for GET /20160918/dhcpOptions": Request("GET", "/20160918/dhcpOptions"),
    "no operation is declared for DELETE /20160918/vnics/a": Request("DELETE", "/20160918/vnics/a"),
    "needs the parameter compartmentId": Request("GET", "/20160918/subnets"),
    "has no parameter vcnID": Request("GET", "/20160918/subnets?compartmentId=a&vcnID=b"),
    "scope cannot be 'REGIONAL'": Request("GET", "/20160918/publicIps?compartmentId=a&scope=REGIONAL"),
    "has no header opc-retry-token": Request("DELETE", "/20160918/subnets/a", {"opc-retry-token": "b"}),
    "needs a body": Request("PUT", "/20160918/subnets/a"),
    "takes no body": Request("DELETE", "/20160918/subnets/a", body=b"{}"),
    "has no field isPPv2Enabled": post(NLB_LISTENERS, LISTENER | {"isPPv2Enabled": True}),
    "needs the field name": post(NLB_LISTENERS, LISTENER | {"name": None}),
    "port must be of type int: '53'": post(NLB_LISTENERS, LISTENER | {"port": "53"}),
    "protocol cannot be 'HTTP'": post(NLB_LISTENERS, LISTENER | {"protocol": "HTTP"}),
    "needs the field source": post("/20160918/instanceConfigurations", {"compartmentId": "a"}),
    "securityRules[] has no field id": post(
        "/20160918/networkSecurityGroups/a/actions/addSecurityRules", {"securityRules": [RULE | {"id": "b"}]}
    ),
}


def test_the_check_finds_each_kind_of_mistake() -> None:
    assert list(mistakes(post(NLB_LISTENERS, LISTENER))) == []
    for expected, request in MISTAKES.items():
        [found] = mistakes(request)
        assert found.endswith(expected)
