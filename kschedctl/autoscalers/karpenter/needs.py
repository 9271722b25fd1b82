"""What Karpenter reads of a pod, and how it gives up the pod's preferences one by one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from kschedctl.api.affinity import (
    SOFT,
    Affinity,
    NodeAffinityRules,
    PodAffinityRules,
    WeightedPodAffinityTerm,
)
from kschedctl.api.node import TAINT_EFFECTS, Taint, Toleration, untolerated
from kschedctl.api.pod import Pod
from kschedctl.api.requests import Accounting, pod_requests, sizing
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, PreferredSchedulingTerm
from kschedctl.autoscalers.instance_types import Amounts
from kschedctl.autoscalers.karpenter.requirements import NO_REQUIREMENTS, Requirements
from kschedctl.plugins.node_ports import HostPort

ACCOUNTING = Accounting(pod_level=True, resize_status=True)
SOFT_TAINTS = Toleration(operator="Exists", effect="PreferNoSchedule")
Weighted = TypeVar("Weighted", PreferredSchedulingTerm, WeightedPodAffinityTerm)


@dataclass(frozen=True, eq=False)
class Needs:
    """One form of a pod, more or less relaxed. Its replicas share it."""

    pod: Pod
    # The places that its volumes allow. They are alternatives.
    volumes: tuple[Requirements, ...] = (NO_REQUIREMENTS,)

    @cached_property
    def requests(self) -> Amounts:
        asked = pod_requests(sizing(self.pod), ACCOUNTING)
        return {**{name: n for name, n in asked.items() if n}, "pods": 1}

    @cached_property
    def ports(self) -> tuple[HostPort, ...]:
        return ports_of(self.pod)

    @cached_property
    def alternatives(self) -> list[Requirements]:
        """List its selector with each of its required terms. Only the first counts until that is dropped."""
        selector, terms = Requirements.of_labels(self.pod.spec.node_selector), required_terms(self.pod)
        return [selector & Requirements.of(term.match_expressions) for term in terms] or [selector]

    @property
    def strict(self) -> Requirements:
        return self.alternatives[0]

    @cached_property
    def requirements(self) -> Requirements:
        """Add the heaviest preference, which binds like a requirement."""
        preferred = _heaviest_first(self.pod.spec.affinity.node_affinity.preferred)
        return self.strict & Requirements.of(preferred[0].preference.match_expressions if preferred else ())

    def untolerated(self, taints: Iterable[Taint]) -> list[Taint]:
        """List the taints that keep the pod out. For Karpenter, every effect does."""
        return untolerated(taints, self.pod.spec.tolerations, TAINT_EFFECTS)

    def relaxed(self, *, has_soft_taints: bool) -> Needs | None:
        """Give up the next thing, or return None if nothing is left to give up."""
        pod = _relaxed(self.pod)
        if pod is None and has_soft_taints and SOFT_TAINTS not in self.pod.spec.tolerations:
            pod = self.pod.with_spec(tolerations=(*self.pod.spec.tolerations, SOFT_TAINTS))
        return Needs(pod, self.volumes) if pod else None


def ports_of(pod: Pod) -> tuple[HostPort, ...]:
    return tuple(HostPort.of(port) for each in pod.spec.containers for port in each.ports if port.host_port)


def clash(wanted: Iterable[HostPort], taken: Iterable[HostPort]) -> HostPort | None:
    return next((port for port in wanted if any(map(port.clashes, taken))), None)


def required_terms(pod: Pod) -> tuple[NodeSelectorTerm, ...]:
    required = pod.spec.affinity.node_affinity.required
    return required.node_selector_terms if required else ()


def with_terms(pod: Pod, terms: tuple[NodeSelectorTerm, ...]) -> Pod:
    rules = replace(pod.spec.affinity.node_affinity, required=NodeSelector(terms))
    return pod.with_spec(affinity=replace(pod.spec.affinity, node_affinity=rules))


def without_preferences(pod: Pod) -> Pod:
    own, spread = pod.spec.affinity, pod.spec.topology_spread_constraints
    affinity = Affinity(
        NodeAffinityRules(own.node_affinity.required),
        PodAffinityRules(own.pod_affinity.required),
        PodAffinityRules(own.pod_anti_affinity.required),
    )
    hard = tuple(each for each in spread if each.when_unsatisfiable != SOFT)
    return pod.with_spec(affinity=affinity, topology_spread_constraints=hard)


def _relaxed(pod: Pod) -> Pod | None:
    affinity, spread = pod.spec.affinity, list(pod.spec.topology_spread_constraints)
    if len(terms := required_terms(pod)) > 1:
        return with_terms(pod, terms[1:])
    for name in ("pod_affinity", "pod_anti_affinity", "node_affinity"):
        if (rules := getattr(affinity, name)).preferred:
            rest = replace(rules, preferred=_heaviest_first(rules.preferred)[1:])
            return pod.with_spec(affinity=replace(affinity, **{name: rest}))
    for index, constraint in enumerate(spread):
        if constraint.when_unsatisfiable == SOFT:
            spread[index] = spread[-1]  # which decides the order of the next ones
            return pod.with_spec(topology_spread_constraints=tuple(spread[:-1]))
    return None


def _heaviest_first(terms: Iterable[Weighted]) -> tuple[Weighted, ...]:
    return tuple(sorted(terms, key=lambda term: -term.weight))
