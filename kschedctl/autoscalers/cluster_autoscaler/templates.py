"""The template node that stands for a group's next one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kschedctl.api.node import Node, Taint
from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSINode
from kschedctl.autoscalers.cluster_autoscaler.flags import Flags
from kschedctl.autoscalers.daemons import runs_on, under_its_owners_name
from kschedctl.autoscalers.node_template import NodeTemplate, new_node
from kschedctl.cluster.cluster import Cluster

_GPU_LABELS = (
    "k8s.amazonaws.com/accelerator",
    "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/accelerator",
    "cluster-api/accelerator",
)
TO_BE_DELETED = "ToBeDeletedByClusterAutoscaler"
GPUS = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "microsoft.com/directx")
_NOT_READY = tuple(
    f"node.kubernetes.io/{name}"
    for name in ("not-ready", "unreachable", "disk-pressure", "network-unavailable")
)
_PASSING = frozenset(
    {
        *_NOT_READY,
        *(f"node.kubernetes.io/{name}" for name in ("unschedulable", "memory-pressure", "pid-pressure")),
        TO_BE_DELETED,
        "DeletionCandidateOfClusterAutoscaler",
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.cloudprovider.kubernetes.io/shutdown",
        "cloud.google.com/impending-node-termination",
        "NodeWithImpairedVolumes",
    }
)


def gpus_of(node: Node) -> int:
    return next(filter(None, map(node.allocatable.get, GPUS)), 0) // 1000


def gpu_type(node: Node) -> str | None:
    return next(filter(None, map(node.labels.get, _GPU_LABELS)), None)


def is_held_back(node: Node, flags: Flags) -> bool:
    """Tell whether a node counts as unready whatever its kubelet says: for a taint, or for missing GPUs."""
    if any(each.key in _NOT_READY or _is_starting(each.key, flags) for each in node.spec.taints):
        return True
    return gpu_type(node) is not None and not gpus_of(node)


def lasting(taints: Iterable[Taint], flags: Flags) -> list[Taint]:
    """Keep the taints that a template does. That includes any that was set by hand."""
    kept = (each for each in taints if each.key not in _PASSING and not _is_starting(each.key, flags))
    return [each for each in kept if not _is_declared("status-taint", each.key, flags)]


def _is_starting(key: str, flags: Flags) -> bool:
    return _is_declared("startup-taint", key, flags) or _is_declared("ignore-taint", key, flags)


def _is_declared(kind: str, key: str, flags: Flags) -> bool:
    return key.startswith(f"{kind}.cluster-autoscaler.kubernetes.io/") or key in flags.every(kind)


def like_member(cluster: Cluster, member: Node, daemons: Sequence[Pod], flags: Flags) -> NodeTemplate:
    """Copy a member with its DaemonSet and static pods. Of the DaemonSets that it lacks, few are added."""
    node = new_node(member.name, member.labels, lasting(member.spec.taints, flags), member.status)
    own = NodeTemplate.like(cluster, member).objects
    objects = [under_its_owners_name(each) if isinstance(each, Pod) else each for each in own]
    running = {(each.namespace, each.controller.name) for each in objects if each.controller}
    missing = (each for each in daemons if (each.namespace, each.name) not in running and runs_on(each, node))
    return NodeTemplate(node, [*objects, *(each for each in missing if _is_forced(each, flags))])


def as_declared(node: Node, daemons: Sequence[Pod]) -> NodeTemplate:
    return NodeTemplate(node, [each for each in daemons if runs_on(each, node)])


def as_simulated(template: NodeTemplate, flags: Flags) -> NodeTemplate:
    """Leave out what the autoscaler's own simulation lacks: attach limits, and expendable pods."""
    objects = (each for each in template.objects if not isinstance(each, CSINode))
    kept = [each for each in objects if not isinstance(each, Pod) or each.priority >= flags.cutoff]
    return NodeTemplate(template.node, kept)


def _is_forced(daemon: Pod, flags: Flags) -> bool:
    spec = daemon.spec
    preempts = spec.priority_class_name == "system-node-critical" and spec.preemption_policy != "Never"
    return flags.is_on("force-ds") or (preempts and not flags.is_before(33))
