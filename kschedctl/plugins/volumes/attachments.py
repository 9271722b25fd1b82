"""Which CSI volumes a pod attaches, and how many each node may have."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.quantity import in_scheduler_units
from kschedctl.api.storage import CSINode, PersistentVolume, PersistentVolumeClaim, VolumeAttachment
from kschedctl.api.versions import Behaviours
from kschedctl.api.volumes import Disk
from kschedctl.cluster.cluster import Cluster, Revision
from kschedctl.cluster.following import Follower
from kschedctl.cluster.nodes import name_column
from kschedctl.cluster.sums import PodDelta
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Floats
from kschedctl.plugins.volumes.claims import Mounts, class_of, volume_of
from kschedctl.plugins.volumes.migration import (
    MIGRATIONS,
    Migration,
    driver_of,
    migration_of_class,
    translation_error,
    zones_label,
)

KINDS_WITH_LIMITS: tuple[type[Object], ...] = (Node, CSINode, VolumeAttachment)


class Attachment(NamedTuple):
    driver: str
    handle: str


# An attachment, and the CSI migration through which it counts if it is an in-tree disk.
_Candidate = tuple[Attachment, Migration | None]


@dataclass(frozen=True, eq=False)
class NodeLimits:
    csi_node: CSINode | None
    # By driver, or by the allocatable resource that stands for it.
    limits: dict[str, int]
    # The attacher and the volume's name of each VolumeAttachment.
    recorded: set[tuple[str, str]]

    def attached(self, cluster: Cluster) -> set[Attachment]:
        """Return what VolumeAttachment objects say is attached, whether or not a pod still uses it."""
        volumes = ((attacher, cluster.get(PersistentVolume, name)) for attacher, name in self.recorded)
        return {Attachment(by, each.spec.csi.volume_handle) for by, each in volumes if each and each.spec.csi}

    def of(self, driver: str) -> int | None:
        return self.limits[driver] if driver in self.limits else self.limits.get(_resource_of(driver))


def _resource_of(driver: str) -> str:
    """Return the allocatable resource for a driver's limit. A long name is cut, and ends in a hash."""
    prefix = "attachable-volumes-csi-"
    if len(prefix + driver) < 63:
        return prefix + driver
    return prefix + driver[:23] + hashlib.sha1(driver.encode(), usedforsecurity=False).hexdigest()[:16]


def allocatable_limits(node: Node) -> dict[str, int]:
    amounts = node.allocatable.items()
    return {n: in_scheduler_units(n, q) for n, q in amounts if n.startswith("attachable-volumes-")}


class AttachLimits(Follower):
    """Each node's limits. It outlasts the many trials that add or edit a node."""

    of_nodes = False

    def __init__(self, cluster: Cluster, from_allocatable: bool) -> None:
        super().__init__(cluster)
        self._from_allocatable = from_allocatable
        # Only the nodes that have a limit.
        self.by_name: dict[str, NodeLimits] = {}
        self._rooms: dict[str, int] = {}
        self._room: Floats | None = None
        self._records: dict[str, set[VolumeAttachment]] | None = None

    @property
    def room(self) -> Floats:
        """Tell for every node how many volumes its pods may have without any limit being passed."""
        if self._room is None:
            names = name_column(self.cluster)
            self._room = np.fromiter(map(self._rooms.get, names.values, repeat(np.inf)), float)[names.codes]
        return self._room

    def follow(self, moves: Sequence[PodDelta], revisions: Sequence[Revision]) -> None:
        if self._records is None:
            self._records = defaultdict(set)
            revisions = [
                Revision(kind, None, each) for kind in KINDS_WITH_LIMITS for each in self.cluster.all(kind)
            ]
        changed = set()
        for kind, *versions in revisions:
            for obj in filter(None, versions) if kind in KINDS_WITH_LIMITS else ():
                if kind is VolumeAttachment:
                    self._records[obj.spec.node_name] ^= {obj}
                changed.add(obj.spec.node_name if kind is VolumeAttachment else obj.name)
        for name in changed:
            self._update(name, self._records[name])

    def _update(self, name: str, records: Iterable[VolumeAttachment]) -> None:
        node, csi_node = self.cluster.get(Node, name), self.cluster.get(CSINode, name)
        limits = allocatable_limits(node) if node and self._from_allocatable else {}
        drivers = csi_node.spec.drivers if csi_node else ()
        counts = {each.name: each.allocatable.count for each in drivers if each.allocatable.count is not None}
        specs = (each.spec for each in records if each.spec.attacher and counts)
        recorded = {(spec.attacher, spec.source.persistent_volume_name) for spec in specs}
        self._room = None
        if limits := limits | counts:
            self.by_name[name] = NodeLimits(csi_node, limits, recorded)
            self._rooms[name] = min(limits.values()) - len(recorded)
        elif self.by_name.pop(name, None):
            del self._rooms[name]


def node_limits(cluster: Cluster, behaviours: Behaviours) -> AttachLimits:
    return AttachLimits.of(cluster, behaviours.attach_limits_from_allocatable)


def migrated_plugins(csi_node: CSINode | None) -> str | None:
    """Return all that a pod's attachments depend on of a node."""
    return csi_node.metadata.annotations.migrated_plugins if csi_node else None


def possible_attachments(cluster: Cluster, mounts: Mounts) -> list[_Candidate]:
    found = [each for source, disk in mounts.disks for each in _of_disk(source, disk)]
    for claim in mounts.existing_claims(cluster):
        found += _of_claim(cluster, claim)
    return found


def attachments(cycle: Cycle, mounts: Mounts, csi_node: CSINode | None) -> set[Attachment]:
    found = possible_attachments(cycle.cluster, mounts)
    return {each for each, via in found if via is None or via.counts_on(csi_node, cycle.behaviours)}


def _of_claim(cluster: Cluster, claim: PersistentVolumeClaim) -> Iterator[_Candidate]:
    if (volume := volume_of(cluster, claim)) is None:
        if (storage_class := class_of(cluster, claim)) is not None:
            awaited = Attachment(driver_of(storage_class), f"the volume to come for {claim.key}")
            yield awaited, migration_of_class(storage_class)
    elif volume.spec.csi is not None:
        yield Attachment(volume.spec.csi.driver, volume.spec.csi.volume_handle), None
    elif (disk := volume.spec.disk) is not None and not translation_error(volume):
        yield from _of_disk(*disk, zone=zones_label(volume))


def _of_disk(source: str, disk: Disk, zone: str = "") -> Iterator[_Candidate]:
    if (migration := MIGRATIONS.get(source)) is not None:
        handle = disk.name
        if source == "gcePersistentDisk":
            handle = f"projects/UNSPECIFIED/zones/{zone or 'UNSPECIFIED'}/disks/{disk.name}"
        elif source == "awsElasticBlockStore":
            handle = disk.name.rpartition("/")[2]  # it may be written as aws://zone/id
        yield Attachment(migration.driver, handle), migration
