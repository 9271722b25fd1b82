"""The scheduling cycle: from the queue's gate to a chosen or nominated node."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field, replace

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.cluster.nodes import by_name
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.extenders import run_filter_extenders
from kschedctl.framework.filtering import Filtering, find_nodes_that_fit
from kschedctl.framework.interface import PostFilterPlugin, PostFilterResult, PreEnqueuePlugin, ScorePlugin
from kschedctl.framework.result_cache import ShapeCache
from kschedctl.framework.scoring import Scoring, prioritize_nodes
from kschedctl.framework.status import SUCCESS, Code, PluginError, Status, error, fit_error, unschedulable
from kschedctl.phrases import quoted

NO_NODES = "no nodes available to schedule pods"
# kube-scheduler looks at every node of a smaller cluster.
MIN_NODES_TO_FIND = 100


class Outcome(enum.StrEnum):
    SCHEDULED = "Scheduled"
    PREEMPTS = "Preempts"
    UNSCHEDULABLE = "Unschedulable"
    GATED = "Gated"
    REJECTED = "Rejected"
    UNKNOWN = "Unknown"


@dataclass(slots=True)
class Attempt:
    cycle: Cycle
    outcome: Outcome
    # A gated pod is filtered too, to tell what awaits it.
    filtering: Filtering
    message: str | None = None
    scoring: Scoring | None = None
    # All that tie for the top. The first is chosen.
    tied: Ints = field(default_factory=lambda: ints(()))
    post_filter: PostFilterResult | None = None
    # Whether a node was chosen, and the binding cycle then refused the pod.
    is_refused_late: bool = False

    @property
    def node(self) -> int | None:
        if self.post_filter is not None:
            return self.post_filter.node
        return self.tied.item(0) if len(self.tied) else None

    @property
    def best_nodes(self) -> tuple[int, ...]:
        return tuple(self.tied.tolist())

    @property
    def victims(self) -> tuple[Pod, ...]:
        return tuple(victim.pod for victim in self.post_filter.victims) if self.post_filter else ()

    @property
    def reasons(self) -> dict[str, int]:
        """Count the nodes that each of upstream's reasons rules out. It is empty after an error."""
        halt, first = self.filtering.halt, self.filtering.first
        if self.post_filter is None:
            return {}
        return dict(first.histogram()) if halt == SUCCESS else {halt.message: len(first)}


def schedule_one(cycle: Cycle, cache: ShapeCache | None = None, *, preempt: bool = True) -> Attempt:
    """Decide where the pod would go, and change nothing. Without `preempt`, PostFilter is left out."""
    cycle.shared = None if cache is None else cache.shared
    gate = _run_pre_enqueue(cycle)
    filtering = find_nodes_that_fit(cycle, cache)
    if gate != SUCCESS:
        return Attempt(cycle, Outcome.GATED, filtering, gate.message)
    if not len(cycle.cluster.nodes):
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, NO_NODES)
    filtering, feasible = _nodes_to_score(cycle, filtering)
    if cycle.trace is not None:
        _log_filters(cycle, filtering)
    if filtering.halt.code is Code.ERROR:
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, filtering.halt.message)
    if len(feasible):
        return _select_host(cycle, filtering, feasible, cache)

    result = _run_post_filters(filtering) if preempt else PostFilterResult(unschedulable())
    message = fit_error(filtering.first, filtering.halt.message, result.status.message)
    outcome = Outcome.UNSCHEDULABLE if result.node is None else Outcome.PREEMPTS
    return Attempt(cycle, outcome, filtering, message, post_filter=result)


def nodes_to_find(cycle: Cycle) -> int:
    """Return how many feasible nodes the real scheduler finds before it stops looking."""
    profile, nodes = cycle.profile, len(cycle.cluster.nodes.rows)
    if cycle.behaviours.one_node_suffices_without_scorers and not (
        profile.at(ScorePlugin) or profile.extenders
    ):
        return min(nodes, 1)
    if nodes < MIN_NODES_TO_FIND:
        return nodes
    percentage = profile.percentage_of_nodes_to_score or max(5, 50 - nodes // 125)
    return max(MIN_NODES_TO_FIND, nodes * percentage // 100)


def _run_pre_enqueue(cycle: Cycle) -> Status:
    for plugin in cycle.profile.at(PreEnqueuePlugin):
        try:
            status = plugin.pre_enqueue(cycle)
        except PluginError as fault:
            status = error(f"running PreEnqueue plugin {quoted(plugin.name)}: {fault}")
        cycle.log("PreEnqueue", plugin.name, status)
        if status.code > Code.SKIP:
            return status
    return SUCCESS


def _nodes_to_score(cycle: Cycle, filtering: Filtering) -> tuple[Filtering, Ints]:
    if filtering.nominated is not None:
        tried, nodes = run_filter_extenders(cycle, filtering, ints([filtering.nominated]))
        if len(nodes):
            cycle.sampler.skip_search()
            return tried, nodes
        filtering = replace(filtering, nominated=None)
    found = cycle.sampler.search(cycle.cluster, filtering.feasible, nodes_to_find(cycle))
    return run_filter_extenders(cycle, filtering, found)


def _log_filters(cycle: Cycle, filtering: Filtering) -> None:
    left = np.ones(len(filtering.first), np.bool_)
    for name, verdicts in filtering.alone.items() if filtering.halt == SUCCESS else ():
        if verdicts is not None:
            dropped = int((left & ~verdicts.ok).sum())
            left &= verdicts.ok
            cycle.log("Filter", name, f"rules out {dropped:,}, leaves {int(left.sum()):,}")


def _select_host(cycle: Cycle, filtering: Filtering, feasible: Ints, cache: ShapeCache | None) -> Attempt:
    if len(feasible) == 1:
        return Attempt(cycle, Outcome.SCHEDULED, filtering, tied=feasible)
    if filtering.bare_nodes and cycle.behaviours.scorers_take_nodes_as_filtered:
        cycle = replace(cycle, bare_nodes=True)
    try:
        scoring = prioritize_nodes(cycle, feasible, cache)
    except PluginError as fault:
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, str(fault))
    totals = scoring.totals
    tied = by_name(cycle.cluster, feasible[(totals == totals[totals.argmax()]).nonzero()])
    return Attempt(
        cycle, Outcome.SCHEDULED, filtering, scoring=scoring, tied=cycle.tie_breaker.winner_first(tied)
    )


def _run_post_filters(filtering: Filtering) -> PostFilterResult:
    cycle = filtering.cycle_for_post_filter
    reasons: list[str] = []
    explanation = ""
    for plugin in cycle.profile.at(PostFilterPlugin):
        try:
            result = plugin.post_filter(cycle, filtering.first)
        except PluginError as fault:
            result = PostFilterResult(error(str(fault)))
        cycle.log("PostFilter", plugin.name, result.status)
        if result.status.code is not Code.UNSCHEDULABLE:
            return result
        reasons += result.status.reasons
        explanation = result.explanation or explanation
    return PostFilterResult(unschedulable(*reasons), explanation)
