"""The objects in which node autoscalers keep their settings and their state."""

from __future__ import annotations

from msgspec import field

from kschedctl.api.maps import NO_LABELS, NO_RESOURCES, Labels, ResourceList
from kschedctl.api.meta import Condition, Object, Value, custom_kind
from kschedctl.api.node import Taint
from kschedctl.api.pod import Resources
from kschedctl.api.quantity import Quantity
from kschedctl.api.selectors import Requirement

STATUS_MAP, PRIORITIES_MAP = "cluster-autoscaler-status", "cluster-autoscaler-priority-expander"
NODE_POOL = "karpenter.sh/nodepool"

# The flags of cluster-autoscaler's container that bear on an answer. No other is read.
CLUSTER_AUTOSCALER_SWITCHES = frozenset(
    {
        "balance-similar-node-groups",
        "force-ds",
        "ignore-daemonsets-utilization",
        "ignore-mirror-pods-utilization",
        "scale-down-enabled",
        "skip-nodes-with-custom-controller-pods",
        "skip-nodes-with-local-storage",
        "skip-nodes-with-system-pods",
    }
)
CLUSTER_AUTOSCALER_FLAGS = CLUSTER_AUTOSCALER_SWITCHES | frozenset(
    {
        "balancing-ignore-label",
        "balancing-label",
        "cores-total",
        "expander",
        "expendable-pods-priority-cutoff",
        "gpu-total",
        "ignore-taint",
        "max-nodes-per-scaleup",
        "max-nodes-total",
        "max-total-unready-percentage",
        "memory-total",
        "min-replica-count",
        "namespace",
        "new-pod-scale-up-delay",
        "nodes",
        "ok-total-unready-count",
        "scale-down-gpu-utilization-threshold",
        "scale-down-utilization-threshold",
        "scheduler-config-file",
        "startup-taint",
        "status-taint",
    }
)
# Likewise the environment variables of Karpenter's container.
KARPENTER_VARIABLES = frozenset({"IGNORE_DRA_REQUESTS", "MIN_VALUES_POLICY", "PREFERENCE_POLICY"})
# How the keys start of the annotations that are read, on pods, nodes and Cluster API's objects.
AUTOSCALER_ANNOTATIONS = (
    "capacity.cluster-autoscaler.kubernetes.io/",
    "cluster-autoscaler.kubernetes.io/",
    "cluster.x-k8s.io/cluster-api-autoscaler-",
    "cluster.x-k8s.io/machine",
    "karpenter.sh/do-not-",
    "machine.openshift.io/",
)


class ConfigMap(Object, frozen=True):
    only = (("", STATUS_MAP), ("", PRIORITIES_MAP))

    data: dict[str, str] = field(default_factory=dict)


class Conditions(Value, frozen=True):
    conditions: tuple[Condition, ...] = ()

    def condition(self, condition_type: str) -> Condition:
        """Return the condition of this type, or an empty one."""
        return next((each for each in self.conditions if each.type == condition_type), Condition())


class PoolRequirement(Requirement, frozen=True):
    min_values: int | None = None


class NodeClassReference(Value, frozen=True):
    group: str = ""
    kind: str = ""
    name: str = ""


class NodeClaimSpec(Value, frozen=True):
    node_class_ref: NodeClassReference = NodeClassReference()
    requirements: tuple[PoolRequirement, ...] = ()
    taints: tuple[Taint, ...] = ()
    startup_taints: tuple[Taint, ...] = ()
    resources: Resources = Resources()


class NodeClaimStatus(Conditions, frozen=True):
    provider_id: str = field(default="", name="providerID")
    node_name: str = ""
    capacity: ResourceList = NO_RESOURCES
    allocatable: ResourceList = NO_RESOURCES


class NodeClaim(Object, frozen=True):
    group_version = "karpenter.sh/v1"
    namespaced = False
    is_custom = True

    spec: NodeClaimSpec = NodeClaimSpec()
    status: NodeClaimStatus = NodeClaimStatus()


class TemplateMeta(Value, frozen=True):
    labels: Labels = NO_LABELS


class NodeClaimTemplate(Value, frozen=True):
    metadata: TemplateMeta = TemplateMeta()
    spec: NodeClaimSpec = NodeClaimSpec()


class DisruptionBudget(Value, frozen=True):
    nodes: int | str = "10%"
    reasons: tuple[str, ...] = ()
    schedule: str = ""
    duration: str = ""


class Disruption(Value, frozen=True):
    consolidation_policy: str = ""
    consolidate_after: str = ""
    budgets: tuple[DisruptionBudget, ...] = (DisruptionBudget(),)


class NodePoolSpec(Value, frozen=True):
    template: NodeClaimTemplate = NodeClaimTemplate()
    limits: ResourceList = NO_RESOURCES
    weight: int = 0
    replicas: int | None = None
    disruption: Disruption = Disruption()


class NodePool(Object, frozen=True):
    group_version = "karpenter.sh/v1"
    namespaced = False
    is_custom = True

    spec: NodePoolSpec = NodePoolSpec()
    status: Conditions = Conditions()


class Kubelet(Value, frozen=True):
    max_pods: int | None = None
    pods_per_core: int = 0
    kube_reserved: ResourceList = NO_RESOURCES
    system_reserved: ResourceList = NO_RESOURCES
    eviction_hard: Labels = NO_LABELS


class BlockDevice(Value, frozen=True):
    volume_size: Quantity | None = None


class BlockDeviceMapping(Value, frozen=True):
    device_name: str = ""
    root_volume: bool = False
    ebs: BlockDevice = BlockDevice()


class ImageTerm(Value, frozen=True):
    alias: str = ""


class EphemeralStorage(Value, frozen=True):
    size: Quantity | None = None


class NodeClassSpec(Value, frozen=True):
    ami_family: str = ""
    ami_selector_terms: tuple[ImageTerm, ...] = ()
    block_device_mappings: tuple[BlockDeviceMapping, ...] = ()
    instance_store_policy: str = ""
    kubelet: Kubelet = Kubelet()
    # Auto Mode's, in place of the block devices.
    ephemeral_storage: EphemeralStorage = EphemeralStorage()


class Subnet(Value, frozen=True):
    zone: str = ""
    zone_id: str = field(default="", name="zoneID")


class CapacityReservation(Value, frozen=True):
    instance_type: str = ""


class NodeClassStatus(Conditions, frozen=True):
    subnets: tuple[Subnet, ...] = ()
    capacity_reservations: tuple[CapacityReservation, ...] = ()


class AnyNodeClass(Object, frozen=True):
    """A cloud's settings for the nodes of the pools that refer to it."""

    namespaced = False
    is_custom = True

    spec: NodeClassSpec = NodeClassSpec()
    status: NodeClassStatus = NodeClassStatus()


class EC2NodeClass(AnyNodeClass, frozen=True):
    group_version = "karpenter.k8s.aws/v1"


class NodeClass(AnyNodeClass, frozen=True):
    """The node class of EKS Auto Mode."""

    group_version = "eks.amazonaws.com/v1"


class AKSNodeClass(AnyNodeClass, frozen=True):
    group_version = "karpenter.azure.com/v1beta1"


NODE_CLASS_KINDS: tuple[type[AnyNodeClass], ...] = (EC2NodeClass, NodeClass, AKSNodeClass)
# Under Cluster API and OpenShift, these are cluster-autoscaler's node groups.
MACHINE_GROUP_KINDS = (
    custom_kind("cluster.x-k8s.io/v1beta1", "MachineDeployment"),
    custom_kind("cluster.x-k8s.io/v1beta1", "MachineSet"),
    custom_kind("cluster.x-k8s.io/v1beta1", "MachinePool"),
    custom_kind("machine.openshift.io/v1beta1", "MachineSet"),
)
AUTOSCALER_KINDS: tuple[type[Object], ...] = (
    ConfigMap,
    NodePool,
    NodeClaim,
    *NODE_CLASS_KINDS,
    *MACHINE_GROUP_KINDS,
)
