"""What autoscalers read of a node, and the scheduler does not."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import field

from kschedctl.api.autoscaling import Conditions
from kschedctl.api.decoding import decode_value
from kschedctl.api.maps import ResourceList
from kschedctl.api.meta import Object, Value
from kschedctl.api.node import OUTAGES, Node

# Both autoscalers give up on a node that has not joined by then.
TIME_TO_JOIN = timedelta(minutes=15)
REGISTERED, INITIALIZED = "karpenter.sh/registered", "karpenter.sh/initialized"


class _Annotations(Value, frozen=True):
    machine: str = field(default="", name="cluster.x-k8s.io/machine")
    openshift_machine: str = field(default="", name="machine.openshift.io/machine")


class _Meta(Value, frozen=True):
    annotations: _Annotations = _Annotations()


class _Spec(Value, frozen=True):
    provider_id: str = field(default="", name="providerID")


class _Node(Value, frozen=True):
    metadata: _Meta = _Meta()
    spec: _Spec = _Spec()
    status: Conditions = Conditions()


class NodeFacts(NamedTuple):
    provider_id: str
    # The name of its Machine, under Cluster API or OpenShift.
    machine: str
    is_ready: bool


def node_facts(node: Node) -> NodeFacts:
    """Decode the facts. As the trait of a column, this is done once for each node."""
    found = decode_value(_Node, node.raw)
    marks = found.metadata.annotations
    is_down = any(taint.key in OUTAGES for taint in node.spec.taints)
    is_ready = found.status.condition("Ready").status in ("", "True") and not is_down
    return NodeFacts(
        found.spec.provider_id, (marks.machine or marks.openshift_machine).split("/")[-1], is_ready
    )


def capacity_of(node: Node) -> ResourceList:
    return node.status.capacity or node.status.allocatable


def age_of(obj: Object, now: datetime | None) -> timedelta | None:
    created = obj.metadata.creation_timestamp
    return None if now is None or created is None else now - created
