"""Extenders in the cycle: after the filters, beside the scorers, and after the search for victims."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.filtering import Filtering
from kschedctl.framework.status import SUCCESS, PluginError, Status, Verdicts, error, unresolvable

_NO_REASON = unresolvable()


class FilterReply(NamedTuple):
    kept: Ints
    # By node. One that is dropped need not have an entry.
    reasons: dict[int, Status]
    # Whether it sent whole nodes back, which upstream then takes for nodes without pods or images.
    rebuilds_nodes: bool


class Evictions(NamedTuple):
    pods: tuple[Pod, ...]
    violations: int


class Extender(ABC):
    """An extender's verbs. One that is not configured answers None; a failed call raises PluginError."""

    name: str
    url: str
    weight: int
    ignorable: bool
    binds: bool

    @property
    @abstractmethod
    def is_called(self) -> bool: ...

    @abstractmethod
    def is_interested(self, pod: Pod) -> bool: ...

    @abstractmethod
    def filter(self, cycle: Cycle, nodes: Ints) -> FilterReply | None: ...

    @abstractmethod
    def prioritize(self, cycle: Cycle, nodes: Ints) -> Ints | None: ...

    @abstractmethod
    def process_preemption(
        self, cycle: Cycle, victims: Mapping[int, Evictions]
    ) -> dict[int, Evictions] | None: ...


def extenders_for(cycle: Cycle) -> Sequence[Extender]:
    extenders = cycle.profile.extenders
    return extenders and [extender for extender in extenders if extender.is_interested(cycle.pod)]


def run_filter_extenders(cycle: Cycle, filtering: Filtering, nodes: Ints) -> tuple[Filtering, Ints]:
    """Narrow the nodes by each extender in turn, and return the verdicts and the nodes that are left."""
    for extender in extenders_for(cycle):
        size = len(filtering.first)
        try:
            reply = extender.filter(cycle, nodes) if len(nodes) else None
        except PluginError as fault:
            if extender.ignorable:
                continue
            halt = error(str(fault))
            alone = Verdicts.uniform(len(nodes), halt).spread(nodes, size)
            return replace(_with_column(filtering, extender, alone, nodes), halt=halt), nodes[:0]
        if reply is not None:
            dropped = {
                node: reply.reasons.get(node, _NO_REASON) for node in np.setdiff1d(nodes, reply.kept).tolist()
            }
            verdicts = Verdicts.of(dropped.get(node, SUCCESS) for node in range(size))
            worded = verdicts.reworded(
                lambda status: (
                    status if status.message else status._replace(reasons=("left out, with no reason given",))
                )
            )
            filtering = replace(
                _with_column(filtering, extender, worded, nodes),
                first=filtering.first.then(verdicts),
                bare_nodes=filtering.bare_nodes or reply.rebuilds_nodes,
            )
            nodes = reply.kept
    return filtering, nodes


def _with_column(filtering: Filtering, extender: Extender, verdicts: Verdicts, asked: Ints) -> Filtering:
    unasked = ~np.isin(np.arange(len(verdicts)), asked)
    return replace(
        filtering,
        alone=filtering.alone | {extender.name: verdicts},
        unasked=filtering.unasked | {extender.name: unasked},
    )


def run_preempt_extenders(cycle: Cycle, victims: dict[int, Evictions]) -> dict[int, Evictions]:
    """Let each extender change the candidates for preemption. Raises PluginError."""
    for extender in extenders_for(cycle):
        try:
            reply = extender.process_preemption(cycle, victims) if victims else None
        except PluginError:
            if extender.ignorable:
                continue
            raise
        if reply is not None:
            victims = {node: each for node, each in reply.items() if each.pods}
            if len(victims) < len(reply) and not extender.ignorable:
                name = cycle.cluster.nodes[next(node for node in reply if node not in victims)].name
                raise PluginError(f'expected at least one victim pod on node "{name}"')
    return victims
