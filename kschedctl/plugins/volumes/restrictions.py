"""VolumeRestrictions: inline disks that two pods on a node cannot share, and ReadWriteOncePod claims."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.api.volumes import Disk
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.measures import pods_counted
from kschedctl.cluster.table import Measure
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Barrier, Failure, Refusal, pod_name
from kschedctl.framework.remedy import Remedy, moving
from kschedctl.framework.status import SKIP, SUCCESS, Status, error, unschedulable
from kschedctl.phrases import listed
from kschedctl.plugins.volumes.claim_failures import ClaimFailure, MissingClaim, UnusableClaim
from kschedctl.plugins.volumes.claims import Mounts, Use, VolumePlugin, mounts_of, uses_of

_EXCLUSIVE_DISKS = ("gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd")
_EXCLUSIVE_CLAIMS = StateKey[list[Use]]('cannot read "PreFilterVolumeRestrictions" from cycleState')


class SharesDisk(Measure[Pod, Mounts | None], frozen=True):
    source: str
    disk: Disk

    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return int(value is not None and any(s == self.source and self._clashes(d) for s, d in value.disks))

    def _clashes(self, other: Disk) -> bool:
        if other.name != self.disk.name or (
            self.source == "rbd" and set(other.monitors).isdisjoint(self.disk.monitors)
        ):
            return False
        return self.source == "awsElasticBlockStore" or not (other.read_only and self.disk.read_only)


class UsesClaim(Measure[Pod, Mounts | None], frozen=True):
    name: str
    namespace: str | None
    ephemeral_too: bool = False

    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        if value is None or self.namespace not in (None, value.namespace):
            return 0
        return (value.claims + value.ephemeral_claims * self.ephemeral_too).count(self.name)

    @staticmethod
    def index_keys(value: Mounts | None, /) -> Iterable[Hashable]:
        return value.claims + value.ephemeral_claims if value else ()

    def lookup_keys(self) -> Iterable[Hashable]:
        return [self.name]


@dataclass(eq=False)
class DiskInUse(Failure):
    position: int
    sharers: SharesDisk

    status = unschedulable("node(s) had no available disk")
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        return f"{self.sharers.source} disk {self.sharers.disk.name} is in use"

    def field(self) -> Path:
        return ("spec", "volumes", self.position, self.sharers.source)

    def found(self, nodes: Ints) -> str:
        return f"mounted by {listed(map(pod_name, self.blamed(self.sharers, self.mask(nodes))), 2)}"

    def remedies(self, node: int) -> list[Remedy]:
        return moving(self.blamed(self.sharers, node))


class ClaimInUse(ClaimFailure):
    barrier = Barrier.CROWDED

    @property
    def status(self) -> Status:
        return unschedulable(self.cycle.behaviours.read_write_once_pod_conflict)

    def problem(self) -> str:
        return f"claim {self.key} is ReadWriteOncePod and in use"

    def found(self, nodes: Ints) -> str:
        users = pods_counted(self.cycle.cluster, self._users)
        where = listed(f"{pod_name(pod)} on {pod.spec.node_name}" for pod in users)
        return f"mounted by {where}" if users else ""

    def remedies(self, node: int) -> list[Remedy]:
        return moving(pods_counted(self.cycle.cluster, self._users))

    def advice(self) -> str:
        return f"Only one pod at a time can mount claim {self.key}: stop the other, or use another claim."

    @property
    def _users(self) -> UsesClaim:
        return UsesClaim(self.use.name, self.cycle.pod.namespace)


class VolumeRestrictions(VolumePlugin):
    def pre_filter(self, cycle: Cycle) -> Status:
        uses = [use for use in uses_of(cycle) if not use.is_ephemeral]
        exclusive = {u.name: u for u in uses if u.claim and "ReadWriteOncePod" in u.claim.spec.access_modes}
        cycle.write(_EXCLUSIVE_CLAIMS, list(exclusive.values()))
        if failure := next(_missing(cycle, View.of_all(cycle.cluster)), None):
            return failure.status
        in_use = any(_is_in_use(cycle, use) for use in exclusive.values())
        return SUCCESS if in_use or any(_disks(cycle)) else SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        exclusive = cycle.state.get(_EXCLUSIVE_CLAIMS)
        yield from () if exclusive is None else _missing(cycle, view)
        for position, sharers in _disks(cycle):
            yield DiskInUse(cycle, view, view.total(sharers) > 0, position, sharers)
        if exclusive is None:  # upstream misses its PreFilter only on a node whose disks pass
            yield Refusal(cycle, view, np.ones(len(view), np.bool_), error(_EXCLUSIVE_CLAIMS.when_missing))
            return
        # Upstream keeps one count for all such claims, and updates it by claim name alone.
        counts = [_is_in_use(cycle, use) + view.change(UsesClaim(use.name, None)) for use in exclusive]
        for use, count in zip(exclusive, counts, strict=True):
            yield ClaimInUse(cycle, view, (count > 0) & (sum(counts) > 0), use)


def _missing(cycle: Cycle, view: View) -> Iterator[UnusableClaim]:
    for use in uses_of(cycle):
        if use.claim is None and not use.is_ephemeral:
            yield MissingClaim.of(cycle, view, use, use.not_found)


def _disks(cycle: Cycle) -> Iterator[tuple[int, SharesDisk]]:
    for position, volume in enumerate(cycle.pod.spec.volumes):
        if (disk := volume.disk) and disk[0] in _EXCLUSIVE_DISKS:
            yield position, SharesDisk(*disk)


def _is_in_use(cycle: Cycle, use: Use) -> bool:
    return bool(cycle.cluster.total(UsesClaim(use.name, cycle.pod.namespace)).any())
