"""Stored workloads that nobody asked about, but that go on once a change gives them the chance."""

from __future__ import annotations

from contextlib import suppress

from kschedctl.api.controllers import WORKLOAD_KINDS, Workload
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.cluster.owners import owners_of
from kschedctl.controllers.base import Controller
from kschedctl.controllers.registry import controller_for
from kschedctl.controllers.scaling import controls, identity_of
from kschedctl.errors import InputError
from kschedctl.simulation.simulation import Simulation


def workload_of(simulation: Simulation, pod: Pod) -> Object | None:
    """Return the stored workload that replaces the pod when its template changes, if there is one."""
    owners = (owner.obj for owner in owners_of(simulation.cluster, pod) if owner.kind in WORKLOAD_KINDS)
    return next((obj for obj in owners if obj and WORKLOAD_KINDS[type(obj).__name__].revision_label), None)


def is_under_way(workload: Object) -> bool:
    """Tell whether the workload's status shows an update or a change of scale that has not ended."""
    if not isinstance(workload, Workload) or workload.spec.replicas is None:
        return False
    status = workload.status
    is_reported = status.observed_generation is not None or status.updated_replicas is not None
    has_two = status.current_revision != status.update_revision
    return has_two or (
        is_reported and not workload.spec.replicas == status.replicas == (status.updated_replicas or 0)
    )


def controller_of(simulation: Simulation, workload: Object) -> Controller | None:
    """Return the workload's controller, if it is in the loop."""
    identity = identity_of(workload)
    return next((each for each in simulation.controllers if controls(each, identity)), None)


def wake(simulation: Simulation, workload: Object) -> Controller | None:
    """Start the workload's controller, unless it is in the loop already or the input lacks its template."""
    if (controller := controller_of(simulation, workload)) is None:
        with suppress(InputError):
            (controller := controller_for(workload, simulation)).start()
    return controller
