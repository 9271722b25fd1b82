"""NodeVolumeLimits: each CSI driver can attach only so many volumes to a node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSIDriver, CSINode
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Barrier, Failure, Refusal
from kschedctl.framework.remedy import Remedy, is_movable, moving
from kschedctl.framework.status import SKIP, SUCCESS, PluginError, Status, error, unschedulable
from kschedctl.phrases import counted
from kschedctl.plugins.volumes.attachments import (
    AttachLimits,
    Attachment,
    attachments,
    migrated_plugins,
    node_limits,
    possible_attachments,
)
from kschedctl.plugins.volumes.claim_failures import MissingClaim
from kschedctl.plugins.volumes.claims import Mounts, VolumePlugin, mounts_of, ownership_error, uses_of
from kschedctl.plugins.volumes.migration import MIGRATIONS
from kschedctl.plugins.volumes.usage import HasEphemeral, Load, Usage, UsageCache, Usages, VolumeCount


@dataclass(eq=False)
class TooManyVolumes(Failure):
    driver: str
    load_at: Callable[[int], Load]

    status = unschedulable("node(s) exceed max volume count")
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        return f"{self.driver} cannot attach more volumes"

    def field(self) -> Path:
        return ("spec", "volumes")

    def found(self, nodes: Ints) -> str:
        load = self.load_at(int(nodes[0]))
        name = self.node(int(nodes[0])).name
        return f"{name} has {load.attached} of at most {load.limit}, and the pod adds {load.new}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if unused := self.load_at(int(nodes[0])).unused:
            leftovers = counted(unused, "VolumeAttachment")
            yield f"On {self.node(int(nodes[0])).name}, the count includes {leftovers} that no pod uses."

    def remedies(self, node: int) -> list[Remedy]:
        load, leaving = self.load_at(node), []
        excess = load.attached + load.new - load.limit
        for pod, count in load.users.most_common():
            if excess > 0 and is_movable(pod):
                leaving.append(pod)
                excess -= count
        return moving(leaving) if excess <= 0 else []


@dataclass(eq=False)
class DriverMissing(Failure):
    driver: str

    barrier = Barrier.UNAVAILABLE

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
        return SUCCESS if may_attach(cycle.pod, MIGRATIONS) else SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        if failure := claim_failure(cycle, view):
            yield failure
            return
        if (mounts := mounts_of(cycle.pod)) is None:
            return
        needs = _OwnAttachments(cycle, mounts)
        if cycle.behaviours.attach_limits_need_the_driver:
            yield from _missing_drivers(cycle, view, needs)
        limits = node_limits(cycle.cluster, cycle.behaviours)
        if limits.by_name and (near := _near_limit(view, mounts, limits)).any():
            own = (each for each, _ in possible_attachments(cycle.cluster, mounts))
            usages = UsageCache.of(cycle.cluster, cycle.behaviours).at(cycle, view, near, own)
            yield from _passed_limits(cycle, view, usages, needs)


def may_attach(pod: Pod, sources: Container[str]) -> bool:
    """Tell whether the pod has a claim, or an inline disk from one of these volume sources."""
    if (mounts := mounts_of(pod)) is None:
        return False
    return bool(mounts.claims or mounts.ephemeral_claims) or any(each in sources for each, _ in mounts.disks)


def claim_failure(cycle: Cycle, view: View) -> Failure | None:
    """Find the first of the pod's claims that cannot be counted. Raise PluginError where upstream errs."""
    pod = cycle.pod
    for use in uses_of(cycle):
        if use.claim is None:
            reason = f"looking up PVC {pod.namespace}/{use.name}: {use.not_found}"
            if not cycle.behaviours.attach_limits_reject_missing_claims:
                raise PluginError(reason)
            return MissingClaim.of(cycle, view, use, reason)
        if use.is_ephemeral and (message := ownership_error(use.claim, pod)):
            raise PluginError(message)
    return None


class _OwnAttachments:
    """The pod's own attachments, which depend only on the in-tree plugins that a node has migrated."""

    def __init__(self, cycle: Cycle, mounts: Mounts) -> None:
        self._cycle, self._mounts = cycle, mounts
        self._known: dict[str | None, set[Attachment]] = {}

    def on(self, csi_node: CSINode | None) -> set[Attachment]:
        if (migrated := migrated_plugins(csi_node)) not in self._known:
            self._known[migrated] = attachments(self._cycle, self._mounts, csi_node)
        return self._known[migrated]


def _passed_limits(cycle: Cycle, view: View, usages: Usages, needs: _OwnAttachments) -> Iterator[Failure]:
    def load_at(driver: str, position: int) -> Load:
        usage: Usage = usages.at[position]
        return usage.overloads(needs.on(usage.node.csi_node))[driver]

    overloaded: dict[str, Mask] = defaultdict(lambda: np.zeros(len(view), np.bool_))
    for positions in usages.alike:
        usage = usages.at[positions[0]]
        if own := needs.on(usage.node.csi_node):
            if usage.ownership_error:
                yield Refusal(cycle, view, view.only(positions), error(usage.ownership_error))
            for driver in usage.overloads(own):
                overloaded[driver][positions] = True
    for driver, where in overloaded.items():
        yield TooManyVolumes(cycle, view, where, driver, partial(load_at, driver))


def _missing_drivers(cycle: Cycle, view: View, needs: _OwnAttachments) -> Iterator[Failure]:
    cluster = cycle.cluster
    insisting = {each.name for each in cluster.all(CSIDriver) if each.spec.prevent_pod_scheduling_if_missing}
    missing: dict[str, Mask] = defaultdict(lambda: np.zeros(len(view), np.bool_))
    for position, row in enumerate(view.nodes.tolist() if insisting else ()):
        csi_node = cluster.get(CSINode, cluster.nodes[row].name)
        needed = insisting & {each.driver for each in needs.on(csi_node)}
        for driver in needed - {each.name for each in (csi_node.spec.drivers if csi_node else ())}:
            missing[driver][position] = True
    for driver in sorted(missing):
        yield DriverMissing(cycle, view, missing[driver], driver)


def _near_limit(view: View, mounts: Mounts, limits: AttachLimits) -> Mask:
    """Find the nodes that may pass a limit. An upper bound clears most without a look at their volumes."""
    room = limits.room[view.nodes]
    tight: Mask = view.total(VolumeCount()) + VolumeCount().weigh(mounts) > room
    tight |= (view.total(HasEphemeral()) > 0) & np.isfinite(room)
    return tight
