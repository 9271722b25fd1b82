"""How much of each resource a pod takes from a node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from kschedctl.api.maps import ResourceList
from kschedctl.api.pod import Container, ContainerStatus, Pod, Resources
from kschedctl.api.quantity import in_scheduler_units

# What scoring assumes for a container without a request, in thousandths: 100m and 200Mi.
NON_ZERO_DEFAULTS = {"cpu": 100, "memory": 200 * 2**20 * 1000}
STANDARD_RESOURCES = ("cpu", "memory", "ephemeral-storage")


class Sizing(NamedTuple):
    """The fields that a pod's requests follow from. Replicas share one."""

    containers: tuple[Container, ...]
    init_containers: tuple[Container, ...]
    pod_level: Resources
    overhead: ResourceList
    statuses: tuple[ContainerStatus, ...]
    resize_infeasible: bool


def sizing(pod: Pod) -> Sizing:
    spec, status = pod.spec, pod.status
    resize = status.condition("PodResizePending")
    return Sizing(
        spec.containers,
        spec.init_containers,
        spec.resources,
        spec.overhead,
        status.container_statuses + status.init_container_statuses,
        resize is not None and resize.reason == "Infeasible",
    )


class Accounting(NamedTuple):
    """Which fields count. Versions differ in this, and so do the plugins of one version."""

    pod_level: bool = False
    resize_status: bool = False
    non_zero: bool = False
    # Older versions, scoring placed pods, took sidecars for init containers that end.
    non_zero_forgets_sidecars: bool = False


def is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource and not resource.startswith("requests.")


def is_hugepages(resource: str) -> bool:
    return resource.startswith("hugepages-")


def is_scalar(resource: str) -> bool:
    """Whether the scheduler tracks this resource besides the three standard ones."""
    prefixed = resource.startswith(("hugepages-", "attachable-volumes-"))
    return prefixed or "kubernetes.io/" in resource or is_extended(resource)


def may_overcommit(resource: str) -> bool:
    return not is_extended(resource) and not is_hugepages(resource)


def is_pod_level(resource: str) -> bool:
    return resource in ("cpu", "memory") or is_hugepages(resource)


def aggregate(pod: Sizing, amounts: Callable[[Container, bool], Mapping[str, int]]) -> dict[str, int]:
    """The peak over the pod's life. `amounts` is told whether the container keeps running."""
    running: Counter[str] = Counter()
    peak: dict[str, int] = {}
    for container in pod.init_containers:
        if container.is_sidecar:
            running.update(amounts(container, True))
        else:
            starting = running.copy()
            starting.update(amounts(container, False))
            peak = _maximum(peak, starting)
    for container in pod.containers:
        running.update(amounts(container, True))
    return _maximum(running, peak)


def _maximum(*lists: Mapping[str, int]) -> dict[str, int]:
    return {name: max(other.get(name, 0) for other in lists) for amounts in lists for name in amounts}


def _without_lasting_sidecars(pod: Sizing) -> dict[str, int]:
    def filled(container: Container, _: bool) -> Mapping[str, int]:
        return {**NON_ZERO_DEFAULTS, **container.resources.requests}

    def at_start_of(index: int) -> Mapping[str, int]:
        earlier = (container for container in pod.init_containers[:index] if container.is_sidecar)
        started = pod._replace(containers=(*earlier, pod.init_containers[index]), init_containers=())
        return {**NON_ZERO_DEFAULTS, **aggregate(started, lambda container, _: container.resources.requests)}

    running = aggregate(pod._replace(init_containers=()), filled)
    return _maximum(running, *map(at_start_of, range(len(pod.init_containers))))


@lru_cache(maxsize=65536)
def pod_requests(pod: Sizing, accounting: Accounting) -> Mapping[str, int]:
    """In scheduler units, overhead included."""
    pod_level = {n: q for n, q in pod.pod_level.requests.items() if accounting.pod_level and is_pod_level(n)}
    statuses = {status.name: status for status in pod.statuses if accounting.resize_status}
    defaults = NON_ZERO_DEFAULTS if accounting.non_zero else {}
    if defaults and pod_level:
        stated = pod_requests(pod, accounting._replace(non_zero=False))
        defaults = {name: amount for name, amount in defaults.items() if name not in stated}

    def requests(container: Container, keeps_running: bool) -> Mapping[str, int]:
        amounts: Mapping[str, int] = container.resources.requests
        status = statuses.get(container.name)
        if keeps_running and status is not None and status.resources is not None:
            desired = {} if pod.resize_infeasible else amounts
            amounts = _maximum(desired, status.resources.requests, status.allocated_resources)
        return {**defaults, **amounts}

    forgets = accounting.non_zero and accounting.non_zero_forgets_sidecars
    total = Counter(
        {**(_without_lasting_sidecars(pod) if forgets else aggregate(pod, requests)), **pod_level}
    )
    total.update(pod.overhead)
    return {name: in_scheduler_units(name, milli) for name, milli in total.items()}
