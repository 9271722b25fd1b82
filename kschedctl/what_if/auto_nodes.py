"""The search for the fewest new nodes that are enough."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from kschedctl.api.node import Node
from kschedctl.cluster.cluster import Cluster
from kschedctl.options import MOST_NEW_NODES
from kschedctl.what_if.new_nodes import NodeSource, zone_of

_MANY_NODES = 32


class AutoNodes(NamedTuple):
    """The nodes of `--add-node LIKE=auto` in one run."""

    source: NodeSource
    nodes: list[Node]

    def has_idle(self, cluster: Cluster) -> bool:
        return len(set(map(zone_of, idle_among(cluster, self.nodes)))) == len(self.source.templates)

    def report(self, is_enough: bool) -> AddedNodes:
        zones = Counter(filter(None, map(zone_of, self.nodes)))
        return AddedNodes(
            self.source.templates[0].node.name, len(self.nodes), is_enough, dict(sorted(zones.items()))
        )


class AddedNodes(NamedTuple):
    like: str
    nodes: int
    is_enough: bool
    zones: dict[str, int]


class Trial(NamedTuple):
    """How a question fares with some number of new nodes."""

    left_out: int
    # One of each kind has no pods, so more of them would not help.
    has_idle_nodes: bool


def idle_among(cluster: Cluster, nodes: Iterable[Node]) -> list[Node]:
    used = set(cluster.node_of[~cluster.pods.where(lambda pod: pod.is_daemon_or_static)].tolist())
    return [node for node in nodes if (row := cluster.node_row(node.name)) is not None and row not in used]


def fewest_nodes(trial: Callable[[int], Trial]) -> tuple[int, bool]:
    """Return the fewest nodes that leave as few pods out as any number would, and whether that is none."""
    trial, counts, estimate = cache(trial), [0], 0
    while trial(last := counts[-1]).left_out and not trial(last).has_idle_nodes and last < MOST_NEW_NODES:
        # Each trial is a whole run. So where many nodes are needed, go by the pods that the last ones took.
        before = counts[-2] if last else 0
        gain = trial(before).left_out - trial(last).left_out
        estimate = last + math.ceil((last - before) * trial(last).left_out / gain) if gain > 0 else 0
        counts.append(min(estimate if estimate >= _MANY_NODES else 2 * last or 1, MOST_NEW_NODES))
    high = min(counts, key=lambda count: trial(count).left_out)
    low, least = counts[max(counts.index(high) - 1, 0)], trial(high).left_out
    while high - low > 1:
        middle = high - 1 if high == estimate >= _MANY_NODES else (low + high) // 2
        low, high = (low, middle) if trial(middle).left_out <= least else (middle, high)
    return high, least == 0
