"""What to do: the fixes and the advice, in the order in which to try them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kschedctl.fixes.report import FixReport
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed, sentence
from kschedctl.questions.explain.records import Advice, PodReport
from kschedctl.render.page import Block, Heading, Item, Items, Line, Paragraph, Span, Tone


def steps_for(report: PodReport) -> list[FixReport | Advice]:
    lacks_node = report.decision.outcome is Outcome.UNSCHEDULABLE
    if report.autoscaler is not None and report.decision.outcome is Outcome.SCHEDULED:
        return list(Advice.on(report.decision.obstacle, leads=True))
    if report.node_is_coming:
        return [*Advice.on(report.decision.obstacle, leads=True), *report.fixes]
    return steps_of(report.fixes, [each for each in report.advice if each.leads or lacks_node])


def steps_of(fixes: Sequence[FixReport], advice: Sequence[Advice]) -> list[FixReport | Advice]:
    """Put advice first if it removes the true cause, or if every fix does harm or falls short."""
    has_sound_fix = any(fix.is_sound for fix in fixes)
    first = [each for each in advice if each.leads] or ([] if has_sound_fix else list(advice[:2]))
    return [*first, *fixes]


def step_blocks(steps: Sequence[FixReport | Advice], *, can_wait: bool = False) -> Iterator[Block]:
    if can_wait:
        yield Paragraph([[Span("What to do: ", Tone.STRONG), "wait. A new node takes a few minutes."]])
        if not steps:
            return
    yield Heading("If you cannot wait" if can_wait else "What to do")
    if not steps:
        yield Items([Item("The search found no set of up to three safe changes that is enough.")])
        return
    items = [Item(_headline(step), _details(step), commands_of([step])) for step in steps]
    yield Items(items, numbered=True)


def first_step(steps: Sequence[FixReport | Advice], label: str = "") -> list[Line]:
    """Give just the first step, for a report that has room for one."""
    if not steps:
        return []
    if isinstance(step := steps[0], Advice):
        return [[Span(f"Advice{label}: ", Tone.WARNING), *_headline(step)]]
    return [[Span(f"Fix{label}: ", Tone.GOOD), *_headline(step)], *filter(None, [step.source])]


def commands_of(steps: Sequence[FixReport | Advice]) -> Sequence[str]:
    """Return the commands of the first step."""
    if not steps:
        return ()
    return steps[0].commands if isinstance(steps[0], FixReport) else list(filter(None, [steps[0].command]))


def _headline(step: FixReport | Advice) -> list[str | Span]:
    if isinstance(step, Advice):
        return [step.text.removesuffix("."), Span(" (unproven)", Tone.WARNING)]
    if step.placed < step.wanted:
        return [
            step.summary,
            Span(f" (then only {step.placed:,} of {step.wanted:,} pods have a node)", Tone.WARNING),
        ]
    if step.wanted > 1:
        pods = "both" if step.wanted == 2 else f"all {step.wanted:,}"
        return [step.summary, Span(f" (proven: {pods} pods get a node)", Tone.GOOD)]
    where = "gets a new node" if step.needs_autoscaler else f"goes to {listed(step.best_nodes, 1, 'or')}"
    return [step.summary, Span(f" (proven: the pod {where})", Tone.GOOD)]


def _details(step: FixReport | Advice) -> list[Line]:
    return [] if isinstance(step, Advice) else [*filter(None, [step.source]), *risk_lines(step)]


def risk_lines(fix: FixReport) -> list[Span]:
    return [Span(f"Risk: {sentence(fix.risk)}", Tone.FAINT)] if fix.risk else []
