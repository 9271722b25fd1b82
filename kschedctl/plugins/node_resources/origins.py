"""Where a pod's request comes from. It is often not the number that its author has in mind."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kschedctl.api.meta import Document
from kschedctl.api.paths import Path, has_value
from kschedctl.api.pod import Container, Pod
from kschedctl.api.policy import LIMIT_RANGER_RECORD, LimitRange
from kschedctl.api.quantity import format_amount, format_resource, in_scheduler_units, resource_title
from kschedctl.api.requests import may_overcommit
from kschedctl.framework.cycle import Cycle
from kschedctl.phrases import listed, quoted


class Share(NamedTuple):
    path: Path
    container: Container
    amount: int

    @property
    def is_sidecar(self) -> bool:
        return self.path[1] == "initContainers" and self.container.is_sidecar

    @property
    def is_init(self) -> bool:
        return self.path[1] == "initContainers" and not self.container.is_sidecar

    def __str__(self) -> str:
        role = "init container" if self.is_init else "sidecar" if self.is_sidecar else "container"
        return f"{role} {quoted(self.container.name)}"


def shares(pod: Pod, resource: str) -> list[Share]:
    return [
        Share(("spec", group, index, "resources"), container, in_scheduler_units(resource, milli))
        for group, index, container in pod.spec.all_containers()
        if (milli := container.resources.requests.get(resource))
    ]


def _at_peak(pod: Pod, resource: str) -> list[Share]:
    """Return the containers that run together when the pod needs most."""
    everything = shares(pod, resource)
    moments = [[share for share in everything if not share.is_init]]
    for index, share in enumerate(everything):
        if share.is_init:
            moments.append([share, *(earlier for earlier in everything[:index] if earlier.is_sidecar)])
    return max(moments, key=lambda moment: sum(share.amount for share in moment))


def request_field(pod: Pod, resource: str) -> Path:
    if resource in pod.spec.resources.requests:
        return ("spec", "resources", "requests", resource)
    largest = max(_at_peak(pod, resource), key=lambda share: share.amount, default=None)
    return (*largest.path, "requests", resource) if largest else ("spec", "overhead", resource)


def explain_request(cycle: Cycle, resource: str, need: int) -> Iterator[str]:
    """Say how the pod's request adds up, unless one container plainly asks for it all."""
    pod, whole = cycle.pod, format_resource(resource, need)
    peak = _at_peak(pod, resource)
    parts = [f"{share} {format_amount(resource, share.amount)}" for share in peak]
    if pod_level := pod.spec.resources.requests.get(resource):
        amount = format_amount(resource, in_scheduler_units(resource, pod_level))
        peak, parts = [], [f"spec.resources {amount}"]
    if overhead := pod.spec.overhead.get(resource):
        amount = format_amount(resource, in_scheduler_units(resource, overhead))
        parts.append(f"the overhead of RuntimeClass {quoted(pod.spec.runtime_class_name)} {amount}")

    if peak and peak[0].is_init:
        running = format_amount(
            resource, sum(share.amount for share in shares(pod, resource) if not share.is_init)
        )
        source = " + ".join(parts) if len(parts) > 1 else peak[0]
        yield f"The {whole} comes from {source}; the containers that keep running ask for {running}."
    elif len(parts) > 1:
        yield f"The {whole} is {' + '.join(parts)}."
    elif pod_level:
        yield f"The {whole} is the pod-level request in spec.resources, which overrides the containers'."
    yield from _defaults(cycle, resource, peak)


def _defaults(cycle: Cycle, resource: str, peak: list[Share]) -> Iterator[str]:
    written = cycle.pod.document()
    ranged = [share for share in peak if _set_by_range(written, share, resource)]
    if ranged:
        ranges = [
            quoted(limit_range.name)
            for limit_range in cycle.cluster.all(LimitRange, cycle.pod.namespace)
            if any(resource in item.default_requests for item in limit_range.spec.limits)
        ]
        source = f"LimitRange {listed(ranges, last='or')}" if ranges else "A LimitRange"
        amount = format_resource(resource, ranged[0].amount)
        yield f"{source} gave a default request of {amount} to {listed(map(str, ranged))}."
    for share in peak:
        resources = share.container.resources
        if (
            share in ranged
            or not may_overcommit(resource)
            or resources.limits.get(resource) != resources.requests[resource]
        ):
            continue
        if not has_value(written, (*share.path, "requests", resource)):
            yield (
                f"The {share} has a {resource_title(resource)} limit and no request, "
                "so the limit became its request."
            )


def _set_by_range(written: Document, share: Share, resource: str) -> bool:
    if not any(has_value(written, (*share.path, side, resource)) for side in ("requests", "limits")):
        return True
    record = str(((written.get("metadata") or {}).get("annotations") or {}).get(LIMIT_RANGER_RECORD, ""))
    role = "container" if share.path[1] == "containers" else "init container"
    ending = f" request for {role} {share.container.name}"
    entries = record.removeprefix("LimitRanger plugin set: ").split("; ")
    return any(
        resource in entry.removesuffix(ending).split(", ") for entry in entries if entry.endswith(ending)
    )
