"""Makes the calls that OKE and its cloud controller make, with Oracle's Python SDK."""

import uuid
from typing import Any

import oci

from harness.process import wait_until
from harness.simulator import COMPARTMENT, Simulator

_models = oci.load_balancer.models


class Controller:
    def __init__(self, simulator: Simulator) -> None:
        config = oci.config.from_file(simulator.environment["OCI_CONFIG_FILE"])
        options = {"service_endpoint": simulator.url, "retry_strategy": oci.retry.NoneRetryStrategy()}
        self.balancers = oci.load_balancer.LoadBalancerClient(config, **options)
        self.clusters = oci.container_engine.ContainerEngineClient(config, **options)
        self.network = oci.core.VirtualNetworkClient(config, **options)

    def create_cluster(self, name: str, vcn: str) -> str:
        details = oci.container_engine.models.CreateClusterDetails(
            name=name, compartment_id=COMPARTMENT, vcn_id=vcn, kubernetes_version="v1.34.1"
        )
        return str(self._cluster_work(self.clusters.create_cluster(details)).resources[0].identifier)

    def delete_cluster(self, cluster: str) -> None:
        self._cluster_work(self.clusters.delete_cluster(cluster))

    def create_balancer(self, subnet: str, cluster: str | None, service_uid: str | None = None) -> str:
        """The load balancer of a Service in `cluster`. Without a cluster, it has a Service's name but no mark."""
        backend_set = _models.BackendSetDetails(
            policy="ROUND_ROBIN",
            backends=[_models.BackendDetails(ip_address="10.0.2.10", port=30080)],
            health_checker=_models.HealthCheckerDetails(protocol="HTTP", port=10256, url_path="/healthz"),
        )
        details = _models.CreateLoadBalancerDetails(
            compartment_id=COMPARTMENT,
            display_name=service_uid or str(uuid.uuid4()),
            shape_name="flexible",
            shape_details=_models.ShapeDetails(minimum_bandwidth_in_mbps=10, maximum_bandwidth_in_mbps=10),
            subnet_ids=[subnet],
            backend_sets={"TCP-80": backend_set},
            listeners={"TCP-80": _models.ListenerDetails(default_backend_set_name="TCP-80", port=80, protocol="TCP")},
            defined_tags={"orcl-containerengine": {"Cluster": cluster}} if cluster else {},
        )
        return str(self._balancer_work(self.balancers.create_load_balancer(details)).load_balancer_id)

    def delete_balancer(self, balancer: str) -> None:
        self._balancer_work(self.balancers.delete_load_balancer(balancer))

    def _cluster_work(self, accepted: Any) -> Any:
        return _succeeded(self.clusters, accepted, "status")

    def _balancer_work(self, accepted: Any) -> Any:
        return _succeeded(self.balancers, accepted, "lifecycle_state")


def _succeeded(client: Any, accepted: Any, state_field: str) -> Any:
    def ended() -> Any:
        request = client.get_work_request(accepted.headers["opc-work-request-id"]).data
        return request if request.time_finished else None

    request = wait_until("the work request has ended", ended)
    if getattr(request, state_field) != "SUCCEEDED":
        raise AssertionError(f"the work request did not succeed: {request}")
    return request
