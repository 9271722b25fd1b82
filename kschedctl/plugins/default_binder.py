"""DefaultBinder: gives the pod its node, in memory."""

from __future__ import annotations

from kschedctl.framework.binding import assume
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import BindPlugin
from kschedctl.framework.status import SUCCESS, Status


class DefaultBinder(BindPlugin):
    def bind(self, cycle: Cycle, node: int) -> Status:
        assume(cycle, node)
        return SUCCESS
