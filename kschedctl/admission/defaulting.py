"""The fields that the API server fills in from the pod alone."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from kschedctl.admission.totals import container_total
from kschedctl.api.pod import Container, Pod, PodSpec, Resources
from kschedctl.api.requests import is_hugepages, is_pod_level, may_overcommit
from kschedctl.api.versions import Behaviours


def with_defaults(pod: Pod, behaviours: Behaviours) -> Pod:
    pod = with_containers(pod, lambda container: _defaulted(container, pod.spec.host_network))
    if not behaviours.pod_level_resources:
        resources = Resources()
    elif behaviours.pod_level_defaults_come_last:
        resources = pod.spec.resources
    else:
        resources = _pod_level_resources(pod.spec, without_limits_too=False)
    return pod.with_spec(resources=resources, scheduler_name=pod.scheduler_name)


def with_late_defaults(pod: Pod, behaviours: Behaviours) -> Pod:
    """Fill in the pod-level resources that follow from the containers as admission has left them."""
    if not behaviours.pod_level_defaults_come_last or pod.spec.resources == Resources():
        return pod
    filled = _pod_level_resources(pod.spec, without_limits_too=True)
    containers = pod.spec.containers + pod.spec.init_containers
    totals = container_total(pod.spec, "limits")
    limits = {
        name: max(request, totals.get(name, request))
        for name, request in filled.requests.items()
        if is_pod_level(name) and all(name in container.resources.limits for container in containers)
    }
    return pod.with_spec(resources=Resources(filled.requests, filled.limits.with_defaults(limits)))


def with_containers(pod: Pod, change: Callable[[Container], Container]) -> Pod:
    return pod.with_spec(
        containers=tuple(map(change, pod.spec.containers)),
        init_containers=tuple(map(change, pod.spec.init_containers)),
    )


def _defaulted(container: Container, host_network: bool) -> Container:
    requests, limits = container.resources.requests, container.resources.limits
    if not (limits or container.ports):
        return container
    ports = tuple(
        replace(
            port,
            host_port=port.host_port or (port.container_port if host_network else 0),
            protocol=port.protocol or "TCP",
        )
        for port in container.ports
    )
    return replace(container, resources=Resources(requests.with_defaults(limits), limits), ports=ports)


def _pod_level_resources(spec: PodSpec, *, without_limits_too: bool) -> Resources:
    requests, limits = spec.resources.requests, spec.resources.limits
    if requests or limits:
        totals = container_total(spec, "limits")
        limits = limits.with_defaults(
            {n: q for n, q in totals.items() if is_hugepages(n) and n not in requests}
        )
    if limits or without_limits_too:
        totals = container_total(spec, "requests")
        needed = {name: q for name, q in totals.items() if may_overcommit(name)}
        requests = requests.with_defaults({n: q for n, q in (limits | needed).items() if is_pod_level(n)})
    return Resources(requests, limits)
