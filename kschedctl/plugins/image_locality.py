"""ImageLocality: favours nodes that already hold the pod's images, the more so the more common they are."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from kschedctl.api.quantity import format_amount
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import MAX_NODE_SCORE, ScorePlugin
from kschedctl.phrases import listed

_LEAST = 23 * 2**20
_MOST_PER_CONTAINER = 1000 * 2**20


@dataclass
class _Image:
    size: int
    nodes: set[int] = field(default_factory=set)


def _images(cluster: Cluster) -> dict[str, _Image]:
    images: dict[str, _Image] = {}
    for row, node in enumerate(cluster.nodes.rows):
        for image in node.status.images:
            for name in image.names:
                if name not in images:
                    images[name] = _Image(image.size_bytes)
                images[name].nodes.add(row)
    return images


def _tagged(name: str) -> str:
    return name if name.rfind(":") > name.rfind("/") else f"{name}:latest"


class ImageLocality(ScorePlugin):
    def gist(self, cycle: Cycle) -> Hashable | None:
        names, containers = self._wanted(cycle)
        return containers, *names

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        names, containers = self._wanted(cycle)
        images, size = cycle.cluster.derived(_images), len(cycle.cluster.nodes)
        held = np.zeros(size, np.int64)
        for image in () if cycle.bare_nodes else filter(None, map(images.get, names)):
            held[list(image.nodes)] += int(image.size * (len(image.nodes) / size))
        most = _MOST_PER_CONTAINER * max(containers, 1)
        above_least: Ints = held[nodes].clip(_LEAST, most) - _LEAST
        return MAX_NODE_SCORE * above_least // (most - _LEAST)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        images = cycle.cluster.derived(_images)
        held = [
            f"{name} ({format_amount('storage', image.size)})"
            for name in dict.fromkeys(self._wanted(cycle)[0])
            if (image := images.get(name)) and node in image.nodes
        ]
        return f"holds {listed(held)}" if held else "holds none of the pod's images"

    @staticmethod
    def _wanted(cycle: Cycle) -> tuple[list[str], int]:
        """The images that count, and how many containers do."""
        spec, behaviours = cycle.pod.spec, cycle.behaviours
        containers = spec.containers + spec.init_containers * behaviours.image_locality_counts_init_containers
        names = [container.image for container in containers]
        if behaviours.image_locality_counts_image_volumes:
            names += [volume.image.reference for volume in spec.volumes if volume.image]
        return list(map(_tagged, names)), len(
            names if behaviours.image_volumes_raise_the_ceiling else containers
        )
