"""PodTopologySpread: keeps the counts of matching pods even across zones, nodes or other domains."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kschedctl.api.affinity import HARD, SOFT
from kschedctl.api.node import HOSTNAME
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure, Floats
from kschedctl.framework.interface import (
    MAX_NODE_SCORE,
    FilterPlugin,
    PreFilterPlugin,
    PreScorePlugin,
    ScorePlugin,
)
from kschedctl.framework.scoring import extremes
from kschedctl.framework.status import SKIP, SUCCESS, Status
from kschedctl.phrases import listed
from kschedctl.plugins.pod_topology_spread.constraints import (
    Constraint,
    PodTopologySpreadArgs,
    constraints_of,
)
from kschedctl.plugins.pod_topology_spread.failures import MissingKey, Skewed
from kschedctl.plugins.pod_topology_spread.skew import Tally


class _SoftCounts(NamedTuple):
    constraint: Constraint
    # The matching pods in each domain or, for the hostname, on each node.
    counts: Ints
    weight: float

    def by_node(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each node its entry of `values`, which run parallel to `counts`."""
        is_by_node = self.constraint.rule.topology_key == HOSTNAME
        return values if is_by_node else values.take(self.constraint.topology.domain_of)

    def points(self) -> Floats:
        points, topology = self.counts * self.weight, self.constraint.topology
        points += self.constraint.rule.max_skew - 1
        return self.by_node(points) if topology.is_everywhere else self.by_node(points) * topology.has_key


class _Preferences(NamedTuple):
    # The nodes that get a score. None if all do.
    scored: Mask | None
    terms: list[_SoftCounts]


_TALLIES = StateKey[list[Tally]]('reading "PreFilterPodTopologySpread" from cycleState: not found')
_PREFERENCES = StateKey[_Preferences]('error reading "PreScorePodTopologySpread" from cycleState: not found')


class PodTopologySpread(PreFilterPlugin, FilterPlugin, PreScorePlugin, ScorePlugin):
    args_type = PodTopologySpreadArgs
    args: PodTopologySpreadArgs

    def pre_filter(self, cycle: Cycle) -> Status:
        if not (constraints := cycle.cached(self._hard)):
            return SKIP
        cycle.write(_TALLIES, [Tally(cycle, each) for each in constraints])
        return SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        for tally in cycle.read(_TALLIES):
            topology, skews = tally.constraint.topology, tally.skews(view)
            skewed = skews > tally.constraint.rule.max_skew
            if not topology.is_everywhere:
                yield MissingKey(cycle, view, ~view.of(topology.has_key), tally)
                skewed &= view.of(topology.has_key)
            yield Skewed(cycle, view, skewed, tally, skews)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        if not (constraints := cycle.cached(self._soft)):
            return SKIP
        scored = None if constraints[0].is_keyed_everywhere else constraints[0].keyed
        candidates = nodes if scored is None else nodes[scored[nodes]]
        terms = [_soft_counts(cycle, constraint, candidates) for constraint in constraints]
        cycle.write(_PREFERENCES, _Preferences(scored, terms))
        return SUCCESS

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        scored, terms = cycle.read(_PREFERENCES)
        total = reduce(iadd, map(_SoftCounts.points, terms)).take(nodes)
        total += 0.5
        rounded: Ints = total.astype(np.int64)
        return rounded if scored is None else rounded * scored[nodes]

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        scored = cycle.read(_PREFERENCES).scored
        lowest, highest = extremes(scores)
        if highest:
            lowest = lowest if scored is None else int(scores[scored[nodes]].min())
            normalized = highest + lowest - scores
            normalized *= MAX_NODE_SCORE
            normalized //= highest
        else:
            normalized = np.full_like(scores, MAX_NODE_SCORE)
        return normalized if scored is None else normalized * scored[nodes]

    def explain_score(self, cycle: Cycle, node: int) -> str:
        scored, terms = cycle.read(_PREFERENCES)
        if scored is not None and not scored[node]:
            return "lacks a topologyKey"
        labels, counts = cycle.cluster.nodes[node].labels, []
        for term in terms:
            if (key := term.constraint.rule.topology_key) in labels:
                count = term.by_node(term.counts)[node]
                counts.append(f"{count} on the node" if key == HOSTNAME else f"{count} in {labels[key]}")
        return f"pods like it: {listed(counts)}" if counts else "lacks every topologyKey"

    def _hard(self, cycle: Cycle) -> list[Constraint]:
        return constraints_of(cycle, self.args, HARD)

    def _soft(self, cycle: Cycle) -> list[Constraint]:
        return constraints_of(cycle, self.args, SOFT)


def _soft_counts(cycle: Cycle, constraint: Constraint, candidates: Ints) -> _SoftCounts:
    if constraint.rule.topology_key == HOSTNAME:
        counts = cycle.cluster.total(constraint.counted)
        return _SoftCounts(
            constraint, counts * 0 if cycle.bare_nodes else counts, math.log(len(candidates) + 2)
        )
    topology = constraint.topology
    per_domain, occupied = cycle.cluster.current(constraint.per_domain).copy(), topology.occupied(candidates)
    if not topology.is_everywhere and "" in topology.names:
        # Upstream reads a missing label as an empty one.
        empty, missing = topology.names.index(""), topology.names.index(None)
        per_domain[empty] += per_domain[missing]
        occupied[empty], occupied[missing] = occupied[empty] | occupied[missing], False
    return _SoftCounts(constraint, per_domain, math.log(np.count_nonzero(occupied) + 2))
