"""Topology domains: the nodes that share the value of a label, and sums over them."""

from __future__ import annotations

from functools import lru_cache

import msgspec
import numpy as np

from kschedctl.cluster.arrays import Ints, Mask, read_only
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column

_SAMPLED = 64


class Topology:
    """The domains of one label key. Nodes without the key form a domain too, named None."""

    def __init__(self, cluster: Cluster, key: str) -> None:
        column = label_column(cluster, key)
        self.names = list(column.values)
        self.domain_of = read_only(column.codes.copy())
        self.has_key = read_only(~column.among([None]))
        self.is_everywhere = bool(self.has_key.all())
        self._inhabited = np.count_nonzero(np.bincount(self.domain_of))
        self._is_by_node = self._inhabited == len(self.domain_of)

    @staticmethod
    def of(cluster: Cluster, key: str) -> Topology:
        return cluster.cached_index(_TopologyOf(key))

    def per_domain(self, per_node: Ints | Mask, among: Mask | None = None) -> Ints:
        """Sum a number over each domain. Only nodes where it is not 0 are visited, and they are few."""
        counted = per_node != 0
        nodes = (counted if among is None else counted & among).nonzero()[0]
        sums = np.zeros(len(self.names), np.int64)
        np.add.at(sums, self.domain_of[nodes], per_node[nodes].astype(np.int64, copy=False))
        return sums

    def occupied(self, nodes: Ints | Mask) -> Mask:
        """Tell for each domain whether it has one of the nodes."""
        found = np.zeros(len(self.names), np.bool_)
        rows = nodes.nonzero()[0] if nodes.dtype == bool else nodes
        found[self.domain_of.take(rows.take(_sample(len(rows))))] = True
        if np.count_nonzero(found) < self._inhabited:  # a few nodes mostly cover all zones
            found[self.domain_of.take(rows)] = True
        return found

    def shared(self, per_node: Ints) -> Ints:
        """Give each node the sum over its domain, or 0 if it lacks the key."""
        if self._is_by_node:
            return per_node if self.is_everywhere else per_node * self.has_key
        return self.per_domain(per_node, self.has_key)[self.domain_of]


@lru_cache(maxsize=8192)
def _sample(size: int) -> Ints:
    """Pick a few positions. They are scattered, since zones may follow each other in blocks or in turn."""
    return np.arange(min(size, _SAMPLED)) ** 2 * 7919 % max(size, 1)


class _TopologyOf(msgspec.Struct, frozen=True):
    key: str

    def __call__(self, cluster: Cluster) -> Topology:
        return Topology(cluster, self.key)
