"""The order in which preemption tries to spare each node's pods. Pods of one priority share it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kschedctl.api.pod import Pod
from kschedctl.api.policy import PodDisruptionBudget
from kschedctl.cluster.arrays import grouped
from kschedctl.cluster.cluster import Cluster, Revision
from kschedctl.cluster.following import Follower
from kschedctl.cluster.measures import Selected
from kschedctl.cluster.sums import PodDelta
from kschedctl.cluster.view import View
from kschedctl.plugins.default_preemption.budgets import Budgets

# What the choice of victims and of a node reads of a pod. `rank` is its place on its node by importance.
ENTRY = np.dtype(
    [
        ("row", np.int64),
        ("priority", np.int64),
        ("started", np.float64),
        ("rank", np.int32),
        ("violates", np.int32),
    ]
)
Entries = NDArray[np.void]


def start_time(pod: Pod) -> float:
    """Return when the pod started. One that has not started counts as starting now."""
    return pod.status.start_time.timestamp() if pod.status.start_time else math.inf


def importance(pod: Pod) -> tuple[int, float, str, str]:
    """Return a sort key that puts the most important pod first."""
    return -pod.priority, start_time(pod), pod.metadata.namespace, pod.metadata.name


def entry_of(cluster: Cluster, pod: Pod, rank: int, violates: bool) -> tuple[Any, ...]:
    return cluster.pod_row(pod), pod.priority, start_time(pod), rank, violates


class Lineups(Follower):
    """For each node, its pods below a priority: first those that a budget protects, then by importance."""

    def __init__(self, cluster: Cluster, priority: int, stop_at_first: bool) -> None:
        """Start with no node lined up. `priority` only keeps the lineups of different priorities apart."""
        super().__init__(cluster)
        self._stop_at_first = stop_at_first
        self._budgets = Budgets(cluster, stop_at_first=stop_at_first)
        self._is_known = np.zeros(len(cluster.nodes), np.bool_)
        self.lengths = np.zeros(len(cluster.nodes), np.int64)
        # By turn and node.
        self.entries = np.zeros((0, len(cluster.nodes)), ENTRY)
        # By node and pod, the budgets that its eviction would break.
        self.violations: dict[int, dict[Pod, tuple[str, ...]]] = {}

    def follow(self, moves: Sequence[PodDelta], revisions: Sequence[Revision]) -> None:
        self._is_known[[node for _, node, _ in moves if node < len(self._is_known)]] = False
        for kind, *versions in revisions:
            for budget in filter(None, versions) if kind is PodDisruptionBudget else ():
                covered = Selected(budget.spec.selector, frozenset([budget.namespace]))
                self._is_known &= self.cluster.total(covered) == 0
                self._budgets = Budgets(self.cluster, stop_at_first=self._stop_at_first)

    def fill_in(self, emptied: View) -> None:
        """Line up the pods that the view has removed, on those of its nodes that have changed."""
        hosts = emptied.nodes[emptied.removed.positions]
        is_new = ~self._is_known[hosts]
        for node, rows in grouped(emptied.removed.pods[is_new], hosts[is_new]).items():
            self._line_up(node, sorted(map(self.cluster.pods.__getitem__, rows), key=importance))

    def _line_up(self, node: int, pods: list[Pod]) -> None:
        violations = self.violations[node] = self._budgets.violated_by(pods)
        ranked = sorted(enumerate(pods), key=lambda each: each[1] not in violations)
        if (lacking := len(pods) - len(self.entries)) > 0:
            self.entries = np.concatenate([self.entries, np.zeros((lacking + 4, len(self.lengths)), ENTRY)])
        self.entries[: len(pods), node] = [
            entry_of(self.cluster, pod, rank, pod in violations) for rank, pod in ranked
        ]
        self.lengths[node], self._is_known[node] = len(pods), True
