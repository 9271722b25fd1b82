"""The failures in a pod's claims that several plugins trip on. Each is reported as one cause."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.paths import Path
from kschedctl.api.quantity import format_amount
from kschedctl.api.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Barrier, Failure, Pointer
from kschedctl.framework.remedy import IF_A_TYPO, Kind, Remedy
from kschedctl.framework.status import Status, unresolvable
from kschedctl.phrases import did_you_mean, listed, near_miss, quoted
from kschedctl.plugins.volumes.claims import Use, class_of
from kschedctl.plugins.volumes.provisioning import mismatch


@dataclass(eq=False)
class ClaimFailure(Failure):
    use: Use

    def field(self) -> Path:
        return self.use.field

    @property
    def key(self) -> str:
        return f"{self.cycle.pod.namespace}/{self.use.name}"

    @property
    def pointer(self) -> Pointer:
        return Pointer.VOLUME

    def class_remedies(self) -> Iterator[Remedy]:
        """Suggest another class for an unbound claim. Only one that waits for the pod can be proven."""
        claim = self.use.claim
        if claim is None or claim.spec.volume_name or self.use.is_ephemeral:
            return
        classes = sorted(
            self.cycle.cluster.all(StorageClass), key=lambda each: (not each.is_default, each.name)
        )
        usable = [
            c.name for c in classes if c.waits_for_consumer and c.provisions and c.name != claim.class_name
        ]
        meant = None if class_of(self.cycle.cluster, claim) else near_miss(claim.class_name, usable)
        for name in [meant] if meant else usable[:2]:
            changes = (Patch(claim, (Edit("set", ("spec", "storageClassName"), name),)),)
            summary = f"recreate the unbound claim {self.key} with StorageClass {name}"
            if meant:
                yield Remedy(Kind.CORRECT_TYPO, self.key, summary, changes, IF_A_TYPO)
            elif class_of(self.cycle.cluster, claim) is None:
                risk = "check that this is the kind of storage that it needs"
                yield Remedy(Kind.SET_STORAGE_CLASS, self.key, summary, changes, risk)
            else:
                yield Remedy(
                    Kind.CHANGE_STORAGE_CLASS, self.key, summary, changes, "it gets another kind of storage"
                )


@dataclass(eq=False)
class UnusableClaim(ClaimFailure):
    """A failure of the claim itself, and so on every node. Each plugin has its own words for it."""

    reason: str

    barrier = Barrier.POD

    @classmethod
    def of(cls, cycle: Cycle, view: View, use: Use, reason: str) -> UnusableClaim:
        return cls(cycle, view, np.ones(len(view), np.bool_), use, reason)

    @property
    def status(self) -> Status:
        return unresolvable(self.reason)

    def problem(self) -> str:
        return self.reason


class MissingClaim(UnusableClaim):
    def problem(self) -> str:
        return f"claim {self.key} does not exist"

    def notes(self, nodes: Ints) -> Iterator[str]:
        claims = self.cycle.cluster.all(PersistentVolumeClaim)
        if namesakes := [claim.key for claim in claims if claim.name == self.use.name]:
            yield f"A pod can use only claims of its own namespace, so not {listed(namesakes, last='or')}."
        if similar := self._similar():
            yield f"The namespace has a claim {quoted(similar)}: is it a typo?"

    def remedies(self, node: int) -> Iterator[Remedy]:
        if similar := self._similar():
            changes = self.editing(Edit("set", self.field(), similar))
            yield Remedy(
                Kind.CORRECT_TYPO, self.key, f"use claim {similar}", changes, "it may hold other data"
            )

    def advice(self) -> str:
        if self.use.is_ephemeral:
            return (
                f"The ephemeral volume controller should create {self.key}: "
                "check the pod's events and the quota."
            )
        return f"Create the claim {self.key}, or correct claimName."

    def _similar(self) -> str | None:
        claims = self.cycle.cluster.all(PersistentVolumeClaim, self.cycle.pod.namespace)
        # data-db-1 beside data-db-0 is another replica's disk, not a typo.
        names = [claim.name for claim in claims if _stem(claim.name) != _stem(self.use.name)]
        return None if self.use.is_ephemeral else near_miss(self.use.name, names)


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


class MissingVolume(UnusableClaim):
    def problem(self) -> str:
        volume = self.use.claim.spec.volume_name if self.use.claim else ""
        return f"claim {self.key} refers to volume {volume}, which does not exist"

    def advice(self) -> str:
        return f"Restore the PersistentVolume, or delete and recreate the claim {self.key} and lose its data."


class Unbound(UnusableClaim):
    """A claim that should have been bound without waiting for a pod."""

    def problem(self) -> str:
        return f"claim {self.key} is not bound: {self._why}"

    @cached_property
    def _why(self) -> str:
        cluster, claim = self.cycle.cluster, self.use.claim
        assert claim is not None
        classes = [each.name for each in cluster.all(StorageClass)]
        if claim.spec.volume_name:
            return f"it asks for volume {claim.spec.volume_name}, and the binding has not been completed"
        if (volume := self._nearest_volume) is not None:
            return f"the available volume {volume.name} {self._difference(volume)}"
        if not claim.class_name:
            has_default = any(each.is_default for each in cluster.all(StorageClass))
            default = "" if has_default else " and the cluster has no default one"
            return f"it names no StorageClass{default}, and no PersistentVolume without a class is available"
        if (found := class_of(cluster, claim)) is None:
            hint = did_you_mean(claim.class_name, classes) or f"; the cluster has {listed(classes) or 'none'}"
            return f"its StorageClass {quoted(claim.class_name)} does not exist{hint}"
        binder = found.provisioner if found.provisions else "a matching volume"
        return f"StorageClass {quoted(found.name)} binds at once (Immediate), so it waits for {binder}"

    @cached_property
    def _nearest_volume(self) -> PersistentVolume | None:
        """Find the volume that was most likely made for a claim that nothing provisions."""
        cluster, claim = self.cycle.cluster, self.use.claim
        if claim is None or ((found := class_of(cluster, claim)) is not None and found.provisions):
            return None
        free = [each for each in cluster.all(PersistentVolume) if each.status.phase == "Available"]
        flaws = {
            each: (
                each.class_name != claim.class_name,
                mismatch(self.cycle.behaviours, each, claim) is not None,
            )
            for each in free
        }
        return min((each for each in free if sum(flaws[each]) == 1), key=flaws.__getitem__, default=None)

    def _difference(self, volume: PersistentVolume) -> str:
        claim = self.use.claim
        assert claim is not None
        own, its = (
            f"StorageClass {each.class_name}" if each.class_name else "no StorageClass"
            for each in (claim, volume)
        )
        return mismatch(self.cycle.behaviours, volume, claim) or f"has {its}, and the claim has {own}"

    def remedies(self, node: int) -> Iterator[Remedy]:
        return self.class_remedies()

    def advice(self) -> str:
        if (volume := self._nearest_volume) is not None:
            size, modes = format_amount("storage", volume.size), listed(volume.spec.access_modes, last="or")
            return (
                f"Create claim {self.key} again to match volume {volume.name} "
                f'(storageClassName: "{volume.class_name}", {modes}, at most {size}), or change the volume.'
            )
        if self.use.claim is not None and class_of(self.cycle.cluster, self.use.claim) is None:
            names = listed((each.name for each in self.cycle.cluster.all(StorageClass)), last="or")
            how = (
                f"with StorageClass {names}, or make one of them the default"
                if names
                else "after installing a provisioner and its StorageClass"
            )
            return f"Create claim {self.key} again {how}."
        return f"The events of claim {self.key} say why it is not bound: see kubectl describe pvc."
