"""Failed and evicted pods, as `place`, `capacity` and `drain` all show them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from kschedctl.api.meta import Document
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import counted
from kschedctl.questions.explain.records import PodReport
from kschedctl.questions.failures import MOST_IN_FULL, FailedPods
from kschedctl.render.capping import capped, more_blocks
from kschedctl.render.envelope import move_document
from kschedctl.render.explain.document import diagnosis_document
from kschedctl.render.explain.filters import group_blocks
from kschedctl.render.explain.pod import autoscaler_lines, cause_lines
from kschedctl.render.explain.steps import first_step, step_blocks, steps_for
from kschedctl.render.page import Block, Fold, Heading, Item, Items, Line, Paragraph, Row, Span, Table, Tone
from kschedctl.simulation.moves import Move

_MOST_NOTES = 3
_VERBS = {
    Outcome.REJECTED: "refused by the API server",
    Outcome.GATED: "gated",
    Outcome.UNKNOWN: "that cannot be judged",
}


def failure_blocks(failures: Sequence[FailedPods], *, wide: bool, top: int | None) -> Iterator[Block]:
    in_full = wide or len(failures) <= MOST_IN_FULL
    explained: dict[Hashable, str] = {}
    for workload, pods, report in failures[:top]:
        first, lead = pods[0], report and report.analysis.lead
        name = f"{first.namespace}/{workload}"
        yield Heading(f"{name}: {counted(len(pods), 'pod')} {_VERBS.get(first.outcome, 'without a node')}")
        if report is None:
            yield Paragraph([first.message or "No profile has its schedulerName."])
        elif (
            lead
            and not (wide or report.autoscaler_leads)
            and (earlier := explained.setdefault(lead, name)) != name
        ):
            yield Paragraph([f"The cause is that of {earlier}.", *first_step(steps_for(report))])
        else:
            yield from reason_blocks(report, in_full=in_full)
    if more := list(more_blocks(failures, top, "more kind of failure", "more kinds of failure")):
        yield from more
    elif not in_full and any(each.report and each.report.fixes for each in failures):
        yield Paragraph([Span("For the evidence, the risks and the commands, see -o wide.", Tone.FAINT)])


def reason_blocks(report: PodReport, *, in_full: bool) -> Iterator[Block]:
    analysis, outcome = report.analysis, report.decision.outcome
    lines: list[Line] = [*report.situation, *cause_lines(report), *autoscaler_lines(report)]
    if outcome is Outcome.REJECTED and report.decision.obstacle and in_full:
        lines.append(Span(f"The API server says: {report.decision.message}", Tone.FAINT))
    if outcome is Outcome.PREEMPTS:
        lines.append(
            f"It could get {report.decision.node} by evicting {counted(len(report.decision.victims), 'pod')}."
        )
    steps = steps_for(report)
    yield Paragraph(lines if in_full or report.node_is_coming else lines + first_step(steps))
    if in_full and (steps or outcome is Outcome.UNSCHEDULABLE):
        yield from step_blocks(steps, can_wait=report.node_is_coming)
    if in_full and outcome is Outcome.UNSCHEDULABLE:
        evidence = list(group_blocks(analysis)) if len(analysis.groups) > 1 else []
        if analysis.notes:
            evidence.append(Items([Item(note) for note in analysis.notes[:_MOST_NOTES]]))
        if evidence:
            yield Fold("Why each node fails", evidence)


def eviction_blocks(evictions: Sequence[Move], top: int | None) -> Iterator[Block]:
    if evictions:
        yield Heading(f"Preemption evicts {counted(len(evictions), 'pod')}")
        worst_first = sorted(evictions, key=lambda each: each.destination is not None)
        rows = [
            Row([move.pod, str(move.priority), move.source], [f"for {move.preemptor}; it {move.fate}"])
            for move in worst_first
        ]
        yield capped(Table(["Victim", "Priority", "Node"], rows, "Then", frozenset([1])), top, "victim")


def failures_document(failures: Sequence[FailedPods]) -> list[Document]:
    return [
        {"workload": workload, "pods": [pod.key for pod in pods], "message": pods[0].message}
        | (
            diagnosis_document(report)
            if report
            else {"cause": None, "causes": [], "fixes": [], "notes": [], "advice": [], "autoscaler": None}
        )
        for workload, pods, report in failures
    ]


def evictions_document(evictions: Sequence[Move]) -> list[Document]:
    return [move_document(move) | {"preemptor": move.preemptor} for move in evictions]
