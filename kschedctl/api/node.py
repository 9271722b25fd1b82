"""Nodes, their taints, and the tolerations that answer them."""

from __future__ import annotations

from collections.abc import Iterable

from kschedctl.api.maps import NO_RESOURCES, ResourceList
from kschedctl.api.meta import Int64, Object, Value
from kschedctl.api.syntax import parse_int64

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION = "failure-domain.beta.kubernetes.io/region"
ROLE_PREFIX = "node-role.kubernetes.io/"
MASTER, CONTROL_PLANE = f"{ROLE_PREFIX}master", f"{ROLE_PREFIX}control-plane"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
BETA_INSTANCE_TYPE = "beta.kubernetes.io/instance-type"


class Taint(Value, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", effect="NoSchedule")
ARCH, OS = "kubernetes.io/arch", "kubernetes.io/os"
UNREACHABLE = "node.kubernetes.io/unreachable"
# The taints of a node that is down.
OUTAGES = ("node.kubernetes.io/not-ready", UNREACHABLE)
TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
COMPARISONS = ("Gt", "Lt")


def as_int64(text: str) -> int | None:
    """Parse an integer in canonical form, without a plus sign or a leading zero, or return None."""
    number = parse_int64(text)
    return number if str(number) == text else None


class Toleration(Value, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: int | None = None

    @classmethod
    def of(cls, taint: Taint) -> Toleration:
        """Return the toleration of just this taint."""
        return cls(taint.key, "Equal" if taint.value else "Exists", taint.value, taint.effect)

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in COMPARISONS:
            bound, value = as_int64(self.value), as_int64(taint.value)
            if bound is None or value is None:
                return False
            return value > bound if self.operator == "Gt" else value < bound
        return self.operator == "Exists" or (self.operator in ("", "Equal") and self.value == taint.value)


def untolerated(
    taints: Iterable[Taint],
    tolerations: tuple[Toleration, ...],
    effects: tuple[str, ...] = ("NoSchedule", "NoExecute"),
) -> list[Taint]:
    return [
        taint
        for taint in taints
        if taint.effect in effects and not any(toleration.tolerates(taint) for toleration in tolerations)
    ]


class NodeSpec(Value, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class ContainerImage(Value, frozen=True):
    names: tuple[str, ...] = ()
    size_bytes: Int64 = 0


class NodeSystemInfo(Value, frozen=True):
    kubelet_version: str = ""


class NodeStatus(Value, frozen=True):
    capacity: ResourceList = NO_RESOURCES
    allocatable: ResourceList = NO_RESOURCES
    images: tuple[ContainerImage, ...] = ()
    node_info: NodeSystemInfo = NodeSystemInfo()
    declared_features: tuple[str, ...] = ()


class Node(Object, frozen=True):
    namespaced = False

    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    @property
    def allocatable(self) -> ResourceList:
        return self.status.allocatable or self.status.capacity

    @property
    def is_lost(self) -> bool:
        """Tell whether no kubelet answers, so that its pods stay terminating until someone steps in."""
        keys = {taint.key for taint in self.spec.taints}
        return UNREACHABLE in keys and "node.kubernetes.io/out-of-service" not in keys
