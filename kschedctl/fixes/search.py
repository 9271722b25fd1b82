"""Finding fixes: sets of remedies that a trial proves, sized for the whole workload."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from kschedctl.admission.budgets import Budgets
from kschedctl.admission.field_errors import RejectedError
from kschedctl.api.changes import Change, Create, Delete, Patch
from kschedctl.api.decoding import from_document
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.nodes import names_of
from kschedctl.fixes.candidates import Candidate
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.proof import Proof, evicted_by, patches_pod, prove
from kschedctl.fixes.ranking import Rank, harm_of
from kschedctl.framework.profile import Profile
from kschedctl.framework.remedy import MAX_CHANGES, Kind, is_movable
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.plugins.default_preemption.budgets import Budgets as PreemptionBudgets
from kschedctl.simulation.deciding import consequences, decide
from kschedctl.simulation.moves import Move, fates
from kschedctl.simulation.simulation import Simulation

MOST_FIXES = 3
_MOST_CANDIDATES = 60
# Each trial may then call another program.
_MOST_WITH_EXTENDERS = 6
# Each of these searches every node for victims.
_MOST_PREEMPTIONS = 6
_MANY_STEPS = 5
# No one pod shows what these do: only a controller can act on them.
_FOR_CONTROLLERS = (Kind.UPDATE_STRATEGY, Kind.ROLL_BACK, Kind.RAISE_QUOTA, Kind.POD_SECURITY_LEVEL)


class Landing(NamedTuple):
    """What the scheduler does with the pod once the changes are made."""

    outcome: Outcome
    node: str | None
    best_nodes: tuple[str, ...] = ()
    victims: tuple[Pod, ...] = ()
    moves: Sequence[Move] = ()


@dataclass(frozen=True)
class Fix:
    candidate: Candidate
    summary: str
    risk: str
    changes: tuple[Change, ...]
    landing: Landing
    proof: Proof
    # The pods get their nodes from an autoscaler.
    needs_autoscaler: bool = False

    @property
    def is_whole(self) -> bool:
        """Tell whether it places every replica, and does not just hand the problem on to another pod."""
        strands = any(move.is_stranded for move in self.proof.moves)
        return self.proof.is_complete and (not strands or self.candidate.has(Kind.DAEMON_PRIORITY))

    def for_pod(self, pod: Pod) -> Fix:
        """Return the same fix for another pod that is just like the one that it was found for."""
        changes = (Patch(pod, each.edits) if patches_pod(each) else each for each in self.changes)
        return replace(self, changes=tuple(changes))

    @property
    def rank(self) -> tuple[bool, bool, int, Rank]:
        return not self.proof.is_complete, not self.is_whole, -self.proof.placed, self.candidate.rank


class FixFinder:
    def __init__(self, simulation: Simulation, goal: Goal, profile: Profile) -> None:
        self._simulation, self._goal, self._profile = simulation, goal, profile

    def find(self, candidates: Iterable[Candidate], most: int = MOST_FIXES) -> list[Fix]:
        """Prove the candidates in the order of their rank, until enough whole fixes are found."""
        fixes: dict[frozenset[tuple[Kind, str]], Fix] = {}
        tried = preemptions = 0
        has_extenders = any(each.is_called for each in self._profile.extenders)
        for candidate in sorted(candidates, key=lambda each: (len(each.remedies) > MAX_CHANGES, each.rank)):
            better = sum(fix.is_whole and fix.candidate.rank <= candidate.rank for fix in fixes.values())
            if better >= most or tried == (_MOST_WITH_EXTENDERS if has_extenders else _MOST_CANDIDATES):
                break
            is_elaboration = any(approach <= candidate.approach for approach in fixes)
            if is_elaboration or (candidate.preempts and preemptions == _MOST_PREEMPTIONS):
                continue
            if not self._may_evict(evicted_by(candidate.changes)):
                continue
            tried, preemptions = tried + 1, preemptions + candidate.preempts
            least = self._least(candidate)
            if least and least.approach not in fixes and (fix := self._prove(least)):
                fixes[least.approach] = fix
        return sorted(fixes.values(), key=lambda fix: fix.rank)[:most]

    def _may_evict(self, pods: Sequence[Pod]) -> bool:
        """Tell whether these pods run, are not the workload's own, and have budgets that let them go."""
        cluster = self._simulation.cluster
        if any(pod.key in self._goal.imagined or self._goal.owns(cluster, pod) for pod in pods):
            return False
        budgets = Budgets(cluster)
        with cluster.transaction():
            for pod in pods:
                if budgets.blocking(pod):
                    return False
                cluster.delete(pod)
        return True

    def _least(self, candidate: Candidate) -> Candidate | None:
        """Strip the candidate of the remedies that it can do without. Return None if too many are left."""
        if len(candidate.remedies) > 1 and not self._try(candidate.changes, preempt=candidate.preempts):
            return None
        for remedy in sorted(candidate.remedies, key=lambda remedy: -harm_of(remedy)):
            if (rest := candidate.without(remedy)).remedies and self._try(
                rest.changes, preempt=rest.preempts
            ):
                candidate = rest
        return candidate if len(candidate.remedies) <= MAX_CHANGES else None

    def _prove(self, candidate: Candidate) -> Fix | None:
        goal, landing = self._goal, None
        if not candidate.has(*_FOR_CONTROLLERS) and (landing := self._sieve(candidate)) is None:
            return None
        if landing is not None and not goal.is_controlled and len(goal.pending) == 1:
            proof: Proof | None = Proof(goal.wanted, goal.wanted, landing.moves)
        else:
            sized, proof = self._sized(candidate)
            if sized is not candidate and landing is not None:
                landing = self._try(sized.changes, preempt=sized.preempts)
            candidate = sized
        if proof is None or not (proof.is_complete or (landing and proof.placed)):
            return None
        return self._fix(candidate, landing or Landing(Outcome.SCHEDULED, proof.node), proof)

    def _sieve(self, candidate: Candidate) -> Landing | None:
        """Check that the changes get the one pod a node, and that each of them is needed."""
        changes, cluster = candidate.changes, self._simulation.cluster
        if len(changes) > MAX_CHANGES:
            return None
        landing = self._try(self._with_replacements(candidate), preempt=candidate.preempts, follow_up=True)
        if landing is None or (candidate.preempts and landing.outcome is not Outcome.PREEMPTS):
            return None
        # Preemption would spare neither a DaemonSet's pod nor a replica of this one.
        if not all(is_movable(pod) and not self._goal.owns(cluster, pod) for pod in landing.victims):
            return None
        if candidate.consequences and not self._try(changes + candidate.consequences, preempt=False):
            return None
        return None if any(self._try(lesser, preempt=True) for lesser in _lesser_sets(candidate)) else landing

    def _sized(self, candidate: Candidate) -> tuple[Candidate, Proof | None]:
        """Take one remedy as much further as it takes to place every replica, if any step does."""
        remedy = next((each for each in candidate.remedies if each.further), None)

        @cache
        def attempt(step: int) -> tuple[Candidate, Proof | None]:
            sized = candidate
            if step and remedy is not None:
                sized = replace(candidate, remedies=(*candidate.without(remedy).remedies, steps[step - 1]()))
            targets = (each.target for each in sized.changes if isinstance(each, Patch))
            if any(isinstance(each, Node) and each.name in self._goal.drained for each in targets):
                return sized, None
            return sized, prove(self._simulation, self._goal, sized.changes + sized.consequences)

        def is_enough(step: int) -> bool:
            return (proof := attempt(step)[1]) is not None and proof.is_complete

        def placed(step: int) -> int:
            return proof.placed if (proof := attempt(step)[1]) else 0

        if is_enough(0) or remedy is None or remedy.further is None:
            return attempt(0)
        steps, tried = remedy.further(self._goal.wanted), [0]
        # If each step places as many pods as the first, as a new node does, two more trials are enough.
        if steps and (gain := placed(1) - placed(0)) > 0:
            guess = math.ceil((self._goal.wanted - placed(0)) / gain)
            if _MANY_STEPS <= guess <= len(steps) and is_enough(guess) and not is_enough(guess - 1):
                return attempt(guess)
        while tried[-1] < len(steps):
            tried.append(min(2 * tried[-1] or 1, len(steps)))
            if is_enough(tried[-1]):
                return attempt(bisect_left(range(tried[-1]), True, tried[-2] + 1, key=is_enough))
            if len(tried) >= 4 and len(set(map(placed, tried[-4:]))) == 1:  # something else is in the way
                break
        return attempt(0)

    def _fix(self, candidate: Candidate, landing: Landing, proof: Proof) -> Fix:
        summary = candidate.summary
        if landing.victims:
            summary += f", so that it evicts {listed((pod.key for pod in landing.victims), 2)}"
        violations = PreemptionBudgets(self._simulation.cluster).violated_by(
            [pod for pod in landing.victims if not pod.terminating]
        )
        budgets = sorted({name for names in violations.values() for name in names})
        breach = f"it violates PodDisruptionBudget {listed(budgets)}" if budgets else ""
        risk = candidate.risk(*fates(proof.moves), breach)
        changes = self._with_replacements(candidate)
        if not candidate.has(Kind.MOVE_ANCHOR):  # room is made last, when the pod is ready to take it
            changes = tuple(sorted(changes, key=lambda change: isinstance(change, Delete)))
        return Fix(candidate, summary, risk, changes, landing, proof)

    def _with_replacements(self, candidate: Candidate) -> tuple[Change, ...]:
        """Return the changes. A pod that this one must follow is created where its controller puts it."""
        if not candidate.has(Kind.MOVE_ANCHOR):
            return candidate.changes
        simulation, made = self._simulation, []
        with simulation.trial() as queue:
            simulation.apply(candidate.changes)
            simulation.settle()
            for pod, move in zip(evicted_by(candidate.changes), queue.moves(), strict=False):
                document = pod.document()
                document["spec"]["nodeName"] = move.destination
                made += [Create(from_document(Pod, document, pod.origin))] if move.destination else []
        return (*candidate.changes, *made)

    def _try(self, changes: Sequence[Change], *, preempt: bool, follow_up: bool = False) -> Landing | None:
        """Schedule the pod with the changes made. `follow_up` also finds what becomes of evicted pods."""
        simulation, cluster, own = self._simulation, self._simulation.cluster, self._goal.pod
        assert own is not None
        with simulation.trial():
            try:
                simulation.apply(changes)
            except (LookupError, RejectedError):
                return None
            pod = cluster.get(Pod, own.name, own.namespace) or own
            attempt = decide(simulation, pod, simulation.profile_for(pod) or self._profile, preempt=preempt)
            if attempt.node is None:
                return None
            node = cluster.nodes[attempt.node].name
            best = tuple(names_of(cluster, attempt.tied)) or (node,)
            moves = consequences(simulation, attempt) if follow_up else ()
            return Landing(attempt.outcome, node, best, attempt.victims, moves)


def _lesser_sets(candidate: Candidate) -> Iterator[tuple[Change, ...]]:
    """Yield the changes without one remedy, and without one object's change."""
    whole = candidate.changes
    lesser = [whole[:index] + whole[index + 1 :] for index in range(len(whole))]
    lesser += [candidate.without(remedy).changes for remedy in candidate.remedies]
    return filter(None, dict.fromkeys(lesser))
