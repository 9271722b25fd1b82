"""The pods that the real scheduler could not place, which take part in a dry run unasked."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from kschedctl.api.pod import Pod, PodStatus
from kschedctl.controllers.base import age_order
from kschedctl.controllers.waking import wake, workload_of
from kschedctl.simulation.simulation import Simulation

# Each is tried again after every deletion, so only the oldest take part.
_MOST_BYSTANDERS = 50


class Bystanders:
    """Gives such pods the first claim on any freed room, and wakes the workloads of those that get it."""

    def __init__(self, simulation: Simulation, namespaces: Collection[str]) -> None:
        """Queue them. Those of `namespaces`, which the question is about, are the last to be left out."""
        self._simulation, cluster = simulation, simulation.cluster
        pods = [pod for pod in cluster.pods.select(_is_unschedulable) if simulation.profile_for(pod)]
        pods.sort(key=lambda pod: (pod.namespace not in namespaces, age_order(pod)))
        self._waiting = [replace(pod, status=PodStatus()) for pod in pods[:_MOST_BYSTANDERS]]
        # Those that have got a node.
        self.placed: list[Pod] = []
        for pod in simulation.in_any_order(self._waiting):
            cluster.put(pod)
            simulation.queue.add_bystander(pod)

    def reconcile(self) -> bool:
        cluster = self._simulation.cluster
        now = (cluster.get(Pod, pod.name, pod.namespace) for pod in self._waiting)
        placed = {pod.key: pod for pod in now if pod is not None and pod.spec.node_name}
        self._waiting = [pod for pod in self._waiting if pod.key not in placed]
        self.placed += placed.values()
        for workload in filter(None, (workload_of(self._simulation, pod) for pod in placed.values())):
            wake(self._simulation, workload)
        return bool(placed)


def _is_unschedulable(pod: Pod) -> bool:
    if pod.spec.node_name or pod.terminating or pod.status.nominated_node_name or pod.spec.resource_claims:
        return False
    return is_marked_unschedulable(pod) and not pod.finished


def is_marked_unschedulable(pod: Pod) -> bool:
    condition = pod.status.condition("PodScheduled")
    return condition is not None and condition.reason == "Unschedulable"
