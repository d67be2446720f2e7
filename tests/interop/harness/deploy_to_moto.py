"""Run with SAM's own Python: deploys a packaged template to moto, and prints what came of it as JSON.

moto skips serverless resources without a word, so the template is translated first, as CloudFormation would.
"""

import ast
import json
import sys
from pathlib import Path
from typing import Any

import boto3
from samtranslator.translator.managed_policy_translator import ManagedPolicyLoader
from samtranslator.translator.transform import transform

SECRET = "arn:aws:secretsmanager:us-east-1:123456789012:secret:unsnag"
PARAMETERS = {"SecretsArn": SECRET, "IngressSecretsArn": SECRET, "AwsEvents": "ENABLED"}


def deploy(packaged: Path) -> dict[str, str]:
    template = transform(json.loads(packaged.read_text()), PARAMETERS, ManagedPolicyLoader(boto3.client("iam")))
    # moto does not know function URLs, and fails on an output that names one.
    del template["Outputs"]["IngressUrl"]
    stacks = boto3.client("cloudformation")
    parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in PARAMETERS.items()]
    stacks.create_stack(StackName="unsnag", TemplateBody=json.dumps(template), Parameters=parameters)
    resources = stacks.describe_stack_resources(StackName="unsnag")["StackResources"]
    return {it.get("LogicalResourceId", ""): it.get("PhysicalResourceId", "") for it in resources}


def allowed(role: str) -> list[str]:
    policy = boto3.client("iam").get_role_policy(RoleName=role, PolicyName="unsnag")["PolicyDocument"]
    # moto gives a template's policy back in Python's notation.
    statements = ast.literal_eval(policy)["Statement"]
    return sorted(action for statement in statements if statement for action in statement["Action"])


def reaches(queue: str, event: dict[str, Any]) -> bool:
    entry = {"Source": event["source"], "DetailType": event["detail-type"], "Detail": json.dumps(event["detail"])}
    boto3.client("events").put_events(Entries=[entry])
    return "Messages" in boto3.client("sqs").receive_message(QueueUrl=queue, VisibilityTimeout=3600)


def unhook_schedules() -> None:
    """moto takes a rule without a pattern for one that matches everything."""
    events = boto3.client("events")
    for rule in events.list_rules()["Rules"]:
        if not rule.get("EventPattern"):
            targets = events.list_targets_by_rule(Rule=rule["Name"])["Targets"]
            events.remove_targets(Rule=rule["Name"], Ids=[target["Id"] for target in targets])


def main(packaged: Path, samples: Path) -> None:
    made = deploy(packaged)
    unhook_schedules()
    functions = boto3.client("lambda")
    events = {path.stem: json.loads(path.read_text()) for path in sorted(samples.glob("aws-*.json"))}
    result = {
        "functions": len(functions.list_functions()["Functions"]),
        "mappings": len(functions.list_event_source_mappings()["EventSourceMappings"]),
        "allowed": {name: allowed(made[f"{name.title()}Role"]) for name in ("ingress", "remediate", "sweep")},
        "matched": [name for name, event in events.items() if "detail" in event and reaches(made["Queue"], event)],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
