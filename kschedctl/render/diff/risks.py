"""The workloads that fare worse or better under B, or badly under both."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence

from kschedctl.phrases import counted, listed, sentence
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.diff.replay import Setback
from kschedctl.render.capping import capped_items
from kschedctl.render.page import Block, Heading, Item, Span, Tone


def risk_blocks(diff: Diff, most: int | None) -> Iterator[Block]:
    judgement, runs = diff.judgement, [*diff.runs_a, *diff.runs_b]
    stuck_a, stuck_b = (_earliest([run.stuck for run in side]) for side in (diff.runs_a, diff.runs_b))
    risks = [_setback(name, "rolls under A and not under B", stuck_b[name]) for name in judgement.newly_stuck]
    pending, gains = list[Item](), list[Item]()
    for name, each in _earliest([run.pending for run in runs]).items():
        a, b = (sum(name in run.pending for run in side) for side in (diff.runs_a, diff.runs_b))
        pods, count = counted(each.pods, "pod"), len(diff.runs_a)
        if a == b:
            pending.append(_setback(name, f"({pods}{f', in {a} of {count} runs' * (a < count)})", each))
        else:
            how = f" in {max(a, b)} of {count} runs ({'A' if b > a else 'B'}: {min(a, b)})" * (count > 1)
            words = f"has {pods} pending under {'B' if b > a else 'A'}{how}"
            (risks if b > a else gains).append(_setback(name, words, each))
    for where, names in (
        ("in one zone", judgement.newly_single_zone),
        ("on one node", judgement.newly_single_node),
    ):
        if names:
            risks.append(
                Item(f"All replicas {where} under B and not under A: {listed(names, most or len(names))}.")
            )
    yield from _section("Risks", risks, most)
    yield from _section("Gains", gains, most)
    staying = [
        _setback(
            name,
            f"({'A and B' if name in stuck_a and name in stuck_b else 'A' if name in stuck_a else 'B'})",
            each,
        )
        for name, each in (stuck_b | stuck_a).items()
        if name not in judgement.newly_stuck
    ]
    yield from _section("Cannot always roll, and then stay where they are", staying, most)
    yield from _section("Pending under both configs", pending, most)


def _earliest(by_run: Sequence[dict[str, Setback]]) -> dict[str, Setback]:
    """Give each workload the setback of the first run that has one."""
    return dict(ChainMap(*by_run))


def _setback(name: str, what: str, setback: Setback) -> Item:
    return Item([Span(name, Tone.STRONG), sentence(f" {what}{f': {setback.cause}' * bool(setback.cause)}")])


def _section(heading: str, items: list[Item], most: int | None) -> Iterator[Block]:
    if items:
        yield Heading(heading)
        yield capped_items(items, most, "-o wide")
