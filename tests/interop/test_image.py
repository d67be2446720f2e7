"""The container image, built from infra/Dockerfile with buildah, unpacked with umoci, and run as its own user.

No registry is asked: the base is a stand-in with this machine's C library and certificate authorities.
"""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from harness import process, tools

# Changing user needs root, or a user namespace in which one is root.
AS_ROOT = [] if os.geteuid() == 0 else ["buildah", "unshare"]
AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
# Cloud Run's IAM has verified the token, so this is only its payload: operator@example.com, verified.
TOKEN = "e30.eyJlbWFpbCI6Im9wZXJhdG9yQGV4YW1wbGUuY29tIiwiZW1haWxfdmVyaWZpZWQiOnRydWV9.x"


@pytest.fixture
def bundle(sim, tmp_path):
    def run(*command):
        return process.run(command, sim.environment, tmp_path).stdout

    for program in ("buildah", "umoci"):
        assert shutil.which(program), f"{program} is missing. Install Debian's or Ubuntu's package of it."
    (tmp_path / "built").mkdir()
    shutil.copy(tools.built("unsnag"), tmp_path / "built")
    (tmp_path / "base").mkdir()
    libraries = re.findall(r"/\S+", run("ldd", "built/unsnag"))
    # What the real base has.
    assert all(re.match(r"(ld-linux|libc\.|libm\.|libgcc_s\.)", Path(it).name) for it in libraries)
    run("cp", "--parents", "--dereference", *libraries, AUTHORITIES, "base")
    (tmp_path / "base/Dockerfile").write_text("FROM scratch\nCOPY . /\n")

    storage = ["--root", tmp_path / "storage", "--runroot", tmp_path / "run", "--storage-driver=vfs"]
    build = ["buildah", *storage, "build", "--pull-never", "--isolation=chroot", "--disable-compression"]
    try:
        run(*build, "--tag=localhost/base", "base")
        given = ["--build-arg=BASE=localhost/base", f"--build-context=binary={tmp_path / 'built'}"]
        file = f"--file={tools.REPOSITORY / 'infra/Dockerfile'}"
        run(*build, *given, file, f"--tag=oci:{tmp_path / 'image'}:latest", tools.REPOSITORY)
        run(*AS_ROOT, "umoci", "unpack", "--image=image:latest", "bundle")
        yield tmp_path / "bundle"
    finally:
        run(*AS_ROOT, "rm", "-rf", "storage", "run", "image", "bundle", "built")


def test_it_serves_both_hosts_as_its_own_user(sim, tmp_path, bundle):
    image = json.loads((bundle / "config.json").read_text())["process"]
    assert (image["user"]["uid"], image["user"]["gid"]) == (1000, 1000)
    start = [*AS_ROOT, shutil.which("chroot"), "--userspec=1000:1000", "--groups=", bundle / "rootfs", *image["args"]]
    settings = {name: value for name, value in sim.environment.items() if not value.startswith("/")}
    principal = sim.control("GET", "environment/resource-principal")
    settings |= principal | dict(it.split("=", 1) for it in image["env"])
    # The host mounts the function's credentials.
    for path in (it for it in principal.values() if it.startswith("/")):
        process.run([*AS_ROOT, "install", "-D", "--mode=444", path, f"{bundle}/rootfs{path}"], settings, tmp_path)
    settings |= {
        "UNSNAG_CONFIG_TEXT": "[[scope]]\noci = 'ocid1.compartment.oc1..sim'\n",
        "UNSNAG_STATE": "oci://journal@acme/unsnag?region=us-ashburn-1",
    }

    def require_scanned(answer):
        report = json.loads(answer)
        assert ([it["cloud"] for it in report["scopes"]], report["errors"], report["gaps"]) == (["oci"], [], [])

    [port] = process.free_ports(1)
    on_cloud_run = [*start, "--behind-iam", f"--listen=127.0.0.1:{port}"]
    operators = {"UNSNAG_OPERATORS": "operator@example.com"}
    with process.background(on_cloud_run, settings | operators, tmp_path / "cloud-run.log") as server:
        process.await_port(port)
        request = Request(f"http://127.0.0.1:{port}/invoke", b"{}", {"Authorization": f"Bearer {TOKEN}"})
        require_scanned(build_opener(ProxyHandler({})).open(request).read())
        server.terminate()
        assert server.wait() == 0

    # OCI Functions mounts this folder for the socket.
    socket = bundle / "rootfs/tmp/iofs/lsnr.sock"
    process.run([*AS_ROOT, "install", "--directory", "--mode=777", socket.parent], sim.environment, tmp_path)
    with process.background(start, settings | {"FN_LISTENER": "unix:/tmp/iofs/lsnr.sock"}, tmp_path / "functions.log"):
        process.wait_until("the socket exists", socket.exists)
        owner = process.run([*AS_ROOT, "stat", "--format=%u", socket], sim.environment, tmp_path)
        assert owner.stdout.strip() == "1000"
        call = [
            "curl",
            "--fail",
            "--silent",
            "--noproxy",
            "*",
            "--unix-socket",
            socket.name,
            "-d",
            "{}",
            "http://fn/call",
        ]
        require_scanned(process.run(call, sim.environment, socket.parent).stdout)
