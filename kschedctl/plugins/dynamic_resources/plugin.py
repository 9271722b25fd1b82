"""DynamicResources: each of a pod's claims must have, or be able to get, devices that the node can reach."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from kschedctl.api.devices import ResourceClaim
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import everywhere
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import (
    Args,
    FilterPlugin,
    PostFilterPlugin,
    PostFilterResult,
    PreBindPlugin,
    PreEnqueuePlugin,
    PreFilterPlugin,
    ReservePlugin,
    ScorePlugin,
)
from kschedctl.framework.scoring import default_normalize
from kschedctl.framework.status import SKIP, SUCCESS, Status, Verdicts, error, unresolvable, unschedulable
from kschedctl.phrases import listed
from kschedctl.plugins.dynamic_resources.allocator import GAVE_UP
from kschedctl.plugins.dynamic_resources.claim_failures import (
    ELSEWHERE,
    AllocatedElsewhere,
    NoClass,
    is_unshared,
    unready_claims,
)
from kschedctl.plugins.dynamic_resources.plan import Plan, needs_devices
from kschedctl.plugins.dynamic_resources.shortfalls import shortfalls

# None for a pod that needs no device.
_PLAN = StateKey[Plan | None]()
# Each claim that Reserve wrote, and the one that it replaced.
_WRITTEN = StateKey[list[tuple[ResourceClaim, ResourceClaim | None]]]()
_MAX_CONSUMERS = 256
_PRIORITIZED_LIST = "DRAPrioritizedList"


class DynamicResourcesArgs(Args, frozen=True):
    filter_timeout: str = "10s"

    @property
    def has_timeout(self) -> bool:
        """Tell whether the search is limited. A duration of zero, in any unit, turns the limit off."""
        return any(digit in self.filter_timeout for digit in "123456789")


class DynamicResources(
    PreEnqueuePlugin,
    PreFilterPlugin,
    FilterPlugin,
    PostFilterPlugin,
    ScorePlugin,
    ReservePlugin,
    PreBindPlugin,
):
    args_type = DynamicResourcesArgs
    args: DynamicResourcesArgs

    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return None if needs_devices(cycle.cluster, cycle.behaviours, cycle.pod) else ()

    def pre_enqueue(self, cycle: Cycle) -> Status:
        if not cycle.pod.spec.resource_claims:
            return SUCCESS
        plan = Plan(cycle.cluster, cycle.behaviours, cycle.pod)
        return next((failure.status for failure in unready_claims(cycle, plan)), SUCCESS)

    def pre_filter(self, cycle: Cycle) -> Status:
        cycle.write(_PLAN, None)
        subject = cycle.cluster, cycle.behaviours, cycle.pod
        if not needs_devices(*subject):
            return SKIP
        plan = Plan(*subject)
        if not plan.uses and not plan.extended:
            return SKIP
        failure = next(_claim_failures(cycle, plan), None)
        refusal = failure.status if failure else _gate_refusal(cycle, plan)
        cycle.write(_PLAN, None if refusal else plan)
        return refusal or SUCCESS

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        """Check the nodes. Added or removed pods change nothing: their claims would outlast them a while."""
        if (plan := cycle.read(_PLAN)) is None:
            return Verdicts.uniform(len(view))
        tied = ((plan.out_of_reach(claim)[view.nodes], ELSEWHERE) for claim in plan.allocated.values())
        allocating = Verdicts(plan.verdicts.which[view.nodes], plan.verdicts.statuses[1:])
        times_out = cycle.behaviours.device_search_times_out and self.args.has_timeout
        if times_out and GAVE_UP in allocating.statuses:
            allocating = _timeouts(cycle, view, allocating).then(allocating)
        return allocating.then(Verdicts.first_of(len(view), tied))

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if (plan := cycle.read(_PLAN)) is None:
            yield from _claim_failures(cycle, Plan(cycle.cluster, cycle.behaviours, cycle.pod))
            return
        yield from shortfalls(cycle, view, plan)
        for use, claim in plan.allocated.items():
            yield AllocatedElsewhere(cycle, view, plan.out_of_reach(claim), use, claim)

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> PostFilterResult:
        if (plan := cycle.read(_PLAN)) is None:
            return _nothing_done(cycle, "no new claims to deallocate")
        refused = verdicts.with_status(ELSEWHERE)
        for claim in plan.allocated.values():
            if is_unshared(cycle.pod, claim) and (refused & plan.out_of_reach(claim)).any():
                return PostFilterResult(unschedulable("deallocation of ResourceClaim completed"))
        return _nothing_done(cycle, "still not schedulable")

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        if (plan := cycle.read(_PLAN)) is None or _PRIORITIZED_LIST not in cycle.behaviours.gates:
            return np.zeros_like(nodes)
        return plan.scores[nodes]

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        return scores if cycle.read(_PLAN) is None else default_normalize(scores)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        grants = plan.grants_on(node) if (plan := cycle.read(_PLAN)) else []
        return listed(f"{each.device.id.device} for {each.request.name_of(each.option)}" for each in grants)

    def reserve(self, cycle: Cycle, node: int) -> Status:
        if (plan := cycle.read(_PLAN)) is None:
            return SUCCESS
        claims = list(plan.reserved_on(node))
        for claim in claims:
            if len(claim.status.reserved_for) > _MAX_CONSUMERS:
                return error(f"claim {claim.key} is reserved for {_MAX_CONSUMERS} pods, which is the limit")
        cluster = cycle.cluster
        cycle.write(_WRITTEN, [(new, cluster.get(ResourceClaim, new.name, new.namespace)) for new in claims])
        for claim in claims:
            cluster.put(claim)
        return SUCCESS

    def unreserve(self, cycle: Cycle, node: int) -> None:
        for written, original in cycle.state.pop(_WRITTEN, ()):
            if original is None:
                cycle.cluster.delete(written)
            else:
                cycle.cluster.put(original)

    def pre_bind(self, cycle: Cycle, node: int) -> Status:
        """Do nothing. Upstream writes the claims here, and in memory Reserve has done so."""
        return SUCCESS


def _timeouts(cycle: Cycle, view: View, allocating: Verdicts) -> Verdicts:
    """Report the scheduler's timeout on the nodes where our own search gave up."""
    behaviours, nodes = cycle.behaviours, cycle.cluster.nodes
    status = error if behaviours.device_timeout_is_an_error else unresolvable
    return Verdicts.of(
        status(behaviours.device_timeout.format(node=nodes[node].name))
        if allocating[position] == GAVE_UP
        else SUCCESS
        for position, node in enumerate(view.nodes.tolist())
    )


def _nothing_done(cycle: Cycle, reason: str) -> PostFilterResult:
    is_silent = cycle.behaviours.device_post_filter_is_silent
    return PostFilterResult(unschedulable() if is_silent else unschedulable(reason))


def _claim_failures(cycle: Cycle, plan: Plan) -> Iterator[Failure]:
    yield from unready_claims(cycle, plan)
    for missing in plan.missing_classes():
        known = sorted(plan.state.classes)
        yield NoClass(cycle, View.of_all(cycle.cluster), everywhere(cycle.cluster), *missing, known)


def _gate_refusal(cycle: Cycle, plan: Plan) -> Status | None:
    for claim, _ in plan.unallocated if _PRIORITIZED_LIST not in cycle.behaviours.gates else ():
        for request in (each for each in claim.spec.devices.requests if each.first_available):
            subject = f"resource claim {claim.key}, request {request.name}"
            return unresolvable(
                f"{subject}: has subrequests, but the {_PRIORITIZED_LIST} feature is disabled"
            )
    return None
