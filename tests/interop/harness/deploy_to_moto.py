"""Run with SAM's own Python: deploys a packaged template to moto, and prints what came of it as JSON.

moto skips serverless resources without a word, so the template is translated first, as CloudFormation would.
"""

import json
import sys
from pathlib import Path
from typing import Any

import boto3
from samtranslator.translator.managed_policy_translator import ManagedPolicyLoader
from samtranslator.translator.transform import transform

SECRET = "arn:aws:secretsmanager:us-east-1:123456789012:secret:unsnag"
PARAMETERS = {"SecretsArn": SECRET, "IngressSecretsArn": SECRET}
# Without a VPC, moto would leave a null where AWS::NoValue drops a statement.
DELETING = {"AwsMode": "fix", "VpcArns": "arn:aws:ec2:*:*:vpc/*"}


def create(name: str, template: str, values: dict[str, str]) -> dict[str, str]:
    stacks = boto3.client("cloudformation")
    parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in values.items()]
    stacks.create_stack(StackName=name, TemplateBody=template, Parameters=parameters)
    resources = stacks.describe_stack_resources(StackName=name)["StackResources"]
    return {it.get("LogicalResourceId", ""): it.get("PhysicalResourceId", "") for it in resources}


def deploy(name: str, packaged: Path, values: dict[str, str]) -> dict[str, str]:
    template = transform(json.loads(packaged.read_text()), values, ManagedPolicyLoader(boto3.client("iam")))
    # moto does not know function URLs, and fails on an output that names one.
    del template["Outputs"]["IngressUrl"]
    return create(name, json.dumps(template), values)


def reaches(queue: str, event: dict[str, Any]) -> bool:
    entry = {"Source": event["source"], "DetailType": event["detail-type"], "Detail": json.dumps(event["detail"])}
    boto3.client("events").put_events(Entries=[entry])
    return "Messages" in boto3.client("sqs").receive_message(QueueUrl=queue, VisibilityTimeout=3600)


def callers(own_role: str) -> dict[str, dict[str, str]]:
    return {
        "by-unsnag": {"arn": f"arn:aws:sts::123456789012:assumed-role/{own_role}/remediate"},
        "by-a-service": {"invokedBy": "eks.amazonaws.com"},
    }


def unhook_schedules() -> None:
    """moto takes a rule without a pattern for one that matches everything."""
    events = boto3.client("events")
    for rule in events.list_rules()["Rules"]:
        if not rule.get("EventPattern"):
            targets = events.list_targets_by_rule(Rule=rule["Name"])["Targets"]
            events.remove_targets(Rule=rule["Name"], Ids=[target["Id"] for target in targets])


def unhook_queue() -> int:
    """moto would try to run the function, in Docker. Returns how many mappings there were."""
    functions = boto3.client("lambda")
    mappings = functions.list_event_source_mappings()["EventSourceMappings"]
    for mapping in mappings:
        functions.delete_event_source_mapping(UUID=mapping["UUID"])
    return len(mappings)


def main(packaged: Path, account: Path, samples: Path) -> None:
    made = deploy("unsnag", packaged, PARAMETERS)
    unhook_schedules()
    functions = boto3.client("lambda")
    events = {path.stem: json.loads(path.read_text()) for path in sorted(samples.glob("aws-*.json"))}
    for caller, identity in callers(made["RemediateRole"]).items():
        refusal = events["aws-delete-security-group-failed"]
        events[caller] = refusal | {"detail": refusal["detail"] | {"userIdentity": identity}}
    result = {
        "functions": len(functions.list_functions()["Functions"]),
        "mappings": unhook_queue(),
        "matched": [name for name, event in events.items() if "detail" in event and reaches(made["Queue"], event)],
    }
    deploy("deleting", packaged, PARAMETERS | DELETING)
    create("account", account.read_text(), DELETING | {"RemediateRoleArn": "arn:aws:iam::444455556666:role/r"})
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
