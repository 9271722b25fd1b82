"""The page and the document of `drain`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from kschedctl.api.meta import Document
from kschedctl.autoscalers.records import TITLES
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import counted, listed
from kschedctl.questions.drain import Drain
from kschedctl.questions.drain_run import DrainedPod
from kschedctl.render.capping import capped, limit_of
from kschedctl.render.dry_runs import (
    added_document,
    good_news,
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
    Line,
    Paragraph,
    Row,
    Span,
    Table,
    Title,
    Tone,
)

_ROWS = 15


def drain_page(drain: Drain, *, wide: bool, top: int | None) -> Iterator[Block]:
    most = limit_of(top, wide, _ROWS)
    yield Title(_headline(drain))
    yield from growth_blocks(drain, _headline)
    if lines := list(_more_nodes(drain)):
        yield Paragraph(lines)
    if drain.blocked_by:
        yield Heading("Budgets that block the drain for good")
        yield Items(
            [
                Item(
                    [Span(b.budget, Tone.BAD), f": {b.reason}."],
                    [f"It holds {listed(b.pods)}.", b.advice],
                    b.commands,
                )
                for b in drain.blocked_by[:most]
            ]
        )
    yield from failure_blocks(drain.failures, wide=wide, top=most)
    yield from hindered_blocks(drain.hindered, most)
    yield from eviction_blocks(drain.evictions, most)
    if notes := list(_notes(drain, 10**6 if wide else 3)):
        yield Items([Item(note) for note in notes])
    if drain.pods:
        table = (
            capped(_pod_table(drain), most, "pod")
            if wide
            else capped(_workload_table(drain), most, "workload")
        )
        yield Fold("Where the pods go", [table])
    yield from footer(drain)


def _more_nodes(drain: Drain) -> Iterator[str]:
    if drain.added_nodes is not None:
        yield growth_sentence(drain.added_nodes, drain.lacks_room)
    elif (smallest := drain.smallest_surge) is None:
        yield from [
            "It is too large to try every surge: give --surge N, or --add-node NODE=auto."
        ] * drain.lacks_room
    elif smallest.is_enough:
        yield f"The smallest surge that works is {counted(smallest.nodes, 'node')}: --surge {smallest.nodes}."
    elif smallest.nodes > drain.surge:
        yield f"No surge is enough by itself, but --surge {smallest.nodes} solves all that more nodes can."
    else:
        yield f"{'A larger' if drain.surge else 'A'} surge would not help."


def _headline(drain: Drain) -> Line:
    names = [name for batch in drain.batches for name in batch]
    subject = names[0] if len(names) == 1 else counted(len(names), "node")
    batches = f" in {len(drain.batches):,} batches" if len(drain.batches) > 1 else ""
    total = counted(len(drain.pods), "move" if batches else "pod")
    surge = f", with a surge of {drain.surge:,}" * bool(drain.surge)
    opening = f"Draining {subject}{batches}{surge}: "
    if drain.is_partial:
        return [opening, Span("cannot be judged, as not all pods may be read", Tone.WARNING)]
    unknown = sum(pod.decision.outcome is Outcome.UNKNOWN for pod in drain.pods)
    problems, doubts = list[str](), list[str]()
    missing = Counter(
        pod.refused_by for pod in drain.pods if not (pod.decision.node or pod.decision.obstacle)
    )
    problems += (
        f"{policy} would refuse the replacement of {count:,} of {total}"
        for policy, count in missing.items()
        if policy
    )
    fates = {
        "would find no node": missing[""] - unknown,
        "would not be created again": sum(
            bool(pod.decision.obstacle) and not pod.decision.node for pod in drain.pods
        ),
        "would not start": sum(
            bool(pod.decision.obstacle and pod.decision.node) and not pod.comes_back for pod in drain.pods
        ),
        "cannot move": sum(bool(pod.decision.obstacle) and pod.comes_back for pod in drain.pods),
    }
    problems += (f"{count:,} of {total} {fate}" for fate, count in fates.items() if count)
    if drain.blocked_by:
        problems.append(f"{counted(len(drain.blocked_by), 'budget')} would block it")
    if unknown:
        doubts.append(f"{unknown:,} of {total} cannot be judged")
    if returning := sum(pod.comes_back for pod in drain.pods):
        doubts.append(f"{returning:,} of {total} would come back")
    if lost := len({pod.decision.key for pod in drain.pods if pod.workload is None}):
        doubts.append(f"{counted(lost, 'pod has', 'pods have')} no controller")
    if problems:
        return [opening, Span("; ".join(problems), Tone.BAD)]
    fine = (
        []
        if unknown or returning
        else [f"room for {total} elsewhere" if drain.pods else "no pod has to move"]
    )
    return [opening, good_news("; ".join(fine + doubts), drain, Tone.WARNING if doubts else Tone.GOOD)]


def _workload_table(drain: Drain) -> Table:
    groups: dict[str, list[DrainedPod]] = defaultdict(list)
    for pod in drain.pods:
        groups[f"{pod.decision.namespace}/{pod.workload or f'Pod/{pod.decision.name}'}"].append(pod)
    rows = []
    for name, pods in sorted(
        groups.items(),
        key=lambda group: (all(p.decision.node and not p.decision.obstacle for p in group[1]), group[0]),
    ):
        nodes = Counter(pod.decision.node for pod in pods if pod.decision.node and not pod.decision.obstacle)
        moved = Span(
            f"{nodes.total():,}/{len(pods):,}", Tone.GOOD if nodes.total() == len(pods) else Tone.BAD
        )
        where = whereabouts(nodes)
        if pods[0].workload is None:
            fate = f"it would fit on {listed(nodes)}" if nodes else "it would fit nowhere"
            rows.append(Row([name, Span("gone", Tone.WARNING), "-"], [f"if it were created again, {fate}"]))
        else:
            rows.append(
                Row([name, moved, where], [listed(sorted(nodes))] if nodes and where not in nodes else [])
            )
    return Table(["Workload", "Moved", "To"], rows, numeric=frozenset([1]))


def _pod_table(drain: Drain) -> Table:
    rows = [
        Row([p.decision.key, str(p.batch), p.source, p.decision.node or Span("nowhere", Tone.BAD)])
        for p in drain.pods
    ]
    return Table(["Pod", "Batch", "From", "To"], rows, numeric=frozenset([1]))


def _notes(drain: Drain, most: int) -> Iterator[Line]:
    def names(pods: Iterator[DrainedPod]) -> str:
        return listed(dict.fromkeys(pod.decision.key for pod in pods), most)

    if unowned := names(pod for pod in drain.pods if pod.workload is None):
        yield [
            Span("No controller: ", Tone.WARNING),
            f"{unowned}. kubectl drain needs --force, and nothing creates them again.",
        ]
    if returning := names(pod for pod in drain.pods if pod.comes_back and not pod.decision.obstacle):
        yield [
            Span("Back on a drained node: ", Tone.WARNING),
            f"{returning}. They tolerate the cordon; --remove-node tells whether they fit elsewhere.",
        ]
    named = {hold.pod for each in drain.kept_nodes[:most] for hold in each.holds[:most]}
    protected = (pod for pod in drain.pods if pod.protection and pod.decision.key not in named)
    if marked := listed(dict.fromkeys(f"{pod.decision.key} ({pod.protection})" for pod in protected), most):
        yield [
            Span("Do not disrupt: ", Tone.WARNING),
            f"{marked}. Autoscalers wait for them; kubectl drain does not.",
        ]
    for node, autoscaler, holds in drain.kept_nodes[:most]:
        reasons = "; ".join(hold.summary for hold in holds[:most])
        more = f"; and {len(holds) - most:,} more" * (len(holds) > most)
        yield [
            Span(f"{TITLES[autoscaler]} would not remove {node} itself: ", Tone.WARNING),
            f"{reasons}{more}.",
        ]
    if hidden := len(drain.kept_nodes[most:]):
        yield f"The autoscaler would keep {counted(hidden, 'more node')} too: see -o wide."
    if drain.lost_nodes:
        yield [
            Span("Unreachable: ", Tone.WARNING),
            f"{listed(drain.lost_nodes, most)}. Evicted pods stay Terminating, and kubectl drain waits.",
        ]
    if len(drain.batches) > 1 and drain.failures:
        yield "A pod without a node is down until its batch is back, and is tried again then."
    if drain.slowed_by:
        yield f"Budgets that only slow the drain: {listed(drain.slowed_by, most)}."
    if drain.staying:
        yield f"{counted(drain.staying, 'DaemonSet or static pod stays', 'DaemonSet or static pods stay')}."


def drain_document(drain: Drain, top: int | None) -> Document:
    return envelope("Drain", drain) | {
        "batches": drain.batches,
        "pods": [
            decision_document(pod.decision)
            | {
                "from": pod.source,
                "workload": pod.workload,
                "batch": pod.batch,
                "doNotDisrupt": pod.do_not_disrupt,
                "comesBack": pod.comes_back,
            }
            for pod in drain.pods[:top]
        ],
        "blockedBy": [blocker.budget for blocker in drain.blocked_by],
        "blockers": [blocker._asdict() for blocker in drain.blocked_by],
        "slowedBy": drain.slowed_by,
        "staying": drain.staying,
        "keptNodes": [
            {"node": node, "autoscaler": autoscaler, "reasons": [hold.summary for hold in holds]}
            for node, autoscaler, holds in drain.kept_nodes[:top]
        ],
        "failures": failures_document(drain.failures[:top]),
        "hindered": hindered_document(drain.hindered[:top]),
        "surge": drain.surge,
        "smallestSurge": smallest.nodes
        if (smallest := drain.smallest_surge) and smallest.is_enough
        else None,
        "addedNodes": added_document(drain.added_nodes),
        "evicted": evictions_document(drain.evictions[:top]),
    }
