"""One run of `drain`: the what-if changes, the drain, and what becomes of each pod."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.interface import Autoscaler, kept_nodes
from kschedctl.autoscalers.protection import PROTECTING, protections
from kschedctl.autoscalers.records import ScaleUp
from kschedctl.autoscalers.scale_up import scale_up
from kschedctl.autoscalers.waiting import tie_to_nodes
from kschedctl.cluster.owners import top_owner_name
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.decision import Decision
from kschedctl.questions.draining import Batch, Drainer
from kschedctl.questions.endings import Ending, Tally, running_tallies
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.failures import BRIEF, FailedPods, decision_of, explain_failures
from kschedctl.questions.hindered import not_created, with_hindrance
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation
from kschedctl.what_if.applying import Changes
from kschedctl.what_if.node_edits import find_nodes, is_selector


@dataclass(frozen=True)
class DrainedPod:
    decision: Decision
    source: str
    # None for a pod that nothing would create again.
    workload: str | None
    batch: int
    # The annotation by which it asks autoscalers to leave it alone.
    do_not_disrupt: str | None
    # It tolerates the cordon, and lands on a node that is being drained.
    comes_back: bool
    # The policy that refuses its replacement, if one does.
    refused_by: str = ""
    # The same annotation with its value, and how much longer it holds.
    protection: str = ""


@dataclass(frozen=True)
class Plan:
    simulation: Simulation
    targets: Sequence[str]
    changes: Changes
    batch: int | None
    surge: int
    # The count of `--add-node LIKE=auto`.
    auto: int = 0
    # They are asked what would keep them from removing the nodes themselves.
    autoscalers: Sequence[Autoscaler] = ()


def nodes_to_drain(simulation: Simulation, targets: Sequence[str]) -> list[Node]:
    """Find the nodes that the targets stand for. Each is a name, or a label selector in brackets."""
    found = (
        node
        for text in targets
        for node in find_nodes(simulation.cluster, text)
        # A copy shares its model's labels, but it was added to take the pods.
        if not (is_selector(text) and simulation.is_added(node))
    )
    return list(dict.fromkeys(found))


class DrainRun:
    """Makes the changes, drains, and records what becomes of each pod."""

    def __init__(
        self,
        plan: Plan,
        *,
        depth: Depth = BRIEF,
        is_explained: bool = False,
        is_tallied: bool = False,
    ) -> None:
        simulation = self._simulation = plan.simulation
        self._depth, self._is_explained, self.is_tallied = depth, is_explained, is_tallied
        self.auto = plan.changes.make(simulation, plan.auto).auto
        self.nodes = nodes_to_drain(simulation, plan.targets)
        self.kept = list(kept_nodes(plan.autoscalers, self.nodes)) if is_explained else []
        self.scale_up: ScaleUp | None = None
        self.pods: list[DrainedPod] = []
        # A workload that fails in one batch tends to fail in each, and is explained once.
        self.failures: dict[tuple[str, str], list[FailedPods]] = {}
        self._tallies: list[dict[str, Tally]] = []
        self._owners: dict[object, str | None] = {}
        self._was_blocked = False
        # Of the pods that are being recorded.
        self._unschedulable: list[Result] = []
        # Whether more nodes would be of no use to any batch that has left pods out.
        self.has_idle_surge = self.has_idle_auto = True
        self.drainer = Drainer(simulation, self.nodes, plan.batch, plan.surge)
        self.drainer.run(self._observe)

    @property
    def workloads(self) -> int:
        return len(self._owners)

    @property
    def left_out(self) -> int:
        return sum(pod.decision.node is None or pod.decision.obstacle is not None for pod in self.pods) + len(
            self.drainer.blocked
        )

    def ending(self) -> Ending:
        return Ending(self.left_out > 0, self._tallies, bool(self.drainer.blocked))

    def _observe(self, batch: Batch, pods: list[Pod], was_held: bool) -> None:
        simulation = self._simulation
        self._record(pods, batch)
        if self.is_tallied and not self._was_blocked and not was_held:
            workloads = ((pod.namespace, owner) for pod in pods if (owner := self._owner_of(pod)))
            self._tallies.append(running_tallies(simulation.cluster, workloads))
        self._was_blocked = bool(self.drainer.blocked)
        # Nothing creates these again, so they are only tried for size, and take nobody's room.
        if unowned := [pod for pod in pods if pod.controller is None]:
            with simulation.trial(preempt=False, keep_caveats=True) as queue:
                for pod in unowned:
                    queue.replace(pod)
                simulation.settle()
                self._record(unowned, batch)
        results, self._unschedulable = self._unschedulable, []
        if results and (self.is_tallied or not self._is_explained):  # a larger drain is not run again
            # No copy of a node can take a pod that is tied to it.
            are_tied = all(
                each.is_unresolvable and tie_to_nodes(simulation.cluster, each.pod) for each in results
            )
            self.has_idle_surge &= are_tied or self.drainer.has_idle_nodes(batch)
            self.has_idle_auto &= self.auto is None or self.auto.has_idle(simulation.cluster)

    def _record(self, pods: list[Pod], batch: Batch) -> None:
        simulation = self._simulation
        queue, originals = simulation.queue, {pod.key: pod for pod in pods}
        outcomes: dict[str, Result | None] = {
            key: result for key, result in queue.results.items() if key in originals
        }
        outcomes |= {key: None for key in queue.hindrances if key in originals and key not in outcomes}
        unexplained: list[tuple[Result, str, None]] = []
        for key, result in outcomes.items():
            pod, decision = originals[key], decision_of(result) if result else not_created(key)
            decision = with_hindrance(decision, queue.hindrances.get(key))
            owner, refused_by = self._owner_of(pod), result.refused_by if result else ""
            is_marked = self._is_explained and simulation.cluster.pods.may_have_annotation(pod, PROTECTING)
            marks = protections(pod, simulation.basis.now) if is_marked else []
            self.pods.append(
                DrainedPod(
                    decision,
                    pod.spec.node_name,
                    owner,
                    batch.number,
                    marks[0].annotation if marks else None,
                    decision.node in batch.nodes,
                    refused_by,
                    str(marks[0]) if marks else "",
                )
            )
            if result is not None and result.outcome is Outcome.UNSCHEDULABLE:
                self._unschedulable.append(result)
            workload = owner or f"Pod/{pod.name}"
            if result is None or not self._is_explained:
                continue
            if result.node is None and (earlier := self.failures.get((pod.namespace, workload))):
                earlier[0].pods.append(decision)
            else:
                unexplained.append((result, workload, None))
        known = len(self.failures)
        growth = (
            self._note_growth([result.pod for result in outcomes.values() if result])
            if self._is_explained
            else None
        )
        for each in explain_failures(
            simulation, unexplained, known, depth=self._depth, avoid=batch.nodes, scale_up=growth
        ):
            self.failures.setdefault((each.pods[0].namespace, each.workload), []).append(each)

    def _note_growth(self, pods: list[Pod]) -> ScaleUp | None:
        if (growth := scale_up(self._simulation, pods)) is not None:
            self.scale_up = growth.after(self.scale_up)
        return growth

    def _owner_of(self, pod: Pod) -> str | None:
        if (identity := (pod.metadata.namespace, pod.controller)) not in self._owners:
            self._owners[identity] = top_owner_name(self._simulation.cluster, pod)
        return self._owners[identity]
