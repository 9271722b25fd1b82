"""`place`: where manifests would land, and what the what-if flags would do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.scale_up import scale_up
from kschedctl.controllers.base import Controller
from kschedctl.controllers.merging import Reading, reads_otherwise
from kschedctl.errors import InputError
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.questions.decision import Decision
from kschedctl.questions.dry_run import DryRun, foreseen_failures
from kschedctl.questions.endings import Ending
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.failures import BRIEF, FailedPods, decision_of, explain_failures
from kschedctl.questions.hindered import HinderedPods, hindered_among, not_created, with_hindrance
from kschedctl.questions.placing import Question, Run, all_deleted
from kschedctl.questions.pod_caveats import eviction_caveats
from kschedctl.questions.ties import affordable_draws, tie_caveats
from kschedctl.questions.utilisation import Pool, Utilisation, pools_for
from kschedctl.questions.workload_reports import WorkloadReport, report_on, report_on_displaced
from kschedctl.simulation.hindrances import Hindrance, HindranceCode
from kschedctl.simulation.moves import Move
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.what_if.applying import Changes
from kschedctl.what_if.auto_nodes import AddedNodes, Trial, fewest_nodes

_GONE = Hindrance(
    HindranceCode.NO_CONTROLLER,
    "it has no controller, so nothing creates it again",
    None,
    "Run it under a Deployment, a StatefulSet or a Job.",
)


@dataclass(frozen=True)
class Placement(DryRun):
    # In scheduling order, each with its workload.
    pods: list[tuple[Decision, str]]
    workloads: list[WorkloadReport]
    failures: list[FailedPods]
    hindered: list[HinderedPods]
    evictions: list[Move]
    before: Utilisation
    after: Utilisation
    # The nodes that the pods may use.
    pools: list[Pool]
    notes: list[str]
    skipped_kinds: dict[str, int]
    added_nodes: AddedNodes | None = None
    # None if the run was too large to compare with others.
    ending: Ending | None = None

    def outcomes(self) -> list[Outcome]:
        """List the outcomes, with one for each workload that lacks pods: those have no decision."""
        all_doubtful: dict[tuple[str, str], bool] = {}
        for each in self.failures if self.doubtful else ():
            key = each.pods[0].namespace, each.workload
            all_doubtful[key] = all_doubtful.get(key, True) and all(
                pod.key in self.doubtful for pod in each.pods
            )
        shortfalls = [
            Outcome.UNKNOWN
            if all_doubtful.get((each.namespace, each.name)) and not each.not_started
            else Outcome.UNSCHEDULABLE
            for each in self.workloads
            if each.falls_short
        ]
        return [self.outcome_of(decision) for decision, _ in self.pods] + shortfalls

    @property
    def lacks_nodes(self) -> bool:
        moves = (*self.evictions, *self.basis.displaced)
        return any(each.lacks_nodes for each in self.failures) or any(move.is_stranded for move in moves)

    def foreseeing(self, scaled: Self) -> Self:
        return replace(self, failures=foreseen_failures(self.failures, scaled.failures))


def place(
    simulation: Simulation,
    manifests: Inventory | None,
    changes: Changes | None = None,
    *,
    replicas: int | None = None,
    depth: Depth = BRIEF,
    is_brief: bool = False,
) -> Placement:
    """Make the changes and apply the manifests, with the fewest `auto` nodes.

    A brief answer is not checked for how it depends on ties, or on what was applied before.
    """
    question, is_enough = Question(simulation, manifests, changes or Changes(), replicas), False
    if question.changes.has_auto:
        count, is_enough = fewest_nodes(lambda count: _trial(replace(question, auto=count)))
        question = replace(question, auto=count)
    with simulation.trial() as queue:
        run = Run(question, is_watched=True)
        draws = affordable_draws(simulation, len(run.controllers) + len(run.judged_moves()))
        ending, is_tight = run.ending() if draws else None, queue.setbacks > 0
        presumed = [each for each in run.controllers if each.manifest.is_presumed]
        fails = bool(presumed) and run.left_out() > 0
        placement = _report(question, run, depth)
        if not draws and not presumed:  # a large run, which is not made again
            simulation.transaction.keep()
    if is_brief:
        return placement
    doubts = list(_reading_caveats(question, presumed, fails))
    if ending is not None:
        doubts += tie_caveats(simulation, lambda: Run(question).ending(), ending, draws, is_tight)
    added = run.effects.auto and run.effects.auto.report(is_enough)
    return replace(placement, caveats=placement.caveats + doubts, added_nodes=added, ending=ending)


def _trial(question: Question) -> Trial:
    with question.simulation.trial():
        return Run(question).as_trial()


def _reading_caveats(question: Question, presumed: list[Controller], fails: bool) -> Iterator[Caveat]:
    """Yield a caveat if the verdict hangs on what was applied before, and the input does not tell."""
    for reading, fate in (
        (Reading.ALL_STAY, "stay, as under kubectl apply"),
        (Reading.ALL_GO, "all go, replicas too"),
    ):
        if not (names := [str(each.manifest) for each in presumed if reads_otherwise(each, reading)]):
            continue
        with question.simulation.trial(), suppress(InputError):
            if (Run(replace(question, reading=reading)).left_out() > 0) != fails:
                yield Caveat(
                    CaveatCode.LAST_APPLIED,
                    f"The input does not tell which fields of {listed(names)} were applied before. "
                    f"If those that the manifest lacks {fate}, this would {'succeed' if fails else 'fail'}. "
                    "A live cluster tells, and so does a dump made with --show-managed-fields.",
                )
                return


def _report(question: Question, run: Run, depth: Depth) -> Placement:
    simulation, queue, displaced = question.simulation, question.simulation.queue, run.judged_moves()
    simulation.add_caveats(eviction_caveats(simulation, (name for _, name in displaced), is_drain=False))
    # By pod key: its workload, and the controller that has made it.
    makers: dict[str, tuple[str, Controller | None]] = {
        move.pod: (workload, None) for (_, workload), moves in displaced.items() for move in moves
    }
    for each in run.controllers:
        makers |= dict.fromkeys(
            (f"{each.manifest.obj.namespace}/{name}" for name in each.new), (str(each.manifest), each)
        )
    results = [(result, *makers[key]) for key, result in queue.results.items() if key in makers]
    results = [
        entry for entry in results if not (entry[2] and run.earlier_results.get(entry[0].pod.key) is entry[0])
    ]
    results += [
        (result, str(each.manifest), each)
        for each in run.controllers
        for result in each.refused
        if result.pod.key not in queue.results
    ]
    growth, lost = scale_up(simulation), run.effects.lost_nodes
    failures = explain_failures(
        simulation, map(_with_source, results), depth=depth, avoid=lost, scale_up=growth
    )
    workloads = [report_on_displaced(simulation, name, moves) for (_, name), moves in displaced.items()]
    for each in run.controllers:
        doomed = _doomed(each, len(failures), depth)
        workloads.append(report_on(each, run.watches.get(each), sum(len(group.pods) for group in doomed)))
        failures += doomed

    hindrances = {key: hindrance for key, hindrance in queue.hindrances.items() if key in makers}
    hindrances |= {move.pod: _GONE for moves in displaced.values() for move in moves if move.owner is None}
    decisions = {result.pod.key: (decision_of(result), workload) for result, workload, _ in results}
    decisions |= {
        key: (_unscheduled(simulation, key), makers[key][0]) for key in hindrances if key not in decisions
    }
    pods = [
        (with_hindrance(each, hindrances.get(key)), workload) for key, (each, workload) in decisions.items()
    ]
    notes = [note for each in run.controllers for note in each.notes]
    if (takers := [pod.key for pod in run.bystanders if pod.key not in makers]) and failures:
        notes.append(f"Room that comes free goes first to {listed(takers)}, pending already.")
    models = {
        workload: result.pod for result, workload, _ in sorted(results, key=lambda entry: bool(entry[0].node))
    }
    assert run.before is not None
    return Placement(
        simulation.basis,
        list(simulation.caveats),
        pods,
        workloads,
        failures,
        hindered_among(pods),
        run.victims,
        run.before,
        Utilisation.of(simulation),
        pools_for(
            simulation.cluster,
            [*models.values(), *(pod for each in run.controllers for pod in each.current[:1])],
        ),
        notes,
        dict(question.manifests.skipped_kinds) if question.manifests else {},
        scale_up=growth,
    )


def _with_source(entry: tuple[Result, str, Controller | None]) -> tuple[Result, str, Object | None]:
    result, workload, controller = entry
    is_given = controller is not None and not controller.is_follower
    return result, workload, controller.source_of(result.pod) if controller and is_given else None


def _unscheduled(simulation: Simulation, key: str) -> Decision:
    """Return the decision on a pod that the scheduler has not seen: it had its node, or does not exist."""
    namespace, _, name = key.partition("/")
    pod = simulation.cluster.get(Pod, name, namespace)
    if pod is not None and key in simulation.queue.starting.waiting:
        return Decision(namespace, name, Outcome.SCHEDULED, pod.spec.node_name)
    return not_created(key)


def _doomed(controller: Controller, explained: int, depth: Depth) -> list[FailedPods]:
    """Explain the pods that OnDelete would fail to bring back. Nothing shows until one is deleted."""
    if (
        controller.strategy != "OnDelete"
        or not controller.stale
        or controller.is_refused
        or controller.placed < controller.wanted
    ):
        return []
    with all_deleted(controller) as (again, results):
        failing = (each for each in results if each.node is None and each.outcome is not Outcome.UNKNOWN)
        sources = (_with_source((each, str(again.manifest), controller)) for each in failing)
        return explain_failures(controller.simulation, sources, explained, depth=depth)
