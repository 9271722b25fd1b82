"""Making a fix in a trial, letting all settle, and counting the workload's pods that have a node."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeGuard

from kschedctl.admission.field_errors import RejectedError
from kschedctl.api.changes import Change, Delete, Patch, edited
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.controllers.base import Controller
from kschedctl.controllers.registry import controller_for
from kschedctl.errors import InputError
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.owner_changes import of_claim_templates, owner_changes
from kschedctl.simulation.moves import Move
from kschedctl.simulation.simulation import Simulation


class Proof(NamedTuple):
    placed: int
    wanted: int
    moves: Sequence[Move] = ()
    # Where one of the pods is.
    node: str | None = None
    # Whether old pods are left that the rollout cannot replace.
    stalls: bool = False

    @property
    def is_complete(self) -> bool:
        return self.placed >= self.wanted and not self.stalls


def prove(simulation: Simulation, goal: Goal, changes: Sequence[Change]) -> Proof | None:
    """Count the pods that get a node once the changes are made. Return None if they would be refused."""
    with simulation.trial():
        return carry_out(simulation, goal, changes)


def carry_out(simulation: Simulation, goal: Goal, changes: Sequence[Change]) -> Proof | None:
    """Do as `prove` does, and leave the changes in place. Call it in a trial."""
    cluster, queue = simulation.cluster, simulation.queue
    # They leave at once, but the pods that wait take the room before any replacement can.
    leaving = [pod for pod in evicted_by(changes) if pod.controller is not None]
    for pod in leaving:
        cluster.delete(pod)
    rest = [each for each in changes if not (isinstance(each, Delete) and each.target in leaving)]
    try:
        controller = _start(simulation, goal, rest)
    except (LookupError, RejectedError, InputError):
        return None
    simulation.settle()
    for pod in leaving:
        queue.evict(pod, "evicted")
    simulation.settle()
    if controller is not None:
        pods, wanted = controller.pods(controller.new), controller.wanted
    else:
        pods = list(filter(None, (cluster.get(Pod, pod.name, pod.namespace) for pod in goal.pending)))
        wanted = goal.wanted
    nodes = [
        pod.spec.node_name for pod in pods if pod.spec.node_name and pod.key not in queue.starting.waiting
    ]
    placed = len(nodes) + (0 if controller else goal.wanted - len(goal.pending))
    return Proof(
        placed,
        wanted,
        queue.moves(),
        nodes[-1] if nodes else None,
        bool(controller and controller.is_stuck),
    )


def evicted_by(changes: Iterable[Change]) -> list[Pod]:
    return [each.target for each in changes if isinstance(each, Delete) and isinstance(each.target, Pod)]


def _start(simulation: Simulation, goal: Goal, changes: Sequence[Change]) -> Controller | None:
    """Make the changes, and queue the workload's pods: through its controller, if that takes part."""
    cluster, queue, workload = simulation.cluster, simulation.queue, goal.workload
    try:
        owned = owner_changes(cluster, goal, changes) if goal.is_controlled else None
    except LookupError:
        owned = None
    if workload is None or owned is None:
        edits = [edit for each in changes if patches_pod(each) for edit in each.edits]
        simulation.apply(each for each in changes if not patches_pod(each))
        for pod in goal.pending:
            cluster.put(waiting := pod.unbound() if pod.spec.node_name else pod)
            simulation.apply([Patch(waiting, tuple(edits))] if edits else [])
            queue.add(cluster.get(Pod, pod.name, pod.namespace) or waiting)
        return None
    if goal.is_manifest:  # start again from before the dry run
        for pod in cluster.all(Pod, workload.namespace) if goal.imagined else ():
            if (
                pod.key in goal.imagined
                and pod not in goal.stored_pending
                and (goal.owns(cluster, pod) or _is_copy(pod, workload))
            ):
                queue.remove(pod)
    for change in owned:
        if isinstance(change, Patch) and change.target is goal.workload:
            # Claim templates cannot be changed, so the workload is first created again with them.
            if recreated := of_claim_templates(change.edits):
                cluster.put(edited(workload, recreated))
            workload = edited(workload, change.edits)
        elif isinstance(change, Delete) and isinstance(change.target, Pod) and change.target in goal.pending:
            queue.remove(change.target)
        else:
            simulation.apply([change])
    controller = controller_for(
        goal.borrower or workload, simulation, goal.replicas, lender=goal.borrower and workload
    )
    controller.start()
    return controller


def patches_pod(change: Change) -> TypeGuard[Patch]:
    return isinstance(change, Patch) and isinstance(change.target, Pod)


def _is_copy(pod: Pod, manifest: Object) -> bool:
    return isinstance(manifest, Pod) and pod.controller is None and pod.name.startswith(manifest.name)
