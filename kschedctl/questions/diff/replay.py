"""Placing the whole workload anew under one scheduler."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kschedctl.api.caveats import Caveat
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import ints
from kschedctl.cluster.measures import Requested
from kschedctl.cluster.nodes import allowed_for
from kschedctl.cluster.owners import top_owner
from kschedctl.framework.diagnosis import Diagnosis
from kschedctl.framework.sampling import NodeSampler, TieBreaker
from kschedctl.options import Replay
from kschedctl.plugins.volumes.claims import mounts_of
from kschedctl.questions.diff.load import Replicas, workload_name
from kschedctl.questions.diff.metrics import Packing, packing_of
from kschedctl.questions.diff.pools import Aftermath, Pools
from kschedctl.questions.diff.rolling import Roll
from kschedctl.questions.explain.analysis import analyse
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.manifests import workloads_of
from kschedctl.simulation.deciding import decide
from kschedctl.simulation.queue import Queue
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory

# Each cause takes a look at every node.
_MOST_CAUSES = 10


class Setback(NamedTuple):
    """The pods of one workload that got no node."""

    pods: int
    # Empty if there were too many to explain each.
    cause: str


@dataclass(frozen=True)
class Run:
    placed: int
    unschedulable: int
    preemptions: int
    packing: Packing
    # The pods without a node, by the reason that ruled out the most nodes for them.
    reasons: dict[str, int]
    caveats: list[Caveat]
    # By workload: those that could not roll and so stayed, and those that end with pods pending.
    stuck: dict[str, Setback]
    pending: dict[str, Setback]
    aftermath: Aftermath


@dataclass(frozen=True)
class Script:
    """What both sides replay."""

    # Manifests go on top of the cluster.
    load: Inventory | list[Replicas]
    kind: Replay
    samples: bool
    autoscales: bool
    pools: Pools

    def run(self, side: Simulation, seed: int) -> Run:
        with side.trial():
            side.sampler, side.tie_breaker = NodeSampler(self.samples), TieBreaker(seed)
            return _Replay(side, self, random.Random(seed)).run()


class _Replay:
    def __init__(self, side: Simulation, script: Script, chance: random.Random) -> None:
        self._side, self._script, self._chance = side, script, chance
        self._autoscalers = script.pools.autoscalers(side)
        self._stuck: dict[str, Setback] = {}
        self._preemptions = 0

    def run(self) -> Run:
        side, load = self._side, self._script.load
        side.autoscalers = self._autoscalers if self._script.autoscales else ()
        if isinstance(load, Inventory):
            controllers = workloads_of(side, load)
            side.settle()
            placed = sum(each.placed for each in controllers)
            without = sum(each.wanted for each in controllers) - placed
        else:
            order = self._chance.sample(load, len(load))
            pods = self._rolled(order) if self._script.kind is Replay.ROLL else self._rebuilt(order)
            for pod in self._now(pods):
                if not pod.spec.node_name:
                    side.queue.add(pod)
            side.settle()
            placed = sum(bool(pod.spec.node_name) for pod in self._now(pods))
            without = len(pods) - placed
        return Run(
            placed,
            without,
            self._preemptions + len(side.queue.moves()),
            packing_of(side),
            _reasons(side.queue),
            list(side.caveats),
            self._stuck,
            self._pending(),
            self._script.pools.aftermath(side, self._autoscalers),
        )

    def _now(self, pods: Iterable[Pod]) -> list[Pod]:
        return list(filter(None, (self._side.cluster.get(Pod, pod.name, pod.namespace) for pod in pods)))

    def _rolled(self, order: list[Replicas]) -> list[Pod]:
        """Roll one workload after another, and return the pods that count: not those of a roll that stuck."""
        side, counted = self._side, []
        progress, side.progress = side.progress, None
        for index, (workload, running, pending, pace) in enumerate(order, 1):
            # Some may have been preempted since.
            serving = [pod for pod in self._now(running) if pod.spec.node_name] if pace else []
            counted += [*pending, *running]
            if pace is None or not serving:
                continue
            names = {pod.name for pod in serving}
            counted[-len(running) :] = [pod for pod in running if pod.name not in names]
            with side.cluster.transaction() as transaction, side.own_queue() as queue:
                side.controllers.append(roll := Roll(side, serving, pace))
                side.settle()
                if roll.waiting:
                    cause = self._cause(roll.waiting[0], len(self._stuck))
                    self._stuck[workload] = Setback(len(serving), cause)
                else:
                    transaction.keep()
                    counted += roll.pods
                    self._preemptions += len(queue.moves())
            if progress is not None:
                progress(len(order) - index)
        return counted

    def _rebuilt(self, order: list[Replicas]) -> list[Pod]:
        """Empty the nodes, and put the pods back with those first that have the least choice."""
        side, running = self._side, [each.running for each in order if each.running]
        running.sort(key=lambda pods: self._choice(pods[0]))
        for pods in running:
            for pod in pods:
                side.cluster.put(pod.unbound())
        for pods in running:  # one that finds no node gets its second try with the pending ones
            with side.own_queue(preempt=False) as queue:
                for pod in pods:
                    queue.replace(pod)
                queue.run()
        return [pod for each in order for pod in (*each.running, *each.pending)]

    def _choice(self, pod: Pod) -> tuple[bool, bool, int, bool, float]:
        """Rank a pod by how few places it could take. One that follows other pods must come after them."""
        cluster, spec, accounting = self._side.cluster, pod.spec, self._side.behaviours.accounting
        allowed = allowed_for(cluster, pod)
        keeps_apart = spec.affinity.pod_anti_affinity.required or spec.topology_spread_constraints
        row = cluster.pod_row(pod)
        size = max(
            cluster.pods.weights(Requested(name, accounting), ints([row]))[0] / max(largest, 1)
            for name, largest in self._script.pools.largest.items()
        )
        follows = bool(spec.affinity.pod_affinity.required)
        return follows, mounts_of(pod) is None, int(allowed.sum()), not keeps_apart, -size

    def _pending(self) -> dict[str, Setback]:
        members: dict[str, list[Pod]] = {}
        for result in self._side.queue.results.values():
            if result.node is None:
                name = workload_name(result.pod, top_owner(self._side.cluster, result.pod))
                members.setdefault(name, []).append(result.pod)
        largest_first = sorted(members.items(), key=lambda each: (-len(each[1]), each[0]))
        return {
            name: Setback(len(pods), self._cause(pods[0], index))
            for index, (name, pods) in enumerate(largest_first)
        }

    def _cause(self, pod: Pod, explained: int) -> str:
        side = self._side
        if (profile := side.profile_for(pod)) is None:
            return f"no profile is named {pod.scheduler_name}"
        if explained >= _MOST_CAUSES:
            return ""
        with side.trial():
            attempt = decide(side, pod, profile, preempt=False)
            lead = analyse(side, attempt, Diagnosis(attempt), Depth(nodes=0, groups=0)).lead
        if lead is None:
            return attempt.message or ""
        return f"on {lead.where}: {lead.what}" if lead.where else lead.what


def _reasons(queue: Queue) -> dict[str, int]:
    reasons: Counter[str] = Counter()
    for result in queue.results.values():
        if result.node is None:
            counts = result.reasons
            reasons[max(sorted(counts), key=counts.__getitem__, default=str(result.outcome))] += 1
    return dict(reasons.most_common())
