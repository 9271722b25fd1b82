"""PrioritySort: higher priority first, then the older pod."""

from __future__ import annotations

import math

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import QueueSortPlugin


class PrioritySort(QueueSortPlugin):
    def queue_key(self, cycle: Cycle) -> tuple[float, ...]:
        created = cycle.pod.metadata.creation_timestamp
        return -cycle.pod.priority, created.timestamp() if created else math.inf
