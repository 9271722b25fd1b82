"""LimitRanges: their defaults, and their bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import gt, lt

from msgspec.structs import replace

from kschedctl.admission.defaulting import with_containers
from kschedctl.admission.field_errors import refused_by_admission
from kschedctl.admission.totals import Side, container_total
from kschedctl.api.maps import ResourceList
from kschedctl.api.meta import Object
from kschedctl.api.pod import Container, Pod, PodSpec, Resources
from kschedctl.api.policy import LimitRange, LimitRangeItem
from kschedctl.api.quantity import Quantity
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.cluster.cluster import Cluster


def with_range_defaults(pod: Pod, ranges: Iterable[LimitRange]) -> Pod:
    """Fill in default requests and limits. Of two ranges the first wins; of two items in one, the last."""
    items = [item for r in ranges for item in reversed(r.spec.limits) if item.type == "Container"]

    def filled(container: Container) -> Container:
        requests, limits = container.resources.requests, container.resources.limits
        for item in items:
            requests = requests.with_defaults(item.default_requests)
            limits = limits.with_defaults(item.default_limits)
        return replace(container, resources=Resources(requests, limits))

    return with_containers(pod, filled) if items else pod


def enforce_ranges(pod: Pod, ranges: Iterable[LimitRange]) -> None:
    """Raise RejectedError if a LimitRange refuses the size of a pod or of its containers."""

    def violations(item: LimitRangeItem) -> Iterator[str]:
        for resources in _bounded_by(item, pod.spec):
            yield from _violations(item, resources)

    _enforce(pod, ranges, violations)


def enforce_claim_ranges(claim: PersistentVolumeClaim, ranges: Iterable[LimitRange]) -> None:
    """Raise RejectedError if a LimitRange refuses the size of a claim, which has only a request."""
    requests = claim.spec.resources.requests

    def violations(item: LimitRangeItem) -> Iterator[str]:
        for word, bounds, is_beyond in (("minimum", item.min, lt), ("maximum", item.max, gt)):
            for name, bound in bounds.items() if item.type == "PersistentVolumeClaim" else ():
                if problem := _beyond(bound, is_beyond, request=requests.get(name)):
                    yield f"{word} {name} usage per {item.type} is {bound}{problem}"

    _enforce(claim, ranges, violations)


def _enforce(
    obj: Object, ranges: Iterable[LimitRange], violations: Callable[[LimitRangeItem], Iterable[str]]
) -> None:
    """Raise RejectedError with the violations of the first LimitRange that has any."""
    for limit_range in ranges:
        if reasons := [reason for item in limit_range.spec.limits for reason in violations(item)]:
            raise refused_by_admission(obj, *reasons, by=f"LimitRange {limit_range.key}")


def ranges_of(cluster: Cluster, namespace: str) -> list[LimitRange]:
    """List a namespace's ranges by name. The API server takes them in no fixed order."""
    return sorted(cluster.all(LimitRange, namespace), key=lambda found: found.name)


def _bounded_by(item: LimitRangeItem, spec: PodSpec) -> list[Resources]:
    if item.type == "Container":
        return [container.resources for _, _, container in spec.all_containers()]
    return [Resources(_pod_total(spec, "requests"), _pod_total(spec, "limits"))] if item.type == "Pod" else []


def _pod_total(spec: PodSpec, side: Side) -> ResourceList:
    stated = {name: q for name, q in getattr(spec.resources, side).items() if name in ("cpu", "memory")}
    return ResourceList({**container_total(spec, side), **stated})


def _violations(item: LimitRangeItem, resources: Resources) -> Iterator[str]:
    requests, limits = resources.requests, resources.limits
    for name, bound in item.min.items():
        if problem := _beyond(bound, lt, request=requests.get(name), limit=limits.get(name)):
            yield f"minimum {name} usage per {item.type} is {bound}{problem}"
    for name, bound in item.max.items():
        if problem := _beyond(bound, gt, limit=limits.get(name), request=requests.get(name)):
            yield f"maximum {name} usage per {item.type} is {bound}{problem}"
    for name, bound in item.max_limit_request_ratio.items():
        if problem := _beyond_ratio(bound, requests.get(name), limits.get(name)):
            yield f"{name} max limit to request ratio per {item.type} is {bound}{problem}"


def _beyond(bound: Quantity, is_beyond: Callable[[int, int], bool], **amounts: Quantity | None) -> str:
    """Return the clause that names the first amount beyond the bound, or "". The first must also be set."""
    for position, (word, amount) in enumerate(amounts.items()):
        if amount is None and position == 0:
            return f".  No {word} is specified"
        if amount is not None and is_beyond(amount, bound):
            return f", but {word} is {amount}"
    return ""


def _beyond_ratio(bound: Quantity, request: Quantity | None, limit: Quantity | None) -> str:
    if not request:
        return ", but no request is specified or request is 0"
    if not limit:
        return ", but no limit is specified or limit is 0"
    # In floats, as upstream: a ratio that is exactly at the bound can round to just above it.
    ratio = float(limit) / float(request)
    return f", but provided ratio is {ratio:f}" if ratio * 1000 > bound else ""
