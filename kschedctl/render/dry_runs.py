"""What the pages and documents of `place` and `drain` share: hindered pods, added nodes and doubt."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kschedctl.api.caveats import CaveatCode
from kschedctl.api.meta import Document
from kschedctl.phrases import counted, listed, sentence
from kschedctl.questions.decision import Answer
from kschedctl.questions.hindered import HinderedPods
from kschedctl.render.common import obstacle_document
from kschedctl.render.page import Block, Heading, Paragraph, Span, Tone
from kschedctl.simulation.hindrances import HindranceCode
from kschedctl.what_if.auto_nodes import AddedNodes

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
    if hidden := len(hindered[top:]) if top else 0:
        yield Paragraph([Span(f"{counted(hidden, 'more such workload')}: see --top or -o wide.", Tone.FAINT)])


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
