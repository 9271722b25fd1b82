"""The nodes of `--add-node` and `--surge`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from kschedctl.api.decoding import from_document
from kschedctl.api.devices import ResourceSlice
from kschedctl.api.meta import Object
from kschedctl.api.node import OS, ZONE, Node
from kschedctl.autoscalers.node_template import NodeTemplate
from kschedctl.cluster.cluster import Cluster
from kschedctl.errors import InputError
from kschedctl.options import MOST_NEW_NODES
from kschedctl.simulation.simulation import Simulation
from kschedctl.what_if.node_edits import find_nodes, split_target

Kind = Callable[[Node], Hashable]


def zone_of(node: Node) -> str:
    return node.labels.get(ZONE, "")


@dataclass(frozen=True)
class NodeSource:
    """Makes copies of some nodes by turns, one of each kind, as a pool grows over its zones."""

    templates: Sequence[NodeTemplate]

    @classmethod
    def like(cls, cluster: Cluster, nodes: Sequence[Node], kind: Kind = zone_of) -> NodeSource:
        """Take the first node of each kind. The kinds that have the fewest nodes grow first."""
        groups = _by_kind([node for node in nodes if not node.is_lost] or nodes, kind)
        return cls([NodeTemplate.like(cluster, group[0]) for group in sorted(groups, key=len)])

    def add(self, simulation: Simulation, count: int) -> list[Node]:
        kinds = len(self.templates)
        shares = (
            each.add(simulation, len(range(turn, count, kinds))) for turn, each in enumerate(self.templates)
        )
        return list(chain.from_iterable(shares))


def by_turns(nodes: Iterable[Node], kind: Kind) -> list[Node]:
    """Order nodes so that each kind has one before any has two."""
    return list(filter(None, chain.from_iterable(zip_longest(*_by_kind(nodes, kind)))))


def _by_kind(nodes: Iterable[Node], kind: Kind) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[kind(node)].append(node)
    return list(groups.values())


def parse_addition(
    cluster: Cluster, text: str, read: Callable[[str], list[Object]]
) -> tuple[NodeSource, int | None]:
    """Read `LIKE[=COUNT]` or `@FILE[=COUNT]`. The count is None for `auto`."""
    target, count = split_target(text)
    if not re.fullmatch(r"auto|[0-9]{0,4}", count) or (count.isdigit() and int(count) > MOST_NEW_NODES):
        raise InputError(f"the count must be a number up to {MOST_NEW_NODES:,}, or auto")
    number = None if count == "auto" else int(count or 1)
    if not target.startswith("@"):
        return NodeSource.like(cluster, find_nodes(cluster, target)), number
    objects = read(target[1:])
    slices = [obj for obj in objects if isinstance(obj, ResourceSlice)]
    return NodeSource([NodeTemplate.described(cluster, _node_among(objects, target[1:]), slices)]), number


def _node_among(objects: list[Object], path: str) -> Node:
    nodes = [obj for obj in objects if isinstance(obj, Node)]
    if len(nodes) != 1:
        raise InputError(f"{path}: expected one Node, found {len(nodes)}")
    if "pods" not in nodes[0].allocatable:
        raise InputError(f"{path}: status.allocatable must give at least pods, cpu and memory")
    document = nodes[0].document()
    document["metadata"]["labels"] = {OS: "linux", **nodes[0].labels}  # as its kubelet would
    return from_document(Node, document, path)
