"""VolumeZone: a bound volume's zone and region labels must match the node's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kschedctl.api.node import BETA_REGION, BETA_ZONE, REGION, ZONE
from kschedctl.api.storage import PersistentVolume
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import label_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure
from kschedctl.framework.status import SKIP, SUCCESS, Status, unresolvable
from kschedctl.phrases import listed, they_have
from kschedctl.plugins.volumes.claim_failures import (
    ClaimFailure,
    MissingClaim,
    MissingVolume,
    Unbound,
    UnusableClaim,
)
from kschedctl.plugins.volumes.claims import Use, VolumePlugin, class_of, not_found, uses_of, volume_of

# Each label of a volume, and the node label that stands in if the node lacks that one.
_KEYS = {BETA_ZONE: ZONE, BETA_REGION: REGION, ZONE: ZONE, REGION: REGION}


@dataclass(eq=False)
class OtherZone(ClaimFailure):
    volume: PersistentVolume
    label: str
    zones: list[str]

    status = unresolvable("node(s) had no available volume zone")

    def problem(self) -> str:
        return f"volume {self.volume.name} is in {listed(self.zones, last='or')}"

    def found(self, nodes: Ints) -> str:
        labels = (self.node(row).labels for row in nodes.tolist())
        zones = {each.get(self.label) or each.get(_KEYS[self.label]) or "no such label" for each in labels}
        return f"{they_have(nodes)} {listed(sorted(zones), last='or')}"

    def advice(self) -> str:
        zones = listed(self.zones, last="or")
        return f"A volume cannot move: add a node in {zones}, or restore the data into a new claim."


class VolumeZone(VolumePlugin):
    def pre_filter(self, cycle: Cycle) -> Status:
        failures = list(self.failures(cycle, View.of_all(cycle.cluster)))
        if not failures:
            return SKIP
        return failures[0].status if isinstance(failures[0], UnusableClaim) else SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        uses = [use for use in uses_of(cycle) if not use.is_ephemeral]
        yield from filter(None, (_claim_failure(cycle, view, use) for use in uses))
        for use in uses:
            if use.claim and (volume := volume_of(cycle.cluster, use.claim)):
                yield from _other_zones(cycle, view, use, volume)


def _claim_failure(cycle: Cycle, view: View, use: Use) -> UnusableClaim | None:
    if (claim := use.claim) is None:
        return MissingClaim.of(cycle, view, use, use.not_found)
    if name := claim.spec.volume_name:
        exists = volume_of(cycle.cluster, claim) is not None
        return None if exists else MissingVolume.of(cycle, view, use, not_found("persistentvolume", name))
    if not claim.class_name:
        return Unbound.of(cycle, view, use, "PersistentVolumeClaim had no pv name and storageClass name")
    if (storage_class := class_of(cycle.cluster, claim)) is None:
        return Unbound.of(cycle, view, use, not_found("storageclass.storage.k8s.io", claim.class_name))
    if not storage_class.waits_for_consumer:
        return Unbound.of(cycle, view, use, "PersistentVolume had no name")
    return None


def _other_zones(cycle: Cycle, view: View, use: Use, volume: PersistentVolume) -> Iterator[OtherZone]:
    for key, stand_in in _KEYS.items():
        zones = [zone.strip() for zone in volume.labels.get(key, "").split("__")]
        if all(zones):
            own, other = label_column(cycle.cluster, key), label_column(cycle.cluster, stand_in)
            matches = np.where(own.among([None]), other.among(zones), own.among(zones))
            zoneless = np.logical_and.reduce([label_column(cycle.cluster, k).among([None]) for k in _KEYS])
            yield OtherZone(cycle, view, ~(matches | zoneless)[view.nodes], use, volume, key, zones)
