"""What a node is short of, by how much, and who has the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import format_amount, format_resource, resource_title
from kschedctl.api.requests import is_scalar, sizing
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.measures import Requested
from kschedctl.cluster.nodes import allowed_for
from kschedctl.framework.failure import Barrier, Failure, Floats, Pointer, pod_name
from kschedctl.framework.remedy import MAX_CHANGES, Remedy, is_movable, moving
from kschedctl.framework.status import Status, unresolvable, unschedulable
from kschedctl.phrases import counted, did_you_mean, listed, sentence
from kschedctl.plugins.node_resources.lowering import lowered, without_request
from kschedctl.plugins.node_resources.origins import explain_request, request_field
from kschedctl.plugins.node_resources.slips import Slip, oversized_slip

# Sets of pods to move are sought among this many of a node's largest.
_LARGEST_TRIED = 12
# A request is sized from this many nodes' free room, for up to so many replicas on each.
_ROOMS_TRIED, _MOST_A_NODE = 16, 32


class Demand(NamedTuple):
    measure: Requested
    need: int
    allocatable: Ints
    free: Ints

    def taken_by(self, pod: Pod) -> int:
        return self.measure.weigh(sizing(pod))


@dataclass(eq=False)
class Shortage(Failure):
    demand: Demand

    @property
    def resource(self) -> str:
        return self.demand.measure.resource

    @property
    def status(self) -> Status:
        if self.resource == "pods":
            return unschedulable("Too many pods")
        is_oversized = self.barrier is not Barrier.CROWDED
        is_hopeless = is_oversized and self.cycle.behaviours.oversized_request_is_unresolvable
        return (unresolvable if is_hopeless else unschedulable)(f"Insufficient {self.resource}")

    @property
    def pointer(self) -> Pointer:
        return Pointer.RESOURCE if is_scalar(self.resource) else Pointer.OTHER

    def field(self) -> Path:
        return () if self.resource == "pods" else request_field(self.cycle.pod, self.resource)

    def gaps(self) -> Floats:
        return (1 - self.demand.free / self.demand.need).clip(0, 1)

    def notes(self, nodes: Ints) -> Iterator[str]:
        if self.resource != "pods":
            yield from explain_request(self.cycle, self.resource, self.demand.need)

    def remedies(self, node: int) -> Iterator[Remedy]:
        if self.resource != "pods":
            yield from filter(None, [self._lowered(int(self.demand.free[node]))])

    def _lowered(self, free: int) -> Remedy | None:
        remedy = lowered(self.cycle.pod, self.resource, self.demand.need, free)
        return remedy and replace(remedy, further=partial(self._lower_still, free, remedy))

    def _lower_still(self, free: int, first: Remedy, replicas: int) -> list[Callable[[], Remedy]]:
        """List the smaller requests at which one more replica fits on some node that the pod may use."""
        cluster, pod = self.cycle.cluster, self.cycle.pod
        usable = allowed_for(cluster, pod)
        rooms = np.unique(self.demand.free[usable])[::-1][:_ROOMS_TRIED].tolist()
        sizes = {room // count for room in rooms for count in range(1, min(replicas, _MOST_A_NODE) + 1)}
        steps = sorted((size for size in sizes if 0 < size < free), reverse=True)
        return [partial(lambda size: self._lowered(size) or first, size) for size in steps]

    def amount(self, amount: int | np.integer) -> str:
        return format_amount(self.resource, int(amount))


class TooSmall(Shortage):
    """A shortage that would remain with no pod on the node."""

    barrier = Barrier.TOO_SMALL

    def problem(self) -> str:
        return f"too small for {format_resource(self.resource, self.demand.need)}"

    def found(self, nodes: Ints) -> str:
        sizes = self.demand.allocatable[nodes]
        slip = f". Is {self._slip.amount} meant?" if self._slip else ""
        return f"allocatable is {'at most ' * bool(np.ptp(sizes))}{self.amount(sizes.max())}{slip}"

    @property
    def slips(self) -> Mask:
        return self.where & (self._slip is not None)

    def remedies(self, node: int) -> Iterator[Remedy]:
        return iter([self._slip.remedy]) if self._slip else super().remedies(node)

    def advice(self) -> str:
        need = format_resource(self.resource, self.demand.need)
        return (
            f"If the pod really needs {need}, add a larger node: it must have that beside its DaemonSet pods."
        )

    @cached_property
    def _slip(self) -> Slip | None:
        return oversized_slip(self.cycle.pod, self.resource, int(self.demand.allocatable.max()))


class NotOffered(Shortage):
    def problem(self) -> str:
        return f"no {resource_title(self.resource)} is allocatable"

    def found(self, nodes: Ints) -> str:
        if not self.resource.startswith("hugepages-"):
            return ""
        offers = (item for row in nodes.tolist() for item in self.node(row).allocatable.items())
        others = sorted({name for name, size in offers if size and name.startswith("hugepages-")})
        return f"{listed(others)} is no substitute" if others else ""

    def notes(self, nodes: Ints) -> Iterator[str]:
        yield from super().notes(nodes)
        if not self.demand.allocatable.any():
            known = {name for node in self.cycle.cluster.nodes.rows for name in node.allocatable}
            yield sentence(f"No node advertises {self.resource}{did_you_mean(self.resource, known)}")

    def remedies(self, node: int) -> Iterator[Remedy]:
        if self.resource == "ephemeral-storage" and not self.demand.allocatable.any():
            yield without_request(self.cycle.pod, self.resource)

    def advice(self) -> str:
        if self.resource.startswith("hugepages-"):
            return (
                f"Reserve {self.resource} on the nodes, by kernel parameter or sysctl, "
                "and restart their kubelets."
            )
        return (
            f"Add a node with {self.resource} that the pod may use." if self.demand.allocatable.any() else ""
        )


@dataclass(eq=False)
class Crowded(Shortage):
    """A shortage that other pods cause."""

    all_demands: Sequence[Demand]

    barrier = Barrier.CROWDED

    def problem(self) -> str:
        if self.resource == "pods":
            return "no pod slot is free"
        return f"needs {format_resource(self.resource, self.demand.need)}"

    def found(self, nodes: Ints) -> str:
        demand, best = self.demand, self._roomiest(nodes)
        if self.resource == "pods":
            limit = demand.allocatable[best]
            return f"{self.node(best).name} runs {limit - demand.free[best]} of at most {limit}"
        free = max(int(demand.free[best]), 0)
        short = f"{self.amount(demand.need - demand.free[best])} short"
        short += ", being overcommitted" if demand.free[best] < 0 else ""
        if len(nodes) == 1 or not np.ptp(demand.free[nodes]):
            return f"{self.amount(free)} is free{' on each' * (len(nodes) > 1)} ({short})"
        return f"most free is {self.amount(free)} on {self.node(best).name} ({short})"

    def notes(self, nodes: Ints) -> Iterator[str]:
        yield from super().notes(nodes)
        demand, best = self.demand, self._roomiest(nodes)
        if self.resource == "pods":
            pods = self.blamed(demand.measure, best)
            kinds = Counter("terminating" if pod.terminating else f"in {pod.namespace}" for pod in pods)
            shares = listed(f"{count} {kind}" for kind, count in kinds.most_common())
            yield f"The pod limit counts every pod, however small. {self.node(best).name} has {shares}."
            return
        free = demand.free[nodes].clip(min=0)
        if (total := int(free.sum())) >= demand.need:
            pieces = f" ({' + '.join(map(self.amount, -np.sort(-free)))})" if len(nodes) <= 4 else ""
            yield (
                f"Free {resource_title(self.resource)} is fragmented: {counted(len(nodes), 'node')} have "
                f"{self.amount(total)} between them{pieces}, but none has {self.amount(demand.need)}."
            )
        users = sorted(self.blamed(demand.measure, best), key=lambda pod: (-demand.taken_by(pod), pod.key))
        shares = listed((f"{self.amount(demand.taken_by(pod))} for {pod_name(pod)}" for pod in users), 2)
        used = f"{self.amount(demand.allocatable[best] - demand.free[best])} of"
        whole = format_resource(self.resource, int(demand.allocatable[best]))
        yield f"On {self.node(best).name}, pods have requested {used} {whole}: {shares}."

    def remedies(self, node: int) -> Iterator[Remedy]:
        yield from super().remedies(node)
        yield from moving(self._least_to_move(node))

    def _roomiest(self, nodes: Ints) -> int:
        return int(nodes[self.demand.free[nodes].argmax()])

    def _least_to_move(self, node: int) -> Sequence[Pod]:
        """Find the fewest and least important pods whose leaving ends every shortage that it can."""
        short = [d for d in self.all_demands if d.free[node] < d.need <= d.allocatable[node]]
        cluster, lacking = self.cycle.cluster, [d.need - int(d.free[node]) for d in short]
        pods = [pod for pod in cluster.residents(node) if is_movable(pod)]
        frees = {pod: [d.taken_by(pod) for d in short] for pod in pods}
        size = {
            pod: sum(amount / d.need for amount, d in zip(frees[pod], short, strict=True)) for pod in pods
        }
        largest = sorted(pods, key=lambda pod: (-size[pod], pod.key))

        def suffices(group: Sequence[Pod]) -> bool:
            return all(sum(frees[pod][i] for pod in group) >= amount for i, amount in enumerate(lacking))

        def harm(group: Sequence[Pod]) -> tuple[float, ...]:
            unowned = sum(pod.controller is None for pod in group)
            return max(pod.priority for pod in group), unowned, sum(size[pod] for pod in group)

        for count in range(1, MAX_CHANGES + 1):
            pool = largest if count == 1 else largest[:_LARGEST_TRIED]
            is_hopeless = len(short) == 1 and not suffices(largest[:count])
            if not is_hopeless and (groups := list(filter(suffices, combinations(pool, count)))):
                return min(groups, key=harm)
        return ()
