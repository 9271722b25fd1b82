"""Nodes as a filter sees them: each as it is, or as if some pods had left or joined it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import ArrayT, Ints, Mask, all_rows, ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Measure


class Placements(Struct, frozen=True):
    """Pod `pods[i]` at position `positions[i]` of a view."""

    pods: Ints
    positions: Ints

    def __len__(self) -> int:
        return len(self.pods)

    def __add__(self, other: Placements) -> Placements:
        return Placements(np.append(self.pods, other.pods), np.append(self.positions, other.positions))


_NO_PODS = Placements(ints(()), ints(()))


class View(Struct, frozen=True):
    """Some nodes, each with pods taken away or added. A change at one position is not seen at the others.

    That is how preemption asks about a thousand nodes at once.
    """

    cluster: Cluster
    nodes: Ints
    removed: Placements = _NO_PODS
    added: Placements = _NO_PODS
    # Whether it is just the cluster's nodes, as they are.
    is_plain: bool = False
    # What `change` has worked out. Preemption puts pods back a few at a time, and sums only those.
    _changes: dict[Measure[Pod, Any], Ints] = {}

    @classmethod
    def of_all(cls, cluster: Cluster) -> View:
        return cls(cluster, all_rows(len(cluster.nodes.rows)), is_plain=True)

    @classmethod
    def of_one(cls, cluster: Cluster, node: int) -> View:
        return cls(cluster, ints([node]))

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def has_moves(self) -> bool:
        return len(self.added.pods) + len(self.removed.pods) > 0

    def adding(self, pods: Placements) -> View:
        changes = {measure: known + self.sum(measure, pods) for measure, known in self._changes.items()}
        return View(self.cluster, self.nodes, self.removed, self.added + pods, False, changes)

    def of(self, per_node: ArrayT) -> ArrayT:
        """Pick for each position the entry of its node."""
        return per_node if self.is_plain else per_node[self.nodes]

    def only(self, positions: Iterable[int]) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        mask[list(positions)] = True
        return mask

    def sum(self, measure: Measure[Pod, Any], over: Placements) -> Ints:
        sums = np.zeros(len(self), np.int64)
        if len(over):
            np.add.at(sums, over.positions, self.cluster.pods.weights(measure, over.pods))
        return sums

    def change(self, measure: Measure[Pod, Any]) -> Ints:
        if not self.removed:
            return self.sum(measure, self.added)
        if measure not in self._changes:
            self._changes[measure] = self.sum(measure, self.added) - self.sum(measure, self.removed)
        return self._changes[measure]

    def total(self, measure: Measure[Pod, Any]) -> Ints:
        if self.is_plain:
            return self.cluster.total(measure)
        standing = self.cluster.total(measure, self.nodes)
        return standing + self.change(measure) if self.has_moves else standing
