"""The pods that each node would have to lose. All nodes are worked through together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Outranked
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.filtering import run_filters
from kschedctl.framework.interface import Victim
from kschedctl.plugins.default_preemption.lineups import Entries, Lineups


@dataclass(frozen=True)
class Candidates:
    """The nodes where evictions make room, in columns. Each has at least one victim."""

    nodes: Ints
    # For each node, how many victims it has, and how many of them break a disruption budget.
    counts: Ints
    violations: Ints
    # The first node's victims, then the second's, and so on.
    victims: Entries
    # By node and pod, the budgets that its eviction would break.
    budgets: Mapping[int, Mapping[Pod, tuple[str, ...]]]

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def starts(self) -> Ints:
        """Give for each node the index of its first victim."""
        return np.cumsum(self.counts) - self.counts

    def picking(self, indices: Ints) -> Candidates:
        counts = self.counts[indices]
        shifts = np.repeat(self.starts[indices] - (counts.cumsum() - counts), counts)
        victims = self.victims.take(np.arange(len(shifts)) + shifts)
        return Candidates(self.nodes[indices], counts, self.violations[indices], victims, self.budgets)

    def listed(self, cluster: Cluster) -> dict[int, tuple[Victim, ...]]:
        """Return each node's victims as objects."""

        def victim(node: int, entry: np.void) -> Victim:
            pod = cluster.pods[int(entry["row"])]
            return Victim(pod, self.budgets[node][pod] if entry["violates"] else ())

        by_node = zip(self.nodes.tolist(), np.split(self.victims, self.starts[1:]), strict=False)
        return {node: tuple(victim(node, entry) for entry in entries) for node, entries in by_node}


def without_lower_pods(cycle: Cycle, nodes: Mask) -> View:
    """Return a view of those nodes that have pods of lower priority, with all such pods removed."""
    cluster, lower = cycle.cluster, Outranked(cycle.pod.priority)
    is_host = nodes & (cluster.total(lower) > 0)
    if not len(hosts := is_host.nonzero()[0]):
        return View(cluster, hosts)
    # NOWHERE indexes the added False.
    rows = (np.append(is_host, False)[cluster.node_of] & (cluster.pods.weights(lower) != 0)).nonzero()[0]
    return View(cluster, hosts, removed=Placements(rows, (is_host.cumsum() - 1)[cluster.node_of[rows]]))


def select_victims(cycle: Cycle, emptied: View) -> Candidates:
    """Find each node's victims, by putting back each pod that can stay. The pod must fit the view."""
    behaviours, nodes = cycle.behaviours, emptied.nodes
    lineups = Lineups.of(cycle.cluster, cycle.pod.priority, behaviours.victims_charge_one_exhausted_budget)
    lineups.fill_in(emptied)
    view, lengths = emptied, lineups.lengths[nodes]
    is_evicted = np.zeros((len(nodes), lengths.max(initial=0)), np.bool_)
    for turn in range(is_evicted.shape[1]):
        positions = (lengths > turn).nonzero()[0]
        rows = lineups.entries["row"][turn][nodes[positions]]
        tried = view.adding(Placements(rows, positions))
        fits = run_filters(cycle, tried).ok[positions]
        view = tried if fits.all() else view.adding(Placements(rows[fits], positions[fits]))
        is_evicted[positions[~fits], turn] = True

    positions, turns = is_evicted.nonzero()
    victims = lineups.entries.take(turns * len(lineups.lengths) + nodes[positions])
    violations = np.bincount(positions[victims["violates"] != 0], minlength=len(nodes))
    if behaviours.victims_sorted_after_reprieve and violations.any():
        victims = victims.take(np.lexsort((victims["rank"], positions)))
    counts = np.bincount(positions, minlength=len(nodes))
    return Candidates(
        nodes[counts > 0], counts[counts > 0], violations[counts > 0], victims, lineups.violations
    )
