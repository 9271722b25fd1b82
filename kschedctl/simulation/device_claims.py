"""Devices for a pod that is put on a node without a binding cycle."""

from __future__ import annotations

from kschedctl.api.pod import Pod
from kschedctl.framework.status import SUCCESS
from kschedctl.plugins.dynamic_resources.plan import Plan, needs_devices
from kschedctl.simulation.simulation import Simulation


def claim_devices(simulation: Simulation, pod: Pod, node_name: str) -> None:
    """Call it before the pod is stored. If the node lacks the devices, the pod goes without."""
    cluster, behaviours = simulation.cluster, simulation.behaviours
    node = cluster.node_row(node_name)
    if node is None or not behaviours.dynamic_resources or not needs_devices(cluster, behaviours, pod):
        return
    plan = Plan(cluster, behaviours, pod)
    if not any(plan.missing_classes()) and plan.verdicts[node] == SUCCESS:
        for claim in list(plan.reserved_on(node)):
            cluster.put(claim)
