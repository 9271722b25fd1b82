"""Tables of verdicts: by group of nodes, by node, and for one node in full."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.framework.failure import Obstacle
from kschedctl.phrases import counted, listed
from kschedctl.questions.explain.records import Analysis, GroupReport, NodeReport
from kschedctl.render.common import short_name
from kschedctl.render.page import Row, Span, Table, Tone

_SECTIONS = {
    Obstacle.POD: "Nothing else in the way",
    Obstacle.CROWDED: "Eligible, but other pods are in the way",
    Obstacle.UNAVAILABLE: "Not available now",
    Obstacle.TOO_SMALL: "Too small even when empty",
    Obstacle.EXCLUDED: "Not meant for this pod",
}
_MARKS = {
    "pass": Span("ok", Tone.GOOD),
    "skip": Span("-", Tone.FAINT),
    "fail": Span("FAIL", Tone.BAD),
    "error": Span("ERROR", Tone.BAD),
}


def group_table(analysis: Analysis) -> Table:
    shown = [group for group in analysis.groups if group.name]
    plugins = [name for name in analysis.filters if any(name in group.failing for group in shown)]
    if any(cause.obstacle is Obstacle.POD for cause in analysis.causes):
        # Four plugins trip on one missing claim, and one column is enough for that.
        speakers = {cause.plugin for cause in analysis.causes}
        echoes = [n for n in plugins if n not in speakers and all(g.failing.get(n) == g.size for g in shown)]
        plugins = [name for name in plugins if name not in echoes]
    rows, section = [], None
    for group in shown:
        heading = _SECTIONS[group.obstacle] if group.obstacle and group.obstacle is not section else ""
        rows.append(Row([group.name, *(_mark(group, name) for name in plugins)], group.reasons, heading))
        section = group.obstacle
    return Table(
        ["Nodes", *map(short_name, plugins)], rows, "Why", footnotes=list(_left_out(analysis, len(shown)))
    )


def _mark(group: GroupReport, plugin: str) -> Span:
    failing = group.failing.get(plugin, 0)
    if 0 < failing < group.size:
        return Span(f"{failing:,} fail", Tone.WARNING)
    return _MARKS["fail" if failing else "skip" if plugin in group.unasked else "pass"]


def _left_out(analysis: Analysis, shown: int) -> Iterator[str]:
    if hidden := analysis.groups[shown:]:
        nodes = counted(sum(group.size for group in hidden), "node")
        yield f"{counted(len(hidden), 'more group')} ({nodes}) not shown: see --top or -o wide."
    passing = [
        name
        for name in analysis.filters
        if not any(name in (*group.failing, *group.unasked) for group in analysis.groups)
    ]
    if passing := [name for name in passing if name != "NodeName"]:  # which has nothing to check, as a rule
        yield f"Every node passes {listed(map(short_name, passing), len(passing))}."


def node_table(analysis: Analysis) -> Table:
    rows = [
        Row(
            [node.name, *(_MARKS[node.filters[name].verdict] for name in analysis.filters)],
            list(dict.fromkeys(verdict.detail for verdict in node.filters.values() if verdict.detail)),
        )
        for node in analysis.nodes
    ]
    footnotes = []
    if hidden := analysis.node_count - len(rows):
        footnotes.append(f"{counted(hidden, 'more node')} not shown.")
    if skipped := analysis.skipped_filters:
        footnotes.append(f"Nothing to check for {listed(skipped, len(skipped))}.")
    return Table(["Node", *map(short_name, analysis.filters)], rows, "Why", footnotes=footnotes)


def one_node_table(node: NodeReport) -> Table:
    rows = []
    for plugin, verdict in node.filters.items():
        remarks = (
            [verdict.detail, f"in the scheduler's words: {', '.join(verdict.reasons)}"]
            if verdict.detail
            else []
        )
        rows.append(
            Row(
                [plugin, Span("skip", Tone.FAINT) if verdict.verdict == "skip" else _MARKS[verdict.verdict]],
                remarks,
            )
        )
    return Table(["Filter", "Verdict"], rows, "Why" if any(row.remarks for row in rows) else "")
