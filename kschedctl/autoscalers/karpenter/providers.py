"""What sets Karpenter apart on each cloud. Each provider is a program of its own, with its own pools."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from kschedctl.api.autoscaling import (
    NODE_POOL,
    AKSNodeClass,
    AnyNodeClass,
    EC2NodeClass,
    NodeClass,
    NodeClassReference,
)
from kschedctl.api.node import ARCH, HOSTNAME, INSTANCE_TYPE, OS, REGION, ZONE
from kschedctl.autoscalers.instance_types import CAPACITY_TYPE, CAPACITY_TYPES

WINDOWS_BUILD, ZONE_ID = "node.kubernetes.io/windows-build", "topology.k8s.aws/zone-id"
AWS_DOMAIN = "karpenter.k8s.aws"
_CORE_KEYS = frozenset({NODE_POOL, ZONE, REGION, INSTANCE_TYPE, ARCH, OS, CAPACITY_TYPE, WINDOWS_BUILD})
_OF_AWS_TYPES = (
    *(f"capacity-reservation-{name}" for name in ("id", "interruptible", "type")),
    *(f"instance-accelerator-{name}" for name in ("count", "manufacturer", "name")),
    *(f"instance-gpu-{name}" for name in ("count", "manufacturer", "memory", "name")),
    *(f"instance-cpu{name}" for name in ("", "-manufacturer", "-sustained-clock-speed-mhz")),
    *(f"instance-{name}" for name in ("category", "family", "generation", "size", "memory", "hypervisor")),
    *(f"instance-{name}" for name in ("ebs-bandwidth", "network-bandwidth", "local-nvme")),
    *(f"instance-{name}" for name in ("capability-flex", "encryption-in-transit-supported")),
)
_OF_AWS_LAUNCHES = ("instance-tenancy", "placement-group-id", "placement-group-partition")
_OF_AKS = (
    "cluster",
    "fips_enabled",
    "mode",
    "os-sku",
    "priority",
    "scalesetpriority",
    "sku-cpu",
    "sku-memory",
)


@dataclass(frozen=True, eq=False)
class Provider:
    # The API group of its node class, and the domain of its labels.
    domain: str
    node_class: type[AnyNodeClass] | None = None
    is_aws: bool = False
    # The labels that describe an instance type, and other labels that a pool need not declare.
    type_keys: frozenset[str] = frozenset()
    other_keys: frozenset[str] = frozenset()
    # How the rest of those start, where they are not listed.
    key_prefixes: tuple[str, ...] = ()
    # Domains in which a pod may ask for no other label.
    restricted: tuple[str, ...] = ()
    # Those that every node gets.
    labels: Mapping[str, str] = field(default_factory=dict)

    def is_well_known(self, key: str) -> bool:
        is_listed = key in _CORE_KEYS or key in self.type_keys or key in self.other_keys
        return is_listed or key.startswith(self.key_prefixes)

    def describes_types(self, key: str) -> bool:
        """Tell whether a label follows from the instance type, so that a type without it never gets it."""
        return (
            key in self.type_keys if self.is_aws else self.is_well_known(key) and looks_like_a_type_key(key)
        )

    def is_restricted(self, key: str) -> bool:
        domain = f".{key.rpartition('/')[0]}"
        is_reserved = domain.endswith(tuple(f".{each}" for each in ("karpenter.sh", *self.restricted)))
        return key == HOSTNAME or (is_reserved and not self.is_well_known(key))

    def known_values(self, key: str) -> frozenset[str] | None:
        """Return the values of a key that has a closed list of them."""
        if self.is_aws and key == f"{self.domain}/instance-tenancy":
            return frozenset({"default", "dedicated"})
        return frozenset(CAPACITY_TYPES) if key == CAPACITY_TYPE else None


@cache
def looks_like_a_type_key(key: str) -> bool:
    return bool(re.search(r"/(instance|sku)-(?!id$|tenancy$)", key))


def _aws_keys(domain: str) -> tuple[frozenset[str], frozenset[str]]:
    of_types = frozenset({WINDOWS_BUILD, *(f"{domain}/{name}" for name in _OF_AWS_TYPES)})
    return of_types, frozenset({ZONE_ID, *(f"{domain}/{name}" for name in _OF_AWS_LAUNCHES)})


AWS = Provider(AWS_DOMAIN, EC2NodeClass, True, *_aws_keys(AWS_DOMAIN), restricted=(AWS_DOMAIN,))
AUTO_MODE = Provider(
    "eks.amazonaws.com",
    NodeClass,
    True,
    *_aws_keys("eks.amazonaws.com"),
    labels={"eks.amazonaws.com/compute-type": "auto"},
)
AZURE = Provider(
    "karpenter.azure.com",
    AKSNodeClass,
    other_keys=frozenset(f"kubernetes.azure.com/{name}" for name in _OF_AKS),
    key_prefixes=("karpenter.azure.com/sku-", "karpenter.azure.com/placement-scope"),
    restricted=("karpenter.azure.com",),
)


@cache
def provider_of(reference: NodeClassReference) -> Provider:
    for provider in (AWS, AUTO_MODE, AZURE):
        assert provider.node_class is not None
        if reference.kind == provider.node_class.__name__ and reference.group in ("", provider.domain):
            return provider
    return _other(reference.group)


@cache
def _other(domain: str) -> Provider:
    return Provider(domain, key_prefixes=(f"{domain}/",))
