"""The least change to a pool that gives it the label, the zone or the instance type that a pod needs."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.label_keys import is_managed_label
from kschedctl.api.maps import Labels
from kschedctl.api.node import ARCH, HOSTNAME
from kschedctl.api.paths import Path
from kschedctl.api.selectors import Requirement
from kschedctl.autoscalers.karpenter.needs import Needs
from kschedctl.autoscalers.karpenter.pools import REQUIREMENTS, Template
from kschedctl.autoscalers.karpenter.requirements import (
    ABSENT,
    ALIASES,
    Allowed,
    Requirements,
    in_words,
    only,
)
from kschedctl.framework.remedy import Kind, Remedy

# The ends of the keys that a pool's owner would give up, the readiest last. Others are kept before these.
_EXPENDABLE = ("category", "generation", "family", "memory", "cpu", "size", "instance-type")
# From a value to the bound that just admits it.
_STEPS = {"Gt": -1, "Gte": 0, "Lt": 1, "Lte": 0}


def widening(template: Template, needs: Needs, wanted: Requirements) -> Iterator[Remedy]:
    """Offer to make the pool allow one node that has what is wanted, if the cloud has such a node."""
    if (labels := _nearest_node(template, needs, wanted)) is None:
        return
    pool = template.pool
    undeclared = (key for key in wanted if key not in template.requirements and not template.is_open(key))
    new = {key: labels[key] for key in undeclared if key in labels}
    if any(map(is_managed_label, new)):  # others set those, so declaring one might be a lie
        return
    edits = [Edit("set", ("spec", "template", "metadata", "labels", key), new[key]) for key in new]
    allowed = {}
    for index, each in enumerate(pool.spec.template.spec.requirements):
        if not Allowed.of(each).admits(value := labels.get(ALIASES.get(each.key, each.key))):
            edits.append(_admitting(each, (*REQUIREMENTS, index), value))
            allowed[each.key] = ABSENT if value is None else only(value)
    actions = [f"give pool {pool.name} the label {Labels(new)}"] * bool(new)
    actions += [f"allow {in_words(allowed)} in pool {pool.name}"] * bool(allowed)
    risk = "Karpenter replaces the pool's nodes" if new else "the pool's other pods may get such nodes too"
    if edits:
        patch = Patch(pool, tuple(edits))
        yield Remedy(Kind.LABEL_NODE, next(iter(new or allowed)), " and ".join(actions), (patch,), risk)


def _nearest_node(template: Template, needs: Needs, wanted: Requirements) -> dict[str, str] | None:
    """Return the labels of a node for the pod that keeps as many of the pool's requirements as it can."""
    catalogue, roomy = template.catalogue, template.holding(needs.requests, needs.ports)
    fixed = Requirements.of_labels(template.labels)
    if HOSTNAME in wanted or fixed.conflict(wanted, lambda _: True):
        return None
    if not roomy & catalogue.meeting(wanted := wanted & fixed):
        return None
    for key in sorted(template.declared, key=_expendability):
        allowed = template.declared[key]
        if wanted.get(key, allowed).meets(allowed) and roomy & catalogue.meeting(wanted & {key: allowed}):
            wanted &= {key: allowed}
    types = roomy & catalogue.meeting(wanted)
    traits = (f"{catalogue.provider.domain}/instance-{name}" for name in ("family", "category"))
    for key in (ARCH, *traits):  # it stays with the kind of machine that it has
        types = types & catalogue.having(key, only(*catalogue.values(key, template.types))) or types
    needed = Requirements(
        {k: each for k, each in wanted.items() if k in template.declared or not each.may_be_absent}
    )
    return catalogue.labels_of(catalogue.ranked(types, wanted)[0], needed)


def _expendability(key: str) -> int:
    return next((index for index, end in enumerate(_EXPENDABLE) if key.endswith(end)), -1)


def _admitting(requirement: Requirement, path: Path, value: str | None) -> Edit:
    """Edit a requirement so that it admits a value, or the lack of one."""
    operator, values = requirement.operator, (*path, "values")
    if value is None:
        return Edit("remove", path)
    if operator == "In":
        return Edit("append", values, value)
    if operator == "DoesNotExist":
        return Edit("set", path, {"key": requirement.key, "operator": "In", "values": [value]})
    if operator == "NotIn":
        others = [each for each in requirement.values if each != value]
        return Edit("set", values, others) if others else Edit("remove", path)
    bound = int(value) + _STEPS.get(operator, 0) if value.isdecimal() else -1
    return Edit("set", values, [str(bound)]) if bound >= 0 else Edit("remove", path)
