"""The controllers that turn workloads into pods, and step through their updates."""

from __future__ import annotations

from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.simulation.controllers.base import Context, Controller
from kschedctl.simulation.controllers.daemon_set import DaemonSetController
from kschedctl.simulation.controllers.replicas import (
    DeploymentController,
    JobController,
    ReplicaSetController,
)
from kschedctl.simulation.controllers.single_pod import SinglePod
from kschedctl.simulation.controllers.stateful_set import StatefulSetController
from kschedctl.workloads.blueprint import Blueprint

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
    if not isinstance(obj, Pod) and blueprint.spec.template is None:
        raise blueprint.fault("it has no pod template")
    return _BY_KIND[blueprint.kind](blueprint, context)
