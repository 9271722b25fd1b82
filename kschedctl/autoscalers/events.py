"""What the real autoscalers have said of a pod, read into the same data as our own results."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from kschedctl.api.autoscaling import NodeClaim
from kschedctl.api.event import LONG_AGO, Event
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.event_reasons import reasons_in
from kschedctl.autoscalers.node_facts import INITIALIZED, TIME_TO_JOIN
from kschedctl.autoscalers.programs import reporter_of
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, KARPENTER, TITLES, Refusal, Why
from kschedctl.autoscalers.waiting import hopeless
from kschedctl.cluster.cluster import Cluster
from kschedctl.phrases import counted, listed, roughly
from kschedctl.simulation.simulation import Simulation

JOINING_ADVICE = (
    "Find out why the machines do not join: check that their role may join the cluster (on EKS, its access "
    "entry), that their subnets and security groups reach the API server, and their kubelet's log."
)
_SOLD_OUT = "InsufficientCapacityError"
_REASONS = {
    KARPENTER: ("Nominated", "FailedScheduling"),
    CLUSTER_AUTOSCALER: ("TriggeredScaleUp", "NotTriggerScaleUp", "FailedScaleUp"),
}


class Word(NamedTuple):
    """An autoscaler's latest event about a pod."""

    autoscaler: str
    text: str
    # None if either time is unknown.
    age: timedelta | None
    # What is on its way: a NodeClaim, a node that is starting, or the groups that grow.
    coming: tuple[str, ...] = ()
    # Why nothing is, nearest miss first. They have advice, and no remedies.
    refusals: tuple[Refusal, ...] = ()

    @property
    def quotation(self) -> str:
        when = "" if self.age is None else f" {roughly(self.age)} ago"
        return f"{TITLES[self.autoscaler]} said{when}: {self.text}"


def last_word(simulation: Simulation, pod: Pod, autoscaler: str | None = None) -> Word | None:
    """Read the latest event of this autoscaler about the pod, or of any."""
    cluster, now = simulation.cluster, simulation.basis.now
    events = [each for each in _events_about(cluster, pod) if autoscaler in (None, _speaker(each))]
    if not events:
        return None
    event, name = events[0], _speaker(events[0])
    age = None if now is None or event.last_seen is None else now - event.last_seen
    word = Word(name, event.text, age)
    if event.reason not in ("Nominated", "TriggeredScaleUp"):
        return word._replace(refusals=tuple(sorted(reasons_in(name, event), key=lambda each: each.why)))
    coming = tuple(re.findall(r"\{(\S+) \d+->", event.text) or _claims_in(event) or _nodes_in(event))
    if (
        refusal := _on_a_running_node(cluster, event)
        or _failed(cluster, event)
        or never_joining(simulation, pod)
    ):
        return word._replace(refusals=(refusal,))
    if age is not None and age > TIME_TO_JOIN:
        summary = f"{TITLES[name]} promised a node {roughly(age)} ago, and the pod still has none"
        return word._replace(refusals=(Refusal(Why.NEVER_JOINS, name, None, summary, advice=JOINING_ADVICE),))
    return word._replace(coming=coming or ("a node",))


def unsimulated(simulation: Simulation, autoscaler: str, pod: Pod, lack: str, advice: str) -> list[Refusal]:
    """Answer from the events for an autoscaler whose pools are hidden. `lack` says what the input lacks."""
    if refusal := hopeless(simulation, autoscaler, pod):
        return [refusal]
    word, title = last_word(simulation, pod, autoscaler), TITLES[autoscaler]
    if word is not None and word.refusals:
        return list(word.refusals)
    summary = f"whether {title} adds a node is not known, as {lack}"
    if word is not None:
        claim = f"{title} says that a node is on its way ({listed(word.coming)})"
        summary = f"{claim}, which was not checked, as {lack}"
    return [Refusal(Why.UNKNOWN, autoscaler, None, summary, advice=advice)]


def never_joining(simulation: Simulation, pod: Pod) -> Refusal | None:
    """Tell from its nominations whether Karpenter keeps launching nodes for the pod that do not join."""
    cluster = simulation.cluster
    nominations = [each for each in _events_about(cluster, pod) if each.reason == "Nominated"]
    claims = list(dict.fromkeys(name for each in nominations for name in _claims_in(each)))
    claims = [name for name in claims if name not in cluster.cached_index(failed_launches)]
    if len(claims) < 2 or any(map(_nodes_in, nominations)) or _any_joined(cluster, claims):
        return None
    # A claim that finds no capacity is replaced within seconds. One that does not register takes this long.
    times = [each.last_seen or LONG_AGO for each in nominations]
    first = min(
        each.metadata.creation_timestamp or seen for each, seen in zip(nominations, times, strict=True)
    )
    if (span := max(times) - first) < TIME_TO_JOIN:
        return None
    pool = pool_in_name(claims[0])
    summary = (
        f"pool {pool} has launched {counted(len(claims), 'node')} for the pod in {roughly(span)}, and none "
        f"has joined the cluster (NodeClaims {listed(reversed(claims))})"
    )
    return Refusal(Why.NEVER_JOINS, KARPENTER, pool, summary, claims[0], advice=JOINING_ADVICE)


def _on_a_running_node(cluster: Cluster, event: Event) -> Refusal | None:
    for name in _nodes_in(event):
        node = cluster.get(Node, name)
        is_starting = _claims_in(event) and (node is None or INITIALIZED not in node.labels)
        if not is_starting:
            summary = f"Karpenter expects the pod to fit node {name}, which exists, and so launches nothing"
            return Refusal(Why.DISAGREES, KARPENTER, None, summary, name)
    return None


def failed_launches(cluster: Cluster) -> dict[str, Event]:
    """Map the NodeClaims that the cloud had no capacity for to their events. Karpenter deletes them."""
    return {event.subject.name: event for event in cluster.all(Event) if event.reason == _SOLD_OUT}


def _failed(cluster: Cluster, event: Event) -> Refusal | None:
    for name in _claims_in(event):
        if failure := cluster.cached_index(failed_launches).get(name):
            pool = pool_in_name(name)
            summary = f"the cloud had no capacity for NodeClaim {name} of pool {pool}: {failure.text}"
            advice = f"Let pool {pool} use more instance types, zones or capacity types."
            return Refusal(Why.STUCK, KARPENTER, pool, summary, name, advice=advice)
    return None


def pool_in_name(claim: str) -> str:
    """Return the pool that a NodeClaim is named after."""
    return claim.rpartition("-")[0]


def _any_joined(cluster: Cluster, names: Sequence[str]) -> bool:
    return any(claim.status.node_name for name in names if (claim := cluster.get(NodeClaim, name)))


def _claims_in(event: Event) -> list[str]:
    return re.findall(r"\b(?:nodeclaim|machine)/([\w.-]+)", event.text)


def _nodes_in(event: Event) -> list[str]:
    return re.findall(r"\bnode/([\w.-]+)", event.text)


def _speaker(event: Event) -> str:
    """Name the autoscaler that wrote an event. Only cluster-autoscaler's reasons are its own."""
    return reporter_of(event) or ("" if event.reporter else CLUSTER_AUTOSCALER)


def _by_pod(cluster: Cluster) -> dict[tuple[str, str], list[Event]]:
    events = defaultdict(list)
    for event in sorted(_verdicts(cluster), key=lambda event: event.last_seen or LONG_AGO, reverse=True):
        events[event.subject.namespace or event.namespace, event.subject.name].append(event)
    return events


def _verdicts(cluster: Cluster) -> Iterator[Event]:
    reasons = {reason for own in _REASONS.values() for reason in own}
    candidates = (event for event in cluster.all(Event) if event.reason in reasons)
    return (event for event in candidates if event.reason in _REASONS.get(_speaker(event), ()))


def _events_about(cluster: Cluster, pod: Pod) -> list[Event]:
    events = cluster.cached_index(_by_pod).get((pod.namespace, pod.name), ())
    return [event for event in events if event.is_about(pod)]
