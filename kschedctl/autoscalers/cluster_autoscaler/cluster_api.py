"""The node groups of Cluster API and OpenShift, whose annotations give their limits and their shape."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import reduce

from kschedctl.api.autoscaling import MACHINE_GROUP_KINDS, TemplateMeta
from kschedctl.api.decoding import decode_value
from kschedctl.api.maps import ResourceList
from kschedctl.api.meta import Object, Value, annotations_of
from kschedctl.api.node import ARCH, OS, Node, NodeStatus, Taint
from kschedctl.api.quantity import parse_quantity
from kschedctl.autoscalers.cluster_autoscaler.status import GroupStatus
from kschedctl.autoscalers.node_template import new_node
from kschedctl.cluster.cluster import Cluster
from kschedctl.errors import InputError

CAPACITY, _OPENSHIFT = "capacity.cluster-autoscaler.kubernetes.io/", "machine.openshift.io/"
_SIZE = "cluster-api-autoscaler-node-group-{}-size"


def machine_groups(cluster: Cluster) -> dict[str, Object]:
    """Map the names that cluster-autoscaler gives them to the objects."""
    return {f"{kind.__name__}/{each.key}": each for kind in MACHINE_GROUP_KINDS for each in cluster.all(kind)}


def size_annotation(group: Object, end: str) -> str:
    """Return the key of the annotation for the `min` or the `max` size."""
    return f"{group.group_version.partition('/')[0]}/{_SIZE.format(end)}"


def annotated_groups(cluster: Cluster) -> Iterator[GroupStatus]:
    groups = machine_groups(cluster)
    for name, group in groups.items():
        marks, owner = annotations_of(group), group.controller
        sizes = [str(marks.get(size_annotation(group, end), "")) for end in ("min", "max")]
        # A MachineSet inherits the annotations of its MachineDeployment.
        if all(size.isdecimal() for size in sizes) and not (owner and owner.kind == "MachineDeployment"):
            yield GroupStatus(name, int(sizes[0]), int(sizes[1]))


def declared_node(group: Object) -> Node | None:
    """Make the node that a group at zero declares, or return None unless it gives both CPU and memory."""
    marks = {key: str(value) for key, value in annotations_of(group).items()}

    def mark(name: str, older: str = "", unit: str = "") -> str:
        return marks.get(CAPACITY + name) or (
            marks[_OPENSHIFT + older] + unit if _OPENSHIFT + older in marks else ""
        )

    written = {
        "cpu": mark("cpu", "vCPU"),
        "memory": mark("memory", "memoryMb", "Mi"),
        "ephemeral-storage": mark("ephemeral-disk"),
        "pods": mark("maxPods", "maxPods") or "110",
        mark("gpu-type") or "nvidia.com/gpu": mark("gpu-count", "GPU"),
    }
    if not written["cpu"] or not written["memory"]:
        return None
    try:
        capacity = ResourceList({name: parse_quantity(text) for name, text in written.items() if text})
    except ValueError as error:
        raise InputError(
            f"{group.origin}: {type(group).__name__} {group.key}: annotations: {error}"
        ) from None
    labels = {OS: "linux", ARCH: "amd64", **_template_labels(group)}
    labels |= dict(re.findall(r"([^\s,=]+)=([^\s,]*)", mark("labels")))
    taints = (Taint(*each) for each in re.findall(r"([^\s,=:]+)(?:=([^\s,:]*))?:(\w+)", mark("taints")))
    return new_node(group.name, labels, taints, NodeStatus(capacity, capacity))


def _template_labels(group: Object) -> Mapping[str, str]:
    """Return the labels of its template that reach a node: all of OpenShift's, and few of Cluster API's."""
    template = decode_value(_Part, group.raw).at("spec", "template")
    reaching = (
        r"node-role\.kubernetes\.io/|([\w.-]+\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io)/"
    )
    managed = {key: value for key, value in template.metadata.labels.items() if re.match(reaching, key)}
    return managed | template.at("spec").metadata.labels


class _Part(Value, frozen=True):
    metadata: TemplateMeta = TemplateMeta()
    spec: _Part | None = None
    template: _Part | None = None

    def at(self, *path: str) -> _Part:
        return reduce(lambda part, step: getattr(part, step) or _Part(), path, self)
