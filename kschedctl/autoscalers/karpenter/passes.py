"""One look that Karpenter takes at the cluster: its pools, the nodes that it counts on, and its plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from kschedctl.admission.budgets import Budgets
from kschedctl.api.autoscaling import NodeClaim, NodePool
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.daemons import daemon_pods
from kschedctl.autoscalers.events import never_joining
from kschedctl.autoscalers.instance_types import Offer
from kschedctl.autoscalers.karpenter import node_claims
from kschedctl.autoscalers.karpenter.bins import Claim
from kschedctl.autoscalers.karpenter.launching import Launcher
from kschedctl.autoscalers.karpenter.needs import Needs
from kschedctl.autoscalers.karpenter.pools import Template
from kschedctl.autoscalers.karpenter.scheduler import Policy, Scheduler
from kschedctl.autoscalers.karpenter.stock import catalogue_of
from kschedctl.autoscalers.karpenter.type_refusals import too_uniform
from kschedctl.autoscalers.karpenter.validation import pool_fault
from kschedctl.autoscalers.launches import Launch, launched_in_vain
from kschedctl.autoscalers.protection import protections
from kschedctl.autoscalers.records import KARPENTER, Refusal
from kschedctl.cluster.arrays import Mask
from kschedctl.simulation.simulation import Simulation


class Pass:
    def __init__(
        self,
        simulation: Simulation,
        pools: Sequence[NodePool],
        claims: Sequence[NodeClaim],
        pods: Sequence[Pod],
        offer: Offer | None,
        policy: Policy,
    ) -> None:
        self._simulation, self._claims, self._pods, self._policy = simulation, claims, pods, policy
        self._cluster = cluster = simulation.cluster
        daemons = daemon_pods(simulation)
        self._daemons = [
            Needs(pod) for pod in daemons if not (pod.spec.resource_claims and policy.ignores_device_claims)
        ]
        self.launcher = Launcher(simulation, daemons)
        faults = {pool: pool_fault(cluster, pool) for pool in pools}
        self.unused = list(filter(None, faults.values()))
        usable = sorted(
            (pool for pool in pools if not faults[pool]), key=lambda pool: (pool.spec.weight, pool.name)
        )
        stock = partial(catalogue_of, cluster, offer=offer, lost_zones=simulation.basis.lost_zones)
        self.templates = [
            Template(pool, stock(pool), self._daemons, by_type=policy.counts_daemons_by_type)
            for pool in reversed(usable)
        ]
        self._never_joining = {each.pool: each for pod in pods if (each := never_joining(simulation, pod))}
        self.in_vain = launched_in_vain(cluster, KARPENTER)
        # By name, the nodes that Karpenter counts on although they will not come. `solved` fills it in.
        self.stuck: dict[str, Refusal] = {}

    def let_nodes_arrive(self) -> bool:
        """Add the nodes that are on their way, and tell whether there were any."""
        coming = [(claim, node) for claim, node in self._starting() if not self._obstacle(claim, node)]
        return any([self._let_arrive(claim, node) for claim, node in coming])  # noqa: C419 (all arrive)

    @contextmanager
    def solved(self) -> Iterator[Scheduler]:
        """Plan for the pods, in the cluster as Karpenter believes it to be."""
        cluster = self._cluster
        with self._simulation.trial():
            for claim, node in self._starting():
                if (obstacle := self._obstacle(claim, node)) and (name := self._let_arrive(claim, node)):
                    self.stuck[name] = obstacle
            active = node_claims.active_nodes(cluster)
            moving = [pod.unbound() for pod in self._about_to_move(~active)]
            for pod in moving:
                cluster.put(pod)
            scheduler = Scheduler(cluster, active, self.templates, self._daemons, self._policy)
            scheduler.solve([*self._pods, *moving], self.in_vain)
            yield scheduler

    def failure_of(self, claim: Claim) -> Refusal | None:
        """Say why no node would come of a claim, or return None if one would."""
        for key, least in claim.min_values.items():
            allowed = claim.requirements[key]
            if not allowed.is_complement and len(allowed.values) < least:  # the API server rejects that
                return too_uniform(claim.template, key, len(allowed.values))
        return self._never_joining.get(claim.template.name)

    def _starting(self) -> list[tuple[NodeClaim, Node | None]]:
        cluster = self._cluster
        nodes = cluster.cached_index(node_claims.nodes_by_claim)
        starting = (claim for claim in self._claims if node_claims.is_starting(claim, nodes[claim]))
        return [(claim, nodes[claim]) for claim in starting if cluster.get(Launch, claim.name) is None]

    def _obstacle(self, claim: NodeClaim, node: Node | None) -> Refusal | None:
        by_events = None if node else self._never_joining.get(node_claims.pool_of(claim))
        return by_events or node_claims.stuck_node(self._cluster, claim, node, self._simulation.basis.now)

    def _let_arrive(self, claim: NodeClaim, node: Node | None) -> str | None:
        template = next((each for each in self.templates if each.name == node_claims.pool_of(claim)), None)
        return self.launcher.let_arrive(claim, node, template)

    def _about_to_move(self, leaving: Mask) -> Iterator[Pod]:
        """Yield the pods of nodes that are being deleted, but for those that nothing can evict."""
        budgets, now = Budgets(self._cluster), self._simulation.basis.now
        for pod in (pod for row in np.flatnonzero(leaving).tolist() for pod in self._cluster.residents(row)):
            comes_back = not pod.terminating or (pod.controller and pod.controller.kind == "StatefulSet")
            specs = (budget.obj.spec for budget in budgets.covering(pod))
            is_held = any(each.autoscaler == KARPENTER for each in protections(pod, now)) or any(
                spec.max_unavailable in (0, "0%") or spec.min_available == "100%" for spec in specs
            )
            if comes_back and not is_held and not pod.is_daemon_or_static:
                yield pod
