"""Holds a logged call in AWS's query protocols against botocore's model of its operation."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import botocore.session

from harness.simulator import Json

QUERY_APIS = ("ec2", "elb", "elbv2", "sts")


@cache
def _service(api: str) -> Any:
    return botocore.session.get_session().get_service_model(api)


def _members(shape: Any, is_ec2: bool) -> dict[str, Any]:
    def on_the_wire(name: str, member: Any) -> str:
        written = str(member.serialization.get("name", name))
        return str(member.serialization.get("queryName", written[0].upper() + written[1:])) if is_ec2 else written

    return {on_the_wire(name, member): member for name, member in shape.members.items()} if shape else {}


def _fits(shape: Any, path: list[str], value: str, is_ec2: bool) -> bool:
    if shape.type_name == "structure":
        member = _members(shape, is_ec2).get(path[0]) if path else None
        return member is not None and _fits(member, path[1:], value, is_ec2)
    if shape.type_name == "list":
        index = path if is_ec2 else path[1:] if path[:1] == ["member"] else []
        return bool(index) and index[0].isdigit() and _fits(shape.member, index[1:], value, is_ec2)
    if shape.type_name in ("integer", "long"):
        return not path and shape.metadata.get("min", -1) <= int(value) <= shape.metadata.get("max", 2**63)
    allowed = ["true", "false"] if shape.type_name == "boolean" else shape.metadata.get("enum", [value])
    return not path and value in allowed


def mistakes(call: Json) -> Iterator[str]:
    api, action = call["operation"].split(":")
    shape, parameters = _service(api).operation_model(action).input_shape, dict(parse_qsl(call["query"] or ""))
    parameters.pop("Action", None)
    if parameters.pop("Version", _service(api).api_version) != _service(api).api_version:
        yield f"{call['operation']} has the wrong version"
    for name, value in parameters.items():
        if shape is None or not _fits(shape, name.split("."), value, api == "ec2"):
            yield f"{call['operation']} does not take {name}={value}"
    given = {name.split(".")[0] for name in parameters}
    for name, member in zip(_members(shape, api == "ec2"), shape.members if shape else [], strict=True):
        if member in shape.required_members and name not in given:
            yield f"{call['operation']} lacks {name}"
