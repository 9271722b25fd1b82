"""Adding a node, with what would come with it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from kschedctl.api.kinds import from_document
from kschedctl.api.meta import Object
from kschedctl.api.node import CORDON_TAINT, HOSTNAME, Node
from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSINode
from kschedctl.api.taints import meaning_of
from kschedctl.cluster.cluster import Cluster

_LONGEST_LABEL_VALUE = 63


def copy_of(cluster: Cluster, like: Node) -> Node:
    """Under a free name, and without the cordon, the passing taints or the images that it has gathered."""
    names = (like.name[: _LONGEST_LABEL_VALUE - len(suffix)] + suffix for suffix in _suffixes())
    name = next(name for name in names if cluster.node_row(name) is None)
    written = like.document()
    status = written.get("status") or {}
    lasting = [
        taint
        for taint, typed in zip(
            (written.get("spec") or {}).get("taints") or (), like.spec.taints, strict=True
        )
        if typed != CORDON_TAINT and not ((meaning := meaning_of(typed)) and meaning.passing)
    ]
    labels = {
        key: name if key == HOSTNAME or value == like.name else value for key, value in like.labels.items()
    }
    if cluster.node_row(like.name) is None:  # out of a file, where the kubelet has not labelled it
        labels[HOSTNAME] = name
    document = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": lasting} if lasting else {},
        "status": {key: status[key] for key in ("capacity", "allocatable", "nodeInfo") if status.get(key)},
    }
    return from_document(Node, document, f"a copy of {like.name}")


def _suffixes() -> Iterator[str]:
    yield from ("", "-new")
    yield from (f"-new-{number}" for number in itertools.count(2))


def companions(cluster: Cluster, like: Node, new: Node) -> list[Object]:
    """The CSINode and the DaemonSet pods that a copy of a node would get."""
    row = cluster.node_row(like.name)
    pods = [cluster.pods[each] for each in cluster.pods_on(row).tolist()] if row is not None else []
    copies: list[Object] = [daemon_on(pod, new) for pod in pods if pod.is_daemon and not pod.terminating]
    if (csi_node := cluster.get(CSINode, like.name)) is not None:
        copies.append(replace(csi_node, metadata=replace(csi_node.metadata, name=new.name)))
    return copies


def daemon_on(model: Pod, node: Node) -> Pod:
    metadata = replace(model.metadata, name=f"{model.name}-{node.name}", uid="")
    return replace(model.with_spec(node_name=node.name), metadata=metadata)
