"""The simulator's answers hold only fields and values that Oracle's SDK knows.

So the product cannot come to depend on a field that the simulator made up.
"""

import oci
import pytest

from harness.simulator import COMPARTMENT


def ocid(kind):
    return f"ocid1.{kind}.oc1.iad.one"


SUBNET, NSG, LB, NLB = map(ocid, ["subnet", "networksecuritygroup", "loadbalancer", "networkloadbalancer"])
DOMAIN = "Uocm:US-ASHBURN-AD-1"
PARTS = {
    "backendSets": {"web": {"backends": [{"ipAddress": "10.0.0.9", "port": 80}]}},
    "listeners": {"web": {"defaultBackendSetName": "web", "port": 80, "protocol": "TCP"}},
}
RESOURCES = {
    "clusters": [{"id": ocid("cluster"), "lifecycleState": "DELETED"}],
    "subnets": [{"id": SUBNET}],
    "networkSecurityGroups": [
        {"id": NSG, "securityRules": [{"direction": "INGRESS", "protocol": "6", "source": "0.0.0.0/0"}]}
    ],
    "loadBalancers": [{"id": LB, "subnetIds": [SUBNET], "networkSecurityGroupIds": [NSG], **PARTS}],
    "networkLoadBalancers": [{"id": NLB, "subnetId": SUBNET, **PARTS}],
    "loadBalancerWorkRequests": [{"loadBalancerId": LB, "type": "CreateListener", "lifecycleState": "FAILED"}],
    "workRequests": [
        {"id": ocid("work"), "operationType": "CREATE_LISTENER", "status": "FAILED", "resources": [{"identifier": NLB}]}
    ],
    "vnics": [{"id": ocid("vnic"), "subnetId": SUBNET}],
    "publicIps": [{}],
    "internetGateways": [{}],
    "natGateways": [{}],
    "serviceGateways": [{}],
    "localPeeringGateways": [{}],
    "drgAttachments": [{}],
    "instances": [{"subnetId": SUBNET}],
    "instanceConfigurations": [{"id": ocid("instanceconfiguration")}],
    "instancePools": [{"id": ocid("instancepool"), "instanceConfigurationId": ocid("instanceconfiguration")}],
    "mountTargets": [{"subnetId": SUBNET, "availabilityDomain": DOMAIN}],
    "dbSystems": [{"id": ocid("dbsystem"), "subnetId": SUBNET}],
    "auditEvents": [{"eventTime": "2026-01-01T00:00:30Z", "data": {"eventName": "DeleteSubnet", "resourceId": SUBNET}}],
}

HERE = {"compartment_id": COMPARTMENT}
NETWORK_LISTS = "vcns subnets security_lists route_tables dhcp_options network_security_groups internet_gateways"
GATEWAY_LISTS = "nat_gateways service_gateways local_peering_gateways drg_attachments"
READS = {
    oci.core.VirtualNetworkClient: {
        **{f"list_{name}": HERE for name in f"{NETWORK_LISTS} {GATEWAY_LISTS}".split()},
        "list_public_ips": HERE | {"scope": "REGION"},
        "list_private_ips": {"subnet_id": SUBNET},
        "get_vnic": {"vnic_id": ocid("vnic")},
        "list_network_security_group_security_rules": {"network_security_group_id": NSG},
        "list_network_security_group_vnics": {"network_security_group_id": NSG},
    },
    oci.core.ComputeClient: {"list_instances": HERE, "list_vnic_attachments": HERE},
    oci.core.ComputeManagementClient: {
        "list_instance_configurations": HERE,
        "get_instance_configuration": {"instance_configuration_id": ocid("instanceconfiguration")},
        "list_instance_pools": HERE,
        "get_instance_pool": {"instance_pool_id": ocid("instancepool")},
    },
    oci.load_balancer.LoadBalancerClient: {
        "list_load_balancers": HERE,
        "list_work_requests": {"load_balancer_id": LB},
        "get_load_balancer_health": {"load_balancer_id": LB},
        "get_backend_set_health": {"load_balancer_id": LB, "backend_set_name": "web"},
    },
    oci.network_load_balancer.NetworkLoadBalancerClient: {
        "list_network_load_balancers": HERE,
        "get_network_load_balancer": {"network_load_balancer_id": NLB},
        "get_network_load_balancer_health": {"network_load_balancer_id": NLB},
        "get_backend_set_health": {"network_load_balancer_id": NLB, "backend_set_name": "web"},
        "list_work_requests": HERE,
        "list_work_request_errors": HERE | {"work_request_id": ocid("work")},
    },
    oci.container_engine.ContainerEngineClient: {"list_clusters": HERE, "get_cluster": {"cluster_id": ocid("cluster")}},
    oci.identity.IdentityClient: {
        "get_compartment": HERE,
        "list_compartments": {"compartment_id": "ocid1.tenancy.oc1..sim"},
        "list_availability_domains": HERE,
    },
    oci.file_storage.FileStorageClient: {"list_mount_targets": HERE | {"availability_domain": DOMAIN}},
    oci.database.DatabaseClient: {"list_db_systems": HERE, "list_db_nodes": HERE | {"db_system_id": ocid("dbsystem")}},
    oci.audit.AuditClient: {
        "list_events": HERE | {"start_time": "2026-01-01T00:00:00Z", "end_time": "2026-01-01T00:01:00Z"}
    },
}


def misfits(sent, understood, path):
    """The places in an answer that the SDK's models dropped, or could not make sense of."""
    if understood in (None, "UNKNOWN_ENUM_VALUE"):
        return [] if sent is None else [f"{path} = {sent!r}"]
    if isinstance(sent, dict):
        return [it for key in sent for it in misfits(sent[key], understood.get(key), f"{path}.{key}")]
    if isinstance(sent, list):
        return [it for pair in zip(sent, understood, strict=True) for it in misfits(*pair, f"{path}[]")]
    return []


@pytest.mark.parametrize("world", [{"oci": RESOURCES}])
def test_the_sdk_knows_every_field_and_value_that_is_served(sim):
    config = oci.config.from_file(sim.environment["OCI_CONFIG_FILE"])
    options = {"service_endpoint": sim.url, "retry_strategy": oci.retry.NoneRetryStrategy()}
    found = set()
    for make_client, reads in READS.items():
        raw, typed = make_client(config, skip_deserialization=True, **options), make_client(config, **options)
        for read, arguments in reads.items():
            sent = getattr(raw, read)(**arguments).data
            understood = typed.base_client.sanitize_for_serialization(getattr(typed, read)(**arguments).data)
            assert sent not in ([], {"items": []}), f"the world has nothing for {read}"
            found.update(misfits(sent, understood, f"{make_client.__name__}.{read}"))
    assert not found, "\n".join(sorted(found))
