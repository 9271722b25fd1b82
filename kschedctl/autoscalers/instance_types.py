"""Instance types, and the files that list them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import msgspec
from msgspec import Raw, field

from kschedctl.api.decoding import decode_value, describe_decode_error
from kschedctl.api.maps import NO_LABELS, NO_RESOURCES, Labels, ResourceList
from kschedctl.api.meta import Value
from kschedctl.api.node import INSTANCE_TYPE, ZONE, Node
from kschedctl.api.quantity import (
    from_scheduler_units,
    scheduler_amounts,
)
from kschedctl.autoscalers.aws_table import Described, Ec2Type, built_in_table
from kschedctl.errors import InputError
from kschedctl.phrases import listed, quoted
from kschedctl.sources.files import read_file

# In the scheduler's units.
Amounts = Mapping[str, int]
CAPACITY_TYPE = "karpenter.sh/capacity-type"
CAPACITY_TYPES = ("on-demand", "spot", "reserved")
_SPOT_LABELS = {
    CAPACITY_TYPE: "spot",
    "eks.amazonaws.com/capacityType": "SPOT",
    "cloud.google.com/gke-spot": "true",
    "kubernetes.azure.com/scalesetpriority": "spot",
}


class Offering(Value, frozen=True):
    """One way to buy a type. Without a zone, it holds in every zone."""

    zone: str = ""
    capacity_type: str = "on-demand"
    price: float | None = None


class InstanceType(NamedTuple):
    name: str
    labels: Mapping[str, str]
    capacity: Amounts
    allocatable: Amounts
    offerings: tuple[Offering, ...]


@dataclass(frozen=True, eq=False)
class Offer:
    """What a cloud has for sale: types as Karpenter sees them, and EC2's records from which it makes such."""

    types: tuple[InstanceType, ...] = ()
    ec2_types: tuple[Ec2Type, ...] = ()
    # Our table ages, so a type that only the cluster shows is added to it.
    is_built_in: bool = False

    def price_of(self, node: Node) -> float | None:
        """Return what a node costs for an hour, if its type, zone and capacity type have a price."""
        labels = node.labels
        is_spot = any(labels.get(key) == value for key, value in _SPOT_LABELS.items())
        way, zones = "spot" if is_spot else "on-demand", ("", labels.get(ZONE))
        offerings = self._offerings.get(labels.get(INSTANCE_TYPE, ""), ())
        return next(
            (each.price for each in offerings if each.capacity_type == way and each.zone in zones), None
        )

    @cached_property
    def _offerings(self) -> dict[str, tuple[Offering, ...]]:
        return {each.name: each.offerings for each in self.types}


class _Listed(Value, frozen=True):
    name: str
    capacity: ResourceList
    labels: Labels = NO_LABELS
    overhead: ResourceList = NO_RESOURCES
    allocatable: ResourceList = NO_RESOURCES
    offerings: tuple[Offering, ...] = (Offering(),)

    def as_type(self) -> InstanceType:
        capacity, overhead = scheduler_amounts(self.capacity), scheduler_amounts(self.overhead)
        left = scheduler_amounts(self.allocatable) or {
            name: n - overhead.get(name, 0) for name, n in capacity.items()
        }
        return InstanceType(
            self.name, {**self.labels, INSTANCE_TYPE: self.name}, capacity, left, self.offerings
        )


class _File(Value, frozen=True):
    instance_types: tuple[_Listed, ...] | None = None
    described: tuple[Described, ...] | None = field(default=None, name="InstanceTypes")


def quantities(own: Amounts) -> ResourceList:
    """Convert back from the scheduler's units."""
    return ResourceList({name: from_scheduler_units(name, amount) for name, amount in own.items()})


def read_instance_types(path: str) -> Offer:
    """Read a catalogue, or the output of `aws ec2 describe-instance-types`, in one or several pages."""
    files = [_decoded(*document) for document in read_file(path)]
    types = {each.name: each.as_type() for file in files for each in file.instance_types or ()}
    described = {each.instance_type: each.compact() for file in files for each in file.described or ()}
    if not types and not described:
        raise InputError(
            f"{path}: no instance type is in it: give a file with a list named instanceTypes, "
            "or the output of `aws ec2 describe-instance-types`"
        )
    for each in types.values():
        if lacking := [name for name in ("cpu", "memory", "pods") if name not in each.capacity]:
            raise InputError(f"{path}: instance type {each.name}: capacity has no {lacking[0]}")
        if odd := [way.capacity_type for way in each.offerings if way.capacity_type not in CAPACITY_TYPES]:
            problem = f"capacityType {quoted(odd[0])} is not {listed(CAPACITY_TYPES, last='or')}"
            raise InputError(f"{path}: instance type {each.name}: {problem}")
    return Offer(tuple(types.values()), tuple(filter(None, described.values())))


@cache
def built_in_offer() -> Offer:
    return Offer(ec2_types=built_in_table(), is_built_in=True)


def _decoded(raw: Raw, origin: str) -> _File:
    try:
        return decode_value(_File, raw)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {describe_decode_error(error)}") from None
