"""The scheduling queue: pods are placed one after another, and each sees those before it."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from kschedctl.api.pod import Pod
from kschedctl.framework.binding import run_binding_cycle
from kschedctl.framework.interface import QueueSortPlugin
from kschedctl.framework.schedule_one import Attempt, Outcome
from kschedctl.framework.status import SUCCESS
from kschedctl.simulation.api_server import delete_pod, renew_ephemeral_claims
from kschedctl.simulation.assembly import default_profile
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.storage import provision_for

# The filters that another pod's arrival can satisfy. Any filter can be helped by a departure.
_HELPED_BY_ARRIVALS = ("InterPodAffinity", "PodTopologySpread")

# Called after each attempt, with the number of pods in the queue.
Progress = Callable[[int], object]


@dataclass(frozen=True)
class Result:
    """The last thing that the scheduler did with a pod."""

    pod: Pod
    outcome: Outcome
    node: str | None = None
    message: str | None = None
    victims: tuple[Pod, ...] = ()


@dataclass
class _Waiting:
    pod: Pod
    arrivals: int | None
    departures: int


@dataclass
class Queue:
    """It always ends: a pod is tried again only after a change, and evicts only pods of lower priority."""

    simulation: Simulation
    preempt: bool = True
    progress: Progress | None = None
    # By pod key, in the order of the decisions.
    results: dict[str, Result] = field(default_factory=dict)
    # The pods that preemption evicted, as they were, each with the key of its preemptor.
    evicted: dict[str, tuple[Pod, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._active: list[tuple[tuple[float, ...], int, Pod]] = []
        self._waiting: dict[str, _Waiting] = {}
        self._tickets = itertools.count()
        self._arrivals = self._departures = 0
        # Pods like one that has just failed fail alike, for as long as nothing changes.
        self._failures: dict[Hashable, tuple[Result, bool]] = {}
        sorters = default_profile(self.simulation).at(QueueSortPlugin)
        self._key: Callable[[Pod], tuple[float, ...]] = (
            sorters[0].queue_key if sorters else lambda pod: (-pod.priority,)
        )

    def add(self, pod: Pod) -> None:
        """The pod is in the cluster already, unbound."""
        heapq.heappush(self._active, (self._key(pod), next(self._tickets), pod))

    def remove(self, pod: Pod) -> None:
        delete_pod(self.simulation, pod)
        self._waiting.pop(pod.key, None)
        self.results.pop(pod.key, None)
        self.note_change()

    def replace(self, pod: Pod) -> None:
        """Evicts the pod, and queues its replacement under the same name."""
        self.simulation.cluster.put(fresh := pod.unbound())
        renew_ephemeral_claims(self.simulation, fresh)
        self.note_change()
        self.add(fresh.with_spec(node_name=pod.spec.node_name) if pod.is_daemon else fresh)

    def node_of(self, pod: Pod) -> str | None:
        """Where the pod, or its replacement, is now."""
        current = self.simulation.cluster.get(Pod, pod.name, pod.namespace)
        return (current.spec.node_name or None) if current else None

    def note_change(self) -> None:
        """For a change that may have made room."""
        self._departures += 1
        self._failures.clear()

    def run(self) -> bool:
        """Until no pod is left that could be placed. Says whether any was."""
        arrivals = self._arrivals
        while self._active or self._reactivate():
            pod = heapq.heappop(self._active)[-1]
            stored = self.simulation.cluster.get(Pod, pod.name, pod.namespace)
            if stored is not None and not stored.spec.node_name:
                result = self._schedule(pod)
                self.results.pop(pod.key, None)
                self.results[pod.key] = result
                if self.progress is not None:
                    self.progress(len(self._active))
        return self._arrivals > arrivals

    def _reactivate(self) -> bool:
        for key, waiting in list(self._waiting.items()):
            if waiting.departures != self._departures or waiting.arrivals not in (None, self._arrivals):
                self.add(self._waiting.pop(key).pod)
        return bool(self._active)

    def _schedule(self, pod: Pod) -> Result:
        simulation = self.simulation
        if (profile := simulation.profile_for(pod)) is None:
            return Result(pod, Outcome.UNKNOWN)
        if not self._failures or pod.likeness not in self._failures:
            attempt = simulation.attempt(pod, profile, preempt=self.preempt)
            if attempt.node is None:
                result = Result(pod, attempt.outcome, message=attempt.message)
            elif (result := self._place(attempt, attempt.node)).node is not None:
                return result
            alone = (attempt.filtering.alone.get(name) for name in _HELPED_BY_ARRIVALS)
            self._failures[pod.likeness] = result, any(v is not None and not v.ok.all() for v in alone)
        failure, awaits_arrivals = self._failures[pod.likeness]
        self._waiting[pod.key] = _Waiting(pod, self._arrivals if awaits_arrivals else None, self._departures)
        return Result(pod, failure.outcome, message=failure.message)

    def _place(self, attempt: Attempt, node: int) -> Result:
        simulation, pod = self.simulation, attempt.cycle.pod
        victims = tuple(victim.pod for victim in attempt.post_filter.victims) if attempt.post_filter else ()
        for victim in victims:
            self.evicted.setdefault(victim.key, (victim, pod.key))
            if victim.controller is None or victim.is_static or victim.terminating:
                delete_pod(simulation, victim)
                self.note_change()
            else:
                self.replace(victim)
        target = simulation.cluster.nodes[node]
        if (status := run_binding_cycle(attempt.cycle, node)) != SUCCESS:
            return Result(pod, Outcome.UNSCHEDULABLE, message=status.message)
        provision_for(simulation.cluster, pod, target)
        simulation.chance.advance()
        self._arrivals += 1
        self._failures.clear()
        return Result(pod, attempt.outcome, target.name, attempt.message, victims)
