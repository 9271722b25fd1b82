"""PrioritySort: higher priority first, then the older pod."""

from __future__ import annotations

import math

from kschedctl.api.pod import Pod
from kschedctl.framework.interface import QueueSortPlugin


class PrioritySort(QueueSortPlugin):
    def queue_key(self, pod: Pod) -> tuple[float, ...]:
        created = pod.metadata.creation_timestamp
        return -pod.priority, created.timestamp() if created else math.inf
