"""Objects that own or select pods."""

from __future__ import annotations

from kschedctl.api.maps import NO_LABELS, Labels
from kschedctl.api.meta import Condition, Object, Value
from kschedctl.api.selectors import LabelSelector


class WorkloadStatus(Value, frozen=True):
    replicas: int = 0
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
    """Argo's, which stands in for a Deployment."""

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


class ReplicationController(Object, frozen=True):
    spec: EqualitySpec = EqualitySpec()


class Service(Object, frozen=True):
    spec: EqualitySpec = EqualitySpec()
