"""Karpenter in the loop: each turn is one pass, whose NodeClaims are launched at once."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

from kschedctl.api.autoscaling import NODE_POOL, NodeClaim, NodePool
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.fitting import disagreement
from kschedctl.autoscalers.instance_types import Offer
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.karpenter.bins import Bin, Claim
from kschedctl.autoscalers.karpenter.disruption import holds
from kschedctl.autoscalers.karpenter.limits import raised_limits
from kschedctl.autoscalers.karpenter.node_claims import stuck_launch
from kschedctl.autoscalers.karpenter.passes import Pass
from kschedctl.autoscalers.karpenter.pools import pool_named
from kschedctl.autoscalers.karpenter.providers import AUTO_MODE, Provider, provider_of
from kschedctl.autoscalers.karpenter.refusals import refusal_of
from kschedctl.autoscalers.karpenter.scheduler import Policy, Scheduler
from kschedctl.autoscalers.karpenter.validation import pod_fault
from kschedctl.autoscalers.launches import seat
from kschedctl.autoscalers.programs import Program, find_program, stopped
from kschedctl.autoscalers.records import KARPENTER, Hold, Pool, Refusal
from kschedctl.autoscalers.waiting import waiting_pods
from kschedctl.simulation.simulation import Simulation


def karpenters(simulation: Simulation, offer: Offer | None) -> list[Karpenter]:
    """Return one for each provider that has a pool. Auto Mode may run beside a Karpenter of the user's."""
    pools = simulation.cluster.all(NodePool)
    providers = dict.fromkeys(provider_of(pool.spec.template.spec.node_class_ref) for pool in pools)
    return [Karpenter(simulation, provider, offer) for provider in providers]


class Karpenter(Autoscaler):
    name = KARPENTER

    def __init__(self, simulation: Simulation, provider: Provider, offer: Offer | None) -> None:
        super().__init__(simulation, offer)
        self._provider = provider

    def reconcile(self) -> bool:
        if not (pods := self._pods()) or self._standstill():
            return False
        turn = self._pass(pods)
        has_arrivals = turn.let_nodes_arrive()
        with turn.solved() as scheduler:
            claims = [claim for claim in scheduler.claims if not turn.failure_of(claim)]
        if not claims and not has_arrivals:
            return False
        names = {claim.host: turn.launcher.launch(claim) for claim in claims}
        waiting = {pod.key for pod in pods}
        plan = ((pod, names.get(own.host, own.host)) for pod, own in scheduler.plan if pod.key in waiting)
        seat(self.simulation, [(pod, name) for pod, name in plan if name not in turn.stuck])
        return True

    def refusals(self, pods: Sequence[Pod]) -> dict[str, list[Refusal]]:
        standstill = self._standstill()
        found = {pod.key: [each] for pod in pods if (each := self._fault_of(pod) or standstill)}
        if len(found) == len(pods):
            return found
        turn, alike = self._pass(self._pods()), dict[Hashable, list[Refusal]]()
        with turn.solved() as scheduler:
            plan = {pod.key: own for pod, own in scheduler.plan}
            for pod in (pod for pod in pods if pod.key not in found):
                place = plan.get(pod.key) or turn.in_vain.get(pod.key)
                if (key := (pod.equivalence_key, place)) not in alike:
                    alike[key] = self._refusals_of(pod, place, turn, scheduler)
                found[pod.key] = alike[key]
        return found

    def with_enough(self, limit: Refusal, pods: Sequence[Pod]) -> Refusal:
        pool = self.cluster.get(NodePool, limit.pool or "")
        assert pool is not None
        return replace(limit, remedies=tuple(raised_limits(self, pool, limit, pods)))

    def pool_of(self, node: Node) -> Pool | None:
        pool = self.cluster.get(NodePool, node.labels.get(NODE_POOL, ""))
        return pool_named(pool.name) if pool and self._owns(pool) else None

    def holds(self, node: Node) -> list[Hold]:
        return holds(self.cluster, node, self.simulation.basis.now)

    def _refusals_of(
        self, pod: Pod, place: Bin | str | None, turn: Pass, scheduler: Scheduler
    ) -> list[Refusal]:
        """Explain a pod that is left, given the bin or the node that Karpenter means it to have, if any."""
        if isinstance(place, Claim) and (failure := turn.failure_of(place)):
            return [failure]
        if place is None or isinstance(place, Claim):
            return [*(refusal_of(scheduler, each, pod) for each in turn.templates), *turn.unused]
        name = place if isinstance(place, str) else place.host
        node = self.cluster.get(Node, name)
        pool = node.labels.get(NODE_POOL) if node else None
        return [turn.stuck.get(name) or disagreement(self.simulation, KARPENTER, pool, pod, name)]

    def _pass(self, pods: Sequence[Pod]) -> Pass:
        pools = [pool for pool in self.cluster.all(NodePool) if self._owns(pool)]
        return Pass(self.simulation, pools, self._claims(), pods, self.offer, self._policy)

    def _pods(self) -> list[Pod]:
        """List the pods that wait, and that Karpenter tries to place."""
        pods = waiting_pods(self.simulation)
        kinds = [(pod.equivalence_key, pod.terminating) for pod in pods]
        faults = {kind: self._fault_of(pod) for kind, pod in dict(zip(kinds, pods, strict=True)).items()}
        return [pod for kind, pod in zip(kinds, pods, strict=True) if faults[kind] is None]

    def _fault_of(self, pod: Pod) -> Refusal | None:
        return pod_fault(self.cluster, self._provider, self._policy, pod)

    def _owns(self, pool: NodePool) -> bool:
        return provider_of(pool.spec.template.spec.node_class_ref) is self._provider

    def _claims(self) -> list[NodeClaim]:
        claims = self.cluster.all(NodeClaim)
        return [claim for claim in claims if provider_of(claim.spec.node_class_ref) is self._provider]

    def _standstill(self) -> Refusal | None:
        """Say why Karpenter does nothing at all, or return None if it works."""
        if (program := self._program) and program.is_stopped:
            return stopped(KARPENTER, program)
        now = self.simulation.basis.now
        return next(filter(None, (stuck_launch(claim, now) for claim in self._claims())), None)

    @property
    def _program(self) -> Program | None:
        return None if self._provider is AUTO_MODE else find_program(self.cluster, KARPENTER)

    @cached_property
    def _policy(self) -> Policy:
        if (program := self._program) is None:
            return Policy()
        return Policy(
            program.variables.get("PREFERENCE_POLICY") != "Ignore",
            program.variables.get("MIN_VALUES_POLICY") != "BestEffort",
            program.variables.get("IGNORE_DRA_REQUESTS") != "false",
            not program.is_before(1, 14),
        )
