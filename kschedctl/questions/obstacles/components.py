"""The pods of a system component, and whether they do their work."""

from __future__ import annotations

import re
from collections.abc import Sequence

from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.phrases import clipped
from kschedctl.questions.obstacles.containers import waiting_container
from kschedctl.questions.obstacles.obstacle import Obstacle, ObstacleCode, reference
from kschedctl.simulation.state import State

_APP_LABELS = ("component", "k8s-app", "app", "app.kubernetes.io/name")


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


def outage(
    state: State, pods: Sequence[Pod], code: ObstacleCode, opening: str, advice: str
) -> Obstacle | None:
    """Blame the first of a component's pods, if none of them works. Its trouble follows `opening`."""
    if not pods or not all(map(trouble_of, pods)):
        return None
    command = state.basis.kubectl(*look_into(pods[0]))
    return Obstacle(code, f"{opening} {trouble_of(pods[0])}", reference(pods[0]), advice, command)
