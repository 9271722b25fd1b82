"""NodeVolumeLimits: each CSI driver can attach only so many volumes to a node."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kschedctl.api.changes import Path
from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSIDriver, CSINode, PersistentVolumeClaim
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.table import Ints, Mask, Measure
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure, Obstacle, Refusal
from kschedctl.framework.remedy import Remedy, is_movable, moving
from kschedctl.framework.status import SKIP, SUCCESS, PluginError, Status, error, unschedulable
from kschedctl.phrases import counted
from kschedctl.plugins.volumes.attachments import NodeLimits, attachments, node_limits
from kschedctl.plugins.volumes.claims import (
    MissingClaim,
    Mounts,
    VolumePlugin,
    mounts_of,
    not_found,
    ownership_fault,
    uses_of,
)
from kschedctl.plugins.volumes.migration import MIGRATIONS


class VolumeCount(Measure[Pod, Mounts | None], frozen=True):
    """At least as many as the pod attaches."""

    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return len(value.claims) + len(value.ephemeral_claims) + len(value.disks) if value else 0


class HasEphemeral(Measure[Pod, Mounts | None], frozen=True):
    trait = staticmethod(mounts_of)

    def weigh(self, value: Mounts | None) -> int:
        return int(bool(value and value.ephemeral_claims))


class Load(NamedTuple):
    attached: int
    new: int
    limit: int
    # The pods that attach volumes of the driver, with how many.
    users: Counter[Pod]
    unused: int


@dataclass(eq=False)
class TooManyVolumes(Failure):
    driver: str
    loads: dict[int, Load]

    status = unschedulable("node(s) exceed max volume count")
    obstacle = Obstacle.CROWDED

    def problem(self) -> str:
        return f"{self.driver} cannot attach more volumes"

    def field(self) -> Path:
        return ("spec", "volumes")

    def found(self, nodes: Ints) -> str:
        load = self.loads[int(nodes[0])]
        name = self.node(int(nodes[0])).name
        return f"{name} has {load.attached} of at most {load.limit}, and the pod adds {load.new}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if unused := self.loads[int(nodes[0])].unused:
            leftovers = counted(unused, "VolumeAttachment")
            yield f"On {self.node(int(nodes[0])).name}, the count includes {leftovers} that no pod uses."

    def remedies(self, node: int) -> list[Remedy]:
        load, leaving = self.loads[node], []
        excess = load.attached + load.new - load.limit
        for pod, count in load.users.most_common():
            if excess > 0 and is_movable(pod):
                leaving.append(pod)
                excess -= count
        return moving(leaving) if excess <= 0 else []


@dataclass(eq=False)
class DriverMissing(Failure):
    driver: str

    obstacle = Obstacle.UNAVAILABLE

    @property
    def status(self) -> Status:
        return unschedulable(f"{self.driver} CSI driver is not installed on the node")

    def problem(self) -> str:
        return f"the node's CSINode does not list {self.driver}, which sets preventPodSchedulingIfMissing"

    def field(self) -> Path:
        return ("spec", "volumes")

    def advice(self) -> str:
        return f"Check that the node plugin of {self.driver} runs on these nodes."


class NodeVolumeLimits(VolumePlugin):
    def pre_filter(self, cycle: Cycle) -> Status:
        mounts = mounts_of(cycle.pod)
        if mounts and (
            mounts.claims or mounts.ephemeral_claims or any(s in MIGRATIONS for s, _ in mounts.disks)
        ):
            return SUCCESS
        return SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if fault := claim_fault(cycle, view):
            yield fault
            return
        if (mounts := mounts_of(cycle.pod)) is None:
            return
        if cycle.behaviours.attach_limits_need_the_driver:
            yield from _missing_drivers(cycle, view, mounts)
        if not (limits := node_limits(cycle.cluster, cycle.behaviours)):
            return
        overloads: dict[str, dict[int, Load]] = defaultdict(dict)
        for position, pods in mounting_pods(view, _tight_nodes(view, mounts, limits)).items():
            node = limits[int(view.nodes[position])]
            if not attachments(cycle, mounts, node.csi_node):
                continue
            if stranger := next(ownership_faults(cycle.cluster, pods), None):
                yield Refusal(cycle, view, np.arange(len(view)) == position, error(stranger))
            for driver, load in _loads(cycle, node, mounts, pods):
                if load.attached + load.new > load.limit:
                    overloads[driver][position] = load
        for driver, loads in overloads.items():
            yield TooManyVolumes(cycle, view, np.isin(np.arange(len(view)), list(loads)), driver, loads)


def claim_fault(cycle: Cycle, view: View) -> Failure | None:
    """The first of the pod's own claims that cannot be counted. Raises what upstream takes for an error."""
    pod = cycle.pod
    for use in uses_of(cycle):
        if use.claim is None:
            reason = (
                f"looking up PVC {pod.namespace}/{use.name}: {not_found('persistentvolumeclaim', use.name)}"
            )
            if not cycle.behaviours.attach_limits_reject_missing_claims:
                raise PluginError(reason)
            return MissingClaim.of(cycle, view, use, reason)
        if use.is_ephemeral and (fault := ownership_fault(use.claim, pod.key, pod.metadata.uid)):
            raise PluginError(fault)
    return None


def _missing_drivers(cycle: Cycle, view: View, mounts: Mounts) -> Iterator[Failure]:
    cluster = cycle.cluster
    insisting = {each.name for each in cluster.all(CSIDriver) if each.spec.prevent_pod_scheduling_if_missing}
    missing: dict[str, Mask] = defaultdict(lambda: np.zeros(len(view), np.bool_))
    # What the pod needs depends only on which in-tree plugins a node has migrated.
    needs: dict[str | None, set[str]] = {}
    for position, row in enumerate(view.nodes.tolist() if insisting else ()):
        csi_node = cluster.get(CSINode, cluster.nodes[row].name)
        migrated = csi_node.metadata.annotations.migrated_plugins if csi_node else None
        if migrated not in needs:
            needs[migrated] = insisting & {each.driver for each in attachments(cycle, mounts, csi_node)}
        for driver in needs[migrated] - {each.name for each in (csi_node.spec.drivers if csi_node else ())}:
            missing[driver][position] = True
    for driver in sorted(missing):
        yield DriverMissing(cycle, view, missing[driver], driver)


def _tight_nodes(view: View, mounts: Mounts, limits: dict[int, NodeLimits]) -> Mask:
    """A count that can only be too high clears most nodes without a look at their volumes."""
    room = np.full(len(view.cluster.nodes), np.inf)
    room[list(limits)] = [min(found.limits.values()) - len(found.attached) for found in limits.values()]
    room = room[view.nodes]
    tight: Mask = view.total(VolumeCount()) + VolumeCount().weigh(mounts) > room
    tight |= (view.total(HasEphemeral()) > 0) & np.isfinite(room)
    return tight


def mounting_pods(view: View, wanted: Mask) -> dict[int, list[Pod]]:
    """The pods with volumes at each of the wanted positions."""
    cluster = view.cluster
    rows: dict[int, Counter[int]] = {position: Counter() for position in np.flatnonzero(wanted).tolist()}
    position_of = {int(view.nodes[position]): position for position in rows}
    if not rows:
        return {}
    mounting = cluster.pods.weights(VolumeCount()) > 0
    is_wanted = np.bincount(view.nodes[wanted], minlength=len(cluster.nodes)) > 0
    for row in np.flatnonzero(mounting & np.append(is_wanted, False)[cluster.node_of]).tolist():
        rows[position_of[int(cluster.node_of[row])]][row] += 1
    for sign, moved in ((-1, view.removed), (1, view.added)):
        relevant = mounting[moved.pods] & wanted[moved.positions]
        for row, position in zip(
            moved.pods[relevant].tolist(), moved.positions[relevant].tolist(), strict=True
        ):
            rows[position][row] += sign
    return {position: [cluster.pods[row] for row in +counts] for position, counts in rows.items()}


def ownership_faults(cluster: Cluster, pods: list[Pod]) -> Iterator[str]:
    """An ephemeral claim that its pod does not own stops the count, even if that pod is a bystander."""
    for pod in pods:
        for name in mounts.ephemeral_claims if (mounts := mounts_of(pod)) else ():
            claim = cluster.get(PersistentVolumeClaim, name, pod.namespace)
            if claim is not None and (fault := ownership_fault(claim, pod.key, pod.metadata.uid)):
                yield fault


def _loads(cycle: Cycle, node: NodeLimits, mounts: Mounts, pods: list[Pod]) -> Iterator[tuple[str, Load]]:
    csi_node, _, recorded = node
    held = {pod: attachments(cycle, theirs, csi_node) for pod in pods if (theirs := mounts_of(pod))}
    in_use = set().union(*held.values())
    unused = recorded - in_use if cycle.behaviours.attach_limits_count_attachments else set()
    new = Counter(each.driver for each in attachments(cycle, mounts, csi_node) - in_use)
    for driver in sorted(new):
        if (limit := node.of(driver)) is None:
            continue
        users = Counter(pod for pod, volumes in held.items() for each in volumes if each.driver == driver)
        used, left = (sum(each.driver == driver for each in group) for group in (in_use, unused))
        yield driver, Load(used + left, new[driver], limit, users, left)
