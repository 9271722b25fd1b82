"""How full each node would be with the pod on it, as the two scoring plugins count it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np

from kschedctl.api.meta import Value
from kschedctl.api.quantity import format_amount, resource_title
from kschedctl.api.requests import STANDARD_RESOURCES, Accounting, Sizing, is_scalar, pod_requests, sizing
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.measures import Requested, allocatable
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.plugins.dynamic_resources.extended import backing_classes, device_counts


class ResourceSpec(Value, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    weight: int = 0


DEFAULT_RESOURCES = (ResourceSpec("cpu", 1), ResourceSpec("memory", 1))


class Usage:
    def __init__(self, spec: ResourceSpec, allocatable: Ints, existing: Ints, incoming: int) -> None:
        self.resource, self.weight, self.allocatable = spec.name, spec.weight or 1, allocatable
        self.existing, self.requested = existing, existing + incoming
        # The nodes that have the resource, or True if all do. On the others it is left out, weight and all.
        self.counts: Mask | bool = True
        self.divisor = allocatable
        if np.count_nonzero(counts := allocatable > 0) < len(counts):
            self.counts, self.divisor = counts, np.maximum(allocatable, 1)


def usage_cache_key(cycle: Cycle) -> Sizing | None:
    """Return the pod's requests, or None if devices back one of them: other nodes may share those."""
    size, backed = sizing(cycle.pod), backing_classes(cycle.cluster, cycle.behaviours)
    return None if backed and not backed.keys().isdisjoint(pod_requests(size, Accounting())) else size


def usages(cycle: Cycle, view: View, resources: Iterable[ResourceSpec], incoming: Accounting) -> list[Usage]:
    cluster, wanted = cycle.cluster, pod_requests(sizing(cycle.pod), incoming)
    found = []
    for spec in resources:
        name, request = spec.name, wanted.get(spec.name, 0)
        if name in STANDARD_RESOURCES or (is_scalar(name) and request):
            measure = _requested(name, cycle.behaviours.accounting, incoming.non_zero)
            existing = np.zeros(len(view), np.int64) if cycle.bare_nodes else view.total(measure)
            room = view.of(allocatable(cluster, name))
            if name not in STANDARD_RESOURCES:
                room, existing = _with_devices(cycle, view, name, room, existing)
            found.append(Usage(spec, room, existing, request))
    return found


@cache
def _requested(resource: str, accounting: Accounting, non_zero: bool) -> Requested:
    return Requested(resource, accounting._replace(non_zero=non_zero and resource in ("cpu", "memory")))


def _with_devices(cycle: Cycle, view: View, resource: str, room: Ints, existing: Ints) -> tuple[Ints, Ints]:
    """Count devices instead, on the nodes where a DeviceClass provides the resource."""
    if (class_name := backing_classes(cycle.cluster, cycle.behaviours).get(resource)) is None:
        return room, existing
    totals, allocated = device_counts(cycle.cluster, cycle.behaviours, class_name)
    return np.where(room > 0, room, view.of(totals)), np.where(room > 0, existing, view.of(allocated))


def describe(of_one_node: Iterable[Usage]) -> str:
    """Describe one node's usage, as in `CPU 1500m of 4 (37%), memory 2Gi of 8Gi (25%)`."""
    parts = []
    for usage in of_one_node:
        requested, room = int(usage.requested[0]), int(usage.allocatable[0])
        if room:
            amounts = f"{format_amount(usage.resource, requested)} of {format_amount(usage.resource, room)}"
            parts.append(f"{resource_title(usage.resource)} {amounts} ({requested * 100 // room}%)")
    return ", ".join(parts)
