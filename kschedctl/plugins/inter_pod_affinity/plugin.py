"""InterPodAffinity: pods that must, or would rather, be near or far from other pods."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kschedctl.api.affinity import PodAffinityTerm
from kschedctl.api.meta import Int32
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.measures import Selected, identity
from kschedctl.cluster.topology import Topology
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import (
    MAX_NODE_SCORE,
    Args,
    FilterPlugin,
    PreFilterPlugin,
    PreScorePlugin,
    ScorePlugin,
)
from kschedctl.framework.scoring import extremes
from kschedctl.framework.status import SKIP, SUCCESS, Status
from kschedctl.phrases import listed
from kschedctl.plugins.inter_pod_affinity.failures import (
    AffinityUnmet,
    AntiAffinityUnmet,
    ExistingAntiAffinityUnmet,
)
from kschedctl.plugins.inter_pod_affinity.terms import (
    SelectedByAll,
    ViolatedTerms,
    domain_total,
    selected_by_term,
    terms_about_pod,
    violations_by_key,
    weighted_terms,
    weights_by_key,
)


class _Required(NamedTuple):
    partners: SelectedByAll
    rivals: list[Selected]
    objectors: list[ViolatedTerms]


_REQUIRED = StateKey[_Required]('error reading "PreFilterInterPodAffinity" from cycleState: not found')
# Each source of points, in words, with the points that it gives every node.
_POINTS = StateKey[list[tuple[str, Ints]]](
    'failed to read "PreScoreInterPodAffinity" from cycleState: not found'
)


class InterPodAffinityArgs(Args, frozen=True):
    hard_pod_affinity_weight: Int32 = 1
    ignore_preferred_terms_of_existing_pods: bool = False

    def faults(self) -> Iterator[str]:
        if not 0 <= self.hard_pod_affinity_weight <= 100:
            yield f"hardPodAffinityWeight: {self.hard_pod_affinity_weight} is not in the range 0 to 100"


class InterPodAffinity(PreFilterPlugin, FilterPlugin, PreScorePlugin, ScorePlugin):
    args_type = InterPodAffinityArgs
    args: InterPodAffinityArgs

    def pre_filter(self, cycle: Cycle) -> Status:
        cluster, affinity, matches = (cycle.cluster, cycle.pod.spec.affinity, cycle.cached(terms_about_pod))
        incoming, placed = matches.incoming, cluster.pods.shapes.weighed_values(matches)
        if not (placed or affinity.pod_affinity.required or affinity.pod_anti_affinity.required):
            return SKIP
        required = _Required(
            SelectedByAll(tuple(selected_by_term(cycle, term) for term in affinity.pod_affinity.required)),
            [selected_by_term(cycle, term) for term in affinity.pod_anti_affinity.required],
            violations_by_key(incoming, placed),
        )
        objected = (domain_total(View.of_all(cluster), each.key, each).any() for each in required.objectors)
        if not (required.partners.terms or required.rivals or any(objected)):
            return SKIP
        cycle.write(_REQUIRED, required)
        return SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        partners, rivals, objectors = cycle.read(_REQUIRED)
        yield from _missing_partners(cycle, view, partners)
        for index, term in enumerate(cycle.pod.spec.affinity.pod_anti_affinity.required):
            where = domain_total(view, term.topology_key, rivals[index]) > 0
            yield AntiAffinityUnmet(cycle, view, where, "podAntiAffinity", index, term, rivals[index])
        for measure in objectors:
            yield ExistingAntiAffinityUnmet(
                cycle, view, domain_total(view, measure.key, measure) > 0, measure
            )

    def remarks_on_pass(self, cycle: Cycle, node: int) -> Iterator[str]:
        partners = cycle.read(_REQUIRED).partners
        if partners.terms and not cycle.cluster.total(partners).any():
            yield (
                "No pod on any node matches all its affinity terms, but it matches them itself. "
                "As the first of its group, it may go to any node that has the topology keys."
            )

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        cluster = cycle.cluster
        own, matches = cycle.cached(_preferred_terms), cycle.cached(terms_about_pod)
        if self.args.ignore_preferred_terms_of_existing_pods and not own:
            return SKIP
        placed = cluster.pods.shapes.weighed_values(matches)
        if not (own or placed):
            return SKIP
        points = []
        for term, weight in own:
            near = Topology.of(cluster, term.topology_key).shared(
                cluster.total(selected_by_term(cycle, term))
            )
            points.append((f"pods with {term.label_selector}", weight * near))
        for each in weights_by_key(matches.incoming, placed, self.args.hard_pod_affinity_weight):
            weights = Topology.of(cluster, each.key).shared(cluster.total(each))
            points.append((f"other pods' terms over {each.key}", weights))
        if not any(amounts.any() for _, amounts in points):
            return SKIP
        cycle.write(_POINTS, points)
        return SUCCESS

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        return sum((amounts[nodes] for _, amounts in cycle.read(_POINTS)), np.zeros_like(nodes))

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        lowest, highest = extremes(scores)
        return (MAX_NODE_SCORE * ((scores - lowest) / max(highest - lowest, 1))).astype(np.int64)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        given = [
            f"{amounts[node]:+} from {source}" for source, amounts in cycle.read(_POINTS) if amounts[node]
        ]
        return listed(given) or "no term applies here"


def _preferred_terms(cycle: Cycle) -> list[tuple[PodAffinityTerm, int]]:
    return weighted_terms(cycle.pod.spec.affinity.pod_affinity, cycle.pod.spec.affinity.pod_anti_affinity)


def _missing_partners(cycle: Cycle, view: View, partners: SelectedByAll) -> Iterator[AffinityUnmet]:
    if not (terms := cycle.pod.spec.affinity.pod_affinity.required):
        return
    has_key = [Topology.of(cycle.cluster, term.topology_key).has_key for term in terms]
    counted = np.logical_or.reduce(has_key)
    anywhere = cycle.cluster.total(partners)[counted].sum() + view.change(partners) * counted[view.nodes]
    # The first of a group that wants to be together has nobody to join.
    is_first = (anywhere == 0) & bool(partners.weigh(identity(cycle.pod)))
    for index, term in enumerate(terms):
        alone = (domain_total(view, term.topology_key, partners) <= 0) & ~is_first
        yield AffinityUnmet(
            cycle, view, alone | ~has_key[index][view.nodes], "podAffinity", index, term, partners
        )
