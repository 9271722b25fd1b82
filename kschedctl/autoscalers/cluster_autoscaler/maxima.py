"""The maxima that are enough for a group's pods, and where each is set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kschedctl.api.autoscaling import STATUS_MAP
from kschedctl.api.changes import Change, Create, Edit, Patch, merged
from kschedctl.api.meta import ObjectMeta
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.cluster_autoscaler.cluster_api import size_annotation
from kschedctl.autoscalers.cluster_autoscaler.groups import Group, Override, Survey
from kschedctl.autoscalers.cluster_autoscaler.limits import cluster_limits
from kschedctl.autoscalers.cluster_autoscaler.membership import AKS, EKS, GKE
from kschedctl.autoscalers.cluster_autoscaler.status import with_maximum
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.records import Refusal, SettingRemedy
from kschedctl.framework.remedy import Kind
from kschedctl.phrases import capitalized, listed

_NO_LIMIT = 10**9
_SETTINGS = {
    EKS: "set maxSize of the EKS node group {name} to {size} (aws eks update-nodegroup-config)",
    GKE: "set --max-nodes of the GKE node pool {name} to {size} (gcloud container node-pools update)",
    AKS: "set --max-count of the AKS node pool {name} to {size} (az aks nodepool update)",
}


def with_raised_maxima(autoscaler: Autoscaler, refusal: Refusal, name: str, pods: Sequence[Pod]) -> Refusal:
    """Offer to raise a group's maximum, and the cluster's limits with it, as far as the pods need."""
    simulation = autoscaler.simulation
    survey = Survey(simulation)
    group, limits = _named(survey, name), cluster_limits(survey)
    with autoscaler.rehearsal(
        pods, [_override(each, _NO_LIMIT) for each in (name, *(each.key for each in limits))]
    ):
        grown = Survey(simulation)
        size = _named(grown, name).size
        needed = [-(-each.used // each.unit) for each in cluster_limits(grown)]
    steps, settings, changes, mirrored = [], [], list[Change](), list[Change]()
    if size > max(group.max_size, group.size):
        steps.append(f"the maximum of {group.pool.title} from {group.max_size} to {size}")
        mirrored += _showing(group, size)
        if group.source is None:
            settings.append(_setting(group, size))
        else:
            path = ("metadata", "annotations", size_annotation(group.source, "max"))
            changes.append(Patch(group.source, (Edit("set", path, str(size)),)))
    for limit, amount in zip(limits, needed, strict=True):
        if amount > limit.maximum and amount * limit.unit > limit.used:
            steps.append(f"the cluster's limit from {limit.maximum:,} to {amount:,} {limit.noun}")
            mirrored += survey.flags.with_number(limit.flag, re.escape(limit.prefix), amount)
            settings.append(f"give cluster-autoscaler --{limit.flag}={limit.prefix}{amount}")
    if not steps:
        return refusal
    remedy = SettingRemedy(
        Kind.ADD_NODE,
        name,
        f"raise {listed(steps)}",
        tuple(merged(changes + mirrored)),
        "the group costs more",
        setting=f"{capitalized(', and '.join(settings))}." if settings else "",
        mirrors=tuple(each.target for each in mirrored if isinstance(each, Patch)),
    )
    return replace(refusal, remedies=(remedy,), advice=remedy.setting or refusal.advice)


def _showing(group: Group, size: int) -> Iterator[Change]:
    """Yield the changes by which the cluster would show a group's new maximum."""
    survey, name = group.survey, group.status.name
    yield from survey.flags.with_number("nodes", r"\d+:", size, rf":(?:\S*:)?{re.escape(name)}(?![\w.-])")
    if survey.status and group.status in survey.status.groups and (found := survey.config_map(STATUS_MAP)):
        text = with_maximum(found.data["status"], survey.status.groups.index(group.status), size)
        yield Patch(found, (Edit("set", ("data", "status"), text),))


def _named(survey: Survey, name: str) -> Group:
    return next(group for group in survey.groups if group.status.name == name)


def _override(name: str, maximum: int) -> Create:
    return Create(Override(metadata=ObjectMeta(name), maximum=maximum))


def _setting(group: Group, size: int) -> str:
    name = group.status.name
    if any(each.endswith(f":{name}") for each in group.survey.flags.every("nodes")):
        return f"change the maximum in cluster-autoscaler's --nodes for {group.naming.short} to {size}"
    template = _SETTINGS.get(
        group.naming.cloud, "set the maximum size of the cloud's group {full_name} to {size}"
    )
    return template.format(name=group.short_name, full_name=name, size=size)
