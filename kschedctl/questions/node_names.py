"""A short name for a set of nodes."""

from __future__ import annotations

import numpy as np

from kschedctl.api.node import INSTANCE_TYPE, ROLE_PREFIX, ZONE
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column, label_keys

_POOL_WORDS = ("pool", "nodegroup", "node-group", "machineset", "instancegroup")
_LONGEST_LIST = 30


def _keys(cluster: Cluster) -> list[str]:
    return sorted(label_keys(cluster), key=lambda key: (len(key.rpartition("/")[2]), key))


def pool_keys(cluster: Cluster) -> list[str]:
    """List the labels that seem to name a node's pool."""
    return [
        key for key in _keys(cluster) if any(word in key.rpartition("/")[2].lower() for word in _POOL_WORDS)
    ]


def naming_keys(cluster: Cluster) -> list[str]:
    """List the labels by which people know their nodes, most telling first."""
    roles = (key for key in _keys(cluster) if key.startswith(ROLE_PREFIX))
    return [*pool_keys(cluster), *roles, INSTANCE_TYPE, ZONE]


def name_nodes(cluster: Cluster, nodes: Ints) -> str:
    """Name some nodes as `a, b`, `pool=general (24)`, `pool=gpu (3 of 8)` or `a and 40 more`."""
    names = [cluster.nodes[row].name for row in nodes[:3].tolist()]
    if len(nodes) == 1 or (len(nodes) <= 3 and len(", ".join(names)) <= _LONGEST_LIST):
        return ", ".join(sorted(names))
    options: list[tuple[bool, int, int, str, int]] = []
    for key in cluster.cached_index(naming_keys):
        column = label_column(cluster, key)
        values = column.distinct(nodes)
        if None not in values and len(values) <= 2:
            sharing = int(np.count_nonzero(column.among(values)))
            options.append((sharing > len(nodes), len(values), len(options), _label(key, values), sharing))
    if not options:
        pools = label_column(cluster, key := cluster.cached_index(naming_keys)[0]).distinct(nodes)
        if None not in pools and len(pools) < len(nodes):
            return f"{len(nodes):,} nodes of {len(pools):,} {key.rpartition('/')[2]}s"
        return f"{names[0]} and {len(nodes) - 1:,} more"
    partial, _, _, label, sharing = min(options)
    return f"{label} ({len(nodes):,} of {sharing:,})" if partial else f"{label} ({len(nodes):,})"


def _label(key: str, values: list[str | None]) -> str:
    name = key.rpartition("/")[2]
    return name if key.startswith(ROLE_PREFIX) else f"{name}={','.join(sorted(map(str, values)))}"
