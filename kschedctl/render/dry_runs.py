"""The parts that `place`, `capacity` and `drain` share, beside their failures."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from kschedctl.api.caveats import CaveatCode
from kschedctl.api.meta import Document
from kschedctl.autoscalers.growth import growth
from kschedctl.phrases import counted, listed, sentence
from kschedctl.questions.decision import Answer
from kschedctl.questions.dry_run import DryRun
from kschedctl.questions.hindered import HinderedPods
from kschedctl.render.capping import more_blocks
from kschedctl.render.envelope import obstacle_document
from kschedctl.render.page import Block, Heading, Line, Paragraph, Span, Tone, pieces
from kschedctl.simulation.hindrances import HindranceCode
from kschedctl.what_if.auto_nodes import AddedNodes

_LONGEST_NAME = 24
_FATES: dict[str, str] = {
    HindranceCode.MULTI_ATTACH: "that would not start",
    HindranceCode.NODE_NAME: "that cannot move",
}


def hindered_blocks(hindered: Sequence[HinderedPods], top: int | None) -> Iterator[Block]:
    for workload, pods, obstacle in hindered[:top]:
        first = pods[0]
        fate = _FATES.get(
            obstacle.code, "that would not start" if first.node else "that would not be created again"
        )
        yield Heading(f"{first.namespace}/{workload}: {counted(len(pods), 'pod')} {fate}")
        yield Paragraph([sentence(f"{first.name}: {obstacle.summary}"), obstacle.advice])
    yield from more_blocks(hindered, top, "more such workload")


def hindered_document(hindered: Sequence[HinderedPods]) -> list[Document]:
    return [
        {
            "workload": workload,
            "pods": [pod.key for pod in pods],
            "obstacle": obstacle_document(obstacle),
            "advice": [obstacle.advice],
        }
        for workload, pods, obstacle in hindered
    ]


def growth_sentence(added: AddedNodes, falls_short: bool) -> str:
    zones = f" ({listed(f'{n:,} in {zone}' for zone, n in added.zones.items())})" * (len(added.zones) > 1)
    nodes = f"{counted(added.nodes, 'more node')} like {added.like}{zones}"
    if added.is_enough:
        return f"It takes {nodes}." if added.nodes else "It takes no more nodes."
    if not falls_short:
        return f"This is with {nodes}. Further ones would not help the other pods that have no node."
    if added.nodes:
        return f"No number of nodes like {added.like} is enough. This is with the {added.nodes:,} that help."
    return f"More nodes like {added.like} would not help."


def added_document(added: AddedNodes | None) -> Document | None:
    return added and {
        "like": added.like,
        "count": added.nodes,
        "enough": added.is_enough,
        "zones": added.zones,
    }


def good_news(text: str, answer: Answer, tone: Tone = Tone.GOOD) -> Span:
    """Return a headline that says so if the success is a matter of luck."""
    if any(caveat.code is CaveatCode.TIE for caveat in answer.caveats):
        return Span(f"{text}, but that depends on a tie", Tone.WARNING)
    return Span(text, tone)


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


def whereabouts(nodes: Collection[str], zones: Collection[str] = ()) -> str:
    """Sum up where pods are, in the width of a column. If that names no node, a remark has to."""
    if len(nodes) == 1 and len(name := next(iter(nodes))) <= _LONGEST_NAME:
        return name
    return (counted(len(nodes), "node") if nodes else "-") + f", {len(zones):,} zones" * (len(zones) > 1)
