"""What a pod asks of devices, and how that turns out on each node."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kschedctl.api.devices import (
    Consumer,
    DeviceClaim,
    Option,
    Request,
    ResourceClaim,
    ResourceClaimSpec,
    ResourceClaimStatus,
)
from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.api.requests import Accounting, pod_requests, sizing
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import allocatable
from kschedctl.cluster.nodes import everywhere, matching
from kschedctl.framework.status import SUCCESS, Status, Verdicts
from kschedctl.plugins.dynamic_resources.allocated import CLAIM, AllocatedState
from kschedctl.plugins.dynamic_resources.allocator import Grant, Verdict, allocate, allocation_of
from kschedctl.plugins.dynamic_resources.claims import Use, extended_claim_name, owned_by, uses_of
from kschedctl.plugins.dynamic_resources.extended import backing_classes

# A request scores this for its first choice, and one less for each later one.
_FIRST_CHOICE = 8


class UnallocatedClaim(NamedTuple):
    claim: ResourceClaim
    # None for the claim that stands for the pod's extended resources.
    use: Use | None

    @property
    def devices(self) -> DeviceClaim:
        return self.claim.spec.devices

    @property
    def field(self) -> Path:
        return self.use.field if self.use else ("spec", "containers")

    @property
    def title(self) -> str:
        return self.use.title if self.use else ""


class _NodeResults:
    """The allocator's results for some claims. Replicas share them, and redo only the nodes that changed."""

    def __init__(self, size: int) -> None:
        self.seen = np.full(size, -1)
        self.which, self.scores = np.zeros((2, size), np.int64)
        self.verdicts = {Verdict(SUCCESS): 0}


def needs_devices(cluster: Cluster, behaviours: Behaviours, pod: Pod) -> bool:
    return bool(pod.spec.resource_claims or _extended_needs(cluster, behaviours, pod))


def _extended_needs(cluster: Cluster, behaviours: Behaviours, pod: Pod) -> dict[str, Option]:
    """Turn each extended resource that devices can provide into a device request, by the resource's name."""
    if not (classes := backing_classes(cluster, behaviours)):
        return {}
    requests = pod_requests(sizing(pod), Accounting())
    return {
        name: Option(device_class_name=classes[name], count=requests[name])
        for name in sorted(requests.keys() & classes.keys())
        if requests[name] > 0
    }


class Plan:
    def __init__(self, cluster: Cluster, behaviours: Behaviours, pod: Pod) -> None:
        self.pod, self.behaviours, self.state = pod, behaviours, AllocatedState.of(cluster, behaviours)
        self.uses = list(uses_of(cluster, pod, self.state.released))
        self.extended = _extended_needs(cluster, behaviours, pod)
        claims = {use.name: (use.claim, use) for use in self.uses if use.claim is not None}.values()
        self.unallocated = [
            UnallocatedClaim(claim, use) for claim, use in claims if not claim.status.allocation
        ]
        self.allocated = {use: claim for claim, use in claims if claim.status.allocation}

    def missing_classes(self) -> Iterator[tuple[UnallocatedClaim, Request, Option]]:
        for wanted in self.unallocated:
            for request in wanted.devices.requests:
                for option in request.options:
                    if option.device_class_name not in self.state.classes:
                        yield wanted, request, option

    @cached_property
    def groups(self) -> list[tuple[Mask, list[UnallocatedClaim]]]:
        """Group the nodes by what to allocate there, since device plugins cover some extended resources."""
        cluster = self.state.cluster
        parts: list[tuple[Mask, tuple[Request, ...]]] = [(everywhere(cluster), ())]
        for name, option in self.extended.items():
            lacks = allocatable(cluster, name) <= 0
            request = Request(name, exactly=option)
            parts = [
                part
                for nodes, others in parts
                for part in ((nodes & ~lacks, others), (nodes & lacks, (*others, request)))
                if part[0].any()
            ]
        return [(nodes, self.unallocated + self._extended_claim(requests)) for nodes, requests in parts]

    def _extended_claim(self, requests: tuple[Request, ...]) -> list[UnallocatedClaim]:
        metadata = owned_by(self.pod, extended_claim_name(self.pod))
        claim = ResourceClaim(ResourceClaimSpec(DeviceClaim(requests)), metadata=metadata)
        return [UnallocatedClaim(claim, None)] if requests else []

    def wanted_on(self, node: int) -> list[UnallocatedClaim]:
        return next(wanted for nodes, wanted in self.groups if nodes[node])

    def grants_on(self, node: int) -> list[Grant]:
        return allocate(self.state, node, [each.devices for each in self.wanted_on(node)])[1]

    def reserved_on(self, node: int) -> Iterator[ResourceClaim]:
        """Yield the pod's claims as they will be once it has this node."""
        pod, wanted, grants = self.pod, self.wanted_on(node), self.grants_on(node)
        consumer = Consumer("pods", pod.name, pod.metadata.uid)
        for index, (claim, _) in enumerate(wanted):
            allocation = allocation_of(self.state, node, [grant for grant in grants if grant.claim == index])
            yield replace(claim, status=ResourceClaimStatus(allocation, (consumer,)))
        for claim in self.allocated.values():
            others = (each for each in claim.status.reserved_for if each.name != pod.name)
            yield replace(claim, status=replace(claim.status, reserved_for=(*others, consumer)))
        # A departed pod of the same name may have left its claim, which must not hold devices again.
        stale = self.state.cluster.get(ResourceClaim, extended_claim_name(pod), pod.namespace)
        if stale is not None and all(each.use for each in wanted):
            yield replace(stale, status=ResourceClaimStatus())

    @cached_property
    def verdicts(self) -> Verdicts:
        """Return the allocator's verdict on every node."""
        verdicts = Verdicts.uniform(len(self.state.revisions))
        for nodes, wanted in self.groups:
            cached = self._updated_results(nodes, wanted)
            statuses = [_with_claim_name(verdict, wanted) for verdict in list(cached.verdicts)[1:]]
            verdicts = verdicts.then(Verdicts(cached.which * nodes, statuses))
        return verdicts

    @cached_property
    def scores(self) -> Ints:
        scores = np.zeros_like(self.state.revisions)
        allocated = sum(map(_allocated_score, self.allocated.values()))
        for nodes, wanted in self.groups:
            scores += (self._updated_results(nodes, wanted).scores + allocated) * (nodes & bool(wanted))
        return scores

    def out_of_reach(self, claim: ResourceClaim) -> Mask:
        allocation = claim.status.allocation
        return ~matching(self.state.cluster, allocation.node_selector if allocation else None)

    def _updated_results(self, nodes: Mask, wanted: list[UnallocatedClaim]) -> _NodeResults:
        state, claims = self.state, tuple(each.devices for each in wanted)
        if claims not in state.cache:
            state.cache[claims] = _NodeResults(len(nodes))
        cached: _NodeResults = state.cache[claims]
        for node in np.flatnonzero(nodes & (cached.seen != state.revisions)).tolist() if claims else ():
            verdict, grants = allocate(state, node, claims)
            cached.seen[node] = state.revisions[node]
            cached.which[node] = cached.verdicts.setdefault(verdict, len(cached.verdicts))
            chosen = {(grant.claim, grant.request, grant.option) for grant in grants}
            cached.scores[node] = sum(_score(request, option) for _, request, option in chosen)
        return cached


def _with_claim_name(verdict: Verdict, wanted: list[UnallocatedClaim]) -> Status:
    claim, use = wanted[verdict.claim]
    name = claim.key if use else f"{claim.namespace}/<extended-resources>"
    return verdict.status._replace(reasons=(verdict.status.message.replace(CLAIM, name),))


def _score(request: Request, option: Option) -> int:
    return _FIRST_CHOICE - request.first_available.index(option) if request.first_available else 0


def _allocated_score(claim: ResourceClaim) -> int:
    met = {result.request for result in claim.results}
    requests = claim.spec.devices.requests
    return sum(
        _score(each, option) for each in requests for option in each.options if each.name_of(option) in met
    )
