"""The measures of nodes and pods that more than one plugin needs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from kschedctl.api.maps import Labels, ResourceList
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import in_scheduler_units
from kschedctl.api.requests import Accounting, Sizing, pod_requests, sizing
from kschedctl.api.selectors import LabelSelector
from kschedctl.cluster.arrays import Ints, Mask, read_only
from kschedctl.cluster.cluster import NOWHERE, Cluster
from kschedctl.cluster.table import Measure


class Allocatable(Measure[Node, ResourceList], frozen=True):
    resource: str

    @staticmethod
    def trait(row: Node) -> ResourceList:
        return row.allocatable

    def weigh(self, value: ResourceList) -> int:
        return in_scheduler_units(self.resource, value.get(self.resource, 0))

    def __call__(self, cluster: Cluster) -> Ints:
        return read_only(cluster.nodes.weights(self))


def allocatable(cluster: Cluster, resource: str) -> Ints:
    return cluster.cached_index(Allocatable(resource))


class Requested(Measure[Pod, Sizing], frozen=True):
    """A pod's request for a resource. Every pod takes one of the resource `pods`."""

    resource: str
    accounting: Accounting

    trait = staticmethod(sizing)

    def weigh(self, value: Sizing) -> int:
        if self.resource == "pods":
            return 1
        return pod_requests(value, self.accounting).get(self.resource, 0)


class Outranked(Measure[Pod, int], frozen=True):
    """1 for a pod of lower priority than this."""

    priority: int

    @staticmethod
    def trait(row: Pod) -> int:
        return row.priority

    def weigh(self, value: int) -> int:
        return int(value < self.priority)


class Identity(NamedTuple):
    """What a pod selector can see of a pod."""

    namespace: str
    labels: Labels
    terminating: bool


def identity(pod: Pod) -> Identity:
    meta = pod.metadata
    return Identity(meta.namespace, meta.labels, meta.deletion_timestamp is not None)


class Selected(Measure[Pod, Identity], frozen=True):
    """1 for a pod that the selector matches. No `namespaces` means all of them."""

    selector: LabelSelector | None
    namespaces: frozenset[str] | None
    terminating_too: bool = True

    trait = staticmethod(identity)

    def weigh(self, value: Identity) -> int:
        if self.selector is None or (value.terminating and not self.terminating_too):
            return 0
        in_scope = self.namespaces is None or value.namespace in self.namespaces
        return int(in_scope and self.selector.matches(value.labels))

    @staticmethod
    def index_keys(value: Identity, /) -> Iterable[Hashable]:
        return value.namespace, *value.labels.items()

    def lookup_keys(self) -> Iterable[Hashable] | None:
        return () if self.selector is None else self.selector.needed_labels or self.namespaces


def pods_counted(cluster: Cluster, measure: Measure[Pod, Any], nodes: Mask | int | None = None) -> list[Pod]:
    """List the pods that add to the measure, on one node, on some, or on any."""
    if isinstance(nodes, np.ndarray) and np.count_nonzero(nodes) == 1:
        nodes = int(nodes.argmax())
    if isinstance(nodes, int):
        rows = cluster.pods_on(nodes)
        rows = rows[cluster.pods.weights(measure, rows) != 0]
    else:
        rows = cluster.pods.weighed(measure)
        rows = rows[cluster.node_of[rows] != NOWHERE]
        rows = rows if nodes is None else rows[nodes[cluster.node_of[rows]]]
    return [cluster.pods[row] for row in rows.tolist()]
