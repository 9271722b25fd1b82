"""`capacity`: how many more of a pod fit."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

from kschedctl.api.controllers import WORKLOAD_KINDS
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.scale_up import scale_up
from kschedctl.cluster.owners import is_owned_by
from kschedctl.controllers.base import Controller, age_order
from kschedctl.controllers.daemon_set import DaemonSetController
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.registry import controller_for
from kschedctl.controllers.single_pod import Copies
from kschedctl.errors import InputError
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.questions.dry_run import DryRun, foreseen
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.explain.records import PodReport
from kschedctl.questions.failures import BRIEF, explain_failures
from kschedctl.questions.hindered import as_obstacle
from kschedctl.questions.manifests import workloads_of
from kschedctl.questions.obstacles.obstacle import Obstacle
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.what_if.lookup import find_named, parse_reference

# Without --autoscale, the autoscalers are asked for only so many more pods.
_MOST_FORESEEN = 500


@dataclass(frozen=True)
class Capacity(DryRun):
    workload: str
    per_node: Counter[str]
    # The first pod that does not fit. None if the count stopped at its limit.
    next_pod: PodReport | None
    # In its place, if the next pod would get a node and not start.
    obstacle: Obstacle | None = None

    @property
    def replicas(self) -> int:
        return self.per_node.total()

    @property
    def reached_max(self) -> bool:
        return self.next_pod is None and self.obstacle is None

    def outcomes(self) -> list[Outcome]:
        if self.replicas or self.next_pod is None:
            return [Outcome.SCHEDULED if self.replicas else Outcome.UNSCHEDULABLE]
        outcome = self.outcome_of(self.next_pod.decision)
        return [outcome if outcome is Outcome.UNKNOWN else Outcome.UNSCHEDULABLE]

    @property
    def lacks_nodes(self) -> bool:
        return self.next_pod is not None and self.next_pod.decision.outcome in (
            Outcome.UNSCHEDULABLE,
            Outcome.PREEMPTS,
        )

    def foreseeing(self, scaled: Self) -> Self:
        if self.next_pod is None or scaled.replicas > self.replicas:
            return replace(self, next_pod=self.next_pod and foreseen(self.next_pod, None))
        return replace(self, next_pod=foreseen(self.next_pod, scaled.next_pod))


def capacity(
    simulation: Simulation,
    controller: Controller,
    most: int,
    depth: Depth = BRIEF,
    *,
    is_brief: bool = False,
) -> Capacity:
    """Count the replicas that fit beside the pods that run already, without preemption."""
    if isinstance(controller, DaemonSetController) or getattr(controller.manifest.obj, "is_daemon", False):
        raise controller.manifest.error("a DaemonSet has one pod a node; place tells whether they fit")
    controller.new |= controller.old
    controller.old.clear()
    with simulation.own_queue(preempt=False) as queue:  # so that pending replicas do not take the room
        count = _Count(controller)
        autoscalers, simulation.autoscalers = simulation.autoscalers, ()
        while count.stopper is None and count.per_node.total() < most:
            count.add(1)
        simulation.autoscalers = autoscalers
        if autoscalers and count.stopper is not None and count.stopper.outcome is Outcome.UNSCHEDULABLE:
            # An autoscaler sizes its nodes for all the pods that wait, so the rest come at once.
            queue.remove(count.stopper.pod)
            rest = most - count.per_node.total()
            count.add(min(rest, _MOST_FORESEEN) if is_brief else rest)
        if controller.is_follower and not isinstance(controller, Copies):  # a fix must fit them all
            controller.wanted = len(controller.new) + len(controller.refused)
            simulation.put(controller.stored())
        workload = controller.subject if isinstance(controller, Copies) else str(controller.manifest)
        results = list(filter(None, [count.stopper]))
        growth = scale_up(simulation, [each.pod for each in results])
        sources = (
            (each, workload, None if controller.is_follower else controller.source_of(each.pod))
            for each in results
        )
        failures = explain_failures(simulation, sources, depth=depth, scale_up=growth)
        hindrance = queue.hindrances.get(results[0].pod.key) if results else None
    return Capacity(
        simulation.basis,
        list(simulation.caveats),
        workload,
        count.per_node,
        failures[0].report if failures else None,
        hindrance and as_obstacle(hindrance, controller.manifest.obj.namespace),
        scale_up=growth,
    )


class _Count:
    def __init__(self, controller: Controller) -> None:
        self._controller, self.per_node = controller, Counter[str]()
        # What became of the first pod that would not run.
        self.stopper = controller.refused[0] if controller.is_refused else None

    def add(self, count: int) -> None:
        """Create more pods and settle. Of those that would not run, only the first is kept."""
        controller, simulation = self._controller, self._controller.simulation
        queue, keys, refused = simulation.queue, [], []
        for _ in range(count):
            pod = controller.next_pod()
            if simulation.cluster.get(Pod, pod.name, pod.namespace) is not None:
                pod = controller.next_pod()
            if not controller.create(pod, is_copy=isinstance(controller, Copies)):
                refused = controller.refused[-1:]
                break
            keys.append(pod.key)
        simulation.settle()
        self.stopper = None
        for result in (*map(queue.results.__getitem__, keys), *refused):
            if result.node is not None and result.pod.key not in queue.hindrances:
                self.per_node[result.node] += 1
            elif self.stopper is None:
                self.stopper = result
            elif result.outcome is not Outcome.REJECTED:
                queue.remove(result.pod)


def the_workload(simulation: Simulation, manifests: Inventory) -> Controller:
    first, *others = workloads_of(simulation, manifests)
    if others:
        names = listed(str(each.manifest) for each in (first, *others))
        raise InputError(
            f"{manifests.description}: capacity takes one workload, and this has {names}; place takes many"
        )
    return first


def named_workload(simulation: Simulation, reference: str, namespace: str) -> Controller:
    """Make the controller of a stored workload or pod. One of a workload's pods will do for its template."""
    cluster = simulation.cluster
    kind, name = parse_reference(reference, [Pod, *(each.type for each in WORKLOAD_KINDS.values())])
    stored = cluster.get(kind, name, namespace)
    if stored is not None and kind is not Pod and WorkloadManifest(stored).template:
        controller = controller_for(stored, simulation)
    else:
        own = cluster.pods.select(lambda pod: is_owned_by(cluster, pod, kind.__name__, name), namespace)
        model = (
            max(own, key=age_order)
            if own and kind is not Pod
            else find_named(cluster, kind, name, namespace)[0]
        )
        if not isinstance(model, Pod):
            raise WorkloadManifest(model).error("the input has neither its pod template nor one of its pods")
        controller = Copies(WorkloadManifest(model), simulation)
        controller.subject = f"{kind.__name__}/{name}"
    controller.is_follower = True
    return controller
