"""Compares requests and replies with the discovery documents that Google's Python client ships."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, unquote

from googleapiclient.discovery_cache import get_static_doc

from harness.simulator import Json

_TYPES: dict[str, Any] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "array": list,
    "object": dict,
}


@cache
def _document(api: str) -> Json:
    return dict(json.loads(get_static_doc(api, "v1")))


def _methods(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from _methods(inner)


@cache
def _routes(api: str) -> list[tuple[re.Pattern[str], Json]]:
    document = _document(api)
    return [
        (re.compile("/" + document["servicePath"] + re.sub(r"\{(\w+)}", r"(?P<\1>[^/:]+)", method["flatPath"])), method)
        for method in _methods(document)
    ]


def _find(verb: str, path: str) -> tuple[Json, Json, dict[str, str]]:
    """The document, the method, and the path's parameters."""
    for api in ["compute"] if path.startswith("/compute/") else ["container", "vpcaccess"]:
        for pattern, method in _routes(api):
            if method["httpMethod"] == verb and (found := pattern.fullmatch(path)):
                return _document(api), method, found.groupdict()
    raise AssertionError(f"no method is declared for {verb} {path}")


def request_mistakes(verb: str, path: str, query: str) -> Iterator[str]:
    document, method, in_path = _find(verb, path)
    declared = document["parameters"] | method["parameters"]
    # GKE declares one `name` for a whole path.
    given = [(name, unquote(value)) for name, value in in_path.items() if name in declared]
    for name, value in given + parse_qsl(query, keep_blank_values=True):
        if name not in declared:
            yield f"{method['id']} has no parameter {name}"
        elif not re.fullmatch(declared[name].get("pattern", ".*"), value):
            yield f"{method['id']}: {name} cannot be {value}"


def reply_mistakes(verb: str, path: str, reply: object) -> Iterator[str]:
    document, method, _ = _find(verb, path)
    return _mistakes(document["schemas"], method["response"], reply, method["id"])


def _mistakes(schemas: Json, schema: Json, value: Any, where: str) -> Iterator[str]:
    schema = schemas.get(schema.get("$ref", ""), schema)
    if not issubclass(type(value), _TYPES.get(schema["type"], object)):
        yield f"{where} must be of type {schema['type']}: {value!r}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{where} cannot be {value}"
    elif where.endswith(".kind") and value != schema.get("default", value):
        yield f"{where} must be {schema['default']}, not {value}"
    elif schema.get("format") == "uint64" and not value.isdigit():
        yield f"{where} must be a number: {value}"
    elif schema["type"] == "array":
        for item in value:
            yield from _mistakes(schemas, schema["items"], item, f"{where}[]")
    elif schema["type"] == "object":
        for name, field in value.items():
            if inner := schema.get("properties", {}).get(name, schema.get("additionalProperties")):
                yield from _mistakes(schemas, inner, field, f"{where}.{name}")
            else:
                yield f"{where} has no field {name}"


def list_paths(collection: str) -> list[str]:
    """The paths of Compute Engine's lists of a collection, with `{project}`, `{region}` and `{zone}` left in."""
    pattern = rf"projects/\{{project}}/(global|aggregated|regions/\{{region}}|zones/\{{zone}})/{collection}"
    methods = (method for _, method in _routes("compute") if method["httpMethod"] == "GET")
    return [f"/compute/v1/{method['flatPath']}" for method in methods if re.fullmatch(pattern, method["flatPath"])]
