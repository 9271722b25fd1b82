"""Objects that set rules for pods: priorities, runtimes, limits and disruption budgets."""

from __future__ import annotations

from typing import Any

from kschedctl.api.maps import NO_LABELS, NO_RESOURCES, Labels, ResourceList
from kschedctl.api.meta import Condition, Int32, Object, ObjectMeta, Value
from kschedctl.api.node import Toleration
from kschedctl.api.selectors import LabelSelector

# The annotation in which admission lists the defaults that it gave a pod.
LIMIT_RANGER_RECORD = "kubernetes.io/limit-ranger"


class PriorityClass(Object, frozen=True):
    group_version = "scheduling.k8s.io/v1"
    namespaced = False

    value: Int32 = 0
    global_default: bool = False
    preemption_policy: str = "PreemptLowerPriority"


SYSTEM_PRIORITY_CLASSES = {
    name: PriorityClass(value, metadata=ObjectMeta(name))
    for name, value in (("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000))
}


class Overhead(Value, frozen=True):
    pod_fixed: ResourceList = NO_RESOURCES


class RuntimeScheduling(Value, frozen=True):
    node_selector: Labels = NO_LABELS
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(Object, frozen=True):
    group_version = "node.k8s.io/v1"
    namespaced = False

    overhead: Overhead = Overhead()
    scheduling: RuntimeScheduling = RuntimeScheduling()


class LimitRangeItem(Value, frozen=True):
    type: str = ""
    min: ResourceList = NO_RESOURCES
    max: ResourceList = NO_RESOURCES
    default: ResourceList = NO_RESOURCES
    default_request: ResourceList = NO_RESOURCES
    max_limit_request_ratio: ResourceList = NO_RESOURCES

    @property
    def default_limits(self) -> ResourceList:
        return self.default.with_defaults(self.max)

    @property
    def default_requests(self) -> ResourceList:
        return self.default_request.with_defaults(self.default_limits).with_defaults(self.min)


class LimitRangeSpec(Value, frozen=True):
    limits: tuple[LimitRangeItem, ...] = ()


class LimitRange(Object, frozen=True):
    spec: LimitRangeSpec = LimitRangeSpec()


class ScopeRequirement(Value, frozen=True):
    scope_name: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class ScopeSelector(Value, frozen=True):
    match_expressions: tuple[ScopeRequirement, ...] = ()


class QuotaSpec(Value, frozen=True):
    hard: ResourceList = NO_RESOURCES
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()


class ResourceQuota(Object, frozen=True):
    spec: QuotaSpec = QuotaSpec()


class BudgetSpec(Value, frozen=True):
    selector: LabelSelector | None = None
    min_available: int | str | None = None
    max_unavailable: int | str | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(Value, frozen=True):
    disruptions_allowed: Int32 = 0
    expected_pods: Int32 = 0
    disrupted_pods: dict[str, Any] | None = None
    conditions: tuple[Condition, ...] = ()


class PodDisruptionBudget(Object, frozen=True):
    group_version = "policy/v1"

    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()

    @property
    def pod_selector(self) -> LabelSelector | None:
        return self.spec.selector

    def covers(self, labels: Labels) -> bool:
        """Tell whether preemption counts such a pod. It never does with an empty selector, or no labels."""
        selector = self.spec.selector
        return bool(labels) and selector is not None and not selector.is_empty and selector.matches(labels)
