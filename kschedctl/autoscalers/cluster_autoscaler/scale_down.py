"""What keeps cluster-autoscaler from removing a node."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from kschedctl.admission.budgets import Budgets
from kschedctl.api.controllers import ReplicaSet
from kschedctl.api.decoding import decode_value
from kschedctl.api.kinds import find_kind
from kschedctl.api.meta import Document, Value, annotations_of
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import resource_title
from kschedctl.autoscalers.cluster_autoscaler.estimator import share_of
from kschedctl.autoscalers.cluster_autoscaler.flags import Flags
from kschedctl.autoscalers.cluster_autoscaler.groups import Group, Survey
from kschedctl.autoscalers.cluster_autoscaler.membership import AKS
from kschedctl.autoscalers.cluster_autoscaler.templates import GPUS
from kschedctl.autoscalers.node_facts import age_of
from kschedctl.autoscalers.protection import SAFE_TO_EVICT, protections
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, Hold
from kschedctl.cluster.owners import owners_of
from kschedctl.phrases import counted, listed

_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
_REPLICATING = ("ReplicaSet", "ReplicationController", "StatefulSet", "Job")
_SYSTEM_POD_GRACE = timedelta(hours=1)


class _EmptyDir(Value, frozen=True):
    medium: str = ""


class _Volume(Value, frozen=True):
    name: str = ""
    host_path: Document | None = None
    empty_dir: _EmptyDir | None = None

    @property
    def is_on_disk(self) -> bool:
        is_scratch = self.empty_dir is not None and self.empty_dir.medium != "Memory"
        return is_scratch or self.host_path is not None


class _Spec(Value, frozen=True):
    volumes: tuple[_Volume, ...] = ()


class _Pod(Value, frozen=True):
    spec: _Spec = _Spec()


def holds(group: Group, node: Node) -> list[Hold]:
    cluster, least = group.survey.cluster, group.survey.flags.cutoff
    pods = [pod for pod in cluster.residents(node.name) if not pod.terminating and pod.priority >= least]
    budgets, found = Budgets(cluster), [*map(Hold, _of_node(group, node, pods))]
    problems = ((pod, _of_pod(group, budgets, pod)) for pod in pods if not pod.is_daemon_or_static)
    return found + [Hold(f"pod {pod.key} {problem}", pod.key) for pod, problem in problems if problem]


def _of_node(group: Group, node: Node, pods: list[Pod]) -> Iterator[str]:
    flags = group.survey.flags
    if not flags.is_on("scale-down-enabled", default=True):
        yield "cluster-autoscaler runs with --scale-down-enabled=false"
    if group.size <= group.status.min_size:
        yield f"{group.pool.title} is at its minimum of {counted(group.status.min_size, 'node')}"
    if annotations_of(node).get(_DISABLED) == "true":
        yield f"node {node.name} has {_DISABLED}: true"
    gpus = [name for name in GPUS if node.allocatable.get(name)]
    threshold = flags.parsed(f"scale-down-{'gpu-' * bool(gpus)}utilization-threshold", float, 0.5)
    resources = gpus[:1] or ("cpu", "memory")
    share, name = max((_utilization(flags, node, pods, name), name) for name in resources)
    if share >= threshold and group.survey.is_ready(node):
        used = f"{share:.0%} of the {resource_title(name)} of node {node.name}"
        yield f"pods request {used}, and a node is removed only below {threshold:.0%}"


def _utilization(flags: Flags, node: Node, pods: list[Pod], resource: str) -> float:
    """Return the share that pods request. Pods that are left out take their room out of the whole too."""

    def is_left_out(pod: Pod) -> bool:
        kind = "daemonsets" if pod.is_daemon else "mirror-pods"
        return pod.is_daemon_or_static and flags.is_on(f"ignore-{kind}-utilization")

    shares = {pod: share_of(pod, resource, node.allocatable.get(resource, 0)) for pod in pods}
    left_out = sum(share for pod, share in shares.items() if is_left_out(pod))
    return round((sum(shares.values()) - left_out) / (1 - left_out), 9) if left_out < 1 else 0


def _of_pod(group: Group, budgets: Budgets, pod: Pod) -> str | None:
    """Say why a pod blocks, by the first rule that applies to it."""
    survey, marks, owner = group.survey, annotations_of(pod), pod.controller
    flags = survey.flags
    wants_known_owner = flags.is_on("skip-nodes-with-custom-controller-pods", default=True)
    if wants_known_owner and (fault := _controller_fault(survey, pod)):
        return fault
    if marks.get(SAFE_TO_EVICT) == "true":
        return None
    if owner is None:
        return "has no controller"
    if wants_known_owner and owner.kind not in _REPLICATING:
        return f"belongs to a {owner.kind}, which is no controller that cluster-autoscaler knows"
    covering = budgets.covering(pod)
    guards_the_system = flags.is_on("skip-nodes-with-system-pods", default=True)
    if guards_the_system and pod.namespace == "kube-system" and not covering:
        is_old = not flags.is_before(33) and (age_of(pod, survey.now) or timedelta(0)) > _SYSTEM_POD_GRACE
        return None if is_old else "is in kube-system, and has no PodDisruptionBudget"
    for protection in protections(pod, survey.now):
        if protection.autoscaler == CLUSTER_AUTOSCALER:
            return f"has {protection}"
    is_aks = flags.program is None and group.naming.cloud == AKS
    if flags.is_on("skip-nodes-with-local-storage", default=not is_aks) and (local := _local_volumes(pod)):
        return f"has local storage, in volume {listed(local)}"
    spent = [budget.obj.key for budget in covering if budget.healthy <= budget.wanted]
    return f"is under PodDisruptionBudget {listed(spent)}, which allows no eviction" if spent else None


def _controller_fault(survey: Survey, pod: Pod) -> str | None:
    owner = next(iter(owners_of(survey.cluster, pod)), None)
    if owner is None or owner.kind not in _REPLICATING:
        return None
    if owner.obj is None:
        kind = find_kind("", owner.kind)
        # With none of its kind, it is the input that lacks it.
        return f"belongs to {owner}, which does not exist" if kind and survey.cluster.has_any(kind) else None
    least = survey.flags.number("min-replica-count", 0)
    replicas = owner.obj.spec.replicas if isinstance(owner.obj, ReplicaSet) else None
    is_too_small = replicas is not None and replicas < least
    return f"belongs to {owner}, which has fewer than {least} replicas" if is_too_small else None


def _local_volumes(pod: Pod) -> list[str]:
    """List the volumes on the node's own disk, but for those that the pod says may be lost."""
    spared = str(annotations_of(pod).get(f"{SAFE_TO_EVICT}-local-volumes", "")).split(",")
    volumes = (each for each in decode_value(_Pod, pod.raw).spec.volumes if each.name not in spared)
    return [each.name for each in volumes if each.is_on_disk]
