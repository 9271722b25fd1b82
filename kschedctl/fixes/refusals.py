"""The remedies for pods that the API server refuses, read from its message."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import cast

from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.pod_security.levels import ENFORCE
from kschedctl.admission.quota import OVER_QUOTA, in_scope, pod_usage
from kschedctl.admission.totals import summed
from kschedctl.api.changes import Edit, Patch
from kschedctl.api.controllers import template_path
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.pod import Pod
from kschedctl.api.policy import ResourceQuota
from kschedctl.api.quantity import Quantity
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.registry import controller_for
from kschedctl.fixes.goal import Goal
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import listed
from kschedctl.simulation.simulation import Simulation

POD_SECURITY = re.compile(r'violates PodSecurity "(\w+):[^"]*": (.*)', re.DOTALL)
_RESTRICTED: dict[str, object] = {
    "allowPrivilegeEscalation": False,
    "capabilities.drop": ["ALL"],
    "runAsNonRoot": True,
    "seccompProfile.type": "RuntimeDefault",
}
_LOOSER_LEVELS = {"restricted": ("baseline", "privileged"), "baseline": ("privileged",)}


def refusal_remedies(simulation: Simulation, goal: Goal, message: str) -> Iterator[Remedy]:
    cluster, workload = simulation.cluster, goal.workload
    if workload is None:
        return
    if (found := OVER_QUOTA.search(message)) and (
        quota := cluster.get(ResourceQuota, found[1], workload.namespace)
    ):
        yield from _raising_quota(simulation, workload, quota)
    elif found := POD_SECURITY.search(message):
        if found[1] == "restricted":
            yield from _hardening(workload, found[2])
        if (namespace := cluster.get(Namespace, workload.namespace)) is None:
            return
        for level in _LOOSER_LEVELS.get(found[1], ()):
            patch = Patch(namespace, (Edit("set", ("metadata", "labels", ENFORCE), level),))
            summary = f"label namespace {namespace.name} with {ENFORCE}={level}"
            risk = f"every pod of the namespace is then held only to the level {level}"
            yield Remedy(
                Kind.POD_SECURITY_LEVEL, "", summary, (patch,), risk, 0.5 + (level == "privileged") / 4
            )


def _hardening(workload: Object, violations: str) -> Iterator[Remedy]:
    """Yield the remedy that writes what the level `restricted` finds missing into every container."""
    path, manifest = (*template_path(workload), "spec"), WorkloadManifest(workload)
    missing = {
        field: value for field, value in _RESTRICTED.items() if f"securityContext.{field}" in violations
    }
    edits = tuple(
        Edit("set", (*path, group, index, "securityContext", *field.split(".")), value)
        for group in ("initContainers", "containers")
        for index in range(len(manifest.at((*path, group)) or ()))
        for field, value in missing.items()
    )
    if edits:
        settings = listed((f"{field}: {json.dumps(value)}" for field, value in missing.items()), len(missing))
        summary = f"give each container's securityContext {settings}"
        risk = "a program that needs root, or one of the usual capabilities, then fails"
        yield Remedy(Kind.POD_SECURITY_LEVEL, "securityContext", summary, (Patch(workload, edits),), risk)


def _raising_quota(simulation: Simulation, workload: Object, quota: ResourceQuota) -> Iterator[Remedy]:
    with simulation.trial():
        controller = controller_for(workload, simulation)
        try:
            needs = pod_usage(controller.admitted(controller.next_pod()))
        except RejectedError:
            return
    used = dict.fromkeys(quota.spec.hard, Quantity(0))
    for pod in simulation.cluster.all(Pod, quota.namespace):
        used = dict(summed(used, pod_usage(pod))) if in_scope(quota, pod) else used

    def room_for(pods: int) -> Remedy:
        enough = {
            name: Quantity(total, hard.notation)
            for name, hard in quota.spec.hard.items()
            if name in needs and (total := used[name] + pods * needs[name]) > hard
        }
        patch = Patch(quota, tuple(Edit("set", ("spec", "hard", name), str(n)) for name, n in enough.items()))
        raises = listed(f"{name} from {quota.spec.hard[name]} to {n}" for name, n in enough.items())
        risk = "that is just enough: a later update needs room for its surge pods too"
        return Remedy(
            Kind.RAISE_QUOTA, quota.name, f"raise {raises} in ResourceQuota {quota.name}", (patch,), risk
        )

    steps = [partial(room_for, pods) for pods in range(1, 2 * controller.wanted + 1)]
    for index, step in enumerate(steps):
        if cast(Patch, (first := step()).changes[0]).edits:
            yield replace(first, further=lambda _, index=index: steps[index + 1 :])  # type: ignore[misc]
            return
