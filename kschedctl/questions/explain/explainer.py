"""`explain`: why a pod is pending, or why it would go where it would."""

from __future__ import annotations

from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.pod import DEFAULT_SCHEDULER, Pod
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.cluster.owners import top_owner_name
from kschedctl.fixes.candidates import Candidate, candidates
from kschedctl.fixes.goal import Goal, Subject
from kschedctl.fixes.pools import PoolFixFinder
from kschedctl.fixes.refusals import refusal_remedies
from kschedctl.fixes.report import FixReport, fix_report, for_replica, in_order
from kschedctl.fixes.rollouts import rollout_remedies
from kschedctl.fixes.search import Fix, FixFinder
from kschedctl.framework.diagnosis import Diagnosis
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed, roughly
from kschedctl.plugins.node_resources.slips import tiny_memory_slip
from kschedctl.plugins.volumes.claims import claims_of
from kschedctl.questions.decision import Decision, Observed
from kschedctl.questions.events import waited
from kschedctl.questions.explain import partial_input
from kschedctl.questions.explain.analysis import analyse
from kschedctl.questions.explain.autoscaler import Outlook, autoscaler_word
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.explain.forecast import Forecast
from kschedctl.questions.explain.records import (
    Advice,
    Analysis,
    Explanation,
    PodReport,
    RecordCheck,
    WaitingReason,
)
from kschedctl.questions.explain.self_check import check_against_record
from kschedctl.questions.explain.waiting import waiting_on_node, without_pods
from kschedctl.questions.obstacles.gangs import gang_obstacle
from kschedctl.questions.obstacles.kueue import kueue_obstacle
from kschedctl.questions.obstacles.obstacle import Obstacle
from kschedctl.questions.obstacles.provisioning import provisioning_obstacle
from kschedctl.questions.obstacles.refusals import refusal_obstacle
from kschedctl.questions.obstacles.scheduler import is_untried, scheduler_obstacle
from kschedctl.questions.pod_caveats import pod_caveats
from kschedctl.questions.subjects import Scope
from kschedctl.simulation.deciding import decide
from kschedctl.simulation.simulation import Simulation


@dataclass(frozen=True)
class _Finding:
    decision: Decision
    analysis: Analysis
    goal: Goal | None = None
    fixes: Sequence[Fix] = ()


def explain(
    simulation: Simulation,
    subjects: Sequence[Subject],
    scope: Scope | None,
    depth: Depth,
    autoscalers: Sequence[Autoscaler] = (),
) -> Explanation:
    """Explain the subjects and the scope's pending pods. Each is judged alone, but scaled for together."""
    cluster = simulation.cluster
    pending = scope.pods(cluster, pending_only=True) if scope else []
    named = {subject.pod for subject in subjects}
    subjects = [*subjects, *(Subject(pod) for pod in pending if not pod.spec.node_name and pod not in named)]
    if depth.summarises and scope is not None and len({subject.equivalence_key for subject in subjects}) > 1:
        depth = replace(depth, fixes=1)  # all that a list of many pods has room for
    explainer, is_autoscaled = Explainer(simulation, depth), bool(simulation.autoscalers)
    forecast = Forecast(simulation, autoscalers, subjects)
    reports = [explainer.report(subject, forecast.outlook(subject)) for subject in subjects]
    if is_autoscaled:
        reports = [replace(each, decision=forecast.counted_in(each.decision)) for each in reports]
    waiting = [waiting_on_node(simulation, pod) for pod in pending if pod.spec.node_name]
    podless = list(without_pods(simulation, scope)) if scope else []
    return Explanation(
        simulation.basis,
        list(simulation.caveats),
        reports,
        str(scope) if scope else None,
        waiting,
        podless,
        scale_up=forecast.scale_up,
        is_autoscaled=is_autoscaled,
    )


class Explainer:
    """Works identical pods out once. The cluster must not change between calls."""

    def __init__(
        self,
        simulation: Simulation,
        depth: Depth,
        imagined: Container[str] | None = None,
        avoid: Collection[str] = (),
    ) -> None:
        """Prepare to explain. A dry run gives the pods that it has placed, and the nodes that it drains."""
        self._simulation, self._depth, self._imagined, self._avoid = simulation, depth, imagined, avoid
        self._findings: dict[Hashable, _Finding] = {}
        self._fix_reports: dict[int, list[FixReport]] = {}
        # Pods are shown as one if they share their analysis.
        self._unjudged_analyses: dict[Hashable, Analysis] = {}
        self._scheduler_obstacle = cache(partial(scheduler_obstacle, simulation))

    def report(self, subject: Subject, outlook: Outlook | None = None) -> PodReport:
        simulation, pod = self._simulation, subject.pod
        if simulation.coverage.denied is not None:
            return self._unjudged(subject)
        if (finding := self._findings.get(subject.equivalence_key)) is None:
            finding = self._findings[subject.equivalence_key] = self._find(subject, outlook)
        exists = subject.manifest is None
        is_starting = exists and bool(pod.spec.node_name) and pod.status.phase == "Pending"
        waiting = waiting_on_node(simulation, pod) if is_starting else None
        obstacle = waiting.obstacle if waiting else self._obstacle(subject)
        observed = Observed.of(pod) if exists else None
        decision = replace(finding.decision, name=pod.name, observed=observed, obstacle=obstacle)
        is_ours = exists and decision.outcome is not Outcome.UNKNOWN
        owner, wait = top_owner_name(simulation.cluster, pod), waited(pod, simulation.basis.now)
        is_recorded = is_ours and not (obstacle and decision.outcome is Outcome.SCHEDULED)
        word = None
        if not pod.spec.node_name and decision.outcome in (Outcome.UNSCHEDULABLE, Outcome.UNKNOWN):
            word = autoscaler_word(simulation, pod, outlook, exists=exists and self._imagined is None)
        fixes = in_order(self._fixes(finding, pod), node_is_coming=bool(word and word.node_is_coming))
        report = PodReport(
            decision,
            owner,
            finding.analysis,
            list(waiting.fixes) if waiting and obstacle else fixes,
            list(self._situation(subject, waiting, obstacle)),
            check_against_record(simulation.cluster, pod, decision, finding.analysis)
            if is_recorded
            else None,
            word,
            has_gates=bool(pod.spec.scheduling_gates),
            replicas=finding.goal.wanted if finding.goal else 0,
            waited=roughly(wait) if wait and (is_starting or not pod.spec.node_name) else "",
        )
        if is_ours and self._imagined is None and not simulation.basis.what_if:
            report = self._deferring_to_record(pod, report)
        simulation.add_caveats(self._caveats(subject, report))
        return report

    def _obstacle(self, subject: Subject) -> Obstacle | None:
        """Name the first step that is stuck on a pod's way to a node and its volumes."""
        simulation, pod = self._simulation, subject.pod
        if subject.rejection is not None:
            refusal = refusal_obstacle(subject.rejection, pod.namespace)
            return refusal if refusal.has_remedy else None
        if subject.manifest is not None or self._imagined is not None:
            return provisioning_obstacle(simulation, pod)
        if pod.spec.node_name:
            return None
        if pod.spec.scheduling_gates:
            return kueue_obstacle(simulation, pod)
        if pod.scheduler_name != DEFAULT_SCHEDULER and (held := gang_obstacle(simulation.cluster, pod)):
            return held
        # While it waits for a volume to be made, the scheduler sets no condition.
        is_binding = any(
            claim.metadata.annotations.selected_node for claim in claims_of(simulation.cluster, pod)
        )
        if not is_binding and is_untried(simulation, pod):
            return self._scheduler_obstacle(pod.scheduler_name)
        return provisioning_obstacle(simulation, pod)

    def _deferring_to_record(self, pod: Pod, report: PodReport) -> PodReport:
        """Answer Unknown if our result contradicts the cluster's record, and the input is partial."""
        outcome = report.decision.outcome
        if pod.spec.node_name:
            differs = outcome is Outcome.UNSCHEDULABLE and not pod.finished
        else:
            differs = report.record is not None and not report.record.matches
        if not differs or not (gaps := partial_input.gaps_for(self._simulation, pod)):
            return report
        return replace(
            report,
            decision=Decision(
                pod.namespace,
                pod.name,
                Outcome.UNKNOWN,
                observed=report.decision.observed,
                obstacle=report.decision.obstacle,
            ),
            analysis=self._unjudged_analyses.setdefault(
                id(report.analysis),
                replace(report.analysis, lead=None, best_nodes=[], margin="", preemption="", victims=[]),
            ),
            fixes=[],
            lacks_input=True,
            record=report.record and RecordCheck(False, "This differs from the message on the pod."),
            situation=[partial_input.contradiction(self._simulation, pod, outcome, gaps)],
        )

    def _unjudged(self, subject: Subject) -> PodReport:
        simulation, pod, exists = self._simulation, subject.pod, subject.manifest is None
        owner = top_owner_name(simulation.cluster, pod)
        notes = partial_input.known_facts(simulation, pod, exists=exists)
        situation = [partial_input.out_of_sight(simulation, pod, exists=exists)]
        if subject.rejection is not None:
            situation.insert(0, f"By what can be read, the API server would refuse it: {subject.rejection}")
        return PodReport(
            Decision(
                pod.namespace,
                pod.name,
                Outcome.UNKNOWN,
                observed=Observed.of(pod) if exists else None,
                obstacle=self._obstacle(subject) if exists else None,
            ),
            owner,
            self._unjudged_analyses.setdefault((subject.equivalence_key, *notes), Analysis(notes=notes)),
            situation=situation,
            lacks_input=True,
            autoscaler=None if pod.spec.node_name else autoscaler_word(simulation, pod, None, exists=exists),
        )

    def _find(self, subject: Subject, outlook: Outlook | None) -> _Finding:
        simulation, pod = self._simulation, subject.pod
        own_profile = simulation.profile_for(pod)
        profile = own_profile or simulation.default_profile()
        goal_of = partial(Goal.of, simulation, subject, self._imagined or ())
        if subject.rejection is not None:
            decision = Decision(pod.namespace, pod.name, Outcome.REJECTED, message=subject.rejection)
            goal = goal_of()
            remedies = refusal_remedies(simulation, goal, subject.rejection) if goal.is_controlled else ()
            fixes = FixFinder(simulation, goal, profile).find(Candidate((each,)) for each in remedies)
            refusal = refusal_obstacle(subject.rejection, pod.namespace)
            advice = Advice.on(None if refusal.has_remedy else refusal, leads=True)
            return _Finding(decision, Analysis(len(simulation.cluster.nodes), advice=advice), goal, fixes)
        goal = replace(goal_of(), drained=self._avoid)
        with simulation.trial(keep_caveats=True):
            if subject.manifest is None and pod.spec.node_name:
                goal = replace(goal, pod=(pod := pod.unbound()), pending=[pod])
            if (namesake := simulation.cluster.get(Pod, pod.name, pod.namespace)) and namesake is not pod:
                simulation.cluster.delete(namesake)
            attempt = decide(simulation, pod, profile, trace=self._depth.trace)
            diagnosis = Diagnosis(attempt, self._avoid)
            analysis = analyse(simulation, attempt, diagnosis, self._depth)
            if own_profile is None:
                return _Finding(Decision(pod.namespace, pod.name, Outcome.UNKNOWN), analysis)
            found: list[Candidate] = []
            if attempt.outcome is Outcome.UNSCHEDULABLE and not attempt.is_refused_late:
                found = candidates(simulation.cluster, pod, diagnosis)
                found += (Candidate((each,)) for each in rollout_remedies(simulation, goal))
            elif attempt.outcome is Outcome.SCHEDULED and (slip := tiny_memory_slip(pod)):
                found = [Candidate((slip.remedy,))]
            fixes = FixFinder(simulation, goal, profile).find(found, self._depth.fixes)
            if outlook is not None and outlook.refusals and attempt.outcome is Outcome.UNSCHEDULABLE:
                pools = PoolFixFinder(simulation, outlook.autoscalers, goal)
                fixes += pools.find(outlook.refusals, found, self._depth.fixes)
            return _Finding(Decision.of(attempt), analysis, goal, fixes)

    def _fixes(self, finding: _Finding, pod: Pod) -> list[FixReport]:
        """Describe the fixes for this pod. Those of a workload are the same for all its replicas."""
        if (goal := finding.goal) is None or (model := goal.pod) is None:
            return []
        if pod.controller is None and pod.name != model.name:
            fixes = (fix.for_pod(pod) for fix in finding.fixes)
            return self._described(replace(goal, pod=pod, pending=[pod]), fixes)
        if id(finding) not in self._fix_reports:
            self._fix_reports[id(finding)] = self._described(goal, finding.fixes)
        return [for_replica(report, model, pod) for report in self._fix_reports[id(finding)]]

    def _described(self, goal: Goal, fixes: Iterable[Fix]) -> list[FixReport]:
        return list(filter(None, (fix_report(self._simulation, goal, fix) for fix in fixes)))

    def _situation(
        self, subject: Subject, waiting: WaitingReason | None, obstacle: Obstacle | None
    ) -> Iterator[str]:
        pod, simulation = subject.pod, self._simulation
        if obstacle is not None:
            return
        if subject.manifest is None and pod.spec.node_name:
            if waiting is not None:
                yield f"The scheduler's part is done. The pod is {waiting.message}"
            state = f"has finished ({pod.status.phase}) on" if pod.finished else "is on"
            yield f"It {state} {pod.spec.node_name}. Below, it is lifted out and scheduled again."
        if gates := [gate.name for gate in pod.spec.scheduling_gates]:
            yield (
                f"It is held by the gate {listed(gates)}. "
                "Only the controller that set a gate should remove it."
            )
        if subject.rejection is None and simulation.profile_for(pod) is None:
            yield (
                f"It is for the scheduler {pod.scheduler_name}, which is not in the config. "
                "If no such scheduler runs, the pod stays pending without any event. "
                "Below is what the default profile would say. "
                f"To take that as the answer, give --assume-scheduler {pod.scheduler_name}=default-scheduler"
            )

    def _caveats(self, subject: Subject, report: PodReport) -> Iterator[Caveat]:
        simulation, pod, outcome = self._simulation, subject.pod, report.decision.outcome
        yield from pod_caveats(simulation, pod, outcome)
        if report.autoscaler is not None and report.autoscaler.caveat is not None:
            yield report.autoscaler.caveat
        if report.record is not None and not report.record.matches:
            yield Caveat(
                CaveatCode.RECORD_DIFFERS,
                "The scheduler recorded something else for a pod. The cluster may have changed since, "
                "the input may be partial, or the scheduler may have another config (--config).",
            )
        if subject.manifest is not None and pod.spec.node_name:
            message = (
                "A pod with nodeName bypasses the scheduler. The kubelet checks only some of these rules."
            )
            yield Caveat(CaveatCode.NODE_NAME_SET, message)
