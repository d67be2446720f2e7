"""Turns a deployment into the simulator's `policies`, and asks what came of them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness import tools
from harness.applied import PROJECT, Applied
from harness.simulator import Json, Simulator

#: Whom the simulator's metadata server signs in.
RUNNING_AS = f"serviceAccount:unsnag@{PROJECT}.iam.gserviceaccount.com"
OCI_USER = "ocid1.user.oc1..sim"
_MOST_OCI_STATEMENTS = 50


@dataclass(frozen=True, order=True)
class Grant:
    principal: str
    permission: str
    limits: str

    def is_in_table(self) -> bool:
        """The incidents of tests/e2e show that these are needed. The hosts must show it of all others."""
        rows = csv.DictReader((tools.REPOSITORY / "infra/permissions.csv").read_text().splitlines())
        is_listed = any(self.permission in row["grants"].split(";") for row in rows)
        return is_listed and "SourceFunctionArn" not in self.limits


class Enforcer:
    def __init__(self, sim: Simulator, policies: Json) -> None:
        self._sim = sim
        sim.control("PUT", "policies", policies)

    def require(self, cloud: str, principal: str, permission: str, resource: str, context: Json | None = None) -> None:
        """A call that the cloud itself makes in running the deployment, such as Lambda's poll of the queue."""
        access = {"cloud": cloud, "principal": principal, "permission": permission, "resource": resource}
        if not self._sim.control("POST", "policies/authorize", access | {"context": context or {}}):
            raise AssertionError(f"{principal} lacks {permission} on {resource}")

    def denials(self) -> list[str]:
        return list(self._sim.control("GET", "policies/denials"))

    def unneeded(self) -> set[Grant]:
        return {Grant(**it) for it in self._sim.control("GET", "policies/unneeded")}

    def unneeded_by_host(self) -> set[Grant]:
        return {it for it in self.unneeded() if not it.is_in_table()}


def of_oci(module: Applied, users_group: str | None = None) -> Json:
    policies = [it["statements"] for it in module.all("oci_identity_policy")]
    if any(len(it) > _MOST_OCI_STATEMENTS for it in policies):
        raise AssertionError(f"a policy takes {_MOST_OCI_STATEMENTS} statements at most")
    groups = {
        it["id"]: re.findall(r"resource\.id = '(.+?)'", it["matching_rule"])
        for it in module.all("oci_identity_dynamic_group")
    }
    # The instances of one block share a made-up id, which makes their statements the same.
    statements = sorted({it for policy in policies for it in policy})
    return {"oci": statements, "ociGroups": groups | ({users_group: [OCI_USER]} if users_group else {})}


def of_gcp(module: Applied, running_as: str) -> Json:
    """`running_as` is the address of the account that the simulator's tokens are to stand for."""
    custom = {it["name"]: it["permissions"] for it in module.all("google_project_iam_custom_role")}
    return {
        "gcp": [
            {"resource": resource, "member": RUNNING_AS if member == f"serviceAccount:{running_as}" else member}
            | ({"permissions": custom[it["role"]]} if it["role"] in custom else {"role": it["role"]})
            for resource, it in _bindings(module)
            for member in it.get("members") or [it["member"]]
        ]
    }


def _bindings(module: Applied) -> Iterator[tuple[str, Json]]:
    topics = {it["name"]: it["id"] for it in module.all("google_pubsub_topic")}
    for resource in module.resources:
        it = resource["values"]
        match re.findall(r"^google_(.+)_iam_(?:member|binding|policy)$", resource["type"]):
            case []:
                pass
            case ["project"]:
                yield f"projects/{it['project']}", it
            case ["pubsub_topic"]:
                yield topics[it["topic"]], it
            case ["storage_bucket"]:
                yield f"projects/_/buckets/{it['bucket']}", it
            case ["secret_manager_secret"]:
                yield it["secret_id"], it
            case ["service_account"]:
                yield it["service_account_id"], it
            case ["cloud_run_v2_service"]:
                yield f"projects/{it['project']}/services/{it['name']}", it
            case other:
                raise NotImplementedError(f"bindings on {other} are not simulated")
