"""What we cannot be sure of about a pod's devices."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.api.cel import Unknown, compiled
from kschedctl.api.policy import ResourceQuota
from kschedctl.api.versions import Behaviours
from kschedctl.framework.status import Code
from kschedctl.phrases import counted, listed
from kschedctl.plugins.dynamic_resources.allocated import SHARING
from kschedctl.plugins.dynamic_resources.allocator import GAVE_UP
from kschedctl.plugins.dynamic_resources.plan import Plan
from kschedctl.plugins.dynamic_resources.search import MAX_STEPS

_QUOTA_KEYS = (b".deviceclass.resource.k8s.io/devices", b"count/resourceclaims.resource.k8s.io")


def caveats_about(plan: Plan) -> Iterator[str]:
    """Yield the caveats on a pod's devices. They do not name the pod, so that replicas share them."""
    if any(plan.missing_classes()):
        return
    state = plan.state
    claims = dict.fromkeys(each.devices for _, wanted in plan.groups for each in wanted)
    # An allocated claim counts too, since it may be we who allocated it.
    requests = [each for claim in claims for each in claim.requests]
    requests += [each for claim in plan.allocated.values() for each in claim.spec.devices.requests]
    for option in (option for request in requests for option in request.options):
        device_class = state.classes.get(option.device_class_name)
        for selector in (device_class.spec.selectors if device_class else ()) + option.selectors:
            if isinstance(program := compiled(selector.cel.expression), Unknown):
                yield f"{program.reason}. Every device is taken to match."
    verdicts = plan.verdicts
    if count := int(verdicts.with_status(GAVE_UP).sum()):
        yield _gave_up(count, plan.behaviours)
    if verdicts.having(Code.ERROR).any() and not verdicts.having(Code.ERROR).all():
        yield (
            "Allocating devices is an error on some nodes. That ends the whole attempt, "
            "unless the scheduler samples only other nodes."
        )
    pools = {pool.id: pool for pools in state.pools.by_node.values() for pool in pools} if claims else {}
    if unsound := [str(pool) for pool in pools.values() if pool.error or not pool.is_complete]:
        yield f"The device pool {listed(unsound)} is incomplete or invalid. Its driver may be updating it."
    if claims and SHARING in state.gates and not state.pools.is_revised:
        yield (
            f"While {SHARING} is alpha, the scheduler may check the capacity of the wrong device, "
            "and refuse a node that fits. That is not modelled."
        )
    if any(result.binding_conditions for claim in plan.allocated.values() for result in claim.results):
        yield "The binding conditions of allocated devices are taken to be met."
    if any(use.template for use in plan.uses):
        for quota in state.cluster.all(ResourceQuota, plan.pod.namespace):
            if any(key in bytes(quota.raw) for key in _QUOTA_KEYS):
                yield f"ResourceQuota {quota.key} limits device claims, which is not checked."


def _gave_up(nodes: int, behaviours: Behaviours) -> str:
    ours = f"The search for devices gave up on {counted(nodes, 'node')} after {MAX_STEPS:,} steps."
    if not behaviours.device_search_times_out:
        return f"{ours} The scheduler searches to the end, and may find some."
    timeout = "The scheduler searches until its filterTimeout, and may find some."
    if behaviours.device_timeout_is_an_error:
        timeout += " Only if it times out does the whole attempt end with an error."
    return f"{ours} {timeout}"
