"""A pool at its limits, and the limits that would be enough for its pods."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kschedctl.api.autoscaling import NodePool
from kschedctl.api.changes import Edit, Patch
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import BINARY, format_amount, format_resource, is_bytes, scheduler_amounts
from kschedctl.autoscalers.instance_types import InstanceType, quantities
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.karpenter.catalogue import Types
from kschedctl.autoscalers.karpenter.node_claims import active_nodes
from kschedctl.autoscalers.karpenter.pools import Template
from kschedctl.autoscalers.karpenter.scheduler import NODES, Scheduler, usage
from kschedctl.autoscalers.karpenter.type_refusals import in_doubt
from kschedctl.autoscalers.records import Refusal, Why
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import counted, listed

_NO_LIMIT = 2**50
# A tighter limit changes the packing, so each value is tried, and raised if it falls short.
_MOST_TRIES = 6
# What a node of any type takes at the least.
_ANY_TYPE = InstanceType("", {}, {"cpu": 1, "memory": 1}, {}, ())


def at_limit(scheduler: Scheduler, template: Template, types: Types) -> Refusal | None:
    """Say which limit rules out the pod's types, or return None. Without types, any type is meant."""
    used, catalogue = scheduler.used[template.name], template.catalogue
    if scheduler.are_enough(template, types & scheduler.within_limits(template)):
        return None
    # The smallest type, or under minValues the one that makes the choice wide enough.
    prefixes = (types & ((2 << index) - 1) for index in range(types.bit_length()) if types >> index & 1)
    least = list(catalogue.each(next((own for own in prefixes if scheduler.are_enough(template, own)), 0)))
    sizes = {
        name: max(each.capacity.get(name, 0) for each in least or [_ANY_TYPE]) for name in template.limits
    }
    sizes[NODES] = 1
    over = [name for name, limit in template.limits.items() if used[name] + sizes[name] > limit]
    if not over:
        return None
    name = max(over, key=lambda name: used[name] >= template.limits[name])
    limit, size = template.limits[name], format_amount(name, sizes[name])
    problem = f"reaches its limit of {_amount(name, limit)}, with {format_amount(name, used[name])} in use"
    if used[name] < limit and len(least) == 1:
        problem += f", and the smallest type that fits, {least[0].name}, has {size}"
    elif used[name] < limit:
        problem += f", and minValues needs types with up to {size}"
    refusal = replace(
        template.refusal(Why.LIMIT, problem, name), needed=used[name] + sizes[name], available=limit
    )
    if used[name] < limit and not catalogue.is_complete:
        return in_doubt(refusal, f"{refusal.summary}, but the cloud may have a smaller one")
    return replace(refusal, advice=f"Raise spec.limits of NodePool {template.name}.")


def raised_limits(
    karpenter: Autoscaler, pool: NodePool, limit: Refusal, pods: Sequence[Pod]
) -> Iterator[Remedy]:
    written = scheduler_amounts(pool.spec.limits)
    lifted = _setting(pool, dict.fromkeys(written, _NO_LIMIT))
    step = (limit.needed or 0) - _usage(karpenter, pool)[limit.subject]
    limits = _covering(written, written | {limit.subject: limit.needed or 0})
    with karpenter.rehearsal(pods, [lifted]):
        limits = _covering(limits, _usage(karpenter, pool))
    for _ in range(_MOST_TRIES):
        with karpenter.rehearsal(pods, [_setting(pool, limits)]):
            left, before = karpenter.simulation.queue.unschedulable, _usage(karpenter, pool)
            with karpenter.rehearsal(left, [lifted]):
                after = _usage(karpenter, pool)
        if after == before:
            break
        limits = _covering(
            limits, after | {limit.subject: max(after[limit.subject], before[limit.subject] + step)}
        )
    raised = {name: amount for name, amount in limits.items() if amount > written[name]}
    steps = (f"from {format_amount(name, written[name])} to {_amount(name, n)}" for name, n in raised.items())
    summary = f"raise the limit of pool {pool.name} {listed(steps)}"
    size = max(1 - written[name] / amount for name, amount in raised.items())
    yield Remedy(Kind.ADD_NODE, pool.name, summary, (_setting(pool, raised),), "the pool costs more", size)


def _usage(karpenter: Autoscaler, pool: NodePool) -> dict[str, int]:
    return usage(karpenter.cluster, active_nodes(karpenter.cluster), pool.name, pool.spec.limits)


def _covering(limits: Mapping[str, int], used: Mapping[str, int]) -> dict[str, int]:
    """Raise the limits that are passed, to whole cores and GiB."""
    units = {name: BINARY["Gi"] if is_bytes(name) else 1000 if name == "cpu" else 1 for name in limits}
    return {
        name: n if used[name] <= n else -(-used[name] // units[name]) * units[name]
        for name, n in limits.items()
    }


def _setting(pool: NodePool, limits: Mapping[str, int]) -> Patch:
    edits = (Edit("set", ("spec", "limits", name), str(n)) for name, n in quantities(limits).items())
    return Patch(pool, tuple(edits))


def _amount(resource: str, amount: int) -> str:
    return counted(amount, "node") if resource == NODES else format_resource(resource, amount)
