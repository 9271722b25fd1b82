"""PreScore, Score and NormalizeScore."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kschedctl.cluster.arrays import Ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.extenders import extenders_for
from kschedctl.framework.interface import MAX_NODE_SCORE, PreScorePlugin, ScorePlugin
from kschedctl.framework.result_cache import ShapeCache
from kschedctl.framework.status import Code, PluginError
from kschedctl.phrases import quoted

# Extenders score from 0 to 10.
_POINTS_PER_EXTENDER_POINT = 10


class PluginScores(NamedTuple):
    raw: Ints
    normalized: Ints
    weight: int

    @property
    def weighted(self) -> Ints:
        return self.normalized if self.weight == 1 else self.normalized * self.weight


class Scoring:
    """The scores of some nodes. Every array runs parallel to `nodes`."""

    def __init__(self, nodes: Ints, plugins: dict[str, PluginScores]) -> None:
        self.nodes, self.plugins = nodes, plugins
        self.totals = np.zeros(len(nodes), np.int64)
        for scores in plugins.values():
            self.totals += scores.weighted


def extremes(scores: Ints) -> tuple[int, int]:
    """Return the lowest and the highest, in a third of the time that `min` and `max` take."""
    return scores.item(scores.argmin()), scores.item(scores.argmax())


def prioritize_nodes(cycle: Cycle, nodes: Ints, cache: ShapeCache | None = None) -> Scoring:
    """Run every scorer and extender on the nodes. Raises PluginError with upstream's text."""
    skipped, scores = set(), {}
    for preparer in cycle.profile.at(PreScorePlugin):
        if _skips(preparer, cycle, nodes):
            skipped.add(preparer.name)
    for plugin in cycle.profile.at(ScorePlugin):
        if plugin.name not in skipped:
            scores[plugin.name] = _score(plugin, cycle, nodes, cache)
    for extender in extenders_for(cycle):
        with suppress(PluginError):  # even of one that is not ignorable
            if (raw := extender.prioritize(cycle, nodes)) is not None:
                scores[extender.name] = PluginScores(raw, raw * _POINTS_PER_EXTENDER_POINT, extender.weight)
    for name, each in scores.items() if cycle.trace is not None else ():
        cycle.log(
            "Score", name, f"raw {_span(each.raw)}, normalized {_span(each.normalized)}, weight {each.weight}"
        )
    return Scoring(nodes, scores)


def _span(scores: Ints) -> str:
    return f"{scores.min()} to {scores.max()}" if np.ptp(scores) else str(scores[0])


def default_normalize(scores: Ints, *, reverse: bool = False) -> Ints:
    if (highest := int(scores.max())) <= 0:
        return np.full_like(scores, MAX_NODE_SCORE * reverse)
    scaled = MAX_NODE_SCORE * scores // highest
    return MAX_NODE_SCORE - scaled if reverse else scaled


def _skips(plugin: PreScorePlugin, cycle: Cycle, nodes: Ints) -> bool:
    try:
        status = plugin.pre_score(cycle, nodes)
        if status.code > Code.SKIP:
            raise PluginError(status.message)
    except PluginError as fault:
        raise PluginError(f"running PreScore plugin {quoted(plugin.name)}: {fault}") from None
    cycle.log("PreScore", plugin.name, status)
    return status.code is Code.SKIP


def _score(plugin: ScorePlugin, cycle: Cycle, nodes: Ints, cache: ShapeCache | None) -> PluginScores:
    try:
        if cache is not None and not cycle.bare_nodes:
            raw = cache.scores(plugin, cycle, nodes)
        else:
            raw = plugin.score(cycle, nodes)
        normalized = plugin.normalize_score(cycle, nodes, raw)
    except PluginError as fault:
        raise PluginError(
            f"running Score plugins: plugin {quoted(plugin.name)} failed with: {fault}"
        ) from None
    lowest, highest = extremes(normalized)
    if lowest < 0 or highest > MAX_NODE_SCORE:
        invalid = normalized[(normalized < 0) | (normalized > MAX_NODE_SCORE)]
        raise PluginError(
            f"applying score defaultWeights on Score plugins: plugin {quoted(plugin.name)} returns an "
            f"invalid score {invalid[0]}, it should in the range of [0, {MAX_NODE_SCORE}] after normalizing"
        )
    return PluginScores(raw, normalized, cycle.profile.weights[plugin.name])
