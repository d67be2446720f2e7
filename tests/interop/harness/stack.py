"""What CloudFormation would make of a template: its resources, with every condition and reference worked out."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness import process, tools
from harness.process import Command, Environment
from harness.simulator import Json

ACCOUNT, REGION = "111122223333", "us-east-1"
_NO_VALUE = object()
_PSEUDO_PARAMETERS = {
    "AWS::AccountId": ACCOUNT,
    "AWS::NoValue": _NO_VALUE,
    "AWS::Partition": "aws",
    "AWS::Region": REGION,
    "AWS::StackName": "unsnag",
}
_SECRET = f"arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:{{}}-AbCdEf"
#: By type, what `Ref` gives and its ARN, with the resource's name in the braces.
_IDS = {
    "AWS::Events::Rule": ("{}", f"arn:aws:events:{REGION}:{ACCOUNT}:rule/{{}}"),
    "AWS::IAM::Role": ("{}", f"arn:aws:iam::{ACCOUNT}:role/{{}}"),
    "AWS::Lambda::Function": ("{}", f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{{}}"),
    "AWS::Logs::LogGroup": ("{}", f"arn:aws:logs:{REGION}:{ACCOUNT}:log-group:{{}}:*"),
    "AWS::S3::Bucket": ("{}", "arn:aws:s3:::{}"),
    "AWS::SQS::Queue": (f"https://sqs.invalid/{ACCOUNT}/{{}}", f"arn:aws:sqs:{REGION}:{ACCOUNT}:{{}}"),
    "AWS::SecretsManager::Secret": (_SECRET, _SECRET),
}


def translate(environment: Environment, folder: Path, *names: str) -> list[Json]:
    """Templates of infra/aws, after SAM's transform."""
    paths = [tools.REPOSITORY / "infra/aws" / name for name in names]
    command: Command = [tools.from_pypi("sam", "python"), "-P", tools.INTEROP / "harness/translate.py", *paths]
    return list(json.loads(process.run(command, environment, folder).stdout))


class Stack:
    def __init__(self, template: Json, **given: str) -> None:
        self._template = template
        self._parameters = dict(_PSEUDO_PARAMETERS)
        if unknown := given.keys() - template["Parameters"].keys():
            raise KeyError(f"the template has no parameter {unknown}")
        for name, declared in template["Parameters"].items():
            value = given[name] if name in given else declared["Default"]
            self._parameters[name] = value.split(",") if declared["Type"] == "CommaDelimitedList" else value

    def resources(self, kind: str) -> dict[str, Json]:
        """The properties of each resource of this type that is made, by its logical id."""
        listed = self._template["Resources"].items()
        made = {name: it for name, it in listed if "Condition" not in it or self._holds(it["Condition"])}
        return {name: self._resolve(it.get("Properties", {})) for name, it in made.items() if it["Type"] == kind}

    def ref(self, name: str) -> Any:
        return self._parameters[name] if name in self._parameters else self._id(name, 0)

    def arn(self, name: str) -> str:
        return self._id(name, 1)

    def output(self, name: str) -> Any:
        return self._resolve(self._template["Outputs"][name]["Value"])

    def policies(self, role: str) -> list[Any]:
        """For the simulator: all that is attached to the role with this logical id."""
        return list(self._policies(self.ref(role), self.resources("AWS::IAM::Role")[role]))

    def _policies(self, name: str, role: Json) -> Iterator[Any]:
        yield from role.get("ManagedPolicyArns", [])
        yield from (it["PolicyDocument"] for it in role.get("Policies", []))
        for kind in ("AWS::IAM::Policy", "AWS::IAM::ManagedPolicy"):
            yield from (it["PolicyDocument"] for it in self.resources(kind).values() if name in it.get("Roles", []))

    def _id(self, name: str, which: int) -> str:
        resource = self._template["Resources"][name]
        own_name = self._resolve(resource.get("Properties", {}).get("RoleName", name.lower()))
        return _IDS.get(resource["Type"], ("{}", "{}"))[which].format(own_name)

    def _holds(self, condition: str) -> bool:
        return bool(self._resolve(self._template["Conditions"][condition]))

    def _substitute(self, text: str, own: Mapping[str, Any]) -> str:
        def value(found: re.Match[str]) -> str:
            name, _, attribute = found[1].partition(".")
            return str(
                self._resolve(own.get(name) or ({"Fn::GetAtt": [name, attribute]} if attribute else {"Ref": name}))
            )

        return re.sub(r"\$\{(.+?)\}", value, text)

    def _resolve(self, node: Any) -> Any:
        match node:
            case {"Ref": name}:
                return self.ref(name)
            case {"Fn::GetAtt": [name, attribute]}:
                return self.arn(name) if attribute == "Arn" else f"{name}.{attribute}"
            case {"Fn::Sub": str(text)}:
                return self._substitute(text, {})
            case {"Fn::Sub": [text, own]}:
                return self._substitute(text, own)
            case {"Fn::If": [condition, then, otherwise]}:
                return self._resolve(then if self._holds(condition) else otherwise)
            case {"Fn::Join": [separator, parts]}:
                return separator.join(self._resolve(parts))
            case {"Fn::Equals": [left, right]}:
                return self._resolve(left) == self._resolve(right)
            case {"Fn::Not": [condition]}:
                return not self._resolve(condition)
            case {"Fn::And": conditions}:
                return all(self._resolve(conditions))
            case {"Fn::Or": conditions}:
                return any(self._resolve(conditions))
            case {"Condition": str(name)}:
                return self._holds(name)
            case dict() if any(key.startswith("Fn::") for key in node):
                raise NotImplementedError(f"{node} is not simulated")
            case dict():
                return {key: value for key, it in node.items() if (value := self._resolve(it)) is not _NO_VALUE}
            case list():
                return [value for it in node if (value := self._resolve(it)) is not _NO_VALUE]
        return node
