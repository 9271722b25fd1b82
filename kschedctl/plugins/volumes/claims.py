"""A pod's claims and disks, and the objects that they refer to."""

from __future__ import annotations

from abc import ABC
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.api.volumes import Disk
from kschedctl.cluster.cluster import Cluster
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin
from kschedctl.phrases import quoted


class Mounts(NamedTuple):
    """The volumes of a pod that bear on scheduling."""

    namespace: str
    claims: tuple[str, ...]
    ephemeral_claims: tuple[str, ...]
    disks: tuple[tuple[str, Disk], ...]

    def existing_claims(self, cluster: Cluster) -> Iterator[PersistentVolumeClaim]:
        names = self.claims + self.ephemeral_claims
        return filter(None, (cluster.get(PersistentVolumeClaim, name, self.namespace) for name in names))


def mounts_of(pod: Pod) -> Mounts | None:
    return _mounts_of(pod) if pod.spec.volumes else None


@lru_cache(maxsize=256)
def _mounts_of(pod: Pod) -> Mounts | None:
    volumes = pod.spec.volumes
    claims = tuple(v.persistent_volume_claim.claim_name for v in volumes if v.persistent_volume_claim)
    ephemeral = tuple(f"{pod.name}-{v.name}" for v in volumes if v.ephemeral is not None)
    disks = tuple(disk for volume in volumes if (disk := volume.disk))
    return Mounts(pod.namespace, claims, ephemeral, disks) if claims or ephemeral or disks else None


def claims_of(cluster: Cluster, pod: Pod) -> list[PersistentVolumeClaim]:
    """List those of the pod's claims that exist."""
    return list(mounts.existing_claims(cluster)) if (mounts := mounts_of(pod)) else []


class VolumePlugin(PreFilterPlugin, FilterPlugin, ABC):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return None if mounts_of(cycle.pod) else ()


class Use(NamedTuple):
    """A volume of the incoming pod that refers to a claim."""

    position: int
    name: str
    is_ephemeral: bool
    claim: PersistentVolumeClaim | None

    @property
    def field(self) -> Path:
        source = ("ephemeral",) if self.is_ephemeral else ("persistentVolumeClaim", "claimName")
        return ("spec", "volumes", self.position, *source)

    @property
    def not_found(self) -> str:
        return not_found("persistentvolumeclaim", self.name)


def uses_of(cycle: Cycle) -> Iterator[Use]:
    pod = cycle.pod
    for position, volume in enumerate(pod.spec.volumes):
        if (name := volume.claim_name(pod.name)) is not None:
            claim = cycle.cluster.get(PersistentVolumeClaim, name, pod.namespace)
            yield Use(position, name, volume.persistent_volume_claim is None, claim)


def class_of(cluster: Cluster, claim: PersistentVolumeClaim) -> StorageClass | None:
    return cluster.get(StorageClass, claim.class_name)


def volume_of(cluster: Cluster, claim: PersistentVolumeClaim) -> PersistentVolume | None:
    return cluster.get(PersistentVolume, claim.spec.volume_name)


def not_found(kind: str, name: str) -> str:
    return f"{kind} {quoted(name)} not found"


def ownership_error(claim: PersistentVolumeClaim, pod: Pod) -> str | None:
    if claim.controller is not None and claim.controller.uid == pod.metadata.uid:
        return None
    return f"PVC {claim.key} was not created for pod {pod.key} (pod is not owner)"
