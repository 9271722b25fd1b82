"""VolumeBinding: every claim must be bound to, or be able to get, a volume that the node can reach."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy

import numpy as np

from kschedctl.api.meta import Object
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.cluster.claims import annotated, bind_claim
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import Args, PreBindPlugin, PreScorePlugin, ReservePlugin, ScorePlugin
from kschedctl.framework.status import SKIP, SUCCESS, Status, Verdicts, unresolvable
from kschedctl.phrases import listed
from kschedctl.plugins.broken_linear import Ratio, ShapePoint
from kschedctl.plugins.volumes.binding_failures import BIND_CONFLICT, NO_SPACE, VOLUME_GONE
from kschedctl.plugins.volumes.binding_plan import BindingPlan
from kschedctl.plugins.volumes.binding_score import fills, score_of
from kschedctl.plugins.volumes.claims import VolumePlugin

_PLAN = StateKey[BindingPlan]()
_BEFORE_RESERVE = StateKey[list[Object]]()


class VolumeBindingArgs(Args, frozen=True):
    bind_timeout_seconds: int = 600
    shape: tuple[ShapePoint, ...] | None = None

    def faults(self) -> Iterator[str]:
        if self.bind_timeout_seconds < 0:
            yield "bindTimeoutSeconds: must not be negative"
        yield from self.ratio.field_errors()

    @property
    def ratio(self) -> Ratio:
        """Return the scoring shape. By default, the emptier the better."""
        return Ratio(self.shape or (ShapePoint(0, 10), ShapePoint(100, 0)))


class VolumeBinding(VolumePlugin, PreScorePlugin, ScorePlugin, ReservePlugin, PreBindPlugin):
    args_type = VolumeBindingArgs
    args: VolumeBindingArgs

    def pre_filter(self, cycle: Cycle) -> Status | frozenset[str]:
        plan = BindingPlan(cycle)
        cycle.write(_PLAN, plan)
        if not plan.uses:
            return SKIP
        if plan.unusable:
            return plan.unusable[0].status
        hosts = plan.named_hosts() if cycle.behaviours.local_volumes_narrow_nodes else None
        return SUCCESS if hosts is None else hosts

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        plan = cycle.read(_PLAN)
        elsewhere = unresolvable(cycle.behaviours.volume_node_conflict)
        failing = {
            status: np.zeros(len(view), np.bool_)
            for status in (elsewhere, BIND_CONFLICT, NO_SPACE, VOLUME_GONE)
        }
        errors = []
        for checks in (plan.of_bound, plan.of_delayed):
            passed = np.ones(len(view), np.bool_)
            for check in checks:
                here = passed & check.where[view.nodes]
                passed &= ~here
                if check.status.rejects:
                    failing[check.status] |= here
                else:
                    errors.append((here, check.status))
        conflicts = Verdicts.all_of(len(view), ((where, status) for status, where in failing.items()))
        return Verdicts.first_of(len(view), errors).then(conflicts)

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        plan = cycle.read(_PLAN)
        return map(copy, (*plan.unusable, *plan.of_bound, *plan.of_delayed))

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return SUCCESS if cycle.behaviours.storage_capacity_scoring and cycle.read(_PLAN).delayed else SKIP

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        if not cycle.behaviours.storage_capacity_scoring:
            return np.zeros_like(nodes)
        shape = self.args.ratio
        return ints(score_of(each, shape) for each in fills(cycle.cluster, cycle.read(_PLAN), nodes))

    def explain_score(self, cycle: Cycle, node: int) -> str:
        if not cycle.behaviours.storage_capacity_scoring:
            return ""
        (by_class,) = fills(cycle.cluster, cycle.read(_PLAN), ints([node]))
        shares = (f"{fill.utilization}% of the storage of class {name}" for name, fill in by_class.items())
        return f"the claims would take {listed(shares)}" if by_class else "no capacity is known"

    def reserve(self, cycle: Cycle, node: int) -> Status:
        plan, cluster = cycle.read(_PLAN), cycle.cluster
        chosen = {claim: plan.volume_for(claim, node) for claim in plan.delayed}
        cycle.write(_BEFORE_RESERVE, [*chosen, *filter(None, chosen.values())])
        for claim, volume in chosen.items():
            if volume is None:
                cluster.put(annotated(claim, selected_node=cluster.nodes[node].name))
            else:
                bind_claim(cluster, claim, volume)
        return SUCCESS

    def unreserve(self, cycle: Cycle, node: int) -> None:
        for original in cycle.state.pop(_BEFORE_RESERVE, ()):
            cycle.cluster.put(original)

    def pre_bind(self, cycle: Cycle, node: int) -> Status:
        """Do nothing. Upstream waits here for the controllers, and in memory Reserve has done their work."""
        return SUCCESS
