"""What the real NodeClaims show: nodes on their way, nodes that are leaving, and launches that are stuck."""

from __future__ import annotations

from datetime import datetime, timedelta

from kschedctl.api.autoscaling import NODE_POOL, NodeClaim, NodePool
from kschedctl.api.meta import Condition
from kschedctl.api.node import Node
from kschedctl.autoscalers.events import JOINING_ADVICE, pool_in_name
from kschedctl.autoscalers.node_facts import INITIALIZED, TIME_TO_JOIN, age_of, node_facts
from kschedctl.autoscalers.records import KARPENTER, Refusal, Why
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import name_column
from kschedctl.phrases import roughly

# A launch takes seconds.
_TIME_TO_LAUNCH = timedelta(minutes=1)
# Few nodes take longer to join. In a pool whose earlier ones have failed to, that is a sign.
_USUAL_TIME_TO_JOIN = timedelta(minutes=5)
_NO_NEWS = ("", "AwaitingReconciliation")


def pool_of(claim: NodeClaim) -> str:
    return claim.labels.get(NODE_POOL) or pool_in_name(claim.name)


def is_leaving(claim: NodeClaim) -> bool:
    return claim.terminating or claim.status.condition("InstanceTerminating").status == "True"


def nodes_by_claim(cluster: Cluster) -> dict[NodeClaim, Node | None]:
    found = {claim: cluster.get(Node, claim.status.node_name) for claim in cluster.all(NodeClaim)}
    if unnamed := [claim for claim in found if claim.status.provider_id and not claim.status.node_name]:
        facts = cluster.nodes.column(node_facts)
        by_id = {facts[row].provider_id: node for row, node in enumerate(cluster.nodes.rows)}
        found |= {claim: by_id.get(claim.status.provider_id) for claim in unnamed}
    return found


def is_starting(claim: NodeClaim, node: Node | None) -> bool:
    """Tell whether a claim's node is still to come, or to get ready. One that has gone is neither."""
    if node is None:
        return not is_leaving(claim) and not claim.status.node_name
    was_ready = claim.status.condition("Initialized").status == "True"
    return not is_leaving(claim) and not was_ready and node.labels.get(INITIALIZED) != "true"


def _is_deleted(node: Node) -> bool:
    return node.terminating


def active_nodes(cluster: Cluster) -> Mask:
    """Mark the nodes that are not being deleted."""
    claims = cluster.cached_index(nodes_by_claim).items()
    leaving = name_column(cluster).among(node.name for claim, node in claims if node and is_leaving(claim))
    return ~leaving & ~cluster.nodes.column(_is_deleted).where(bool)


def stuck_launch(claim: NodeClaim, now: datetime | None) -> Refusal | None:
    """Say why a claim without a machine stops all pools. Return None if it has one, or is about to."""
    launched, age = claim.status.condition("Launched"), age_of(claim, now)
    is_fresh = launched.reason in _NO_NEWS and age is not None and age < _TIME_TO_LAUNCH
    if claim.status.provider_id or claim.status.node_name or is_leaving(claim) or is_fresh:
        return None
    fact = f"NodeClaim {claim.name} of pool {pool_of(claim)} has not been launched{_lasting(age)}"
    summary = f"{fact}{_cause(launched)}, and until it is, Karpenter adds no node to any pool"
    advice = f"Remove the cause, which kubectl describe nodeclaim {claim.name} shows. Karpenter keeps trying."
    return Refusal(Why.STUCK, KARPENTER, pool_of(claim), summary, claim.name, advice=advice)


def stuck_node(cluster: Cluster, claim: NodeClaim, node: Node | None, now: datetime | None) -> Refusal | None:
    """Say why a launched machine is not to be waited for, or return None if it is."""
    age, pool = age_of(claim, now), cluster.get(NodePool, pool_of(claim))
    has_failed = pool is not None and pool.status.condition("NodeRegistrationHealthy").status == "False"
    if age is None or age < (_USUAL_TIME_TO_JOIN if has_failed and node is None else TIME_TO_JOIN):
        return None
    waiting = f"Karpenter waits for NodeClaim {claim.name} of pool {pool_of(claim)}"
    if node is None:
        summary = f"{waiting}, whose machine has not joined the cluster{_lasting(age)}"
        return Refusal(Why.NEVER_JOINS, KARPENTER, pool_of(claim), summary, claim.name, advice=JOINING_ADVICE)
    cause = _cause(claim.status.condition("Initialized"))
    summary = f"{waiting}, whose node {node.name} has not got ready{_lasting(age)}{cause}"
    advice = f"Check the daemon that should lift the start-up taint of {node.name}, or report its devices."
    return Refusal(Why.STUCK, KARPENTER, pool_of(claim), summary, claim.name, advice=advice)


def _lasting(age: timedelta | None) -> str:
    return "" if age is None else f" in {roughly(age)}"


def _cause(condition: Condition) -> str:
    if condition.reason in _NO_NEWS:
        return ""
    return f" ({': '.join(filter(None, (condition.reason, condition.message)))})"
