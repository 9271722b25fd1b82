"""A NodePool as Karpenter's scheduler uses it: requirements, instance types, and room for daemons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from kschedctl.api.autoscaling import NODE_POOL, NodePool
from kschedctl.api.node import HOSTNAME
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.autoscalers.instance_types import Amounts
from kschedctl.autoscalers.karpenter.catalogue import Catalogue, Types
from kschedctl.autoscalers.karpenter.needs import SOFT_TAINTS, Needs, clash
from kschedctl.autoscalers.karpenter.requirements import ALIASES, Requirements, only
from kschedctl.autoscalers.node_facts import INITIALIZED, REGISTERED
from kschedctl.autoscalers.records import KARPENTER, Pool, Refusal, Why
from kschedctl.framework.remedy import Remedy
from kschedctl.plugins.node_ports import HostPort

REQUIREMENTS = ("spec", "template", "spec", "requirements")
# Stands for the name of a node that has none yet. No label can have this value.
_UNNAMED = "a new node"


class Overhead(NamedTuple):
    """Instance types that run the same daemons."""

    types: Types
    daemons: tuple[Needs, ...]
    requests: Amounts
    ports: tuple[HostPort, ...]

    @classmethod
    def of(cls, types: Types, daemons: tuple[Needs, ...]) -> Overhead:
        requests = sum((Counter(each.requests) for each in daemons), Counter[str]())
        return cls(types, daemons, requests, tuple(port for each in daemons for port in each.ports))


def pool_named(name: str) -> Pool:
    return Pool(KARPENTER, name, f"pool {name}")


class Template:
    def __init__(
        self, pool: NodePool, catalogue: Catalogue, daemons: Sequence[Needs], *, by_type: bool
    ) -> None:
        """Prepare a pool. Without `by_type`, a daemon that may run on one of its types counts for all."""
        self.pool, self.name, self.catalogue = pool, pool.name, catalogue
        self._daemons, self._by_type = daemons, by_type
        spec, provider = pool.spec.template.spec, catalogue.provider
        self.taints, self.is_open, self.limits = (
            spec.taints,
            provider.is_well_known,
            scheduler_amounts(pool.spec.limits),
        )
        self.declared = Requirements.of(spec.requirements) & Requirements.of_labels(
            pool.spec.template.metadata.labels
        )
        reference = spec.node_class_ref
        self.node_class = f"{reference.kind} {reference.name}"
        self.labels = {
            **provider.labels,
            **pool.spec.template.metadata.labels,
            NODE_POOL: pool.name,
            f"{reference.group or provider.domain}/{reference.kind.lower()}": reference.name,
            REGISTERED: "true",
            INITIALIZED: "true",
        }
        self.requirements = self.declared & Requirements.of_labels(self.labels) & {HOSTNAME: only(_UNNAMED)}
        wanting = sorted(
            (each for each in spec.requirements if each.min_values), key=lambda each: each.min_values or 0
        )
        self.min_values = {ALIASES.get(each.key, each.key): each.min_values or 0 for each in wanting}
        self.types = catalogue.meeting(self.requirements)

    @cached_property
    def overheads(self) -> list[Overhead]:
        """Split all the catalogue's types by the daemons that they would run."""
        parts: list[tuple[Types, tuple[Needs, ...]]] = [(self.catalogue.everything, ())]
        for daemon in self._daemons:
            hosts = self._hosts_of(daemon)
            halves = (((types & hosts, (*own, daemon)), (types & ~hosts, own)) for types, own in parts)
            parts = [half for pair in halves for half in pair if half[0]]
        return [Overhead.of(types, own) for types, own in parts]

    def holding(self, requests: Amounts, ports: Sequence[HostPort] = ()) -> Types:
        """Return the types that have room for these requests and ports beside their daemons."""
        types = 0
        for each in self.overheads:
            if not (ports and clash(ports, each.ports)):
                types |= each.types & self.catalogue.holding(requests, each.requests)
        return types

    def variety(self, types: Types) -> dict[str, int]:
        """Count the distinct values that the types have for each key with minValues."""
        return {key: len(self.catalogue.values(key, types)) for key in self.min_values}

    def refusal(self, why: Why, problem: str, subject: str = "", remedies: Iterable[Remedy] = ()) -> Refusal:
        summary = f"pool {self.name} {problem}"
        return Refusal(why, KARPENTER, self.name, summary, subject, remedies=tuple(remedies))

    def _hosts_of(self, daemon: Needs) -> Types:
        if not all(map(SOFT_TAINTS.tolerates, daemon.untolerated(self.taints))):
            return 0
        fitting = [each for each in daemon.alternatives if not self.requirements.conflict(each, self.is_open)]
        if fitting and not self._by_type:
            return self.catalogue.everything
        return reduce(or_, map(self.catalogue.meeting, fitting), 0)
