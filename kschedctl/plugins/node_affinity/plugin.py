"""NodeAffinity: the pod's nodeSelector and node affinity, and the profile's addedAffinity."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from kschedctl.api.affinity import PREFERRED, REQUIRED, NodeAffinityRules
from kschedctl.api.selectors import NodeSelectorTerm, PreferredSchedulingTerm
from kschedctl.api.syntax import label_key_errors
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import matching, matching_term
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import Args, FilterPlugin, PreFilterPlugin, PreScorePlugin, ScorePlugin
from kschedctl.framework.scoring import default_normalize
from kschedctl.framework.status import SKIP, SUCCESS, PluginError, Status, unresolvable
from kschedctl.phrases import aggregated, listed, quoted
from kschedctl.plugins.node_affinity.failures import SchedulerEnforced, own_failures

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")


class NodeAffinityArgs(Args, frozen=True):
    added_affinity: NodeAffinityRules = NodeAffinityRules()

    def faults(self) -> Iterator[str]:
        rules, root = self.added_affinity, "addedAffinity"
        required = rules.required.node_selector_terms if rules.required else ()
        terms = {f"{root}.{REQUIRED}.nodeSelectorTerms[{i}]": term for i, term in enumerate(required)}
        # kube-scheduler does not parse a preference whose weight is 0.
        weighted = ((i, term.preference) for i, term in enumerate(rules.preferred) if term.weight)
        terms |= {f"{root}.{PREFERRED}[{i}].preference": term for i, term in weighted}
        for rule in (rule for term in terms.values() for rule in term.match_expressions):
            yield from rule.parse_errors(root)
            count = len(rule.values)
            count_is_right = {"In": count > 0, "NotIn": count > 0, "Gt": count == 1, "Lt": count == 1}
            if rule.operator not in _OPERATORS:
                yield f"{root}: the operator of {rule.key} must be {listed(_OPERATORS, 6, 'or')}"
            elif not count_is_right.get(rule.operator, count == 0):
                yield f"{root}: {rule.key} has the wrong number of values for {rule.operator}"
        for path, term in terms.items():
            for i, rule in enumerate(term.match_expressions):
                if label_key_errors(rule.key):
                    yield f"{path}.matchExpressions[{i}].key: {quoted(rule.key)} is not a label key"
            for i, rule in enumerate(term.match_fields):
                if rule.operator not in ("In", "NotIn") or len(rule.values) != 1:
                    yield f"{path}.matchFields[{i}]: must be In or NotIn, with one value"


class NodeAffinity(PreFilterPlugin, FilterPlugin, PreScorePlugin, ScorePlugin):
    args_type = NodeAffinityArgs
    args: NodeAffinityArgs

    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return cycle.pod.spec.node_selector, cycle.pod.spec.affinity.node_affinity

    def pre_filter(self, cycle: Cycle) -> Status | frozenset[str]:
        spec = cycle.pod.spec
        required = spec.affinity.node_affinity.required
        if required is None:
            return SUCCESS if spec.node_selector or self.args.added_affinity.required else SKIP
        names: frozenset[str] = frozenset()
        for term in required.node_selector_terms:
            if (pinned := _pinned_names(term)) is None:
                return SUCCESS
            names |= pinned
        return names or (
            unresolvable("pod affinity terms conflict") if required.node_selector_terms else SUCCESS
        )

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if (added := self.args.added_affinity.required) is not None:
            yield SchedulerEnforced(cycle, view, ~matching(cycle.cluster, added)[view.nodes], added)
        yield from own_failures(cycle, view)

    def remarks_on_pass(self, cycle: Cycle, node: int) -> Iterator[str]:
        required, target = cycle.pod.spec.affinity.node_affinity.required, cycle.cluster.nodes[node]
        terms = required.node_selector_terms if required else ()
        met = [term for term in terms if matching_term(cycle.cluster, term)[node]]
        if 0 < len(met) < len(terms):
            yield f"One of the nodeSelectorTerms is enough: {target.name} matches {met[0]}."
        for requirement in met[0].match_expressions if met else ():
            if requirement.operator == "NotIn" and requirement.key not in target.labels:
                yield f"{target.name} has no label {requirement.key}, and that satisfies NotIn."

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return SUCCESS if self._preferred(cycle) else SKIP

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        scores = np.zeros_like(nodes)
        for term in self._preferred(cycle):
            scores += term.weight * matching_term(cycle.cluster, term.preference)[nodes]
        return scores

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        return default_normalize(scores)

    def explain_score(self, cycle: Cycle, node: int) -> str:
        terms = (
            term for term in self._preferred(cycle) if matching_term(cycle.cluster, term.preference)[node]
        )
        met = [f"{term.preference} (+{term.weight})" for term in terms]
        return f"has {listed(met)}" if met else "meets no preferred term"

    def _preferred(self, cycle: Cycle) -> tuple[PreferredSchedulingTerm, ...]:
        terms = cycle.pod.spec.affinity.node_affinity.preferred
        errors = [
            error
            for i, term in enumerate(terms)
            for j, requirement in enumerate(term.preference.match_expressions)
            for error in requirement.parse_errors(f"[{i}].matchExpressions[{j}]")
        ]
        if errors:
            raise PluginError(aggregated(errors))
        return self.args.added_affinity.preferred + terms


def _pinned_names(term: NodeSelectorTerm) -> frozenset[str] | None:
    pins = [frozenset(r.values) for r in term.match_fields if (r.key, r.operator) == ("metadata.name", "In")]
    return frozenset.intersection(*pins) if pins else None
