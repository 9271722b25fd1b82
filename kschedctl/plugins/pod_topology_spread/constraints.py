"""The spread constraints that apply to a pod: its own, or else the profile's defaults."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kschedctl.api.affinity import TopologySpreadConstraint
from kschedctl.api.controllers import ReplicaSet, ReplicationController, Service, StatefulSet
from kschedctl.api.maps import Labels
from kschedctl.api.node import HOSTNAME, ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import LabelSelector, equalities
from kschedctl.api.syntax import label_key_faults
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Selected
from kschedctl.cluster.table import Ints, Mask
from kschedctl.cluster.topology import Topology, everywhere, selected_by, tolerated_by
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import Args
from kschedctl.phrases import quoted

HARD, SOFT = "DoNotSchedule", "ScheduleAnyway"
_SYSTEM_DEFAULTS = (TopologySpreadConstraint(3, HOSTNAME, SOFT), TopologySpreadConstraint(5, ZONE, SOFT))


class PodTopologySpreadArgs(Args, frozen=True):
    default_constraints: tuple[TopologySpreadConstraint, ...] = ()
    defaulting_type: str = "System"

    @property
    def uses_system_defaults(self) -> bool:
        return self.defaulting_type != "List"

    def faults(self) -> Iterator[str]:
        if self.defaulting_type not in ("", "System", "List"):
            yield f"defaultingType: {quoted(self.defaulting_type)} is not System or List"
        elif self.uses_system_defaults and self.default_constraints:
            yield "defaultingType: must be List when defaultConstraints are given"
        seen = set()
        for i, rule in enumerate(self.default_constraints):
            path = f"defaultConstraints[{i}]"
            if rule.max_skew <= 0:
                yield f"{path}.maxSkew: must be greater than 0"
            if label_key_faults(rule.topology_key):
                yield f"{path}.topologyKey: {quoted(rule.topology_key)} is not a label key"
            if rule.when_unsatisfiable not in (HARD, SOFT):
                yield f"{path}.whenUnsatisfiable: must be {HARD} or {SOFT}"
            if rule.label_selector is not None:
                yield f"{path}.labelSelector: must be left out, as it is worked out for each pod"
            if (pair := (rule.topology_key, rule.when_unsatisfiable)) in seen:
                yield f"{path}: repeats an earlier topologyKey and whenUnsatisfiable"
            seen.add(pair)


@dataclass(frozen=True)
class Constraint:
    rule: TopologySpreadConstraint
    # Its place in the pod's list; None for one of the profile's.
    index: int | None
    selected: Selected
    topology: Topology

    @property
    def counted(self) -> Selected:
        """The pods in the standing counts. Upstream's updates to them use the laxer `selected`."""
        selector = self.selected.selector
        return Selected(
            None if selector is None or selector.is_empty else selector, self.selected.namespaces, False
        )

    def included(self, cycle: Cycle) -> Mask:
        """The nodes that the constraint's two policies let count."""
        nodes = everywhere(cycle.cluster)
        if self.rule.node_affinity_policy == "Honor":
            nodes &= selected_by(cycle.cluster, cycle.pod)
        if self.rule.node_taints_policy == "Honor":
            nodes &= tolerated_by(cycle.cluster, cycle.pod.spec.tolerations)
        return nodes

    def per_node(self, cluster: Cluster) -> Ints:
        return cluster.total(self.counted)


def constraints_of(cycle: Cycle, args: PodTopologySpreadArgs, action: str) -> list[Constraint]:
    pod, cluster = cycle.pod, cycle.cluster

    def constraint(
        rule: TopologySpreadConstraint, index: int | None, selector: LabelSelector | None
    ) -> Constraint:
        selected = Selected(selector, frozenset([pod.namespace]))
        return Constraint(rule, index, selected, Topology(cluster, rule.topology_key))

    if own := pod.spec.topology_spread_constraints:
        return [
            constraint(r, i, _with_label_keys(r, pod))
            for i, r in enumerate(own)
            if r.when_unsatisfiable == action
        ]
    defaults = _SYSTEM_DEFAULTS if args.uses_system_defaults else args.default_constraints
    rules = [rule for rule in defaults if rule.when_unsatisfiable == action]
    if not rules or (selector := _default_selector(cluster, pod)).is_empty:
        return []
    return [constraint(rule, None, selector) for rule in rules]


def having_all_keys(constraints: Sequence[Constraint]) -> Mask:
    mask: Mask = np.logical_and.reduce([constraint.topology.has_key for constraint in constraints])
    return mask


def _with_label_keys(rule: TopologySpreadConstraint, pod: Pod) -> LabelSelector | None:
    own = {key: pod.labels[key] for key in rule.match_label_keys if key in pod.labels}
    return rule.label_selector and rule.label_selector.narrowed(equalities(own))


def _default_selector(cluster: Cluster, pod: Pod) -> LabelSelector:
    """What the pod's Services and its controller all select."""
    labels: dict[str, str] = {}
    for service in cluster.all(Service, pod.namespace):
        if service.spec.selector.items() <= pod.labels.items():
            labels |= service.spec.selector
    owner = pod.controller
    owned_by = (owner.api_version, owner.kind) if owner else None
    if owner and owned_by == ("v1", "ReplicationController"):
        controller = cluster.get(ReplicationController, owner.name, pod.namespace)
        labels |= controller.spec.selector if controller else {}
    for kind in (ReplicaSet, StatefulSet):
        workload = cluster.get(kind, owner.name, pod.namespace) if owner else None
        if owned_by == ("apps/v1", kind.__name__) and workload and workload.spec.selector:
            return LabelSelector(Labels(labels), workload.spec.selector.requirements)
    return LabelSelector(Labels(labels))
