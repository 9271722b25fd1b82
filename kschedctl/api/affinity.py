"""A pod's placement rules: node affinity, pod affinity and topology spread."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import field

from kschedctl.api.meta import Int32, Value
from kschedctl.api.selectors import LabelSelector, NodeSelector, PreferredSchedulingTerm

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
# What a spread constraint does when it cannot be met.
HARD, SOFT = "DoNotSchedule", "ScheduleAnyway"


class NodeAffinityRules(Value, frozen=True):
    required: NodeSelector | None = field(default=None, name=REQUIRED)
    preferred: tuple[PreferredSchedulingTerm, ...] = field(default=(), name=PREFERRED)


class PodAffinityTerm(Value, frozen=True):
    topology_key: str = ""
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()

    def selects_labels(self, labels: Mapping[str, str]) -> bool:
        return self.label_selector is not None and self.label_selector.matches(labels)

    def selects_namespace(self, own: str, namespace: str, labels: Mapping[str, str]) -> bool:
        """Tell whether the term, on a pod in namespace `own`, covers `namespace`, which has `labels`."""
        if self.namespace_selector is None:
            return namespace in (self.namespaces or (own,))
        return namespace in self.namespaces or self.namespace_selector.matches(labels)


class WeightedPodAffinityTerm(Value, frozen=True):
    weight: Int32 = 0
    pod_affinity_term: PodAffinityTerm = PodAffinityTerm()


class PodAffinityRules(Value, frozen=True):
    required: tuple[PodAffinityTerm, ...] = field(default=(), name=REQUIRED)
    preferred: tuple[WeightedPodAffinityTerm, ...] = field(default=(), name=PREFERRED)


class Affinity(Value, frozen=True):
    node_affinity: NodeAffinityRules = NodeAffinityRules()
    pod_affinity: PodAffinityRules = PodAffinityRules()
    pod_anti_affinity: PodAffinityRules = PodAffinityRules()


class TopologySpreadConstraint(Value, frozen=True):
    max_skew: Int32 = 0
    topology_key: str = ""
    when_unsatisfiable: str = ""
    label_selector: LabelSelector | None = None
    min_domains: Int32 | None = None
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"
    match_label_keys: tuple[str, ...] = ()
