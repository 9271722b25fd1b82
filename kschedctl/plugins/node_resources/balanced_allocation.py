"""NodeResourcesBalancedAllocation: favours nodes whose resources would be evenly used."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

import numpy as np

from kschedctl.api.requests import pod_requests, sizing
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import MAX_NODE_SCORE, Args, PreScorePlugin, ViewScorePlugin
from kschedctl.framework.status import SKIP, SUCCESS, Status
from kschedctl.plugins.node_resources.usage import (
    DEFAULT_RESOURCES,
    ResourceSpec,
    Usage,
    describe,
    usage_cache_key,
    usages,
)


class NodeResourcesBalancedAllocationArgs(Args, frozen=True):
    resources: tuple[ResourceSpec, ...] = ()

    def faults(self) -> Iterator[str]:
        for i, resource in enumerate(self.resources):
            if resource.name in (earlier.name for earlier in self.resources[:i]):
                yield f"resources[{i}].name: {resource.name} is listed twice"
            if resource.weight not in (0, 1):
                yield f"resources[{i}].weight: must be 1"


class NodeResourcesBalancedAllocation(PreScorePlugin, ViewScorePlugin):
    reads_its_pods = True
    args_type = NodeResourcesBalancedAllocationArgs
    args: NodeResourcesBalancedAllocationArgs

    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return usage_cache_key(cycle)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return SKIP if cycle.cached(self._skips_pod) else SUCCESS

    def score_view(self, cycle: Cycle, view: View) -> Ints:
        if cycle.cached(self._skips_pod):
            return np.zeros_like(view.nodes)
        resources = self._usages(cycle, view)
        balance = _balance(resources, [usage.requested for usage in resources], len(view))
        if not cycle.behaviours.balanced_allocation_scores_improvement:
            return balance
        before = _balance(resources, [usage.existing for usage in resources], len(view))
        return MAX_NODE_SCORE // 2 + (MAX_NODE_SCORE // 2 + balance - before) // 2

    def explain_score(self, cycle: Cycle, node: int) -> str:
        return describe(self._usages(cycle, View.of_one(cycle.cluster, node)))

    def _usages(self, cycle: Cycle, view: View) -> list[Usage]:
        return usages(cycle, view, self.args.resources or DEFAULT_RESOURCES, cycle.behaviours.accounting)

    def _skips_pod(self, cycle: Cycle) -> bool:
        requests = pod_requests(sizing(cycle.pod), cycle.behaviours.accounting)
        asks = any(requests.get(resource.name) for resource in self.args.resources or DEFAULT_RESOURCES)
        return cycle.behaviours.balanced_allocation_skips_best_effort and not asks


def _balance(resources: Sequence[Usage], amounts: Sequence[Ints], size: int) -> Ints:
    """Score how evenly a node's resources are used: two by their difference, more by standard deviation."""
    if len(resources) < 2:
        return np.full(size, MAX_NODE_SCORE)
    counts = [usage.counts for usage in resources]
    fractions = [np.minimum(used / each.divisor, 1.0) for each, used in zip(resources, amounts, strict=True)]
    deviation = np.zeros(size)
    for (first, has_first), (second, has_second) in combinations(zip(fractions, counts, strict=True), 2):
        np.multiply(abs(first - second), 0.5, out=deviation, where=has_first & has_second)
    if len(resources) > 2:
        # Python's sum adds one resource after another, which is upstream's order.
        shares, counted = np.array(fractions), np.array([np.broadcast_to(each, size) for each in counts])
        number = np.maximum(counted.sum(axis=0), 1)
        mean = sum(shares * counted) / number
        squares = sum((shares - mean) * (shares - mean) * counted)
        deviation = np.where(number > 2, np.sqrt(squares / number), deviation)
    return ((1 - deviation) * MAX_NODE_SCORE).astype(np.int64)
