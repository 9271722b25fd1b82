"""Cordoning nodes and evicting their pods, batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from kschedctl.admission.budgets import Budget, Budgets
from kschedctl.api.changes import Patch
from kschedctl.api.node import CORDON_TAINT, INSTANCE_TYPE, Node
from kschedctl.api.pod import Pod
from kschedctl.api.taints import meaning_of
from kschedctl.controllers.bystanders import Bystanders
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.blockers import Blocker, blocker_of
from kschedctl.simulation.simulation import Simulation
from kschedctl.what_if.auto_nodes import idle_among
from kschedctl.what_if.new_nodes import NodeSource, by_turns, zone_of
from kschedctl.what_if.node_edits import cordoning


class Batch(NamedTuple):
    number: int
    nodes: frozenset[str]


# Called once some of a batch's pods have gone and all has settled, with whether a budget had held them.
Observer = Callable[[Batch, list[Pod], bool], None]


class Drainer:
    """Acts as `kubectl drain` does: it keeps trying to evict for as long as the budgets let any pod go."""

    def __init__(self, simulation: Simulation, nodes: Sequence[Node], batch: int | None, surge: int) -> None:
        self._simulation, self._cluster, self._surge = simulation, simulation.cluster, surge
        self._nodes, size = nodes, batch or len(nodes) or 1
        self.batches = [nodes[start : start + size] for start in range(0, len(nodes), size)]
        self._budgets = Budgets(simulation.cluster)
        self._to_evict: list[Pod] = []
        # The nodes that may be empty: those that were added, or have come back.
        self._fresh: list[Node] = []
        # DaemonSet and static pods.
        self.staying = 0
        self.objected: set[str] = set()
        self.blocked: dict[str, Blocker] = {}

    def run(self, observe: Observer) -> None:
        """Drain each batch. Its surge nodes take the places of as many, and the rest come back empty."""
        simulation, cluster = self._simulation, self._cluster
        simulation.controllers += [Bystanders(simulation, ()), self]
        if self.batches and (lasting := self._surge - len(self.batches[0])) > 0:
            self._fresh += NodeSource.like(cluster, self._nodes, _kind).add(simulation, lasting)
        for number, nodes in enumerate(self.batches, 1):
            replaced = by_turns(nodes, _kind)[: self._surge] if self._surge else []
            for node in replaced:
                self._fresh += NodeSource.like(cluster, [node]).add(simulation, 1)
            self._set_cordons(nodes, True)
            self._empty(Batch(number, frozenset(node.name for node in nodes)), nodes, observe)
            if number < len(self.batches):
                self._bring_back(nodes, replaced)

    def has_idle_nodes(self, batch: Batch) -> bool:
        """Tell whether an empty node of each kind in the batch is to be had."""
        spare = idle_among(self._cluster, (node for node in self._fresh if node.name not in batch.nodes))
        return set(map(_kind, spare)) >= set(map(_kind, self.batches[batch.number - 1]))

    def reconcile(self) -> bool:
        """Evict every pod that its budget lets go now."""
        pods, self._to_evict = self._simulation.in_any_order(self._to_evict), []
        # Pods are only taken away here, so a budget that has said no need not count them again.
        spent, timing, is_late = set[Budget](), self._simulation.timing, False
        for pod in pods:
            if not self._is_there(pod):
                continue
            if timing is not None and not self._budgets.blocking(pod) and timing.lags():
                self._to_evict.append(pod)
                is_late = True
            elif spent and pod.is_ready and spent.intersection(self._budgets.covering(pod)):
                self._to_evict.append(pod)
            elif objecting := self._budgets.blocking(pod):
                spent.update(objecting if len(objecting) == 1 else ())
                self.objected.update(budget.obj.key for budget in objecting)
                self._to_evict.append(pod)
            else:
                self._evict(pod)
        return is_late or len(self._to_evict) < len(pods)

    def _empty(self, batch: Batch, nodes: Sequence[Node], observe: Observer) -> None:
        simulation = self._simulation
        pods = [pod for node in nodes for pod in self._cluster.residents(node.name)]
        leaving = [pod for pod in pods if not pod.is_daemon_or_static]
        self.staying += len(pods) - len(leaving)
        leaving = [pod for pod in leaving if not pod.terminating]
        # By name, replicas follow each other and share their work.
        self._to_evict = sorted(leaving, key=lambda pod: pod.key)
        simulation.settle()
        while self._to_evict and self._recount():
            simulation.settle()
        held, self._to_evict = self._to_evict, []
        self._note_blockers(held)
        observe(batch, sorted(set(leaving) - set(held), key=lambda pod: pod.key) if held else leaving, False)
        if held:  # to tell whether they would fit once the budget is out of the way
            for pod in filter(self._is_there, held):
                self._evict(pod)
            simulation.settle()
            observe(batch, held, True)

    def _recount(self) -> bool:
        """Count the budgets anew, with the pods that controllers have added, and tell whether that helps."""
        earlier, self._budgets = self._budgets, Budgets(self._cluster)
        if self.reconcile():
            return True
        self._budgets = earlier  # which remembers the pods that are gone
        return False

    def _note_blockers(self, held: list[Pod]) -> None:
        for pod in held:
            for budget in self._budgets.covering(pod):
                if (key := budget.obj.key) not in self.blocked and not self._awaits_unknown(budget):
                    self.blocked[key] = blocker_of(self._simulation, self._budgets, budget, pod)
                if key in self.blocked:
                    self.blocked[key].pods.append(pod.key)

    def _awaits_unknown(self, budget: Budget) -> bool:
        """Tell whether the budget waits only for a replacement that another scheduler may yet place."""
        results = (self._simulation.queue.results.get(pod.key) for pod in budget.pods)
        unknown = sum(result is not None and result.outcome is Outcome.UNKNOWN for result in results)
        return unknown > 0 and (count := budget.count()).healthy + unknown > count.wanted

    def _is_there(self, pod: Pod) -> bool:
        """Tell whether the pod has yet to go. Preemption, or its own controller, may have come first."""
        stored = self._cluster.get(Pod, pod.name, pod.namespace)
        return stored is pod or (
            stored is not None
            and stored.spec.node_name == pod.spec.node_name
            and stored.metadata == pod.metadata
        )

    def _evict(self, pod: Pod) -> None:
        node = self._cluster.get(Node, pod.spec.node_name)
        self._simulation.queue.evict(pod, "its node is drained", stays=node is not None and node.is_lost)

    def _bring_back(self, nodes: Sequence[Node], replaced: list[Node]) -> None:
        if replaced:
            for pod in (pod for node in replaced for pod in self._cluster.residents(node.name)):
                if pod.controller and not pod.is_daemon_or_static and not pod.terminating:  # it came back
                    self._simulation.queue.replace(pod)
            self._cluster.remove_nodes({node.name for node in replaced})
        returning = [node for node in nodes if node not in replaced and not node.spec.unschedulable]
        self._set_cordons(returning, False)
        self._fresh += returning
        self._simulation.queue.note_change()
        self._simulation.settle()

    def _set_cordons(self, nodes: Sequence[Node], cordoned: bool) -> None:
        stored = filter(None, (self._cluster.get(Node, node.name) for node in nodes))
        self._simulation.apply([Patch(node, tuple(cordoning(node, cordoned))) for node in stored])


def _kind(node: Node) -> Hashable:
    lasting = (
        taint
        for taint in node.spec.taints
        if taint != CORDON_TAINT and not ((meaning := meaning_of(taint)) and meaning.is_temporary)
    )
    return zone_of(node), node.labels.get(INSTANCE_TYPE), node.allocatable.get("cpu"), frozenset(lasting)
