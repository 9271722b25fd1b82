"""One pass of Karpenter's scheduler: the largest pod first, into the first bin that takes it."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict, deque
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from kschedctl.api.autoscaling import NODE_POOL
from kschedctl.api.maps import ResourceList
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import in_scheduler_units
from kschedctl.autoscalers.karpenter.bins import Bin, Claim, Fit, Miss
from kschedctl.autoscalers.karpenter.catalogue import Types
from kschedctl.autoscalers.karpenter.existing import ExistingNodes
from kschedctl.autoscalers.karpenter.needs import Needs, without_preferences
from kschedctl.autoscalers.karpenter.pools import Template
from kschedctl.autoscalers.karpenter.topology import Topology
from kschedctl.autoscalers.karpenter.volumes import volume_alternatives
from kschedctl.autoscalers.node_facts import capacity_of
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column
from kschedctl.cluster.table import Measure
from kschedctl.controllers.base import age_order

NODES = "nodes"


class Policy(NamedTuple):
    """The settings of Karpenter that change its decisions."""

    respects_preferences: bool = True
    keeps_min_values: bool = True
    ignores_device_claims: bool = True
    counts_daemons_by_type: bool = True


class _Capacity(Measure[Node, ResourceList], frozen=True):
    resource: str

    @staticmethod
    def trait(row: Node) -> ResourceList:
        return capacity_of(row)

    def weigh(self, value: ResourceList) -> int:
        return 1 if self.resource == NODES else in_scheduler_units(self.resource, value.get(self.resource, 0))


def usage(cluster: Cluster, active: Mask, pool: str, resources: Iterable[str]) -> dict[str, int]:
    """Add up what counts against a pool's limits: the capacity of its nodes."""
    own = active & label_column(cluster, NODE_POOL).among([pool])
    return {name: int(cluster.nodes.weights(_Capacity(name))[own].sum()) for name in resources}


class _Shortlist:
    """The bins that may yet take one form of a pod, in heaps by their domains.

    That keeps a pass linear: a bin that refuses for good is asked once, and a full domain once for each pod.
    """

    def __init__(
        self, needs: Needs, topology: Topology, nodes: Sequence[Bin], claims: Sequence[Claim]
    ) -> None:
        self._needs, self._topology, self._claims, self._seen = needs, topology, claims, 0
        self._keys = [group.key for group, _ in topology.bearing_on(needs).on_domains]
        self._heaps: dict[Hashable, list[tuple[tuple[int, ...], Bin]]] = defaultdict(list)
        for node in nodes:
            self._file(node)

    def first_fit(self, *, with_claims: bool) -> tuple[Bin, Fit] | None:
        for claim in self._claims[self._seen :]:
            self._file(claim)
        self._seen, closed, aside, found = len(self._claims), set[Hashable](), list[Bin](), None
        while not found and (
            heads := [(h[0], key) for key, h in self._heaps.items() if h and key not in closed]
        ):
            (rank, first), key = min(heads)
            if rank != first.rank:  # it has taken a pod since, which only ever moves it back
                self._file(heapq.heappop(self._heaps[key])[1])
            elif isinstance(first, Claim) and not with_claims:
                break
            elif isinstance(fit := first.fit(self._needs, self._topology), Fit):
                found = first, fit
            elif fit is Miss.BY_DOMAIN:
                closed.add(key)
            else:
                heapq.heappop(self._heaps[key])
                aside += [first] * (fit is Miss.FOR_NOW)
        for each in aside:
            self._file(each)
        return found

    def _file(self, each: Bin) -> None:
        domains = isinstance(each, Claim), *map(each.requirements.get, self._keys)
        heapq.heappush(self._heaps[domains], (each.rank, each))


class Scheduler:
    def __init__(
        self,
        cluster: Cluster,
        active: Mask,
        templates: Sequence[Template],
        daemons: Sequence[Needs],
        policy: Policy,
    ) -> None:
        """Prepare a pass. `active` marks the nodes that are not being deleted."""
        self._cluster, self.policy = cluster, policy
        self.topology = Topology(cluster, templates, active)
        self._nodes = ExistingNodes(cluster, active, daemons)
        self.used = {each.name: usage(cluster, active, each.name, each.limits) for each in templates}
        self.claims: list[Claim] = []
        self.templates = [each for each in templates if self.are_enough(each, each.types)]
        # Each pod that has been placed, in order.
        self.plan: list[tuple[Pod, Bin]] = []
        self._has_soft_taints = any(t.effect == "PreferNoSchedule" for each in templates for t in each.taints)
        self._needs: dict[Hashable, Needs] = {}
        self._relaxed: dict[Needs, Needs | None] = {}
        self._shortlists: dict[Needs, _Shortlist] = {}
        self._ticks = itertools.count(1)

    def solve(self, pods: Sequence[Pod], no_claims_for: Container[str]) -> None:
        """Place the pods. One that fails is tried again, unrelaxed, for as long as others are placed."""
        entries = [(pod, self.needs_of(pod)) for pod in pods]
        queue = deque(sorted(entries, key=_queue_key))
        # For a pod, and for all that are like it: how many had been placed when it last failed.
        tried: dict[str, int] = {}
        failed: dict[tuple[Needs, bool], int] = {}
        while queue and tried.get(queue[0][0].key) != len(self.plan):
            pod, needs = queue.popleft()
            may_claim, placed = pod.key not in no_claims_for, len(self.plan)
            attempts = (self._add(pod, each, may_claim) for each in self.forms(needs))
            if failed.get((needs, may_claim)) == placed or not any(attempts):
                tried[pod.key] = failed[needs, may_claim] = placed
                queue.append((pod, needs))

    def needs_of(self, pod: Pod) -> Needs:
        if (needs := self._needs.get(key := pod.equivalence_key)) is None:
            form = pod if self.policy.respects_preferences else without_preferences(pod)
            needs = self._needs[key] = Needs(form, volume_alternatives(self._cluster, pod))
            self.topology.bearing_on(needs)  # its groups must count the pods that are placed before it
        return needs

    def forms(self, needs: Needs | None) -> Iterator[Needs]:
        """Yield a pod as it is, and then ever more relaxed."""
        while needs is not None:
            yield needs
            if needs not in self._relaxed:
                self._relaxed[needs] = needs.relaxed(has_soft_taints=self._has_soft_taints)
            needs = self._relaxed[needs]

    def are_enough(self, template: Template, types: Types) -> bool:
        """Tell whether a claim could be made of these types."""
        return bool(self._new_claim(template, types).meeting(types, template.requirements))

    def within_limits(self, template: Template) -> Types:
        left = {name: limit - self.used[template.name][name] for name, limit in template.limits.items()}
        return 0 if left.get(NODES) == 0 else template.types & template.catalogue.within(left)

    def _new_claim(self, template: Template, types: Types) -> Claim:
        return Claim(template, types, len(self.claims), keeps_min_values=self.policy.keeps_min_values)

    def _add(self, pod: Pod, needs: Needs, may_claim: bool) -> bool:
        if needs not in self._shortlists:
            self._shortlists[needs] = _Shortlist(
                needs, self.topology, self._nodes.candidates(needs), self.claims
            )
        found = self._shortlists[needs].first_fit(with_claims=may_claim)
        if not (found := found or (self._open_claim(needs) if may_claim else None)):
            return False
        chosen, fit = found
        chosen.add(needs, fit)
        self.topology.record(needs, chosen.host, chosen.taints, fit.requirements)
        self.plan.append((pod, chosen))
        if isinstance(chosen, Claim):
            chosen.pods.append(pod)
            # As in a stable sort by pods: a new claim goes behind its equals, and a grown one before them.
            chosen.rank = (1, len(chosen.pods), next(self._ticks) * (1 if len(chosen.pods) == 1 else -1))
        return True

    def _open_claim(self, needs: Needs) -> tuple[Bin, Fit] | None:
        for template in self.templates:
            claim = self._new_claim(template, self.within_limits(template))
            if isinstance(fit := claim.fit(needs, self.topology), Fit):
                self.claims.append(claim)
                # The cloud may pick the largest option. A limit on nodes is not counted down within a pass.
                for name in template.limits:
                    self.used[template.name][name] += template.catalogue.capacity(name).most(fit.types)
                return claim, fit
        return None


def _queue_key(entry: tuple[Pod, Needs]) -> tuple[int, int, float, str]:
    pod, needs = entry
    return (
        -needs.requests.get("cpu", 0),
        -needs.requests.get("memory", 0),
        age_order(pod)[0],
        pod.metadata.uid,
    )
