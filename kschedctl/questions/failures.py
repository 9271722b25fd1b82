"""The pods that a queue could not place: merged where they fail alike, and explained."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from kschedctl.api.meta import Object
from kschedctl.autoscalers.interface import at_work
from kschedctl.autoscalers.records import ScaleUp
from kschedctl.fixes.goal import Subject
from kschedctl.framework.interface import PermitPlugin
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.decision import Decision
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.explain.records import PodReport
from kschedctl.questions.pod_caveats import pod_caveats
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation

# Each takes a search for fixes.
_MOST_EXPLAINED = 12
# With more kinds of failure than this, a summary gives each a cause and one fix.
MOST_IN_FULL = 2
BRIEF = Depth(nodes=0, groups=3)


class FailedPods(NamedTuple):
    workload: str
    pods: list[Decision]
    # On the first of them. None if there were too many kinds of failure to explain each.
    report: PodReport | None

    @property
    def lacks_nodes(self) -> bool:
        return self.pods[0].outcome is Outcome.UNSCHEDULABLE


def decision_of(result: Result) -> Decision:
    victims = tuple(victim.key for victim in result.victims)
    return Decision(
        result.pod.namespace, result.pod.name, result.outcome, result.node, result.message, victims
    )


def explain_failures(
    simulation: Simulation,
    results: Iterable[tuple[Result, str, Object | None]],
    explained: int = 0,
    *,
    depth: Depth = BRIEF,
    avoid: Collection[str] = (),
    scale_up: ScaleUp | None = None,
) -> list[FailedPods]:
    """Group and explain the results that have no node. Each comes with its workload and any manifest.

    No cause or fix is sought on the nodes in `avoid`, which are being drained or lost.
    """
    groups: dict[object, list[tuple[Result, str, Object | None]]] = {}
    seen = set()
    for entry in results:
        result, workload, _ = entry
        if (kind := (result.pod.namespace, workload, result.outcome)) not in seen:
            seen.add(kind)
            simulation.add_caveats(pod_caveats(simulation, result.pod, result.outcome))
        if result.node is None:
            # The members of a gang fail together, each in its own way.
            profile = simulation.profile_for(result.pod)
            is_gang = profile is not None and bool(profile.at(PermitPlugin))
            # A reason may name the pod's own claim, so only the counts are compared.
            how = () if is_gang else (result.plugins, *sorted(result.reasons.values()))
            groups.setdefault((*kind, how), []).append(entry)
    if not groups:
        return []
    # Most dry runs have nothing to explain, and need not wait for these.
    from kschedctl.questions.explain.autoscaler import Outlook
    from kschedctl.questions.explain.explainer import Explainer

    if depth.summarises and explained + len(groups) > MOST_IN_FULL:
        depth = replace(depth, fixes=1)
    explainer = Explainer(simulation, depth, simulation.queue.results, avoid)
    failures = []
    for index, members in enumerate(groups.values(), explained):
        first, workload, manifest = members[0]
        rejection = first.message if first.outcome is Outcome.REJECTED else None
        keys, subject = [result.pod.key for result, _, _ in members], Subject(first.pod, manifest, rejection)
        outlook = Outlook.of(at_work(simulation), scale_up, keys) if scale_up else None
        report = explainer.report(subject, outlook) if index < _MOST_EXPLAINED else None
        report = report and replace(report, record=None, waited="")  # which are about another state
        failures.append(FailedPods(workload, [decision_of(result) for result, _, _ in members], report))
    return failures
