"""A fix as plain values: its changes as JSON, for the pod and for its owner, and its commands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kschedctl.api.changes import Change, Create, Delete, Patch, apply_edits
from kschedctl.api.meta import Document
from kschedctl.api.paths import dotted
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.records import SettingRemedy
from kschedctl.fixes.goal import Goal
from kschedctl.fixes.kubectl import Kubectl, lacking_template
from kschedctl.fixes.owner_changes import of_claim_templates, owner_changes
from kschedctl.fixes.ownership import manager_of, service_behind
from kschedctl.fixes.proof import patches_pod
from kschedctl.fixes.ranking import Harm
from kschedctl.fixes.search import MOST_FIXES, Fix
from kschedctl.framework.remedy import Kind
from kschedctl.framework.schedule_one import Outcome
from kschedctl.simulation.state import State


@dataclass(frozen=True)
class FixReport:
    summary: str
    risk: str
    outcome: Outcome
    node: str | None
    best_nodes: tuple[str, ...]
    victims: tuple[str, ...]
    changes: list[Document]
    owner_changes: list[Document]
    commands: list[str]
    # The workload's replicas that have a node after it.
    placed: int
    wanted: int
    # Where the change belongs: with whoever owns the workload, or in a setting of the cloud.
    source: str
    # It places every replica, and does not go against what the pod's author asked for.
    is_sound: bool
    harm: Harm = Harm.NONE
    needs_autoscaler: bool = False
    # Nodes are added by hand.
    adds_nodes: bool = False


def fix_report(state: State, goal: Goal, fix: Fix) -> FixReport | None:
    """Describe a fix, or return None if it edits what the user's manifest does not have."""
    try:
        owned, remark = owner_changes(state.cluster, goal, fix.changes), ""
    except LookupError:
        if goal.is_manifest:
            return None
        owned, remark = [], lacking_template(state.cluster, goal)
    patch = next((each for each in owned if isinstance(each, Patch) and each.target is goal.workload), None)
    if patch and of_claim_templates(patch.edits):  # which makes the new claims
        owned = [
            each
            for each in owned
            if each is patch or isinstance(each, Create) or not state.is_added(each.target)
        ]
    if patch and service_behind(patch.target):  # it is generated, and its Service has no such field
        return None
    manager = manager_of(patch.target) if patch and not goal.is_manifest else None
    if manager is not None and not manager.next_sync:
        owned = []
    try:
        # A change is written against what the user gave: for a manifest's pod, that is the manifest.
        given = patch if goal.is_manifest else None
        changes = [_document(given if given and patches_pod(each) else each) for each in fix.changes]
        commands = [remark] if remark else list(Kubectl(state, goal, fix, manager).commands(owned))
        documents = list(map(_document, owned))
    except LookupError:
        return None
    landing, proof = fix.landing, fix.proof
    places = [each.setting for each in fix.candidate.remedies if isinstance(each, SettingRemedy)]
    if manager and patch:
        places.append(manager.sentence(patch.target, (dotted(edit.path) for edit in patch.edits)))
    return FixReport(
        fix.summary,
        fix.risk,
        landing.outcome,
        landing.node,
        landing.best_nodes or tuple(filter(None, [landing.node])),
        tuple(victim.key for victim in landing.victims),
        changes,
        documents,
        commands,
        proof.placed,
        proof.wanted,
        " ".join(filter(None, places)),
        fix.is_whole and fix.candidate.rank[0] < Harm.LAST_RESORT,
        fix.candidate.rank[0],
        fix.needs_autoscaler,
        fix.candidate.has(Kind.ADD_NODE) and not fix.needs_autoscaler,
    )


def in_order(fixes: Sequence[FixReport], *, node_is_coming: bool = False) -> list[FixReport]:
    """Order the fixes for today's nodes and for pools. Where a pool can grow, none adds a node by hand."""
    grows = node_is_coming or any(fix.needs_autoscaler and fix.is_sound for fix in fixes)
    others = [fix for fix in fixes if not (fix.needs_autoscaler or (grows and fix.adds_nodes))]
    if node_is_coming:  # waiting beats half a fix
        others = [fix for fix in others if fix.placed >= fix.wanted]
    ordered = list[FixReport]()
    for own in sorted((fix for fix in fixes if fix.needs_autoscaler), key=lambda fix: fix.harm):
        while others and others[0].placed >= others[0].wanted and others[0].harm < own.harm:
            ordered.append(others.pop(0))
        ordered.append(own)
    return [*ordered, *others][:MOST_FIXES]


def for_replica(report: FixReport, model: Pod, pod: Pod) -> FixReport:
    """Point a fix that was found for one pod at another that is just like it."""

    def retargeted(change: Document) -> Document:
        is_model = (change["action"], change.get("kind"), change.get("name")) == ("patch", "Pod", model.name)
        return change | {"name": pod.name} if is_model else change

    return replace(report, changes=list(map(retargeted, report.changes)))


def _document(change: Change) -> Document:
    if isinstance(change, Create):
        return {"action": "create", "object": change.obj.document()}
    target = change.target
    reference = {
        "kind": target.kind or type(target).__name__,
        "namespace": target.namespace,
        "name": target.name,
    }
    if isinstance(change, Delete):
        return {"action": "delete", **reference}
    return {"action": "patch", **reference, "patch": apply_edits(target.document(), change.edits)}
