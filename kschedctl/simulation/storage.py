"""What admission, the volume controllers and the provisioners do to claims."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from kschedctl.admission.limit_ranger import enforce_claim_ranges, ranges_of
from kschedctl.admission.quota import check_claim_quota
from kschedctl.api.changes import rewritten
from kschedctl.api.decoding import from_document
from kschedctl.api.event import LONG_AGO
from kschedctl.api.maps import ResourceList
from kschedctl.api.meta import Document, ObjectMeta
from kschedctl.api.node import HOSTNAME, ZONE, Node
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import Quantity
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, equalities
from kschedctl.api.storage import (
    CSINode,
    CSISource,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    PersistentVolumeSpec,
    StorageClass,
    VolumeNodeAffinity,
)
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.claims import bind_claim
from kschedctl.cluster.cluster import Cluster
from kschedctl.plugins.volumes.claims import class_of, volume_of
from kschedctl.plugins.volumes.migration import driver_of
from kschedctl.plugins.volumes.provisioning import mismatch
from kschedctl.plugins.volumes.stock import Stock


def create_claim(cluster: Cluster, behaviours: Behaviours, claim: PersistentVolumeClaim) -> bool:
    """Store and bind a claim, and tell whether its provisioning was assumed. Raises RejectedError."""
    if (
        claim.spec.storage_class_name is None
        and not claim.class_name
        and (default := _default_class(cluster))
    ):
        document = claim.document()
        document["spec"] = {**(document.get("spec") or {}), "storageClassName": default.name}
        claim = rewritten(claim, document)
    enforce_claim_ranges(claim, ranges_of(cluster, claim.namespace))
    check_claim_quota(claim, cluster)
    cluster.put(claim)
    storage_class = class_of(cluster, claim)
    waits = storage_class is not None and storage_class.waits_for_consumer
    if claim.spec.volume_name:
        named = volume_of(cluster, claim)
        volume = named if named and mismatch(behaviours, named, claim) is None else None
    else:
        stock = Stock.of(cluster)
        volume = stock.reserved_for(behaviours, claim) or (
            None if waits else stock.first_open(behaviours, claim)
        )
    if volume is not None:
        bind_claim(cluster, claim, volume)
    elif storage_class and storage_class.provisions and not waits and not claim.spec.volume_name:
        _provision(cluster, claim, storage_class, storage_class.allowed_nodes)
        return True
    return False


def ephemeral_claims(pod: Pod) -> list[PersistentVolumeClaim]:
    owner = {"apiVersion": "v1", "kind": "Pod", "name": pod.name, "uid": pod.metadata.uid, "controller": True}
    return [
        claim_from(
            volume["ephemeral"].get("volumeClaimTemplate") or {},
            f"{pod.name}-{volume.get('name')}",
            pod,
            ownerReferences=[owner],
        )
        for volume in pod.document()["spec"].get("volumes") or ()
        if volume.get("ephemeral") is not None
    ]


def claim_from(template: Document, name: str, pod: Pod, **metadata: Any) -> PersistentVolumeClaim:
    document = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {
            **(template.get("metadata") or {}),
            "name": name,
            "namespace": pod.namespace,
            **metadata,
        },
        "spec": template.get("spec"),
    }
    return from_document(PersistentVolumeClaim, document, pod.origin)


def provision_for(cluster: Cluster, pod: Pod, node: Node) -> None:
    """Make the volumes that binding the pod has asked for, so that later pods meet their topology."""
    for name in pod.claim_names:
        claim = cluster.get(PersistentVolumeClaim, name, pod.namespace)
        if claim and not claim.spec.volume_name and (storage_class := class_of(cluster, claim)):
            place = {
                key: node.labels[key]
                for key in _topology_keys(cluster, claim, storage_class, node)
                if key in node.labels
            }
            reach = NodeSelector((NodeSelectorTerm(equalities(place)),)) if place else None
            _provision(cluster, claim, storage_class, reach)
            _use_up_capacity(cluster, claim, node)


def _default_class(cluster: Cluster) -> StorageClass | None:
    defaults = sorted(
        (each for each in cluster.all(StorageClass) if each.is_default), key=lambda each: each.name
    )
    return max(defaults, key=lambda each: each.metadata.creation_timestamp or LONG_AGO, default=None)


def _topology_keys(
    cluster: Cluster, claim: PersistentVolumeClaim, storage_class: StorageClass, node: Node
) -> tuple[str, ...]:
    """Return the labels that tie a new volume to its place: the driver's, else the usual ones."""
    csi_node = cluster.get(CSINode, node.name)
    for driver in csi_node.spec.drivers if csi_node else ():
        if driver.name == driver_of(storage_class) and driver.topology_keys:
            return driver.topology_keys
    if "ReadWriteMany" in claim.spec.access_modes:
        return ()
    return (HOSTNAME,) if "local" in storage_class.provisioner else (ZONE,)


def _provision(
    cluster: Cluster, claim: PersistentVolumeClaim, storage_class: StorageClass, reach: NodeSelector | None
) -> None:
    name = f"pvc-{claim.namespace}-{claim.name}"
    spec = PersistentVolumeSpec(
        access_modes=claim.spec.access_modes,
        capacity=ResourceList(claim.spec.resources.requests),
        csi=CSISource(driver_of(storage_class), name),
        node_affinity=VolumeNodeAffinity(reach),
        storage_class_name=storage_class.name,
        volume_mode=claim.spec.volume_mode,
    )
    bind_claim(cluster, claim, PersistentVolume(spec, metadata=ObjectMeta(name)))


def _use_up_capacity(cluster: Cluster, claim: PersistentVolumeClaim, node: Node) -> None:
    for report in cluster.all(CSIStorageCapacity):
        is_here = report.node_topology is not None and report.node_topology.matches(node.labels)
        if (
            is_here
            and report.storage_class_name == claim.class_name
            and (report.capacity or 0) >= claim.size * 1000
        ):
            left = Quantity((report.capacity or 0) - claim.size * 1000)
            largest = report.maximum_volume_size and min(report.maximum_volume_size, left)
            cluster.put(replace(report, capacity=left, maximum_volume_size=largest))
            return
