"""The volumes of a pod, and the in-tree disk sources that it shares with PersistentVolumes."""

from __future__ import annotations

from operator import attrgetter

from msgspec import field

from kschedctl.api.meta import Value


class Disk(Value, frozen=True):
    """Any in-tree disk. Each type names its disk in a field of its own."""

    volume_id: str = field(default="", name="volumeID")
    pd_name: str = ""
    disk_uri: str = field(default="", name="diskURI")
    disk_name: str = ""
    iqn: str = ""
    monitors: tuple[str, ...] = ()
    pool: str = "rbd"
    image: str = ""
    read_only: bool = False

    @property
    def name(self) -> str:
        return self.volume_id or self.pd_name or self.disk_uri or self.iqn or f"{self.pool}/{self.image}"


class DiskSources(Value, frozen=True):
    aws_elastic_block_store: Disk | None = None
    gce_persistent_disk: Disk | None = None
    azure_disk: Disk | None = None
    cinder: Disk | None = None
    portworx_volume: Disk | None = None
    iscsi: Disk | None = None
    rbd: Disk | None = None

    @property
    def disk(self) -> tuple[str, Disk] | None:
        """Return the source that is set, after its field name in a manifest, or None."""
        if not any(disks := _disks(self)):
            return None
        return next(each for each in zip(DiskSources.__struct_encode_fields__, disks, strict=True) if each[1])


_disks = attrgetter(*DiskSources.__struct_fields__)


class ClaimSource(Value, frozen=True):
    claim_name: str = ""


class EphemeralSource(Value, frozen=True):
    pass


class ImageSource(Value, frozen=True):
    reference: str = ""


class Volume(DiskSources, frozen=True):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: EphemeralSource | None = None
    image: ImageSource | None = None

    @property
    def is_inert(self) -> bool:
        """Tell whether no plugin reads the volume, as with a service account token and its random name."""
        return self == Volume(name=self.name)

    def claim_name(self, pod_name: str) -> str | None:
        if self.persistent_volume_claim is not None:
            return self.persistent_volume_claim.claim_name
        return f"{pod_name}-{self.name}" if self.ephemeral is not None else None
