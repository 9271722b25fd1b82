"""Claims, volumes, and what CSI drivers report about them."""

from __future__ import annotations

from kschedctl.api.maps import NO_RESOURCES, ResourceList
from kschedctl.api.meta import Int32, Object, Phase, Value
from kschedctl.api.pod import Resources
from kschedctl.api.quantity import Quantity, in_scheduler_units
from kschedctl.api.selectors import LabelSelector, NodeSelector, NodeSelectorTerm, Requirement
from kschedctl.api.volumes import DiskSources


class ClaimSpec(Value, frozen=True):
    access_modes: tuple[str, ...] = ()
    resources: Resources = Resources()
    selector: LabelSelector | None = None
    storage_class_name: str | None = None
    volume_attributes_class_name: str = ""
    volume_mode: str = "Filesystem"
    volume_name: str = ""


class PersistentVolumeClaim(Object, frozen=True):
    spec: ClaimSpec = ClaimSpec()
    status: Phase = Phase()

    @property
    def class_name(self) -> str:
        annotated = self.metadata.annotations.storage_class
        return annotated if annotated is not None else self.spec.storage_class_name or ""

    @property
    def size(self) -> int:
        return in_scheduler_units("storage", self.spec.resources.requests.get("storage", 0))

    @property
    def is_bound(self) -> bool:
        return bool(self.spec.volume_name) and self.metadata.annotations.bind_completed is not None


class ClaimRef(Value, frozen=True):
    namespace: str = ""
    name: str = ""
    uid: str = ""


class CSISource(Value, frozen=True):
    driver: str = ""
    volume_handle: str = ""


class VolumeNodeAffinity(Value, frozen=True):
    required: NodeSelector | None = None


class PersistentVolumeSpec(DiskSources, frozen=True):
    access_modes: tuple[str, ...] = ()
    capacity: ResourceList = NO_RESOURCES
    claim_ref: ClaimRef | None = None
    csi: CSISource | None = None
    node_affinity: VolumeNodeAffinity = VolumeNodeAffinity()
    storage_class_name: str = ""
    volume_attributes_class_name: str = ""
    volume_mode: str = "Filesystem"


class PersistentVolume(Object, frozen=True):
    namespaced = False

    spec: PersistentVolumeSpec = PersistentVolumeSpec()
    status: Phase = Phase()

    @property
    def class_name(self) -> str:
        annotated = self.metadata.annotations.storage_class
        return annotated if annotated is not None else self.spec.storage_class_name

    @property
    def size(self) -> int:
        return in_scheduler_units("storage", self.spec.capacity.get("storage", 0))

    def is_reserved_for(self, claim: PersistentVolumeClaim) -> bool:
        ref = self.spec.claim_ref
        if ref is None or (ref.namespace, ref.name) != (claim.namespace, claim.name):
            return False
        return ref.uid in ("", claim.metadata.uid)


class TopologyLabel(Value, frozen=True):
    key: str = ""
    values: tuple[str, ...] = ()


class TopologyTerm(Value, frozen=True):
    match_label_expressions: tuple[TopologyLabel, ...] = ()


class StorageClass(Object, frozen=True):
    group_version = "storage.k8s.io/v1"
    namespaced = False

    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[TopologyTerm, ...] = ()

    @property
    def waits_for_consumer(self) -> bool:
        return self.volume_binding_mode == "WaitForFirstConsumer"

    @property
    def is_default(self) -> bool:
        return self.metadata.annotations.default_class == "true"

    @property
    def provisions(self) -> bool:
        return self.provisioner not in ("", "kubernetes.io/no-provisioner")

    @property
    def allowed_nodes(self) -> NodeSelector | None:
        terms = tuple(
            NodeSelectorTerm(tuple(Requirement(e.key, "In", e.values) for e in term.match_label_expressions))
            for term in self.allowed_topologies
        )
        return NodeSelector(terms) if terms else None


class AttachLimit(Value, frozen=True):
    count: Int32 | None = None


class CSINodeDriver(Value, frozen=True):
    name: str = ""
    allocatable: AttachLimit = AttachLimit()
    topology_keys: tuple[str, ...] = ()


class CSINodeSpec(Value, frozen=True):
    drivers: tuple[CSINodeDriver, ...] = ()


class CSINode(Object, frozen=True):
    group_version = "storage.k8s.io/v1"
    namespaced = False

    spec: CSINodeSpec = CSINodeSpec()

    def has_migrated(self, in_tree_plugin: str) -> bool:
        return in_tree_plugin in self.metadata.annotations.migrated_plugins.split(",")


class CSIDriverSpec(Value, frozen=True):
    attach_required: bool = True
    storage_capacity: bool = False
    prevent_pod_scheduling_if_missing: bool = False


class CSIDriver(Object, frozen=True):
    group_version = "storage.k8s.io/v1"
    namespaced = False

    spec: CSIDriverSpec = CSIDriverSpec()


class CSIStorageCapacity(Object, frozen=True):
    group_version = "storage.k8s.io/v1"

    storage_class_name: str = ""
    node_topology: LabelSelector | None = None
    capacity: Quantity | None = None
    maximum_volume_size: Quantity | None = None

    @property
    def largest_volume(self) -> int | None:
        limit = self.capacity if self.maximum_volume_size is None else self.maximum_volume_size
        return None if limit is None else in_scheduler_units("storage", limit)


class AttachmentSource(Value, frozen=True):
    persistent_volume_name: str = ""


class VolumeAttachmentSpec(Value, frozen=True):
    attacher: str = ""
    node_name: str = ""
    source: AttachmentSource = AttachmentSource()


class VolumeAttachment(Object, frozen=True):
    group_version = "storage.k8s.io/v1"
    namespaced = False

    spec: VolumeAttachmentSpec = VolumeAttachmentSpec()
