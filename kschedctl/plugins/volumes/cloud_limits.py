"""The limits on in-tree cloud disks that old versions enforce, on nodes that have no CSINode."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

from kschedctl.api.node import BETA_INSTANCE_TYPE, INSTANCE_TYPE, Node
from kschedctl.api.storage import CSINode, StorageClass
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import name_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure, Refusal
from kschedctl.framework.status import SKIP, SUCCESS, Status, error
from kschedctl.plugins.volumes.attachments import allocatable_limits
from kschedctl.plugins.volumes.claims import Mounts, VolumePlugin, mounts_of, volume_of
from kschedctl.plugins.volumes.limits import TooManyVolumes, claim_failure, may_attach
from kschedctl.plugins.volumes.migration import MIGRATIONS
from kschedctl.plugins.volumes.usage import Load, mounting_pods, ownership_errors


def _without_csi_node(cluster: Cluster) -> Mask:
    return ~name_column(cluster).among(each.name for each in cluster.all(CSINode))


class _CloudLimits(VolumePlugin):
    # The volume source, as in a manifest; the allocatable resource that sets the limit; and its default.
    source: ClassVar[str]
    resource: ClassVar[str]
    default_limit: ClassVar[int]

    def pre_filter(self, cycle: Cycle) -> Status:
        return SUCCESS if may_attach(cycle.pod, [self.source]) else SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if failure := claim_failure(cycle, view):
            yield failure
            return
        cluster = cycle.cluster
        if not (own := self._disks(cluster, mounts_of(cycle.pod))):
            return
        loads, limited = {}, cluster.cached_index(_without_csi_node)[view.nodes]
        for position, pods in mounting_pods(view, limited).items():
            if message := next(ownership_errors(cluster, pods), None):
                yield Refusal(cycle, view, view.only([position]), error(message))
            held = {pod: self._disks(cluster, mounts_of(pod)) for pod in pods}
            in_use = set().union(*held.values())
            node = cluster.nodes[int(view.nodes[position])]
            limit = allocatable_limits(node).get(self.resource, self._limit_of(node))
            # Unlike NodeVolumeLimits, this refuses a node over its limit even if the pod adds nothing.
            if len(in_use | own) > limit:
                users = Counter({pod: len(disks) for pod, disks in held.items() if disks})
                loads[position] = Load(len(in_use), len(own - in_use), limit, users, 0)
        if loads:
            yield TooManyVolumes(
                cycle, view, view.only(loads), MIGRATIONS[self.source].in_tree_plugin, loads.__getitem__
            )

    def _limit_of(self, node: Node) -> int:
        return self.default_limit

    def _disks(self, cluster: Cluster, mounts: Mounts | None) -> set[str]:
        if mounts is None:
            return set()
        disks, awaited = list(mounts.disks), set()
        for claim in mounts.existing_claims(cluster):
            if (volume := volume_of(cluster, claim)) is not None:
                disks += filter(None, [volume.spec.disk])
                continue
            storage_class = cluster.get(StorageClass, claim.spec.storage_class_name or "")
            if storage_class and storage_class.provisioner == MIGRATIONS[self.source].in_tree_plugin:
                awaited.add(f"the disk to come for {claim.key}")
        return awaited | {disk.disk_name or disk.name for source, disk in disks if source == self.source}


class EBSLimits(_CloudLimits):
    source, resource, default_limit = "awsElasticBlockStore", "attachable-volumes-aws-ebs", 39

    def _limit_of(self, node: Node) -> int:
        machine = node.labels.get(INSTANCE_TYPE) or node.labels.get(BETA_INSTANCE_TYPE, "")
        is_nitro = re.search("^[cmr]5|t3|z1d", machine)
        return 25 if is_nitro else self.default_limit


class GCEPDLimits(_CloudLimits):
    source, resource, default_limit = "gcePersistentDisk", "attachable-volumes-gce-pd", 16


class AzureDiskLimits(_CloudLimits):
    source, resource, default_limit = "azureDisk", "attachable-volumes-azure-disk", 16


class CinderLimits(_CloudLimits):
    source, resource, default_limit = "cinder", "attachable-volumes-cinder", 256
