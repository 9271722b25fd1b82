"""What the real scheduler leaves to chance: which nodes it looks at, and which of equals it takes."""

from __future__ import annotations

import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from kschedctl.api.node import BETA_REGION, BETA_ZONE, REGION, ZONE
from kschedctl.cluster.arrays import Ints, Mask, ints
from kschedctl.cluster.cluster import Cluster


def _search_order(cluster: Cluster) -> Ints:
    """Order the nodes as the scheduler searches them: one from each zone in turn."""
    zones = defaultdict(list)
    for row, node in enumerate(cluster.nodes.rows):
        labels = node.labels
        zones[labels.get(BETA_REGION, labels.get(REGION)), labels.get(BETA_ZONE, labels.get(ZONE))].append(
            row
        )
    return ints(row for turn in zip_longest(*zones.values()) for row in turn if row is not None)


@dataclass
class NodeSampler:
    """Chooses the feasible nodes that get scored: all of them, unless it is enabled."""

    is_enabled: bool = False
    _start: int = 0
    _next_start: int = 0

    def search(self, cluster: Cluster, feasible: Mask, limit: int) -> Ints:
        """Return the feasible nodes that a search finds, if it may stop after `limit`."""
        self._next_start = self._start
        if not self.is_enabled:
            return feasible.nonzero()[0]
        order = np.roll(cluster.cached_index(_search_order), -self._start)
        hits = np.flatnonzero(feasible[order])
        if len(hits) > limit:
            # The search ends on meeting one node too many, and the next one begins there.
            self._next_start = (self._start + int(hits[limit])) % len(order)
        return np.sort(order[hits[:limit]])

    def skip_search(self) -> None:
        """Note that a pod got its node without a search, so the next one starts at the same place."""
        self._next_start = self._start

    def advance(self) -> None:
        """Start the next search where the last one ended. Call it once a decision has been acted on."""
        self._start = self._next_start


@dataclass
class TieBreaker:
    """Chooses among equals: the first of them, unless it has a seed."""

    seed: int | None = None
    _decisions: int = 0

    def winner_first(self, tied: Ints) -> Ints:
        """Return the same nodes, with the one that is drawn at the front."""
        if not (first := self.draw(len(tied))):
            return tied
        return np.concatenate([tied[first : first + 1], tied[:first], tied[first + 1 :]])

    def draw(self, count: int) -> int:
        """Draw a number below `count`. It stays the same until `advance`, so looking changes nothing."""
        if self.seed is None or count < 2:
            return 0
        return random.Random(f"{self.seed}/{self._decisions}").randrange(count)

    def advance(self) -> None:
        """Move on to the next draw. Call it once a decision has been acted on."""
        self._decisions += 1
