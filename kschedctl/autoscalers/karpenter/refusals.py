"""Why one pool launches no node for a pod, with the numbers, and what might change that."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from kschedctl.api.affinity import PREFERRED
from kschedctl.api.changes import Edit, Patch, as_written
from kschedctl.api.label_keys import is_managed_label
from kschedctl.api.node import HOSTNAME, Taint, Toleration
from kschedctl.api.pod import Pod
from kschedctl.api.taints import meaning_of
from kschedctl.autoscalers.karpenter.domains import Group, Rule
from kschedctl.autoscalers.karpenter.limits import at_limit
from kschedctl.autoscalers.karpenter.needs import (
    SOFT_TAINTS,
    Needs,
    required_terms,
    with_terms,
    without_preferences,
)
from kschedctl.autoscalers.karpenter.pools import Template
from kschedctl.autoscalers.karpenter.requirements import ANY, Requirements, in_words
from kschedctl.autoscalers.karpenter.scheduler import Scheduler
from kschedctl.autoscalers.karpenter.type_refusals import lack_of_types
from kschedctl.autoscalers.karpenter.widening import widening
from kschedctl.autoscalers.records import Refusal, Why
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import listed


def refusal_of(scheduler: Scheduler, template: Template, pod: Pod) -> Refusal:
    """Explain the nearest miss among the pod's required terms. Ask after a pass that has not placed it."""
    *_, last = scheduler.forms(scheduler.needs_of(pod))
    plain, terms = without_preferences(last.pod), required_terms(pod)
    forms = [last, *(Needs(with_terms(plain, (term,)), last.volumes) for term in terms[:-1])]
    found = (_refusal(scheduler, template, pod, form, volumes) for form in forms for volumes in last.volumes)
    return min(found, key=lambda each: each.distance)


def _refusal(
    scheduler: Scheduler, template: Template, pod: Pod, needs: Needs, volumes: Requirements
) -> Refusal:
    """Run the checks for a new claim again, slowly. Limits come last, as raising one helps only then."""
    topology, wanted = scheduler.topology, needs.requirements & volumes

    def lacking(requirements: Requirements) -> Refusal | None:
        refusal = lack_of_types(template, pod, needs, requirements, scheduler.policy)
        is_open = refusal is not None and refusal.why is Why.UNKNOWN
        return (at_limit(scheduler, template, 0) if is_open else None) or refusal

    taints = [each for each in needs.untolerated(template.taints) if not SOFT_TAINTS.tolerates(each)]
    refusal = _conflicting(template, needs, volumes) or lacking(wanted)
    if taints and (refusal is None or refusal.why < Why.TAINT):
        return _tainted(template, pod, needs, taints)
    if refusal:
        also = f"; it also has the taint {taints[0]}" if taints else ""
        return replace(refusal, summary=refusal.summary + also, is_tainted=bool(taints))
    own = template.requirements & wanted
    placed = topology.host_obstacle(needs, "") or topology.narrow(needs, own, template.is_open)
    if isinstance(placed, Group):
        anywhere = topology.narrow(needs, wanted, lambda _: True)
        return _crowded(
            template, placed, () if isinstance(anywhere, Group) else widening(template, needs, anywhere)
        )
    domains = {key: allowed for key, allowed in placed.items() if own.get(key) != allowed}
    if refusal := lacking(wanted & domains):
        return replace(
            refusal, summary=f"{refusal.summary}; the rules between pods call for {in_words(domains)}"
        )
    types = template.catalogue.meeting(placed) & template.holding(needs.requests, needs.ports)
    return at_limit(scheduler, template, types) or _lost_term(template, pod)


def _tainted(template: Template, pod: Pod, needs: Needs, taints: list[Taint]) -> Refusal:
    names, key = listed(map(str, taints)), taints[0].key
    tolerations = map(Toleration.of, taints)
    patch = Patch(pod, tuple(Edit("append", ("spec", "tolerations"), as_written(t)) for t in tolerations))
    is_chosen = key in needs.requests or any(each in template.labels for each in needs.strict)
    kind = Kind.TOLERATE_CHOSEN if is_chosen else Kind.TOLERATE
    remedy = Remedy(kind, key, f"tolerate {names}", (patch,), "the pool is set aside for other workloads")
    problem = f"has the {'taint' if len(taints) == 1 else 'taints'} {names}, which the pod does not tolerate"
    return template.refusal(Why.TAINT, problem, key, [] if any(map(meaning_of, taints)) else [remedy])


def _conflicting(template: Template, needs: Needs, volumes: Requirements) -> Refusal | None:
    why, who, asked = Why.LABEL, "the pod", needs.requirements
    if (key := template.requirements.conflict(asked, template.is_open)) is None:
        why, who, asked = Why.VOLUME, "the pod's volume", volumes
        if (key := (template.requirements & needs.requirements).conflict(asked, template.is_open)) is None:
            return None
    own, of_pod = template.requirements.get(key), needs.requirements.get(key, ANY)
    if key == HOSTNAME:
        problem = f"makes new nodes, and {who} needs the node {asked[key]}"
    elif why is Why.VOLUME and not of_pod.meets(asked[key]):
        problem = f"cannot help: the pod needs {of_pod.of_key(key)}, and its volume {asked[key]}"
    elif own is None:
        problem = f"does not declare the label {key}, and {who} needs {asked[key]}"
    else:
        problem = f"makes nodes with {own.of_key(key)}, and {who} needs {asked[key]}"
    refusal = template.refusal(why, problem, key, widening(template, needs, needs.requirements & volumes))
    if own is not None or template.is_open(key) or not is_managed_label(key):
        return refusal
    advice = (
        f"If the nodes of pool {template.name} do get {key}, add it to its spec.template.metadata.labels."
    )
    return replace(refusal, advice=advice)


def _crowded(template: Template, group: Group, remedies: Iterable[Remedy]) -> Refusal:
    rule = f"the {group.rule}" if group.rule is Rule.REPELLED else f"the pod's {group.rule}"
    if group.key == HOSTNAME:
        problem = f"makes empty nodes, and {rule} needs one that has a pod with {group.selected.selector}"
        return template.refusal(Why.TOPOLOGY, problem, HOSTNAME)
    problem = f"has no {group.key} that {rule} allows"
    if group.counts:
        problem += (
            f": the pods that count are {listed((f'{n} in {at}' for at, n in group.counts.items()), 5)}"
        )
    if group.counts and group.rule is Rule.SPREAD:
        problem += f", with maxSkew {group.max_skew}"
        problem += f" and minDomains {group.min_domains}" * (group.min_domains > len(group.counts))
    return template.refusal(Why.TOPOLOGY, problem, group.key, remedies)


def _lost_term(template: Template, pod: Pod) -> Refusal:
    """Explain a pod that fits by a term which Karpenter drops while a preference still binds."""
    problem = "suits an earlier term of the pod's node affinity, which Karpenter drops before any preference"
    patch = Patch(pod, (Edit("remove", ("spec", "affinity", "nodeAffinity", PREFERRED)),))
    remedy = Remedy(Kind.DROP_RULE, PREFERRED, "drop the preferred node affinity", (patch,))
    return template.refusal(
        Why.PREFERENCE, problem, "", [remedy] * bool(pod.spec.affinity.node_affinity.preferred)
    )
