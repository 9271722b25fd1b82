"""What the autoscalers would do, as every command shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from kschedctl.api.meta import Document
from kschedctl.autoscalers.growth import growth
from kschedctl.autoscalers.records import NewNode, ScaleUp
from kschedctl.phrases import sentence
from kschedctl.questions.decision import Answer
from kschedctl.questions.dry_run import DryRun
from kschedctl.render.page import Block, Line, Paragraph, Span, Tone, pieces


def growth_blocks(answer: DryRun, headline: Callable[[Any], Line]) -> Iterator[Block]:
    """Say which nodes would come, and what the answer is with them if they do not count in this one."""
    if (result := answer.scale_up) is None or not (gain := growth(result.nodes, result.on_their_way)):
        return
    lines: list[Line] = [Span(sentence(gain), Tone.WARNING)]
    if (scaled := answer.with_new_nodes) is not None:
        lines.append(
            [Span("With --autoscale, which counts new nodes: ", Tone.STRONG), *pieces(headline(scaled))]
        )
    yield Paragraph(lines)


def scale_up_notes(answer: Answer) -> Iterator[Block]:
    """Say what the new nodes rest on, and that they do not count unless they are asked to."""
    if (result := answer.scale_up) is None:
        return
    notes = list(result.notes)
    if result.hosts and not (answer.is_autoscaled or isinstance(answer, DryRun)):
        notes.append(
            "The outcomes and the exit status are for today's nodes: --autoscale counts the new ones."
        )
    if notes:
        yield Paragraph([Span(note, Tone.FAINT) for note in notes])


def scale_up_document(result: ScaleUp | None) -> Document | None:
    if result is None:
        return None
    return {
        "nodes": list(map(_node, result.nodes)),
        "onTheirWay": list(map(_node, result.on_their_way)),
        "refused": [
            {"pod": pod, "reasons": [{"pool": each.pool, "summary": each.summary} for each in reasons]}
            for pod, reasons in result.refused
        ],
        "unknown": [{"pod": each.pod, "summary": each.summary} for each in result.unknown],
        "notes": list(result.notes),
    }


def _node(node: NewNode) -> Document:
    return {
        "name": node.name,
        "autoscaler": node.pool.autoscaler,
        "pool": node.pool.name,
        "instanceTypes": node.instance_types,
        "zones": node.zones,
        "pods": node.pods,
    }
