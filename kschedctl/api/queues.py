"""The objects in which batch queues and schedulers say why they hold work back."""

from __future__ import annotations

from kschedctl.api.meta import Object, Time, Value, custom_kind

# The namespace and the name of the default scheduler's lease.
SCHEDULER_LEASE = ("kube-system", "kube-scheduler")
QUEUE_NAME = "kueue.x-k8s.io/queue-name"
KUEUE_WORKLOAD = custom_kind("kueue.x-k8s.io/v1beta2", "Workload")
LOCAL_QUEUE = custom_kind("kueue.x-k8s.io/v1beta2", "LocalQueue")
CLUSTER_QUEUE = custom_kind("kueue.x-k8s.io/v1beta2", "ClusterQueue", namespaced=False)
VOLCANO_GROUP = custom_kind("scheduling.volcano.sh/v1beta1", "PodGroup")
VOLCANO_QUEUE = custom_kind("scheduling.volcano.sh/v1beta1", "Queue", namespaced=False)
KAI_GROUP = custom_kind("scheduling.run.ai/v2alpha2", "PodGroup")
KAI_QUEUE = custom_kind("scheduling.run.ai/v2", "Queue", namespaced=False)


class LeaseSpec(Value, frozen=True):
    holder_identity: str = ""
    renew_time: Time | None = None


class Lease(Object, frozen=True):
    group_version = "coordination.k8s.io/v1"
    only = (SCHEDULER_LEASE,)

    spec: LeaseSpec = LeaseSpec()


class SchedulerConfiguration(Object, frozen=True):
    """The config of AKS's scheduler."""

    group_version = "aks.azure.com/v1alpha1"
    is_custom = True
    namespaced = False


QUEUE_KINDS: tuple[type[Object], ...] = (
    custom_kind("scheduling.x-k8s.io/v1alpha1", "PodGroup"),
    KUEUE_WORKLOAD,
    LOCAL_QUEUE,
    CLUSTER_QUEUE,
    VOLCANO_GROUP,
    VOLCANO_QUEUE,
    KAI_GROUP,
    KAI_QUEUE,
    Lease,
    SchedulerConfiguration,
)
