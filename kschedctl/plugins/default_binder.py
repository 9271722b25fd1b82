"""DefaultBinder: gives the pod its node, in memory."""

from __future__ import annotations

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import BindPlugin
from kschedctl.framework.status import SUCCESS, Status


class DefaultBinder(BindPlugin):
    def bind(self, cycle: Cycle, node: int) -> Status:
        cycle.cluster.put(cycle.pod.with_spec(node_name=cycle.cluster.nodes[node].name))
        return SUCCESS
