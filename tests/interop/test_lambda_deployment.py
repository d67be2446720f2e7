"""The SAM template and the zips of `make package`, with SAM's command line, moto and cargo-lambda."""

import json
import re
import zipfile

import pytest

from harness import process, tools

TEMPLATE = tools.REPOSITORY / "infra/aws/template.yaml"
ACCOUNT = TEMPLATE.with_name("account.yaml")


@pytest.mark.parametrize("template", [TEMPLATE, ACCOUNT], ids=lambda path: path.name)
def test_the_template_passes_the_linter(sim, tmp_path, template):
    process.run(
        [tools.from_pypi("sam", "sam"), "validate", "--lint", "--template", template], sim.environment, tmp_path
    )


def test_it_deploys_and_its_rules_match_the_right_samples(sim, tmp_path):
    [port] = process.free_ports(1)
    environment = sim.environment | {"AWS_ENDPOINT_URL": f"http://localhost:{port}"}
    python, packaged = tools.from_pypi("sam", "python"), tmp_path / "packaged.json"
    moto = [tools.from_pypi("moto", "moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    no_docker = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    with process.background(moto, sim.environment | no_docker, tmp_path / "moto.log"):
        process.await_port(port)
        process.run(
            [python, "-c", "import boto3; boto3.client('s3').create_bucket(Bucket='zips')"], environment, tmp_path
        )
        package = [
            "package",
            "--template",
            TEMPLATE,
            "--s3-bucket=zips",
            "--use-json",
            "--output-template-file",
            packaged,
        ]
        process.run([tools.from_pypi("sam", "sam"), *package], environment, tmp_path)
        deploy = [
            python,
            "-P",
            tools.INTEROP / "harness/deploy_to_moto.py",
            packaged,
            ACCOUNT,
            tools.REPOSITORY / "tests/samples/events",
        ]
        deployed = json.loads(process.run(deploy, environment, tmp_path).stdout)

    assert (deployed["functions"], deployed["mappings"]) == (3, 1)
    assert deployed["matched"] == [
        "aws-delete-security-group-failed",
        "aws-delete-subnet-failed",
        "aws-delete-vpc-failed",
        "aws-eks-delete-cluster",
        "by-a-service",
    ]


@pytest.mark.parametrize(
    ("function", "payload", "answer"),
    [
        ("ingress", {"rawPath": "/", "requestContext": {"http": {"method": "POST"}}}, '"statusCode":404'),
        ("remediate", {"action": "scan"}, '"id":"sim-project"'),
        ("sweep", {}, '"enqueued":1'),
    ],
)
def test_each_zip_runs_on_lambdas_glibc_and_answers(sim, tmp_path, function, payload, answer):
    zipfile.ZipFile(tools.packaged(function)).extractall(tmp_path)
    binary = tmp_path / "bootstrap"
    binary.chmod(0o755)
    assert max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", binary.read_bytes())) <= 34

    [port] = process.free_ports(1)
    cargo_lambda, address = (
        [tools.from_pypi("cargo-lambda", "cargo-lambda"), "lambda"],
        ["-A", "127.0.0.1", "-P", str(port)],
    )
    environment = sim.environment | sim.control("GET", "environment/lambda")
    environment |= {
        "AWS_LAMBDA_RUNTIME_API": f"http://127.0.0.1:{port}/.rt/{function}",
        "UNSNAG_QUEUE": "https://sqs.invalid/123456789012/work",
        "UNSNAG_STATE": "s3://journal/unsnag",
        "UNSNAG_CONFIG_TEXT": "[[scope]]\ngcp = 'sim-project'",
    }
    watch = [*cargo_lambda, "watch", "--only-lambda-apis", "--manifest-path", tools.REPOSITORY / "Cargo.toml", *address]
    with process.background(watch, sim.environment | tools.RUST, tmp_path / "watch.log"):
        process.await_port(port)
        with process.background([binary], environment, tmp_path / "function.log"):
            invoke = [*cargo_lambda, "invoke", *address, function, "--data-ascii", json.dumps(payload)]
            assert answer in process.run(invoke, sim.environment | tools.RUST, tmp_path).stdout
