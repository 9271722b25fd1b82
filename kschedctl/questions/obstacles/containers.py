"""What the kubelet says of a pod's containers."""

from __future__ import annotations

import re

from kschedctl.api.meta import Document
from kschedctl.api.paths import has_value, lookup
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.phrases import clipped, quoted
from kschedctl.questions.obstacles.obstacle import entries

_APP_LABELS = ("component", "k8s-app", "app", "app.kubernetes.io/name")
# These only say that something earlier has not finished.
_VAGUE = ("", "ContainerCreating", "PodInitializing")


def _statuses(pod: Pod, *groups: str) -> list[Document]:
    document = pod.document()
    return [each for group in groups for each in entries(document, "status", group)]


def waiting_container(pod: Pod) -> tuple[str, str] | None:
    """Return the reason and a sentence for the first container that waits for a reason of its own."""
    for status in _statuses(pod, "initContainerStatuses", "containerStatuses"):
        if (reason := str(lookup(status, "state", "waiting", "reason") or "")) not in _VAGUE:
            message = lookup(status, "state", "waiting", "message")
            return (
                reason,
                (
                    f"container {quoted(str(status.get('name')))} has "
                    f"{reason}{f': {message}' if message else ''}"
                ),
            )
    return None


def running_init_container(pod: Pod) -> str | None:
    sidecars = {container.name for container in pod.spec.init_containers if container.is_sidecar}
    running = (
        each for each in _statuses(pod, "initContainerStatuses") if has_value(each, ("state", "running"))
    )
    return next((name for each in running if (name := str(each.get("name"))) not in sidecars), None)


def trouble_of(pod: Pod) -> str | None:
    """Say why a pod that others depend on does not do its work, or return None if it is ready."""
    if not pod.spec.node_name:
        scheduled = pod.status.condition("PodScheduled")
        return f"{pod.key} is pending" + (
            f": {clipped(scheduled.message, 160)}" if scheduled and scheduled.message else ""
        )
    if waiting := waiting_container(pod):
        return f"{pod.key} is not running: {clipped(waiting[1], 160)}"
    return None if pod.is_ready else f"{pod.key} is not ready"


def look_into(pod: Pod) -> tuple[str, ...]:
    """Return kubectl's arguments for finding out why a pod does not work."""
    waiting = waiting_container(pod)
    has_log = bool(pod.spec.node_name) and (waiting is None or waiting[0] == "CrashLoopBackOff")
    verb = ("logs", *["--previous"] * bool(waiting)) if has_log else ("describe", "pod")
    return *verb, pod.name, "-n", pod.namespace


def components(cluster: Cluster, pattern: str) -> list[Pod]:
    """Find the pods of a system component, by a pattern for its owner's name, its app label or an image."""

    def is_one(pod: Pod) -> bool:
        names = [
            pod.controller.name if pod.controller else "",
            *(pod.labels.get(key, "") for key in _APP_LABELS),
        ]
        names += [container.image.partition("@")[0].rpartition("/")[2] for container in pod.spec.containers]
        return not (pod.finished or pod.terminating) and bool(re.search(pattern, " ".join(names)))

    return cluster.pods.select(is_one)
