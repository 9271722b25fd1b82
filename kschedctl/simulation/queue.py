"""The scheduling queue: pods are placed one after another, and each sees those before it."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.owners import top_owner_name
from kschedctl.framework.binding import WAITING, finish_binding, start_binding
from kschedctl.framework.cycle import Permits, WaitingPod
from kschedctl.framework.interface import QueueSortPlugin
from kschedctl.framework.profile import Profile
from kschedctl.framework.replicas import schedule_replica
from kschedctl.framework.result_cache import ResultCache
from kschedctl.framework.schedule_one import Attempt, Outcome, schedule_one
from kschedctl.framework.status import SUCCESS
from kschedctl.plugins.registry import IN_TREE, has_foreign_code
from kschedctl.simulation.api_server import delete_pod, renew_ephemeral_claims
from kschedctl.simulation.batching import OpportunisticBatch
from kschedctl.simulation.hindrances import Hindrance
from kschedctl.simulation.moves import Move
from kschedctl.simulation.results import Result
from kschedctl.simulation.starting import Starting, shared_claims
from kschedctl.simulation.state import Replacer, State
from kschedctl.simulation.storage import provision_for

# The in-tree filters that another pod's arrival can satisfy. Any filter can be helped by a departure.
_HELPED_BY_ARRIVALS = ("InterPodAffinity", "PodTopologySpread")
# A refusal at Permit frees room, which wakes other pods. Without a limit two gangs could take turns for ever.
_MOST_REFUSALS = 2


class _Waiting(NamedTuple):
    pod: Pod
    arrivals: int | None
    departures: int


class Queue:
    """Pods that wait for the scheduler.

    A run always ends: a pod is tried again only after a change, and evicts only pods of lower priority.
    """

    def __init__(self, state: State, preempt: bool = True) -> None:
        self.state, self.preempt, self.permits = state, preempt, Permits()
        # By pod key, in the order of the decisions.
        self.results: dict[str, Result] = {}
        self.hindrances: dict[str, Hindrance] = {}
        self.starting = Starting(state, self.hindrances)
        # The keys of the pods that their own controllers have deleted, and of those that nobody asked about.
        self.withdrawn: set[str] = set()
        self.bystanders: set[str] = set()
        # Each pod as it was, with the reason and any preemptor.
        self._evicted: list[tuple[Pod, str, str | None]] = []
        self._active: list[tuple[tuple[Any, ...], float, Pod]] = []
        self._waiting: dict[str, _Waiting] = {}
        self._tickets = itertools.count()
        self._arrivals = self._departures = self._bound = 0
        # Pods like one that has just failed fail alike, for as long as nothing changes.
        self._failures: dict[Hashable, Result] = {}
        self._refusals = Counter[str]()
        # How many attempts there were, and how often a pod was refused or had at most one node to go to.
        self.attempts = self.setbacks = 0
        self._cache = ResultCache()

    @property
    def unschedulable(self) -> list[Pod]:
        """List the pods that have been tried, and wait for something to change."""
        return [waiting.pod for key, waiting in self._waiting.items() if key not in self.bystanders]

    def add(self, pod: Pod) -> None:
        """Queue a pod that is in the cluster already, unbound."""
        key: tuple[Any, ...] = (-pod.priority,)
        if sorters := self._sorting.at(QueueSortPlugin):
            key = sorters[0].queue_key(self.state.cycle(pod, self._sorting, self.permits))
        arrival, timing = next(self._tickets), self.state.timing
        heapq.heappush(self._active, (key, arrival if timing is None else timing.ticket(arrival), pod))

    def add_bystander(self, pod: Pod) -> None:
        """Let a pod that the real scheduler has given up on try again whenever room comes free."""
        self.bystanders.add(pod.key)
        self._waiting[pod.key] = _Waiting(pod, None, self._departures)

    def remove(self, pod: Pod) -> None:
        """Delete a pod, and forget what was decided about it."""
        delete_pod(self.state, pod)
        self.forget(pod.key)
        self.withdrawn.add(pod.key)
        self.note_change()

    def forget(self, key: str) -> None:
        self.bystanders.discard(key)
        self._waiting.pop(key, None)
        self.results.pop(key, None)
        self.hindrances.pop(key, None)

    def replace(self, pod: Pod) -> None:
        """Take a pod off its node, and queue its replacement under the same name."""
        self.state.cluster.put(fresh := pod.unbound())
        renew_ephemeral_claims(self.state, fresh)
        self.note_change()
        self.add(fresh.with_spec(node_name=pod.spec.node_name) if pod.is_daemon else fresh)

    def evict(self, pod: Pod, reason: str, preemptor: str | None = None, *, stays: bool = False) -> None:
        """Evict a pod and record the move. It is replaced if a controller would replace it.

        A pod that `stays` is on a node whose kubelet will never confirm that it has stopped.
        """
        self._evicted.append((pod, reason, preemptor))
        if self.withdrawn:
            self.withdrawn.discard(pod.key)
        if pod.controller is None or pod.is_static or pod.terminating:
            delete_pod(self.state, pod)
            self.note_change()
        elif self._replacer is None or pod.is_daemon:
            self.replace(pod)
        else:
            self._replacer.replace(pod, stays=stays, is_preempted=preemptor is not None)

    def abandon(self, pod: Pod, reason: str, hindrance: Hindrance) -> None:
        """Record that a pod is out of service, though nothing evicts or replaces it."""
        self._evicted.append((pod, reason, None))
        self.hindrances[pod.key] = hindrance

    def moves(self, *, preempted_only: bool = False) -> list[Move]:
        """List each evicted pod once, with its replacement's node. A bystander's victims are left out."""
        cluster, moves = self.state.cluster, dict[str, Move]()
        for pod, reason, preemptor in self._evicted:
            counts = preemptor not in self.bystanders if preemptor else not preempted_only
            if counts and (key := pod.key) not in moves:
                owner = top_owner_name(cluster, pod)
                is_going = pod.terminating or self.is_withdrawn(pod)
                move = Move(key, pod.spec.node_name, reason, pod.priority, owner, is_going, preemptor)
                moves[key] = move._replace(hindrance=self.hindrances.get(key)).located(cluster)
        return list(moves.values())

    def is_withdrawn(self, pod: Pod) -> bool:
        """Tell whether the pod's own controller has since done away with it, as a rollout does."""
        return pod.key in self.withdrawn and self.state.cluster.pods.find(pod.name, pod.namespace) is None

    def note_change(self) -> None:
        """Wake the pods that wait, after a change that may have made room."""
        self._departures += 1
        self._failures.clear()
        self._batch.expire()

    def act_on(self, attempt: Attempt) -> None:
        """Carry out a decision for a node that was made outside the queue. The pod gets no second try."""
        assert attempt.node is not None
        self.permits = attempt.cycle.permits
        self._refusals[attempt.cycle.pod.key] = _MOST_REFUSALS
        self._record(self._place(attempt, attempt.node))

    def run(self) -> bool:
        """Schedule until no pod is left that could be placed, and tell whether any was, or has started."""
        bound, timing = self._bound, self.state.timing
        while self._active or self._reactivate() or self.permits.waiting:
            if timing is not None and timing.lags():
                return True
            if self._active:
                self._try(heapq.heappop(self._active)[-1])
            elif all(held.verdict is None for held in self.permits.waiting.values()):
                self.permits.run_out_the_clock()
            while self.permits.waiting and (held := self.permits.next_decided()) is not None:
                self._release(held)
        return self.starting.release() or self._bound > bound

    @cached_property
    def _replacer(self) -> Replacer | None:
        return self.state.replacers(self.state) if self.state.replacers else None

    @cached_property
    def _sorting(self) -> Profile:
        return next(iter(self.state.profiles.values()), None) or self.state.default_profile()

    @cached_property
    def _batch(self) -> OpportunisticBatch:
        return OpportunisticBatch(self.state)

    @cached_property
    def _with_foreign_code(self) -> set[str]:
        profiles = (*self.state.profiles.values(), *self.state.stand_ins.values())
        return {profile.name for profile in profiles if has_foreign_code(profile)}

    def _try(self, pod: Pod) -> None:
        stored = self.state.cluster.get(Pod, pod.name, pod.namespace)
        if stored is not None and not stored.spec.node_name:
            # If the name has passed to another pod, that is the one to place.
            self._record(self._schedule(pod if pod is stored or pod.labels == stored.labels else stored))
            self.attempts += 1
            if self.state.progress is not None:
                self.state.progress(len(self._active))

    def _record(self, result: Result) -> None:
        self.results.pop(key := result.pod.key, None)
        self.results[key] = result

    def _release(self, held: WaitingPod) -> None:
        pod, node = held.cycle.pod, self.state.cluster.nodes[held.node]
        if (status := finish_binding(held)) == SUCCESS:
            self._on_bound(pod, node)
            self.results.setdefault(pod.key, Result(pod, Outcome.SCHEDULED, node.name))
            return
        self._record(Result(pod, Outcome.UNSCHEDULABLE, message=status.message))
        self._refusals[pod.key] += 1
        if self._refusals[pod.key] < _MOST_REFUSALS:
            self._waiting[pod.key] = _Waiting(pod, None, self._departures)
        self.note_change()

    def _on_bound(self, pod: Pod, node: Node) -> None:
        if pod.spec.volumes:
            provision_for(self.state.cluster, pod, node)
        self._bound += 1
        if (pod.spec.volumes and shared_claims(pod)) or (node.spec.taints and node.is_lost):
            self.starting.check(self.state.cluster.get(Pod, pod.name, pod.namespace) or pod)

    def _reactivate(self) -> bool:
        for key, waiting in list(self._waiting.items()):
            if waiting.departures != self._departures or waiting.arrivals not in (None, self._arrivals):
                self.add(self._waiting.pop(key).pod)
        return bool(self._active)

    def _schedule(self, pod: Pod) -> Result:
        state = self.state
        if (profile := state.profile_for(pod)) is None:
            return Result(pod, Outcome.UNKNOWN)
        if not self._failures or pod.equivalence_key not in self._failures:
            attempt = self._attempt(pod, profile)
            node = attempt.node
            self.setbacks += attempt.scoring is None and not (pod.is_daemon and node is not None)
            if node is None:
                result = Result.failed(attempt)
            elif (result := self._place(attempt, node)).node is not None:
                return result
            self._failures[pod.equivalence_key] = result
        failure = self._failures[pod.equivalence_key]
        awaits_arrivals = any(name in _HELPED_BY_ARRIVALS or name not in IN_TREE for name in failure.plugins)
        self._waiting[pod.key] = _Waiting(pod, self._arrivals if awaits_arrivals else None, self._departures)
        return replace(failure, pod=pod)

    def _attempt(self, pod: Pod, profile: Profile) -> Attempt:
        cycle = self.state.cycle(pod, profile, self.permits)
        cache = self._cache.for_shape_of(cycle)
        if self._batch.is_possible:
            return self._batch.hinted(schedule_one(cycle, cache, preempt=self.preempt))
        schedule = schedule_one if profile.name in self._with_foreign_code else schedule_replica
        return schedule(cycle, cache, preempt=self.preempt)

    def _place(self, attempt: Attempt, node: int) -> Result:
        state, pod, victims = self.state, attempt.cycle.pod, attempt.victims
        for victim in victims:
            if (held := self.permits.waiting.pop(victim.key, None)) is not None:
                held.reject("preempted")  # it has not started, so it only loses its place
                self._release(held)
            else:
                self.evict(victim, f"preempted by {pod.key}", pod.key)
        target = state.cluster.nodes[node]
        if (status := start_binding(attempt.cycle, node)) == SUCCESS:
            self._on_bound(pod, target)
        elif status != WAITING:
            return Result(pod, Outcome.UNSCHEDULABLE, message=status.message)
        state.sampler.advance()
        state.tie_breaker.advance()
        self._arrivals += 1
        self._failures.clear()
        return Result(pod, attempt.outcome, target.name, attempt.message, victims)
