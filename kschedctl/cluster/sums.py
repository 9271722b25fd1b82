"""A measure summed over the pods of each node, or of each group of nodes, as pods come and go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, all_rows
from kschedctl.cluster.pods import PodTable
from kschedctl.cluster.table import Measure

# Past this many moves, summing afresh is quicker than catching up.
_LONGEST_REPLAY = 1024
# A pod's shape, a node, and whether the pod has come to it (+1) or left it (-1).
PodDelta = tuple[int, int, int]


class RunningSum:
    def __init__(self, measure: Measure[Pod, Any], groups: int, group_of: Ints | None = None) -> None:
        """Prepare to sum by node, or by `group_of`: each node's group, or -1 if its pods do not count."""
        self.measure = measure
        self._group_of = all_rows(groups) if group_of is None else group_of
        self._sums = np.zeros(groups + 1, np.int64)  # the spare cell is where -1 points
        self._seen = -1
        self._weights: dict[int, int] = {}

    @property
    def is_new(self) -> bool:
        return self._seen < 0

    def cover(self, nodes: int) -> None:
        """Make room in a sum by node for those that have been added."""
        if nodes > len(self._group_of):
            self._group_of, self._sums = all_rows(nodes), np.pad(self._sums, (0, nodes + 1 - len(self._sums)))

    def start_from(self, per_node: Ints, moves: int) -> None:
        """Take the sums from those of the nodes after so many moves."""
        nodes, self._sums[:] = per_node.nonzero()[0], 0
        np.add.at(self._sums, self._group_of[nodes], per_node[nodes])
        self._seen = moves

    def caught_up(self, pods: PodTable, node_of: Ints, moves: Sequence[PodDelta]) -> Ints:
        """Bring the sums up to date and return them. No node may have changed its group."""
        if self._seen < 0 or len(moves) - self._seen > _LONGEST_REPLAY:
            rows, weights = pods.covering(self.measure)
            per_node = np.zeros(len(self._group_of) + 1, np.int64)  # the last is for pods without a node
            np.add.at(per_node, node_of[rows], weights)
            self.start_from(per_node[:-1], len(moves))
        elif self._seen < len(moves):
            for shape, node, sign in moves[self._seen :]:
                if (weight := self._weights.get(shape)) is None:
                    weight = self._weights[shape] = self.measure.weigh(self.measure.trait(pods.shapes[shape]))
                # A later node has come and gone, and its pods with it.
                if weight and node < len(self._group_of):
                    self._sums[self._group_of.item(node)] += sign * weight
        self._seen = len(moves)
        return self._sums[:-1]
