"""What keeps Karpenter from removing a node."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from kschedctl.admission.budgets import Budgets
from kschedctl.api.autoscaling import NODE_POOL, DisruptionBudget, NodePool
from kschedctl.api.meta import annotations_of
from kschedctl.api.node import Node, Taint
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import scaled
from kschedctl.autoscalers.karpenter.needs import Needs
from kschedctl.autoscalers.karpenter.node_claims import active_nodes, is_starting, nodes_by_claim
from kschedctl.autoscalers.karpenter.schedules import fires_at
from kschedctl.autoscalers.node_facts import node_facts
from kschedctl.autoscalers.protection import DO_NOT_DISRUPT, duration, protections
from kschedctl.autoscalers.records import KARPENTER, Hold
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column
from kschedctl.phrases import counted, listed

_DISRUPTED = Taint("karpenter.sh/disrupted", effect="NoSchedule")
_LONGEST_WINDOW = timedelta(days=31)


def holds(cluster: Cluster, node: Node, now: datetime | None) -> list[Hold]:
    found = []
    if annotations_of(node).get(DO_NOT_DISRUPT) == "true":
        found.append(Hold(f"node {node.name} has {DO_NOT_DISRUPT}: true"))
    claims = cluster.cached_index(nodes_by_claim).items()
    if any(own is node and is_starting(claim, node) for claim, own in claims):
        found.append(Hold(f"node {node.name} is not initialized yet"))
    pods, budgets = cluster.residents(node.name), Budgets(cluster)
    if pool := cluster.get(NodePool, node.labels[NODE_POOL]):
        is_empty = all(pod.is_daemon_or_static or pod.terminating for pod in pods)
        found += (Hold(f"pool {pool.name} {each}") for each in _of_pool(cluster, pool, is_empty, now))
    return found + [hold for pod in pods if (hold := _of_pod(budgets, pod, now))]


def _of_pod(budgets: Budgets, pod: Pod, now: datetime | None) -> Hold | None:
    for protection in protections(pod, now):
        if protection.autoscaler == KARPENTER:
            return Hold(f"pod {pod.key} has {protection}", pod.key)
    is_evicted = not (pod.is_static or pod.terminating) and Needs(pod).untolerated([_DISRUPTED])
    if not is_evicted or not (blocking := budgets.blocking(pod)):
        return None
    names = listed(budget.obj.key for budget in blocking)
    if len(blocking) > 1:
        return Hold(f"pod {pod.key} cannot be evicted, as it has the PodDisruptionBudgets {names}", pod.key)
    return Hold(f"PodDisruptionBudget {names} allows no eviction of pod {pod.key}", pod.key)


def _of_pool(cluster: Cluster, pool: NodePool, is_empty: bool, now: datetime | None) -> Iterator[str]:
    disruption = pool.spec.disruption
    if pool.spec.replicas is not None:
        yield f"has a fixed size of {pool.spec.replicas}"
    elif disruption.consolidate_after == "Never":
        yield "has consolidateAfter: Never"
    elif disruption.consolidation_policy == "WhenEmpty" and not is_empty:
        yield "removes only empty nodes (consolidationPolicy: WhenEmpty)"
    own = label_column(cluster, NODE_POOL).among([pool.name])
    is_well = active_nodes(cluster) & cluster.nodes.column(node_facts).where(lambda facts: facts.is_ready)
    size, spent = int(own.sum()), int((own & ~is_well).sum())
    for budget in disruption.budgets:
        is_for_it = not budget.reasons or ("Empty" if is_empty else "Underutilized") in budget.reasons
        if is_for_it and (allowed := _allowed(budget, size, now)) is not None and allowed <= spent:
            when = f" for {budget.duration} from {budget.schedule}" * bool(budget.schedule)
            taken = f", and {counted(spent, 'is', 'are')} not ready or leaving" * bool(allowed)
            yield f"has a disruption budget of {counted(allowed, 'node')}{when}{taken}"


def _allowed(budget: DisruptionBudget, size: int, now: datetime | None) -> int | None:
    """Return how many nodes a budget lets go at once, or None outside its hours. A faulty one allows none."""
    try:
        if budget.schedule and (now is None or not _is_open(budget, now.astimezone(UTC))):
            return None
        nodes = str(budget.nodes)
        return scaled(int(nodes) if nodes.isdecimal() else nodes, size, round_up=True)
    except ValueError:
        return 0


def _is_open(budget: DisruptionBudget, now: datetime) -> bool:
    fires = fires_at(budget.schedule)
    minutes = min(duration(budget.duration), _LONGEST_WINDOW) // timedelta(minutes=1)
    return any(fires(now - timedelta(minutes=back)) for back in range(minutes))
