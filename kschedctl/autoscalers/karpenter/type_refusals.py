"""Why a pool has no instance type for a pod, or too few."""

from __future__ import annotations

from dataclasses import replace

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.node import REGION, ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import format_amount, format_resource, resource_title
from kschedctl.autoscalers.instance_types import CAPACITY_TYPE
from kschedctl.autoscalers.karpenter.aws import DISK, POD_ENI
from kschedctl.autoscalers.karpenter.catalogue import Types
from kschedctl.autoscalers.karpenter.needs import Needs, clash
from kschedctl.autoscalers.karpenter.pools import REQUIREMENTS, Template
from kschedctl.autoscalers.karpenter.providers import ZONE_ID
from kschedctl.autoscalers.karpenter.requirements import ALIASES, ANY, Requirements, in_words
from kschedctl.autoscalers.karpenter.scheduler import Policy
from kschedctl.autoscalers.karpenter.widening import widening
from kschedctl.autoscalers.records import Refusal, Why
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import counted, listed
from kschedctl.plugins.node_resources.lowering import lowered


def lack_of_types(
    template: Template, pod: Pod, needs: Needs, wanted: Requirements, policy: Policy
) -> Refusal | None:
    """Say why no type is left for what is wanted, or return None. What we do not know proves nothing."""
    if (refusal := _fault(template, pod, needs, wanted, policy)) is None:
        return None
    if not template.catalogue.is_complete:
        return in_doubt(refusal, f"among the instance types that the cluster shows, {refusal.summary}")
    if refusal.subject == POD_ENI and not refusal.available:
        return in_doubt(refusal, f"which types of pool {template.name} offer {POD_ENI} is not known")
    if refusal.why is Why.OFFERING and template.catalogue.has_reservations:
        summary = f"{refusal.summary}, unless by a capacity reservation, which is not simulated"
        return replace(refusal, why=Why.UNKNOWN, summary=summary)
    return replace(refusal, remedies=(*widening(template, needs, wanted), *refusal.remedies))


def in_doubt(refusal: Refusal, summary: str) -> Refusal:
    advice = "Give the cloud's instance types with --instance-types."
    return replace(refusal, why=Why.UNKNOWN, summary=summary, remedies=(), advice=advice)


def too_uniform(template: Template, key: str, count: int) -> Refusal:
    pool, wanted = template.pool, template.min_values[key]
    edits = (
        Edit("set", (*REQUIREMENTS, index, "minValues"), count)
        for index, each in enumerate(pool.spec.template.spec.requirements)
        if ALIASES.get(each.key, each.key) == key and (each.min_values or 0) > count
    )
    action = f"lower minValues of {key} to {count} in pool {pool.name}"
    remedy = Remedy(Kind.LABEL_NODE, key, action, (Patch(pool, tuple(edits)),), "a launch fails more easily")
    problem = f"wants a choice of {wanted} values of {key} (minValues), and has {count} for the pod"
    refusal = template.refusal(Why.MIN_VALUES, problem, key, [remedy] * bool(count))
    return replace(refusal, needed=wanted, available=count)


def _fault(
    template: Template, pod: Pod, needs: Needs, wanted: Requirements, policy: Policy
) -> Refusal | None:
    catalogue, own = template.catalogue, template.requirements & wanted
    if not (labelled := catalogue.labelled(own)):
        asked = {
            key: each for key, each in wanted.items() if catalogue.having(key, each) != catalogue.everything
        }
        if not asked or not catalogue.labelled(template.requirements):
            return template.refusal(Why.NO_TYPES, "has no instance type that meets its own requirements")
        return template.refusal(Why.LABEL, f"has no instance type with {in_words(asked)}", next(iter(asked)))
    if not (offered := catalogue.meeting(own)):
        return _not_offered(template, own, labelled)
    if not offered & template.holding(needs.requests):
        return _too_small(template, pod, needs, offered)
    if not (types := offered & template.holding(needs.requests, needs.ports)):
        daemons = (daemon for each in template.overheads if each.types & offered for daemon in each.daemons)
        holder, port = next((each, port) for each in daemons if (port := clash(needs.ports, each.ports)))
        problem = f"runs DaemonSet {holder.pod.key}, which holds host port {port}"
        return template.refusal(Why.HOST_PORT, problem, str(port))
    for key, count in template.variety(types).items() if policy.keeps_min_values else ():
        if count < template.min_values[key]:
            return too_uniform(template, key, count)
    return None


def _not_offered(template: Template, own: Requirements, labelled: Types) -> Refusal:
    zones = template.catalogue.zones
    allowed = list(filter(own.get(ZONE, ANY).admits, zones))
    if allowed and template.catalogue.lost_zones.issuperset(allowed):
        return template.refusal(Why.OFFERING, f"can launch nothing in {listed(allowed)}, which is lost", ZONE)
    if not allowed:
        problem = f"has subnets in {listed(filter(None, zones)) or 'no known zone'}, and none in {own[ZONE]}"
        advice = f"Give {template.node_class} a subnet in {own[ZONE]}."
        return replace(template.refusal(Why.OFFERING, problem, ZONE), advice=advice)
    place = in_words({key: own[key] for key in (CAPACITY_TYPE, ZONE, ZONE_ID, REGION) if key in own})
    problem = f"has {counted(labelled.bit_count(), 'instance type')} for the pod, and none is on offer"
    return template.refusal(Why.OFFERING, f"{problem} with {place}" if place else problem)


def _too_small(template: Template, pod: Pod, needs: Needs, types: Types) -> Refusal:
    requests = {name: amount for name, amount in needs.requests.items() if name != "pods"}
    if not types & template.holding({"pods": 1}):
        return template.refusal(
            Why.SIZE, "has no instance type with room for a pod beside its DaemonSet pods"
        )
    name = next((name for name in requests if not types & template.holding({name: requests[name]})), None)
    if name is None:
        together = listed(map(format_resource, requests, requests.values()))
        return template.refusal(Why.SIZE, f"has no instance type with room for {together} together")
    room, taken, largest = max(
        (each.allocatable.get(name, 0) - own.requests.get(name, 0), own.requests.get(name, 0), each.name)
        for own in template.overheads
        for each in template.catalogue.each(own.types & types)
    )
    need, problem = requests[name], f"has no instance type with {resource_title(name)}"
    if room + taken > 0:
        after = f" after {format_amount(name, taken)} for DaemonSet pods" * bool(taken)
        problem = (
            f"has no instance type with room for {format_resource(name, need)}: the largest, {largest}, has "
            f"{format_amount(name, max(room, 0))}{after} ({format_amount(name, need - room)} short)"
        )
    lowering = lowered(pod, name, need, room) if room > 0 else None
    refusal = template.refusal(
        Why.SIZE if room + taken > 0 else Why.RESOURCE, problem, name, filter(None, [lowering])
    )
    advice = f"Give the nodes a larger disk, in {template.node_class}." if name == DISK else ""
    return replace(refusal, needed=need, available=max(room, 0), advice=advice)
