"""`drain`: whether the pods of some nodes would fit elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.records import KeptNode
from kschedctl.errors import InputError
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.blockers import Blocker
from kschedctl.questions.drain_run import DrainedPod, DrainRun, Plan
from kschedctl.questions.dry_run import DryRun, foreseen_failures
from kschedctl.questions.endings import Ending
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.failures import BRIEF, FailedPods
from kschedctl.questions.hindered import HinderedPods, hindered_among
from kschedctl.questions.pod_caveats import eviction_caveats
from kschedctl.questions.ties import affordable_draws, tie_caveats
from kschedctl.simulation.moves import Move
from kschedctl.simulation.simulation import Simulation
from kschedctl.what_if.applying import Changes
from kschedctl.what_if.auto_nodes import AddedNodes, Trial, fewest_nodes
from kschedctl.what_if.node_edits import find_nodes

# A larger drain is run only once. A pod counts as 1, and a batch as a tenth of the cluster's nodes.
_LARGEST_REPEATED = 4000


class Surge(NamedTuple):
    """The smallest surge that leaves as few pods out as any would, and whether that is none."""

    nodes: int
    is_enough: bool


@dataclass(frozen=True)
class Drain(DryRun):
    batches: list[list[str]]
    pods: list[DrainedPod]
    # DaemonSet and static pods.
    staying: int
    failures: list[FailedPods]
    hindered: list[HinderedPods]
    evictions: list[Move]
    blocked_by: list[Blocker]
    slowed_by: list[str]
    # Whether the nodes may have pods that the input lacks.
    is_partial: bool
    # The drained nodes whose kubelet does not answer.
    lost_nodes: list[str]
    surge: int = 0
    # None unless pods lack a node, and the drain is small enough to try again.
    smallest_surge: Surge | None = None
    added_nodes: AddedNodes | None = None
    ending: Ending | None = None
    kept_nodes: Sequence[KeptNode] = ()

    @property
    def lacks_room(self) -> bool:
        return any(pod.decision.outcome is Outcome.UNSCHEDULABLE for pod in self.pods)

    def outcomes(self) -> list[Outcome]:
        # A budget that waits for a pod whose node is in doubt may let the drain go on.
        is_sure = [not (each.unready and self.doubtful.issuperset(each.unready)) for each in self.blocked_by]
        others = [Outcome.UNSCHEDULABLE] * (sum(is_sure) + len(self.hindered))
        return (
            [self.outcome_of(pod.decision) for pod in self.pods]
            + others
            + [Outcome.UNKNOWN] * self.is_partial
        )

    @property
    def lacks_nodes(self) -> bool:
        return self.lacks_room or any(move.is_stranded for move in self.evictions)

    def foreseeing(self, scaled: Self) -> Self:
        return replace(self, failures=foreseen_failures(self.failures, scaled.failures))


def drain(
    simulation: Simulation,
    targets: Sequence[str],
    changes: Changes | None = None,
    *,
    batch: int | None = None,
    surge: int = 0,
    depth: Depth = BRIEF,
    autoscalers: Sequence[Autoscaler] = (),
    is_brief: bool = False,
) -> Drain:
    """Make the changes and drain the nodes. Each batch is back before the next, as in an upgrade.

    A brief answer lacks the smallest surge, and is not checked for how it depends on ties.
    """
    plan, is_enough = (
        Plan(simulation, targets, changes or Changes(), batch, surge, autoscalers=autoscalers),
        False,
    )
    if plan.changes.has_auto:
        count, is_enough = fewest_nodes(lambda count: _trial(replace(plan, auto=count), of_surge=False))
        plan = replace(plan, auto=count)
    is_small = not is_brief and _size_of(plan) <= _LARGEST_REPEATED
    with simulation.trial() if is_small else nullcontext():
        run = DrainRun(plan, depth=depth, is_explained=True, is_tallied=is_small)
        draws = affordable_draws(simulation, run.workloads)
        is_tight = simulation.queue.setbacks > 0 or bool(run.drainer.objected)
        answer = _answer(plan, run, is_enough)
    if is_small and answer.lacks_room and not plan.changes.has_auto:
        answer = replace(answer, smallest_surge=_smallest_surge(plan, run))
    if answer.ending is None:
        return answer
    doubts = tie_caveats(
        simulation, lambda: DrainRun(plan, is_tallied=True).ending(), answer.ending, draws, is_tight
    )
    return replace(answer, caveats=[*answer.caveats, *doubts])


def _smallest_surge(plan: Plan, run: DrainRun) -> Surge:
    def trial(count: int) -> Trial:
        if count == plan.surge:
            return Trial(run.left_out, run.has_idle_surge)
        return _trial(replace(plan, surge=count), of_surge=True)

    return Surge(*fewest_nodes(trial))


def _size_of(plan: Plan) -> int:
    cluster, nodes = plan.simulation.cluster, []
    for target in plan.targets:
        with suppress(InputError):  # it may name what the changes have yet to make
            nodes += find_nodes(cluster, target)
    pods = np.isin(cluster.node_of, [cluster.node_row(node.name) or 0 for node in nodes]).sum()
    return int(pods) + len(nodes) // (plan.batch or len(nodes) or 1) * len(cluster.nodes) // 10


def _trial(plan: Plan, *, of_surge: bool) -> Trial:
    with plan.simulation.trial():
        run = DrainRun(plan)
        return Trial(run.left_out, run.has_idle_surge if of_surge else run.has_idle_auto)


def _answer(plan: Plan, run: DrainRun, is_enough: bool) -> Drain:
    simulation, drainer = plan.simulation, run.drainer
    simulation.add_caveats(eviction_caveats(simulation, {pod.workload for pod in run.pods}, is_drain=True))
    return Drain(
        simulation.basis,
        list(simulation.caveats),
        [[node.name for node in batch] for batch in drainer.batches],
        run.pods,
        drainer.staying,
        [each for group in run.failures.values() for each in group],
        hindered_among((pod.decision, pod.workload or "") for pod in run.pods),
        simulation.queue.moves(preempted_only=True),
        list(drainer.blocked.values()),
        sorted(drainer.objected - drainer.blocked.keys()),
        simulation.coverage.denied is not None,
        [node.name for node in run.nodes if node.is_lost],
        plan.surge,
        added_nodes=run.auto and run.auto.report(is_enough),
        ending=run.ending() if run.is_tallied else None,
        kept_nodes=run.kept,
        scale_up=run.scale_up,
    )
