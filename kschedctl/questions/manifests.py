"""The pods to ask about in the manifests of `-f`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from kschedctl.api.pod import Pod
from kschedctl.errors import InputError
from kschedctl.questions.subjects import Subject
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.workloads.admission import RejectedError, admit


def subjects_of(simulation: Simulation, manifests: Inventory) -> list[Subject]:
    """The other objects take effect in the cluster."""
    pods = [obj for obj in manifests.objects if isinstance(obj, Pod)]
    if not pods:
        raise InputError(f"{manifests.description}: no pod in it")
    for obj in manifests.objects:
        if not isinstance(obj, Pod):
            simulation.cluster.put(obj)
    subjects = []
    for pod in pods:
        try:
            subjects.append(Subject(admit(pod, simulation.cluster, simulation.behaviours), pod))
        except RejectedError as refusal:
            subjects.append(Subject(pod, pod, str(refusal)))
    return subjects


def sole_file(manifests: Inventory, paths: Sequence[str]) -> str | None:
    """The file, if kubectl could patch the manifest in it without touching another."""
    alone = len(paths) == 1 and len(manifests.objects) == 1 and not manifests.skipped_kinds
    return paths[0] if alone and Path(paths[0]).is_file() else None
