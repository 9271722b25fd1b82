"""Nodes as a filter sees them: each as it is, or as if some pods had left or joined it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Ints, Measure, ints


@dataclass(frozen=True)
class Placements:
    """Pod `pods[i]` at position `positions[i]` of a view."""

    pods: Ints = field(default_factory=lambda: ints(()))
    positions: Ints = field(default_factory=lambda: ints(()))

    def __len__(self) -> int:
        return len(self.pods)

    def __add__(self, other: Placements) -> Placements:
        return Placements(np.append(self.pods, other.pods), np.append(self.positions, other.positions))


@dataclass(frozen=True)
class View:
    """Each position is a what-if of its own: a pod removed from one node is not missed by the others.

    That is how preemption asks about a thousand nodes at once.
    """

    cluster: Cluster
    nodes: Ints
    removed: Placements = Placements()
    added: Placements = Placements()

    @classmethod
    def of_all(cls, cluster: Cluster) -> View:
        return cls(cluster, np.arange(len(cluster.nodes)))

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def is_plain(self) -> bool:
        """Whether it is just the cluster's nodes, as they are."""
        return len(self.nodes) == len(self.cluster.nodes) and not self.removed and not self.added

    def adding(self, pods: Placements) -> View:
        return replace(self, added=self.added + pods)

    def sum(self, measure: Measure[Pod, Any], over: Placements) -> Ints:
        sums = np.zeros(len(self), np.int64)
        if len(over):
            np.add.at(sums, over.positions, self.cluster.pods.weights(measure, over.pods))
        return sums

    def change(self, measure: Measure[Pod, Any]) -> Ints:
        if not self.removed:
            return self.sum(measure, self.added)
        return self.sum(measure, self.added) - self.sum(measure, self.removed)

    def total(self, measure: Measure[Pod, Any]) -> Ints:
        standing = self.cluster.total(measure, self.nodes)
        return standing + self.change(measure) if self.added or self.removed else standing
