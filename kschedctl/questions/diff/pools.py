"""What a packing is worth: the nodes that each pool could give up, and the room that is then left."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kschedctl.api.node import INSTANCE_TYPE, ROLE_PREFIX, Node
from kschedctl.api.taints import meaning_of
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.interface import Autoscaler, manager_of
from kschedctl.cluster.nodes import cordoned, tolerated_by
from kschedctl.framework.failure import Floats
from kschedctl.framework.remedy import is_movable
from kschedctl.questions.diff.metrics import used_nodes
from kschedctl.questions.node_names import pool_keys
from kschedctl.questions.utilisation import Utilisation
from kschedctl.simulation.simulation import Simulation

if TYPE_CHECKING:
    from kschedctl.autoscalers.instance_types import Offer

# Pods moved to find the removable nodes, and refusals in a row after which a pool is taken to be full.
_MOST_MOVES, _MOST_REFUSALS = 3000, 3
_CONTROL_PLANE = "control plane"


class PoolUse(NamedTuple):
    nodes: int
    used: int
    # With an autoscaler, those that it would remove; without, those that are empty.
    spare: int
    added: int
    is_autoscaled: bool


class Headroom(NamedTuple):
    # The node with the most free CPU that any pod may use, and what is free on it.
    node: str | None
    cpu: int
    memory: int
    # The fullest node, and how many of its pods would find no other.
    fullest: str | None
    stranded: int


@dataclass(frozen=True)
class Aftermath:
    # Without the control plane, which no packing saves.
    pools: dict[str, PoolUse]
    # By resource, what the spare nodes offer.
    freed: dict[str, int]
    # Of the other nodes, for an hour. None unless every one of them has a price.
    cost: float | None
    headroom: Headroom

    @property
    def nodes_used(self) -> int:
        return sum(use.used for use in self.pools.values())


class Pools:
    """The cluster's pools as they are today."""

    def __init__(self, base: Simulation, offer: Offer | None) -> None:
        self._offer, self._keys = offer, pool_keys(base.cluster)
        autoscalers, usage = self.autoscalers(base), Utilisation.of(base)
        self._names = {node.name: self._name(autoscalers, node) for node in base.cluster.nodes.rows}
        self.largest = {name: int(usage.allocatable[name].max(initial=0)) for name in ("cpu", "memory")}
        self.used_today = Counter(np.array(list(self._names.values()), object)[used_nodes(base.cluster)])
        del self.used_today[_CONTROL_PLANE]
        self.cost_today = self._cost(base.cluster.nodes.rows)

    def autoscalers(self, simulation: Simulation) -> list[Autoscaler]:
        return find_autoscalers(simulation, self._offer)

    def aftermath(self, side: Simulation, autoscalers: Sequence[Autoscaler]) -> Aftermath:
        """Let the autoscalers remove what they can, and take stock. Call it in a trial."""
        cluster, usage = side.cluster, Utilisation.of(side)
        nodes, used = list(cluster.nodes.rows), used_nodes(cluster)
        names = [self._names.get(node.name) or self._name(autoscalers, node) for node in nodes]
        managers = [manager_of(autoscalers, node) for node in nodes]
        emptiest_first = np.argsort(_fullness(usage), kind="stable").tolist()
        candidates = [(nodes[row], names[row], each) for row in emptiest_first if (each := managers[row])]
        removed = set(_scale_down(side, candidates))
        spare = np.array(
            [
                node.name in removed if manager else not is_used and name != _CONTROL_PLANE
                for node, name, manager, is_used in zip(nodes, names, managers, used, strict=True)
            ],
            np.bool_,
        )
        members = defaultdict(list)
        for row, name in enumerate(names):
            members[name].append(row)
        pools = {
            name: PoolUse(
                len(rows),
                int(used[rows].sum()),
                int(spare[rows].sum()),
                sum(nodes[row].name not in self._names for row in rows),
                any(managers[row] for row in rows),
            )
            for name, rows in sorted(members.items())
            if name != _CONTROL_PLANE
        }
        resources = (name for name in usage.allocatable if name in self.largest or name.endswith("/gpu"))
        freed = {name: int(usage.allocatable[name][spare].sum()) for name in resources}
        kept = [node for node, is_spare in zip(nodes, spare, strict=True) if not is_spare]
        return Aftermath(pools, freed, self._cost(kept), _headroom(side))

    def _name(self, autoscalers: Sequence[Autoscaler], node: Node) -> str:
        if pool := next(filter(None, (each.pool_of(node) for each in autoscalers)), None):
            return pool.name
        if any(taint.key.startswith(ROLE_PREFIX) and meaning_of(taint) for taint in node.spec.taints):
            return _CONTROL_PLANE
        return next(filter(None, map(node.labels.get, (*self._keys, INSTANCE_TYPE))), "nodes")

    def _cost(self, nodes: Sequence[Node]) -> float | None:
        if self._offer is None:
            return None
        prices = [
            self._offer.price_of(each) for each in nodes if self._names.get(each.name) != _CONTROL_PLANE
        ]
        return None if None in prices else round(sum(filter(None, prices)), 4)


def _fullness(usage: Utilisation) -> Floats:
    shares = [usage.requested[name] / usage.allocatable[name].clip(min=1) for name in ("cpu", "memory")]
    fullness: Floats = np.maximum(*shares)
    return fullness


def _scale_down(side: Simulation, candidates: list[tuple[Node, str, Autoscaler]]) -> Iterator[str]:
    """Remove each node that its autoscaler may, and whose pods fit elsewhere."""
    free = [(node, pool, each.above_minimum(node)) for node, pool, each in candidates if not each.holds(node)]
    moves, refusals, removed = 0, Counter[str](), Counter[str]()
    for node, pool, most in free:
        if moves > _MOST_MOVES or refusals[pool] == _MOST_REFUSALS or removed[pool] >= most:
            continue
        moves += sum(map(is_movable, side.cluster.residents(node.name)))
        with side.cluster.transaction() as transaction:
            if _stranded_without(side, node):
                refusals[pool] += 1
            else:
                refusals[pool] = 0
                removed[pool] += 1
                transaction.keep()
                yield node.name


def _stranded_without(side: Simulation, node: Node) -> int:
    """Delete a node, and count those of its pods that find no other."""
    cluster = side.cluster
    with side.own_queue(preempt=False) as queue:
        for pod in cluster.residents(node.name):
            if is_movable(pod) and not pod.terminating:
                queue.replace(pod)
            else:
                cluster.delete(pod)
        cluster.delete(node)
        queue.run()
        return sum(result.node is None for result in queue.results.values())


def _headroom(side: Simulation) -> Headroom:
    cluster, usage = side.cluster, Utilisation.of(side)
    cpu, memory = (
        (usage.allocatable[name] - usage.requested[name]).clip(min=0) for name in ("cpu", "memory")
    )
    is_open = tolerated_by(cluster, ()) & (usage.allocatable["pods"] > usage.requested["pods"])
    is_open &= ~cordoned(cluster)
    roomiest = max(np.flatnonzero(is_open).tolist(), key=lambda row: (cpu[row], memory[row]), default=None)
    room: tuple[str | None, int, int] = (
        (None, 0, 0)
        if roomiest is None
        else (usage.nodes[roomiest], int(cpu[roomiest]), int(memory[roomiest]))
    )
    if not (used := used_nodes(cluster)).any():
        return Headroom(*room, None, 0)
    fullest = cluster.nodes[int(np.where(used, _fullness(usage), -1).argmax())]
    with cluster.transaction():
        return Headroom(*room, fullest.name, _stranded_without(side, fullest))
