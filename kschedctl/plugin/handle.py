"""What a plugin can see of the cluster and the scheduler."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.api.requests import pod_requests, sizing
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.cycle import WaitingPod as HeldPod


class NodeInfo:
    """A node and its pods. Amounts are in millicores for CPU, and in whole units for all else."""

    def __init__(
        self, cycle: Cycle, row: int, removed: Sequence[Pod] = (), added: Sequence[Pod] = ()
    ) -> None:
        self._cycle, self._row, self._removed, self._added = cycle, row, removed, added
        self.node: Node = cycle.cluster.nodes[row]
        self.name: str = self.node.name
        self.labels: Mapping[str, str] = self.node.labels

    @cached_property
    def pods(self) -> list[Pod]:
        """List the node's pods. During preemption, the would-be victims are left out."""
        pods = [] if self._cycle.bare_nodes else self._cycle.cluster.residents(self._row)
        return [*(pod for pod in pods if pod not in self._removed), *self._added]

    @cached_property
    def allocatable(self) -> Counter[str]:
        return Counter(scheduler_amounts(self.node.allocatable))

    @cached_property
    def requested(self) -> Counter[str]:
        total = Counter(pods=len(self.pods))
        for pod in self.pods:
            total.update(pod_requests(sizing(pod), self._cycle.behaviours.accounting))
        return total


class WaitingPod:
    """A pod that is held at Permit."""

    def __init__(self, waiting: HeldPod, plugin: str) -> None:
        self._waiting, self._plugin = waiting, plugin
        self.pod: Pod = waiting.cycle.pod

    def allow(self) -> None:
        """Let the pod go on. It is bound once every plugin that made it wait has allowed it."""
        self._waiting.allow(self._plugin)

    def reject(self, message: str) -> None:
        self._waiting.reject(message)


class Handle:
    def __init__(self, cycle: Cycle, plugin: str) -> None:
        self._cycle, self._plugin = cycle, plugin

    @property
    def now(self) -> float:
        """Return the seconds on the simulated clock."""
        return self._cycle.permits.now

    @property
    def memory(self) -> dict[str, Any]:
        """Return a dict that lasts for one run of the queue. An attribute would outlast an undone trial."""
        return self._cycle.permits.memories[self._plugin]

    def nodes(self) -> list[NodeInfo]:
        return [NodeInfo(self._cycle, row) for row in range(len(self._cycle.cluster.nodes))]

    def pods(self, namespace: str | None = None) -> list[Pod]:
        """List the unfinished pods, pending ones too. One that waits at Permit has its node name already."""
        return [pod for pod in self._cycle.cluster.all(Pod, namespace) if not pod.finished]

    def get(self, kind: str, name: str, namespace: str = "") -> Object | None:
        """Find an object of a kind that scheduling reads or `kinds` lists. `document()` gives it whole."""
        return self._cycle.cluster.get(self._cycle.profile.kinds[kind], name, namespace)

    def objects(self, kind: str, namespace: str | None = None) -> list[Object]:
        return self._cycle.cluster.all(self._cycle.profile.kinds[kind], namespace)

    def requests(self, pod: Pod) -> Counter[str]:
        return Counter(pod_requests(sizing(pod), self._cycle.behaviours.accounting))

    def waiting_pods(self) -> list[WaitingPod]:
        waiting = self._cycle.permits.waiting.values()
        return [WaitingPod(each, self._plugin) for each in waiting if each.verdict is None]

    def note(self, pod: Pod, sentence: str) -> None:
        """Add a note for `explain` to show. It replaces this plugin's earlier note on the pod."""
        self._cycle.permits.notes[pod.key][self._plugin] = sentence
