"""Why Volcano or KAI holds a gang back, in the words of its PodGroup."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from kschedctl.api.meta import Document, Object, annotations_of
from kschedctl.api.paths import lookup, map_at, maps_in
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import Quantity, parse_quantity
from kschedctl.api.queues import KAI_GROUP, KAI_QUEUE, VOLCANO_GROUP, VOLCANO_QUEUE
from kschedctl.cluster.cluster import Cluster
from kschedctl.phrases import clipped, did_you_mean
from kschedctl.questions.events import events_about
from kschedctl.questions.obstacles.conditions import condition
from kschedctl.questions.obstacles.obstacle import Obstacle, ObstacleCode, reference

_FOR_THE_GANG = "Waiting helps only if other pods end or nodes are added: all of the gang must fit at once."


def gang_obstacle(cluster: Cluster, pod: Pod) -> Obstacle | None:
    marks = annotations_of(pod)
    generated = f"podgroup-{(pod.controller or pod.metadata).uid}"
    name = str(marks.get("scheduling.k8s.io/group-name") or generated)
    if (group := cluster.get(VOLCANO_GROUP, name, pod.namespace)) is not None:
        return volcano_obstacle(cluster, group)
    if (group := cluster.get(KAI_GROUP, str(marks.get("pod-group-name", "")), pod.namespace)) is not None:
        return _kai_obstacle(cluster, group)
    return None


def volcano_obstacle(cluster: Cluster, group: Object) -> Obstacle | None:
    document, where = group.document(), reference(group)
    name = str(lookup(document, "spec", "queue") or "default")
    queue, phase = cluster.get(VOLCANO_QUEUE, name), lookup(document, "status", "phase")
    if phase == "Inqueue":
        message = clipped(
            str(condition(document, "Unschedulable").get("message") or "it gives no reason yet")
        )
        summary = f"Volcano has let PodGroup {group.name} into Queue {name}, but cannot place it: {message}"
        return Obstacle(ObstacleCode.QUEUE_WAITING, summary, where, _FOR_THE_GANG)
    if phase not in ("Pending", None):
        return None
    held = f"Volcano keeps PodGroup {group.name} out of Queue {name}"
    state = lookup(queue.document(), "status", "state") if queue else None
    if (queue is None and cluster.has_any(VOLCANO_QUEUE)) or state not in ("Open", None):
        advice = (
            f"Waiting will not help: {'open the queue' if queue else 'create the queue'}, or name another."
        )
        return Obstacle(
            ObstacleCode.QUEUE_BLOCKED,
            f"{held}, which {f'is {state}' if queue else 'does not exist'}",
            where,
            advice,
        )
    # The conditions and the warnings blame the nodes, even for a quota.
    events = (
        each
        for each in events_about(cluster, group)
        if (each.type, each.reason) == ("Normal", "Unschedulable")
    )
    quote = next((f": {clipped(event.text)}" for event in events), "")
    for resource, needed, used, most in _shortfalls(document, queue.document() if queue else {}):
        enough = Quantity(needed + used, most.notation)
        summary = (
            f"{held}{quote}. It needs {resource}={needed}, "
            f"and {used} of the queue's capability of {most} is in use"
        )
        raising = f"raise spec.capability.{resource} of the queue to {enough}"
        if needed > most:
            return Obstacle(
                ObstacleCode.QUEUE_BLOCKED,
                summary,
                where,
                f"Waiting will not help: ask for less, or {raising}.",
            )
        advice = f"Waiting can help: it starts when other jobs of the queue end. To start it now, {raising}."
        return Obstacle(ObstacleCode.QUEUE_WAITING, summary, where, advice)
    advice = "Waiting can help if other jobs hold what it needs. kubectl describe podgroup shows its events."
    return Obstacle(ObstacleCode.QUEUE_WAITING, f"{held}{quote}", where, advice)


def _shortfalls(group: Document, queue: Document) -> Iterator[tuple[str, Quantity, Quantity, Quantity]]:
    capability = lookup(queue, "spec", "capability")
    for resource in capability if isinstance(capability, dict) else ():
        with suppress(ValueError):
            needed = parse_quantity(lookup(group, "spec", "minResources", resource) or 0)
            used = parse_quantity(lookup(queue, "status", "allocated", resource) or 0)
            if needed and needed + used > (most := parse_quantity(capability[resource])):
                yield resource, needed, used, most


def _kai_obstacle(cluster: Cluster, group: Object) -> Obstacle | None:
    document, where = group.document(), reference(group)
    name = str(lookup(document, "spec", "queue") or "")
    held = f"KAI holds PodGroup {group.name} in Queue {name}"
    conditions = maps_in(map_at(document, "status"), "schedulingConditions")
    reasons = [reason for each in conditions for reason in maps_in(each, "reasons") or [each]]
    if not reasons:
        waits = next((each for each in events_about(cluster, group) if each.reason == "NotReady"), None)
        advice = "Waiting helps only if the missing pods of the gang get created."
        if waits is None:
            return None
        return Obstacle(ObstacleCode.QUEUE_WAITING, f"{held}: {clipped(waits.text)}", where, advice)
    reason, summary = (
        reasons[-1].get("reason"),
        f"{held}: {clipped(str(reasons[-1].get('message', '')), 400)}",
    )
    if reason == "QueueDoesNotExist":
        hint = did_you_mean(name, (each.name for each in cluster.all(KAI_QUEUE))) or "."
        advice = f"Waiting will not help: create the queue, or correct the label kai.scheduler/queue{hint}"
        return Obstacle(ObstacleCode.QUEUE_BLOCKED, summary, where, advice)
    setting = {"OverLimit": "limit", "NonPreemptibleOverQuota": "quota"}.get(str(reason))
    if setting is None:
        return Obstacle(ObstacleCode.QUEUE_WAITING, summary, where, _FOR_THE_GANG)
    advice = (
        f"Waiting can help if other workloads use up the {setting}, and not if this one alone asks for more. "
        f"To start it now, raise the {setting} under spec.resources of the queue that the message names."
    )
    return Obstacle(ObstacleCode.QUEUE_WAITING, summary, where, advice)
