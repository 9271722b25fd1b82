"""Upstream's broken linear function: a score for each utilization, interpolated between given points."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kschedctl.api.meta import Int32, Value
from kschedctl.cluster.arrays import Ints
from kschedctl.framework.interface import MAX_NODE_SCORE

_MAX_SHAPE_SCORE = 10


class ShapePoint(Value, frozen=True, forbid_unknown_fields=True):
    utilization: Int32 = 0
    score: Int32 = 0


class Ratio(Value, frozen=True, forbid_unknown_fields=True):
    shape: tuple[ShapePoint, ...] = ()

    def field_errors(self) -> Iterator[str]:
        if not self.shape:
            yield "shape: at least one point must be specified"
        if any(left.utilization >= right.utilization for left, right in pairwise(self.shape)):
            yield "shape: utilization values must be sorted in increasing order"
        for i, point in enumerate(self.shape):
            if not 0 <= point.utilization <= 100:
                yield f"shape[{i}].utilization: {point.utilization} is not in the range 0 to 100"
            if not 0 <= point.score <= _MAX_SHAPE_SCORE:
                yield f"shape[{i}].score: {point.score} is not in the range 0 to {_MAX_SHAPE_SCORE}"

    def at(self, utilization: Ints) -> Ints:
        points = [(p.utilization, p.score * (MAX_NODE_SCORE // _MAX_SHAPE_SCORE)) for p in self.shape]
        scores = np.where(utilization <= points[0][0], points[0][1], points[-1][1])
        for (x0, y0), (x1, y1) in pairwise(points):
            rise = abs(y1 - y0) * (utilization - x0) // (x1 - x0)  # Go divides toward zero
            scores = np.where((x0 < utilization) & (utilization <= x1), y0 + np.sign(y1 - y0) * rise, scores)
        return scores
