"""In-tree disks, which the scheduler treats as volumes of the CSI drivers that replaced them."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from kschedctl.api.node import BETA_REGION, BETA_ZONE, REGION, ZONE
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, Requirement
from kschedctl.api.storage import CSINode, PersistentVolume, StorageClass
from kschedctl.api.versions import Behaviours


class Migration(NamedTuple):
    in_tree_plugin: str
    driver: str
    zone_key: str = ""
    # Whether the migration is under a feature gate, and needs each node's CSINode to list the plugin.
    opt_in: bool = False

    def counts_on(self, csi_node: CSINode | None, behaviours: Behaviours) -> bool:
        """Tell whether the driver's attach limit applies to these disks on the node."""
        if csi_node is None:
            return False
        if not self.opt_in or behaviours.portworx_migration_is_universal:
            return True
        return behaviours.portworx_migration and csi_node.has_migrated(self.in_tree_plugin)


# By the source's field in a manifest.
MIGRATIONS = {
    "awsElasticBlockStore": Migration(
        "kubernetes.io/aws-ebs", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"
    ),
    "gcePersistentDisk": Migration("kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone"),
    "azureDisk": Migration("kubernetes.io/azure-disk", "disk.csi.azure.com"),
    "cinder": Migration(
        "kubernetes.io/cinder", "cinder.csi.openstack.org", "topology.cinder.csi.openstack.org/zone"
    ),
    "portworxVolume": Migration("kubernetes.io/portworx-volume", "pxd.portworx.com", opt_in=True),
}
_BY_PLUGIN = {migration.in_tree_plugin: migration for migration in MIGRATIONS.values()}


def migration_of_class(storage_class: StorageClass) -> Migration | None:
    return _BY_PLUGIN.get(storage_class.provisioner)


def driver_of(storage_class: StorageClass) -> str:
    """Return the driver that makes the class's volumes. For an in-tree plugin, that is its successor."""
    migration = migration_of_class(storage_class)
    return migration.driver if migration else storage_class.provisioner


def migration_of(volume: PersistentVolume) -> Migration | None:
    disk = volume.spec.disk
    return MIGRATIONS.get(disk[0]) if disk else None


def zones_label(volume: PersistentVolume) -> str:
    return volume.labels.get(BETA_ZONE) or volume.labels.get(ZONE, "")


def translation_error(volume: PersistentVolume) -> str | None:
    """Return upstream's error if it cannot read a regional GCE disk's region from the names of its zones."""
    zones = zones_label(volume).split("__")
    if volume.spec.gce_persistent_disk is None or len(zones) == 1:
        return None
    if odd := [zone for zone in zones if zone.count("-") != 2]:
        cause = f"zone in unexpected format, expected: {{locale}}-{{region}}-{{zone}}, got: {odd[0]}"
    elif len(regions := sorted({zone.rpartition("-")[0] for zone in zones})) > 1:
        cause = f"multiple or no regions gotten from zones, got: map[{' '.join(r + ':{}' for r in regions)}]"
    else:
        return None
    return f"could not translate pv: failed to get region from zones: {cause}"


def translated_affinity(volume: PersistentVolume, zone_key: str) -> NodeSelector | None:
    """Rewrite the volume's node affinity in terms of the driver's own zone label."""
    required = volume.spec.node_affinity.required
    terms = required.node_selector_terms if required else ()
    in_affinity = {requirement.key for term in terms for requirement in term.match_expressions}
    zone = next(
        (key for keys in (in_affinity, volume.labels) for key in (ZONE, BETA_ZONE) if key in keys), None
    )
    if zone is None:
        return required
    renamed = {zone: zone_key} | ({BETA_REGION: REGION} if zone == BETA_ZONE else {})
    added = (
        () if zone in in_affinity else (Requirement(zone_key, "In", tuple(volume.labels[zone].split("__"))),)
    )

    def translated(term: NodeSelectorTerm) -> NodeSelectorTerm:
        own = (replace(each, key=renamed.get(each.key, each.key)) for each in term.match_expressions)
        return replace(term, match_expressions=(*own, *added))

    return NodeSelector(tuple(map(translated, terms or [NodeSelectorTerm()])))
