"""Whether a volume can serve an unbound claim, and where one can be provisioned."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kschedctl.api.quantity import format_amount
from kschedctl.api.storage import (
    CSIDriver,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import matching, meeting
from kschedctl.phrases import listed

NOT_REPORTED = -1


def reach_of(cluster: Cluster, volume: PersistentVolume) -> Mask:
    return matching(cluster, volume.spec.node_affinity.required, by_name=False)


def mismatch(behaviours: Behaviours, volume: PersistentVolume, claim: PersistentVolumeClaim) -> str | None:
    """Say why the volume cannot serve the claim on any node, or return None if it can."""
    offered, wanted, reserved = volume.spec, claim.spec, volume.is_reserved_for(claim)
    if (ref := offered.claim_ref) is not None and not reserved:
        if volume.status.phase == "Released":
            return f"is Released and still refers to the deleted claim {ref.namespace}/{ref.name}"
        return f"belongs to claim {ref.namespace}/{ref.name}"
    if volume.size < claim.size:
        return f"has only {format_amount('storage', volume.size)}"
    if offered.volume_mode != wanted.volume_mode:
        return f"has volumeMode {offered.volume_mode}"
    attributes_differ = offered.volume_attributes_class_name != wanted.volume_attributes_class_name
    if attributes_differ and behaviours.volume_attributes_classes:
        return "has another volumeAttributesClassName"
    if volume.terminating:
        return "is being deleted"
    if reserved:
        return None
    if volume.status.phase != "Available":
        return f"is {volume.status.phase or 'not Available yet'}"
    if wanted.selector is not None and not wanted.selector.matches(volume.labels):
        return f"lacks the labels {wanted.selector}"
    if lacking := [mode for mode in wanted.access_modes if mode not in offered.access_modes]:
        return f"is not {listed(lacking)}"
    return None


def needs_capacity(cluster: Cluster, claim: PersistentVolumeClaim, storage_class: StorageClass) -> bool:
    """Tell whether provisioning the claim depends on the capacity that its CSI driver reports."""
    driver = cluster.get(CSIDriver, storage_class.provisioner)
    return driver is not None and driver.spec.storage_capacity and "storage" in claim.spec.resources.requests


def capacity_reports(cluster: Cluster, class_name: str) -> Iterator[tuple[CSIStorageCapacity, int, Mask]]:
    """Yield each usable report on the class, with its largest volume and the nodes that it covers."""
    for report in cluster.all(CSIStorageCapacity):
        size, topology = report.largest_volume, report.node_topology
        if report.storage_class_name == class_name and size is not None and topology is not None:
            yield report, size, meeting(cluster, topology.requirements)


def largest_provisionable(cluster: Cluster, storage_class: StorageClass) -> Ints:
    """Return the largest volume that the driver reports it can create for each node."""
    largest = np.full(len(cluster.nodes), NOT_REPORTED)
    for _, size, nodes in capacity_reports(cluster, storage_class.name):
        np.maximum(largest, size, out=largest, where=nodes)
    return largest
