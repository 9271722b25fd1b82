"""NodeName: a pod that names a node may go nowhere else."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from kschedctl.api.changes import Edit
from kschedctl.api.paths import Path
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import name_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.framework.status import SUCCESS, Status, unresolvable
from kschedctl.phrases import did_you_mean, quoted, sentence


class OtherNodeNamed(Failure):
    status = unresolvable("node(s) didn't match the requested node name")

    def problem(self) -> str:
        return f"the pod names node {self.cycle.pod.spec.node_name}"

    def field(self) -> Path:
        return ("spec", "nodeName")

    def notes(self, nodes: Ints) -> Iterator[str]:
        cluster, name = self.cycle.cluster, self.cycle.pod.spec.node_name
        if cluster.node_row(name) is None:
            yield sentence(
                f"There is no node {quoted(name)}{did_you_mean(name, name_column(cluster).values)}"
            )

    def remedies(self, node: int) -> Iterator[Remedy]:
        changes = self.editing(Edit("remove", self.field()))
        yield Remedy(Kind.DROP_RULE, "nodeName", "remove nodeName", changes, "the pod may land on any node")


class NodeName(PreFilterPlugin, FilterPlugin):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return cycle.pod.spec.node_name

    def pre_filter(self, cycle: Cycle) -> Status | frozenset[str]:
        return frozenset([name]) if (name := cycle.pod.spec.node_name) else SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if name := cycle.pod.spec.node_name:
            yield OtherNodeNamed(cycle, view, ~name_column(cycle.cluster).among([name])[view.nodes])
