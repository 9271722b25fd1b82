"""The remedies for an update that is stuck: let it stop an old pod first, or roll it back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kschedctl.api.changes import Edit, Patch, apply_edits
from kschedctl.api.controllers import TEMPLATE_HASH, DaemonSet, Deployment, ReplicaSet
from kschedctl.api.meta import Object, annotations_of
from kschedctl.api.paths import Path, has_value
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.base import age_order
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.revision_sets import REVISION
from kschedctl.fixes.goal import Goal
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.simulation.simulation import Simulation

_HASH = ("metadata", "labels", TEMPLATE_HASH)


def old_pods(simulation: Simulation, goal: Goal) -> list[Pod]:
    """List the running pods that an update of the workload has yet to replace."""
    if goal.workload is None or not goal.is_controlled or isinstance(goal.workload, Pod):
        return []
    label = WorkloadManifest(goal.workload).revision_label
    if goal.pod is None or label not in goal.pod.labels:
        return []
    revision, cluster = goal.pod.labels[label], simulation.cluster
    others = cluster.pods.select(
        lambda pod: pod.labels.get(label, revision) != revision and pod.is_ready and goal.owns(cluster, pod),
        goal.pod.namespace,
    )
    return sorted(others, key=age_order)


def rollout_remedies(simulation: Simulation, goal: Goal) -> Iterator[Remedy]:
    workload = goal.workload
    if not isinstance(workload, Deployment | DaemonSet) or not (old := old_pods(simulation, goal)):
        return
    path = ("spec", "strategy" if isinstance(workload, Deployment) else "updateStrategy")
    if WorkloadManifest(workload).at((*path, "type")) in (None, "RollingUpdate"):
        limits = {"maxSurge": 0, "maxUnavailable": 1}
        patch = Patch(
            workload, tuple(Edit("set", (*path, "rollingUpdate", key), n) for key, n in limits.items())
        )
        summary = "let the rollout stop an old pod first: set maxSurge to 0 and maxUnavailable to 1"
        risk = (
            "it is down while its pod is replaced"
            if goal.wanted == 1
            else "it runs one pod short during every update"
        )
        yield Remedy(Kind.UPDATE_STRATEGY, "maxUnavailable", summary, (patch,), risk)
    if isinstance(workload, Deployment) and not goal.is_manifest:
        yield from _rollback(simulation.cluster, workload, old[-1])


def recreate_remedy(workload: Object) -> Remedy:
    patch = Patch(workload, (Edit("set", ("spec", "strategy"), {"type": "Recreate"}),))
    summary = "set the strategy to Recreate, so that the old pod lets go of the disk first"
    return Remedy(Kind.UPDATE_STRATEGY, "Recreate", summary, (patch,), "it is down during every update", 0.1)


def _rollback(cluster: Cluster, deployment: Object, serving: Pod) -> Iterator[Remedy]:
    earlier = serving.controller and cluster.get(ReplicaSet, serving.controller.name, serving.namespace)
    if not earlier or not (template := WorkloadManifest(earlier).template):
        return
    apply_edits(template, [Edit("remove", _HASH)] if has_value(template, _HASH) else [])
    edits = _differences(WorkloadManifest(deployment).template, template, ("spec", "template"))
    revision = str(annotations_of(earlier).get(REVISION, ""))
    summary = f"roll back to {f'revision {revision}' if revision else earlier.name}, whose pods still run"
    yield Remedy(
        Kind.ROLL_BACK, revision, summary, (Patch(deployment, tuple(edits)),), "it gives up the update"
    )


def _differences(now: Any, wanted: Any, path: Path) -> Iterator[Edit]:
    """Yield the smallest edits, so that what a snapshot leaves out of both templates is not touched."""
    if isinstance(now, dict) and isinstance(wanted, dict):
        for key in {**now, **wanted}:
            yield from _differences(now.get(key), wanted.get(key), (*path, key))
    elif isinstance(now, list) and isinstance(wanted, list) and len(now) == len(wanted):
        for index, pair in enumerate(zip(now, wanted, strict=True)):
            yield from _differences(*pair, (*path, index))
    elif now != wanted:
        yield Edit("remove", path) if wanted is None else Edit("set", path, wanted)
