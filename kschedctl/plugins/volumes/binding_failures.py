"""Why a claim cannot be served on a node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.meta import BIND_COMPLETED, SELECTED_NODE
from kschedctl.api.paths import has_value
from kschedctl.api.quantity import BINARY, Notation, Quantity, format_amount
from kschedctl.api.selectors import NodeSelector
from kschedctl.api.storage import CSIStorageCapacity, PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.nodes import label_column, meeting
from kschedctl.framework.failure import Barrier, Floats
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.framework.status import Status, unresolvable
from kschedctl.phrases import counted, listed, quoted, they_have
from kschedctl.plugins.volumes.claim_failures import ClaimFailure
from kschedctl.plugins.volumes.provisioning import NOT_REPORTED, mismatch, reach_of
from kschedctl.plugins.volumes.stock import Shelf, shelves_by_class

BIND_CONFLICT = unresolvable("node(s) didn't find available persistent volumes to bind")
NO_SPACE = unresolvable("node(s) did not have enough free storage")
VOLUME_GONE = unresolvable("node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")
_BINDING_MARKS = (BIND_COMPLETED, "pv.kubernetes.io/bound-by-controller", SELECTED_NODE)
# The endings of the labels that tie a volume to one node. Storage drivers have their own.
_ONE_NODE = ("hostname", "node", "nodename", "nodeid")
_VOLUMES_LISTED = 4


@dataclass(eq=False)
class ClaimUnserved(ClaimFailure):
    claim: PersistentVolumeClaim

    @property
    def size(self) -> str:
        return format_amount("storage", self.claim.size)

    def _node_names(self, nodes: Mask) -> list[str]:
        return [self.node(row).name for row in np.flatnonzero(nodes).tolist()]

    def describe_labels(self, selector: NodeSelector, nodes: Ints) -> str:
        """Say what the nodes have for the first requirement that they do not all meet."""
        cluster = self.cycle.cluster
        requirements = [each for term in selector.node_selector_terms for each in term.match_expressions]
        key = next((r.key for r in requirements if not meeting(cluster, (r,))[nodes].all()), None)
        if key is None:
            return ""
        values = label_column(cluster, key).distinct(nodes)
        if len({requirement.key for requirement in requirements}) > 1:
            held = sorted(f"no {key}" if value is None else f"{key}={value}" for value in values)
            return f"{they_have(nodes)} {listed(held, 2, 'or')}"
        return f"{they_have(nodes)} {listed(sorted(value or 'no such label' for value in values), 2, 'or')}"

    def shrink_remedies(self, size: int) -> Iterator[Remedy]:
        """Suggest recreating the claim smaller. It cannot shrink in place, but unbound it holds no data."""
        size -= size % BINARY["Mi"]
        if size > 0 and not self.use.is_ephemeral:
            amount = str(Quantity(size * 1000, Notation.BINARY))
            changes = (
                Patch(self.claim, (Edit("set", ("spec", "resources", "requests", "storage"), amount),)),
            )
            summary = f"recreate the unbound claim {self.key} with {amount}"
            yield Remedy(
                Kind.SHRINK_CLAIM,
                self.key,
                summary,
                changes,
                f"the data must fit in {amount}",
                1 - size / self.claim.size,
            )


@dataclass(eq=False)
class VolumeElsewhere(ClaimUnserved):
    volume: PersistentVolume
    selector: NodeSelector

    @property
    def status(self) -> Status:
        return unresolvable(self.cycle.behaviours.volume_node_conflict)

    def problem(self) -> str:
        return f"volume {self.volume.name} of claim {self.claim.name} is tied to {self.selector}"

    @property
    def is_lost(self) -> bool:
        """Tell whether the volume is a disk in a node that has left the cluster."""
        keys = (each.key for term in self.selector.node_selector_terms for each in term.match_expressions)
        return bool(self.where.all()) and any(key.lower().endswith(_ONE_NODE) for key in keys)

    def remedies(self, node: int) -> Iterator[Remedy]:
        if not self.is_lost or self.use.is_ephemeral:
            return
        written = self.claim.document()
        paths = [
            ("metadata", "uid"),  # by which the old volume would know it again
            ("spec", "volumeName"),
            ("status",),
            *(("metadata", "annotations", key) for key in _BINDING_MARKS),
        ]
        patch = Patch(self.claim, tuple(Edit("remove", path) for path in paths if has_value(written, path)))
        summary = f"delete claim {self.key} and create it again, empty"
        risk = (
            f"all data in {self.volume.name} is lost, even if its node returns; "
            "take the member out of its database first"
        )
        yield Remedy(Kind.REPLACE_LOST_VOLUME, self.key, summary, (patch,), risk)

    def found(self, nodes: Ints) -> str:
        if self.is_lost:
            return "that node is no longer in the cluster"
        return self.describe_labels(self.selector, nodes)

    def notes(self, nodes: Ints) -> Iterator[str]:
        if self.is_lost:
            return
        reachable = self._node_names(~self.where)
        where = f"only {listed(reachable)} can" if reachable else "no node can"
        yield f"Claim {self.key} is bound to volume {self.volume.name}, which {where} reach."

    def advice(self) -> str:
        return (
            f"A volume cannot move: add a node for the pod with {self.selector}, "
            "or restore its data into a new claim."
        )


class OtherNodeSelected(ClaimUnserved):
    status = BIND_CONFLICT

    def problem(self) -> str:
        return f"claim {self.key} is being provisioned for {self.claim.metadata.annotations.selected_node}"

    def remedies(self, node: int) -> Iterator[Remedy]:
        patch = Patch(self.claim, (Edit("remove", ("metadata", "annotations", SELECTED_NODE)),))
        summary = f"remove the selected-node annotation of claim {self.key}"
        yield Remedy(
            Kind.UNPIN_CLAIM, self.key, summary, (patch,), "a volume may be half made for the other node"
        )


@dataclass(eq=False)
class NoVolume(ClaimUnserved):
    storage_class: StorageClass

    status = BIND_CONFLICT
    barrier = Barrier.UNAVAILABLE

    def problem(self) -> str:
        if self.storage_class.provisions:
            return (
                f"StorageClass {self.storage_class.name} provisions only for "
                f"{self.storage_class.allowed_nodes}"
            )
        return f"no free volume fits claim {self.key} ({self.size})"

    def found(self, nodes: Ints) -> str:
        if self.storage_class.provisions:
            return self.describe_labels(self.storage_class.allowed_nodes or NodeSelector(), nodes)
        near = self._near(nodes)
        reasons = (
            f"{v.name} {mismatch(self.cycle.behaviours, v, self.claim) or 'is not free for it'}" for v in near
        )
        return listed(reasons, _VOLUMES_LISTED) or "no volume of its class is here"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if not self.storage_class.provisions:
            yield (
                f"StorageClass {quoted(self.storage_class.name)} has no provisioner: "
                "a volume must exist before a claim can have it."
            )
        fitting = [v for v in self._shelf.volumes if mismatch(self.cycle.behaviours, v, self.claim) is None]
        for volume in fitting[:2]:
            hosts = self._node_names(reach_of(self.cycle.cluster, volume))
            yield f"Volume {volume.name} fits the claim, and can be used on {listed(hosts) or 'no node'}."

    def remedies(self, node: int) -> Iterator[Remedy]:
        near = self._near(node)
        for volume in [volume for volume in near if volume.status.phase == "Released"][:2]:
            patch = Patch(
                volume, (Edit("remove", ("spec", "claimRef")), Edit("set", ("status", "phase"), "Available"))
            )
            risk = "the pod gets the data that the deleted claim left on it"
            yield Remedy(
                Kind.RELEASE, self.key, f"clear the claimRef of volume {volume.name}", (patch,), risk
            )
        free = [v.size for v in near if v.status.phase == "Available" and v.size < self.claim.size]
        yield from self.shrink_remedies(max(free, default=0))
        yield from self.class_remedies()

    def advice(self) -> str:
        if self.storage_class.provisions:
            return f"Check allowedTopologies in StorageClass {self.storage_class.name}."
        return (
            f"Create a PersistentVolume of class {self.storage_class.name} with {self.size} for a node that "
            "the pod may use."
        )

    @property
    def _shelf(self) -> Shelf:
        return self.cycle.cluster.cached_index(shelves_by_class, of_nodes=False)[self.claim.class_name]

    def _near(self, nodes: Ints | int) -> list[PersistentVolume]:
        """List the class's volumes that these nodes can reach, with those in use last."""
        return sorted(self._shelf.near(self.mask(nodes)), key=lambda volume: volume.status.phase == "Bound")


@dataclass(eq=False)
class NoSpace(ClaimUnserved):
    storage_class: StorageClass
    largest: Ints

    status = NO_SPACE
    barrier = Barrier.UNAVAILABLE

    def problem(self) -> str:
        return f"claim {self.key} needs {self.size} from {self.storage_class.provisioner}"

    def found(self, nodes: Ints) -> str:
        def report(size: int) -> str:
            amount = "no CSIStorageCapacity" if size == NOT_REPORTED else format_amount("storage", size)
            first, *others = nodes[self.largest[nodes] == size].tolist()
            return f"{amount} on {counted(1 + len(others), 'node') if others else self.node(first).name}"

        return f"it reports {listed(map(report, dict.fromkeys(self.largest[nodes].tolist())))}"

    def advice(self) -> str:
        return f"Check what {self.storage_class.provisioner} has left: kubectl get csistoragecapacities -A"

    def gaps(self) -> Floats:
        return (1 - self.largest / max(self.claim.size, 1)).clip(0, 1)

    def notes(self, nodes: Ints) -> Iterator[str]:
        for report in self.cycle.cluster.all(CSIStorageCapacity):
            total, most = report.capacity or 0, report.maximum_volume_size
            is_ours = report.storage_class_name == self.storage_class.name
            if is_ours and most is not None and most < self.claim.size * 1000 <= total:
                yield f"For {report.node_topology} the capacity is {total}, but maximumVolumeSize is {most}."
                return

    def remedies(self, node: int) -> Iterator[Remedy]:
        return self.shrink_remedies(int(self.largest[node]))
