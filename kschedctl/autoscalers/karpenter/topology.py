"""The rules between pods in one pass of Karpenter's scheduler, for nodes whose zone may still be open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kschedctl.api.affinity import PodAffinityTerm, TopologySpreadConstraint
from kschedctl.api.meta import Namespace
from kschedctl.api.node import HOSTNAME, Taint
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import LabelSelector, equalities
from kschedctl.autoscalers.instance_types import CAPACITY_TYPE
from kschedctl.autoscalers.karpenter.domains import Group, NodeFilter, Rule
from kschedctl.autoscalers.karpenter.needs import Needs
from kschedctl.autoscalers.karpenter.pools import Template
from kschedctl.autoscalers.karpenter.requirements import (
    ALIASES,
    ANY,
    IsOpen,
    Requirements,
    narrowed,
    nodes_meeting,
    only,
    value_column,
)
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Identity, Selected, identity
from kschedctl.cluster.nodes import everywhere, taint_column
from kschedctl.cluster.table import Measure

# A namespace, and the required anti-affinity terms of a pod in it.
_Repulsion = tuple[str, tuple[PodAffinityTerm, ...]]


class Bearing(NamedTuple):
    """The groups that restrict a pod, each with whether it selects that pod."""

    on_hosts: list[tuple[Group, bool]]
    on_domains: list[tuple[Group, bool]]
    # Those of its own anti-affinity, in which it is counted as the one that repels.
    repelling: list[Group]


class _Repels(Measure[Pod, _Repulsion], frozen=True):
    namespace: str
    term: PodAffinityTerm

    @staticmethod
    def trait(row: Pod) -> _Repulsion:
        required = row.spec.affinity.pod_anti_affinity.required
        return row.namespace if required else "", required

    def weigh(self, value: _Repulsion) -> int:
        return int(value[0] == self.namespace and self.term in value[1])


class Topology:
    def __init__(self, cluster: Cluster, templates: Sequence[Template], active: Mask) -> None:
        """Prepare to count. The pods to be placed must be in the cluster, without a node."""
        self._cluster, self._templates, self._active = cluster, templates, active
        self._groups: dict[Hashable, Group] = {}
        self._bearings: dict[Needs, Bearing] = {}
        self._selecting: dict[Identity, tuple[int, list[Group]]] = {}
        self._offered: dict[tuple[Template, str], set[str]] = {}
        repulsions = cluster.pods.values(_Repels.trait)
        self._repulsions = {
            each: self._selected(each.namespace, each.term)
            for each in (_Repels(namespace, term) for namespace, terms in repulsions for term in terms)
        }
        self._repelled: dict[_Repels, Group] = {}

    def bearing_on(self, needs: Needs) -> Bearing:
        """Find the groups of a pod. One that is new counts only the pods that the cluster has placed."""
        if needs not in self._bearings:
            pod, who = needs.pod, identity(needs.pod)
            groups = [*self._own_groups(needs)]
            groups += map(self._repelled_by, (each for each, of in self._repulsions.items() if of.weigh(who)))
            marked = [(group, bool(group.selected.weigh(who))) for group in dict.fromkeys(groups)]
            own = (_Repels(pod.namespace, term) for term in pod.spec.affinity.pod_anti_affinity.required)
            self._bearings[needs] = Bearing(
                [each for each in marked if each[0].key == HOSTNAME],
                [each for each in marked if each[0].key != HOSTNAME],
                [self._repelled_by(each) for each in dict.fromkeys(own)],
            )
        return self._bearings[needs]

    def host_obstacle(self, needs: Needs, host: str) -> Group | None:
        groups = self.bearing_on(needs).on_hosts
        return next((group for group, is_own in groups if not group.admits_host(host, is_own)), None)

    def narrow(self, needs: Needs, requirements: Requirements, is_open: IsOpen) -> Requirements | Group:
        """Narrow a node to the domains that the pod's rules allow, or return a group that allows none."""
        result = requirements
        for group, is_own in self.bearing_on(needs).on_domains:
            key = group.key
            domains = group.next_domains(needs.strict.get(key, ANY), requirements.get(key, ANY), is_own)
            fewer = None if domains.is_empty else narrowed(result, Requirements({key: domains}), is_open)
            if fewer is None:
                return group
            result = fewer
        return result

    def record(self, needs: Needs, host: str, taints: Iterable[Taint], requirements: Requirements) -> None:
        for group in (*self._groups_selecting(needs.pod), *self.bearing_on(needs).repelling):
            if group.node_filter is None or group.node_filter.admits(taints, requirements):
                group.record(only(host) if group.key == HOSTNAME else requirements.get(group.key, ANY))

    def _groups_selecting(self, pod: Pod) -> list[Group]:
        seen, found = self._selecting.get(who := identity(pod), (0, []))
        if seen < len(self._groups):
            found += (group for group in list(self._groups.values())[seen:] if group.selected.weigh(who))
            self._selecting[who] = len(self._groups), found
        return found

    def _own_groups(self, needs: Needs) -> Iterator[Group]:
        pod, affinity = needs.pod, needs.pod.spec.affinity
        for constraint in pod.spec.topology_spread_constraints:
            yield self._spread(needs, constraint)
        rules = {Rule.AFFINITY: affinity.pod_affinity, Rule.ANTI_AFFINITY: affinity.pod_anti_affinity}
        for rule, terms in rules.items():
            for term in (*terms.required, *(each.pod_affinity_term for each in terms.preferred)):
                yield self._shared(Group(rule, _key(term), self._selected(pod.namespace, term)))

    def _spread(self, needs: Needs, constraint: TopologySpreadConstraint) -> Group:
        pod, selector = needs.pod, constraint.label_selector
        own = {key: pod.labels[key] for key in constraint.match_label_keys if key in pod.labels}
        selected = Selected(selector and selector.narrowed(equalities(own)), frozenset([pod.namespace]))
        policies = constraint.node_affinity_policy == "Honor", constraint.node_taints_policy == "Honor"
        skew, domains = constraint.max_skew, constraint.min_domains or 0
        group = Group(Rule.SPREAD, _key(constraint), selected, skew, domains, NodeFilter(needs, *policies))
        # Upstream's hash of the filter sees the keys of its requirements, and not their values.
        return self._shared(group, policies, pod.spec.tolerations, *map(frozenset, needs.alternatives))

    def _shared(self, group: Group, *traits: Hashable) -> Group:
        key = group.rule, group.key, group.selected, group.max_skew, traits
        if key not in self._groups:
            # Without a selector it selects no new pod, and yet counts all that run.
            counted = Selected(group.selected.selector or LabelSelector(), group.selected.namespaces, False)
            self._groups[key] = self._counted(group, self._cluster.total(counted), self._active)
        return self._groups[key]

    def _repelled_by(self, repels: _Repels) -> Group:
        if repels not in self._repelled:
            group = Group(Rule.REPELLED, _key(repels.term), self._repulsions[repels])
            no_nodes = np.zeros_like(self._active)
            self._repelled[repels] = self._counted(group, self._cluster.total(repels), no_nodes)
        return self._repelled[repels]

    def _counted(self, group: Group, pods: Ints, with_domains: Mask) -> Group:
        """Fill in the counts. Domains come from the pools, from these nodes, and from the pods' nodes."""
        cluster, nodes = self._cluster, self._admitted(group.node_filter)
        if group.key == HOSTNAME:
            rows = np.flatnonzero(nodes & (pods > 0)).tolist()
            group.counts = Counter({cluster.nodes[row].name: int(pods[row]) for row in rows})
            return group
        column = value_column(cluster, group.key)
        sums = np.bincount(column.codes[nodes], pods[nodes], len(column.values))
        known = set(column.distinct(nodes & (with_domains | (pods > 0))))
        for template in self._templates:
            if group.node_filter is None or group.node_filter.tolerates(template.taints):
                known |= self._offered_by(template, group.key)
        found = dict(zip(column.values, sums.tolist(), strict=True))
        group.counts = Counter({domain: int(found.get(domain, 0)) for domain in sorted(filter(None, known))})
        return group

    def _admitted(self, node_filter: NodeFilter | None) -> Mask:
        cluster, nodes = self._cluster, everywhere(self._cluster)
        if node_filter and node_filter.honors_affinity:
            terms = node_filter.owner.alternatives
            nodes = np.logical_or.reduce([nodes_meeting(cluster, each) for each in terms])
        if node_filter:
            nodes &= taint_column(cluster).where(node_filter.tolerates)
        return nodes

    def _offered_by(self, template: Template, key: str) -> set[str]:
        """Collect a pool's domains. Those that are sold out count too, and all the types of its class."""
        if (template, key) not in self._offered:
            catalogue, declared = template.catalogue, template.declared.get(key, ANY)
            values = catalogue.values(key, catalogue.everything)
            values |= {labels[key] for labels in catalogue.zones.values() if key in labels}
            values |= {"on-demand", "spot"} if key == CAPACITY_TYPE else set()
            listed = declared.values if not declared.is_complement or not values else ()
            self._offered[template, key] = {*filter(declared.admits, values), *listed}
        return self._offered[template, key]

    def _selected(self, own: str, term: PodAffinityTerm) -> Selected:
        names = set(term.namespaces or ([own] if term.namespace_selector is None else []))
        if (selector := term.namespace_selector) is not None:
            known = {own, *(each.name for each in self._cluster.all(Namespace))}
            names |= {name for name in known if selector.matches(self._cluster.namespace_labels(name))}
        return Selected(term.label_selector, frozenset(names), False)


def _key(rule: PodAffinityTerm | TopologySpreadConstraint) -> str:
    return ALIASES.get(rule.topology_key, rule.topology_key)
