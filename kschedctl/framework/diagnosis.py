"""Where a pod is meant to go, the distinct things that stop it, and the groups of nodes that fail alike."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kschedctl.api.taints import meaning_of
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.nodes import name_column, taint_column
from kschedctl.framework.failure import Barrier, Failure, Floats, Pointer
from kschedctl.framework.filtering import collect_failures
from kschedctl.framework.schedule_one import Attempt

# Nodes that are merely unavailable lead if they are this share of those meant for the pod.
_TELLING_SHARE = 1 / 3


@dataclass(eq=False)
class Cause:
    """One problem, however many plugins trip on it. The first to report it speaks for all."""

    failure: Failure
    where: Mask
    by_plugin: dict[str, Mask]

    @property
    def plugin(self) -> str:
        return next(iter(self.by_plugin))

    @cached_property
    def gaps(self) -> Floats:
        return self.failure.gaps()

    def describe(self, nodes: Ints) -> str:
        own = nodes[self.failure.where[nodes]]
        if not len(own):
            return self.failure.problem()
        return self.failure.describe(self.nearest_first(own))

    def nearest_first(self, nodes: Ints) -> Ints:
        return nodes[np.argsort(self.gaps[nodes], kind="stable")]


@dataclass(frozen=True)
class Group:
    causes: list[Cause]
    # Nearest miss first.
    nodes: Ints
    is_meant: bool

    @property
    def barrier(self) -> Barrier | None:
        """Return the gravest kind of barrier on these nodes, or None if nothing about them is in the way."""
        return max((cause.failure.barrier for cause in self.causes), default=None)


class Diagnosis:
    def __init__(self, attempt: Attempt, avoid: Collection[str] = ()) -> None:
        """Sort out why an attempt failed. The nodes in `avoid`, being drained, are not meant for the pod."""
        found: dict[str, Cause] = {}
        for plugin, failure in collect_failures(attempt.cycle, attempt.filtering):
            cause = found.setdefault(failure.problem(), Cause(failure, failure.where, {}))
            cause.where = cause.where | failure.where
            cause.by_plugin[plugin] = cause.by_plugin.get(plugin, False) | failure.where
        self._cycle, self._size = attempt.cycle, len(attempt.cycle.cluster.nodes)
        self.causes = sorted(found.values(), key=_gravity)
        self.of_pod = [cause for cause in self.causes if cause.failure.barrier is Barrier.POD]
        self._of_nodes = [cause for cause in self.causes if cause not in self.of_pod]
        self.avoided = name_column(attempt.cycle.cluster).among(avoid)
        self.meant = ~self.avoided if not self.avoided.all() else self.avoided
        # The rules that narrowed `meant`, each with the nodes that it took out.
        self.narrowing: dict[Cause, Mask] = {}
        excluding = [cause for cause in self._of_nodes if cause.failure.barrier is Barrier.EXCLUDED]
        for cause in excluding:
            if cause.failure.pointer < Pointer.OTHER:
                self._narrow([cause])
        self._narrow([cause for cause in excluding if cause.failure.pointer is Pointer.OTHER])

    def _narrow(self, causes: list[Cause]) -> None:
        """Take out the nodes that these causes rule out, unless none would be left."""
        left, taken = self.meant, {}
        for cause in causes:
            if (ruled_out := left & cause.where & ~cause.failure.slips).any():
                taken[cause], left = ruled_out, left & ~ruled_out
        if left.any():
            self.narrowing, self.meant = self.narrowing | taken, left

    @property
    def is_chosen(self) -> bool:
        """Tell whether the pod picks its nodes by a selector, a volume, a scarce resource or affinity."""
        return any(cause.failure.pointer < Pointer.PLATFORM for cause in self.narrowing)

    def at(self, node: int) -> list[Cause]:
        return [cause for cause in self.causes if cause.where[node]]

    @cached_property
    def exact_groups(self) -> list[Group]:
        """Group the nodes that have just the same causes, those to look at first in front."""
        return self._grouped([cause.where for cause in self._of_nodes])

    @cached_property
    def groups(self) -> list[Group]:
        """Group the nodes for reading: one reason is enough for a node that was never an option."""
        masks = [(each.where & self.meant) | self.narrowing.get(each, False) for each in self._of_nodes]
        return self._grouped(masks)

    def _grouped(self, masks: Sequence[Mask]) -> list[Group]:
        distance = np.zeros(self._size)
        for cause in self._of_nodes:
            distance += cause.where * (1 + cause.gaps)
        label = 2 * self.meant.astype(np.int64) + self._preferred
        for mask in masks:
            label = 2 * label + mask
            label = (np.bincount(label) > 0).cumsum()[label]  # numbered anew, so that it cannot overflow
        order = np.lexsort((distance, label))
        groups = [
            Group(
                [cause for cause, mask in zip(self._of_nodes, masks, strict=True) if mask[nodes[0]]],
                nodes,
                bool(self.meant[nodes[0]]),
            )
            for nodes in np.split(order, np.flatnonzero(np.diff(label[order])) + 1)
            if len(nodes)
        ]
        return sorted(
            groups, key=lambda group: (*self._standing(group), distance[group.nodes[0]], group.nodes[0])
        )

    def _standing(self, group: Group) -> tuple[bool, bool, int]:
        """Rank a group by how much it tells: what broke or slipped comes before a node that is just full."""
        node = group.nodes[0]
        barrier = max((c.failure.barrier for c in group.causes if not c.failure.slips[node]), default=0)
        is_telling = len(group.nodes) >= _TELLING_SHARE * self.meant.sum() or any(
            cause.failure.pointer is Pointer.VOLUME for cause in self.narrowing
        )
        if is_telling and all(cause.failure.barrier is Barrier.UNAVAILABLE for cause in group.causes):
            barrier = 0
        return not group.is_meant, not self._preferred[node], barrier

    @cached_property
    def _preferred(self) -> Mask:
        """Mark the nodes meant for the pod that have a dedicated taint which it names in a toleration."""
        keys = {each.key for each in self._cycle.pod.spec.tolerations}
        named = taint_column(self._cycle.cluster).where(
            lambda taints: any(taint.key in keys and meaning_of(taint) is None for taint in taints)
        )
        return named & self.meant


def _gravity(cause: Cause) -> tuple[int, Pointer]:
    return -cause.failure.barrier, cause.failure.pointer
