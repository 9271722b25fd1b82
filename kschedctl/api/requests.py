"""How much of each resource a pod takes from a node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from kschedctl.api.maps import ResourceList
from kschedctl.api.pod import Container, ContainerStatus, Pod, Resources
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.api.syntax import label_key_errors

# What scoring assumes for a container without a request, in thousandths: 100m and 200Mi.
NON_ZERO_DEFAULTS = {"cpu": 100, "memory": 200 * 2**20 * 1000}
STANDARD_RESOURCES = ("cpu", "memory", "ephemeral-storage")


class Sizing(NamedTuple):
    """The fields that determine a pod's requests. Replicas have equal ones."""

    containers: tuple[Container, ...]
    init_containers: tuple[Container, ...]
    pod_level: Resources
    overhead: ResourceList
    statuses: tuple[ContainerStatus, ...]
    resize_infeasible: bool
    # What the kubelet reports of the pod as a whole.
    pod_status: ContainerStatus | None = None


def sizing(pod: Pod) -> Sizing:
    spec, status = pod.spec, pod.status
    resize = status.condition("PodResizePending")
    return Sizing(
        _without_images(spec.containers),
        _without_images(spec.init_containers),
        spec.resources,
        spec.overhead,
        status.container_statuses + status.init_container_statuses,
        resize is not None and resize.reason == "Infeasible",
        ContainerStatus("", status.resources, status.allocated_resources) if status.resources else None,
    )


@lru_cache(maxsize=4096)
def _without_images(containers: tuple[Container, ...]) -> tuple[Container, ...]:
    return containers and tuple(replace(container, image="") for container in containers)


class Accounting(NamedTuple):
    """The rules for adding up a pod's requests. They differ between versions, and between plugins."""

    pod_level: bool = False
    resize_status: bool = False
    non_zero: bool = False
    # When scoring placed pods, older versions count sidecars as ordinary init containers.
    non_zero_forgets_sidecars: bool = False
    pod_level_resize: bool = False
    # In a resize, take the largest of three pod totals, and not the sum of each container's largest.
    resize_compares_totals: bool = False


def is_native(resource: str) -> bool:
    return "/" not in resource or "kubernetes.io/" in resource


def is_extended(resource: str) -> bool:
    return not is_native(resource) and not resource.startswith("requests.")


def is_well_formed_extended(resource: str) -> bool:
    """Tell whether this is an extended resource that a quota could name."""
    return is_extended(resource) and not label_key_errors(f"requests.{resource}")


def is_hugepages(resource: str) -> bool:
    return resource.startswith("hugepages-")


def is_scalar(resource: str) -> bool:
    """Tell whether the scheduler tracks this resource besides the three standard ones."""
    prefixed = resource.startswith(("hugepages-", "attachable-volumes-"))
    return prefixed or "kubernetes.io/" in resource or is_extended(resource)


def may_overcommit(resource: str) -> bool:
    return not is_extended(resource) and not is_hugepages(resource)


def is_pod_level(resource: str) -> bool:
    return resource in ("cpu", "memory") or is_hugepages(resource)


def aggregate(pod: Sizing, amounts: Callable[[Container, bool], Mapping[str, int]]) -> dict[str, int]:
    """Return the peak total over the pod's life. `amounts` is told whether the container keeps running."""
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    for container in pod.init_containers:
        if container.is_sidecar:
            running = _sum(running, amounts(container, True))
        else:
            peak = _maximum(peak, _sum(running, amounts(container, False)))
    for container in pod.containers:
        running = _sum(running, amounts(container, True))
    return _maximum(running, peak) if peak else running


def _sum(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return {**first, **{name: first[name] + n if name in first else n for name, n in second.items()}}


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


def _largest_total(pod: Sizing, accounting: Accounting, defaults: Mapping[str, int]) -> dict[str, int]:
    """Return the largest of the desired, allocated and actual totals. Each defaults to the one before."""
    statuses = {status.name: status for status in pod.statuses}

    def stages(container: Container) -> tuple[Mapping[str, int], ...]:
        status = statuses.get(container.name, ContainerStatus())
        desired = {} if pod.resize_infeasible else container.resources.requests
        allocated = status.allocated_resources or desired
        return desired, allocated, (status.resources or Resources()).requests or allocated

    def total(stage: int) -> Mapping[str, int]:
        return aggregate(pod, lambda container, _: {**defaults, **stages(container)[stage]})

    desired = {} if pod.resize_infeasible else total(0)
    whole = pod.pod_status if accounting.pod_level_resize else None
    if whole and whole.resources and whole.resources.requests and whole.allocated_resources:
        return _maximum(desired, whole.allocated_resources, whole.resources.requests)
    return _maximum(desired, total(1), total(2))


def _resized(pod: Sizing, desired: Mapping[str, int], status: ContainerStatus | None) -> Mapping[str, int]:
    if status is None or status.resources is None:
        return desired
    wanted = {} if pod.resize_infeasible else desired
    return _maximum(wanted, status.resources.requests, status.allocated_resources)


def _pod_level(pod: Sizing, accounting: Accounting) -> Mapping[str, int]:
    stated = {n: q for n, q in pod.pod_level.requests.items() if accounting.pod_level and is_pod_level(n)}
    if not (stated and accounting.resize_status and accounting.pod_level_resize):
        return stated
    resized = _resized(pod, stated, pod.pod_status)
    names = filter(is_pod_level, resized) if accounting.resize_compares_totals else stated
    return {name: resized.get(name, 0) for name in names}


@lru_cache(maxsize=65536)
def pod_requests(pod: Sizing, accounting: Accounting) -> Mapping[str, int]:
    """Return the pod's total requests in scheduler units, overhead included."""
    pod_level = _pod_level(pod, accounting)
    statuses = {status.name: status for status in pod.statuses if accounting.resize_status}
    defaults = NON_ZERO_DEFAULTS if accounting.non_zero else {}
    if defaults and pod_level:
        stated = pod_requests(pod, accounting._replace(non_zero=False))
        defaults = {name: amount for name, amount in defaults.items() if name not in stated}

    def requests(container: Container, keeps_running: bool) -> Mapping[str, int]:
        status = statuses.get(container.name) if keeps_running else None
        return {**defaults, **_resized(pod, container.resources.requests, status)}

    if accounting.non_zero and accounting.non_zero_forgets_sidecars:
        containers = _without_lasting_sidecars(pod)
    elif accounting.resize_status and accounting.resize_compares_totals:
        containers = _largest_total(pod, accounting, defaults)
    else:
        containers = aggregate(pod, requests)
    total = _sum({**containers, **pod_level}, pod.overhead)
    return scheduler_amounts(total)
