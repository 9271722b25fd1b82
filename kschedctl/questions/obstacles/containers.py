"""What the kubelet says of a pod's containers."""

from __future__ import annotations

from kschedctl.api.meta import Document
from kschedctl.api.paths import has_value, lookup, map_at, maps_in
from kschedctl.api.pod import Pod
from kschedctl.phrases import quoted

# These only say that something earlier has not finished.
_VAGUE = ("", "ContainerCreating", "PodInitializing")


def _statuses(pod: Pod, *groups: str) -> list[Document]:
    return maps_in(map_at(pod.document(), "status"), *groups)


def waiting_container(pod: Pod) -> tuple[str, str] | None:
    """Return the reason and a sentence for the first container that waits for a reason of its own."""
    for status in _statuses(pod, "initContainerStatuses", "containerStatuses"):
        if (reason := str(lookup(status, "state", "waiting", "reason") or "")) not in _VAGUE:
            message = lookup(status, "state", "waiting", "message")
            detail = f": {message}" if message else ""
            return reason, f"container {quoted(str(status.get('name')))} has {reason}{detail}"
    return None


def running_init_container(pod: Pod) -> str | None:
    sidecars = {container.name for container in pod.spec.init_containers if container.is_sidecar}
    running = (
        each for each in _statuses(pod, "initContainerStatuses") if has_value(each, ("state", "running"))
    )
    return next((name for each in running if (name := str(each.get("name"))) not in sidecars), None)
