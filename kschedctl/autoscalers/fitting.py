"""Asking the scheduler's own filters whether a pod fits a node."""

from __future__ import annotations

from collections.abc import Iterable

from kschedctl.api.pod import Pod
from kschedctl.autoscalers.records import TITLES, Refusal, Why
from kschedctl.cluster.arrays import ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure
from kschedctl.framework.filtering import Filtering, collect_failures, find_nodes_that_fit
from kschedctl.framework.profile import Profile
from kschedctl.framework.result_cache import ResultCache
from kschedctl.simulation.simulation import Simulation


class Fitter:
    """Runs the filters, and shares their results between like pods."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._cache = simulation, ResultCache()

    def run(self, pod: Pod, profile: Profile) -> tuple[Cycle, Filtering]:
        cycle = self._simulation.cycle(pod, profile, self._simulation.queue.permits)
        cache = self._cache.for_shape_of(cycle)
        cycle.shared = None if cache is None else cache.shared
        return cycle, find_nodes_that_fit(cycle, cache)


def failures_at(simulation: Simulation, pod: Pod, profile: Profile, row: int) -> list[tuple[str, Failure]]:
    """List the rules that fail on one node, each after its plugin's name, the gravest first."""
    cycle = simulation.cycle(pod, profile)
    found = collect_failures(cycle, find_nodes_that_fit(cycle))
    return sorted(((name, each) for name, each in found if each.where[row]), key=lambda at: -at[1].barrier)


def described(failures: Iterable[tuple[str, Failure]], row: int) -> str:
    return "; ".join(dict.fromkeys(failure.describe(ints([row])) for _, failure in failures))


def disagreement(simulation: Simulation, autoscaler: str, pool: str | None, pod: Pod, node: str) -> Refusal:
    """Say why the scheduler refuses a pod the node that the autoscaler means it to have."""
    row = simulation.cluster.node_row(node)
    assert row is not None
    failures = failures_at(simulation, pod, simulation.profile_for(pod) or simulation.default_profile(), row)
    objection = described(failures, row) or "an extender or a plugin objects"
    summary = f"{TITLES[autoscaler]} counts on node {node}, where the scheduler refuses the pod: {objection}"
    return Refusal(Why.DISAGREES, autoscaler, pool, summary, node)
