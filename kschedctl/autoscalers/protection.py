"""The annotations by which a pod asks an autoscaler to leave it alone."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from kschedctl.api.meta import annotations_of
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, KARPENTER
from kschedctl.config.durations import nanoseconds
from kschedctl.phrases import roughly

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
_LASTING = (
    (KARPENTER, DO_NOT_DISRUPT, "true"),
    (KARPENTER, "karpenter.sh/do-not-evict", "true"),
    (CLUSTER_AUTOSCALER, SAFE_TO_EVICT, "false"),
    (CLUSTER_AUTOSCALER, SAFE_TO_EVICT, "on-completion"),
)
PROTECTING = frozenset(annotation for _, annotation, _ in _LASTING)


class Protection(NamedTuple):
    autoscaler: str
    annotation: str
    value: str
    # How much longer it holds, if it has an end and the time is known.
    left: timedelta | None = None

    def __str__(self) -> str:
        return f"{self.annotation}: {self.value}" + (
            f", for another {roughly(self.left)}" if self.left else ""
        )


def protections(pod: Pod, now: datetime | None) -> list[Protection]:
    """List those in force. A duration counts from the pod's start, and holds if either time is unknown."""
    if pod.finished or pod.terminating:
        return []
    marks = annotations_of(pod)
    found = [Protection(*each) for each in _LASTING if marks.get(each[1]) == each[2]]
    value = str(marks.get(DO_NOT_DISRUPT, ""))
    if (length := duration(value)) > timedelta(0):
        started = pod.status.start_time
        left = None if now is None or started is None else length - (now - started)
        if left is None or left > timedelta(0):
            found.append(Protection(KARPENTER, DO_NOT_DISRUPT, value, left))
    return found


def duration(text: str) -> timedelta:
    """Parse a Go duration. One that Go would refuse is 0."""
    return timedelta(microseconds=(nanoseconds(text) or 0) / 1000)
