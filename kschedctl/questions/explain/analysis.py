"""From one scheduling attempt to the causes, notes and tables that explain it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from kschedctl.api.paths import dotted
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import names_of
from kschedctl.framework.diagnosis import Cause, Diagnosis, Group
from kschedctl.framework.extenders import extenders_for
from kschedctl.framework.failure import Barrier, Pointer
from kschedctl.framework.schedule_one import Attempt, Outcome, nodes_to_find
from kschedctl.framework.status import Code
from kschedctl.phrases import listed
from kschedctl.plugins.inter_pod_affinity.failures import AntiAffinityUnmet, ExistingAntiAffinityUnmet
from kschedctl.plugins.node_resources.slips import tiny_memory_slip
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.explain.margin import margin_sentence
from kschedctl.questions.explain.nodes import NodeReporter
from kschedctl.questions.explain.records import (
    Advice,
    Analysis,
    CauseReport,
    GroupReport,
    Lead,
    VictimReport,
)
from kschedctl.questions.explain.remarks import remarks_on_choice
from kschedctl.questions.node_names import name_nodes
from kschedctl.questions.obstacles.root_causes import RootCause, root_cause
from kschedctl.simulation.deciding import consequences
from kschedctl.simulation.simulation import Simulation

_GROUPS_WITH_NOTES = 6


def analyse(simulation: Simulation, attempt: Attempt, diagnosis: Diagnosis, depth: Depth) -> Analysis:
    cluster, alone = simulation.cluster, attempt.filtering.alone
    reporter = NodeReporter(attempt, diagnosis)
    feasible = int(attempt.filtering.feasible.sum())
    # The winner, and the best node that does not tie with it.
    ties = len(attempt.tied)
    rivals = (
        [*reporter.ranking[:1].tolist(), *reporter.ranking[ties : len(attempt.scoring.nodes)][:1].tolist()]
        if attempt.scoring
        else []
    )
    ranked = reporter.ranking[: depth.nodes].tolist()
    chosen = [reporter.report(node, with_facts=True) for node in depth.chosen]
    failing = [group for group in diagnosis.groups if group.causes or (diagnosis.of_pod and feasible == 0)]
    relevant = _relevant(diagnosis, [group for group in failing if group.is_meant])
    root = (
        root_cause(cluster, diagnosis) if attempt.outcome is Outcome.UNSCHEDULABLE and not feasible else None
    )
    not_meant = {cause.failure.problem(): int(nodes.sum()) for cause, nodes in diagnosis.narrowing.items()}
    return Analysis(
        node_count=len(cluster.nodes),
        feasible_count=feasible,
        best_nodes=names_of(cluster, attempt.tied),
        filters=[name for name, verdicts in alone.items() if verdicts is not None],
        skipped_filters=[name for name, verdicts in alone.items() if verdicts is None],
        nodes=[reporter.report(node, with_facts=node in rivals) for node in ranked],
        chosen=chosen,
        causes=[_cause_report(attempt, cause) for cause in dict.fromkeys([*relevant, *diagnosis.causes])],
        lead=_lead(attempt, diagnosis, failing, root.sentence if root else ""),
        groups=[
            _group_report(
                attempt, group, worded=depth.groups is None or (index < depth.groups and group.is_meant)
            )
            for index, group in enumerate(failing)
        ],
        not_meant={} if attempt.cycle.pod.is_daemon else not_meant,
        notes=list(
            dict.fromkeys(
                [*_scheduling_notes(attempt, feasible), *(_notes(relevant) if feasible < 2 else ())]
            )
        ),
        advice=_true_remedy(simulation, root) or list(map(Advice, _advice(attempt, relevant))),
        margin=margin_sentence(chosen if len(chosen) == 2 else list(map(reporter.report, rivals))),
        preemption=attempt.post_filter.explanation if attempt.post_filter else "",
        victims=_victims(simulation, attempt),
        trace=attempt.cycle.trace or [],
        reasons=attempt.reasons,
    )


def _relevant(diagnosis: Diagnosis, groups: list[Group]) -> dict[Cause, Ints]:
    """Pick the causes that a reader should hear more of, with the nodes where they matter."""
    relevant = {cause: np.flatnonzero(cause.where) for cause in diagnosis.of_pod}
    for group in groups[:_GROUPS_WITH_NOTES]:
        peers = [other for other in groups if other.barrier is group.barrier]
        for cause in (cause for cause in group.causes if cause not in relevant):
            nodes = np.concatenate([peer.nodes for peer in peers if cause in peer.causes])
            relevant[cause] = cause.nearest_first(nodes)
    for cause, ruled_out in diagnosis.narrowing.items():  # the pod's own text does not say where a volume is
        if cause.failure.pointer is Pointer.VOLUME:
            relevant.setdefault(cause, np.flatnonzero(ruled_out))
    return relevant


def _true_remedy(simulation: Simulation, root: RootCause | None) -> list[Advice]:
    if root is None or not root.advice:
        return []
    return [Advice(root.advice, True, simulation.basis.kubectl(*root.kubectl) if root.kubectl else "")]


def _advice(attempt: Attempt, causes: Iterable[Cause]) -> list[str]:
    if attempt.is_refused_late:
        return ["A node has room for the pod. Check the plugin that refuses it: --trace shows each step."]
    fails_to_score = attempt.outcome is Outcome.UNSCHEDULABLE and attempt.filtering.feasible.any()
    if fails_to_score or attempt.filtering.halt.code is Code.ERROR:
        return ["This is an error, and not a lack of room: check what it names, and the scheduler's config."]
    return list(dict.fromkeys(filter(None, (cause.failure.advice() for cause in causes))))


def _notes(relevant: dict[Cause, Ints]) -> Iterator[str]:
    for cause, nodes in relevant.items():
        if len(own := nodes[cause.failure.where[nodes]]):
            yield from cause.failure.notes(own)


def _scheduling_notes(attempt: Attempt, feasible: int) -> Iterator[str]:
    cycle = attempt.cycle
    if not attempt.is_refused_late:  # in which case they are the cause
        yield from cycle.permits.notes[cycle.pod.key].values()
    for extender in extenders_for(cycle) if attempt.node is not None else ():
        if extender.binds:
            yield f"The scheduler would bind through {extender.url}, which is never called."
    if cycle.bare_nodes:
        yield "An extender sent whole nodes back, so the scorers see them without their pods and images."
    if slip := tiny_memory_slip(cycle.pod):
        yield (
            "No program starts with so little memory: m means thousandths of a byte, "
            f"and a bare number bytes. Is {slip.amount} meant?"
        )
    yield from remarks_on_choice(attempt)
    if attempt.filtering.nominated is not None:
        name = cycle.cluster.nodes[attempt.filtering.nominated].name
        yield f"The pod is nominated to {name}, so the scheduler takes that node without scoring."
    elif attempt.scoring is not None and len(attempt.scoring.nodes) < feasible:
        yield (
            f"Only {len(attempt.scoring.nodes):,} of the {feasible:,} nodes that fit were sampled and scored."
        )
    elif (sought := nodes_to_find(cycle)) < feasible:
        yield (
            f"The real scheduler stops at the first {sought:,} nodes that fit, of {feasible:,} "
            "(percentageOfNodesToScore), so it may choose another."
        )


def _lead(attempt: Attempt, diagnosis: Diagnosis, groups: list[Group], because: str) -> Lead | None:
    if attempt.is_refused_late:
        notes = attempt.cycle.permits.notes[attempt.cycle.pod.key].values()
        return Lead(" ".join(notes) or f"a node was chosen, but the pod was not bound: {attempt.message}")
    if attempt.filtering.feasible.any():
        has_failed = attempt.outcome is Outcome.UNSCHEDULABLE
        return Lead(f"the scheduler fails while scoring: {attempt.message}") if has_failed else None
    if attempt.filtering.halt.code is Code.ERROR:
        return Lead(f"the scheduler fails with an error: {attempt.filtering.halt.message}")
    if diagnosis.of_pod:
        problems = listed(cause.failure.problem() for cause in diagnosis.of_pod)
        return Lead(problems, field=dotted(diagnosis.of_pod[0].failure.field()), key=problems)
    if not groups:
        return Lead("the cluster has no nodes")
    nodes, (first, *others) = groups[0].nodes, groups[0].causes
    # Beside what rules the nodes out or has slipped, how full they are is only noise.
    is_decisive = first.failure.barrier is Barrier.EXCLUDED or first.failure.slips[nodes[0]]
    others = [cause for cause in others if not is_decisive or cause.failure.barrier > Barrier.CROWDED]
    if isinstance(first.failure, AntiAffinityUnmet):  # the others' rule is mostly the same one
        others = [cause for cause in others if not isinstance(cause.failure, ExistingAntiAffinityUnmet)]
    what = "; also ".join([first.describe(nodes), *(cause.failure.problem() for cause in others)])
    cluster = attempt.cycle.cluster
    where = (
        f"all {len(nodes):,} nodes" if len(nodes) == len(cluster.nodes) > 1 else name_nodes(cluster, nodes)
    )
    key = where, first.failure.status if first.failure.barrier is Barrier.CROWDED else what
    return Lead(what, where, dotted(first.failure.field()), because, key)


def _cause_report(attempt: Attempt, cause: Cause) -> CauseReport:
    nodes, failure = np.flatnonzero(cause.where), cause.failure
    names = names_of(attempt.cycle.cluster, nodes)
    return CauseReport(cause.plugin, cause.describe(nodes), dotted(failure.field()), names, failure.barrier)


def _group_report(attempt: Attempt, group: Group, worded: bool) -> GroupReport:
    alone = attempt.filtering.alone.items()
    counts = {name: int(np.count_nonzero(~v.ok[group.nodes])) for name, v in alone if v is not None}
    return GroupReport(
        name_nodes(attempt.cycle.cluster, group.nodes) if worded else "",
        len(group.nodes),
        group.barrier or Barrier.POD,
        {name: count for name, count in counts.items() if count},
        [cause.describe(group.nodes) for cause in group.causes] if worded else [],
        [name for name, unasked in attempt.filtering.unasked.items() if unasked[group.nodes].all()],
        group.is_meant,
    )


def _victims(simulation: Simulation, attempt: Attempt) -> list[VictimReport]:
    if attempt.post_filter is None or attempt.node is None:
        return []
    budgets = {victim.pod.key: victim.violated_budgets for victim in attempt.post_filter.victims}
    with simulation.trial(keep_caveats=True):
        moves = consequences(simulation, attempt)
    own = sorted((move for move in moves if move.pod in budgets), key=lambda move: (-move.priority, move.pod))
    return [VictimReport(move, budgets[move.pod]) for move in own]
