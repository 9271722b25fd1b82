"""Which devices each node can reach, by pool."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kschedctl.api.cel import Traits, evaluate
from kschedctl.api.devices import Device, DeviceClass, DeviceId, DeviceTaintRule, Reach, ResourceSlice
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import matching

PARTITIONS = "DRAPartitionableDevices"
# A driver, and its name for the pool.
PoolId = tuple[str, str]
# The name of a counter set, and that of a counter in it.
CounterId = tuple[str, str]


class PoolDevice(NamedTuple):
    id: DeviceId
    spec: Device
    traits: Traits
    reach: Reach

    @property
    def counters(self) -> dict[CounterId, int]:
        return {
            (used.counter_set, name): amount.value
            for used in self.spec.consumes_counters
            for name, amount in used.counters.items()
        }


class Pool(NamedTuple):
    """A resource pool, as one node sees it."""

    id: PoolId
    devices: list[PoolDevice]
    # With the devices of other nodes, which draw on the same counters.
    all_devices: list[PoolDevice]
    counters: dict[CounterId, int]
    is_complete: bool
    # Why it is invalid, if it is.
    error: str

    def __str__(self) -> str:
        return "/".join(self.id)


class DevicePools:
    def __init__(self, cluster: Cluster, gates: frozenset[str], *, is_revised: bool) -> None:
        self._cluster, self._has_partitions = cluster, PARTITIONS in gates
        # Whether this is the allocator of 1.36, which fixed several bugs of the one before.
        self.is_revised = is_revised
        self._rules = sorted(cluster.all(DeviceTaintRule), key=lambda rule: rule.name)
        self.by_node: dict[int, list[Pool]] = defaultdict(list)
        self.nodes_of: dict[PoolId, list[int]] = defaultdict(list)
        slices: dict[PoolId, list[ResourceSlice]] = defaultdict(list)
        for each in sorted(cluster.all(ResourceSlice), key=lambda each: each.name):
            if self._has_partitions or not each.spec.per_device_node_selection:
                slices[each.spec.driver, each.spec.pool.name].append(each)
        for pool_id in sorted(slices):
            for node, pool in self._as_seen_by_nodes(pool_id, slices[pool_id]):
                self.by_node[node].append(pool)
                self.nodes_of[pool_id].append(node)
        for pools in self.by_node.values():  # devices that are ready at once are tried first
            pools.sort(key=lambda pool: any(device.spec.binding_conditions for device in pool.devices))

    def devices(self, node: int) -> Iterator[PoolDevice]:
        return (device for pool in self.by_node[node] for device in pool.devices)

    def is_skipped(self, pool: Pool) -> bool:
        """Tell whether the allocator ignores the pool. Before 1.36 it uses an incomplete one as it is."""
        return self.is_revised and (bool(pool.error) or not pool.is_complete)

    def _as_seen_by_nodes(self, pool_id: PoolId, slices: list[ResourceSlice]) -> Iterator[tuple[int, Pool]]:
        newest = max(each.spec.pool.generation for each in slices)
        slices = [each for each in slices if each.spec.pool.generation == newest]
        all_devices: list[PoolDevice] = []
        seen: dict[int, list[PoolDevice]] = {}
        sources: dict[int, set[str]] = defaultdict(set)
        for each in slices:
            spec, per_device = each.spec, each.spec.per_device_node_selection
            devices = [
                self._tainted(
                    PoolDevice(key, device, Traits.of(spec.driver, device), device if per_device else spec)
                )
                for key, device in each.devices()
            ]
            all_devices += devices
            groups = [(device.reach, [device]) for device in devices] if per_device else [(spec, devices)]
            for reach, group in groups:
                for node in self._reached_by(reach):
                    seen.setdefault(node, []).extend(group)
                    sources[node].add(each.name)
        counters: dict[CounterId, int] = {
            (counter_set.name, name): amount.value
            for each in slices
            for counter_set in each.spec.shared_counters
            for name, amount in counter_set.counters.items()
        }
        for node, devices in seen.items():
            present = len(slices if self.is_revised else sources[node])
            is_complete = present == slices[0].spec.pool.resource_slice_count
            error = next(self._validate(devices, counters), "")
            yield node, Pool(pool_id, devices, all_devices, counters, is_complete, error)

    def _tainted(self, device: PoolDevice) -> PoolDevice:
        """Add the taints of the DeviceTaintRules that select the device, as if its slice had them."""
        taints = tuple(rule.spec.taint for rule in self._rules if self._selects(rule, device))
        return (
            device._replace(spec=replace(device.spec, taints=device.spec.taints + taints))
            if taints
            else device
        )

    def _selects(self, rule: DeviceTaintRule, device: PoolDevice) -> bool:
        if (wanted := rule.spec.device_selector) is None or not wanted.names(device.id):
            return False
        selectors = wanted.selectors
        if wanted.device_class_name is not None:
            if (device_class := self._cluster.get(DeviceClass, wanted.device_class_name)) is None:
                return False
            selectors += device_class.spec.selectors
        return all(evaluate(each.cel.expression, device.traits) is True for each in selectors)

    def _reached_by(self, reach: Reach) -> Iterable[int]:
        if reach.node_name:
            return [] if (row := self._cluster.node_row(reach.node_name)) is None else [row]
        if not reach.all_nodes and reach.node_selector is None:
            return []
        return map(int, np.flatnonzero(matching(self._cluster, reach.node_selector)))

    def _validate(self, devices: list[PoolDevice], counters: Iterable[CounterId]) -> Iterator[str]:
        names = Counter(device.id.device for device in devices)
        yield from (f"duplicate device name {name}" for name, count in names.items() if count > 1)
        for device in devices if self._has_partitions else ():
            for counter_set, name in sorted(device.counters.keys() - set(counters)):
                yield f"counter {name} not found in counter set {counter_set}"
