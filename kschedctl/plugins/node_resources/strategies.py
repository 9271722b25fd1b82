"""NodeResourcesFit's three scoring strategies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from kschedctl.api.meta import Value
from kschedctl.cluster.arrays import Ints
from kschedctl.framework.interface import MAX_NODE_SCORE
from kschedctl.phrases import listed, quoted
from kschedctl.plugins.broken_linear import Ratio
from kschedctl.plugins.node_resources.usage import DEFAULT_RESOURCES, ResourceSpec, Usage

_TYPES = ("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")


class ScoringStrategy(Value, frozen=True, forbid_unknown_fields=True):
    type: str = ""
    resources: tuple[ResourceSpec, ...] = ()
    requested_to_capacity_ratio: Ratio | None = None

    @property
    def scored(self) -> tuple[ResourceSpec, ...]:
        return self.resources or DEFAULT_RESOURCES

    def field_errors(self) -> Iterator[str]:
        if self.type not in _TYPES:
            yield f"type: {quoted(self.type)} is not {listed(_TYPES, last='or')}"
        for i, resource in enumerate(self.resources):
            if not 0 <= resource.weight <= 100:
                yield f"resources[{i}].weight: {resource.weight} is not in the range 1 to 100"
        if self.requested_to_capacity_ratio is not None or self.type == "RequestedToCapacityRatio":
            ratio = self.requested_to_capacity_ratio or Ratio()
            yield from (f"requestedToCapacityRatio.{text}" for text in ratio.field_errors())

    def score(self, usages: Sequence[Usage], size: int) -> Ints:
        ratio = self.requested_to_capacity_ratio if self.type == "RequestedToCapacityRatio" else None
        total = np.zeros(size, np.int64)
        weights: Ints | int = 0
        for usage in usages:
            used = np.minimum(usage.requested, usage.allocatable)
            share = usage.allocatable - used if self.type == "LeastAllocated" else used
            scores, counts = share * MAX_NODE_SCORE // usage.divisor, usage.counts
            if ratio is not None:
                scores = ratio.at(scores)
                counts = counts & (scores > 0)
            weight = usage.weight * counts
            total += scores * weight
            weights = weights + weight
        weights = weights + (weights == 0)
        return total // weights if ratio is None else (2 * total + weights) // (2 * weights)
