"""Objects that own or select pods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, field

from kschedctl.api import operators
from kschedctl.api.maps import NO_LABELS, Labels
from kschedctl.api.meta import Condition, Document, Object, ObjectMeta, Value
from kschedctl.api.selectors import LabelSelector


class WorkloadStatus(Value, frozen=True):
    replicas: int = 0
    updated_replicas: int | None = None
    # Argo Rollouts writes a string.
    observed_generation: int | str | None = None
    current_revision: str = ""
    update_revision: str = ""
    conditions: tuple[Condition, ...] = ()


class WorkloadSpec(Value, frozen=True):
    selector: LabelSelector | None = None
    replicas: int | None = None


class Workload(Object, frozen=True):
    group_version = "apps/v1"

    spec: WorkloadSpec = WorkloadSpec()
    status: WorkloadStatus = WorkloadStatus()


class Deployment(Workload, frozen=True):
    pass


class Rollout(Workload, frozen=True):
    """An Argo Rollout, which stands in for a Deployment."""

    group_version = "argoproj.io/v1alpha1"
    is_custom = True


class ReplicaSet(Workload, frozen=True):
    pass


class StatefulSet(Workload, frozen=True):
    pass


class DaemonSet(Workload, frozen=True):
    pass


class Job(Workload, frozen=True):
    group_version = "batch/v1"


class CronJob(Workload, frozen=True):
    group_version = "batch/v1"


class EqualitySpec(Value, frozen=True):
    selector: Labels = NO_LABELS


class ReplicationSpec(EqualitySpec, frozen=True):
    replicas: int | None = None


class ReplicationController(Object, frozen=True):
    spec: ReplicationSpec = ReplicationSpec()


class Composite(Object, frozen=True):
    """An operator's workload, which has several pod templates."""

    is_custom = True

    # Set on a copy that stands for the pods of one template, so that a fix for them patches that one.
    template_in_view: tuple[str | int, ...] = field(default=(), name="$template")


class JobSet(Composite, frozen=True):
    group_version = "jobset.x-k8s.io/v1alpha2"


class LeaderWorkerSet(Composite, frozen=True):
    group_version = "leaderworkerset.x-k8s.io/v1"


class RayCluster(Composite, frozen=True):
    group_version = "ray.io/v1"


class RayJob(Composite, frozen=True):
    group_version = "ray.io/v1"


class PyTorchJob(Composite, frozen=True):
    group_version = "kubeflow.org/v1"


@dataclass(frozen=True)
class WorkloadKind:
    """What sets one kind of workload apart. `controllers/registry.py` has the controller for each."""

    type: type[Object]
    short_name: str = ""
    # The fields that lead to its template, or with `parts` to any of its templates. A snapshot follows them.
    template_path: tuple[str, ...] = ("spec", "template")
    # The label that tells its pods' revisions apart. A kind without one never replaces a running pod.
    revision_label: str = ""
    # Whether `kubectl patch` can change its template, and whether that replaces a pod that is pending.
    is_patchable: bool = True
    replaces_pending_pods: bool = False
    # Whether it has `spec.replicas`, for autoscalers to set and budgets to count.
    has_scale: bool = True
    # For a Composite: what it expands into. It raises msgspec.ValidationError.
    parts: Callable[[Document, ObjectMeta], Iterator[operators.Part]] | None = None


def _composite(
    kind: type[Composite],
    parts: Callable[[Document, ObjectMeta], Iterator[operators.Part]],
    fields: str,
    short_name: str = "",
    *,
    has_scale: bool = False,
) -> WorkloadKind:
    path = ("spec", "template", *fields.split())
    return WorkloadKind(kind, short_name, path, is_patchable=False, has_scale=has_scale, parts=parts)


# The labels that set a ReplicaSet apart from the others of its Deployment, or its Rollout.
TEMPLATE_HASH, ROLLOUT_HASH = "pod-template-hash", "rollouts-pod-template-hash"
WORKLOAD_KINDS = {
    kind.type.__name__: kind
    for kind in (
        WorkloadKind(ReplicationController, "rc"),
        WorkloadKind(ReplicaSet, "rs"),
        WorkloadKind(StatefulSet, "sts", revision_label="controller-revision-hash"),
        WorkloadKind(Deployment, "deploy", revision_label=TEMPLATE_HASH, replaces_pending_pods=True),
        WorkloadKind(Rollout, "ro", revision_label=ROLLOUT_HASH, replaces_pending_pods=True),
        WorkloadKind(
            DaemonSet,
            "ds",
            revision_label="controller-revision-hash",
            replaces_pending_pods=True,
            has_scale=False,
        ),
        WorkloadKind(Job, is_patchable=False, has_scale=False),
        WorkloadKind(CronJob, "cj", ("spec", "jobTemplate", "spec", "template"), has_scale=False),
        _composite(JobSet, operators.job_set_parts, "replicatedJobs"),
        _composite(
            LeaderWorkerSet,
            operators.leader_worker_parts,
            "leaderWorkerTemplate leaderTemplate workerTemplate",
            "lws",
            has_scale=True,
        ),
        _composite(
            RayCluster, operators.ray_cluster_parts, "headGroupSpec workerGroupSpecs autoscalerOptions"
        ),
        _composite(RayJob, operators.ray_job_parts, "rayClusterSpec submitterPodTemplate"),
        _composite(PyTorchJob, operators.pytorch_parts, "pytorchReplicaSpecs Master Worker"),
    )
}
REVISION_LABELS = tuple(
    sorted({kind.revision_label for kind in WORKLOAD_KINDS.values()} - {""}, reverse=True)
)


def template_path(obj: Object) -> tuple[str | int, ...]:
    """Return where a workload has its pod template. A pod is its own template."""
    if isinstance(obj, Composite):
        return obj.template_in_view or ("spec", "template")  # where it has none, so that nothing is patched
    kind = WORKLOAD_KINDS.get(type(obj).__name__)
    return kind.template_path if kind else ()


class Service(Object, frozen=True):
    spec: EqualitySpec = EqualitySpec()

    @property
    def pod_selector(self) -> LabelSelector:
        return LabelSelector(self.spec.selector)


class ScaleTarget(Value, frozen=True):
    kind: str = ""
    name: str = ""


class AutoscalerSpec(Value, frozen=True):
    scale_target_ref: ScaleTarget = ScaleTarget()
    min_replicas: operators.Count = 1
    max_replicas: Annotated[int, Meta(ge=0)] | None = None


class HorizontalPodAutoscaler(Object, frozen=True):
    group_version = "autoscaling/v2"
    # Few answers need it, so a role that may not list it must not put a caveat on all.
    is_custom = True

    spec: AutoscalerSpec = AutoscalerSpec()


OTHER_KINDS: tuple[type[Object], ...] = (Service, HorizontalPodAutoscaler)
