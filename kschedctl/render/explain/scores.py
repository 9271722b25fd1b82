"""Tables of scores: the ranking, and the arithmetic behind a node's total."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from kschedctl.phrases import counted, listed
from kschedctl.questions.explain.records import Analysis, NodeReport, Score
from kschedctl.render.explain.plugin_names import short_name
from kschedctl.render.page import Line, Row, Segment, Span, Table, Tone

_BAR_LENGTH = 20
_LONGEST_LABEL = 22
_LEGEND = "Each cell reads: raw score -> normalized x weight = points."


def ranking_table(analysis: Analysis, *, wide: bool) -> Table:
    nodes = [node for node in analysis.nodes if node.total is not None]
    best = nodes[0]
    varying = [name for name in best.scores if len({node.scores[name].weighted for node in nodes}) > 1]
    level = [name for name in best.scores if name not in varying]
    columns = list(best.scores) if wide else varying

    def rank(node: NodeReport) -> Line:
        place = 1 + next(index for index, other in enumerate(nodes) if other.total == node.total)
        ties = len(analysis.best_nodes) if place == 1 else totals.count(node.total)
        return Span(
            f"{place}{'=' if ties > 1 else '.'} {node.name}", Tone.STRONG if place == 1 else Tone.PLAIN
        )

    def header(name: str) -> Line:
        return [Segment(1, varying.index(name)), short_name(name)] if name in varying else short_name(name)

    totals = [node.total for node in nodes]
    rows = [
        Row(
            [
                rank(node),
                str(node.total),
                *(_arithmetic(node.scores[n]) if wide else str(node.scores[n].weighted) for n in columns),
                _bar(node, level, varying, best.total or 0),
            ]
        )
        for node in nodes
    ]
    footnotes = [_LEGEND] if wide else []
    if level and not wide:
        same = listed((f"{short_name(name)} {best.scores[name].weighted}" for name in level), len(level))
        footnotes.append(f"The same on each: {same}.")
    if hidden := analysis.feasible_count - len(nodes):
        footnotes.append(f"{counted(hidden, 'more node fits', 'more nodes fit')}: see --top or -o wide.")
    numeric = frozenset(range(1, len(columns) + 2))
    return Table(["Node", "Total", *map(header, columns), ""], rows, numeric=numeric, footnotes=footnotes)


def _bar(node: NodeReport, level: Sequence[str], varying: Sequence[str], highest: int) -> list[Segment]:
    """Draw the points that all nodes share, then a stretch for each plugin that tells them apart."""
    points = [
        sum(node.scores[name].weighted for name in level),
        *(node.scores[name].weighted for name in varying),
    ]
    edges = [round(_BAR_LENGTH * total / max(highest, 1)) for total in accumulate(points, initial=0)]
    series = [None, *range(len(varying))]
    return [Segment(end - start, each) for (start, end), each in zip(pairwise(edges), series, strict=True)]


def _arithmetic(score: Score) -> str:
    return f"{score.raw} -> {score.normalized} x {score.weight} = {score.weighted}"


def _labels(names: list[str]) -> list[str]:
    """Shorten the long names that clouds give nodes, if they stay distinct, to stand side by side."""
    if max(map(len, names)) <= _LONGEST_LABEL:
        return names
    hosts = [name.partition(".")[0] for name in names]
    short = [host if len(host) <= _LONGEST_LABEL else f"...{host[3 - _LONGEST_LABEL :]}" for host in hosts]
    return short if len(set(short)) == len(names) else names


def arithmetic_table(nodes: Sequence[NodeReport], *, differences_only: bool) -> Table:
    """Show how the scores add up, for one node or for several side by side."""
    rows, labels = [], _labels([node.name for node in nodes])
    for name in nodes[0].scores:
        scores = [node.scores[name] for node in nodes]
        if differences_only and len({score.weighted for score in scores}) == 1:
            continue
        facts = {label: score.facts for label, score in zip(labels, scores, strict=True) if score.facts}
        is_shared = len(set(facts.values())) == 1
        remarks = (
            list(facts.values())[:1] if is_shared else [f"{node}: {fact}" for node, fact in facts.items()]
        )
        rows.append(Row([short_name(name) if differences_only else name, *map(_arithmetic, scores)], remarks))
    if not differences_only:
        rows.append(
            Row([Span("Total", Tone.STRONG), *(Span(str(node.total), Tone.STRONG) for node in nodes)])
        )
    headers = ["raw -> normalized x weight" if differences_only else "Score", *labels]
    footnotes = [] if differences_only else [_LEGEND]
    return Table(headers, rows, "From", frozenset(range(1, len(headers))), footnotes)
