"""The smallest edit that brings a pod's request down to what a node has free."""

from __future__ import annotations

from bisect import bisect_right

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.paths import Path, has_value
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import (
    BINARY,
    from_scheduler_units,
    in_scheduler_units,
    is_bytes,
    parse_quantity,
    resource_title,
)
from kschedctl.api.requests import aggregate, is_hugepages, is_scalar, may_overcommit, sizing
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import listed, quoted
from kschedctl.plugins.node_resources.origins import shares

_RISKS = {
    "cpu": "it gets less CPU when the node is busy",
    "memory": "it is evicted or killed sooner if it uses more than that",
    "ephemeral-storage": "it is evicted sooner if it uses more than that",
}


def lowered(pod: Pod, resource: str, need: int, free: int) -> Remedy | None:
    room = free - in_scheduler_units(resource, pod.spec.overhead.get(resource, 0))
    step = _step(resource)
    cap = _highest_cap(pod, resource, room, step)
    targets = {quoted(s.container.name): (s.path, cap) for s in shares(pod, resource) if s.amount > cap}
    if in_scheduler_units(resource, pod.spec.resources.requests.get(resource, 0)) > max(room, 0):
        targets = {"the pod": (("spec", "resources"), room // step * step), **targets}
    if not targets or not all(amount > 0 for _, amount in targets.values()):
        return None
    sides = ("requests",) if may_overcommit(resource) else ("requests", "limits")
    edits = [
        Edit("set", path, _written(resource, amount))
        for resources, amount in targets.values()
        for path in written_paths(pod, resources, resource, sides) or [(*resources, "requests", resource)]
    ]
    names = {
        amount: listed(n for n, t in targets.items() if t[1] == amount) for _, amount in targets.values()
    }
    lowerings = listed(f"of {each} to {_written(resource, amount)}" for amount, each in names.items())
    cut, risk = 1 - free / need, _RISKS.get(resource, "the program must work with less")
    return Remedy(
        Kind.FEWER_DEVICES if is_scalar(resource) else Kind.LOWER_REQUEST,
        resource,
        f"lower the {resource_title(resource)} request {lowerings}",
        (Patch(pod, tuple(edits)),),
        f"that is {max(round(cut * 100), 1)}% less than the pod asks for, and {risk}",
        cut,
    )


def without_request(pod: Pod, resource: str) -> Remedy:
    """Drop every request and limit for a resource that no node reports."""
    places = (share.path for share in shares(pod, resource))
    paths = [path for place in places for path in written_paths(pod, place, resource, ("requests", "limits"))]
    summary = f"drop the {resource} request, since no node reports any"
    patch = Patch(pod, tuple(Edit("remove", path) for path in paths))
    return Remedy(Kind.DROP_UNREPORTED_REQUEST, resource, summary, (patch,), "nothing then limits its use")


def _highest_cap(pod: Pod, resource: str, room: int, step: int) -> int:
    """Find the highest cap on each container's request at which the pod fits. That takes least from each."""

    def total(steps: int) -> int:
        limit = steps * step * (1 if resource == "cpu" else 1000)
        capped = aggregate(
            sizing(pod), lambda c, _: {resource: min(c.resources.requests.get(resource, 0), limit)}
        )
        return in_scheduler_units(resource, capped.get(resource, 0))

    return max(bisect_right(range(max(room, 0) // step + 1), room, key=total) - 1, 0) * step


def _step(resource: str) -> int:
    if is_hugepages(resource):
        try:
            return max(parse_quantity(resource.removeprefix("hugepages-")) // 1000, 1)
        except ValueError:
            return 1
    return BINARY["Mi"] if is_bytes(resource) else 1


def written_paths(pod: Pod, resources: Path, resource: str, sides: tuple[str, ...]) -> list[Path]:
    written = pod.document()
    return [
        (*resources, side, resource) for side in sides if has_value(written, (*resources, side, resource))
    ]


def _written(resource: str, amount: int) -> str:
    return str(from_scheduler_units(resource, amount))
