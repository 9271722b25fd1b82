"""PodTopologySpread: keeps the counts of like pods even across zones, nodes or other domains."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kschedctl.api.node import HOSTNAME
from kschedctl.cluster.table import Ints, Mask
from kschedctl.cluster.topology import everywhere
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import (
    MAX_NODE_SCORE,
    FilterPlugin,
    PreFilterPlugin,
    PreScorePlugin,
    ScorePlugin,
)
from kschedctl.framework.status import SKIP, SUCCESS, Status
from kschedctl.phrases import listed
from kschedctl.plugins.pod_topology_spread.constraints import (
    HARD,
    SOFT,
    Constraint,
    PodTopologySpreadArgs,
    constraints_of,
    having_all_keys,
)
from kschedctl.plugins.pod_topology_spread.failures import MissingKey, Skewed
from kschedctl.plugins.pod_topology_spread.skew import Tally


class _Crowding(NamedTuple):
    constraint: Constraint
    # For each node, the like pods in its domain.
    counts: Ints
    weight: float


class _Preferences(NamedTuple):
    scored: Mask
    terms: list[_Crowding]


_TALLIES = StateKey[list[Tally]]('reading "PreFilterPodTopologySpread" from cycleState: not found')
_PREFERENCES = StateKey[_Preferences]('error reading "PreScorePodTopologySpread" from cycleState: not found')


class PodTopologySpread(PreFilterPlugin, FilterPlugin, PreScorePlugin, ScorePlugin):
    args_type = PodTopologySpreadArgs
    args: PodTopologySpreadArgs

    def pre_filter(self, cycle: Cycle) -> Status:
        if not (constraints := constraints_of(cycle, self.args, HARD)):
            return SKIP
        cycle.write(_TALLIES, [Tally(cycle, each, having_all_keys(constraints)) for each in constraints])
        return SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        for tally in cycle.read(_TALLIES):
            has_key, skews = tally.constraint.topology.has_key[view.nodes], tally.skews(view)
            yield MissingKey(cycle, view, ~has_key, tally)
            yield Skewed(cycle, view, has_key & (skews > tally.constraint.rule.max_skew), tally, skews)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        if not (constraints := constraints_of(cycle, self.args, SOFT)):
            return SKIP
        # The system defaults forgive a missing key, so that clusters without zones still spread by node.
        forgiving = constraints[0].index is None and self.args.uses_system_defaults
        scored = everywhere(cycle.cluster) if forgiving else having_all_keys(constraints)
        terms = [_crowding(cycle, constraint, scored, nodes[scored[nodes]]) for constraint in constraints]
        cycle.write(_PREFERENCES, _Preferences(scored, terms))
        return SUCCESS

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        scored, terms = cycle.read(_PREFERENCES)
        total = np.zeros(len(nodes))
        for constraint, counts, weight in terms:
            points = counts[nodes] * weight + (constraint.rule.max_skew - 1)
            total += points if (has_key := constraint.topology.has_key).all() else points * has_key[nodes]
        return (total + 0.5).astype(np.int64) * scored[nodes]

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        scored = cycle.read(_PREFERENCES).scored[nodes]
        if not (highest := int(scores.max())):
            return MAX_NODE_SCORE * scored.astype(np.int64)
        return MAX_NODE_SCORE * (highest + int(scores[scored].min()) - scores) // highest * scored

    def explain_score(self, cycle: Cycle, node: int) -> str:
        scored, terms = cycle.read(_PREFERENCES)
        if not scored[node]:
            return "lacks a topologyKey"
        labels = cycle.cluster.nodes[node].labels
        counts = [
            f"{counts[node]} {'on the node' if key == HOSTNAME else 'in ' + labels[key]}"
            for constraint, counts, _ in terms
            if (key := constraint.rule.topology_key) in labels
        ]
        return f"pods like it: {listed(counts)}" if counts else "lacks every topologyKey"


def _crowding(cycle: Cycle, constraint: Constraint, counting: Mask, candidates: Ints) -> _Crowding:
    counts, topology = constraint.per_node(cycle.cluster), constraint.topology
    if constraint.rule.topology_key == HOSTNAME:
        return _Crowding(constraint, counts * (not cycle.bare_nodes), math.log(len(candidates) + 2))
    per_domain = topology.per_domain(counts * (counting & constraint.included(cycle)))
    occupied = topology.occupied(candidates)
    if "" in topology.names and None in topology.names:
        # Upstream reads a missing label as an empty one.
        empty, missing = topology.names.index(""), topology.names.index(None)
        per_domain[empty] += per_domain[missing]
        occupied[empty], occupied[missing] = occupied[empty] | occupied[missing], False
    return _Crowding(constraint, per_domain[topology.domain_of], math.log(np.count_nonzero(occupied) + 2))
