"""Pods that do not run, though the scheduler is not at fault, and the fixes for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kschedctl.api.controllers import Deployment
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.owners import top_owner
from kschedctl.fixes.candidates import Candidate
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.ownership import manager_of
from kschedctl.fixes.refusals import refusal_remedies
from kschedctl.fixes.report import FixReport, fix_report
from kschedctl.fixes.rollouts import old_pods, recreate_remedy, rollout_remedies
from kschedctl.fixes.search import FixFinder
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import quoted
from kschedctl.questions.events import age, events_about
from kschedctl.questions.explain.records import WaitingReason
from kschedctl.questions.obstacles.attachment import attachment_obstacle
from kschedctl.questions.obstacles.containers import running_init_container, waiting_container
from kschedctl.questions.obstacles.obstacle import ObstacleCode
from kschedctl.questions.obstacles.sandbox import sandbox_obstacle
from kschedctl.questions.obstacles.workloads import never_created
from kschedctl.questions.subjects import Scope
from kschedctl.simulation.simulation import Simulation


def waiting_on_node(simulation: Simulation, pod: Pod) -> WaitingReason:
    """Say what a pod that has a node is waiting for."""
    cluster, bound = simulation.cluster, f"bound to {pod.spec.node_name}"
    if (container := waiting_container(pod)) is not None:
        return WaitingReason(pod.key, container[0], f"{bound}; {container[1]}")
    # Once a container runs, earlier warnings about mounts and the sandbox are history.
    if name := running_init_container(pod):
        return WaitingReason(
            pod.key, "Initializing", f"{bound}; init container {quoted(name)} is still running"
        )
    obstacle = attachment_obstacle(simulation, pod) or sandbox_obstacle(simulation, pod)
    warnings = (
        e for e in events_about(cluster, pod) if e.type == "Warning" and e.reason != "FailedScheduling"
    )
    if (event := next(warnings, None)) is not None:
        reason = event.reason
        message = f"{bound}; {reason}{age(event, simulation.basis.now)}: {event.text}"
    elif obstacle is not None:
        reason, message = "FailedAttachVolume", f"{bound}; {obstacle.summary}"
    elif cluster.node_row(pod.spec.node_name) is None and Node not in simulation.absent_kinds:
        reason, message = "NodeMissing", f"{bound}, which is not in the cluster"
    else:
        reason, message = "Starting", f"{bound}; it is starting, and the kubelet has reported no fault"
    is_own_rollout = obstacle is not None and obstacle.code is ObstacleCode.MULTI_ATTACH
    return WaitingReason(
        pod.key, reason, message, obstacle, _disk_fixes(simulation, pod) if is_own_rollout else []
    )


def without_pods(simulation: Simulation, scope: Scope) -> Iterator[WaitingReason]:
    for name, workload, reason, message, obstacle in never_created(simulation, scope):
        fixes = []
        if (
            workload is not None
            and obstacle.has_remedy
            and (goal := Goal.of_workload(simulation, workload)).is_controlled
        ):
            fixes = _proven(simulation, goal, refusal_remedies(simulation, goal, message))
        yield WaitingReason(
            name, reason, message, obstacle, fixes, scope.workloads is not None or not obstacle.is_by_design
        )


def _disk_fixes(simulation: Simulation, pod: Pod) -> list[FixReport]:
    """Fix an update whose one new pod waits for the disk of its one old pod."""
    owner = top_owner(simulation.cluster, pod)
    if owner is None or not isinstance(workload := owner.obj, Deployment):
        return []
    goal = replace(Goal.of_workload(simulation, workload), pod=pod)
    if goal.wanted != 1 or not old_pods(simulation, goal):
        return []
    remedies = [each for each in rollout_remedies(simulation, goal) if each.kind is Kind.UPDATE_STRATEGY]
    # Applying on the server cannot take away the defaults of rollingUpdate, which Recreate forbids.
    manager = manager_of(workload)
    if not (manager and manager.field_manager):
        remedies.append(recreate_remedy(workload))
    return _proven(simulation, goal, remedies)


def _proven(simulation: Simulation, goal: Goal, remedies: Iterable[Remedy]) -> list[FixReport]:
    """Report those of the remedies that work, each by itself."""
    if simulation.coverage.denied is not None:
        return []
    fixes = FixFinder(simulation, goal, simulation.default_profile()).find(
        Candidate((each,)) for each in remedies
    )
    return list(filter(None, (fix_report(simulation, goal, fix) for fix in fixes)))
