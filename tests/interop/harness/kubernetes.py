"""A real kube-apiserver and etcd on loopback, which a simulated cloud advertises as one of its clusters."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from harness import process, tools
from harness.process import Environment
from harness.simulator import Simulator

_ADMIN_TOKEN = "EXAMPLE-SECRET-ADMIN"


def kubectl(environment: Environment, folder: Path, *arguments: str | Path, status: int | None = 0) -> process.Finished:
    return process.run([tools.installed("kubernetes", "bin/kubectl"), *arguments], environment, folder, status)


@dataclass(frozen=True)
class ApiServer:
    """No controller runs, so a test makes the load balancers itself."""

    environment: Environment
    folder: Path
    server: subprocess.Popen[str]

    @property
    def kubeconfig(self) -> Path:
        """An administrator's, with the one context `admin`."""
        return self.folder / "admin.json"

    def kubectl(self, *arguments: str | Path, status: int | None = 0) -> process.Finished:
        return kubectl(self.environment, self.folder, "--kubeconfig", self.kubeconfig, *arguments, status=status)

    def create_service(self, name: str) -> str:
        """Makes a Service of type LoadBalancer in the namespace `shop`, and gives its UID."""
        words = ["create", "service", "loadbalancer", name, "--tcp=80:80", "--output=jsonpath={.metadata.uid}"]
        return self.kubectl("--namespace=shop", *words).stdout

    def delete_service(self, name: str) -> None:
        self.kubectl("--namespace=shop", "delete", "service", name, "--wait=false")

    def grant_the_documented_role(self) -> None:
        """To whoever signs in with the cloud's token."""
        self.kubectl("create", "--validate=false", f"--filename={tools.REPOSITORY / 'infra/kubernetes/rbac.yaml'}")
        self.kubectl("create", "clusterrolebinding", "unsnag", "--clusterrole=unsnag", "--group=cloud")
        question = ["auth", "can-i", "list", "services", "--all-namespaces", "--as=anyone", "--as-group=cloud"]
        process.wait_until("the role is in force", lambda: self.kubectl(*question, status=None).returncode == 0)

    def verbs_of_unsnag(self) -> set[str]:
        """From the API server's own audit log."""
        events = map(json.loads, (self.folder / "audit.log").read_text().splitlines())
        return {event["verb"] for event in events if event.get("userAgent", "").startswith("unsnag/")}

    def stop(self) -> None:
        self.server.kill()
        self.server.wait()


@contextmanager
def serve(sim: Simulator, cluster: str, folder: Path) -> Iterator[ApiServer]:
    """Runs the API server of `cluster`. It asks the simulator whether a token is the cloud's."""
    folder.mkdir()
    route = f"kubernetes/{quote(cluster, safe='')}"
    port, etcd_port, peer_port = process.free_ports(3)
    url, etcd, peer = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
    authority = folder / "certificates/apiserver.crt"
    admin = _kubeconfig({"server": url, "certificate-authority": str(authority)}, {"token": _ADMIN_TOKEN})
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]}
    (folder / "admin.json").write_text(admin)
    (folder / "webhook.json").write_text(_kubeconfig({"server": f"{sim.url}/_sim/{route}/token-review"}, {}))
    (folder / "policy.json").write_text(json.dumps(policy))
    (folder / "tokens.csv").write_text(f"{_ADMIN_TOKEN},admin,1,system:masters\n")
    # Any RSA key can sign service accounts' tokens, and the simulator has one.
    key = sim.control("GET", "environment/resource-principal")["OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM"]
    etcd_flags = {
        "data-dir": "etcd",
        "listen-client-urls": etcd,
        "advertise-client-urls": etcd,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    server_flags = {
        "etcd-servers": etcd,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "cert-dir": authority.parent,
        "token-auth-file": "tokens.csv",
        "authentication-token-webhook-config-file": "webhook.json",
        "authorization-mode": "RBAC",
        "audit-policy-file": "policy.json",
        "audit-log-path": "audit.log",
        "service-cluster-ip-range": "10.0.0.0/24",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": url,
    }
    with ExitStack() as running:
        for name, flags in [("etcd", etcd_flags), ("kube-apiserver", server_flags)]:
            words = [str(tools.installed("kubernetes", f"bin/{name}")), *(f"--{k}={v}" for k, v in flags.items())]
            server = running.enter_context(process.background(words, sim.environment, folder / f"{name}.log"))
        api = ApiServer(sim.environment, folder, server)
        process.wait_until("the API server is ready", lambda: _is_ready(api))
        api.kubectl("create", "namespace", "shop")
        sim.control("PATCH", route, {"server": url, "certificateAuthority": authority.read_text()})
        yield api


def _is_ready(api: ApiServer) -> bool:
    if api.server.poll() is not None:
        raise RuntimeError("kube-apiserver has ended; its log follows")
    paths = ["/readyz", "/api/v1/namespaces/default/services/kubernetes"]
    return all(api.kubectl("get", "--raw", path, status=None).returncode == 0 for path in paths)


def _kubeconfig(cluster: dict[str, str], user: dict[str, str]) -> str:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "admin", "cluster": cluster}],
        "users": [{"name": "admin", "user": user}],
        "contexts": [{"name": "admin", "context": {"cluster": "admin", "user": "admin"}}],
        "current-context": "admin",
    }
    return json.dumps(config)
