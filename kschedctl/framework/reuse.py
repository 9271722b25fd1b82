"""Carrying verdicts and scores over from one pod to the next with the same spec."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from kschedctl.api.pod import PodSpec
from kschedctl.cluster.cluster import Cluster, Mark
from kschedctl.cluster.table import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.interface import FilterPlugin, Plugin, Reads, ScorePlugin
from kschedctl.framework.status import Verdicts

if TYPE_CHECKING:
    from kschedctl.framework.cycle import Cycle

T = TypeVar("T")
_MOST_SPECS = 128


@dataclass
class Results:
    """For one spec. The plugins are asked again only about the nodes whose pods have changed since."""

    cluster: Cluster
    _known: dict[tuple[Plugin, str], tuple[Mark, Any]] = field(default_factory=dict)

    def verdicts(self, plugin: FilterPlugin, cycle: Cycle) -> Verdicts:
        def ask(nodes: Ints) -> Verdicts:
            return plugin.filter(cycle, View(self.cluster, nodes))

        return self._current(plugin, "filter", ask, Verdicts.amended)

    def scores(self, plugin: ScorePlugin, cycle: Cycle) -> Ints:
        return self._current(plugin, "score", lambda nodes: plugin.score(cycle, nodes), _amended)

    def _current(
        self, plugin: Plugin, step: str, ask: Callable[[Ints], T], amend: Callable[[T, Ints, T], T]
    ) -> T:
        cluster, known = self.cluster, self._known.get((plugin, step))
        result: T
        if known is None or not cluster.only_pods_moved_since(known[0]):
            result = ask(np.arange(len(cluster.nodes)))
        elif plugin.reads is Reads.NODE or not len(changed := cluster.nodes_touched_since(known[0])):
            result = known[1]
        else:
            result = amend(known[1], changed, ask(changed))
        self._known[plugin, step] = cluster.mark, result
        return result


@dataclass
class Reuse:
    """The results for the specs that were seen last."""

    _by_spec: dict[PodSpec, Results] = field(default_factory=dict)

    def results_for(self, cluster: Cluster, spec: PodSpec) -> Results:
        spec = spec.without_inert_volumes()
        results = self._by_spec.pop(spec, Results(cluster))
        self._by_spec[spec] = results
        if len(self._by_spec) > _MOST_SPECS:
            del self._by_spec[next(iter(self._by_spec))]
        return results


def _amended(scores: Ints, nodes: Ints, fresh: Ints) -> Ints:
    scores[nodes] = fresh  # in place, as only copies of it are handed out
    return scores
