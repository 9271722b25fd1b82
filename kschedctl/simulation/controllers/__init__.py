"""The controllers that turn workloads into pods, and step through their updates."""

from __future__ import annotations

from kschedctl.api.meta import Object
from kschedctl.simulation.controllers.base import Context, Controller
from kschedctl.simulation.controllers.daemon_set import DaemonSetController
from kschedctl.simulation.controllers.jobs import JobController
from kschedctl.simulation.controllers.replicas import DeploymentController, ReplicaSetController
from kschedctl.simulation.controllers.single_pod import SinglePod
from kschedctl.simulation.controllers.stateful_set import StatefulSetController
from kschedctl.workloads.blueprint import Blueprint
from kschedctl.workloads.workload_faults import workload_faults

__all__ = ["Context", "Controller", "controller_for", "is_workload"]

_BY_KIND: dict[str, type[Controller]] = {
    "Pod": SinglePod,
    "Deployment": DeploymentController,
    "Rollout": DeploymentController,
    "ReplicaSet": ReplicaSetController,
    "ReplicationController": ReplicaSetController,
    "StatefulSet": StatefulSetController,
    "DaemonSet": DaemonSetController,
    "Job": JobController,
    "CronJob": JobController,
}


def is_workload(obj: Object) -> bool:
    return type(obj).__name__ in _BY_KIND


def controller_for(obj: Object, context: Context) -> Controller:
    blueprint = Blueprint(obj)
    if fault := next(workload_faults(blueprint), None):
        raise blueprint.fault(fault)
    return _BY_KIND[blueprint.kind](blueprint, context)
