"""New nodes, with the DaemonSet pods, CSINode and devices that come with each."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from kschedctl.api.changes import Create
from kschedctl.api.decoding import encode_value, from_document
from kschedctl.api.devices import ResourceSlice
from kschedctl.api.maps import Labels
from kschedctl.api.meta import Object, ObjectMeta
from kschedctl.api.node import CORDON_TAINT, HOSTNAME, INSTANCE_TYPE, Node, NodeSpec, NodeStatus, Taint
from kschedctl.api.pod import Pod, PodStatus
from kschedctl.api.storage import CSINode
from kschedctl.api.taints import meaning_of
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import labelled, tolerated_by
from kschedctl.controllers.daemon_set import sync_daemon_sets
from kschedctl.simulation.simulation import Simulation

# The origin of the nodes that autoscalers add.
SIMULATED = "a simulated node"
_LONGEST_LABEL_VALUE = 63
# Storage drivers have labels of their own for the hostname.
_NAMES_THE_NODE = re.compile(r"(host|node)[-_]?(name|id)?$", re.IGNORECASE)

_NodeObject = Pod | CSINode | ResourceSlice


@dataclass(frozen=True)
class NodeTemplate:
    """A node to make copies of. It holds all that they need, so the original may be removed."""

    node: Node
    objects: Sequence[_NodeObject]
    # If not, `objects` has no pods, and the DaemonSets decide which to run.
    is_of_cluster: bool = True

    @classmethod
    def like(cls, cluster: Cluster, node: Node) -> NodeTemplate:
        pods = [
            pod for pod in cluster.residents(node.name) if pod.is_daemon_or_static and not pod.terminating
        ]
        slices = [each for each in cluster.all(ResourceSlice) if each.spec.node_name == node.name]
        return cls(node, [*_whole_pools(slices), *pods, *filter(None, [cluster.get(CSINode, node.name)])])

    @classmethod
    def described(cls, cluster: Cluster, node: Node, slices: Sequence[ResourceSlice] = ()) -> NodeTemplate:
        """Make a template of a node that is not in the cluster. Its attach limits come from its type."""
        wanted = node.labels.get(INSTANCE_TYPE)
        peers = sorted(cluster.nodes.rows, key=lambda peer: peer.labels.get(INSTANCE_TYPE) != wanted)
        csi_nodes = filter(None, (cluster.get(CSINode, peer.name) for peer in peers))
        return cls(node, [*_whole_pools(slices), *itertools.islice(csi_nodes, 1)], is_of_cluster=False)

    def copies(self, cluster: Cluster) -> Iterator[tuple[Node, list[Object]]]:
        """Yield one more node after another, each under a free name, with the objects that come with it."""
        for suffix in itertools.chain(("", "-new"), (f"-new-{number}" for number in itertools.count(2))):
            name = self.node.name[: _LONGEST_LABEL_VALUE - len(suffix)] + suffix
            if cluster.node_row(name) is None and not (self.is_of_cluster and name == self.node.name):
                node = _fresh_node(self.node, name)
                yield node, [_copy_for(model, node) for model in self.objects]

    def named(self, name: str) -> tuple[Node, list[Object]]:
        """Return the node under another name, with the taints that it has, and what comes with it."""
        like = self.node
        node = new_node(name, _labels_for(like, name), like.spec.taints, like.status)
        return node, [_copy_for(model, node) for model in self.objects]

    def add(self, simulation: Simulation, count: int) -> list[Node]:
        nodes = []
        for node, objects in itertools.islice(self.copies(simulation.cluster), count):
            simulation.apply(map(Create, (node, *objects)))
            nodes.append(node)
        if not self.is_of_cluster:
            _add_daemons(simulation, nodes)
        return nodes


def new_node(name: str, labels: Mapping[str, str], taints: Iterable[Taint], status: NodeStatus) -> Node:
    """Make a node without images. Its JSON is written only if it is asked for."""
    metadata = ObjectMeta(name, labels=Labels(labels))
    parts: Any = {"metadata": metadata, "spec": NodeSpec(taints=tuple(taints))}
    parts["status"] = replace(status, images=())
    packed: Any = lambda: Raw(encode_value({"apiVersion": "v1", "kind": "Node", **parts}))  # noqa: E731
    return Node(api_version="v1", kind="Node", origin=SIMULATED, packed=packed, **parts)


def _labels_for(like: Node, name: str) -> dict[str, str]:
    own_names = (like.name, like.labels.get(HOSTNAME))
    labels = {
        key: name if value in own_names and _NAMES_THE_NODE.search(key) else value
        for key, value in like.labels.items()
    }
    return labels | {HOSTNAME: name}


def _fresh_node(like: Node, name: str) -> Node:
    """Copy a node, without the cordon, the passing taints or the images that it has gathered."""
    written = like.document()
    status = written.get("status") or {}
    lasting = [
        taint
        for taint, typed in zip(
            (written.get("spec") or {}).get("taints") or (), like.spec.taints, strict=True
        )
        if typed != CORDON_TAINT and not ((meaning := meaning_of(typed)) and meaning.is_temporary)
    ]
    document = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": _labels_for(like, name)},
        "spec": {"taints": lasting} if lasting else {},
        "status": {key: status[key] for key in ("capacity", "allocatable", "nodeInfo") if status.get(key)},
    }
    return from_document(Node, document, f"a copy of {like.name}")


def _whole_pools(slices: Sequence[ResourceSlice]) -> list[ResourceSlice]:
    """Make the slices into whole pools, though the originals may share theirs with other nodes."""
    sizes = Counter((each.spec.driver, each.spec.pool) for each in slices)

    def whole(each: ResourceSlice) -> ResourceSlice:
        pool = replace(each.spec.pool, resource_slice_count=sizes[each.spec.driver, each.spec.pool])
        return replace(each, spec=replace(each.spec, pool=pool))

    return list(map(whole, slices))


def _copy_for(model: _NodeObject, node: Node) -> Object:
    if isinstance(model, CSINode):
        return replace(model, metadata=replace(model.metadata, name=node.name))
    metadata = replace(model.metadata, name=f"{model.name}-{node.name}", uid="")
    if isinstance(model, ResourceSlice):
        pool = replace(model.spec.pool, name=f"{node.name}/{model.spec.pool.name}")
        return replace(model, metadata=metadata, spec=replace(model.spec, node_name=node.name, pool=pool))
    return replace(model.with_spec(node_name=node.name), metadata=metadata, status=PodStatus())


def _add_daemons(simulation: Simulation, nodes: list[Node]) -> None:
    cluster = simulation.cluster
    with simulation.own_queue(preempt=False):  # they take their room before any pod that waits
        known = sync_daemon_sets(simulation, {node.name for node in nodes})
        simulation.settle()
    # Where the input has a DaemonSet's pods but not the DaemonSet, one of them is the model.
    models = {
        f"{pod.namespace}/{pod.controller.name}": pod
        for pod in cluster.pods.select(lambda pod: pod.is_daemon)
        if pod.controller
    }
    for key, pod in models.items():
        if key not in known:
            allowed = labelled(cluster, pod.spec.node_selector) & tolerated_by(cluster, pod.spec.tolerations)
            for node in (node for node in nodes if allowed[cluster.node_row(node.name)]):
                simulation.apply([Create(_copy_for(pod, node))])
