"""Lambda, Cloud Run and OCI Functions: each runs a built binary with only what its deployment gives it."""

import base64
import json
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from harness import process, tools
from harness.applied import PROJECT
from harness.policies import Enforcer
from harness.process import PATIENCE_SECONDS, Command, Environment
from harness.product import Function
from harness.simulator import Json, Simulator, simulate
from harness.stack import Stack

_SECRETS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "OCI_CLI_CONFIG_FILE",
    "OCI_CONFIG_FILE",
    "UNSNAG_SLACK_WEBHOOK",
)
_REMAPPED_HEADERS = {"connection", "content-md5", "date", "server", "www-authenticate"}


def endpoints(sim: Simulator) -> dict[str, str]:
    """The simulator's environment without its credentials and its channel."""
    return {name: value for name, value in sim.environment.items() if name not in _SECRETS}


def role_keys(sim: Simulator, role_arn: str) -> dict[str, str]:
    reply = sim.control("POST", "aws/call/sts:AssumeRole", {"RoleArn": role_arn, "RoleSessionName": "function"})
    keys = reply["body"]["Credentials"]
    return {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }


@dataclass(frozen=True)
class Lambda:
    sim: Simulator
    function: Function

    def through_url(self, path: str, body: object, headers: Mapping[str, str] | None = None) -> Json:
        event = {
            "rawPath": path,
            "headers": headers or {},
            "requestContext": {"http": {"method": "POST"}},
            "body": base64.b64encode(json.dumps(body).encode()).decode(),
            "isBase64Encoded": True,
        }
        reply = self.function.invoke(event)
        given = reply.get("headers", {}).items()
        return reply | {"headers": {f"x-amzn-Remapped-{k}" if k in _REMAPPED_HEADERS else k: v for k, v in given}}

    def from_queue(self, *bodies: str) -> None:
        for body in bodies:
            reply = self.function.invoke({"Records": [{"messageId": "1", "eventSource": "aws:sqs", "body": body}]})
            if reply["batchItemFailures"]:
                raise AssertionError(f"it handed back {body}")

    def drain(self) -> None:
        self.from_queue(*(it["body"] for it in self.sim.control("POST", "queue")))


@contextmanager
def on_lambda(sim: Simulator, iam: Enforcer, stack: Stack, name: str, folder: Path) -> Iterator[Lambda]:
    settings = stack.resources("AWS::Lambda::Function")[name]
    role = settings["Role"].rpartition("/")[2]
    for action, resource in _lambdas_own_calls(stack, name, settings):
        iam.require("aws", role, action, resource)
    folder = Path(mkdtemp(prefix=name, dir=folder))
    # A simulator has one Runtime API, so each function gets another for that alone.
    with simulate({}, folder) as runtime:
        environment = endpoints(sim) | runtime.control("GET", "environment/lambda") | role_keys(sim, settings["Role"])
        environment |= settings["Environment"]["Variables"]
        with process.background([tools.built(settings["Code"]["S3Key"])], environment, folder / "function.log"):
            yield Lambda(sim, Function(runtime, folder / "function.log"))


def _lambdas_own_calls(stack: Stack, name: str, settings: Json) -> Iterator[tuple[str, str]]:
    """What Lambda does with the function's role, by its guide."""
    [group] = [
        it for it in stack.resources("AWS::Logs::LogGroup") if stack.ref(it) == settings["LoggingConfig"]["LogGroup"]
    ]
    for action in ("CreateLogStream", "PutLogEvents"):
        yield f"logs:{action}", stack.arn(group).replace("*", "log-stream:1")
    for mapping in stack.resources("AWS::Lambda::EventSourceMapping").values():
        if mapping["FunctionName"] == stack.ref(name):
            for action in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"):
                yield f"sqs:{action}", mapping["EventSourceArn"]
    if "VpcConfig" in settings:
        interfaces = ["CreateNetworkInterface", "DeleteNetworkInterface", "DescribeNetworkInterfaces"]
        for action in [*interfaces, "DescribeSubnets", "AssignPrivateIpAddresses", "UnassignPrivateIpAddresses"]:
            yield f"ec2:{action}", "*"


def _post(connection: HTTPConnection, path: str, body: bytes, headers: Mapping[str, str]) -> Any:
    with closing(connection):
        connection.request("POST", path, body, dict(headers))
        reply = connection.getresponse()
        text = reply.read()
    if reply.status not in (200, 204):
        raise AssertionError(f"{path} was answered {reply.status}: {text!r}")
    return json.loads(text or "null")


@dataclass(frozen=True)
class CloudRun:
    sim: Simulator
    iam: Enforcer
    service: Json
    port: int

    def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> Any:
        origin, _, path = url.rpartition("/")
        if origin != self.service["uri"]:
            raise AssertionError(f"{url} is not at {self.service['uri']}")
        return _post(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS), f"/{path}", body, headers)

    def call_as(self, member: str, audience: str, url: str, body: object) -> Any:
        """Cloud Run's IAM admits the caller first."""
        self.iam.require("gcp", member, "run.routes.invoke", f"projects/{PROJECT}/services/{self.service['name']}")
        token = self.sim.control("POST", "identity-token", {"email": member.partition(":")[2], "aud": audience})
        return self.post(url, json.dumps(body).encode(), {"authorization": f"Bearer {token}"})

    def push(self, subscription: Json, body: object) -> None:
        [target] = subscription["push_config"]
        [token] = target["oidc_token"]
        self.call_as(
            f"serviceAccount:{token['service_account_email']}", token["audience"], target["push_endpoint"], body
        )

    def drain(self, subscription: Json) -> None:
        for it in self.sim.control("POST", "queue"):
            data = base64.b64encode(it["body"].encode()).decode()
            self.push(subscription, {"message": {"data": data, "attributes": it["attributes"]}})


@contextmanager
def on_cloud_run(sim: Simulator, iam: Enforcer, service: Json, folder: Path) -> Iterator[CloudRun]:
    [container] = service["template"][0]["containers"]
    [port] = process.free_ports(1)
    environment = endpoints(sim) | {it["name"]: it["value"] for it in container["env"]}
    command: Command = [tools.built("unsnag"), "serve", *container["args"], "--listen", f"127.0.0.1:{port}"]
    with process.background(command, environment, folder / f"{service['name']}.log"):
        process.await_port(port)
        yield CloudRun(sim, iam, service, port)


@dataclass(frozen=True)
class OciFunction:
    listener: Path

    def invoke(self, payload: object) -> Json:
        connection = HTTPConnection("fn")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(PATIENCE_SECONDS)
        connection.sock.connect(str(self.listener))
        return dict(_post(connection, "/call", json.dumps(payload).encode(), {}))


@contextmanager
def on_oci_functions(sim: Simulator, config: Environment, folder: Path) -> Iterator[OciFunction]:
    # A test's own folder can be too long a path for a socket.
    with TemporaryDirectory() as short:
        listener = Path(short, "lsnr.sock")
        environment = endpoints(sim) | sim.control("GET", "environment/resource-principal") | dict(config)
        environment["FN_LISTENER"] = f"unix:{listener}"
        with process.background([tools.built("unsnag"), "serve"], environment, folder / "function.log"):
            process.wait_until("the function listens", listener.exists)
            yield OciFunction(listener)
