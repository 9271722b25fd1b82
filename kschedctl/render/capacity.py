"""The page and the document of `capacity`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kschedctl.api.meta import Document
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import counted, listed
from kschedctl.questions.capacity import Capacity
from kschedctl.render.capping import capped, limit_of
from kschedctl.render.dry_runs import growth_blocks
from kschedctl.render.envelope import envelope, obstacle_document
from kschedctl.render.explain.document import diagnosis_document
from kschedctl.render.explain.pod import autoscaler_lines, cause_lines
from kschedctl.render.failures import reason_blocks
from kschedctl.render.footer import footer
from kschedctl.render.page import Block, Heading, Line, Paragraph, Row, Span, Table, Title, Tone

_ROWS = 8


def capacity_page(capacity: Capacity, *, wide: bool, top: int | None) -> Iterator[Block]:
    yield Title(_headline(capacity))
    yield from growth_blocks(capacity, _headline)
    scaled = capacity.with_new_nodes
    if scaled and scaled.replicas > capacity.replicas and scaled.next_pod:
        yield Paragraph(list(autoscaler_lines(scaled.next_pod)) or list(cause_lines(scaled.next_pod)))
    if capacity.reached_max:
        yield Paragraph(["The count stopped there: --max raises the limit."])
    by_count = defaultdict(list)
    for node, pods in sorted(capacity.per_node.items()):
        by_count[pods].append(node)
    rows = [
        Row([f"{pods:,}", f"{len(names):,}"], [listed(names, len(names) if wide else 3)])
        for pods, names in sorted(by_count.items(), reverse=True)
    ]
    if rows:
        table = Table(["Pods each", "Nodes"], rows, "Which", frozenset([0, 1]))
        yield capped(table, limit_of(top, wide, _ROWS), "row")
    if capacity.next_pod is not None:
        yield Heading("What stops the next one")
        yield from reason_blocks(capacity.next_pod, in_full=not capacity.next_pod.node_is_coming)
    elif (obstacle := capacity.obstacle) is not None:
        yield Heading("What stops the next one")
        yield Paragraph([f"It would not start: {obstacle.summary}.", obstacle.advice])
    yield from footer(capacity)


def _headline(capacity: Capacity) -> Line:
    if Outcome.UNKNOWN in capacity.outcomes():
        return Span(f"How many pods of {capacity.workload} would fit cannot be judged", Tone.WARNING)
    if not capacity.replicas:
        return [Span("No more pods", Tone.BAD), f" of {capacity.workload} would fit"]
    count = f"{'At least ' * capacity.reached_max}{counted(capacity.replicas, 'more pod')}"
    nodes = counted(len(capacity.per_node), "node")
    return [Span(count, Tone.GOOD), f" of {capacity.workload} would fit, on {nodes}"]


def capacity_document(capacity: Capacity, top: int | None) -> Document:
    stopper = capacity.next_pod
    return envelope("Capacity", capacity) | {
        "workload": capacity.workload,
        "replicas": capacity.replicas,
        "perNode": dict(sorted(capacity.per_node.most_common(top))),
        "message": stopper and stopper.decision.message,
        "reachedMax": capacity.reached_max,
        "obstacle": obstacle_document(capacity.obstacle),
        "next": stopper and {"outcome": str(stopper.decision.outcome), **diagnosis_document(stopper)},
    }
