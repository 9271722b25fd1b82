"""The end of an answer's page: what the answer rests on."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.phrases import counted
from kschedctl.questions.decision import Answer
from kschedctl.render.capping import capped
from kschedctl.render.common import caveat_blocks
from kschedctl.render.page import Block, Heading, Line, Paragraph, Row, Span, Table, Tone
from kschedctl.simulation.state import Basis

_DISPLACED_SHOWN = 8


def footer(answer: Answer, *on_new_nodes: str) -> Iterator[Block]:
    """Close a page. `on_new_nodes` follows the autoscalers' own notes."""
    if notes := [*(answer.scale_up.notes if answer.scale_up else ()), *on_new_nodes]:
        yield Paragraph([Span(note, Tone.FAINT) for note in notes])
    yield from _what_if(basis := answer.basis)
    yield from caveat_blocks(answer.caveats)
    config = f"the config {basis.config}" if basis.config else "the default scheduler config assumed"
    origin = f"From {basis.source}; Kubernetes {basis.version} ({basis.version_source}); {config}."
    yield Paragraph([Span(origin, Tone.FAINT)])


def _what_if(basis: Basis) -> Iterator[Block]:
    if not basis.what_if:
        return
    yield Heading("What if")
    lines: list[Line] = [f"These changes were made first: {'; '.join(basis.what_if)}."]
    if basis.displaced:
        moved = sum(each.destination is not None for each in basis.displaced)
        lines.append(
            f"They put out {counted(len(basis.displaced), 'pod')}, of which {moved:,} found another node."
        )
    yield Paragraph(lines)
    worst_first = sorted(basis.displaced, key=lambda each: each.destination is not None)
    rows = [
        Row(
            [each.pod, each.source, each.destination or Span("none" if each.owner else "lost", Tone.BAD)],
            [each.reason],
        )
        for each in worst_first
    ]
    if rows:
        yield capped(Table(["Pod", "From", "To"], rows, "Why"), _DISPLACED_SHOWN, "pod", "-o json")
