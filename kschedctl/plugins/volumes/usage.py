"""Which pods on a node have volumes, and what they attach between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.api.storage import (
    CSINode,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
    VolumeAttachment,
)
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Ints, Mask, Measure, keep_recent
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.cycle import Cycle
from kschedctl.plugins.volumes.attachments import Attachment, NodeLimits, attachments
from kschedctl.plugins.volumes.claims import Mounts, mounts_of, ownership_fault

_USAGES_KEPT = 2**13


class VolumeCount(Measure[Pod, Mounts | None], frozen=True):
    """At least as many as the pod attaches."""

    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return len(value.claims) + len(value.ephemeral_claims) + len(value.disks) if value else 0


class HasEphemeral(Measure[Pod, Mounts | None], frozen=True):
    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return int(bool(value and value.ephemeral_claims))


def mounting_pods(view: View, wanted: Mask) -> dict[int, tuple[Pod, ...]]:
    """The pods with volumes at each of the wanted positions."""
    if not wanted.any():
        return {}
    cluster = view.cluster
    mounting = cluster.pods.weights(VolumeCount()) > 0
    is_wanted = np.bincount(view.nodes[wanted], minlength=len(cluster.nodes)) > 0
    standing = np.flatnonzero(mounting & np.append(is_wanted, False)[cluster.node_of])
    by_node = _grouped(standing, cluster.node_of[standing])

    def by_position(moved: Placements) -> defaultdict[int, list[int]]:
        relevant = mounting[moved.pods] & wanted[moved.positions]
        return _grouped(moved.pods[relevant], moved.positions[relevant])

    removed, added = by_position(view.removed), by_position(view.added)
    found = {}
    for position, node in zip(np.flatnonzero(wanted).tolist(), view.nodes[wanted].tolist(), strict=True):
        rows = by_node[node]
        if position in removed or position in added:
            rows = list(Counter(rows + added[position]) - Counter(removed[position]))
        found[position] = tuple(map(cluster.pods.__getitem__, rows))
    return found


def _grouped(rows: Ints, keys: Ints) -> defaultdict[int, list[int]]:
    groups = defaultdict(list)
    for row, key in zip(rows.tolist(), keys.tolist(), strict=True):
        groups[key].append(row)
    return groups


def ownership_faults(cluster: Cluster, pods: tuple[Pod, ...]) -> Iterator[str]:
    """An ephemeral claim that its pod does not own stops the count, even if that pod is a bystander."""
    for pod in pods:
        for name in mounts.ephemeral_claims if (mounts := mounts_of(pod)) else ():
            claim = cluster.get(PersistentVolumeClaim, name, pod.namespace)
            if claim is not None and (fault := ownership_fault(claim, pod.key, pod.metadata.uid)):
                yield fault


class Usage(NamedTuple):
    in_use: set[Attachment]
    # By driver: how many the pods attach, how many only a VolumeAttachment names, and each pod's share.
    used: Counter[str]
    unused: Counter[str]
    users: defaultdict[str, Counter[Pod]]
    ownership_fault: str | None


class Usages:
    """A full node is asked about for every newcomer with a volume, and its own pods seldom change."""

    def __init__(self, cycle: Cycle) -> None:
        self._cycle = cycle
        self._known = cycle.cluster.derived(_usages_so_far)[cycle.behaviours]

    def of(self, row: int, node: NodeLimits, pods: tuple[Pod, ...]) -> Usage:
        usage = self._known.pop((row, pods), None) or self._counted(node, pods)
        keep_recent(self._known, (row, pods), usage, _USAGES_KEPT)
        return usage

    def _counted(self, node: NodeLimits, pods: tuple[Pod, ...]) -> Usage:
        cycle, in_use, users = self._cycle, set(), defaultdict[str, Counter[Pod]](Counter)
        for pod in pods:
            for each in attachments(cycle, mounts, node.csi_node) if (mounts := mounts_of(pod)) else ():
                in_use.add(each)
                users[each.driver][pod] += 1
        unused = node.attached - in_use if cycle.behaviours.attach_limits_count_attachments else ()
        used, left = (Counter(each.driver for each in group) for group in (in_use, unused))
        return Usage(in_use, used, left, users, next(ownership_faults(cycle.cluster, pods), None))


def _usages_so_far(cluster: Cluster) -> defaultdict[Behaviours, dict[tuple[int, tuple[Pod, ...]], Usage]]:
    cluster.depend_on(CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass, VolumeAttachment)
    return defaultdict(dict)
