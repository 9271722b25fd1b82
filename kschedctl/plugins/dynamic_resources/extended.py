"""Extended resources that a DeviceClass supplies on the nodes where no device plugin does."""

from __future__ import annotations

import numpy as np

from kschedctl.api.devices import DeviceClass, Option
from kschedctl.api.event import LONG_AGO
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.plugins.dynamic_resources.allocated import AllocatedState

EXTENDED_RESOURCES = "DRAExtendedResource"
_IMPLICIT_PREFIX = "deviceclass.resource.kubernetes.io/"


def backing_classes(cluster: Cluster, behaviours: Behaviours) -> dict[str, str]:
    """Map each extended resource that devices can provide to the name of its DeviceClass."""
    return cluster.cached_index(_by_resource) if EXTENDED_RESOURCES in behaviours.gates else {}


def _by_resource(cluster: Cluster) -> dict[str, str]:
    """Index the classes by resource. Of two for one resource the newer wins, and then the first by name."""
    classes = sorted(cluster.all(DeviceClass), key=lambda each: each.name, reverse=True)
    classes.sort(key=lambda each: each.metadata.creation_timestamp or LONG_AGO)
    named = {each.spec.extended_resource_name: each.name for each in classes}
    named.pop("", None)
    return named | {_IMPLICIT_PREFIX + each.name: each.name for each in classes}


def device_counts(cluster: Cluster, behaviours: Behaviours, class_name: str) -> tuple[Ints, Ints]:
    """Count each node's devices of the class, and how many of them are allocated."""
    state, option = AllocatedState.of(cluster, behaviours), Option(device_class_name=class_name)
    if class_name not in state.cache:
        state.cache[class_name] = np.full((3, len(cluster.nodes)), -1)
    seen, totals, allocated = state.cache[class_name]
    for node in np.flatnonzero(seen != state.revisions).tolist():
        devices = [device for device in state.pools.devices(node) if state.mismatch(device, option) is None]
        totals[node] = len(devices)
        allocated[node] = sum(bool(state.holdings[device.id]) for device in devices)
    seen[:] = state.revisions
    return totals, allocated
