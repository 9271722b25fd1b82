"""The nodes that exist, as bins."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.api.requests import Sizing, pod_requests, sizing
from kschedctl.api.storage import CSINode
from kschedctl.autoscalers.karpenter.bins import Bin, Fit
from kschedctl.autoscalers.karpenter.catalogue import Types
from kschedctl.autoscalers.karpenter.needs import ACCOUNTING, Needs, clash, ports_of
from kschedctl.autoscalers.karpenter.requirements import Requirements, is_never_open, nodes_meeting
from kschedctl.autoscalers.karpenter.volumes import Attached, attached_by, can_attach
from kschedctl.autoscalers.launches import launched_nodes
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Requested, allocatable
from kschedctl.cluster.nodes import cordoned, name_order, taint_column
from kschedctl.cluster.table import Measure


class _RequestedByDaemons(Measure[Pod, Sizing | None], frozen=True):
    resource: str

    @staticmethod
    def trait(row: Pod) -> Sizing | None:
        return sizing(row) if row.is_daemon else None

    def weigh(self, value: Sizing | None) -> int:
        if value is None:
            return 0
        return 1 if self.resource == "pods" else pod_requests(value, ACCOUNTING).get(self.resource, 0)


class ExistingNodes:
    def __init__(self, cluster: Cluster, active: Mask, daemons: Sequence[Needs]) -> None:
        self.cluster = cluster
        self._usable = active & ~cordoned(cluster)
        self._daemons = [(each, self._suiting(each, each.strict)) for each in daemons]
        # Nodes that are ready come first, and then the order is by name.
        self.order = cluster.cached_index(name_order) + launched_nodes(cluster) * len(cluster.nodes)
        self._free: dict[str, Ints] = {}
        self._bins: dict[int, ExistingNode] = {}

    def free(self, resource: str) -> Ints:
        """Return what each node has left, less the room for daemons that are still to come."""
        if resource not in self._free:
            cluster = self.cluster
            expected = sum(nodes * daemon.requests.get(resource, 0) for daemon, nodes in self._daemons)
            missing = np.maximum(expected - cluster.total(_RequestedByDaemons(resource)), 0)
            self._free[resource] = (
                allocatable(cluster, resource) - cluster.total(Requested(resource, ACCOUNTING)) - missing
            )
        return self._free[resource]

    def candidates(self, needs: Needs) -> list[ExistingNode]:
        """List the nodes that have the labels and the room."""
        nodes = self._usable & self._suiting(needs, needs.requirements)
        for resource in {"cpu", "memory", *needs.requests}:
            nodes &= self.free(resource) >= needs.requests.get(resource, 0)
        rows = np.flatnonzero(nodes).tolist()
        return [self._bins.get(row) or self._bins.setdefault(row, ExistingNode(self, row)) for row in rows]

    def _suiting(self, needs: Needs, wanted: Requirements) -> Mask:
        return nodes_meeting(self.cluster, wanted) & ~taint_column(self.cluster).where(needs.untolerated)


class ExistingNode(Bin):
    def __init__(self, nodes: ExistingNodes, row: int) -> None:
        node, self._nodes, self._row, self._cluster = nodes.cluster.nodes[row], nodes, row, nodes.cluster
        self.host, self.taints, self.is_open = node.name, node.spec.taints, is_never_open
        self.requirements, self.rank = Requirements.of_labels(node.labels), (0, int(nodes.order[row]))
        self._added: list[Pod] = []

    def room_for(self, needs: Needs) -> Types:
        if any(self._nodes.free(name)[self._row] < amount for name, amount in needs.requests.items()):
            return 0
        if needs.ports and clash(needs.ports, [port for pod in self._pods for port in ports_of(pod)]):
            return 0
        if wanted := attached_by(self._cluster, [needs.pod]):
            attached: Attached = wanted | attached_by(self._cluster, self._pods)
            return int(can_attach(self._cluster.get(CSINode, self.host), attached))
        return 1

    def meeting(self, types: Types, requirements: Requirements) -> Types:
        return types

    def add(self, needs: Needs, fit: Fit) -> None:
        self._added.append(needs.pod)
        for name, amount in needs.requests.items():
            self._nodes.free(name)[self._row] -= amount

    @property
    def _pods(self) -> list[Pod]:
        return self._residents + self._added

    @cached_property
    def _residents(self) -> list[Pod]:
        return self._cluster.residents(self._row)
