"""Affinity, topology spread, and the selectors in them."""

from __future__ import annotations

from kschedctl.admission import field_errors as field
from kschedctl.admission.field_errors import FieldErrors, TypedString
from kschedctl.admission.validation.names import key_errors, label_errors, object_name_errors
from kschedctl.api.affinity import (
    HARD,
    PREFERRED,
    REQUIRED,
    SOFT,
    Affinity,
    NodeAffinityRules,
    PodAffinityRules,
    PodAffinityTerm,
    TopologySpreadConstraint,
)
from kschedctl.api.selectors import LabelSelector, NodeSelectorTerm, Requirement
from kschedctl.api.syntax import dns_label_errors, label_value_errors
from kschedctl.api.versions import Behaviours

_BAD_OPERATOR = "not a valid selector operator"
_IN_SELECTOR_TOO = "exists in both matchLabelKeys and labelSelector"


def affinity_errors(affinity: Affinity, behaviours: Behaviours) -> FieldErrors:
    yield from _node_affinity_errors("spec.affinity.nodeAffinity", affinity.node_affinity, behaviours)
    yield from _pod_affinity_errors("spec.affinity.podAffinity", affinity.pod_affinity)
    yield from _pod_affinity_errors("spec.affinity.podAntiAffinity", affinity.pod_anti_affinity)


def spread_errors(constraints: tuple[TopologySpreadConstraint, ...], behaviours: Behaviours) -> FieldErrors:
    for index, spread in enumerate(constraints):
        path = f"spec.topologySpreadConstraints[{index}]"
        key, action = spread.topology_key, spread.when_unsatisfiable
        yield from _positive(f"{path}.maxSkew", spread.max_skew)
        if not key:
            yield field.required(f"{path}.topologyKey", "can not be empty")
        yield from field.one_of(f"{path}.whenUnsatisfiable", action, HARD, SOFT)
        if any((c.topology_key, c.when_unsatisfiable) == (key, action) for c in constraints[index + 1 :]):
            yield field.duplicate(f"{path}.{{topologyKey, whenUnsatisfiable}}", f"{{{key}, {action}}}")
        if spread.min_domains is not None:
            yield from _positive(f"{path}.minDomains", spread.min_domains)
            if action != HARD:
                rule = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
                yield field.invalid(f"{path}.minDomains", spread.min_domains, rule)
        yield from field.one_of(f"{path}.nodeAffinityPolicy", spread.node_affinity_policy, "Honor", "Ignore")
        yield from field.one_of(f"{path}.nodeTaintsPolicy", spread.node_taints_policy, "Honor", "Ignore")
        keys, selector = spread.match_label_keys, spread.label_selector
        yield from _key_list_errors(f"{path}.matchLabelKeys", keys, selector)
        if behaviours.api_merges_spread_label_keys:
            yield from _merged_key_conflicts(path, keys, selector)
        else:
            yield from _unmerged_key_conflicts(f"{path}.matchLabelKeys", keys, selector)
        yield from _selector_errors(f"{path}.labelSelector", selector)


def _positive(path: str, number: int) -> FieldErrors:
    if number <= 0:
        yield field.invalid(path, number, "must be greater than zero")


def _weight_errors(path: str, weight: int) -> FieldErrors:
    if not 1 <= weight <= 100:
        yield field.invalid(f"{path}.weight", weight, "must be in the range 1-100")


def _node_affinity_errors(path: str, rules: NodeAffinityRules, behaviours: Behaviours) -> FieldErrors:
    if rules.required is not None:
        terms = f"{path}.{REQUIRED}.nodeSelectorTerms"
        if not rules.required.node_selector_terms:
            yield field.required(terms, "must have at least one node selector term")
        any_values = not behaviours.api_checks_node_affinity_values
        for index, term in enumerate(rules.required.node_selector_terms):
            yield from _node_term_errors(f"{terms}[{index}]", term, any_values)
    for index, preferred in enumerate(rules.preferred):
        entry = f"{path}.{PREFERRED}[{index}]"
        yield from _weight_errors(entry, preferred.weight)
        yield from _node_term_errors(f"{entry}.preference", preferred.preference, any_values=True)


def _node_term_errors(path: str, term: NodeSelectorTerm, any_values: bool) -> FieldErrors:
    for index, requirement in enumerate(term.match_expressions):
        entry = f"{path}.matchExpressions[{index}]"
        if requirement.operator not in ("Gt", "Lt"):
            yield from _operator_errors(entry, requirement)
        elif len(requirement.values) != 1:
            rule = "must be specified single value when `operator` is 'Lt' or 'Gt'"
            yield field.required(f"{entry}.values", rule)
        yield from key_errors(f"{entry}.key", requirement.key)
        if not any_values:
            yield from _value_errors(entry, requirement)
    for index, requirement in enumerate(term.match_fields):
        yield from _field_errors(f"{path}.matchFields[{index}]", requirement)


def _field_errors(path: str, requirement: Requirement) -> FieldErrors:
    if requirement.operator not in ("In", "NotIn"):
        yield field.invalid(f"{path}.operator", TypedString(requirement.operator), _BAD_OPERATOR)
    elif len(requirement.values) != 1:
        rule = "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"
        yield field.required(f"{path}.values", rule)
    if requirement.key != "metadata.name":
        yield field.invalid(f"{path}.key", requirement.key, "not a valid field selector key")
        return
    for index, value in enumerate(requirement.values):
        yield from object_name_errors(f"{path}.values[{index}]", value)


def _pod_affinity_errors(path: str, rules: PodAffinityRules) -> FieldErrors:
    for index, term in enumerate(rules.required):
        yield from _pod_term_errors(f"{path}.{REQUIRED}[{index}]", term)
    for index, preferred in enumerate(rules.preferred):
        entry = f"{path}.{PREFERRED}[{index}]"
        yield from _weight_errors(entry, preferred.weight)
        yield from _pod_term_errors(f"{entry}.podAffinityTerm", preferred.pod_affinity_term)


def _pod_term_errors(path: str, term: PodAffinityTerm) -> FieldErrors:
    selector = term.label_selector
    yield from _selector_errors(f"{path}.labelSelector", selector)
    yield from _selector_errors(f"{path}.namespaceSelector", term.namespace_selector)
    for name in term.namespaces:
        yield from field.each_invalid(f"{path}.namespace", name, dns_label_errors(name))
    yield from _key_list_errors(f"{path}.matchLabelKeys", term.match_label_keys, selector)
    yield from _key_list_errors(f"{path}.mismatchLabelKeys", term.mismatch_label_keys, selector)
    yield from _merged_key_conflicts(path, term.match_label_keys, selector)
    for index, key in enumerate(term.match_label_keys):
        if key in term.mismatch_label_keys:
            rule = "exists in both matchLabelKeys and mismatchLabelKeys"
            yield field.invalid(f"{path}.matchLabelKeys[{index}]", key, rule)
    if not term.topology_key:
        yield field.required(f"{path}.topologyKey", "can not be empty")
    yield from key_errors(f"{path}.topologyKey", term.topology_key)


def _key_list_errors(path: str, keys: tuple[str, ...], selector: LabelSelector | None) -> FieldErrors:
    if keys and selector is None:
        yield field.forbidden(path, "must not be specified when labelSelector is not set")
        return
    for index, key in enumerate(keys):
        yield from key_errors(f"{path}[{index}]", key)


def _merged_key_conflicts(path: str, keys: tuple[str, ...], selector: LabelSelector | None) -> FieldErrors:
    """Yield an error for each key that the selector has twice. The merge itself has put it there once."""
    positions = {key: index for index, key in enumerate(keys)}
    seen: set[str] = set()
    for requirement in selector.requirements if selector else ():
        if (key := requirement.key) in seen and key in positions:
            yield field.invalid(f"{path}[{positions[key]}]", key, _IN_SELECTOR_TOO)
        seen.add(key)


def _unmerged_key_conflicts(path: str, keys: tuple[str, ...], selector: LabelSelector | None) -> FieldErrors:
    for index, key in enumerate(keys):
        if selector and any(requirement.key == key for requirement in selector.requirements):
            yield field.invalid(f"{path}[{index}]", key, _IN_SELECTOR_TOO)


def _selector_errors(path: str, selector: LabelSelector | None) -> FieldErrors:
    if selector is None:
        return
    yield from label_errors(f"{path}.matchLabels", selector.match_labels)
    for index, requirement in enumerate(selector.match_expressions):
        entry = f"{path}.matchExpressions[{index}]"
        yield from _operator_errors(entry, requirement)
        yield from key_errors(f"{entry}.key", requirement.key)
        yield from _value_errors(entry, requirement)


def _operator_errors(path: str, requirement: Requirement) -> FieldErrors:
    if requirement.operator in ("In", "NotIn"):
        if not requirement.values:
            yield field.required(f"{path}.values", "must be specified when `operator` is 'In' or 'NotIn'")
    elif requirement.operator not in ("Exists", "DoesNotExist"):
        yield field.invalid(f"{path}.operator", TypedString(requirement.operator), _BAD_OPERATOR)
    elif requirement.values:
        rule = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"
        yield field.forbidden(f"{path}.values", rule)


def _value_errors(path: str, requirement: Requirement) -> FieldErrors:
    for index, value in enumerate(requirement.values):
        yield from field.each_invalid(f"{path}.values[{index}]", value, label_value_errors(value))
