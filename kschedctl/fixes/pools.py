"""Fixes that get an autoscaler to add nodes. Each is proven with the autoscalers in the loop."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kschedctl.api.changes import Change, Patch
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.growth import additions
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.records import Refusal, Why
from kschedctl.autoscalers.scale_up import scale_up
from kschedctl.autoscalers.waiting import waiting_pods
from kschedctl.cluster.nodes import selected_by
from kschedctl.fixes.candidates import Candidate
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.proof import carry_out, patches_pod
from kschedctl.fixes.ranking import Harm, harm_of
from kschedctl.fixes.search import Fix, Landing
from kschedctl.framework.remedy import MAX_CHANGES, Kind, Remedy
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.simulation.simulation import Simulation

# Each trial runs the autoscalers, and some run them several times more to size a limit.
_MOST_TRIED = 4


class PoolFixFinder:
    def __init__(self, simulation: Simulation, autoscalers: Sequence[Autoscaler], goal: Goal) -> None:
        assert goal.pod is not None
        self._simulation, self._autoscalers, self._goal, self._pod = simulation, autoscalers, goal, goal.pod

    def find(self, refusals: Sequence[Refusal], others: Iterable[Candidate], most: int) -> list[Fix]:
        """Prove the refusals' remedies, and the harmless ones of `others` that lack only a node."""
        found = [*_but_for_a_node(others), *(Candidate((each,)) for each in self._remedies(refusals))]
        fixes: list[Fix] = []
        for candidate in sorted(dict.fromkeys(found), key=lambda each: each.rank[0])[:_MOST_TRIED]:
            is_new = all(fix.candidate.approach != candidate.approach for fix in fixes)
            if is_new and sum(fix.is_whole for fix in fixes) < most and (fix := self._prove(candidate)):
                fixes.append(fix)
        return sorted(fixes, key=lambda fix: fix.rank[:3])[:most]

    def _remedies(self, refusals: Sequence[Refusal]) -> Iterator[Remedy]:
        # If other nodes have the labels, the pod was not meant for this pool.
        has_own_nodes = selected_by(self._simulation.cluster, self._pod).any()
        for refusal in refusals:
            for remedy in refusal.remedies:
                is_misuse = has_own_nodes and refusal.why is Why.LABEL and remedy.kind is Kind.LABEL_NODE
                kind, changes = (
                    Kind.RELABEL_NODE if is_misuse else remedy.kind,
                    map(self._aimed, remedy.changes),
                )
                yield replace(remedy, kind=kind, changes=tuple(changes))

    def _aimed(self, change: Change) -> Change:
        """Aim a change that was found in another trial at the pod, or at its object as it is now."""
        if not isinstance(change, Patch):
            return change
        old = change.target
        now = (
            self._pod
            if isinstance(old, Pod)
            else self._simulation.cluster.get(type(old), old.name, old.namespace)
        )
        return Patch(now or old, change.edits)

    def _prove(self, candidate: Candidate) -> Fix | None:
        """Prove a candidate. If it only uncovers the pool's next refusal, add the remedy for that."""
        simulation, goal = self._simulation, self._goal
        with simulation.trial():
            simulation.autoscalers = self._autoscalers
            if (proof := carry_out(simulation, goal, candidate.changes)) is None:
                return None
            own = (
                pod
                for pod in waiting_pods(simulation)
                if goal.owns(simulation.cluster, pod) or pod.key == self._pod.key
            )
            result = scale_up(simulation, list(own))
        if proof.is_complete:
            if result is None or not result.hosts:
                return None  # it needs no pool, and so is for the other search to judge
            risk = candidate.risk(listed(additions(result.nodes)))
            landing = Landing(Outcome.SCHEDULED, proof.node)
            return Fix(
                candidate, candidate.summary, risk, candidate.changes, landing, proof, needs_autoscaler=True
            )
        if result is None or not result.refused or len(candidate.remedies) == MAX_CHANGES:
            return None
        new = (
            each
            for each in self._remedies(result.refused[0].reasons)
            if (each.kind, each.subject) not in candidate.approach
        )
        remedy = next(new, None)
        return None if remedy is None else self._prove(Candidate((*candidate.remedies, remedy)))


def _but_for_a_node(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    for candidate in (each for each in candidates if each.has(Kind.ADD_NODE)):
        rest = tuple(each for each in candidate.remedies if each.kind is not Kind.ADD_NODE)
        if rest and all(
            harm_of(each) < Harm.CAPACITY and all(map(patches_pod, each.changes)) for each in rest
        ):
            yield Candidate(rest)
