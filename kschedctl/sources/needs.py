"""Whether an answer needs the kinds of queues and autoscalers, which most clusters do without."""

from __future__ import annotations

from kschedctl.api.autoscaling import AUTOSCALER_KINDS, ConfigMap
from kschedctl.api.event import Event
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.api.queues import KUEUE_WORKLOAD, QUEUE_KINDS, QUEUE_NAME, Lease
from kschedctl.sources.inventory import Inventory


def refused_and_needed(inventory: Inventory) -> list[type[Object]]:
    """List the kinds of queues and autoscalers that were refused, if the cluster has a pod that waits."""
    refused = [kind for kind in inventory.refused_kinds if kind in (*QUEUE_KINDS, *AUTOSCALER_KINDS)]
    if not refused:
        return []
    waiting = waiting_pods(inventory)
    is_held = any(QUEUE_NAME in obj.labels for obj in inventory.objects if type(obj) is not Pod)
    # Every cluster serves these two, so it takes a sign of its own that they matter.
    names = (obj.reporter if type(obj) is Event else obj.name for obj in inventory.objects)
    is_needed: dict[type[Object], bool] = {
        ConfigMap: bool(waiting) and any("cluster-autoscaler" in name for name in names),
        Lease: any(pod.status.condition("PodScheduled") is None for pod in waiting),
    }
    return [kind for kind in refused if is_needed.get(kind, waiting or (is_held and kind is KUEUE_WORKLOAD))]


def waiting_pods(inventory: Inventory) -> list[Pod]:
    """List the pods that lack a node. Those that are packed are given as their shapes."""
    unbound = [obj for obj in inventory.objects if type(obj) is Pod and not obj.spec.node_name]
    if (packed := inventory.packed) is not None:
        unbound += (
            packed.shapes[shape]
            for shape, node in zip(packed.shape_of, packed.node_names, strict=True)
            if not node
        )
    return [pod for pod in unbound if not pod.finished]
