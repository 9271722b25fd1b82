"""How each workload of a `place` has fared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from kschedctl.api.node import ZONE, Node
from kschedctl.api.requests import pod_requests, sizing
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.base import Controller
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.differences import Difference, differences_of
from kschedctl.questions.rollouts import Rollout, RolloutWatch
from kschedctl.simulation.moves import Move
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation


@dataclass(frozen=True)
class WorkloadReport:
    namespace: str
    name: str
    wanted: int
    # Of the wanted pods, those that have a node.
    placed: int
    nodes: Counter[str]
    zones: Counter[str]
    # Its scheduler is not one of ours.
    is_unknown: bool
    # How many of the placed pods cannot start, and how many of the others nothing creates.
    not_started: int = 0
    not_created: int = 0
    # The policy that refuses its pods, if no pod lacks a node for another reason.
    refused_by: str = ""
    # Only those of its pods are counted that a what-if flag has put out.
    is_displaced: bool = False
    # The API server would not take the manifest.
    is_refused: bool = False
    # The placed pods that had their node before.
    kept: int = 0
    # How many fewer pods it wants than it had.
    removed: int = 0
    rollout: Rollout | None = None
    # Pods that are not ready, and so hold up the rest, and how many pods a scale-down cannot remove.
    awaited: list[str] = field(default_factory=list)
    surplus: int = 0
    # Whether it is an update that waits only for its own new pods, which goes without saying.
    awaits_itself: bool = False
    # Under OnDelete: how many pods would not come back, once they are deleted and get the new template.
    doomed: int = 0
    # Its pods ask for neither CPU nor memory, as in many charts by default, so that they fit says little.
    requests_nothing: bool = False
    differences: list[Difference] = field(default_factory=list)

    @property
    def falls_short(self) -> bool:
        has_fault = self.is_refused or self.is_deadlocked or self.not_started or self.surplus or self.doomed
        return not self.is_unknown and bool(self.placed < self.wanted or has_fault)

    @property
    def is_deadlocked(self) -> bool:
        return self.rollout is not None and self.rollout.deadlocked


def report_on(controller: Controller, watch: RolloutWatch | None, doomed: int) -> WorkloadReport:
    queue, every = controller.simulation.queue, controller.pods(controller.new)
    pods = [pod for pod in every if pod.spec.node_name]
    requests = pod_requests(sizing(pods[-1]), controller.simulation.behaviours.accounting) if pods else {}
    nodes, is_whole = Counter(pod.spec.node_name for pod in pods), len(pods) == len(every)
    hindered = [
        key
        for key in queue.hindrances
        if key.partition("/")[2] in controller.new and key.startswith(f"{controller.manifest.obj.namespace}/")
    ]
    return WorkloadReport(
        controller.manifest.obj.namespace,
        str(controller.manifest),
        controller.wanted,
        min(placed := controller.placed, controller.wanted),
        nodes,
        _zones(controller.cluster, nodes),
        not is_whole and controller.is_unknown,
        not_started=sum(pod.key in hindered and not pod.terminating for pod in pods) if hindered else 0,
        refused_by=_policy(controller.refused) if is_whole else "",
        is_refused=controller.is_refused,
        kept=min(len(set(pods).intersection(controller.before)), placed, controller.wanted),
        removed=0 if controller.is_refused else max(len(controller.before) - controller.wanted, 0),
        rollout=watch.report() if watch else None,
        awaited=[pod.name for pod in controller.awaited],
        surplus=controller.surplus,
        awaits_itself=controller.is_update
        and not any(pod.metadata.uid or pod.name in controller.old for pod in controller.awaited),
        doomed=doomed,
        requests_nothing=bool(pods) and not (requests.get("cpu") or requests.get("memory")),
        differences=differences_of(controller),
    )


def report_on_displaced(simulation: Simulation, workload: str, moves: Sequence[Move]) -> WorkloadReport:
    results = [
        result for move in moves if (result := simulation.queue.results.get(move.pod)) and not result.node
    ]
    nodes = Counter(move.destination for move in moves if move.destination)
    return WorkloadReport(
        moves[0].pod.partition("/")[0],
        workload,
        len(moves),
        nodes.total(),
        nodes,
        _zones(simulation.cluster, nodes),
        any(result.outcome is Outcome.UNKNOWN for result in results),
        not_started=sum(bool(move.destination and move.hindrance) for move in moves),
        not_created=len(moves) - nodes.total() - len(results),
        refused_by=_policy(results),
        is_displaced=True,
    )


def _zones(cluster: Cluster, nodes: Counter[str]) -> Counter[str]:
    zones = Counter[str]()
    for name, pods in nodes.items():
        if (node := cluster.get(Node, name)) is not None and ZONE in node.labels:
            zones[node.labels[ZONE]] += pods
    return zones


def _policy(results: Iterable[Result]) -> str:
    policies = {result.refused_by for result in results}
    return policies.pop() if len(policies) == 1 else ""
