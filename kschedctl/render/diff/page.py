"""The page of `diff`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator

from kschedctl.api.quantity import resource_title
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.questions.decision import Decision
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.diff.decisions import Change
from kschedctl.questions.diff.metrics import BINS, Packing
from kschedctl.questions.diff.replay import Run
from kschedctl.render.capping import capped, limit_of
from kschedctl.render.diff.pools import pool_blocks
from kschedctl.render.diff.risks import risk_blocks
from kschedctl.render.diff.summary import headline, spread_of
from kschedctl.render.footer import footer
from kschedctl.render.page import (
    Block,
    Heading,
    Item,
    Items,
    Line,
    Paragraph,
    Row,
    Segment,
    Span,
    Table,
    Title,
    Tone,
)

_SETTINGS_SHOWN = 15
_ROWS_SHOWN = 5
_BAR_LENGTH = 5


def diff_page(diff: Diff, *, wide: bool, top: int | None) -> Iterator[Block]:
    yield Title(headline(diff))
    yield Paragraph([Span(f"A is {diff.names[0]}; B is {diff.names[1]}.", Tone.FAINT)])
    if diff.settings:
        yield Heading("Settings")
        rows = [Row([_short_path(each.path), _value(each.a), _value(each.b)]) for each in diff.settings]
        yield capped(Table(["Setting", "A", "B"], rows), limit_of(top, wide, _SETTINGS_SHOWN), "setting")
    if diff.notes:
        yield Items([Item(note) for note in diff.notes])
    if diff.today is not None and diff.settings:
        most = limit_of(top, wide, _ROWS_SHOWN)
        yield from pool_blocks(diff, most and most + 3)
        yield from risk_blocks(diff, most)
        if wide:
            yield from _metrics(diff, diff.today)
        yield from _decisions(diff, top, wide)
    yield from footer(diff)


def _short_path(path: str) -> str:
    return (
        path.removeprefix("profiles[default-scheduler].")
        .removeprefix("plugins.")
        .removeprefix("pluginConfig.")
    )


def _value(value: object) -> Line:
    return Span("none", Tone.FAINT) if value is None else _compact(value)


def _compact(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_compact, value))
    if isinstance(value, dict):  # a name and a weight, or a point of a shape, read well without their keys
        return ":".join(map(_compact, value.values())) if len(value) <= 2 else json.dumps(value)
    return value if isinstance(value, str) else json.dumps(value)


def _metrics(diff: Diff, today: Packing) -> Iterator[Block]:
    yield Heading("The replay in detail")
    yield Table(["", "Today", "A", "B"], list(_metric_rows(diff, today)), numeric=frozenset([1, 2, 3]))
    yield _histograms(diff.runs_a[0].packing, diff.runs_b[0].packing)


def _metric_rows(diff: Diff, today: Packing) -> Iterator[Row]:
    def of_runs(title: str, measure: Callable[[Run], float], now: str = "") -> Row:
        return Row(
            [
                title,
                now,
                *(spread_of([measure(run) for run in runs]) for runs in (diff.runs_a, diff.runs_b)),
            ]
        )

    def of_packing(title: str, measure: Callable[[Packing], float]) -> Row:
        return of_runs(title, lambda run: measure(run.packing), spread_of([measure(today)]))

    def breakdown(counts: Callable[[Packing], dict[str, int]], prefix: str) -> Iterator[Row]:
        names = sorted({name for each in packings for name in counts(each)})
        for name in names if names != ["unlabelled"] else ():
            yield of_packing(f"{prefix}{name}", lambda packing, name=name: counts(packing).get(name, 0))  # type: ignore[misc]

    packings = today, diff.runs_a[0].packing, diff.runs_b[0].packing
    yield of_packing("Nodes used", lambda packing: packing.nodes_used)
    yield from breakdown(lambda packing: packing.by_instance_type, "  ")
    yield of_runs("Pods without a node", lambda run: run.unschedulable)
    yield of_runs("Pods preempted", lambda run: run.preemptions)
    if any(packing.gpus_requested for packing in packings):
        yield of_packing("GPUs requested", lambda packing: packing.gpus_requested)
        yield of_packing("GPUs stranded", lambda packing: packing.stranded_gpus)
    if any(len(packing.pods_by_zone) > 1 or packing.single_zone for packing in packings):
        yield of_packing("Workloads all in one zone", lambda packing: len(packing.single_zone))
        yield from breakdown(lambda packing: packing.pods_by_zone, "Pods in ")


def _histograms(a: Packing, b: Packing) -> Table:
    rows = []
    for resource in (name for name in a.histograms | b.histograms if name != "pods"):
        counts = [packing.histograms.get(resource, [0] * BINS) for packing in (a, b)]
        tallest = max(*counts[0], *counts[1], 1)
        width = len(f"{tallest:,}")
        for series, packing in enumerate((a, b)):
            bars: list[Line] = [
                [f"{count:>{width},} ", Segment(-(-_BAR_LENGTH * count // tallest), series)]
                for count in counts[series]
            ]
            title = "" if series else resource_title(resource)
            rows.append(Row([title, "AB"[series], f"{packing.utilisation.get(resource, 0):.0%}", *bars]))
    fifths = [f"{100 * step // BINS}-{100 * (step + 1) // BINS}%" for step in range(BINS)]
    footnotes = ["The used nodes, by how much of the resource is requested."]
    return Table(["Requested", "", "Mean", *fifths], rows, numeric=frozenset([2]), footnotes=footnotes)


def _decisions(diff: Diff, most: int | None, wide: bool) -> Iterator[Block]:
    yield Heading(f"Decisions on the cluster as it is: {len(diff.changes):,} of {diff.judged:,} change")
    if not diff.changes:
        return
    causes = Counter(change.plugin or "a missing profile" for change in diff.changes)
    responsible = listed(f"{name} for {count:,}" for name, count in causes.most_common())
    yield Paragraph([f"Most responsible: {responsible}.{'' if wide else ' For each pod, see -o wide.'}"])
    if not wide:
        return
    alike: dict[object, list[Change]] = {}
    for change in diff.changes:
        alike.setdefault(
            (change.a.namespace, change.workload, _fate(change.a), _fate(change.b), change.plugin), []
        ).append(change)
    worst_first = sorted(
        alike.values(),
        key=lambda each: (each[0].a.outcome is each[0].b.outcome, each[0].b.node is not None, -len(each)),
    )
    rows = [_change_row(each[0], len(each) - 1) for each in worst_first]
    yield capped(Table(["Pod", "A", "B"], rows, "Why"), most, "change")


def _fate(decision: Decision) -> Span:
    if decision.node is None:
        return Span(str(decision.outcome), Tone.BAD)
    return Span(decision.node + " (preempts)" * (decision.outcome is Outcome.PREEMPTS))


def _change_row(change: Change, others: int) -> Row:
    remarks = [
        f"{name} scores them {a[0]} to {a[1]} under A, {b[0]} to {b[1]} under B"
        for name, (a, b) in change.scores.items()
    ]
    name = change.a.key + (f" +{others:,}" if others else "")
    return Row(
        [name, _fate(change.a), _fate(change.b)],
        remarks or [change.plugin or "one side has no profile for it"],
    )
