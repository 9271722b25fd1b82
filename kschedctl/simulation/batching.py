"""OpportunisticBatching: a pod like the one before it is hinted the next node in that pod's ranking.

The scheduler keeps a ranking for 500 ms, and we have no clock. So we follow a ranking for as long as it can
be used, and also watch those that the scheduler would have made if it had expired.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from kschedctl.api.caveats import CaveatCode
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.cluster.nodes import by_name
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import FilterPlugin, ScorePlugin
from kschedctl.framework.schedule_one import Attempt, Outcome
from kschedctl.framework.scoring import PluginScores, Scoring, prioritize_nodes
from kschedctl.framework.status import PluginError
from kschedctl.plugins.signatures import sign_pod, signers_of
from kschedctl.simulation.state import State

_CAVEAT = (
    "OpportunisticBatching reuses one pod's ranking of nodes for the like pods of the next 500 ms, which "
    "here can give other nodes than ranking anew. Where those pods go depends on the scheduler's timing."
)


class OpportunisticBatch:
    def __init__(self, state: State) -> None:
        self._state = state
        self._signers = {
            name: signers
            for name, profile in {**state.stand_ins, **state.profiles}.items()
            if (signers := signers_of(profile, state.behaviours)) is not None
        }
        # Of the pod before.
        self._signature: Hashable | None = None
        self._chosen = 0
        # The ranking that we follow, and those that the scheduler may hold instead.
        self._ranking: Scoring | None = None
        self._rivals: list[Scoring] = []
        self._is_in_doubt = False

    @property
    def is_possible(self) -> bool:
        return bool(self._signers)

    def hinted(self, attempt: Attempt) -> Attempt:
        """Give an attempt that was made without batching the hinted node, if any. Call it for each pod."""
        if attempt.outcome is Outcome.GATED:
            return attempt
        signature, nominated = self._sign(attempt), attempt.cycle.pod.status.nominated_node_name
        if signature is None or signature != self._signature or nominated:
            self._ranking, self._rivals = None, []
        self._signature = signature
        return attempt if signature is None else self._follow(attempt)

    def expire(self) -> None:
        """Stop following the ranking, after a step that is likely, but not sure, to outlast it."""
        if self._ranking is not None:
            self._rivals.append(self._ranking)
            self._ranking = None

    def _sign(self, attempt: Attempt) -> Hashable | None:
        signers = self._signers.get(attempt.cycle.pod.scheduler_name)
        if signers is None or attempt.outcome is not Outcome.SCHEDULED:
            return None
        return sign_pod(attempt.cycle, signers)

    def _follow(self, attempt: Attempt) -> Attempt:
        followed = self._carried_over(self._ranking, attempt)
        rivals = [*filter(None, (self._carried_over(each, attempt) for each in self._rivals))]
        if not all(_agrees(each, attempt) for each in filter(None, (followed, *rivals))):
            self._state.add_caveat(CaveatCode.FEATURE_GATE, _CAVEAT)
            self._is_in_doubt = True
        self._ranking = followed or attempt.scoring
        self._rivals = [] if self._is_in_doubt else _distinct(filter(None, (*rivals, attempt.scoring)))
        if followed is not None:
            attempt.cycle.sampler.skip_search()
            attempt = replace(attempt, scoring=None, tied=_in_order(_hints(followed, attempt), attempt))
        self._chosen = attempt.tied.item(0)
        return attempt

    def _carried_over(self, ranking: Scoring | None, attempt: Attempt) -> Scoring | None:
        """Return the ranking as this pod finds it, or None if it gives no hint that passes the filters."""
        if ranking is None or len(ranking.nodes) < 2:
            return None
        cycle = attempt.cycle
        if not _still_fits(cycle, self._chosen):
            ranking = _without(ranking, self._chosen)
        elif cycle.behaviours.batching_rescores:
            ranking = _rescored(ranking, self._chosen, cycle)
        else:
            return None
        return ranking if ranking is not None and _hints(ranking, attempt) else None


def _hints(ranking: Scoring, attempt: Attempt) -> set[int]:
    """Return the feasible nodes among those that tie for the top."""
    top = ranking.nodes[ranking.totals == ranking.totals.max()]
    return set(top[attempt.filtering.feasible[top]].tolist())


def _agrees(ranking: Scoring, attempt: Attempt) -> bool:
    hints = _hints(ranking, attempt)
    return attempt.node in hints and hints.issubset(attempt.best_nodes)


def _in_order(hints: set[int], attempt: Attempt) -> Ints:
    """Order the hinted nodes, so that a tie goes the way that it would without batching if it can."""
    if (node := attempt.tied.item(0)) in hints:
        return ints((node, *hints - {node}))
    return attempt.cycle.tie_breaker.winner_first(by_name(attempt.cycle.cluster, ints(sorted(hints))))


def _still_fits(cycle: Cycle, node: int) -> bool:
    """Tell whether the node passes the filters. Upstream leaves nominated pods out of this check."""
    view = View.of_one(cycle.cluster, node)
    filters = (each for each in cycle.profile.at(FilterPlugin) if each.name not in cycle.skipped_filters)
    return all(each.filter(cycle, view).ok.all() for each in filters)


def _without(ranking: Scoring, node: int) -> Scoring:
    """Drop a node from the ranking. The others keep their scores, though it may have set their scale."""
    kept = ranking.nodes != node
    scores = {
        name: PluginScores(raw[kept], normalized[kept], weight)
        for name, (raw, normalized, weight) in ranking.plugins.items()
    }
    return Scoring(ranking.nodes[kept], scores)


def _rescored(ranking: Scoring, node: int, cycle: Cycle) -> Scoring | None:
    """Give this node new raw scores, and then normalize all again."""
    try:
        fresh = prioritize_nodes(cycle, ints([node])).plugins
    except PluginError:
        return None
    scores = {}
    for plugin in (each for each in cycle.profile.at(ScorePlugin) if each.name in fresh):
        new, old = fresh[plugin.name], ranking.plugins.get(plugin.name)
        raw: Ints = np.where(ranking.nodes == node, new.raw, 0 if old is None else old.raw)
        scores[plugin.name] = PluginScores(raw, plugin.normalize_score(cycle, ranking.nodes, raw), new.weight)
    return Scoring(ranking.nodes, scores)


def _distinct(rankings: Iterable[Scoring]) -> list[Scoring]:
    """Keep one of the rankings that have the same order and raw scores, and so give the same hints."""

    def essence(ranking: Scoring) -> Hashable:
        places = np.unique(ranking.totals, return_inverse=True)[1]
        columns = (ranking.nodes, places, *(scores.raw for scores in ranking.plugins.values()))
        return tuple(column.tobytes() for column in columns)

    return list({essence(ranking): ranking for ranking in rankings}.values())
