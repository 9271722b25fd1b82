"""From an EC2 instance type and a node class to the node that it makes."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from kschedctl.api.autoscaling import BlockDeviceMapping, Kubelet, NodeClassSpec
from kschedctl.api.node import ARCH, INSTANCE_TYPE, OS
from kschedctl.api.quantity import BINARY, in_scheduler_units, parse_quantity, scheduler_amounts
from kschedctl.autoscalers.aws_table import Ec2Type
from kschedctl.autoscalers.instance_types import Amounts, InstanceType, Offer, Offering
from kschedctl.autoscalers.karpenter.providers import AUTO_MODE, AWS_DOMAIN, WINDOWS_BUILD, Provider

DISK = "ephemeral-storage"
# EC2's records do not tell which types have it.
POD_ENI = "vpc.amazonaws.com/pod-eni"
_MI, _GI = BINARY["Mi"], BINARY["Gi"]
_HYPERVISOR_SHARE = 0.075
_DEFAULT_DISK, _DEFAULT_PODS = 20 * _GI, 110
# From so many millicores to so many, the kubelet reserves this share.
_CPU_BRACKETS = ((0, 1000, 0.06), (1000, 2000, 0.01), (2000, 4000, 0.005), (4000, 2**31, 0.0025))
_WINDOWS_BUILDS = {"windows2019": "10.0.17763", "windows2022": "10.0.20348", "windows2025": "10.0.26100"}
_TOO_SMALL_FOR_AUTO_MODE = ("nano", "micro", "small")


class _Image(NamedTuple):
    """What a node class's operating system and settings make of a machine."""

    kubelet: Kubelet = Kubelet()
    disk: int = _DEFAULT_DISK
    uses_local_disks: bool = False
    # Whether memory is reserved for the pods that it allows, and not for those that the addresses do.
    reserves_by_pods: bool = False
    most_pods: int | None = None
    windows_build: str = ""


_PLAIN = _Image()


def aws_types(offer: Offer, provider: Provider, spec: NodeClassSpec) -> Iterator[InstanceType]:
    image = _image(provider, spec)
    for record in offer.ec2_types:
        is_small = record.cpus < 2 or record.name.endswith(_TOO_SMALL_FOR_AUTO_MODE)
        if not (provider is AUTO_MODE and is_small) and not (image.windows_build and record.arch != "amd64"):
            yield _under(image, _plain(record, provider.domain), record.storage, record.addresses)
    for each in offer.types:
        labels = {key.replace(AWS_DOMAIN, provider.domain): value for key, value in each.labels.items()}
        storage = labels.get(f"{provider.domain}/instance-local-nvme", "")
        yield _under(image, each._replace(labels=labels), int(storage) if storage.isdecimal() else 0)


def _image(provider: Provider, spec: NodeClassSpec) -> _Image:
    if provider is AUTO_MODE:
        disk = in_scheduler_units(DISK, spec.ephemeral_storage.size or 0) or 80 * _GI
        return _Image(disk=disk, reserves_by_pods=True, most_pods=_DEFAULT_PODS)
    aliases = (term.alias.partition("@")[0] for term in spec.ami_selector_terms)
    family = (spec.ami_family or next(filter(None, aliases), "custom")).lower()
    disk = _disk(spec.block_device_mappings, family)
    image = _Image(spec.kubelet, disk or _DEFAULT_DISK, spec.instance_store_policy == "RAID0")
    if family == "bottlerocket":
        return image._replace(kubelet=replace(spec.kubelet, pods_per_core=0), reserves_by_pods=True)
    if build := _WINDOWS_BUILDS.get(family):
        kubelet = replace(spec.kubelet, max_pods=spec.kubelet.max_pods or _DEFAULT_PODS)
        return image._replace(
            kubelet=kubelet, disk=disk or 50 * _GI, reserves_by_pods=True, windows_build=build
        )
    return image


def _disk(mappings: Sequence[BlockDeviceMapping], family: str) -> int:
    """Return the size of the volume that pods write to, or 0 if the class leaves it to the image."""
    device = (
        "/dev/sda1" if family in _WINDOWS_BUILDS else "/dev/xvdb" if family == "bottlerocket" else "/dev/xvda"
    )
    named = mappings[-1:] if family == "custom" else [each for each in mappings if each.device_name == device]
    sizes = (each.ebs.volume_size for each in (*(each for each in mappings if each.root_volume), *named))
    return in_scheduler_units(DISK, next(filter(None, sizes), 0))


def _plain(record: Ec2Type, domain: str) -> InstanceType:
    """Make the node of Amazon Linux with default settings."""
    family, _, size = record.name.partition(".")
    own = {"family": family, "size": size, "cpu": str(record.cpus), "memory": str(record.memory)}
    own["capability-flex"] = str("-flex" in family).lower()
    if parts := re.match(r"([a-z]+)(?:-\d+tb)?(\d+)", family):
        own |= {"category": parts[1], "generation": parts[2]}
    labels = {_key(domain, name): value for name, value in (own | record.labels).items()}
    labels |= {INSTANCE_TYPE: record.name, ARCH: record.arch, OS: "linux"}
    memory = record.memory - 64 * (record.arch == "arm64")
    capacity = {
        "cpu": record.cpus * 1000,
        "memory": (memory - math.ceil(memory * _HYPERVISOR_SHARE)) * _MI,
        "pods": record.interfaces * (record.addresses - 1) + 2,
        DISK: _DEFAULT_DISK,
        **record.devices,
    }
    overhead = _overhead(capacity, capacity["pods"], _PLAIN.kubelet)
    allocatable = {name: amount - overhead.get(name, 0) for name, amount in capacity.items()}
    return InstanceType(record.name, labels, capacity, allocatable, _offerings(record.capacity_types))


@cache
def _key(domain: str, name: str) -> str:
    return f"{domain}/instance-{name}"


@cache
def _offerings(capacity_types: tuple[str, ...]) -> tuple[Offering, ...]:
    return tuple(Offering(capacity_type=each) for each in capacity_types)


def _under(image: _Image, plain: InstanceType, storage: int, addresses: int = 0) -> InstanceType:
    """Change a plain node by the difference that the image makes."""
    if image == _PLAIN:
        return plain
    kubelet, by_addresses = image.kubelet, plain.capacity["pods"]
    by_cores = kubelet.pods_per_core * plain.capacity["cpu"] // 1000
    pods = by_addresses if kubelet.max_pods is None else kubelet.max_pods
    pods = min([pods, *filter(None, (by_cores, image.most_pods))])
    disk = storage * 10**9 if image.uses_local_disks and storage else image.disk
    capacity, labels = {**plain.capacity, "pods": pods, DISK: disk}, plain.labels
    if image.windows_build:
        labels = {**labels, OS: "windows", WINDOWS_BUILD: image.windows_build}
        capacity["vpc.amazonaws.com/PrivateIPv4Address"] = max(addresses - 1, 0)
    before = _overhead(plain.capacity, by_addresses, _PLAIN.kubelet)
    after = _overhead(capacity, pods if image.reserves_by_pods else by_addresses, kubelet)
    allocatable = {**capacity, **plain.allocatable, "pods": pods}
    for name in after:
        grown = capacity[name] - plain.capacity.get(name, 0)
        allocatable[name] = plain.allocatable.get(name, 0) + grown + before[name] - after[name]
    return plain._replace(labels=labels, capacity=capacity, allocatable=allocatable)


def _overhead(capacity: Amounts, pods: int, kubelet: Kubelet) -> dict[str, int]:
    """Add up what the kubelet keeps from pods: its own share, the system's, and the eviction thresholds."""
    reserved = {"cpu": _reserved_cpu(capacity["cpu"]), "memory": (255 + 11 * pods) * _MI, DISK: _GI}
    reserved |= scheduler_amounts(kubelet.kube_reserved)
    thresholds = {
        "memory": _threshold(kubelet.eviction_hard.get("memory.available", "100Mi"), capacity["memory"]),
        DISK: _threshold(kubelet.eviction_hard.get("nodefs.available", "10%"), capacity.get(DISK, 0)),
    }
    system = scheduler_amounts(kubelet.system_reserved)
    return {name: reserved[name] + system.get(name, 0) + thresholds.get(name, 0) for name in reserved}


@cache
def _reserved_cpu(millicores: int) -> int:
    return sum(
        int((min(millicores, end) - start) * share)
        for start, end, share in _CPU_BRACKETS
        if millicores > start
    )


def _threshold(written: str, capacity: int) -> int:
    """Read an eviction threshold, which is an amount or a share. 100% turns it off. Raises ValueError."""
    if not written.endswith("%"):
        return in_scheduler_units("memory", parse_quantity(written))
    percent = parse_quantity(written[:-1]) / 1000
    return 0 if percent == 100 else math.ceil(capacity / 100 * percent)
