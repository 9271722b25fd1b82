"""DefaultPreemption: makes room for a pod by evicting pods of lower priority."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kschedctl.api.meta import Int32
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Mask
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.filtering import run_filters
from kschedctl.framework.interface import Args, PostFilterPlugin, PostFilterResult, PreEnqueuePlugin
from kschedctl.framework.status import (
    SUCCESS,
    Code,
    PluginError,
    Status,
    Verdicts,
    error,
    fit_error,
    unresolvable,
    unschedulable,
)
from kschedctl.phrases import aggregated, counted, listed, quoted
from kschedctl.plugins.default_preemption.choice import after_extenders, first_found, pick_one_node
from kschedctl.plugins.default_preemption.victims import Candidates, select_victims, without_lower_pods

_NOT_HELPFUL = unresolvable("Preemption is not helpful for scheduling")
_NO_VICTIMS = unresolvable("No preemption victims found for incoming pod")
# The plugins that track the removal of pods, and how each fails if its PreFilter did not run.
_NO_STATE_ERRORS = {
    "VolumeRestrictions": 'cannot read "PreFilterVolumeRestrictions" from cycleState',
    "PodTopologySpread": 'reading "PreFilterPodTopologySpread" from cycleState: not found',
    "InterPodAffinity": 'error reading "PreFilterInterPodAffinity" from cycleState: not found',
}


class DefaultPreemptionArgs(Args, frozen=True):
    min_candidate_nodes_percentage: Int32 = 10
    min_candidate_nodes_absolute: Int32 = 100

    def faults(self) -> Iterator[str]:
        percentage, absolute = self.min_candidate_nodes_percentage, self.min_candidate_nodes_absolute
        if not 0 <= percentage <= 100:
            yield f"minCandidateNodesPercentage: {percentage} is not in the range 0 to 100"
        if absolute < 0:
            yield "minCandidateNodesAbsolute: must not be negative"
        if percentage == absolute == 0:
            yield "minCandidateNodesAbsolute: cannot be 0 when minCandidateNodesPercentage is"


class DefaultPreemption(PreEnqueuePlugin, PostFilterPlugin):
    args_type = DefaultPreemptionArgs
    args: DefaultPreemptionArgs

    def pre_enqueue(self, cycle: Cycle) -> Status:
        """Admit every pod. Upstream holds one while it sends its victims' deletions; no snapshot shows it."""
        return SUCCESS

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> PostFilterResult:
        if (refusal := _ineligibility(cycle, verdicts)) is not None:
            return refusal
        size, potential = len(verdicts), verdicts.having(Code.UNSCHEDULABLE)
        emptied = without_lower_pods(cycle, potential)
        if len(emptied) and (name := next(filter(_NO_STATE_ERRORS.get, cycle.unprepared), None)):
            message = f"running RemovePod on PreFilter plugin {quoted(name)}: {_NO_STATE_ERRORS[name]}"
            return PostFilterResult(error(f"preemption: {message}"))
        has_victims = np.bincount(emptied.nodes, minlength=size) > 0
        remaining = Verdicts.uniform(size)
        if len(emptied):
            remaining = run_filters(cycle, emptied).spread(emptied.nodes, size)
        if not remaining.ok.all():
            emptied = without_lower_pods(cycle, has_victims & remaining.ok)

        if len(emptied) and len(candidates := select_victims(cycle, emptied)):
            return self._choose(cycle, candidates, int(potential.sum()))

        errors = [remaining[node].message for node in np.flatnonzero(remaining.having(Code.ERROR)).tolist()]
        names = (cycle.cluster.nodes[node].name for node in emptied.nodes.tolist())
        errors += [f"expected at least one victim pod on node {quoted(name)}" for name in names]
        if errors:
            return PostFilterResult(error(f"preemption: {aggregated(errors)}"))
        hopeless = Verdicts.first_of(size, [(~potential, _NOT_HELPFUL), (~has_victims, _NO_VICTIMS)])
        explanation = _why_not(cycle.pod, potential, has_victims, remaining)
        return PostFilterResult(
            unschedulable(f"preemption: {fit_error(hopeless.then(remaining))}"), explanation
        )

    def _choose(self, cycle: Cycle, candidates: Candidates, potential: int) -> PostFilterResult:
        share = potential * self.args.min_candidate_nodes_percentage // 100
        sought = max(share, self.args.min_candidate_nodes_absolute)
        is_draw = len(candidates) > sought and not cycle.sampler.is_enabled
        if cycle.sampler.is_enabled:
            candidates = first_found(candidates, sought, cycle.tie_breaker)
        try:
            candidates = after_extenders(cycle, candidates)
        except PluginError as failure:
            return PostFilterResult(
                error(f"preemption: {failure}"), f"Preemption fails at an extender: {failure}."
            )
        if not candidates:
            status = unschedulable("preemption: no candidate node for preemption")
            return PostFilterResult(status, "Evicting pods would make room, but an extender rules it out.")
        winner, explanation = pick_one_node(cycle.cluster, candidates)
        if is_draw:
            explanation += f" The real scheduler stops looking at {sought:,}, so it may choose another."
        ((node, victims),) = winner.listed(cycle.cluster).items()
        found = cycle.behaviours.preemption_found.format(
            node=cycle.cluster.nodes[node].name, count=len(victims)
        )
        status = Status(Code.SUCCESS, (found,)) if found else SUCCESS
        return PostFilterResult(status, explanation, node, victims)


def _ineligibility(cycle: Cycle, verdicts: Verdicts) -> PostFilterResult | None:
    pod, cluster = cycle.pod, cycle.cluster
    if pod.spec.preemption_policy == "Never":
        status = unschedulable("preemption: not eligible due to preemptionPolicy=Never.")
        source = f"PriorityClass {quoted(name)}" if (name := pod.spec.priority_class_name) else "it"
        return PostFilterResult(
            status, f"The pod evicts no lower-priority pod: {source} has preemptionPolicy Never."
        )
    node = cluster.node_row(pod.status.nominated_node_name)
    if node is None or verdicts[node].code is Code.UNRESOLVABLE:
        return None
    neighbours = cluster.residents(node)
    if leaving := [
        other.key for other in neighbours if other.priority < pod.priority and _is_preempted(other)
    ]:
        status = unschedulable("preemption: not eligible due to a terminating pod on the nominated node.")
        where = pod.status.nominated_node_name
        return PostFilterResult(
            status, f"The pod has preempted already, and waits for {listed(leaving)} to leave {where}."
        )
    return None


def _is_preempted(pod: Pod) -> bool:
    mark = pod.status.condition("DisruptionTarget")
    is_marked = mark is not None and (mark.status, mark.reason) == ("True", "PreemptionByScheduler")
    return pod.terminating and is_marked


def _why_not(pod: Pod, potential: Mask, has_victims: Mask, remaining: Verdicts) -> str:
    if not potential.any():
        return "Preemption cannot help: evicting pods would not change why any node is ruled out."
    reasons = []
    if count := int((potential & ~has_victims).sum()):
        reasons.append(
            f"on {counted(count, 'node')}, no pod has a lower priority than this one ({pod.priority})"
        )
    if count := int(has_victims.sum()):
        left = listed(reason for reason, _ in remaining.histogram().most_common())
        reasons.append(
            f"evicting every lower-priority pod is not enough on {counted(count, 'node')} ({left})"
        )
    if not potential.all():
        reasons.append("evictions would not change what rules out the rest")
    return f"Preemption cannot help: {'; '.join(reasons)}."
