"""Carrying work over from one replica to the next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Ints, ints
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.interface import FilterPlugin, Plugin, Reads, ScorePlugin, ViewScorePlugin
from kschedctl.framework.status import SUCCESS, Status, Verdicts

if TYPE_CHECKING:
    from kschedctl.framework.cycle import Cycle, StateKey
    from kschedctl.framework.profile import Profile

_MOST_SHAPES = 128


class _PerNode:
    """A number for each node that follows from the node and its pods."""

    def __init__(self, cycle: Cycle, ask: Callable[[Cycle, View], Ints]) -> None:
        self._ask, self._mark = ask, cycle.cluster.mark
        self._now = ask(cycle, View.of_all(cycle.cluster))
        # With one more replica on the node. Asking about all nodes costs little more than asking about one.
        self._ahead: Ints | None = None
        self._not_ahead: set[int] = set()

    def current(self, cycle: Cycle, replica: int) -> Ints:
        """`replica` is the shape of the pod once it has a node."""
        cluster, changed, only_replicas = cycle.cluster, set(), True
        for shape, node, sign in cluster.moves_since(self._mark):
            only_replicas &= shape == replica and sign > 0
            if only_replicas and self._ahead is not None and node not in self._not_ahead:
                self._now[node] = self._ahead[node]
            else:
                changed.add(node)
            self._not_ahead.add(node)
        self._mark = cluster.mark
        if changed:
            nodes = ints(changed)
            self._now[nodes] = self._ask(cycle, View(cluster, nodes))
            if only_replicas:
                self._look_ahead(cycle)
        return self._now

    def _look_ahead(self, cycle: Cycle) -> None:
        cluster = cycle.cluster
        nodes = View.of_all(cluster).nodes if self._ahead is None else ints(self._not_ahead)
        replicas = Placements(np.full_like(nodes, cluster.pod_row(cycle.pod)), np.arange(len(nodes)))
        if self._ahead is None:
            self._ahead = np.empty_like(self._now)
        self._ahead[nodes] = self._ask(cycle, View(cluster, nodes, added=replicas))
        self._not_ahead.clear()


class Results:
    """For one shape, and for as long as only pods change. `Plugin.reads` tells what may be kept."""

    def __init__(self, cluster: Cluster, pod: Pod) -> None:
        self.mark = cluster.mark
        # The profile without the plugins that have nothing to say, and the state that they left.
        self.lean: tuple[Profile, dict[StateKey[Any], Any]] | None = None
        self.lasting: dict[Callable[[Cycle], Any], Any] = {}
        self._replica = cluster.pods.shape_code(pod.with_spec(node_name=pod.name))
        self._reads: dict[Plugin, Reads] = {}
        self._fixed_verdicts: dict[Plugin, Verdicts] = {}
        self._fixed_scores: dict[Plugin, Ints] = {}
        self._verdicts: dict[Plugin, _PerNode] = {}
        self._scores: dict[Plugin, _PerNode] = {}
        self._statuses: dict[Status, int] = {SUCCESS: 0}

    def reads(self, plugin: Plugin, cycle: Cycle) -> Reads:
        if plugin not in self._reads:
            self._reads[plugin] = plugin.reads_for(cycle)
        return self._reads[plugin]

    def verdicts(self, plugin: FilterPlugin, cycle: Cycle, everywhere: View) -> Verdicts:
        if (reads := self.reads(plugin, cycle)) is Reads.ANYTHING:
            return plugin.filter(cycle, everywhere)
        if reads is Reads.NODE:
            if plugin not in self._fixed_verdicts:
                self._fixed_verdicts[plugin] = plugin.filter(cycle, everywhere)
            return self._fixed_verdicts[plugin]
        if plugin not in self._verdicts:
            self._verdicts[plugin] = _PerNode(cycle, lambda *asked: self._coded(plugin.filter(*asked)))
        which = self._verdicts[plugin].current(cycle, self._replica)
        return Verdicts(which.copy(), list(self._statuses)[1:])

    def scores(self, plugin: ScorePlugin, cycle: Cycle, nodes: Ints) -> Ints:
        if (reads := self.reads(plugin, cycle)) is Reads.NODE:
            return self.fixed_scores(plugin, cycle).take(nodes)
        if reads is Reads.ANYTHING or not isinstance(plugin, ViewScorePlugin):
            return plugin.score(cycle, nodes)
        if plugin not in self._scores:
            self._scores[plugin] = _PerNode(cycle, plugin.score_view)
        return self._scores[plugin].current(cycle, self._replica).take(nodes)

    def fixed_scores(self, plugin: ScorePlugin, cycle: Cycle) -> Ints:
        if plugin not in self._fixed_scores:
            self._fixed_scores[plugin] = plugin.score(cycle, View.of_all(cycle.cluster).nodes)
        return self._fixed_scores[plugin]

    def _coded(self, verdicts: Verdicts) -> Ints:
        codes = ints(self._statuses.setdefault(each, len(self._statuses)) for each in verdicts.statuses)
        return codes.take(verdicts.which)


@dataclass
class Reuse:
    """The results for the shapes that were seen last."""

    _by_shape: dict[int, Results] = field(default_factory=dict)

    def results_for(self, cluster: Cluster, pod: Pod) -> Results | None:
        """Only for a pod that waits in the cluster just as it is."""
        row = cluster.pods.find(pod.metadata.name, pod.metadata.namespace)
        if row is None or cluster.pods[row] is not pod or pod.spec.node_name:
            return None
        results = self._by_shape.pop(shape := cluster.pods.shape_of.item(row), None)
        if results is None or not cluster.only_pods_moved_since(results.mark):
            results = Results(cluster, pod)
        self._by_shape[shape] = results
        if len(self._by_shape) > _MOST_SHAPES:
            del self._by_shape[next(iter(self._by_shape))]
        return results
