"""Holds replies against botocore's service models. botocore itself skips whatever it does not know."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, fromstring

# EC2's model documents these values, and leaves them out of its enums or spells them otherwise there.
_MISSING_FROM_ENUMS = {
    "AttachmentStatus": ["available"],
    "State": ["available"],
    "NetworkInterfaceType": ["nat_gateway"],
}


def require_modelled(operation_model: Any, response_dict: dict[str, Any], **_: object) -> None:
    """A handler for botocore's `before-parse` event."""
    shape, body = operation_model.output_shape, response_dict["body"]
    if response_dict["status_code"] != 200 or shape is None:
        return
    if operation_model.metadata["protocol"] == "ec2":
        root = fromstring(body)
        root[:] = [child for child in root if _name(child) != "requestId"]
        mistakes = list(_in_xml(shape, root, operation_model.name))
    elif operation_model.metadata["protocol"] == "query":
        mistakes = list(_in_xml(shape, fromstring(body)[0], operation_model.name))
    else:
        mistakes = list(_in_json(shape, json.loads(body), operation_model.name))
    if mistakes:
        raise AssertionError(f"not in the service model: {sorted(set(mistakes))}")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _in_xml(shape: Any, element: Element, path: str) -> Iterator[str]:
    if shape.type_name == "structure":
        members = {member.serialization.get("name", name): member for name, member in shape.members.items()}
    elif shape.type_name == "list":
        members = {shape.member.serialization.get("name", "member"): shape.member}
    else:
        members = {}
        yield from _in_value(shape, element.text or "", path)
    for child in element:
        within = f"{path}.{_name(child)}"
        yield from _in_xml(members[_name(child)], child, within) if _name(child) in members else [within]


def _in_json(shape: Any, value: Any, path: str) -> Iterator[str]:
    if shape.type_name == "structure":
        for name, field in value.items():
            within = f"{path}.{name}"
            yield from _in_json(shape.members[name], field, within) if name in shape.members else [within]
    elif shape.type_name == "list":
        for item in value:
            yield from _in_json(shape.member, item, path)
    else:
        yield from _in_value(shape, value, path)


def _in_value(shape: Any, value: object, path: str) -> Iterator[str]:
    choices = getattr(shape, "enum", None)
    if choices and value not in choices + _MISSING_FROM_ENUMS.get(shape.name, []):
        yield f"{path}={value}"
