"""How much of the nodes is requested."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from kschedctl.api.node import INSTANCE_TYPE, ROLE_PREFIX, ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.requests import is_scalar
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Allocatable, Requested
from kschedctl.cluster.nodes import cordoned, everywhere, label_column, labelled, selected_by, tolerated_by
from kschedctl.questions.node_names import name_nodes, naming_keys
from kschedctl.simulation.simulation import Simulation

# Of the distinct sets of rules for nodes. Further ones seldom add a pool.
_MOST_RULES = 32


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

    def with_requests_of(self, earlier: Utilisation | None) -> Utilisation:
        """Return these nodes with the requests that they had earlier. A node that is new had none."""
        if earlier is None:
            return self
        known = {name: row for row, name in enumerate(earlier.nodes)}
        rows = np.array([known.get(name, -1) for name in self.nodes], dtype=np.int64)
        requested = {name: np.append(amounts, 0)[rows] for name, amounts in earlier.requested.items()}
        return replace(self, requested=requested)


class Pool(NamedTuple):
    # Empty if it is the whole cluster.
    name: str
    rows: Ints


def pools_for(cluster: Cluster, pods: Iterable[Pod]) -> list[Pool]:
    """Group the nodes that the pods may use: by the label of their pool, or else by which pods may."""
    by_rules = {
        (pod.spec.node_selector, pod.spec.affinity.node_affinity.required, pod.spec.tolerations): pod
        for pod in pods
    }
    is_open = ~cordoned(cluster)
    masks = [is_open & _allowed(cluster, pod) for pod in islice(by_rules.values(), _MOST_RULES)]
    if not (usable := np.logical_or.reduce(masks) if masks else is_open).any():
        usable = everywhere(cluster)
    key = cluster.cached_index(naming_keys)[0]
    if key.startswith(ROLE_PREFIX) or key in (INSTANCE_TYPE, ZONE):
        codes = reduce(lambda codes, mask: 2 * codes + mask, masks, usable.astype(np.int64))
    else:
        codes = label_column(cluster, key).codes
    groups = [np.flatnonzero(usable & (codes == code)) for code in sorted(set(codes[usable].tolist()))]
    return [Pool("" if len(rows) == len(usable) else name_nodes(cluster, rows), rows) for rows in groups]


def _allowed(cluster: Cluster, pod: Pod) -> Mask:
    # A DaemonSet's pod is pinned to one node, and stands here for those on all the others.
    selected = labelled(cluster, pod.spec.node_selector) if pod.is_daemon else selected_by(cluster, pod)
    return selected & tolerated_by(cluster, pod.spec.tolerations)
