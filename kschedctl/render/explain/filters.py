"""Tables of verdicts: by group of nodes, by node, and for one node in full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from kschedctl.framework.failure import Barrier
from kschedctl.phrases import counted, listed
from kschedctl.questions.explain.records import Analysis, GroupReport, NodeReport
from kschedctl.render.explain.plugin_names import short_name
from kschedctl.render.page import Block, Paragraph, Row, Span, Table, Tone

_SECTIONS = {
    Barrier.POD: "Nothing else in the way",
    Barrier.CROWDED: "Eligible, but other pods are in the way",
    Barrier.UNAVAILABLE: "Not available now",
    Barrier.TOO_SMALL: "Too small even when empty",
    Barrier.EXCLUDED: "Ruled out by the pod's own rules",
}
_LINE = 120
_MARKS = {
    "pass": Span("ok", Tone.GOOD),
    "skip": Span("-", Tone.FAINT),
    "fail": Span("FAIL", Tone.BAD),
    "error": Span("ERROR", Tone.BAD),
}


def group_blocks(analysis: Analysis) -> Iterator[Block]:
    """Show the verdicts for the nodes that are meant for the pod, and fold the others into one line."""
    if any(group.reasons for group in analysis.groups):
        yield _group_table(analysis)
    elif folded := list(_not_meant(analysis)):
        yield Paragraph([Span(line, Tone.FAINT) for line in folded])


def _not_meant(analysis: Analysis) -> Iterator[str]:
    if count := sum(group.size for group in analysis.groups if not group.is_meant and not group.name):
        line = f"{counted(count, 'node is', 'nodes are')} not meant for this pod (see -o wide)"
        for place, (problem, nodes) in enumerate(Counter(analysis.not_meant).most_common()):
            reason = f"{'; ' if place else ': '}{problem}{f' ({nodes:,})' * (nodes < count)}"
            if len(line + reason) >= _LINE:
                break
            line += reason
        yield f"{line}."


def _group_table(analysis: Analysis) -> Table:
    shown = [group for group in analysis.groups if group.name]
    plugins = [name for name in analysis.filters if any(name in group.failing for group in shown)]
    if any(cause.barrier is Barrier.POD for cause in analysis.causes):
        # Four plugins trip on one missing claim, and one column is enough for that.
        speakers = {cause.plugin for cause in analysis.causes}
        echoes = [n for n in plugins if n not in speakers and all(g.failing.get(n) == g.size for g in shown)]
        plugins = [name for name in plugins if name not in echoes]
    rows, section = [], None
    for group in shown:
        heading = _SECTIONS[group.barrier] if group.barrier is not section else ""
        rows.append(Row([group.name, *(_mark(group, name) for name in plugins)], group.reasons, heading))
        section = group.barrier
    return Table(
        ["Nodes", *map(short_name, plugins)], rows, "Why", footnotes=list(_left_out(analysis, len(shown)))
    )


def _mark(group: GroupReport, plugin: str) -> Span:
    failing = group.failing.get(plugin, 0)
    if 0 < failing < group.size:
        return Span(f"{failing:,} fail", Tone.WARNING)
    return _MARKS["fail" if failing else "skip" if plugin in group.unasked else "pass"]


def _left_out(analysis: Analysis, shown: int) -> Iterator[str]:
    if hidden := [group for group in analysis.groups[shown:] if group.is_meant]:
        nodes = counted(sum(group.size for group in hidden), "node")
        yield f"{counted(len(hidden), 'more group')} ({nodes}) not shown: see --top or -o wide."
    yield from _not_meant(analysis)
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
