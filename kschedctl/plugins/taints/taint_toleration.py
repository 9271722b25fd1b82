"""TaintToleration: a node's taints keep out, or put off, the pods that do not tolerate them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kschedctl.api.changes import Edit, Patch, as_written
from kschedctl.api.node import CONTROL_PLANE, CORDON_TAINT, MASTER, Taint, Toleration, untolerated
from kschedctl.api.paths import Path
from kschedctl.api.requests import Accounting, pod_requests, sizing
from kschedctl.api.taints import meaning_of
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import taint_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Barrier, Failure, Floats, Pointer
from kschedctl.framework.interface import FilterPlugin, PreScorePlugin, ScorePlugin
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.framework.scoring import default_normalize
from kschedctl.framework.status import SUCCESS, Status, Verdicts, unresolvable
from kschedctl.phrases import listed, near_miss, quoted
from kschedctl.plugins.taints.node_unschedulable import Cordoned

_TOLERATIONS = StateKey[tuple[Toleration, ...]](
    'failed to read "PreScoreTaintToleration" from cycleState: not found'
)
_SOFT = ("PreferNoSchedule",)


def _values_by_key(cluster: Cluster) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for taints in taint_column(cluster).distinct():
        for taint in taints:
            values.setdefault(taint.key, set()).add(taint.value)
    return values


@dataclass(eq=False)
class Untolerated(Failure):
    taint: Taint

    @property
    def barrier(self) -> Barrier:
        meaning = meaning_of(self.taint)
        return Barrier.UNAVAILABLE if meaning and meaning.is_temporary else Barrier.EXCLUDED

    @property
    def pointer(self) -> Pointer:
        return Pointer.PLATFORM if meaning_of(self.taint) else Pointer.OTHER

    def problem(self) -> str:
        meaning = meaning_of(self.taint)
        state = f" ({meaning.state})" if meaning and meaning.is_temporary else ""
        return f"taint {self.taint} is not tolerated{state}"

    def field(self) -> Path:
        return ("spec", "tolerations")

    def found(self, nodes: Ints) -> str:
        return self._near_miss()

    @cached_property
    def slips(self) -> Mask:
        return self.where & bool(self._near_miss() and not self._tolerates_another_value())

    def gaps(self) -> Floats:
        return np.where(self.slips, 0.1, 1.0 if meaning_of(self.taint) else 0.8)

    def remedies(self, node: int) -> Iterator[Remedy]:
        taint, meaning = self.taint, meaning_of(self.taint)
        if meaning is not None and meaning.is_temporary:
            return
        toleration = Toleration.of(taint)
        changes = self.editing(Edit("append", self.field(), as_written(toleration)))
        if self.slips[node]:
            kind, risk = Kind.CORRECT_TYPO, "the pod's toleration may have been meant for another taint"
        elif meaning is not None:
            kind, risk = Kind.TOLERATE_CONTROL_PLANE, "it runs beside the control plane"
        elif self._wastes_devices(node):
            kind, risk = Kind.TOLERATE, f"it takes room on costly nodes that pods with {taint.key} need"
        else:
            kind, risk = (
                Kind.TOLERATE,
                "these nodes are set aside for other workloads, which may then lack room",
            )
        yield Remedy(kind, taint.key, f"tolerate {taint}", changes, risk)
        if meaning is not None and self.where.all():
            target = self.node(node)
            patch = Patch(target, (Edit("remove", ("spec", "taints", target.spec.taints.index(taint))),))
            summary = f"remove the taint {taint} from {target.name}, as the cluster has no workers"
            yield Remedy(
                Kind.UNTAINT, taint.key, summary, (patch,), "any pod may then run beside the control plane"
            )

    def advice(self) -> str:
        meaning = meaning_of(self.taint)
        if meaning is None or not meaning.is_temporary:
            return ""
        return f"Find out why {meaning.state}: kubectl describe node shows its conditions and events."

    def _wastes_devices(self, node: int) -> bool:
        requests = pod_requests(sizing(self.cycle.pod), Accounting())
        return self.taint.key in self.node(node).allocatable and not requests.get(self.taint.key)

    @property
    def _written(self) -> list[Toleration]:
        """List the author's own tolerations. Every pod gets some with a time limit, so those are left out."""
        return [t for t in self.cycle.pod.spec.tolerations if t.key and t.toleration_seconds is None]

    def _tolerates_another_value(self) -> bool:
        """Tell whether the pod means another value: dedicated=ml is no failed attempt at dedicated=db."""
        own = [t for t in self._written if t.key == self.taint.key]
        if not own or any(t.operator == "Exists" or t.value in ("", self.taint.value) for t in own):
            return False
        in_use = self.cycle.cluster.cached_index(_values_by_key)[self.taint.key]
        return near_miss(self.taint.value, {t.value for t in own} - in_use) is None

    def _near_miss(self) -> str:
        taint = self.taint
        if own := [t for t in self._written if t.key == taint.key]:
            if effects := sorted({t.effect for t in own if t.operator == "Exists" or t.value == taint.value}):
                return f"the pod tolerates it only with effect {listed(effects, last='or')}"
            values = listed(sorted({quoted(t.value) for t in own}), last="or")
            return f"the pod tolerates the key only with the value {values}"
        keys = {toleration.key for toleration in self._written}
        if taint.key == CONTROL_PLANE and MASTER in keys:
            return f"the pod tolerates only the old key {MASTER}"
        # A key that some node does have is not misspelt.
        unused = [key for key in keys if key not in self.cycle.cluster.cached_index(_values_by_key)]
        similar = None if meaning_of(taint) else near_miss(taint.key, unused)
        return f"the pod's toleration spells the key {quoted(similar)}" if similar else ""


class TaintToleration(FilterPlugin, PreScorePlugin, ScorePlugin):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return cycle.pod.spec.tolerations

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        """Reject each node for its first untolerated taint, in the node's order, as the message names it."""
        statuses: dict[Status, int] = {}

        def verdict(taints: tuple[Taint, ...]) -> int:
            for taint in untolerated(taints, cycle.pod.spec.tolerations):
                reason = cycle.behaviours.untolerated_taint.format(key=taint.key, value=taint.value)
                return statuses.setdefault(unresolvable(reason), len(statuses) + 1)
            return 0

        return Verdicts(taint_column(cycle.cluster).map(verdict)[view.nodes], statuses)

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        column = taint_column(cycle.cluster)
        holders: dict[Taint, list[tuple[Taint, ...]]] = {}
        for taints in column.distinct():
            for taint in untolerated(taints, cycle.pod.spec.tolerations):
                holders.setdefault(taint, []).append(taints)
        for taint, lists in holders.items():
            where = column.among(lists)[view.nodes]
            if taint == CORDON_TAINT:
                yield Cordoned(cycle, view, where)
            else:
                yield Untolerated(cycle, view, where, taint)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        cycle.write(_TOLERATIONS, cycle.pod.spec.tolerations)
        return SUCCESS

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        tolerations, column = cycle.read(_TOLERATIONS), taint_column(cycle.cluster)
        return column.map(lambda taints: len(untolerated(taints, tolerations, _SOFT)))[nodes]

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        return default_normalize(scores, reverse=True)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        soft = untolerated(cycle.cluster.nodes[node].spec.taints, cycle.pod.spec.tolerations, _SOFT)
        names = listed(map(str, soft))
        return f"does not tolerate {names}" if soft else "no PreferNoSchedule taint is in the way"
