"""The scheduling cycle: from the queue's gate to a chosen or nominated node."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from kschedctl.cluster.topology import name_order
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.filtering import Filtering, find_nodes_that_fit
from kschedctl.framework.interface import PostFilterPlugin, PostFilterResult, PreEnqueuePlugin
from kschedctl.framework.scoring import Scoring, prioritize_nodes
from kschedctl.framework.status import SUCCESS, Code, PluginError, error, fit_error, unschedulable

NO_NODES = "no nodes available to schedule pods"


class Outcome(enum.StrEnum):
    SCHEDULED = "Scheduled"
    PREEMPTS = "Preempts"
    UNSCHEDULABLE = "Unschedulable"
    GATED = "Gated"
    REJECTED = "Rejected"
    UNKNOWN = "Unknown"


@dataclass(frozen=True)
class Attempt:
    cycle: Cycle
    outcome: Outcome
    # A gated pod is filtered too, to tell what awaits it.
    filtering: Filtering
    message: str | None = None
    scoring: Scoring | None = None
    # All that tie for the top. The first is chosen.
    best_nodes: tuple[int, ...] = ()
    post_filter: PostFilterResult | None = None

    @property
    def node(self) -> int | None:
        if self.post_filter is not None:
            return self.post_filter.node
        return self.best_nodes[0] if self.best_nodes else None


def schedule_one(cycle: Cycle, *, preempt: bool = True) -> Attempt:
    """Decide, and change nothing. Without `preempt`, PostFilter is left out."""
    held = (plugin.pre_enqueue(cycle) for plugin in cycle.profile.at(PreEnqueuePlugin))
    gate = next((status for status in held if status != SUCCESS), None)
    filtering = find_nodes_that_fit(cycle)
    if gate is not None:
        return Attempt(cycle, Outcome.GATED, filtering, gate.message)
    if not len(cycle.cluster.nodes):
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, NO_NODES)
    if filtering.halt.code is Code.ERROR:
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, filtering.halt.message)
    if filtering.feasible.any():
        return _select_host(cycle, filtering)

    result = _run_post_filters(filtering) if preempt else PostFilterResult(unschedulable())
    message = fit_error(filtering.first, filtering.halt.message, result.status.message)
    outcome = Outcome.UNSCHEDULABLE if result.node is None else Outcome.PREEMPTS
    return Attempt(cycle, outcome, filtering, message, post_filter=result)


def _select_host(cycle: Cycle, filtering: Filtering) -> Attempt:
    feasible = cycle.chance.nodes_found(cycle, filtering.feasible)
    if filtering.nominated is not None or len(feasible) == 1:
        node = int(feasible[0]) if filtering.nominated is None else filtering.nominated
        return Attempt(cycle, Outcome.SCHEDULED, filtering, best_nodes=(node,))
    try:
        scoring = prioritize_nodes(cycle, feasible)
    except PluginError as fault:
        return Attempt(cycle, Outcome.UNSCHEDULABLE, filtering, str(fault))
    tied = feasible[scoring.totals == scoring.totals.max()]
    best = tied[cycle.cluster.derived(name_order)[tied].argsort()].tolist()
    return Attempt(cycle, Outcome.SCHEDULED, filtering, scoring=scoring, best_nodes=cycle.chance.drawn(best))


def _run_post_filters(filtering: Filtering) -> PostFilterResult:
    cycle = filtering.cycle_for_post_filter
    reasons: list[str] = []
    explanation = ""
    for plugin in cycle.profile.at(PostFilterPlugin):
        try:
            result = plugin.post_filter(cycle, filtering.first)
        except PluginError as fault:
            result = PostFilterResult(error(str(fault)))
        if result.status.code is not Code.UNSCHEDULABLE:
            return result
        reasons += result.status.reasons
        explanation = result.explanation or explanation
    return PostFilterResult(unschedulable(*reasons), explanation)
