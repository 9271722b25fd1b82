"""What every autoscaler can be asked.

An autoscaler keeps no state. All that it does is written to the cluster, so a trial undoes it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

from kschedctl.api.changes import Change
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.records import Hold, KeptNode, Pool, Refusal
from kschedctl.simulation.simulation import Simulation

if TYPE_CHECKING:
    from kschedctl.autoscalers.instance_types import Offer


class Autoscaler(ABC):
    name: ClassVar[str]

    def __init__(self, simulation: Simulation, offer: Offer | None) -> None:
        self.simulation, self.cluster, self.offer = simulation, simulation.cluster, offer

    @abstractmethod
    def reconcile(self) -> bool:
        """Add nodes for the pods that wait, and tell whether any was added."""

    @abstractmethod
    def refusals(self, pods: Sequence[Pod]) -> dict[str, list[Refusal]]:
        """Say, by pod key, why no pool adds a node for these pods. Ask once all has settled."""

    def with_enough(self, limit: Refusal, pods: Sequence[Pod]) -> Refusal:
        """Give a refusal for a limit its remedy: the value that is enough for all these pods."""
        return limit

    @abstractmethod
    def pool_of(self, node: Node) -> Pool | None:
        """Return the node's pool, or None if this autoscaler does not manage the node."""

    def price_of(self, node: Node) -> float | None:
        """Return what a node costs for an hour, if that is known."""
        return self.offer.price_of(node) if self.offer else None

    @abstractmethod
    def holds(self, node: Node) -> list[Hold]:
        """List what keeps it from removing one of its nodes, supposing that the pods fit elsewhere."""

    def above_minimum(self, node: Node) -> float:
        """Count the nodes that the pool of one of its nodes may lose."""
        return math.inf

    @contextmanager
    def rehearsal(self, pods: Iterable[Pod], changes: Iterable[Change]) -> Iterator[None]:
        """Make the changes and let this autoscaler settle for these pods, then undo it all."""
        simulation = self.simulation
        with simulation.trial(preempt=simulation.queue.preempt) as queue:
            simulation.apply(changes)
            simulation.autoscalers = [self]
            for pod in pods:
                queue.add(pod)
            simulation.settle()
            yield


def at_work(simulation: Simulation) -> list[Autoscaler]:
    """List the autoscalers that take part in the simulation's loop."""
    return [each for each in simulation.autoscalers if isinstance(each, Autoscaler)]


def manager_of(autoscalers: Iterable[Autoscaler], node: Node) -> Autoscaler | None:
    """Return the autoscaler to ask for a node's pool, price and holds, or None if none manages it."""
    return next((each for each in autoscalers if each.pool_of(node) is not None), None)


def kept_nodes(autoscalers: Sequence[Autoscaler], nodes: Iterable[Node]) -> Iterator[KeptNode]:
    for node in nodes if autoscalers else ():
        if (manager := manager_of(autoscalers, node)) and (holds := manager.holds(node)):
            yield KeptNode(node.name, manager.name, holds)
