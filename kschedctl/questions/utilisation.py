"""How much of the nodes is requested."""

from __future__ import annotations

from dataclasses import dataclass

from kschedctl.api.requests import is_scalar
from kschedctl.cluster.measures import Allocatable, Requested
from kschedctl.cluster.table import Ints
from kschedctl.simulation.simulation import Simulation


@dataclass(frozen=True)
class Utilisation:
    """By resource, each array parallel to `nodes`."""

    nodes: list[str]
    allocatable: dict[str, Ints]
    requested: dict[str, Ints]

    @classmethod
    def of(cls, simulation: Simulation) -> Utilisation:
        cluster, accounting = simulation.cluster, simulation.behaviours.accounting
        offers = cluster.nodes.column(Allocatable.trait).distinct()
        scalars = sorted(
            {name for offer in offers for name, amount in offer.items() if amount and is_scalar(name)}
        )
        resources = ("cpu", "memory", "pods", *scalars)
        return cls(
            [node.name for node in cluster.nodes.rows],
            {name: cluster.nodes.weights(Allocatable(name)) for name in resources},
            {name: cluster.total(Requested(name, accounting)) for name in resources},
        )
