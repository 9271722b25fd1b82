"""The page and the document of `place`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from kschedctl.api.meta import Document
from kschedctl.api.quantity import format_resource
from kschedctl.phrases import counted, listed
from kschedctl.questions.place import Placement
from kschedctl.questions.rollouts import Rollout
from kschedctl.questions.workload_reports import WorkloadReport
from kschedctl.render.capping import capped, limit_of
from kschedctl.render.dry_runs import (
    added_document,
    growth_blocks,
    growth_sentence,
    hindered_blocks,
    hindered_document,
    whereabouts,
)
from kschedctl.render.envelope import decision_document, envelope
from kschedctl.render.failures import eviction_blocks, evictions_document, failure_blocks, failures_document
from kschedctl.render.footer import footer
from kschedctl.render.page import (
    Block,
    Fold,
    Heading,
    Item,
    Items,
    Paragraph,
    Row,
    Span,
    Table,
    Title,
    Tone,
)
from kschedctl.render.place_headline import headline
from kschedctl.render.utilisation import node_documents, pool_documents, utilisation_table

_ROWS, _POOLS = 20, 3
_REFUSAL_ADVICE = (
    "What runs stays as it is. Put the field right; to change one that is immutable, "
    "delete the workload first, or give the new one another name."
)


def placement_page(placement: Placement, *, wide: bool, top: int | None) -> Iterator[Block]:
    most, workloads = limit_of(top, wide, _ROWS), placement.workloads
    yield Title(headline(placement))
    yield from growth_blocks(placement, headline)
    if (added := placement.added_nodes) is not None:
        yield Paragraph([growth_sentence(added, any(each.falls_short for each in workloads))])
    namespaced = len({each.namespace for each in workloads}) > 1
    failing = [_workload_row(each, namespaced) for each in workloads if each.falls_short]
    fine = [_workload_row(each, namespaced) for each in workloads if not each.falls_short]
    if failing:
        yield _workload_table(failing, most)
    refused = {
        (each.namespace, each.name): each for each in workloads if each.is_refused and not each.refused_by
    }
    for workload, (first, *_), _ in placement.failures:
        if (first.namespace, workload) in refused:
            yield Heading(f"{first.namespace}/{workload}: refused by the API server")
            yield Paragraph([first.message or "", _REFUSAL_ADVICE])
    others = [each for each in placement.failures if (each.pods[0].namespace, each.workload) not in refused]
    yield from failure_blocks(others, wide=wide, top=most)
    yield from hindered_blocks(placement.hindered, most)
    yield from eviction_blocks(placement.evictions, most)
    if changes := [row for each in workloads for row in _change_rows(each, namespaced)]:
        yield Heading("What changes")
        yield capped(Table(["Workload", "Change"], changes), most, "change")
    if notes := list(_notes(placement, wide=wide)):
        yield Items([Item(note) for note in notes])
    rest: list[Block] = [_workload_table(fine, most)] if fine else []
    if wide and placement.pods:
        rows = [Row([d.key, str(d.outcome), d.node or "-"]) for d, _ in placement.pods]
        rest.append(capped(Table(["Pod", "Outcome", "Node"], rows), top, "pod"))
    yield Fold(
        "Where the pods go, and how full the nodes are",
        [*rest, utilisation_table(placement, limit_of(top, wide, _POOLS))],
    )
    yield from footer(placement)


def _workload_table(rows: list[Row], most: int | None) -> Table:
    return capped(Table(["Workload", "Placed", "Where"], rows, numeric=frozenset([1])), most, "workload")


def _name(workload: WorkloadReport, namespaced: bool) -> str:
    return f"{workload.namespace}/{workload.name}" if namespaced else workload.name


def _change_rows(workload: WorkloadReport, namespaced: bool) -> Iterator[Row]:
    name, changes = _name(workload, namespaced), workload.differences
    if changes and changes[0].field in ("pods", "replicas") and not changes[0].before:
        each = "".join(f" of {change.after}" for change in changes[1:])
        yield Row([name, "new"], [f"{counted(workload.wanted, 'pod')}{each}"])
        return
    for index, (field, before, after) in enumerate(changes):
        change = after if field == "template" else f"from {before or 'none'} to {after or 'none'}"
        yield Row(["" if index else name, field], [change])


def _notes(placement: Placement, *, wide: bool) -> Iterator[str]:
    yield from placement.notes
    if unsized := [each.name for each in placement.workloads if each.requests_nothing]:
        yield f"The pods of {listed(unsized)} request no CPU or memory, so none is kept for them."
    if wide and (skipped := placement.skipped_kinds):
        yield f"Other kinds were skipped: {', '.join(f'{kind} ({n:,})' for kind, n in skipped.items())}."


def _workload_row(workload: WorkloadReport, namespaced: bool) -> Row:
    tone = Tone.BAD if workload.falls_short else Tone.WARNING if workload.is_unknown else Tone.GOOD
    where = whereabouts(workload.nodes, workload.zones)
    places = workload.zones if len(workload.nodes) > 2 and len(workload.zones) > 1 else workload.nodes
    remarks = [] if where in workload.nodes else [_spread(places)]
    if workload.kept:
        remarks.append(f"{workload.kept:,} in place already")
    if workload.rollout is not None and not workload.is_unknown:
        remarks.append(_rollout_sentence(workload.rollout))
    if workload.doomed:
        remarks.append(f"OnDelete keeps the old pods for now; {workload.doomed:,} would not come back")
    if workload.awaited and not (workload.is_unknown or workload.awaits_itself):
        remarks.append(f"the rest wait for {listed(workload.awaited, 2)} to be ready")
    cells = [_name(workload, namespaced), Span(f"{workload.placed:,}/{workload.wanted:,}", tone), where]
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


def placement_document(placement: Placement, top: int | None) -> Document:
    return envelope("Placement", placement) | {
        "pods": [
            decision_document(decision) | {"workload": workload}
            for decision, workload in placement.pods[:top]
        ],
        "workloads": [_workload_document(each) for each in placement.workloads[:top]],
        "failures": failures_document(placement.failures[:top]),
        "hindered": hindered_document(placement.hindered[:top]),
        "evicted": evictions_document(placement.evictions[:top]),
        "addedNodes": added_document(placement.added_nodes),
        "notes": placement.notes,
        "skipped": placement.skipped_kinds,
        "pools": pool_documents(placement)[:top],
        "nodes": node_documents(placement)[:top],
    }


def _workload_document(workload: WorkloadReport) -> Document:
    rollout = workload.rollout
    return {
        "namespace": workload.namespace,
        "workload": workload.name,
        "wanted": workload.wanted,
        "placed": workload.placed,
        "kept": workload.kept,
        "fails": workload.falls_short,
        "refused": workload.is_refused,
        "displaced": workload.is_displaced,
        "changes": [each._asdict() for each in workload.differences],
        "waitsFor": workload.awaited,
        "nodes": dict(sorted(workload.nodes.items())),
        "zones": dict(sorted(workload.zones.items())),
        "rollout": rollout
        and {
            "strategy": rollout.strategy,
            "deadlocked": rollout.deadlocked,
            "oldPodsLeft": rollout.old_pods_left,
            "oldPodsServing": rollout.old_pods_serving,
            "peakExtra": rollout.peak_extra,
            "skew": rollout.skew,
        },
    }
