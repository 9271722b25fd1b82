"""NodeResourcesFit: a node must have what the pod requests, and is scored by how full it would be."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from kschedctl.api.requests import (
    STANDARD_RESOURCES,
    Accounting,
    is_extended,
    is_scalar,
    pod_requests,
    sizing,
)
from kschedctl.api.syntax import label_key_errors
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.measures import Requested, allocatable
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.interface import Args, FilterPlugin, PreFilterPlugin, PreScorePlugin, ViewScorePlugin
from kschedctl.framework.status import SUCCESS, Status, Verdicts
from kschedctl.phrases import listed, quoted
from kschedctl.plugins.dynamic_resources.extended import backing_classes
from kschedctl.plugins.node_resources.shortage import Crowded, Demand, NotOffered, Shortage, TooSmall
from kschedctl.plugins.node_resources.strategies import ScoringStrategy
from kschedctl.plugins.node_resources.usage import Usage, describe, usage_cache_key, usages

_NEEDS = StateKey[dict[str, int]]('error reading "PreFilterNodeResourcesFit" from cycleState: not found')


class NodeResourcesFitArgs(Args, frozen=True):
    ignored_resources: tuple[str, ...] = ()
    ignored_resource_groups: tuple[str, ...] = ()
    scoring_strategy: ScoringStrategy = ScoringStrategy("LeastAllocated")

    def faults(self) -> Iterator[str]:
        for name in self.ignored_resources:
            if label_key_errors(name):
                yield f"ignoredResources: {quoted(name)} is not a resource name"
        for name in self.ignored_resource_groups:
            if "/" in name or label_key_errors(name):
                yield f"ignoredResourceGroups: {quoted(name)} is not a group: write the part before the /"
        yield from (f"scoringStrategy.{text}" for text in self.scoring_strategy.field_errors())

    def ignores(self, resource: str) -> bool:
        listed = resource in self.ignored_resources or resource.split("/")[0] in self.ignored_resource_groups
        return listed and is_extended(resource)


class NodeResourcesFit(PreFilterPlugin, FilterPlugin, PreScorePlugin, ViewScorePlugin):
    args_type = NodeResourcesFitArgs
    args: NodeResourcesFitArgs
    reads_its_pods = True

    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return usage_cache_key(cycle)

    def pre_filter(self, cycle: Cycle) -> Status:
        cycle.write(_NEEDS, cycle.cached(self._needs))
        return SUCCESS

    def _needs(self, cycle: Cycle) -> dict[str, int]:
        requests = pod_requests(sizing(cycle.pod), Accounting(pod_level=cycle.behaviours.pod_level_resources))
        scalars = sorted(name for name in requests if is_scalar(name) and not self.args.ignores(name))
        names = (name for name in (*STANDARD_RESOURCES, *scalars) if requests.get(name, 0) > 0)
        return {"pods": 1} | {name: requests[name] for name in names}

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        shortages = (each for each in self.failures(cycle, view) if np.count_nonzero(each.where))
        return Verdicts.all_of(len(view), ((each.where, each.status) for each in shortages))

    def failures(self, cycle: Cycle, view: View) -> Iterator[Shortage]:
        demands, backed = [], backing_classes(cycle.cluster, cycle.behaviours)
        for resource, need in cycle.read(_NEEDS).items():
            room = view.of(allocatable(cycle.cluster, resource))
            measure = Requested(resource, cycle.behaviours.accounting)
            free = room - view.total(measure)
            if resource in backed:  # where no device plugin offers it, DynamicResources decides
                room, free = (np.where(room > 0, each, need) for each in (room, free))
            demands.append(Demand(measure, need, room, free))
        for demand in demands:
            if not np.count_nonzero(demand.need > demand.free):
                continue
            oversized = demand.need > demand.allocatable
            yield Crowded(cycle, view, (demand.need > demand.free) & ~oversized, demand, demands)
            yield TooSmall(cycle, view, oversized & (demand.allocatable > 0), demand)
            yield NotOffered(cycle, view, demand.allocatable <= 0, demand)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return SUCCESS

    def score_view(self, cycle: Cycle, view: View) -> Ints:
        return self.args.scoring_strategy.score(self._usages(cycle, view), len(view))

    def explain_score(self, cycle: Cycle, node: int) -> str:
        used = describe(self._usages(cycle, View.of_one(cycle.cluster, node)))
        return f"{self.args.scoring_strategy.type} of {used or 'nothing'}"

    def remarks_on_score(self, cycle: Cycle, node: int) -> Iterator[str]:
        strategy = self.args.scoring_strategy
        if not self._usages(cycle, View.of_one(cycle.cluster, node)):
            yield (
                f"{self.name} gives every node 0: its {strategy.type} weighs only "
                f"{listed(spec.name for spec in strategy.scored)}, which the pod does not request."
            )

    def _usages(self, cycle: Cycle, view: View) -> list[Usage]:
        # Upstream scores the incoming pod by its containers alone, whatever it requests at pod level.
        return usages(cycle, view, self.args.scoring_strategy.scored, Accounting(non_zero=True))
