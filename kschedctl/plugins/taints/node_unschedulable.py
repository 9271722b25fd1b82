"""NodeUnschedulable: cordoned nodes take no pods."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.node import CORDON_TAINT, untolerated
from kschedctl.cluster.nodes import cordoned, selected_by
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Barrier, Failure
from kschedctl.framework.interface import FilterPlugin
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.framework.status import unresolvable
from kschedctl.phrases import listed


class Cordoned(Failure):
    status = unresolvable("node(s) were unschedulable")
    barrier = Barrier.UNAVAILABLE

    def problem(self) -> str:
        return "cordoned"

    def remedies(self, node: int) -> Iterator[Remedy]:
        if self.node(node).spec.unschedulable:
            yield replace(self._uncordoning([node]), further=partial(self._more_nodes, node))

    def _more_nodes(self, first: int, replicas: int) -> list[Callable[[], Remedy]]:
        rows = np.flatnonzero(self.where & selected_by(self.cycle.cluster, self.cycle.pod)).tolist()
        others = [row for row in rows if row != first and self.node(row).spec.unschedulable][:replicas]
        return [partial(self._uncordoning, [first, *others[: count + 1]]) for count in range(len(others))]

    def _uncordoning(self, rows: list[int]) -> Remedy:
        nodes, patches = [self.node(row) for row in rows], []
        for node in nodes:
            # The node controller takes the taint off when the flag goes.
            taints = [
                ("spec", "taints", i) for i, taint in enumerate(node.spec.taints) if taint == CORDON_TAINT
            ]
            patches.append(
                Patch(node, tuple(Edit("remove", path) for path in [("spec", "unschedulable"), *taints]))
            )
        summary = f"uncordon {listed(node.name for node in nodes)}"
        return Remedy(Kind.UNCORDON, "", summary, tuple(patches), "it may have been cordoned for maintenance")


class NodeUnschedulable(FilterPlugin):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return cycle.pod.spec.tolerations

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if untolerated([CORDON_TAINT], cycle.pod.spec.tolerations):
            yield Cordoned(cycle, view, view.of(cordoned(cycle.cluster)))
