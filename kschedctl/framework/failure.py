"""The evidence that upstream throws away: which rule failed where, by how much, and whose fault it is."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.node import Node
from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.measures import pods_counted
from kschedctl.cluster.table import Measure
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.remedy import Remedy
from kschedctl.framework.status import Status, unresolvable

Floats = NDArray[np.float64]


class Barrier(enum.IntEnum):
    """What kind of thing is in the way, from the nearest miss to the farthest."""

    CROWDED = enum.auto()  # other pods
    UNAVAILABLE = enum.auto()  # the node's present state
    TOO_SMALL = enum.auto()  # the node, even if it were empty
    EXCLUDED = enum.auto()  # the node was never meant for this pod
    POD = enum.auto()  # nothing to do with nodes


class Pointer(enum.IntEnum):
    """How a rule says where its pod is meant to go. If two leave no node, the later one is blamed."""

    NAME = enum.auto()
    SELECTOR = enum.auto()
    VOLUME = enum.auto()
    RESOURCE = enum.auto()
    AFFINITY = enum.auto()
    # These only keep the pod off some nodes: the control plane or another platform, and then any others.
    PLATFORM = enum.auto()
    OTHER = enum.auto()
    # It says nothing of what the pod's author had in mind.
    NONE = enum.auto()


@dataclass(eq=False)
class Failure(ABC):
    """One rule that fails at the positions `where`. Sentences are made only when asked for.

    They are asked for only on a view of all nodes, where a position is a node's row.
    """

    cycle: Cycle
    view: View
    where: Mask

    @property
    def status(self) -> Status:
        """Return the status that upstream reports."""
        return unresolvable(self.problem())

    @property
    def barrier(self) -> Barrier:
        return Barrier.EXCLUDED

    @property
    def pointer(self) -> Pointer:
        """Tell how the rule chooses nodes for the pod. Only that of an EXCLUDED failure is read."""
        return Pointer.OTHER

    @property
    def slips(self) -> Mask:
        """Mark the nodes that fail only through a likely slip, such as a typo, and so are still meant."""
        return np.zeros_like(self.where)

    @abstractmethod
    def problem(self) -> str:
        """Say what is wrong, in words that hold for every node. Equal problems are one cause."""

    def field(self) -> Path:
        """Return the path of the part of the pod that is responsible."""
        return ()

    def found(self, nodes: Ints) -> str:
        """Say what these nodes have instead. They come nearest miss first."""
        return ""

    def gaps(self) -> Floats:
        """Tell how far each node is from passing: 0 is nearly, 1 not at all."""
        return np.ones(len(self.view))

    def notes(self, nodes: Ints) -> Iterable[str]:
        """Give whole sentences of background, once for all the nodes that matter."""
        return ()

    def remedies(self, node: int) -> Iterable[Remedy | tuple[Remedy, ...]]:
        """Suggest what might end this failure on the node. The remedies in a tuple work only together."""
        return ()

    def advice(self) -> str:
        """Say what to do if no harmless remedy can be proven."""
        return ""

    def describe(self, nodes: Ints) -> str:
        return "; ".join(filter(None, (self.problem(), self.found(nodes))))

    def node(self, row: int) -> Node:
        return self.cycle.cluster.nodes[row]

    def editing(self, *edits: Edit) -> tuple[Patch]:
        return (Patch(self.cycle.pod, edits),)

    def blamed(self, measure: Measure[Pod, Any], nodes: Mask | int) -> list[Pod]:
        """List the pods that add to the measure on these nodes, nominated ones included."""
        cluster, added = self.cycle.cluster, self.view.added
        here = added.positions == nodes if isinstance(nodes, int) else nodes[added.positions]
        nominees = added.pods[here & (cluster.pods.weights(measure, added.pods) != 0)]
        return pods_counted(cluster, measure, nodes) + [cluster.pods[row] for row in nominees.tolist()]

    def mask(self, nodes: Ints | int) -> Mask:
        mask = np.zeros(len(self.view), np.bool_)
        mask[nodes] = True
        return mask


@dataclass(eq=False)
class Refusal(Failure):
    """A failure of which only the plugin's own words are known."""

    verdict: Status

    @property
    def status(self) -> Status:
        return self.verdict

    @property
    def pointer(self) -> Pointer:
        return Pointer.NONE

    def problem(self) -> str:
        return self.verdict.message


def pod_name(pod: Pod) -> str:
    """Name a pod, and say why it counts if that is not plain."""
    if not pod.spec.node_name:
        return f"{pod.key} (nominated)"
    return f"{pod.key} (terminating)" if pod.terminating else pod.key
