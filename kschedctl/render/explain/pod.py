"""The report on one pod: the answer first, then what to do, then the evidence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kschedctl.framework.cycle import Step
from kschedctl.framework.failure import Barrier
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import counted, listed, sentence
from kschedctl.questions.explain.records import Analysis, PodReport, WaitingReason
from kschedctl.questions.obstacles.obstacle import Obstacle, ObstacleCode
from kschedctl.render.capping import capped
from kschedctl.render.explain.filters import group_blocks, node_table, one_node_table
from kschedctl.render.explain.scores import arithmetic_table, ranking_table
from kschedctl.render.explain.steps import step_blocks, steps_for
from kschedctl.render.page import Block, Heading, Item, Items, Line, Paragraph, Row, Span, Table, Title, Tone

_MOST_NOTES = 5
_MOST_VICTIMS = 10
# What is said of a pod or workload with each obstacle.
PHRASES = {
    ObstacleCode.SUSPENDED: "is suspended",
    ObstacleCode.PAUSED: "is paused",
    ObstacleCode.NO_ELIGIBLE_NODE: "has no eligible node",
    ObstacleCode.QUEUE_WAITING: "waits its turn in a queue",
    ObstacleCode.QUEUE_BLOCKED: "is stuck in a queue",
    ObstacleCode.QUOTA: "is over quota",
    ObstacleCode.POD_SECURITY: "is refused by Pod Security",
    ObstacleCode.REFUSED: "is refused by the API server",
    ObstacleCode.REPLICA_TERMINATING: "cannot replace a pod",
    ObstacleCode.SANDBOX_FAILED: "has a node, but gets no sandbox there",
    ObstacleCode.CONTROLLER_DOWN: "has no controller at work",
    ObstacleCode.CONTROLLER_SILENT: "has no controller at work",
    ObstacleCode.SCHEDULER_DOWN: "has no scheduler at work",
    ObstacleCode.SCHEDULER_SILENT: "has not been tried by any scheduler",
    ObstacleCode.PROVISIONING_FAILED: "gets no volume",
    ObstacleCode.PROVISIONER_MISSING: "gets no volume",
    ObstacleCode.PROVISIONER_SILENT: "gets no volume",
    ObstacleCode.MULTI_ATTACH: "has a node, but cannot get its disk",
    ObstacleCode.MOUNT_FAILED: "has a node, but cannot mount a volume",
}


def pod_blocks(report: PodReport, *, wide: bool, alike: int) -> Iterator[Block]:
    analysis, outcome = report.analysis, report.decision.outcome
    yield Title(_title(report, alike))
    if opening := list(_opening(report)):
        yield Paragraph(opening)
    if (steps := steps_for(report)) or outcome is Outcome.UNSCHEDULABLE:
        yield from step_blocks(steps, can_wait=report.node_is_coming)
    if outcome is Outcome.REJECTED:
        return
    if analysis.chosen:
        yield from _chosen_nodes(analysis)
    else:
        yield from _scores(analysis, wide, is_held=report.decision.obstacle is not None)
        yield from _filters(analysis, wide)
    if outcome is Outcome.PREEMPTS:
        yield from _victims(analysis, wide)
    notes = analysis.notes[: None if wide else _MOST_NOTES]
    is_about_room = any(group.is_meant and group.barrier is Barrier.CROWDED for group in analysis.groups)
    if analysis.preemption and not analysis.victims and (wide or is_about_room):
        notes.append(analysis.preemption)
    if not wide and (hidden := len(analysis.notes[_MOST_NOTES:])):
        notes.append(f"{counted(hidden, 'more note')}: see -o wide.")
    if notes:
        yield Items([Item(note) for note in notes])
    if analysis.trace:
        yield Heading("The cycle, step by step")
        yield _trace_table(analysis.trace)
    if closing := list(_closing(report)):
        yield Paragraph(closing)


def waiting_report(entry: WaitingReason, obstacle: Obstacle) -> Iterator[Block]:
    """Report in full on a workload without pods, or on a pod that is stuck on its node."""
    yield Title([f"{entry.subject} ", Span(PHRASES[obstacle.code], Tone.BAD)])
    yield Paragraph([[Span("Cause: ", Tone.STRONG), sentence(obstacle.summary)]])
    yield from step_blocks([*entry.fixes, *entry.advice])


def _title(report: PodReport, alike: int) -> list[str | Span]:
    decision = report.decision
    if not alike:
        subject = f"{decision.key} "
    elif report.workload and report.replicas > alike and decision.outcome is Outcome.UNSCHEDULABLE:
        subject = f"{decision.namespace}/{report.workload}: {alike + 1:,} of {report.replicas:,} pods "
    else:
        subject = f"{decision.key} (and {alike:,} like it) "
    return [subject, *_verdict(report), f", for {report.waited}" if report.waited and report.is_stuck else ""]


def _verdict(report: PodReport) -> list[str | Span]:
    decision, analysis = report.decision, report.analysis
    fit = f"{analysis.feasible_count:,} of {counted(analysis.node_count, 'node')} fit"
    if (obstacle := decision.obstacle) and decision.outcome not in (Outcome.UNSCHEDULABLE, Outcome.REJECTED):
        return [Span(PHRASES[obstacle.code], Tone.BAD)]
    match decision.outcome:
        case Outcome.SCHEDULED if report.autoscaler is not None:
            return [Span(f"would go to {decision.node}", Tone.GOOD), f" once nodes are added: {fit} today"]
        case Outcome.UNSCHEDULABLE if report.node_is_coming:
            return [Span("waits for a new node", Tone.WARNING), f": {fit} today"]
        case Outcome.SCHEDULED:
            ties = len(analysis.best_nodes) - 1
            tie = f", or {counted(ties, 'other that ties', 'others that tie')} with it" if ties else ""
            return [Span(f"would go to {decision.node}", Tone.GOOD), f"{tie}: {fit}"]
        case Outcome.PREEMPTS:
            evicting = f"would evict {counted(len(decision.victims), 'pod')} from {decision.node}"
            return [Span(evicting, Tone.WARNING), f": {fit} as they are"]
        case Outcome.GATED if not report.has_gates:
            return [Span("is held back before the queue", Tone.WARNING), f": {decision.message}"]
        case Outcome.GATED:
            return [Span("is gated", Tone.WARNING), f": without the gate, {fit}"]
        case Outcome.REJECTED:
            return [Span("would be refused by the API server", Tone.BAD)]
        case Outcome.UNKNOWN if report.lacks_input:
            return [Span("cannot be judged", Tone.WARNING), ": only a part of the cluster is known"]
        case Outcome.UNKNOWN:
            return [Span("has an unknown scheduler", Tone.WARNING), f": by the default rules, {fit}"]
    return [Span("cannot be scheduled", Tone.BAD), f": {fit}"]


def _opening(report: PodReport) -> Iterator[Line]:
    if report.autoscaler_leads:
        yield from autoscaler_lines(report)
    yield from report.situation
    yield from cause_lines(report)
    if (lead := report.analysis.lead) and lead.field and not lead.because and not report.decision.obstacle:
        yield [Span("Field: ", Tone.STRONG), lead.field]
    if not report.autoscaler_leads:
        yield from autoscaler_lines(report)


def autoscaler_lines(report: PodReport) -> Iterator[Line]:
    if (word := report.autoscaler) is not None:
        yield Span(word.sentence, Tone.WARNING) if report.autoscaler_leads else word.sentence
        yield from word.details


def cause_lines(report: PodReport) -> Iterator[Line]:
    decision, lead = report.decision, report.analysis.lead
    if decision.obstacle is not None:
        yield [Span("Cause: ", Tone.STRONG), sentence(decision.obstacle.summary)]
    elif decision.outcome is Outcome.REJECTED:
        yield decision.message or ""
    # A claim that is not bound says no more than the obstacle that keeps it so.
    if lead is not None and (decision.obstacle is None or lead.where):
        label = "Besides, on" if decision.obstacle else "Cause on"
        yield [Span(f"{label} {lead.where}: " if lead.where else "Cause: ", Tone.STRONG), sentence(lead.what)]
        yield from filter(None, [lead.because])


def _scores(analysis: Analysis, wide: bool, *, is_held: bool) -> Iterator[Block]:
    if not analysis.nodes or analysis.nodes[0].total is None:
        return
    if is_held:
        yield Heading("Where it would go, once nothing holds it up")
    yield ranking_table(analysis, wide=wide)
    if len(analysis.best_nodes) > 1:
        yield Paragraph([f"{listed(analysis.best_nodes)} tie, and the real scheduler may take any of them."])
    if analysis.margin:
        yield Paragraph([analysis.margin])
        rivals = [node for node in analysis.nodes if any(score.facts for score in node.scores.values())]
        if len(rivals) == 2:
            yield arithmetic_table(rivals, differences_only=True)


def _filters(analysis: Analysis, wide: bool) -> Iterator[Block]:
    if wide and analysis.nodes:
        yield node_table(analysis)
    else:
        yield from group_blocks(analysis)


def _chosen_nodes(analysis: Analysis) -> Iterator[Block]:
    for node in analysis.chosen:
        yield Heading(f"{node.name} {'fits' if node.feasible else 'does not fit'}")
        yield one_node_table(node)
    if scored := [node for node in analysis.chosen if node.total is not None]:
        yield arithmetic_table(scored, differences_only=False)
    if analysis.margin:
        yield Paragraph([analysis.margin])


def _victims(analysis: Analysis, wide: bool) -> Iterator[Block]:
    yield Heading("Preemption")
    yield Paragraph([analysis.preemption])
    rows = [
        Row(
            [move.pod, str(move.priority), move.owner or "none"],
            [
                move.fate,
                *(f"violates PodDisruptionBudget {name}, which preemption may do" for name in budgets),
            ],
        )
        for move, budgets in analysis.victims
    ]
    table = Table(["Victim", "Priority", "Owner"], rows, "Then", frozenset([1]))
    yield capped(table, None if wide else _MOST_VICTIMS, "victim", "-o wide")


def _trace_table(steps: Sequence[Step]) -> Table:
    earlier = ("", *(step.point for step in steps))
    rows = [
        Row([step.point * (step.point != last), step.plugin], [step.result])
        for step, last in zip(steps, earlier, strict=False)
    ]
    return Table(["Point", "Plugin"], rows, "Result")


def _closing(report: PodReport) -> Iterator[Line]:
    if report.decision.message and report.decision.outcome is not Outcome.REJECTED:
        yield [Span("kube-scheduler would say: ", Tone.STRONG), Span(report.decision.message, Tone.FAINT)]
    if report.record is not None:
        yield Span(report.record.sentence, Tone.GOOD if report.record.matches else Tone.WARNING)
