"""The built-in table, the files that replace it, and what a node class makes of a type."""

import gzip
import json
import subprocess
import sys

import msgspec
import pytest

from kschedctl.api.autoscaling import NodeClassSpec
from kschedctl.api.decoding import decode_value
from kschedctl.api.node import Node
from kschedctl.autoscalers.aws_table import Ec2Type
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.instance_types import built_in_offer, read_instance_types
from kschedctl.autoscalers.karpenter import aws, providers
from kschedctl.errors import InputError
from tests.autoscalers.asking import added, ask, simulation_of
from tests.autoscalers.aws_table import table_of
from tests.autoscalers.building import TYPE, ZONES, eks, group, member, node_class, pool, status
from tests.autoscalers.recorded import cases_of, offer_of
from tests.explain.building import pod
from tests.running import kschedctl

MI, GI = 2**20, 2**30
DESCRIBED = {
    "InstanceType": "g9.xlarge",
    "VCpuInfo": {"DefaultVCpus": 4},
    "MemoryInfo": {"SizeInMiB": 16384},
    "ProcessorInfo": {"SupportedArchitectures": ["x86_64"], "Manufacturer": "AMD"},
    "NetworkInfo": {"MaximumNetworkInterfaces": 4, "Ipv4AddressesPerInterface": 15},
    "GpuInfo": {"Gpus": [{"Name": "L 9", "Manufacturer": "NVIDIA", "Count": 1}]},
}
MAC = DESCRIBED | {"InstanceType": "mac1.metal", "ProcessorInfo": {"SupportedArchitectures": ["x86_64_mac"]}}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "types.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding)
    return read_instance_types(str(tmp_path / "types.json"))


def types_under(**spec):
    settings = decode_value(NodeClassSpec, json.dumps(spec).encode())
    return {each.name: each for each in aws.aws_types(built_in_offer(), providers.AWS, settings)}


def test_the_table_gives_the_nodes_that_the_aws_provider_does():
    def known(facts):
        unknowable = ("pod-eni", "region", "network-bandwidth")
        return {key: value for key, value in facts.items() if not key.endswith(unknowable)}

    ours = types_under()
    for real in offer_of(cases_of("karpenter")[0] | {"unavailable": []}).types:
        assert [*map(known, ours[real.name][1:4])] == [*map(known, real[1:4])], real.name
    assert len(ours) > 1400


@pytest.mark.parametrize(
    ("spec", "resource", "amount"),
    [
        ({}, "memory", 14162 * MI),
        ({"kubelet": {"maxPods": 110}}, "pods", 110),
        ({"kubelet": {"maxPods": 110}}, "memory", 14162 * MI),
        ({"kubelet": {"maxPods": 110}, "amiFamily": "Bottlerocket"}, "memory", (14162 - 11 * 52) * MI),
        ({"kubelet": {"podsPerCore": 5}}, "pods", 20),
        ({"kubelet": {"kubeReserved": {"cpu": "500m"}, "systemReserved": {"cpu": "100m"}}}, "cpu", 3400),
        ({"kubelet": {"evictionHard": {"memory.available": "600Mi"}}}, "memory", (14162 - 500) * MI),
        ({"blockDeviceMappings": [{"rootVolume": True, "ebs": {"volumeSize": "100Gi"}}]}, aws.DISK, 89 * GI),
        ({"instanceStorePolicy": "RAID0"}, aws.DISK, 237 * 10**9 * 9 // 10 - GI),
        ({"amiSelectorTerms": [{"alias": "windows2022@latest"}]}, "vpc.amazonaws.com/PrivateIPv4Address", 14),
    ],
)
def test_a_node_class_changes_what_is_allocatable(spec, resource, amount):
    assert types_under(**spec)["m6id.xlarge"].allocatable[resource] == amount


def test_a_threshold_that_cannot_be_read_is_named():
    with pytest.raises(
        InputError, match=r'EC2NodeClass default: spec\.kubelet\.evictionHard: "lots" is not a'
    ):
        ask([node_class(kubelet={"evictionHard": {"memory.available": "lots"}}), pool(), pod()])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_output_of_the_aws_cli_replaces_the_table(tmp_path, encoding):
    pages = json.dumps({"InstanceTypes": [MAC], "NextToken": "a"}) + json.dumps(
        {"InstanceTypes": [DESCRIBED]}
    )
    web = pod(nodeSelector={"karpenter.k8s.aws/instance-gpu-name": "l-9"})
    result = ask([node_class(), pool(requirements=[]), web], read(tmp_path, pages, encoding))
    assert [node.instance_types for node in result.nodes] == [("g9.xlarge",)]


def test_the_script_builds_a_table_that_reads_back():
    (only,) = msgspec.json.decode(gzip.decompress(table_of([DESCRIBED, MAC])), type=list[Ec2Type])
    assert (only.name, only.arch, only.devices) == ("g9.xlarge", "amd64", {"nvidia.com/gpu": 1})


def priced(name, cpu, *prices):
    offerings = [
        {"zone": zone, "capacityType": "on-demand", "price": price}
        for zone, price in zip(ZONES, prices, strict=False)
    ]
    return {"name": name, "capacity": {"cpu": cpu, "memory": "16Gi", "pods": 58}, "offerings": offerings}


def test_with_prices_the_cheapest_is_launched_and_nodes_have_theirs(tmp_path):
    offer = read(tmp_path, {"instanceTypes": [priced("small", 2, 0.3), priced("large", 4, 0.2, 0.1)]})
    result = ask([node_class(), pool(requirements=[]), pod()], offer)
    assert (added(result), result.nodes[0].price, result.notes) == (
        [("pool general", "large", ZONES[1])],
        0.1,
        [],
    )
    simulation = simulation_of([status(group(eks("apps"))), member("apps", labels={TYPE: "large"})])
    assert find_autoscalers(simulation, offer)[0].price_of(simulation.cluster.get(Node, "apps-1")) == 0.2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no instance type is in it"),
        ({"items": []}, "no instance type is in it"),
        ([], "expected a map, got a list"),
        ({"instanceTypes": [{"name": "a"}]}, r'instanceTypes\[0\]: missing required field "capacity"'),
        (
            {"instanceTypes": [{"name": "a", "capacity": {"cpu": 1}}]},
            "instance type a: capacity has no memory",
        ),
        (
            {"InstanceTypes": [{"InstanceType": "a"}]},
            r'InstanceTypes\[0\]: missing required field "VCpuInfo"',
        ),
        (
            "instanceTypes: [{name: a, capacity: {cpu: 1, memory: 1, pods: 1},"
            " offerings: [capacityType: SPOT]}]",
            'capacityType "SPOT" is not on-demand, spot or reserved',
        ),
        ("instanceTypes: [{name: a, offerings: [price: $1]}]", "price: expected a number, got a string"),
        ('{"instanceTypes": [', "cut short"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"types.json.*{message}"):
        read(tmp_path, content)


def test_a_cluster_without_an_autoscaler_imports_no_engine(pytestconfig):
    script = """
import sys
from tests.autoscalers.asking import find_autoscalers, simulation_of
from tests.referee.scenarios.objects import build
assert find_autoscalers(simulation_of([build("Node", "n1")])) == []
print([name for name in sys.modules if name.endswith((".karpenter", ".cluster_autoscaler", "aws_table"))])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


def test_the_types_and_the_cluster_cannot_both_be_standard_input():
    result = kschedctl("explain", "--snapshot", "-", "--instance-types", "-")
    assert (result.status, result.err) == (2, "error: standard input (-) can be read only once\n")
