"""From the changes that get one pod a node to the same changes in the objects that people edit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kschedctl.api.changes import Change, Create, Delete, Edit, Patch, merged
from kschedctl.api.controllers import WORKLOAD_KINDS, CronJob, Job, StatefulSet, template_path
from kschedctl.api.paths import Path, value_at
from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.templates import rebased

_CLAIM_TEMPLATES: Path = ("spec", "volumeClaimTemplates")


def owner_changes(cluster: Cluster, goal: Goal, changes: Iterable[Change]) -> list[Change]:
    """Carry each change over to its owner. Raises LookupError for a field that no template has."""
    found: list[Change] = []
    for change in changes:
        if isinstance(change, Patch) and isinstance(change.target, Pod):
            found += _for_pod(goal, change.target, change.edits)
        elif isinstance(change, Patch) and isinstance(change.target, PersistentVolumeClaim):
            found += _for_claim(cluster, goal, change.target, change.edits)
        elif not (isinstance(change, Create) and isinstance(change.obj, Pod)):  # a controller makes that
            found.append(change)
    return merged(found)


def of_claim_templates(edits: Iterable[Edit]) -> list[Edit]:
    """Pick the edits of a StatefulSet's claim templates, which only creating it again can make."""
    return [edit for edit in edits if edit.path[:2] == _CLAIM_TEMPLATES]


def _for_pod(goal: Goal, pod: Pod, edits: tuple[Edit, ...]) -> Iterator[Change]:
    workload = goal.workload
    if workload is None and pod.controller is not None:
        raise LookupError("template")
    if workload is None or isinstance(workload, Pod):
        yield Patch(workload or pod, edits)
        return
    prefix, kind = template_path(workload), WORKLOAD_KINDS[type(workload).__name__]
    yield Patch(workload, tuple(rebased(edits, pod, value_at(workload.document(), prefix), prefix)))
    if not (kind.replaces_pending_pods or isinstance(workload, Job | CronJob)):
        yield from map(Delete, goal.stored_pending)


def _for_claim(
    cluster: Cluster, goal: Goal, claim: PersistentVolumeClaim, edits: tuple[Edit, ...]
) -> Iterator[Change]:
    """Change a StatefulSet's claim in its template. A deleted claim is made anew with its pod."""
    workload, pod = goal.workload, goal.pod
    templates = WorkloadManifest(workload).at(_CLAIM_TEMPLATES) if isinstance(workload, StatefulSet) else None
    names = [(each.get("metadata") or {}).get("name") for each in templates or ()]
    index = next((i for i, name in enumerate(names) if pod and claim.name == f"{name}-{pod.name}"), None)
    settings = [edit for edit in edits if edit.action == "set" and edit.path[0] == "spec"]
    if workload is None or pod is None or index is None:
        yield Patch(claim, edits)
    elif settings:
        yield Patch(
            workload, tuple(Edit("set", (*_CLAIM_TEMPLATES, index, *e.path), e.value) for e in settings)
        )
        for other in cluster.all(PersistentVolumeClaim, claim.namespace):
            if other.name.rpartition("-")[0] == claim.name.rpartition("-")[0] and not other.spec.volume_name:
                yield Delete(other)
        yield from map(Delete, goal.stored_pending)
    elif claim.spec.volume_name:
        yield from (Delete(claim), Delete(pod))
    else:
        yield Patch(claim, edits)
