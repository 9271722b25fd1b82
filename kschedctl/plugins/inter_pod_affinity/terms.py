"""Pod affinity terms as measures: the incoming pod's, and those of the pods already placed."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from kschedctl.api.affinity import PodAffinityRules, PodAffinityTerm
from kschedctl.api.maps import Labels
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.measures import Identity, Selected, identity
from kschedctl.cluster.namespaces import namespaces_matching
from kschedctl.cluster.table import Measure
from kschedctl.cluster.topology import Topology
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle

_NO_RULES = PodAffinityRules()


def selected_by_term(cycle: Cycle, term: PodAffinityTerm) -> Selected:
    """Return the measure of the pods that one of the incoming pod's terms selects."""
    cluster, selector = cycle.cluster, term.namespace_selector
    if selector is None:
        return Selected(term.label_selector, frozenset(term.namespaces or [cycle.pod.namespace]))
    if selector.is_empty or (
        cycle.behaviours.namespace_selector_also_tries_no_labels and selector.matches({})
    ):
        return Selected(term.label_selector, None)
    return Selected(
        term.label_selector,
        namespaces_matching(cluster, selector, cycle.pod.namespace).union(term.namespaces),
    )


class SelectedByAll(Measure[Pod, Identity], frozen=True):
    terms: tuple[Selected, ...]

    trait = staticmethod(identity)

    def weigh(self, value: Identity) -> int:
        return int(all(term.weigh(value) for term in self.terms))


class Rules(NamedTuple):
    namespace: str
    affinity: PodAffinityRules
    anti_affinity: PodAffinityRules

    @property
    def terms(self) -> list[PodAffinityTerm]:
        preferred = (term for term, _ in weighted_terms(self.affinity, self.anti_affinity))
        return [*self.affinity.required, *self.anti_affinity.required, *preferred]


def rules_of(pod: Pod) -> Rules | None:
    affinity = pod.spec.affinity
    if affinity.pod_affinity == _NO_RULES and affinity.pod_anti_affinity == _NO_RULES:
        return None
    return Rules(pod.metadata.namespace, affinity.pod_affinity, affinity.pod_anti_affinity)


class IncomingPod(NamedTuple):
    """The incoming pod, as other pods' terms see it."""

    namespace: str
    namespace_labels: Labels
    labels: Labels

    def is_selected(self, rules: Rules, term: PodAffinityTerm) -> bool:
        in_scope = term.selects_namespace(rules.namespace, self.namespace, self.namespace_labels)
        return in_scope and term.selects_labels(self.labels)

    def violated_terms(self, rules: Rules | None) -> list[PodAffinityTerm]:
        return (
            [term for term in rules.anti_affinity.required if self.is_selected(rules, term)] if rules else []
        )

    def scoring_terms(self, rules: Rules | None, hard_weight: int) -> Iterator[tuple[str, int]]:
        """Yield the topology key and signed weight of each term that scores for or against this pod."""
        if rules is not None:
            terms = [(term, hard_weight) for term in rules.affinity.required]
            terms += weighted_terms(rules.affinity, rules.anti_affinity)
            yield from ((term.topology_key, w) for term, w in terms if w and self.is_selected(rules, term))


def weighted_terms(affinity: PodAffinityRules, anti: PodAffinityRules) -> list[tuple[PodAffinityTerm, int]]:
    signed = ((1, affinity), (-1, anti))
    return [
        (term.pod_affinity_term, sign * term.weight) for sign, rules in signed for term in rules.preferred
    ]


class HasMatchingTerm(Measure[Pod, Rules | None], frozen=True):
    """A measure that is 1 for a pod with any term that selects the incoming pod."""

    incoming: IncomingPod

    trait = staticmethod(rules_of)

    def weigh(self, value: Rules | None) -> int:
        return int(value is not None and any(self.incoming.is_selected(value, term) for term in value.terms))

    @staticmethod
    def index_keys(value: Rules | None, /) -> Iterator[Hashable]:
        """Index each term under the labels of which a pod needs one, or else under None."""
        for term in value.terms if value else ():
            needed = term.label_selector.needed_labels if term.label_selector else []
            yield from needed if needed else [None]

    def lookup_keys(self) -> Iterable[Hashable]:
        return None, *self.incoming.labels.items()


def terms_about_pod(cycle: Cycle) -> HasMatchingTerm:
    pod, namespace_labels = cycle.pod, cycle.cluster.namespace_labels(cycle.pod.namespace)
    return HasMatchingTerm(IncomingPod(pod.namespace, namespace_labels, pod.labels))


class ViolatedTerms(HasMatchingTerm, frozen=True):
    """A measure of a pod's required anti-affinity terms over `key` that the incoming pod would break."""

    key: str

    def weigh(self, value: Rules | None) -> int:
        return sum(term.topology_key == self.key for term in self.incoming.violated_terms(value))


class TermWeights(HasMatchingTerm, frozen=True):
    """A measure of what a pod's terms over `key` add to the incoming pod's score in its domain."""

    key: str
    hard_weight: int

    def weigh(self, value: Rules | None) -> int:
        terms = self.incoming.scoring_terms(value, self.hard_weight)
        return sum(weight for key, weight in terms if key == self.key)


@lru_cache(maxsize=64)
def violations_by_key(incoming: IncomingPod, placed: tuple[Rules | None, ...]) -> list[ViolatedTerms]:
    keys = {term.topology_key for rules in placed for term in incoming.violated_terms(rules)}
    return [ViolatedTerms(incoming, key) for key in sorted(keys)]


@lru_cache(maxsize=64)
def weights_by_key(
    incoming: IncomingPod, placed: tuple[Rules | None, ...], hard_weight: int
) -> list[TermWeights]:
    keys = {key for rules in placed for key, _ in incoming.scoring_terms(rules, hard_weight)}
    return [TermWeights(incoming, key, hard_weight) for key in sorted(keys)]


def domain_total(view: View, key: str, measure: Selected | SelectedByAll | ViolatedTerms) -> Ints:
    """Sum the measure over the topology domain of each position's node."""
    topology = Topology.of(view.cluster, key)
    standing = view.of(topology.shared(view.cluster.total(measure)))
    if not view.has_moves:
        return standing
    return standing + view.change(measure) * view.of(topology.has_key)
