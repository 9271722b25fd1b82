"""A workload whose pods were never created."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from kschedctl.api.controllers import CronJob, DaemonSet, Deployment, Job, ReplicaSet, StatefulSet, Workload
from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.paths import lookup
from kschedctl.api.pod import Pod
from kschedctl.api.queues import KUEUE_WORKLOAD, VOLCANO_GROUP
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import owners_of
from kschedctl.phrases import listed, roughly
from kschedctl.questions.events import age, events_about, waited
from kschedctl.questions.obstacles.agents import why_not_on
from kschedctl.questions.obstacles.components import components, outage
from kschedctl.questions.obstacles.gangs import volcano_obstacle
from kschedctl.questions.obstacles.kueue import kueue_obstacle, workload_obstacle
from kschedctl.questions.obstacles.obstacle import PATIENCE, Obstacle, ObstacleCode, reference
from kschedctl.questions.obstacles.refusals import refusal_obstacle
from kschedctl.questions.subjects import Scope
from kschedctl.simulation.state import State

_KINDS = (Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob)
_RESUME = "Whoever suspended it resumes it, when that is wanted, by clearing spec.suspend."


class Podless(NamedTuple):
    # As `namespace/Kind/name`.
    name: str
    # The object to change, if the input has it.
    workload: Object | None
    reason: str
    message: str
    obstacle: Obstacle


def never_created(state: State, scope: Scope) -> list[Podless]:
    cluster, found = state.cluster, dict[str, Podless]()
    with_pods = cache(partial(_workloads_with_pods, cluster))
    for kind in _KINDS:
        for workload in sorted(cluster.all(kind, scope.namespace), key=lambda each: each.key):
            entry = _podless(state, scope, workload, with_pods)
            if entry is not None and scope.covers(cluster, workload):
                found.setdefault(entry.name, entry)
    for entry in _only_in_queues(state, scope):
        found.setdefault(entry.name, entry)
    return list(found.values())


def _workloads_with_pods(cluster: Cluster, namespace: str) -> set[tuple[str, str]]:
    active = (pod for pod in cluster.pods.shapes_in(namespace) if not pod.finished and not pod.terminating)
    return {(owner.kind, owner.name) for pod in active for owner in owners_of(cluster, pod)}


def _podless(
    state: State, scope: Scope, workload: Workload, with_pods: Callable[[str], set[tuple[str, str]]]
) -> Podless | None:
    if isinstance(workload, StatefulSet) and (lingering := _lingering(state, workload)):
        return _entry(reference(workload), workload, lingering)
    wanted = workload.spec.replicas
    if wanted is not None and workload.status.replicas >= wanted:
        return None
    cluster, refusal = state.cluster, _refusal(state, workload)
    is_judged_by_pods = not refusal and not isinstance(workload, CronJob)
    if is_judged_by_pods and (type(workload).__name__, workload.name) in with_pods(workload.namespace):
        return None
    obstacle = refusal_obstacle(refusal[1], workload.namespace) if refusal else _held(state, scope, workload)
    if obstacle is None:
        return None
    owners = owners_of(cluster, workload)
    name = f"{workload.namespace}/{owners[-1]}" if owners else reference(workload)
    editable = next((owner.obj for owner in reversed(owners) if isinstance(owner.obj, Workload)), workload)
    if refusal:
        return Podless(name, editable, "FailedCreate", f"FailedCreate{refusal[0]}: {refusal[1]}", obstacle)
    return _entry(name, editable, obstacle)


def _lingering(state: State, workload: StatefulSet) -> Obstacle | None:
    """Find a replica that was due to be gone long ago. Its successor needs its name."""
    cluster, now = state.cluster, state.basis.now
    for ordinal in range(min(workload.spec.replicas or 0, len(cluster.pods))):
        pod = cluster.get(Pod, f"{workload.name}-{ordinal}", workload.namespace)
        due = pod and pod.metadata.deletion_timestamp
        if pod is None or not due or now is None or now - due < PATIENCE:
            continue
        node = cluster.get(Node, pod.spec.node_name)
        summary = f"{pod.key} has been terminating on {pod.spec.node_name} for {roughly(now - due)}"
        if node is None or not node.is_lost:
            advice = "See which finalizer or volume holds it."
            command = ["describe", "pod", pod.name, "-n", pod.namespace]
        else:
            summary += ", which is unreachable"
            advice = (
                "Only once the machine is surely off, mark it out-of-service: that frees its pods and disks."
            )
            command = ["taint", "node", node.name, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"]
        summary += ". A StatefulSet makes no new pod until the old one is gone"
        return Obstacle(
            ObstacleCode.REPLICA_TERMINATING, summary, reference(pod), advice, state.basis.kubectl(*command)
        )
    return None


def _entry(name: str, workload: Object | None, obstacle: Obstacle) -> Podless:
    return Podless(name, workload, obstacle.code.title().replace("-", ""), obstacle.summary, obstacle)


def _refusal(state: State, workload: Workload) -> tuple[str, str] | None:
    """Return when and why the API server last refused one of the workload's pods."""
    attempts = (
        e for e in events_about(state.cluster, workload) if e.reason in ("FailedCreate", "SuccessfulCreate")
    )
    if (last := next(attempts, None)) is not None and last.reason == "FailedCreate":
        return age(last, state.basis.now), last.text
    # The condition outlasts the event.
    failures = (c for c in workload.status.conditions if (c.reason, c.status) == ("FailedCreate", "True"))
    return next((("", failure.message) for failure in failures), None)


def _held(state: State, scope: Scope, workload: Workload) -> Obstacle | None:
    """Find out why a workload has no pods, though none was refused."""
    document, where, is_named = workload.document(), reference(workload), scope.names(workload)
    status = document.get("status") or {}
    if isinstance(workload, CronJob):
        is_stopped = is_named and lookup(document, "spec", "suspend")
        return (
            Obstacle(ObstacleCode.SUSPENDED, "it is suspended, so it starts no Job", where, _RESUME)
            if is_stopped
            else None
        )
    has_ended = any(
        each.type in ("Complete", "Failed") and each.status == "True" for each in workload.status.conditions
    )
    counts = ("replicas", "active", "currentNumberScheduled")
    if has_ended or workload.terminating or any(lookup(status, count) for count in counts):
        return None
    if lookup(document, "spec", "suspend"):
        return kueue_obstacle(state, workload) or Obstacle(
            ObstacleCode.SUSPENDED, "it is suspended", where, _RESUME
        )
    if lookup(document, "spec", "paused"):
        resume = state.basis.kubectl(
            "rollout", "resume", f"deployment/{workload.name}", "-n", workload.namespace
        )
        summary, advice = "it is paused, so it creates no pods", "Resume it when that is wanted."
        return Obstacle(ObstacleCode.PAUSED, summary, where, advice, resume)
    if (
        isinstance(workload, DaemonSet)
        and "desiredNumberScheduled" in status
        and not status["desiredNumberScheduled"]
    ):
        return (
            _no_eligible_node(state.cluster, workload)
            if is_named and lookup(status, "observedGeneration") != 0
            else None
        )
    has_acted = any(lookup(status, field) for field in ("observedGeneration", "startTime", "conditions"))
    if has_acted or waited(workload, state.basis.now) < PATIENCE:
        return None
    summary = f"no controller has acted on it for {roughly(waited(workload, state.basis.now))}"
    managers = components(state.cluster, "kube-controller-manager")
    advice = "Get kube-controller-manager running again: its log says why it stops."
    if down := outage(state, managers, ObstacleCode.CONTROLLER_DOWN, f"{summary}, because", advice):
        return down
    check = state.basis.kubectl("get", "lease", "kube-controller-manager", "-n", "kube-system")
    advice = "Check that kube-controller-manager renews its lease."
    return Obstacle(ObstacleCode.CONTROLLER_SILENT, summary, where, advice, check)


def _no_eligible_node(cluster: Cluster, daemon_set: DaemonSet) -> Obstacle:
    reasons = dict.fromkeys(why_not_on(cluster, daemon_set, node) for node in cluster.nodes.rows[:50])
    summary = f"no node is eligible for it: it {listed(filter(None, reasons), 2, 'or') or 'selects none'}"
    advice = "Label the nodes that should run it, or correct its selector and tolerations."
    return Obstacle(ObstacleCode.NO_ELIGIBLE_NODE, summary, reference(daemon_set), advice)


def _only_in_queues(state: State, scope: Scope) -> Iterator[Podless]:
    """Yield the work of kinds that we do not read, such as Volcano's Job, that waits in a queue."""
    cluster = state.cluster
    for kind, obstacle_of in ((KUEUE_WORKLOAD, workload_obstacle), (VOLCANO_GROUP, volcano_obstacle)):
        for obj in sorted(cluster.all(kind, scope.namespace), key=lambda each: each.key):
            owner = obj.controller
            if owner is None or owner.kind == "Pod" or not scope.covers(cluster, obj):
                continue
            members = Scope(obj.namespace, None, frozenset([(owner.kind, owner.name)]))
            if (obstacle := obstacle_of(cluster, obj)) and not members.pods(cluster, pending_only=False):
                yield _entry(f"{obj.namespace}/{owner.kind}/{owner.name}", None, obstacle)
