"""NodePreferAvoidPods: shuns nodes whose annotation names the pod's controller. Gone since 1.23."""

from __future__ import annotations

from contextlib import suppress

import msgspec
import numpy as np

from kschedctl.api.meta import OwnerReference, Value, annotations_of
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import MAX_NODE_SCORE, ScorePlugin

ANNOTATION = "scheduler.alpha.kubernetes.io/preferAvoidPods"


class _Signature(Value, frozen=True):
    pod_controller: OwnerReference = OwnerReference()


class _Entry(Value, frozen=True):
    pod_signature: _Signature = _Signature()


class _AvoidPods(Value, frozen=True):
    prefer_avoid_pods: tuple[_Entry, ...] = ()


def _nodes_by_avoided_controller(cluster: Cluster) -> dict[tuple[str, str], list[int]]:
    """Index the nodes by the kind and UID of each controller that they avoid."""
    found: dict[tuple[str, str], list[int]] = {}
    for row, node in enumerate(cluster.nodes.rows):
        annotations = annotations_of(node)
        with suppress(KeyError, TypeError, msgspec.DecodeError):  # upstream ignores what it cannot read
            for entry in msgspec.json.decode(annotations[ANNOTATION], type=_AvoidPods).prefer_avoid_pods:
                controller = entry.pod_signature.pod_controller
                found.setdefault((controller.kind, controller.uid), []).append(row)
    return found


class NodePreferAvoidPods(ScorePlugin):
    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        return np.where(np.isin(nodes, self._avoiding(cycle)), 0, MAX_NODE_SCORE)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        avoids = "asks" if node in self._avoiding(cycle) else "does not ask"
        return f"{avoids} to avoid the pods of this controller"

    @staticmethod
    def _avoiding(cycle: Cycle) -> list[int]:
        owner = cycle.pod.controller
        if owner is None or owner.kind not in ("ReplicationController", "ReplicaSet"):
            return []
        return cycle.cluster.cached_index(_nodes_by_avoided_controller).get((owner.kind, owner.uid), [])
