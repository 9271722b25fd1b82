"""Carrying a plugin's results over to the next pod that looks the same to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from itertools import accumulate, dropwhile, repeat
from typing import Any

import numpy as np

from kschedctl.api.storage import CSIStorageCapacity, PersistentVolume, PersistentVolumeClaim
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.cluster.cluster import NOWHERE
from kschedctl.cluster.sums import PodDelta
from kschedctl.cluster.table import keep_recent
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import FilterPlugin, Plugin, ScorePlugin, ViewScorePlugin
from kschedctl.framework.profile import Profile
from kschedctl.framework.status import SUCCESS, Status, Verdicts

_MOST_SHAPES, _MOST_PLUGIN_CACHES = 64, 128
# In place of a shape, for a pod that does not wait in the cluster.
_NO_REPLICAS = -1
# Every replica of a StatefulSet changes these, and nothing that is cached reads them.
_STORAGE = (PersistentVolume, PersistentVolumeClaim, CSIStorageCapacity)
Ask = Callable[[Cycle, View], Ints]


class _PerNode:
    """A number for each node that follows from the node and its pods.

    Asking about many nodes costs little more than asking about one. So it also asks about the moves that are
    likely to come: that one more replica arrives, and that a pod like the last to leave goes too.
    """

    def __init__(self, cycle: Cycle, ask: Ask) -> None:
        self._ask, self._seen = ask, len(cycle.cluster.moves)
        self._now = ask(cycle, View.of_all(cycle.cluster))
        # The shapes that have asked, and the numbers with one more such pod on the node.
        self._replicas: set[int] = set()
        self._ahead: Ints | None = None
        self._not_ahead: set[int] = set()
        # By node: a shape, and what `_now` and `_ahead` become if a pod of that shape leaves.
        self._behind: dict[int, tuple[int, int, int]] = {}

    def current(self, cycle: Cycle, replica: int) -> Ints:
        """Bring the numbers up to date and return them. `replica` is the pod's shape once it has a node."""
        self._replicas.add(replica)
        moves, self._seen = cycle.cluster.moves[self._seen :], len(cycle.cluster.moves)
        if not (unforeseen := list(dropwhile(self._follows, moves))):
            return self._now
        changed = {node for _, node, _ in unforeseen}
        self._not_ahead |= changed
        self._behind.clear()
        is_series = any(shape in self._replicas and sign > 0 for shape, _, sign in moves[-2:])
        if replica != _NO_REPLICAS and (is_series or cycle.cluster.pods.count_like(cycle.pod) > 1):
            self._look_ahead(cycle, ints(changed), moves[-1])
        else:
            nodes = ints(changed)
            self._now[nodes] = self._ask(cycle, View(cycle.cluster, nodes))
        return self._now

    def _follows(self, move: PodDelta) -> bool:
        """Take a move into account if it was foreseen, and tell whether it was."""
        shape, node, sign = move
        behind = self._behind.pop(node, None)
        if self._ahead is None:
            return False
        if sign > 0 and shape in self._replicas and node not in self._not_ahead:
            self._now[node] = self._ahead[node]
            self._not_ahead.add(node)
            return True
        if sign < 0 and behind is not None and behind[0] == shape:
            _, self._now[node], self._ahead[node] = behind
            return True
        return False

    def _look_ahead(self, cycle: Cycle, changed: Ints, last: PodDelta) -> None:
        cluster, (shape, _, sign) = cycle.cluster, last
        later = View.of_all(cluster).nodes if self._ahead is None else ints(self._not_ahead)
        leaving = cluster.pods.rows_of([shape] if sign < 0 else [])
        leaving = leaving[cluster.node_of[leaving] != NOWHERE]
        hosts = cluster.node_of[leaving]
        # The first two parts get one more replica, and the middle two lose a pod.
        nodes = np.concatenate([later, hosts, hosts, changed])
        first, second, third = accumulate(map(len, (later, hosts, hosts)))
        removed = Placements(np.concatenate([leaving, leaving]), np.arange(first, third))
        added = Placements(np.full(second, cluster.pod_row(cycle.pod)), np.arange(second))
        answers = self._ask(cycle, View(cluster, nodes, removed, added))
        if self._ahead is None:
            self._ahead = np.empty_like(self._now)
        self._ahead[later], self._now[changed] = answers[:first], answers[third:]
        self._not_ahead.clear()
        futures = zip(repeat(shape), answers[second:third].tolist(), answers[first:second].tolist())
        self._behind = dict(zip(hosts.tolist(), futures, strict=True))


class PluginCache:
    """What one plugin makes of the pods that have one cache key."""

    def __init__(self) -> None:
        # The extension points at which it makes no difference. None until a cycle has shown them.
        self.idle: frozenset[type[Plugin]] | None = None
        self._verdicts: Verdicts | None = None
        self._scores: Ints | None = None
        self._moving_verdicts: _PerNode | None = None
        self._moving_scores: _PerNode | None = None
        self._statuses: dict[Status, int] = {SUCCESS: 0}

    def verdicts(self, plugin: FilterPlugin, cycle: Cycle, replica: int) -> Verdicts:
        if not plugin.reads_its_pods:
            if self._verdicts is None:
                self._verdicts = plugin.filter(cycle, View.of_all(cycle.cluster))
            return self._verdicts

        if self._moving_verdicts is None:
            self._moving_verdicts = _PerNode(cycle, partial(_numbered_verdicts, plugin, self._statuses))
        which = self._moving_verdicts.current(cycle, replica)
        if len(self._statuses) == 1:
            return Verdicts.uniform(len(which))
        return Verdicts(which.copy(), list(self._statuses)[1:])

    def scores(self, plugin: ScorePlugin, cycle: Cycle, replica: int) -> Ints:
        """Return the raw score of every node."""
        if not plugin.reads_its_pods:
            if self._scores is None:
                self._scores = plugin.score(cycle, View.of_all(cycle.cluster).nodes)
            return self._scores
        if self._moving_scores is None:
            assert isinstance(plugin, ViewScorePlugin)
            self._moving_scores = _PerNode(cycle, plugin.score_view)
        return self._moving_scores.current(cycle, replica)


def _numbered_verdicts(plugin: FilterPlugin, numbers: dict[Status, int], cycle: Cycle, view: View) -> Ints:
    verdicts = plugin.filter(cycle, view)
    return ints(numbers.setdefault(each, len(numbers)) for each in verdicts.statuses)[verdicts.which]


class ShapeCache:
    """The plugins' caches for the pods of one shape."""

    def __init__(self, plugins: dict[Plugin, PluginCache], replica: int) -> None:
        self.plugins, self.replica = plugins, replica
        self.shared: dict[Callable[[Cycle], Any], Any] = {}
        # The profile without the idle plugins, once all of those are known.
        self.lean: Profile | None = None

    def verdicts(self, plugin: FilterPlugin, cycle: Cycle, everywhere: View) -> Verdicts:
        cache = self.plugins.get(plugin)
        return cache.verdicts(plugin, cycle, self.replica) if cache else plugin.filter(cycle, everywhere)

    def scores(self, plugin: ScorePlugin, cycle: Cycle, nodes: Ints) -> Ints:
        cache = self.plugins.get(plugin)
        return cache.scores(plugin, cycle, self.replica).take(nodes) if cache else plugin.score(cycle, nodes)


class ResultCache:
    """The caches that were used last. They hold for as long as only pods, claims and volumes change."""

    def __init__(self) -> None:
        self._generation = 0
        self._by_shape: dict[int, ShapeCache] = {}
        self._by_plugin: dict[tuple[Plugin, Hashable], PluginCache] = {}

    def for_shape_of(self, cycle: Cycle) -> ShapeCache | None:
        """Return the cache for the shape of the cycle's pod, or None if the pod has a node."""
        cluster, pod = cycle.cluster, cycle.pod
        if pod.spec.node_name:
            return None
        if self._generation != cluster.generation:
            if any(each.kind not in _STORAGE for each in cluster.revisions[self._generation :]):
                self._by_shape, self._by_plugin = {}, {}
            self._generation = cluster.generation
        if (row := cluster.pods.row_if_current(pod)) is None:
            return ShapeCache(self._plugin_caches(cycle), _NO_REPLICAS)
        code = cluster.pods.shape_of.item(row)
        shape = self._by_shape.pop(code, None) or ShapeCache(
            self._plugin_caches(cycle), cluster.pods.bound_shape(row)
        )
        keep_recent(self._by_shape, code, shape, _MOST_SHAPES)
        return shape

    def _plugin_caches(self, cycle: Cycle) -> dict[Plugin, PluginCache]:
        plugins = {}
        for plugin in _filters_and_scorers(cycle.profile):
            if (cache_key := plugin.cache_key(cycle)) is not None:
                known = self._by_plugin.pop((plugin, cache_key), None)
                plugins[plugin] = known or PluginCache()
                keep_recent(self._by_plugin, (plugin, cache_key), plugins[plugin], _MOST_PLUGIN_CACHES)
        return plugins


@lru_cache(maxsize=64)
def _filters_and_scorers(profile: Profile) -> list[Plugin]:
    return list(dict.fromkeys([*profile.at(FilterPlugin), *profile.at(ScorePlugin)]))
