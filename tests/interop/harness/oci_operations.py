"""Compares requests with the operations of Oracle's Python SDK.

The SDK ships no machine-readable specification, but it is generated from one, so its source is regular enough to read.
"""

import inspect
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harness.relay import Request

_CLIENTS = [
    "audit.audit",
    "certificates_management.certificates_management",
    "container_engine.container_engine",
    "core.blockstorage",
    "core.compute",
    "core.compute_management",
    "core.virtual_network",
    "database.database",
    "dns.dns",
    "file_storage.file_storage",
    "identity.identity",
    "load_balancer.load_balancer",
    "network_load_balancer.network_load_balancer",
    "object_storage.object_storage",
    "ons.notification_control_plane",
    "ons.notification_data_plane",
    "secrets.secrets",
    "waf.waf",
]
_SCALARS: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "datetime": (str,),
    "int": (int,),
    "float": (int, float),
    "bool": (bool,),
}


@dataclass(frozen=True)
class Operation:
    #: Such as `core.list_subnets`.
    name: str
    method: str
    path: re.Pattern[str]
    source: str
    models: ModuleType

    def parameters(self, place: str) -> dict[str, str]:
        """The Python argument behind each name in the `query` or the `header`."""
        table = _first(rf"(?s){place}_params = \{{\n(.*?)\n        \}}", self.source)
        return dict(re.findall(r'"([\w-]+)": (?:self\.\S+\()?(?:kwargs\.get\(")?(\w+)', table))

    def declaration(self, argument: str) -> tuple[str, bool]:
        """An argument's type, and whether it is required."""
        [(kind, need)] = re.findall(rf":param (\S+) {argument}: \((\w+)\)", self.source)
        return kind, need == "required"


def _first(pattern: str, text: str) -> str:
    return found[1] if (found := re.search(pattern, text)) else ""


@cache
def _operations() -> list[Operation]:
    operations = []
    for client in _CLIENTS:
        package = client.split(".")[0]
        source, models = (
            inspect.getsource(import_module(f"oci.{client}_client")),
            import_module(f"oci.{package}.models"),
        )
        base = _first(r"'base_path': '(.*?)'", source).rstrip("/")
        for function in source.split("\n    def "):
            if path := _first(r'resource_path = "(.*?)"', function):
                name, method = function.split("(")[0], _first(r'\bmethod = "(\w+)"', function)
                pattern = re.compile(base + re.sub(r"\{\w+}", "[^/]+", path))
                operations.append(Operation(f"{package}.{name}", method, pattern, function, models))
    return operations


def operation_of(request: Request) -> Operation | None:
    # The simulator's endpoint has the region in its path, and Oracle's have it in the host.
    path = re.sub(r"^/regions/[^/]+", "", urlsplit(request.target).path)
    fitting = (it for it in _operations() if it.method == request.method and it.path.fullmatch(path))
    return min(fitting, key=lambda it: it.path.pattern.count("[^/]+"), default=None)


def mistakes(request: Request) -> Iterator[str]:
    operation = operation_of(request)
    if operation is None:
        yield f"no operation is declared for {request.method} {request.target}"
        return
    yield from _query_mistakes(operation, parse_qsl(urlsplit(request.target).query, keep_blank_values=True))
    # A condition that the operation does not take would be ignored, and protect nothing.
    for header in request.headers:
        if header.startswith(("if-", "opc-")) and header not in operation.parameters("header"):
            yield f"{operation.name} has no header {header}"
    argument = _first(r"""\bbody=(?:kwargs\.get\(["'])?(\w+)""", operation.source)
    kind, required = operation.declaration(argument) if argument else ("", False)
    if not request.body:
        if required:
            yield f"{operation.name} needs a body"
    elif not kind:
        yield f"{operation.name} takes no body"
    elif kind != "stream":
        yield from _value_mistakes(operation.models, kind.split(".")[-1], json.loads(request.body), operation.name)


def _query_mistakes(operation: Operation, query: list[tuple[str, str]]) -> Iterator[str]:
    declared = operation.parameters("query")
    for name, argument in declared.items():
        if operation.declaration(argument)[1] and name not in dict(query):
            yield f"{operation.name} needs the parameter {name}"
    for name, value in query:
        if name not in declared:
            yield f"{operation.name} has no parameter {name}"
            continue
        allowed = json.loads(_first(rf"\b{declared[name]}_allowed_values = (\[.*])", operation.source) or "[]")
        if operation.declaration(declared[name])[0] == "bool":
            allowed = ["true", "false"]
        if not value or (allowed and value not in allowed):
            yield f"{operation.name}: {name} cannot be {value!r}"


def _value_mistakes(models: ModuleType, kind: str, value: Any, where: str) -> Iterator[str]:
    if value is None or kind == "object":
        return
    item, entry = _first(r"^list\[(.*)]$", kind), _first(r"^dict\(str, (.*)\)$", kind)
    if type(value) not in _SCALARS.get(kind, (list,) if item else (dict,)):
        yield f"{where} must be of type {kind}: {value!r}"
    elif item or entry:
        for inner in value if item else value.values():
            yield from _value_mistakes(models, item or entry, inner, f"{where}[]")
    elif kind not in _SCALARS:
        yield from _model_mistakes(models, getattr(models, kind), value, where)


def _model_mistakes(models: ModuleType, model: Any, fields: dict[str, Any], where: str) -> Iterator[str]:
    if hasattr(model, "get_subtype"):
        try:
            model = getattr(models, model.get_subtype(fields))
        except KeyError as discriminator:
            yield f"{where} needs the field {discriminator.args[0]}"
            return
    blank = model()
    attributes = {name: attribute for attribute, name in blank.attribute_map.items()}
    for name in sorted(fields.keys() - attributes.keys()):
        yield f"{where} has no field {name}"
    for name, attribute in attributes.items():
        accessor, value = getattr(model, attribute), fields.get(name)
        if value is None:
            if "**[Required]**" in accessor.__doc__:
                yield f"{where} needs the field {name}"
            continue
        yield from _value_mistakes(models, blank.swagger_types[attribute], value, f"{where}.{name}")
        allowed = json.loads(_first(r"allowed_values = (\[.*])", inspect.getsource(accessor.fset)) or "[]")
        if allowed and any(it not in allowed for it in (value if isinstance(value, list) else [value])):
            yield f"{where}.{name} cannot be {value!r}"
