"""NodeResourcesBalancedAllocation: favours nodes whose resources would be evenly used."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from kschedctl.api.requests import pod_requests, sizing
from kschedctl.cluster.table import Ints, ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import MAX_NODE_SCORE, Args, PreScorePlugin, Reads, ScorePlugin
from kschedctl.framework.status import SKIP, SUCCESS, Status
from kschedctl.plugins.node_resources.usage import DEFAULT_RESOURCES, ResourceSpec, Usage, describe, usages


class NodeResourcesBalancedAllocationArgs(Args, frozen=True):
    resources: tuple[ResourceSpec, ...] = ()

    def faults(self) -> Iterator[str]:
        for i, resource in enumerate(self.resources):
            if resource.name in (earlier.name for earlier in self.resources[:i]):
                yield f"resources[{i}].name: {resource.name} is listed twice"
            if resource.weight not in (0, 1):
                yield f"resources[{i}].weight: must be 1"


class NodeResourcesBalancedAllocation(PreScorePlugin, ScorePlugin):
    reads = Reads.NODE_AND_ITS_PODS
    args_type = NodeResourcesBalancedAllocationArgs
    args: NodeResourcesBalancedAllocationArgs

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return SKIP if self._leaves_out(cycle) else SUCCESS

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        if self._leaves_out(cycle):
            return np.zeros_like(nodes)
        with_pod = self._usages(cycle, nodes)
        balance = _balance(with_pod, len(nodes))
        if not cycle.behaviours.balanced_allocation_scores_improvement:
            return balance
        before = _balance([usage._replace(incoming=0) for usage in with_pod], len(nodes))
        return MAX_NODE_SCORE // 2 + (MAX_NODE_SCORE // 2 + balance - before) // 2

    def explain_score(self, cycle: Cycle, node: int) -> str:
        return describe(self._usages(cycle, ints([node])))

    def _usages(self, cycle: Cycle, nodes: Ints) -> list[Usage]:
        return usages(cycle, nodes, self.args.resources or DEFAULT_RESOURCES, cycle.behaviours.accounting)

    def _leaves_out(self, cycle: Cycle) -> bool:
        requests = pod_requests(sizing(cycle.pod), cycle.behaviours.accounting)
        asks = any(requests.get(resource.name) for resource in self.args.resources or DEFAULT_RESOURCES)
        return cycle.behaviours.balanced_allocation_skips_best_effort and not asks


def _balance(resources: Sequence[Usage], size: int) -> Ints:
    if not resources:
        return np.full(size, MAX_NODE_SCORE)
    counts = np.array([usage.counts for usage in resources])
    fractions = np.array([np.minimum(usage.requested / usage.divisor, 1) for usage in resources])
    number = np.maximum(counts.sum(axis=0), 1)
    # Python's sum adds row by row, which is upstream's order.
    mean = sum(fractions * counts) / number
    deviation = np.sqrt(sum((fractions - mean) * (fractions - mean) * counts) / number)
    spread = fractions.max(axis=0, where=counts, initial=0) - fractions.min(axis=0, where=counts, initial=1)
    deviation = np.where(number == 2, spread / 2, deviation)
    return np.asarray((1 - deviation) * MAX_NODE_SCORE, np.int64)
