"""The simulator against Google's own Python libraries and discovery documents."""

import json
from pathlib import Path

import google.auth.aws
import pytest
import requests
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request
from google.oauth2 import service_account
from googleapiclient.errors import HttpError

from harness import discovery
from harness.gke import PROJECT, REGION, TOKEN, ZONE, Gke

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
COMPUTE = f"/compute/v1/projects/{PROJECT}"
GKE = f"/v1/projects/{PROJECT}/locations"

ONE_OF_EACH = {
    "networks": [{"name": "default"}],
    "subnetworks": [{}],
    "addresses": [{"name": "ip"}, {"region": "global"}],
    "disks": [{}, {"region": REGION}],
    "instances": [{"name": "vm"}],
    "instanceTemplates": [{}, {"region": REGION}],
    "instanceGroups": [{"name": "group", "members": ["vm"]}],
    "instanceGroupManagers": [{}, {"region": REGION}],
    "networkEndpointGroups": [{"name": "neg", "members": ["vm"]}],
    "healthChecks": [{}, {"region": REGION}],
    "httpHealthChecks": [{}],
    "httpsHealthChecks": [{}],
    "targetPools": [{"name": "pool", "instances": ["vm"]}],
    "targetInstances": [{}],
    "backendServices": [{"name": "web", "backends": [{"group": "group"}]}, {"loadBalancingScheme": "INTERNAL"}],
    "urlMaps": [{"name": "map", "defaultService": "web"}, {"region": REGION}],
    "sslCertificates": [{}, {"region": REGION}],
    "targetHttpProxies": [{"name": "proxy", "urlMap": "map"}, {"region": REGION}],
    "targetHttpsProxies": [{}, {"region": REGION}],
    "targetTcpProxies": [{}, {"region": REGION}],
    "targetSslProxies": [{}],
    "forwardingRules": [{"target": "pool", "IPAddress": "ip"}, {"target": "proxy"}],
    "serviceAttachments": [{}],
    "firewalls": [{}],
    "routes": [{"nextHopInstance": "gone"}],
    "routers": [{}],
}


@pytest.fixture
def world(world):
    clusters = [
        {"name": "green", "nodes": 1},
        {"project": "guest", "network": f"projects/{PROJECT}/global/networks/default"},
    ]
    out_of_reach = {"unreachables": ["regions/us-east1"], "missingZones": ["us-east1-b"]}
    return world | {"gcp": ONE_OF_EACH | out_of_reach | {"clusters": clusters}}


def call(sim, verb, path, body=None, token=TOKEN):
    reply = requests.request(verb, sim.url + path, json=body, headers={"Authorization": f"Bearer {token}"})
    assert reply.ok, f"{verb} {path}: {reply.text}"
    return reply.json()


def test_the_simulator_serves_no_field_type_or_value_that_the_documents_lack(sim):
    simulated = {name for name, items in sim.resources()["gcp"].items() if items and "selfLink" in str(items)}
    assert simulated == {*ONE_OF_EACH, "clusters"}
    zonal = f"{COMPUTE}/zones/{ZONE}"
    calls = [
        ("DELETE", f"{COMPUTE}/global/networks/default", None),
        ("DELETE", f"{GKE}/{ZONE}/clusters/green", None),
        ("POST", f"{COMPUTE}/regions/{REGION}/targetPools/pool/getHealth", {"instance": f"zones/{ZONE}/instances/vm"}),
        ("POST", f"{COMPUTE}/global/backendServices/web/getHealth", {"group": f"zones/{ZONE}/instanceGroups/group"}),
        ("POST", f"{zonal}/instanceGroups/group/listInstances", {}),
        ("POST", f"{zonal}/networkEndpointGroups/neg/listNetworkEndpoints", {}),
    ]
    reads = [f"{GKE}/-/clusters", COMPUTE, "/compute/v1/projects/guest/getXpnHost"]
    reads += [f"{COMPUTE}/{rest}" for rest in ("regions", "zones", "getXpnResources")]
    for collection in ONE_OF_EACH:
        paths = discovery.list_paths(collection)
        assert paths, collection
        reads += [path.format(project=PROJECT, region=REGION, zone=ZONE) for path in paths]

    def mistakes(verb, path, body=None):
        return set(discovery.reply_mistakes(verb, path, call(sim, verb, path, body)))

    found = [mistakes("GET", path) for path in reads] + [mistakes(*it) for it in calls]
    sim.control("POST", "clock", {"advance": "1m"})
    found += [mistakes("GET", path) for path in (f"{COMPUTE}/aggregated/operations", f"{GKE}/-/operations")]
    assert set().union(*found) == set()


def test_the_comparison_finds_mistakes():
    path = f"{COMPUTE}/global/firewalls"
    reply = {"kind": "compute#list", "items": [{"id": 1, "direction": "UP", "labels": {}}]}
    assert len(list(discovery.reply_mistakes("GET", path, reply))) == 4
    assert len(list(discovery.request_mistakes("DELETE", f"{path}/Bad", "force=true"))) == 2


def test_the_client_follows_pages_and_reads_a_refusal(sim):
    compute = Gke(sim).compute
    rules = compute.forwardingRules()
    request, scopes = rules.aggregatedList(project=PROJECT, maxResults=1), []
    while request:
        page = request.execute()
        scopes.append([scope for scope, items in page["items"].items() if "forwardingRules" in items])
        request = rules.aggregatedList_next(request, page)
    assert scopes == [["global"], [f"regions/{REGION}"]]
    with pytest.raises(HttpError, match="is already being used by") as refusal:
        compute.targetPools().delete(project=PROJECT, region=REGION, targetPool="pool").execute()
    assert refusal.value.error_details[0]["reason"] == "resourceInUseByAnotherResource"


def credentials(sim, kind):
    file = sim.control("GET", f"gcp/credentials/{kind}")
    if kind == "key":
        return service_account.Credentials.from_service_account_file(file, scopes=SCOPES)
    # Google's library impersonates only over https, which the simulator does not speak.
    info = json.loads(Path(file).read_text().replace(f"{sim.url}/v1/projects/-", f"{as_https(sim)}/v1/projects/-"))
    return google.auth.aws.Credentials.from_info(info, scopes=SCOPES)


def as_https(sim):
    return sim.url.replace("http:", "https:")


@pytest.mark.parametrize("kind", ["key", "federation", "impersonation"])
def test_googles_library_gets_a_token_that_works(sim, kind):
    source = credentials(sim, kind)
    source.refresh(lambda url, **options: Request()(url.replace(as_https(sim), sim.url), **options))
    assert call(sim, "GET", COMPUTE, token=source.token)["name"] == PROJECT
    assert sim.control("GET", "refused-hosts") == []


def test_federation_with_another_aws_secret_is_refused(sim, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "EXAMPLE-SECRET-wrong")
    with pytest.raises(GoogleAuthError, match="invalid_grant"):
        credentials(sim, "federation").refresh(Request())
