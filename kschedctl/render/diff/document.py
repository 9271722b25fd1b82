"""A diff as the document of `-o json` and `-o yaml`."""

from __future__ import annotations

from kschedctl.api.meta import Document
from kschedctl.api.quantity import format_amount
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.diff.decisions import Change
from kschedctl.questions.diff.judgement import Judgement
from kschedctl.questions.diff.metrics import Packing
from kschedctl.questions.diff.pools import Aftermath
from kschedctl.questions.diff.replay import Run, Setback
from kschedctl.render.diff.summary import headline
from kschedctl.render.envelope import decision_document, envelope


def diff_document(diff: Diff, top: int | None) -> Document:
    sides = {"a": diff.runs_a, "b": diff.runs_b}
    return envelope("Diff", diff) | {
        "a": diff.names[0],
        "b": diff.names[1],
        "summary": headline(diff),
        "settings": [setting._asdict() for setting in diff.settings[:top]],
        "podsJudged": diff.judged,
        "pods": [_change(change) for change in diff.changes[:top]],
        "metrics": {side: _run(runs[0]) if runs else None for side, runs in sides.items()},
        "runs": {side: [_run(run) for run in runs] for side, runs in sides.items()},
        "today": diff.today
        and _packing(diff.today) | {"usedByPool": diff.used_today, "hourlyCost": diff.cost_today},
        "repacked": diff.is_repack,
        "sampled": diff.is_sampled,
        "replay": diff.replay and str(diff.replay),
        "judgement": _judgement(diff.judgement) if diff.runs_a else None,
        "pendingUnderBoth": _setbacks(diff.pending_under_both),
        "notes": diff.notes,
    }


def _change(change: Change) -> Document:
    return {
        "namespace": change.a.namespace,
        "name": change.a.name,
        "workload": change.workload,
        "a": decision_document(change.a),
        "b": decision_document(change.b),
        "plugin": change.plugin,
        "scores": {name: {"a": each.under_a, "b": each.under_b} for name, each in change.scores.items()},
    }


def _run(run: Run) -> Document:
    counts = {"placed": run.placed, "unschedulable": run.unschedulable, "preemptions": run.preemptions}
    setbacks = {
        "unschedulableBy": run.reasons,
        "notRolled": _setbacks(run.stuck),
        "pending": _setbacks(run.pending),
    }
    return counts | setbacks | _packing(run.packing) | _aftermath(run.aftermath)


def _judgement(judgement: Judgement) -> Document:
    return {
        "standing": str(judgement.standing),
        "regression": judgement.regresses,
        "newlyNotRolled": judgement.newly_stuck,
        "newlySingleZone": judgement.newly_single_zone,
        "newlySingleNode": judgement.newly_single_node,
    }


def _setbacks(setbacks: dict[str, Setback]) -> list[Document]:
    return [
        {"workload": name, "pods": each.pods, "cause": each.cause or None} for name, each in setbacks.items()
    ]


def _aftermath(aftermath: Aftermath) -> Document:
    room = aftermath.headroom
    return {
        "pools": {
            name: {
                "nodes": use.nodes,
                "used": use.used,
                "removable": use.spare if use.is_autoscaled else None,
                "added": use.added,
            }
            for name, use in aftermath.pools.items()
        },
        "freed": {name: format_amount(name, amount) for name, amount in aftermath.freed.items()},
        "hourlyCost": aftermath.cost,
        "headroom": {
            "largestPod": room.node
            and {
                "node": room.node,
                "cpu": format_amount("cpu", room.cpu),
                "memory": format_amount("memory", room.memory),
            },
            "fullestNode": room.fullest and {"node": room.fullest, "podsLeftPending": room.stranded},
        },
    }


def _packing(packing: Packing) -> Document:
    return {
        "nodesUsed": packing.nodes_used,
        "nodesByInstanceType": packing.by_instance_type,
        "utilisation": packing.utilisation,
        "histograms": packing.histograms,
        "gpusRequested": packing.gpus_requested,
        "strandedGpus": packing.stranded_gpus,
        "podsByZone": packing.pods_by_zone,
        "singleZoneWorkloads": packing.single_zone,
        "singleNodeWorkloads": packing.single_node,
    }
