"""An explanation as the document of `-o json` and `-o yaml`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from kschedctl.api.meta import Document
from kschedctl.fixes.report import FixReport
from kschedctl.phrases import sentence
from kschedctl.questions.explain.records import (
    Explanation,
    NodeReport,
    PodReport,
    Score,
    Verdict,
    WaitingReason,
)
from kschedctl.render.envelope import decision_document, envelope, obstacle_document


def explanation_document(explanation: Explanation, top: int | None) -> Document:
    """Write the explanation, whose lists were cut to `top` as it was worked out."""
    return envelope("Explanation", explanation) | {
        "pods": map(_pod, explanation.pods),
        "waiting": [{"pod": each.subject} | _waiting(each) for each in explanation.waiting],
        "neverCreated": [{"workload": each.subject} | _waiting(each) for each in explanation.never_created],
    }


def _waiting(entry: WaitingReason) -> Document:
    return {
        "reason": entry.reason,
        "message": entry.message,
        "obstacle": obstacle_document(entry.obstacle),
        "fixes": [_fix(fix) for fix in entry.fixes],
        "advice": list(map(str, entry.advice)),
    }


def _pod(report: PodReport) -> Document:
    analysis, record = report.analysis, report.record
    return decision_document(report.decision) | {
        "workload": report.workload,
        "bestNodes": analysis.best_nodes,
        **diagnosis_document(report),
        "preemption": analysis.preemption or None,
        "victimDetails": [
            {
                "pod": move.pod,
                "priority": move.priority,
                "workload": move.owner,
                "violatedBudgets": budgets,
                "fitsOn": move.destination,
            }
            for move, budgets in analysis.victims
        ],
        "selfCheck": record and {"matches": record.matches, "message": record.sentence},
        **({"trace": [step._asdict() for step in analysis.trace]} if analysis.trace else {}),
        "nodes": list(_nodes(analysis.nodes)),
    }


def diagnosis_document(report: PodReport) -> Document:
    analysis, obstacle, lead = report.analysis, report.decision.obstacle, report.analysis.lead
    cause = lead and (f"{sentence(lead.what)} {lead.because}" if lead.because else lead.what)
    return {
        "causes": [
            {"plugin": c.plugin, "summary": c.summary, "field": c.field, "nodes": c.nodes}
            for c in analysis.causes
        ],
        "fixes": [_fix(fix) for fix in report.fixes],
        "cause": obstacle.summary if obstacle else cause,
        "notes": [*report.situation, *analysis.notes, *filter(None, [analysis.margin])],
        "advice": list(map(str, report.advice)),
        "autoscaler": report.autoscaler
        and {"nodeIsComing": report.node_is_coming, "message": str(report.autoscaler)},
    }


def _fix(fix: FixReport) -> Document:
    return {
        "summary": fix.summary,
        "node": fix.node,
        "changes": fix.changes,
        "ownerChanges": fix.owner_changes,
        "proof": {"placed": fix.placed, "wanted": fix.wanted},
        "source": fix.source or None,
        "outcome": str(fix.outcome),
        "bestNodes": fix.best_nodes,
        "victims": fix.victims,
        "risk": fix.risk or None,
        "commands": fix.commands,
    }


def _nodes(nodes: Iterable[NodeReport]) -> Iterator[Document]:
    filters, scores = cache(_filters), cache(_scores)  # most nodes are like others
    for node in nodes:
        yield {
            "name": node.name,
            "feasible": node.feasible,
            "total": node.total,
            "filters": filters(node.filters),
            "scores": scores(node.scores),
        }


def _filters(verdicts: Mapping[str, Verdict]) -> Document:
    return {plugin: _verdict(verdict) for plugin, verdict in verdicts.items()}


def _scores(scores: Mapping[str, Score]) -> Document:
    return {
        plugin: {"raw": s.raw, "normalized": s.normalized, "weight": s.weight, "weighted": s.weighted}
        for plugin, s in scores.items()
    }


def _verdict(verdict: Verdict) -> Document:
    document = {"verdict": verdict.verdict, "reasons": verdict.reasons}
    return document if verdict.detail is None else document | {"detail": verdict.detail}
