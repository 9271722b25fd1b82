"""ImageLocality: favours nodes that already hold the pod's images, the more so the more common they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import filterfalse

import numpy as np

from kschedctl.api.node import Node
from kschedctl.api.quantity import format_amount
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster, Revision
from kschedctl.cluster.following import Follower
from kschedctl.cluster.sums import PodDelta
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import MAX_NODE_SCORE, ScorePlugin
from kschedctl.phrases import listed

_MIN_THRESHOLD = 23 * 2**20
_MAX_CONTAINER_THRESHOLD = 1000 * 2**20


class _Images(Follower):
    """The nodes that hold each image. It outlasts the many trials that add or edit a node."""

    of_nodes = False

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        # By the name of an image, the nodes that have listed it, with those that are gone or replaced.
        self._listing: dict[str, list[Node]] = defaultdict(list)
        self._gone: set[Node] = set()
        self._holders: dict[str, tuple[Ints, int]] = {}
        self._add(cluster.nodes.rows)

    def follow(self, moves: Sequence[PodDelta], revisions: Sequence[Revision]) -> None:
        for _, before, after in (each for each in revisions if each.kind is Node):
            self._holders.clear()
            self._gone.add(before)
            if after is not None and after not in self._gone:
                self._add([after])
            self._gone.discard(after)

    def holders(self, name: str) -> tuple[Ints, int]:
        """Return the nodes that hold an image, and its size as the first of them reports it."""
        if name not in self._holders:
            nodes = list(dict.fromkeys(filterfalse(self._gone.__contains__, self._listing[name])))
            rows = self.cluster.node_rows([node.metadata.name for node in nodes])
            images = nodes[rows.argmin()].status.images if nodes else ()
            self._holders[name] = rows, next((each.size_bytes for each in images if name in each.names), 0)
        return self._holders[name]

    def _add(self, nodes: Iterable[Node]) -> None:
        listing = self._listing
        for node in nodes:
            for image in node.status.images:
                for name in image.names:
                    listing[name].append(node)


def _tagged(name: str) -> str:
    return name if name.rfind(":") > name.rfind("/") else f"{name}:latest"


class ImageLocality(ScorePlugin):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        names, containers = self._wanted(cycle)
        return containers, *names

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        names, containers = self._wanted(cycle)
        held = np.zeros(len(cycle.cluster.nodes), np.int64)
        for rows, size in () if cycle.bare_nodes else map(_Images.of(cycle.cluster).holders, names):
            held[rows] += int(size * (len(rows) / len(held)))
        most = _MAX_CONTAINER_THRESHOLD * max(containers, 1)
        above_least: Ints = np.maximum(np.minimum(held[nodes], most), _MIN_THRESHOLD) - _MIN_THRESHOLD
        return MAX_NODE_SCORE * above_least // (most - _MIN_THRESHOLD)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        found = {name: _Images.of(cycle.cluster).holders(name) for name in self._wanted(cycle)[0]}
        held = [
            f"{name} ({format_amount('storage', size)})"
            for name, (rows, size) in found.items()
            if node in rows
        ]
        return f"holds {listed(held)}" if held else "holds none of the pod's images"

    @staticmethod
    def _wanted(cycle: Cycle) -> tuple[list[str], int]:
        """Return the images that count for the score, and the number of containers that do."""
        spec, behaviours = cycle.pod.spec, cycle.behaviours
        containers = spec.containers + spec.init_containers * behaviours.image_locality_counts_init_containers
        names = [container.image for container in containers]
        if behaviours.image_locality_counts_image_volumes:
            names += [volume.image.reference for volume in spec.volumes if volume.image]
        count = len(names if behaviours.image_volumes_raise_the_ceiling else containers)
        return list(map(_tagged, names)), count
