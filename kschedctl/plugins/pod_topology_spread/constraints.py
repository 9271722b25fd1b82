"""The spread constraints that apply to a pod: its own, or else the profile's defaults."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kschedctl.api.affinity import HARD, SOFT, TopologySpreadConstraint
from kschedctl.api.controllers import ReplicaSet, ReplicationController, Service, StatefulSet
from kschedctl.api.maps import Labels
from kschedctl.api.node import HOSTNAME, ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import LabelSelector, equalities
from kschedctl.api.syntax import label_key_errors
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Selected, identity
from kschedctl.cluster.nodes import everywhere, selected_by, tolerated_by
from kschedctl.cluster.selecting import selecting
from kschedctl.cluster.sums import RunningSum
from kschedctl.cluster.topology import Topology
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import Args
from kschedctl.phrases import quoted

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
            if label_key_errors(rule.topology_key):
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
    # The nodes that have the topology keys of all constraints.
    keyed: Mask
    # Of those, the ones that nodeAffinityPolicy and nodeTaintsPolicy let count.
    eligible: Mask
    # 1 if it selects the pod itself.
    own: int

    @cached_property
    def counted(self) -> Selected:
        """Select the pods in the initial counts. Upstream's updates to them use the laxer `selected`."""
        selector = self.selected.selector
        return Selected(
            None if selector is None or selector.is_empty else selector, self.selected.namespaces, False
        )

    @cached_property
    def is_keyed_everywhere(self) -> bool:
        return bool(self.keyed.all())

    @cached_property
    def domains(self) -> Ints:
        """Return the domains that have an eligible node."""
        return self.topology.occupied(self.eligible).nonzero()[0]

    @cached_property
    def per_domain(self) -> RunningSum:
        domain_of = np.where(self.eligible, self.topology.domain_of, -1)
        return RunningSum(self.counted, len(self.topology.names), domain_of)


def constraints_of(cycle: Cycle, args: PodTopologySpreadArgs, action: str) -> list[Constraint]:
    pod, cluster = cycle.pod, cycle.cluster
    if not (rules := list(_rules(cycle, args, action))):
        return []
    keyed = everywhere(cluster)
    # The system defaults forgive a missing key, so that clusters without zones still spread by node.
    if pod.spec.topology_spread_constraints or not args.uses_system_defaults:
        for rule, _, _ in rules:
            keyed &= Topology.of(cluster, rule.topology_key).has_key
    constraints = []
    for rule, index, selector in rules:
        selected = Selected(selector, frozenset([pod.namespace]))
        topology, eligible = Topology.of(cluster, rule.topology_key), keyed & _included(cycle, rule)
        own = selected.weigh(identity(pod))
        constraints.append(Constraint(rule, index, selected, topology, keyed, eligible, own))
    return constraints


def _rules(
    cycle: Cycle, args: PodTopologySpreadArgs, action: str
) -> Iterator[tuple[TopologySpreadConstraint, int | None, LabelSelector | None]]:
    if own := cycle.pod.spec.topology_spread_constraints:
        for index, rule in enumerate(own):
            if rule.when_unsatisfiable == action:
                yield rule, index, _with_label_keys(rule, cycle.pod)
        return
    defaults = _SYSTEM_DEFAULTS if args.uses_system_defaults else args.default_constraints
    rules = [rule for rule in defaults if rule.when_unsatisfiable == action]
    if rules and not (selector := _default_selector(cycle.cluster, cycle.pod)).is_empty:
        yield from ((rule, None, selector) for rule in rules)


def _included(cycle: Cycle, rule: TopologySpreadConstraint) -> Mask:
    cluster, pod = cycle.cluster, cycle.pod
    nodes = selected_by(cluster, pod) if rule.node_affinity_policy == "Honor" else everywhere(cluster)
    return (
        nodes & tolerated_by(cluster, pod.spec.tolerations) if rule.node_taints_policy == "Honor" else nodes
    )


def _with_label_keys(rule: TopologySpreadConstraint, pod: Pod) -> LabelSelector | None:
    own = {key: pod.labels[key] for key in rule.match_label_keys if key in pod.labels}
    return rule.label_selector and rule.label_selector.narrowed(equalities(own))


def _default_selector(cluster: Cluster, pod: Pod) -> LabelSelector:
    """Combine the selectors of the pod's Services and of its controller."""
    labels: dict[str, str] = {}
    for service in selecting(cluster, Service, pod.namespace, pod.labels):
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
