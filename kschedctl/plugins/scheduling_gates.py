"""SchedulingGates: a pod with a gate does not enter the queue."""

from __future__ import annotations

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import PreEnqueuePlugin
from kschedctl.framework.status import SUCCESS, Status, unresolvable

GATED = unresolvable("Scheduling is blocked due to non-empty scheduling gates")


class SchedulingGates(PreEnqueuePlugin):
    def pre_enqueue(self, cycle: Cycle) -> Status:
        return GATED if cycle.pod.spec.scheduling_gates else SUCCESS
