"""What is said of a pod when too little of the cluster is known to judge it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from kschedctl.api.decoding import decode_value
from kschedctl.api.kinds import plural
from kschedctl.api.maps import NO_RESOURCES, ResourceList
from kschedctl.api.meta import Value
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.policy import ResourceQuota
from kschedctl.api.quantity import format_resource, in_scheduler_units
from kschedctl.api.requests import pod_requests, sizing
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import counted, listed, quoted, sentence
from kschedctl.questions.events import age, events_about
from kschedctl.questions.explain.self_check import recorded_message
from kschedctl.questions.messages import reasons_in
from kschedctl.questions.pod_caveats import kinds_for_filters
from kschedctl.simulation.simulation import Simulation

_MOST_EVENTS = 3
# The scheduler's reasons, each with what it means for the pod's author.
_MEANINGS = (
    (r"Insufficient (\S+)", r"too little \1 is left unrequested"),
    (r"Too many pods", "no room for another pod"),
    (r".*untolerated taint \{(.*?): (.*)\}", r"the pod does not tolerate the taint \1=\2"),
    (r".*taint.*", "a taint that the pod does not tolerate"),
    (r".*were unschedulable", "cordoned"),
    (r".*Pod's node affinity/selector", "the labels do not meet the pod's nodeSelector or node affinity"),
    (r".*free ports.*", "a host port of the pod is taken"),
    (r".*missing required label.*", "the label that the pod is spread by is missing"),
    (r".*topology spread.*", "the pod would break its maxSkew"),
    (r".*existing pods anti-affinity.*", "another pod's anti-affinity keeps this one out"),
    (r".*pod anti-affinity.*", "the pod's anti-affinity forbids a pod that is there"),
    (r".*pod affinity.*", "no pod that its affinity requires is there"),
    (r".*(volume node affinity|PersistentVolume's node|volume zone).*", "its volume is out of reach"),
    (r".*max volume count", "no more volumes can be attached"),
    (r".*persistent volumes to bind", "no volume can be found or made for its claim"),
)


class _QuotaStatus(Value, frozen=True):
    used: ResourceList = NO_RESOURCES


class _Quota(Value, frozen=True):
    status: _QuotaStatus = _QuotaStatus()


def gaps_for(simulation: Simulation, pod: Pod) -> list[str]:
    """List what the input is known to lack that could keep this pod off a node, or let it on."""
    kinds = dict.fromkeys([Node, *kinds_for_filters(simulation, pod)])
    gaps = [plural(kind) for kind in kinds if kind in simulation.absent_kinds]
    return gaps + ["some namespaces' pods"] * (simulation.coverage.pod_namespaces is not None)


def contradiction(simulation: Simulation, pod: Pod, outcome: Outcome, gaps: list[str]) -> str:
    """Say that our result contradicts the record, which was made with the whole cluster in view."""
    if pod.spec.node_name:
        record = f"The cluster has it on {pod.spec.node_name}."
    else:
        record = f"The scheduler recorded: {sentence(recorded_message(simulation.cluster, pod) or '')}"
    ours = "would fit" if outcome is Outcome.SCHEDULED else "fares otherwise"
    return (
        f"{record} By this input it {ours}, but the input lacks {listed(gaps)}, "
        "so the record is the one to trust, and no fix can be proven."
    )


def out_of_sight(simulation: Simulation, pod: Pod, *, exists: bool) -> str:
    """Say what cannot be known by someone who may not read the whole cluster."""
    if exists and pod.spec.node_name:
        return f"It is on {pod.spec.node_name}. Why it went there cannot be seen with your rights."
    if exists and (recorded := recorded_message(simulation.cluster, pod)):
        return f"The scheduler recorded: {sentence(recorded)} That cannot be checked with your rights."
    return "Where it would go cannot be seen with your rights."


def known_facts(simulation: Simulation, pod: Pod, *, exists: bool) -> list[str]:
    """Gather what a pod's own namespace tells of it, as one note for each topic."""
    recorded = recorded_message(simulation.cluster, pod) if exists and not pod.spec.node_name else None
    topics = {
        "What the record means": _decoded(recorded or ""),
        "Requests": _requests(simulation, pod),
        "Claims": _claims(simulation, pod),
        "Quota": _quotas(simulation, pod),
        "Events": _events(simulation, pod) if exists else (),
    }
    texts = {topic: "; ".join(part.rstrip(".") for part in parts) for topic, parts in topics.items()}
    return [f"{topic}: {text}." for topic, text in texts.items() if text]


def _decoded(message: str) -> Iterator[str]:
    for count, reason in reasons_in(message):
        if count is not None:
            meanings = (m.expand(words) for p, words in _MEANINGS if (m := re.fullmatch(p, reason)))
            yield f"on {counted(count, 'node')}, {next(meanings, reason).removesuffix('=')}"
    if "No preemption victims found" in message:
        yield "evicting pods of lower priority would not make room"


def _requests(simulation: Simulation, pod: Pod) -> Iterator[str]:
    totals = pod_requests(sizing(pod), simulation.behaviours.accounting)
    yield listed((format_resource(name, amount) for name, amount in totals.items()), 9) or "none"
    sources = {
        f"{'container' if group == 'containers' else 'init container'} {quoted(container.name)}": requests
        for group, _, container in pod.spec.all_containers()
        if (requests := container.resources.requests)
    }
    sources |= {"spec.resources": pod.spec.resources.requests, "the runtime's overhead": pod.spec.overhead}
    if len(stated := {source: amounts for source, amounts in sources.items() if amounts}) > 1:
        for source, amounts in stated.items():
            parts = (format_resource(name, in_scheduler_units(name, q)) for name, q in amounts.items())
            yield f"{source} asks for {listed(parts, 9)}"


def _claims(simulation: Simulation, pod: Pod) -> Iterator[str]:
    for name in pod.claim_names:
        claim = simulation.cluster.get(PersistentVolumeClaim, name, pod.namespace)
        if claim is None:
            is_unseen = PersistentVolumeClaim in simulation.absent_kinds
            yield f"{name} {'was not seen' if is_unseen else 'does not exist'}"
        elif claim.spec.volume_name:
            yield f"{name} is bound to {claim.spec.volume_name}"
        else:
            latest = "".join(f" ({event.text})" for event in events_about(simulation.cluster, claim)[:1])
            yield f"{name} is not bound yet{latest}"


def _quotas(simulation: Simulation, pod: Pod) -> Iterator[str]:
    for quota in simulation.cluster.all(ResourceQuota, pod.namespace):
        with suppress(msgspec.ValidationError):
            used = decode_value(_Quota, quota.raw).status.used
            figures = (f"{name} {used.get(name, 0)} of {hard}" for name, hard in quota.spec.hard.items())
            yield f"{quota.name} has used {listed(figures, 5) or 'nothing'}"


def _events(simulation: Simulation, pod: Pod) -> Iterator[str]:
    recorded = recorded_message(simulation.cluster, pod)
    for event in events_about(simulation.cluster, pod)[:_MOST_EVENTS]:
        text = "as recorded above" if event.text == recorded else event.text
        yield f"{event.reason}{age(event, simulation.basis.now)}: {text}"
