"""Which autoscalers a cluster has. An engine is imported only if it is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kschedctl.api.autoscaling import NODE_POOL, STATUS_MAP, ConfigMap, NodePool
from kschedctl.api.event import Event
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.programs import find_program, reporter_of
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, KARPENTER
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column, taint_column
from kschedctl.simulation.simulation import Simulation

if TYPE_CHECKING:
    from kschedctl.autoscalers.instance_types import Offer


def find_autoscalers(simulation: Simulation, offer: Offer | None = None) -> list[Autoscaler]:
    """Return the cluster's autoscalers, for `simulation.autoscalers`. They may serve in any number of trials.

    `offer` is what `read_instance_types` returns, and replaces the built-in table.
    """
    cluster, found = simulation.cluster, list[Autoscaler]()
    traces = cluster.cached_index(_traces)
    if cluster.has_any(NodePool):
        from kschedctl.autoscalers.karpenter.autoscaler import karpenters

        found += karpenters(simulation, offer)
    elif KARPENTER in traces or find_program(cluster, KARPENTER):
        from kschedctl.autoscalers.karpenter.unseen import UnseenKarpenter

        found.append(UnseenKarpenter(simulation, offer))
    if CLUSTER_AUTOSCALER in traces or find_program(cluster, CLUSTER_AUTOSCALER):
        from kschedctl.autoscalers.cluster_autoscaler.autoscaler import ClusterAutoscaler

        found.append(ClusterAutoscaler(simulation, offer))
    return found


def _traces(cluster: Cluster) -> set[str | None]:
    traces = set(map(reporter_of, {event.reporter: event for event in cluster.all(Event)}.values()))
    if any(label_column(cluster, NODE_POOL).distinct()):
        traces.add(KARPENTER)
    taints = (taint.key for each in taint_column(cluster).distinct() for taint in each)
    has_status = any(each.name == STATUS_MAP for each in cluster.all(ConfigMap))
    if has_status or any(key.endswith("ClusterAutoscaler") for key in taints):
        traces.add(CLUSTER_AUTOSCALER)
    return traces
