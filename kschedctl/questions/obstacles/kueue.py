"""Why Kueue holds a pod or a Job back, in the words of its Workload."""

from __future__ import annotations

import re
from contextlib import suppress

from kschedctl.api.event import LONG_AGO, Event
from kschedctl.api.meta import Object, annotations_of
from kschedctl.api.paths import lookup, map_at, maps_in
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import Quantity, parse_quantity
from kschedctl.api.queues import CLUSTER_QUEUE, KUEUE_WORKLOAD, LOCAL_QUEUE, QUEUE_NAME
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import lineage_of
from kschedctl.phrases import clipped, listed, near_miss
from kschedctl.questions.obstacles.conditions import condition
from kschedctl.questions.obstacles.obstacle import Obstacle, ObstacleCode, reference
from kschedctl.simulation.state import State

_GATE = "kueue.x-k8s.io/admission"
_NAMES_THE_WORKLOAD = ("workload", "prebuilt-workload-name", "pod-group-name")
_UNUSED = re.compile(r"insufficient unused quota for (\S+) in flavor ([^\s,]+), (\S+) more needed")
_HOPELESS_FLAVOR = re.compile(
    r"(?:insufficient quota for \S+ in flavor|untolerated taint .*? in flavor) ([^\s,;]+)|flavor (\S+) "
    r"doesn't match"
)
_ENDS_BY_WAITING = ("Pending the preemption", "allows to fit only", "doesn't allow to fit any")
_MISSING_QUEUE = re.compile(r"(LocalQueue|ClusterQueue) (\S+) (doesn't exist|is inactive)")


def kueue_obstacle(state: State, obj: Object) -> Obstacle | None:
    """Explain a pod that Kueue has gated, or a workload that it keeps suspended."""
    if isinstance(obj, Pod) and all(gate.name != _GATE for gate in obj.spec.scheduling_gates):
        return None
    cluster = state.cluster
    if (workload := _workload_of(cluster, obj)) is not None:
        return workload_obstacle(cluster, workload)
    if not (queue := obj.labels.get(QUEUE_NAME, "")) and not isinstance(obj, Pod):
        return None
    if (event := _latest_event(cluster, obj)) is not None:
        return _from_message(
            cluster, obj.namespace, queue, event.text, f"{obj.namespace}/Workload/{event.subject.name}"
        )
    if queue and cluster.has_any(LOCAL_QUEUE) and cluster.get(LOCAL_QUEUE, queue, obj.namespace) is None:
        return _from_message(
            cluster, obj.namespace, queue, f"LocalQueue {queue} doesn't exist", reference(obj)
        )
    summary = (
        f"Kueue holds it{f' in LocalQueue {queue}' * bool(queue)}, "
        "and the input lacks the Workload that says why"
    )
    command = state.basis.kubectl("describe", "workloads", "-n", obj.namespace)
    return Obstacle(ObstacleCode.QUEUE_WAITING, summary, None, "Read the Workload's conditions.", command)


def workload_obstacle(cluster: Cluster, workload: Object) -> Obstacle | None:
    """Read a Workload's state. Return None once it is admitted or finished."""
    document, where = workload.document(), reference(workload)
    queue = str(lookup(document, "spec", "queueName") or "")
    if "True" in (
        condition(document, "Admitted").get("status"),
        condition(document, "Finished").get("status"),
    ):
        return None
    if lookup(document, "spec", "active") is False:
        why = clipped(str(condition(document, "Evicted").get("message") or "it has spec.active: false"))
        advice = (
            f"Set spec.active of Workload {workload.name} to true to queue it again, once that is mended."
        )
        return Obstacle(ObstacleCode.QUEUE_BLOCKED, f"Kueue has deactivated it: {why}", where, advice)
    reserved = condition(document, "QuotaReserved")
    if reserved.get("status") == "False":
        return _from_message(cluster, workload.namespace, queue, str(reserved.get("message", "")), where)
    for check in maps_in(map_at(document, "status"), "admissionChecks") if reserved else ():
        if check.get("state") != "Ready":
            summary = (
                f"Kueue has reserved its quota, but admission check {check.get('name')} is "
                f"{check.get('state')}: {clipped(str(check.get('message', '')))}"
            )
            if check.get("state") == "Rejected":
                return Obstacle(
                    ObstacleCode.QUEUE_BLOCKED,
                    summary,
                    where,
                    "Waiting will not help: mend what the check reports.",
                )
            return Obstacle(
                ObstacleCode.QUEUE_WAITING,
                summary,
                where,
                "Waiting can help: it starts when the check is Ready.",
            )
    summary = (
        f"Kueue holds it in {_queues(cluster, workload.namespace, queue)}, behind the workloads before it"
    )
    return Obstacle(
        ObstacleCode.QUEUE_WAITING,
        summary,
        where,
        "Waiting can help: it is tried when those have been admitted.",
    )


def _workload_of(cluster: Cluster, obj: Object) -> Object | None:
    marks = {**obj.labels, **annotations_of(obj)}
    for name in filter(None, (marks.get(f"kueue.x-k8s.io/{key}") for key in _NAMES_THE_WORKLOAD)):
        if (named := cluster.get(KUEUE_WORKLOAD, str(name), obj.namespace)) is not None:
            return named
    lineage = lineage_of(cluster, obj)
    owned = (
        each
        for each in cluster.all(KUEUE_WORKLOAD, obj.namespace)
        if any((owner.kind, owner.name) in lineage for owner in each.metadata.owner_references)
    )
    return max(owned, key=lambda each: each.metadata.creation_timestamp or LONG_AGO, default=None)


def _latest_event(cluster: Cluster, obj: Object) -> Event | None:
    """Find the last word on a Workload that the input lacks. Kueue names it after the kind and name."""
    names = {f"{kind.lower()}-{name}" for kind, name in lineage_of(cluster, obj)}
    events = (
        event
        for event in cluster.all(Event, obj.namespace)
        if event.subject.kind == "Workload" and event.subject.name.rpartition("-")[0] in names
        if event.reason not in ("QuotaReserved", "Admitted")
    )
    return max(events, key=lambda event: event.last_seen or LONG_AGO, default=None)


def _cluster_queue(cluster: Cluster, namespace: str, queue: str) -> str:
    local = cluster.get(LOCAL_QUEUE, queue, namespace)
    return str((local and lookup(local.document(), "spec", "clusterQueue")) or "")


def _queues(cluster: Cluster, namespace: str, queue: str) -> str:
    shared = _cluster_queue(cluster, namespace, queue)
    return (f"LocalQueue {queue}" if queue else "its queue") + f" (ClusterQueue {shared})" * bool(shared)


def _from_message(cluster: Cluster, namespace: str, queue: str, message: str, where: str) -> Obstacle:
    summary = f"Kueue holds it in {_queues(cluster, namespace, queue)}: {clipped(message)}"
    shared = cluster.get(CLUSTER_QUEUE, _cluster_queue(cluster, namespace, queue))
    if missing := _MISSING_QUEUE.search(message):
        return Obstacle(
            ObstacleCode.QUEUE_BLOCKED, summary, where, _queue_advice(cluster, namespace, shared, missing)
        )
    if not all(map(_can_end, message.split("; couldn't assign"))):
        advice = (
            "Waiting will not help: no flavor of the queue could take it. Ask for less, use another queue, "
            "or have the ClusterQueue's quota or flavors changed."
        )
        return Obstacle(ObstacleCode.QUEUE_BLOCKED, summary, where, advice)
    advice = "Waiting can help: it starts when other workloads of the queue end."
    if (short := _UNUSED.search(message)) and shared and (enough := _enough_quota(shared, *short.groups())):
        advice += f" To start it now, raise {enough} in ClusterQueue {shared.name}."
    return Obstacle(ObstacleCode.QUEUE_WAITING, summary, where, advice)


def _can_end(message: str) -> bool:
    """Tell whether a pod set lacks, in some flavor, nothing but quota that others hold."""
    hopeless = {"".join(names) for names in _HOPELESS_FLAVOR.findall(message)}
    if any(flavor not in hopeless for _, flavor, _ in _UNUSED.findall(message)):
        return True
    return any(words in message for words in _ENDS_BY_WAITING) or not (
        hopeless or "unavailable in" in message
    )


def _enough_quota(shared: Object, resource: str, flavor: str, more: str) -> str | None:
    flavors = (
        each
        for group in maps_in(map_at(shared.document(), "spec"), "resourceGroups")
        for each in maps_in(group, "flavors")
    )
    for quota in (each for one in flavors if one.get("name") == flavor for each in maps_in(one, "resources")):
        if quota.get("name") == resource:
            with suppress(ValueError):
                now = parse_quantity(quota.get("nominalQuota"))
                enough = Quantity(now + parse_quantity(more), now.notation)
                return f"the nominalQuota of {resource} in flavor {flavor} from {now} to {enough}"
    return None


def _queue_advice(cluster: Cluster, namespace: str, shared: Object | None, missing: re.Match[str]) -> str:
    kind, name, state = missing.groups()
    if state == "is inactive":
        why = shared and condition(shared.document(), "Active").get("message")
        return (
            f"Waiting will not help until {kind} {name} is active "
            f"again{f': {clipped(str(why))}' if why else '.'}"
        )
    if kind == "ClusterQueue":
        return f"Waiting will not help: create ClusterQueue {name}, or correct the LocalQueue."
    known = sorted(each.name for each in cluster.all(LOCAL_QUEUE, namespace))
    choice = near_miss(name, known) or listed(known, last="or")
    remedy = (
        f"set the label {QUEUE_NAME} to {choice}" if choice else f"create LocalQueue {name} in {namespace}"
    )
    return f"Waiting will not help: {remedy}."
