"""The page and the document of `place`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from kschedctl.api.meta import Document
from kschedctl.api.quantity import format_amount, format_resource, resource_title
from kschedctl.phrases import counted, listed
from kschedctl.questions.place import AddedNodes, Placement, WorkloadReport
from kschedctl.questions.rollouts import Rollout
from kschedctl.render.common import capped, decision_document, envelope, footer
from kschedctl.render.failures import (
    eviction_blocks,
    evictions_document,
    failure_blocks,
    failures_document,
    whereabouts,
)
from kschedctl.render.page import Block, Item, Items, Line, Paragraph, Row, Segment, Span, Table, Title, Tone

_ROWS = 20
_BAR_LENGTH = 24


def placement_page(placement: Placement, *, wide: bool, top: int | None) -> Iterator[Block]:
    most = top or (None if wide else _ROWS)
    yield Title(_headline(placement))
    if (added := placement.added_nodes) is not None:
        yield Paragraph([_growth_sentence(added, any(each.falls_short for each in placement.workloads))])
    short_first = sorted(placement.workloads, key=lambda each: not each.falls_short)
    namespaced = len({each.namespace for each in placement.workloads}) > 1
    rows = [_workload_row(each, namespaced) for each in short_first]
    yield capped(Table(["Workload", "Placed", "Where"], rows, numeric=frozenset([1])), most, "workload")
    if wide and placement.pods:
        rows = [Row([d.key, str(d.outcome), d.node or "-"]) for d, _ in placement.pods]
        yield capped(Table(["Pod", "Outcome", "Node"], rows), top, "pod")
    yield from failure_blocks(placement.failures, wide=wide, top=most)
    yield from eviction_blocks(placement.evictions, most)
    yield _utilisation(placement)
    notes = list(placement.notes)
    if unsized := [each.name for each in placement.workloads if each.requests_nothing]:
        notes.append(f"The pods of {listed(unsized)} request no CPU or memory, so none is kept for them.")
    if skipped := placement.skipped_kinds:
        notes.append(
            f"Other kinds were skipped: {', '.join(f'{kind} ({n:,})' for kind, n in skipped.items())}."
        )
    if notes:
        yield Items([Item(note) for note in notes])
    yield from footer(placement)


def _growth_sentence(added: AddedNodes, falls_short: bool) -> str:
    nodes = f"{counted(added.nodes, 'more node')} like {added.like}"
    if added.is_enough:
        return f"It takes {nodes}." if added.nodes else "It takes no more nodes."
    if not falls_short:
        return f"This is with {nodes}. Further ones would not help the other pods that have no node."
    if added.nodes:
        return f"No number of nodes like {added.like} is enough. This is with the {added.nodes:,} that help."
    return f"More nodes like {added.like} would not help."


def _headline(placement: Placement) -> Line:
    workloads = placement.workloads
    pods = counted(sum(each.wanted for each in workloads), "pod")
    left_out = sum(each.wanted - each.placed for each in workloads if each.falls_short)
    unknown = sum(each.wanted - each.placed for each in workloads if each.is_unknown)
    doubt = Span(f"{unknown:,} of {pods} cannot be judged", Tone.WARNING)
    if any(each.falls_short for each in workloads):
        stuck = sum(each.is_deadlocked for each in workloads)
        problems = [f"{left_out:,} of {pods} would get no node"] * bool(left_out)
        problems += [f"{counted(stuck, 'rollout')} would deadlock"] * bool(stuck)
        return Span("; ".join(problems + [doubt.text] * bool(unknown)), Tone.BAD)
    if unknown:
        return doubt
    of = f"{pods} of {counted(len(workloads), 'workload')}"
    if all(each.kept == each.wanted for each in workloads):
        return Span(f"No new pod to place: {of} would run as before", Tone.GOOD)
    if placement.evictions:
        return Span(
            f"{of} would get a node, by evicting {counted(len(placement.evictions), 'other')}", Tone.WARNING
        )
    return Span(f"{of} would get a node", Tone.GOOD)


def _workload_row(workload: WorkloadReport, namespaced: bool) -> Row:
    tone = Tone.BAD if workload.falls_short else Tone.WARNING if workload.is_unknown else Tone.GOOD
    where = whereabouts(workload.nodes, workload.zones)
    places = workload.zones if len(workload.nodes) > 2 and len(workload.zones) > 1 else workload.nodes
    remarks = [] if where in workload.nodes else [_spread(places)]
    if workload.kept:
        remarks.append(f"{workload.kept:,} in place already")
    if workload.rollout is not None and not workload.is_unknown:
        remarks.append(_rollout_sentence(workload.rollout))
    if workload.awaited and not workload.is_unknown:
        remarks.append(f"the rest wait for {listed(workload.awaited, 2)} to be ready")
    name = f"{workload.namespace}/{workload.name}" if namespaced else workload.name
    cells = [name, Span(f"{workload.placed:,}/{workload.wanted:,}", tone), where]
    return Row(cells, list(filter(None, remarks)))


def _spread(counts: Counter[str]) -> str:
    names = [
        name if counts.total() == len(counts) <= 2 else f"{counts[name]:,} in {name}"
        for name in sorted(counts)
    ]
    return listed(names, 4)


def _rollout_sentence(rollout: Rollout) -> str:
    extra = rollout.peak_extra
    amounts = [
        counted(count, "pod") if name == "pods" else format_resource(name, count)
        for name, count in extra.items()
    ]
    peak = f"needs up to {listed(amounts, 5)} more than now" if extra else "needs no extra room"
    skews = listed(f"{skew} over {key.rpartition('/')[2]}" for key, skew in rollout.skew.items())
    if rollout.deadlocked and not rollout.old_pods_left:
        return f"{rollout.strategy} cannot finish, and the old pods are gone"
    if rollout.deadlocked:
        return f"{rollout.strategy} deadlocks with {counted(rollout.old_pods_left, 'old pod')} left"
    return f"{rollout.strategy} {peak}" + (f"; final skew {skews}" if skews else "")


def _utilisation(placement: Placement) -> Table:
    rows = []
    for name, allocatable in placement.after.allocatable.items():
        total = max(int(allocatable.sum()), 1)
        before, after = (
            int(np.sum(each.requested.get(name, 0))) for each in (placement.before, placement.after)
        )
        if name in ("cpu", "memory", "pods") or before != after:
            low, high = (
                min(round(_BAR_LENGTH * amount / total), _BAR_LENGTH) for amount in sorted((before, after))
            )
            bar = [
                Segment(low, 0),
                Segment(high - low, 1 if after > before else 3),
                Segment(_BAR_LENGTH - high, None),
            ]
            change = f"{'+' if after >= before else '-'}{format_amount(name, abs(after - before))}"
            rows.append(
                Row(
                    [
                        resource_title(name),
                        f"{100 * before // total}%",
                        f"{100 * after // total}%",
                        change,
                        bar,
                    ]
                )
            )
    return Table(["Requested", "Before", "After", "Change", ""], rows, numeric=frozenset([1, 2, 3]))


def placement_document(placement: Placement, top: int | None) -> Document:
    added = placement.added_nodes
    return envelope("Placement", placement) | {
        "pods": [
            decision_document(decision) | {"workload": workload}
            for decision, workload in placement.pods[:top]
        ],
        "workloads": [_workload_document(each) for each in placement.workloads[:top]],
        "failures": failures_document(placement.failures[:top]),
        "evicted": evictions_document(placement.evictions[:top]),
        "addedNodes": added and {"like": added.like, "count": added.nodes, "enough": added.is_enough},
        "notes": placement.notes,
        "skipped": placement.skipped_kinds,
        "nodes": _node_documents(placement)[:top],
    }


def _workload_document(workload: WorkloadReport) -> Document:
    rollout = workload.rollout
    return {
        "namespace": workload.namespace,
        "workload": workload.name,
        "wanted": workload.wanted,
        "placed": workload.placed,
        "kept": workload.kept,
        "waitsFor": workload.awaited,
        "nodes": dict(sorted(workload.nodes.items())),
        "zones": dict(sorted(workload.zones.items())),
        "rollout": rollout
        and {
            "strategy": rollout.strategy,
            "deadlocked": rollout.deadlocked,
            "oldPodsLeft": rollout.old_pods_left,
            "peakExtra": rollout.peak_extra,
            "skew": rollout.skew,
        },
    }


def _node_documents(placement: Placement) -> list[Document]:
    before, after = placement.before, placement.after
    tables = {"allocatable": after.allocatable, "before": before.requested, "after": after.requested}
    lists = {
        key: {name: amounts.tolist() for name, amounts in table.items()} for key, table in tables.items()
    }
    return [
        {"name": node}
        | {
            key: {name: amounts[row] for name, amounts in table.items() if row < len(amounts)}
            for key, table in lists.items()
        }
        for row, node in enumerate(after.nodes)
    ]
