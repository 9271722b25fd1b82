"""Which pods on a node have volumes, and what they attach between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kschedctl.api.pod import Pod
from kschedctl.api.storage import (
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.arrays import Ints, Mask, grouped
from kschedctl.cluster.cluster import Cluster, Revision
from kschedctl.cluster.following import Follower
from kschedctl.cluster.sums import PodDelta
from kschedctl.cluster.table import Measure, keep_recent
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.cycle import Cycle
from kschedctl.plugins.volumes.attachments import (
    KINDS_WITH_LIMITS,
    Attachment,
    NodeLimits,
    attachments,
    migrated_plugins,
    node_limits,
)
from kschedctl.plugins.volumes.claims import Mounts, mounts_of, ownership_error

_USAGES_KEPT = 2**13
_UNKNOWN = -1


class VolumeCount(Measure[Pod, Mounts | None], frozen=True):
    """A measure of a pod's volumes, which is at least as many as it attaches."""

    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return len(value.claims) + len(value.ephemeral_claims) + len(value.disks) if value else 0


class HasEphemeral(Measure[Pod, Mounts | None], frozen=True):
    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return int(bool(value and value.ephemeral_claims))


def mounting_pods(view: View, wanted: Mask) -> dict[int, tuple[Pod, ...]]:
    """Return the pods with volumes at each of the wanted positions."""
    if not wanted.any():
        return {}
    cluster = view.cluster
    mounting = cluster.pods.weights(VolumeCount()) > 0
    is_wanted = np.bincount(view.nodes[wanted], minlength=len(cluster.nodes)) > 0
    present = np.flatnonzero(mounting & np.append(is_wanted, False)[cluster.node_of])
    by_node = grouped(present, cluster.node_of[present])

    def by_position(moved: Placements) -> defaultdict[int, list[int]]:
        relevant = mounting[moved.pods] & wanted[moved.positions]
        return grouped(moved.pods[relevant], moved.positions[relevant])

    removed, added = by_position(view.removed), by_position(view.added)
    found = {}
    for position, node in zip(np.flatnonzero(wanted).tolist(), view.nodes[wanted].tolist(), strict=True):
        rows = by_node[node]
        if position in removed or position in added:
            rows = list(Counter(rows + added[position]) - Counter(removed[position]))
        found[position] = tuple(map(cluster.pods.__getitem__, rows))
    return found


def ownership_errors(cluster: Cluster, pods: tuple[Pod, ...]) -> Iterator[str]:
    """Report each ephemeral claim that its pod does not own. Even a bystander's stops the count."""
    for pod in pods:
        for name in mounts.ephemeral_claims if (mounts := mounts_of(pod)) else ():
            claim = cluster.get(PersistentVolumeClaim, name, pod.namespace)
            if claim is not None and (message := ownership_error(claim, pod)):
                yield message


class Load(NamedTuple):
    attached: int
    new: int
    limit: int
    # The pods that attach volumes of the driver, with how many.
    users: Counter[Pod]
    unused: int


class Usage:
    """The volumes that some pods attach to a node."""

    def __init__(self, cycle: Cycle, node: NodeLimits, pods: tuple[Pod, ...]) -> None:
        self.node, self.ownership_error = node, next(ownership_errors(cycle.cluster, pods), None)
        self.in_use: set[Attachment] = set()
        self._users = defaultdict[str, Counter[Pod]](Counter)
        # The keys of the claims and volumes that it depends on, whether they exist or not.
        self.read = {volume for _, volume in node.recorded}
        for pod in pods:
            if (mounts := mounts_of(pod)) is not None:
                self.read.update(
                    f"{pod.namespace}/{name}" for name in mounts.claims + mounts.ephemeral_claims
                )
                self.read.update(claim.spec.volume_name for claim in mounts.existing_claims(cycle.cluster))
                for each in attachments(cycle, mounts, node.csi_node):
                    self.in_use.add(each)
                    self._users[each.driver][pod] += 1
        recorded = node.attached(cycle.cluster) if cycle.behaviours.attach_limits_count_attachments else set()
        # By driver, the attachments of pods, and those that only a VolumeAttachment names.
        self._used = Counter(each.driver for each in self.in_use)
        self._unused = Counter(each.driver for each in recorded - self.in_use)

    @cached_property
    def summary(self) -> Hashable:
        """Return all that decides for a pod none of whose volumes is attached here."""
        counts = frozenset((self._used + self._unused).items())
        return (
            counts,
            frozenset(self.node.limits.items()),
            migrated_plugins(self.node.csi_node),
            self.ownership_error,
        )

    def overloads(self, own: set[Attachment]) -> dict[str, Load]:
        """Return the load of each driver whose limit a pod with these attachments would pass."""
        loads = {}
        for driver, new in sorted(Counter(each.driver for each in own - self.in_use).items()):
            attached, limit = self._used[driver] + self._unused[driver], self.node.of(driver)
            if limit is not None and attached + new > limit:
                loads[driver] = Load(attached, new, limit, self._users[driver], self._unused[driver])
        return loads


class Usages(NamedTuple):
    """The usage at some positions of a view."""

    # By position.
    at: NDArray[np.object_]
    # Sets of positions where the pod meets the same limits and counts, in the order of their first ones.
    alike: list[Ints]


class UsageCache(Follower):
    """A cache of each node's Usage. Each pod with a volume checks the full nodes, which seldom change."""

    of_nodes = False

    def __init__(self, cluster: Cluster, behaviours: Behaviours) -> None:
        super().__init__(cluster)
        self._behaviours = behaviours
        self._forget_all()

    def _forget_all(self) -> None:
        self._forget_rows()
        self._summaries: dict[Hashable, int] = {}
        # By a node's limits and pods, for the what-ifs of preemption and of fixes as well.
        self._known: dict[tuple[NodeLimits, tuple[Pod, ...]], Usage] = {}
        # The nodes where each attachment has been seen, and the keys of the claims and volumes read.
        self._seen_on: dict[Attachment, set[str]] = defaultdict(set)
        self._read: set[str] = set()

    def _forget_rows(self) -> None:
        self._by_node = np.full(len(self.cluster.nodes), None, np.object_)
        # For each node, the code of its usage's `summary`.
        self._summary_of = np.full(len(self.cluster.nodes), _UNKNOWN)

    def follow(self, moves: Sequence[PodDelta], revisions: Sequence[Revision]) -> None:
        storage = (each for each in revisions if each.kind in (PersistentVolume, PersistentVolumeClaim))
        kinds = {each.kind for each in revisions}
        if StorageClass in kinds or any((before or after).key in self._read for _, before, after in storage):
            self._forget_all()
        elif not kinds.isdisjoint(KINDS_WITH_LIMITS):
            self._forget_rows()
        for shape, node, _ in moves if self._known else ():
            is_known = node < len(self._summary_of) and self._summary_of.item(node) != _UNKNOWN
            if is_known and mounts_of(self.cluster.pods.shapes[shape]):
                self._summary_of[node] = _UNKNOWN

    def at(self, cycle: Cycle, view: View, wanted: Mask, own: Iterable[Attachment]) -> Usages:
        """Return the usages that a pod with these attachments meets. The wanted nodes must have limits."""
        is_what_if = np.zeros(len(view), np.bool_)
        is_what_if[view.added.positions] = is_what_if[view.removed.positions] = True
        unknown = wanted & (is_what_if | (view.of(self._summary_of) == _UNKNOWN))
        usages, summaries = self._by_node[view.nodes], self._summary_of[view.nodes]
        limits = node_limits(self.cluster, self._behaviours).by_name
        for position, pods in mounting_pods(view, unknown).items():
            name = self.cluster.nodes[row := view.nodes.item(position)].name
            usage = usages[position] = self._usage(cycle, name, limits[name], pods)
            summaries[position] = self._summaries.setdefault(usage.summary, len(self._summaries))
            if not is_what_if[position]:
                self._by_node[row], self._summary_of[row] = usage, summaries[position]
        # Where a volume of the pod may be attached already, the summary does not tell enough.
        for name in {name for each in own for name in self._seen_on.get(each, ())}:
            positions = np.flatnonzero(view.nodes == self.cluster.node_row(name))
            summaries[positions] = len(self._summaries) + positions
        positions = wanted.nonzero()[0]
        positions = positions[summaries[positions].argsort(kind="stable")]
        alike = np.split(positions, np.flatnonzero(np.diff(summaries[positions])) + 1)
        return Usages(usages, sorted(filter(len, alike), key=lambda each: each[0]))

    def _usage(self, cycle: Cycle, name: str, limits: NodeLimits, pods: tuple[Pod, ...]) -> Usage:
        if (usage := self._known.pop((limits, pods), None)) is None:
            usage = Usage(cycle, limits, pods)
            self._read.update(usage.read)
            for attachment in usage.in_use:
                self._seen_on[attachment].add(name)
        keep_recent(self._known, (limits, pods), usage, _USAGES_KEPT)
        return usage
