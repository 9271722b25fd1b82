"""Nodes in columns: their names, labels and taints, and the nodes that a pod's rules allow."""

from __future__ import annotations

import msgspec
import numpy as np
from numpy.typing import NDArray

from kschedctl.api.maps import Labels
from kschedctl.api.node import Node, Taint, Toleration, untolerated
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, Requirement, equalities
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Column


class Label(msgspec.Struct, frozen=True):
    """The trait of a node that is the value of one label."""

    key: str

    def __call__(self, node: Node) -> str | None:
        return node.metadata.labels.get(self.key)


def _name(node: Node) -> str:
    return node.metadata.name


def _taints(node: Node) -> tuple[Taint, ...]:
    return node.spec.taints


def _is_cordoned(node: Node) -> bool:
    return node.spec.unschedulable


def label_column(cluster: Cluster, key: str) -> Column[str | None]:
    return cluster.nodes.column(Label(key))


def name_column(cluster: Cluster) -> Column[str]:
    return cluster.nodes.column(_name)


def names_of(cluster: Cluster, nodes: Ints) -> list[str]:
    names: list[str] = cluster.cached_index(_names)[nodes].tolist()
    return names


def _names(cluster: Cluster) -> NDArray[np.object_]:
    column = name_column(cluster)
    return np.array(column.values, np.object_)[column.codes]


def name_order(cluster: Cluster) -> Ints:
    """Give each node's place in the order of names. Nodes that were added come last among the rows."""
    return cluster.cached_index(_names).argsort(kind="stable").argsort(kind="stable")


def by_name(cluster: Cluster, nodes: Ints) -> Ints:
    """Sort node rows by name. The input must be in ascending row order."""
    return (
        nodes
        if cluster.cached_index(_is_in_order)
        else nodes[cluster.cached_index(name_order)[nodes].argsort()]
    )


def _is_in_order(cluster: Cluster) -> bool:
    return bool((np.diff(cluster.cached_index(name_order)) > 0).all())


def taint_column(cluster: Cluster) -> Column[tuple[Taint, ...]]:
    return cluster.nodes.column(_taints)


def label_keys(cluster: Cluster) -> set[str]:
    return {key for node in cluster.nodes.rows for key in node.labels}


def everywhere(cluster: Cluster) -> Mask:
    return np.ones(len(cluster.nodes.rows), np.bool_)


def meeting(cluster: Cluster, requirements: tuple[Requirement, ...]) -> Mask:
    mask = everywhere(cluster)
    for requirement in requirements:
        column = label_column(cluster, requirement.key)
        is_set = requirement.operator == "In"
        mask &= column.among(requirement.values) if is_set else column.where(requirement.admits)
    return mask


def labelled(cluster: Cluster, labels: Labels) -> Mask:
    return meeting(cluster, equalities(labels))


def matching_term(cluster: Cluster, term: NodeSelectorTerm, *, by_name: bool = True) -> Mask:
    """Mark the nodes that a term selects. Without `by_name` any matchFields pass, as for volumes."""
    if term.is_empty or any(requirement.parse_errors("") for requirement in term.match_expressions):
        return ~everywhere(cluster)
    mask = meeting(cluster, term.match_expressions)
    for requirement in term.match_fields if by_name else ():
        named = name_column(cluster).among(requirement.values)
        mask &= named if requirement.operator == "In" else ~named
    return mask


def matching(cluster: Cluster, selector: NodeSelector | None, *, by_name: bool = True) -> Mask:
    """Mark the nodes that a selector selects: all if there is none, and none if it has no terms."""
    mask = everywhere(cluster)
    if selector is None:
        return mask
    mask = ~mask
    for term in selector.node_selector_terms:
        mask |= matching_term(cluster, term, by_name=by_name)
    return mask


class _Selection(msgspec.Struct, frozen=True):
    labels: Labels
    required: NodeSelector | None

    def __call__(self, cluster: Cluster) -> Mask:
        return labelled(cluster, self.labels) & matching(cluster, self.required)


def selected_by(cluster: Cluster, pod: Pod) -> Mask:
    """Mark the nodes that the pod's nodeSelector and required node affinity allow."""
    return cluster.cached_index(
        _Selection(pod.spec.node_selector, pod.spec.affinity.node_affinity.required)
    ).copy()


def tolerated_by(cluster: Cluster, tolerations: tuple[Toleration, ...]) -> Mask:
    return taint_column(cluster).where(lambda taints: not untolerated(taints, tolerations))


def allowed_for(cluster: Cluster, pod: Pod) -> Mask:
    """Mark the nodes that the pod selects, and whose taints it tolerates."""
    return selected_by(cluster, pod) & tolerated_by(cluster, pod.spec.tolerations)


def cordoned(cluster: Cluster) -> Mask:
    return cluster.nodes.column(_is_cordoned).among([True])
