"""Why one scored node beats another."""

from __future__ import annotations

from collections.abc import Sequence

from kschedctl.phrases import counted, listed
from kschedctl.questions.explain.records import NodeReport


def margin_sentence(nodes: Sequence[NodeReport]) -> str:
    """Say why one of two scored nodes beats the other, in either order. Say nothing of any other nodes."""
    if len(nodes) != 2 or any(node.total is None for node in nodes):
        return ""
    first, second = nodes
    gaps = _differences(first, second)
    if (margin := sum(gaps.values())) < 0:
        return margin_sentence([second, first])
    gains = listed(f"{name} (+{gap})" for name, gap in gaps.items() if gap > 0)
    losses = listed(f"{name} ({gap})" for name, gap in gaps.items() if gap < 0)
    how = f"it gains on {gains} and loses on {losses}" if losses else f"it gains on {gains}"
    if margin == 0:
        return f"{first.name} ties with {second.name}: {how if gaps else 'every plugin scores them alike'}."
    return f"{first.name} beats {second.name} by {counted(margin, 'point')}: {how}."


def _differences(first: NodeReport, second: NodeReport) -> dict[str, int]:
    """Return the points by which each plugin puts the first ahead, largest first."""
    gaps = {name: score.weighted - second.scores[name].weighted for name, score in first.scores.items()}
    return {name: gap for name, gap in sorted(gaps.items(), key=lambda item: -abs(item[1])) if gap}
