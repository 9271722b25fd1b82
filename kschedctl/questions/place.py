"""`place`: where manifests would land."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from kschedctl.api.node import ZONE, Node
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.decision import Answer, Decision
from kschedctl.questions.failures import FailedPods, decision_of, explain_failures
from kschedctl.questions.fixes.commands import Kubectl
from kschedctl.questions.manifests import workloads_of
from kschedctl.questions.moves import Move
from kschedctl.questions.rollouts import Rollout, RolloutWatch
from kschedctl.questions.utilisation import Utilisation
from kschedctl.simulation.applying import settle
from kschedctl.simulation.controllers import Context, Controller
from kschedctl.simulation.growth import MOST_NEW_NODES, Growth
from kschedctl.simulation.queue import Progress, Queue
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.workloads.owners import top_owner


@dataclass(frozen=True)
class WorkloadReport:
    namespace: str
    name: str
    wanted: int
    # Of the wanted pods, those that have a node, and among them those that had it before.
    placed: int
    kept: int
    nodes: Counter[str]
    zones: Counter[str]
    rollout: Rollout | None


class Eviction(NamedTuple):
    move: Move
    source: str
    preemptor: str


class AddedNodes(NamedTuple):
    like: str
    nodes: int
    is_enough: bool


@dataclass(frozen=True)
class Placement(Answer):
    # In scheduling order, each with its workload.
    pods: list[tuple[Decision, str]]
    workloads: list[WorkloadReport]
    failures: list[FailedPods]
    evictions: list[Eviction]
    before: Utilisation
    after: Utilisation
    notes: list[str]
    skipped_kinds: dict[str, int]
    added_nodes: AddedNodes | None

    def outcomes(self) -> list[Outcome]:
        deadlocks = [
            Outcome.UNSCHEDULABLE for each in self.workloads if each.rollout and each.rollout.deadlocked
        ]
        return [decision.outcome for decision, _ in self.pods] + deadlocks


def place(
    simulation: Simulation,
    manifests: Inventory,
    kubectl: Kubectl,
    *,
    replicas: int | None = None,
    growth: Growth | None = None,
    progress: Progress | None = None,
) -> Placement:
    """It leaves the pods in the cluster. `growth` is the kind of node of which to add the fewest needed."""

    def run(watch: Callable[[Controller], object]) -> tuple[list[Controller], Queue]:
        context = Context(Queue(simulation, progress=progress), replicas)
        controllers = workloads_of(manifests, context)
        settle(controllers, context, watch)
        return controllers, context.queue

    def shortfall(count: int) -> int:
        with simulation.cluster.transaction(), simulation.chance.rewound():
            if growth is not None:
                growth.add(simulation, count)
            return sum(each.wanted - each.placed + each.is_stuck for each in run(id)[0])

    added = None
    if growth is not None:
        added = AddedNodes(growth.like.name, *fewest_nodes(shortfall))
        growth.add(simulation, added.nodes)
    before, watch = Utilisation.of(simulation), RolloutWatch()
    controllers, queue = run(watch)

    makers = {pod.key: each for each in controllers for pod in each.pods(each.new)}
    results = [(result, makers[key]) for key, result in queue.results.items() if key in makers]
    results += [(result, each) for each in controllers for result in each.refused]
    failures = explain_failures(
        simulation, ((r, str(c.blueprint), c.blueprint.obj) for r, c in results), kubectl
    )
    return Placement(
        simulation.basis,
        list(simulation.caveats),
        [(decision_of(result), str(each.blueprint)) for result, each in results],
        [_workload_report(each, watch) for each in controllers],
        failures,
        evictions_of(queue),
        before,
        Utilisation.of(simulation),
        [note for each in controllers for note in each.notes],
        dict(manifests.skipped_kinds),
        added,
    )


def fewest_nodes(shortfall: Callable[[int], int]) -> tuple[int, bool]:
    """The fewest that leave as few pods out as any number would, and whether that is none."""
    tried = {0: shortfall(0)}
    count = 0
    while tried[count] and count < MOST_NEW_NODES:
        count = min(max(2 * count, 1), MOST_NEW_NODES)
        tried[count] = shortfall(count)
        # A pod never needs more than one node, so past that many it is not nodes that are lacking.
        if count >= tried[0] or (
            count >= 8 and tried[count] >= tried[count // 8 if count // 8 in tried else 0]
        ):
            break
    least = min(tried.values())
    high = min(count for count in tried if tried[count] == least)
    low = max((count for count in tried if count < high), default=high)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if shortfall(middle) <= least else (middle, high)
    return high, least == 0


def evictions_of(queue: Queue) -> list[Eviction]:
    evictions = []
    for pod, preemptor in queue.evicted.values():
        owner = top_owner(queue.simulation.cluster, pod)
        move = Move(pod.key, pod.priority, str(owner) if owner else None, queue.node_of(pod))
        evictions.append(Eviction(move, pod.spec.node_name, preemptor))
    return evictions


def _workload_report(controller: Controller, watch: RolloutWatch) -> WorkloadReport:
    pods = [pod for pod in controller.pods(controller.new) if pod.spec.node_name]
    nodes = filter(None, (controller.cluster.get(Node, pod.spec.node_name) for pod in pods))
    return WorkloadReport(
        controller.blueprint.obj.namespace,
        str(controller.blueprint),
        controller.wanted,
        len(pods),
        len(set(pods).intersection(controller.before)),
        Counter(pod.spec.node_name for pod in pods),
        Counter(node.labels[ZONE] for node in nodes if ZONE in node.labels),
        watch.report(controller),
    )
