"""The kubectl commands that make a fix's changes."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from kschedctl.api.changes import Change, Delete, Edit, Patch, apply_edits
from kschedctl.api.controllers import WORKLOAD_KINDS, CronJob, Job
from kschedctl.api.devices import ResourceClaim, ResourceClaimTemplate
from kschedctl.api.meta import Document, Namespace, Object
from kschedctl.api.node import CORDON_TAINT, Node
from kschedctl.api.paths import Path, has_value
from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.autoscalers.records import SettingRemedy
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import top_owner
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.owner_changes import of_claim_templates
from kschedctl.fixes.ownership import Manager
from kschedctl.fixes.search import Fix
from kschedctl.fixes.templates import without_merged_keys
from kschedctl.framework.remedy import Kind
from kschedctl.simulation.state import State

_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_CLAIMS = (PersistentVolumeClaim, ResourceClaim, ResourceClaimTemplate)


def lacking_template(cluster: Cluster, goal: Goal) -> str:
    """Say, as a shell comment, why a change to a pod cannot be made in its owner."""
    assert goal.pod is not None
    owner = top_owner(cluster, goal.pod)
    if goal.workload is None:
        return _by_hand(owner)
    return f"# The template of {_inert(owner)} lacks the field: a webhook or controller adds it."


class Kubectl:
    """Writes the commands of one fix. Where none would do, it writes a shell comment."""

    def __init__(self, state: State, goal: Goal, fix: Fix, manager: Manager | None) -> None:
        self._state, self._goal, self._fix = state, goal, fix
        self._cluster, self._kubectl = state.cluster, state.basis.kubectl
        self._field_manager = manager.field_manager if manager else ""

    def commands(self, changes: Sequence[Change]) -> Iterator[str]:
        deleted = [change.target for change in changes if isinstance(change, Delete)]
        settings = [each for each in self._fix.candidate.remedies if isinstance(each, SettingRemedy)]
        for change in changes:
            if isinstance(change, Patch) and not any(change.target in each.mirrors for each in settings):
                yield from self._for_patch(change.target, change.edits)
        own = [obj for obj in deleted if obj in self._goal.pending]
        for obj in (obj for obj in deleted if obj not in own):
            yield self._evict(obj) if isinstance(obj, Pod) else self._run("delete", obj)
        if own:
            yield self._run("delete", own[0], *(f"pod/{pod.name}" for pod in own[1:]))

    def _for_patch(self, target: Object, edits: Sequence[Edit]) -> Iterator[str]:
        if target is self._goal.workload and self._goal.is_manifest:
            if (file := self._state.basis.manifest_file) is not None:
                yield _edit_locally(f"--filename={file}", apply_edits(target.document(), edits), "yaml")
            stored = (
                self._cluster.get(Job, target.name, target.namespace) if isinstance(target, Job) else None
            )
            if stored is not None and stored.metadata.uid:
                yield "# The template of a Job cannot be changed: first delete the one that exists."
        elif isinstance(target, Node | Namespace):
            yield from self._for_marks(target, edits)
        elif self._state.is_added(target):
            noun = "claim" if isinstance(target, _CLAIMS) else type(target).__name__
            yield f"# The {noun} does not exist yet: make the change in the manifest that it comes from."
        elif isinstance(target, ResourceClaim) and target.controller is not None and self._goal.pod:
            yield from self._for_made_claim(target, edits, self._goal.pod)
        elif isinstance(target, Pod):
            yield self._for_bare_pod(target, edits)
        elif target is self._goal.workload:
            yield from self._for_workload(target, edits)
        else:
            edits = [edit for edit in edits if edit.path[0] != "status"]  # a controller sees to that
            is_immutable = isinstance(target, _CLAIMS) and any(edit.path[0] == "spec" for edit in edits)
            yield (self._recreate if is_immutable else self._patch)(
                target, apply_edits(target.document(), edits)
            )

    def _for_marks(self, obj: Object, edits: Sequence[Edit]) -> Iterator[str]:
        for edit in edits:
            if edit.path == ("spec", "unschedulable"):
                yield self._run("uncordon", obj)
            elif edit.path[:2] == ("metadata", "labels"):
                label, overwrite = (
                    f"{edit.path[2]}={edit.value}",
                    ["--overwrite"] * (edit.path[2] in obj.labels),
                )
                yield self._run("label", obj, *overwrite, *["--"] * label.startswith("-"), label)
            elif isinstance(obj, Node) and (taint := obj.spec.taints[int(edit.path[2])]) != CORDON_TAINT:
                yield self._kubectl("taint", "node", obj.name, f"{taint.key}:{taint.effect}-")

    def _for_made_claim(self, claim: ResourceClaim, edits: Sequence[Edit], pod: Pod) -> Iterator[str]:
        """Change a claim's template and renew the pod, since the claim itself cannot be changed."""
        entries = {
            made.name for made in pod.status.resource_claim_statuses if made.resource_claim_name == claim.name
        }
        names = (
            each.resource_claim_template_name for each in pod.spec.resource_claims if each.name in entries
        )
        template = self._cluster.get(ResourceClaimTemplate, next(names, ""), pod.namespace)
        if template is None or template.spec.spec != claim.spec:
            yield "# Make the change in the claim's ResourceClaimTemplate, and create the pod again."
            return
        moved = [Edit(edit.action, ("spec", *edit.path), edit.value) for edit in edits]
        yield self._recreate(template, apply_edits(template.document(), moved))
        yield self._run("delete", pod) if pod.controller else "# Then create the pod again."

    def _for_bare_pod(self, pod: Pod, edits: Sequence[Edit]) -> str:
        document = pod.document()
        operations = apply_edits(document, edits)
        if has_value(document, ("spec", "nodeName")):  # with which the new pod would bypass the scheduler
            operations += apply_edits(document, [Edit("remove", ("spec", "nodeName"))])
        elif all(edit.path == ("spec", "tolerations") for edit in edits):
            return self._patch(pod, operations)
        spec = without_merged_keys(document["spec"])
        unmerging = [
            Edit("set", ("spec", key), spec[key]) for key in spec if spec[key] != document["spec"][key]
        ]
        return self._recreate(pod, operations + apply_edits(document, unmerging))

    def _for_workload(self, workload: Object, edits: Sequence[Edit]) -> Iterator[str]:
        document = workload.document()
        operations = apply_edits(document, edits)
        revision = next(
            (each.subject for each in self._fix.candidate.remedies if each.kind is Kind.ROLL_BACK), ""
        )
        if isinstance(workload, Job) and self._has_not_started(workload):
            yield "# The template of a Job cannot be changed, so this creates the Job again."
            yield self._recreate(workload, operations + apply_edits(document, _without_uid(document)))
        elif not WORKLOAD_KINDS[type(workload).__name__].is_patchable:
            yield _by_hand(f"{type(workload).__name__}/{workload.name}")
        elif of_claim_templates(edits):
            yield (
                "# Claim templates cannot be changed, "
                "so this creates the StatefulSet again and keeps its pods."
            )
            yield self._recreate(workload, operations, "--cascade=orphan")
        elif self._field_manager:  # a field that kubectl had set would make its next apply fail
            flags = "--server-side", "--force-conflicts", f"--field-manager={self._field_manager}"
            yield self._pipeline(workload, operations, "apply", *flags)
        elif revision:
            yield self._run("rollout undo", workload, f"--to-revision={revision}")
        else:
            yield self._patch(workload, operations)
        if isinstance(workload, CronJob):
            yield "# It takes effect with the next run."

    def _has_not_started(self, job: Job) -> bool:
        """Tell whether creating the Job again would lose no work. One without a selector was not stored."""
        if job.spec.selector is None or (job.document().get("status") or {}).get("succeeded"):
            return False
        bound = self._cluster.pods.select(lambda pod: bool(pod.spec.node_name), job.namespace)
        return not any(pod.controller and pod.controller.name == job.name for pod in bound)

    def _evict(self, pod: Pod) -> str:
        """Ask for an eviction, which respects budgets as `kubectl delete` does not."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
        url = f"/api/v1/namespaces/{quote(pod.namespace, safe='')}/pods/{quote(pod.name, safe='')}/eviction"
        body = shlex.join(["printf", "%s", json.dumps(eviction, separators=(",", ":"))])
        return f"{body} | {self._kubectl('create', '--raw', url, '-f', '-')}"

    def _patch(self, obj: Object, operations: list[Document]) -> str:
        return self._run("patch", obj, *_patch_flags(operations))

    def _recreate(self, obj: Object, operations: list[Document], *flags: str) -> str:
        return self._pipeline(obj, operations, "replace", "--force", *flags)

    def _pipeline(self, obj: Object, operations: list[Document], *store: str) -> str:
        edit = _edit_locally("--filename=-", operations, "json")
        return " | ".join((self._run("get", obj, "-o", "json"), edit, self._kubectl(*store, "-f", "-")))

    def _run(self, verb: str, obj: Object, *arguments: str) -> str:
        target, namespace = (
            f"{type(obj).__name__.lower()}/{obj.name}",
            ["-n", obj.namespace] * bool(obj.namespace),
        )
        return self._kubectl(*verb.split(), target, *namespace, *arguments)


def _edit_locally(source: str, operations: list[Document], form: str) -> str:
    return shlex.join(["kubectl", "patch", "--local", source, *_patch_flags(operations), "-o", form])


def _without_uid(job: Document) -> list[Edit]:
    """Remove the selector and labels that hold a Job's uid, which the API server refuses in a new Job."""
    if not any(has_value(job, ("spec", "selector", "matchLabels", key)) for key in _UID_LABELS):
        return []
    places = ("metadata", "labels"), ("spec", "template", "metadata", "labels")
    paths: list[Path] = [("spec", "selector"), *((*place, key) for place in places for key in _UID_LABELS)]
    return [Edit("remove", path) for path in paths if has_value(job, path)]


def _by_hand(owner: object) -> str:
    return f"# Make the change in the pod template of {_inert(owner)}."


def _inert(owner: object) -> str:
    """Quote an owner for a comment: the API server does not check its name, and zsh may run comments."""
    return shlex.quote(str(owner).encode("unicode_escape").decode())


def _patch_flags(operations: list[Document]) -> list[str]:
    # On a map, `add` does what `replace` does, and also works if the template leaves the field to a default.
    safe = [
        op | {"op": "add"} if op["op"] == "replace" and not op["path"].rpartition("/")[2].isdigit() else op
        for op in operations
    ]
    return ["--type=json", "-p", json.dumps(safe, separators=(",", ":"))]
