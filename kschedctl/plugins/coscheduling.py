"""Coscheduling, as in kubernetes-sigs/scheduler-plugins. It uses nothing but the public plugin API."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from kschedctl.plugin import Args, NodeInfo, Plugin, Pod, State, Status, unresolvable, unschedulable, wait

GROUP_LABEL = "scheduling.x-k8s.io/pod-group"


class CoschedulingArgs(Args, frozen=True):
    permit_waiting_time_seconds: int = 60
    pod_group_backoff_seconds: int = 0
    # A gang that lacks no more than this keeps its places when a member fails, in case another one fits.
    pod_group_reject_percentage: int = 10

    def faults(self) -> Iterator[str]:
        if self.permit_waiting_time_seconds < 0:
            yield "permitWaitingTimeSeconds: must not be negative"
        if self.pod_group_backoff_seconds < 0:
            yield "podGroupBackoffSeconds: must not be negative"
        if not 0 <= self.pod_group_reject_percentage <= 100:
            yield "podGroupRejectPercentage: must be between 0 and 100"


class _Gang(NamedTuple):
    key: str
    min_member: int
    timeout: int
    created: float


class Coscheduling(Plugin):
    """Binds the pods of a PodGroup only once minMember of them have a node"""

    args_type = CoschedulingArgs
    kinds = ("scheduling.x-k8s.io/v1alpha1/PodGroup",)

    def queue_key(self, pod: Pod) -> tuple[Any, ...]:
        """Sort a gang's members together, so that two gangs do not each take half of the room."""
        if (gang := self._gang(pod)) is not None:
            return -pod.priority, gang.created, gang.key
        return -pod.priority, _seconds(pod.metadata.creation_timestamp), ""

    def pre_filter(self, state: State, pod: Pod) -> Status | None:
        if (gang := self._gang(pod)) is None or (count := 1 + len(self._siblings(pod))) >= gang.min_member:
            return None
        self.handle.note(pod, f"PodGroup {gang.key} needs {gang.min_member} members, and only {count} exist.")
        return unresolvable(
            f"pre-filter pod {pod.name} cannot find enough sibling pods, "
            f"current pods number: {count}, minMember of group: {gang.min_member}"
        )

    def post_filter(self, state: State, pod: Pod, failures: Mapping[str, Status]) -> Status | None:
        if (gang := self._gang(pod)) is None:
            return unschedulable("can not find pod group")
        placed = self._placed(pod)
        if len(self._siblings(pod)) + 1 >= gang.min_member > placed:
            self._report(pod, gang, placed)
        if (gang.min_member - placed) / max(
            gang.min_member, 1
        ) <= self.args.pod_group_reject_percentage / 100:
            return None
        self._reject_waiting(pod, "optimistic rejection in PostFilter")
        return unschedulable(
            f"PodGroup {gang.key} gets rejected due to Pod {pod.name} is unschedulable even after PostFilter"
        )

    def permit(self, state: State, pod: Pod, node: NodeInfo) -> Status | None:
        if GROUP_LABEL not in pod.labels:
            return None
        if (gang := self._gang(pod)) is None:
            return unschedulable("PodGroup not found")
        placed = self._placed(pod) + 1
        self._report(pod, gang, placed)
        if placed < gang.min_member:
            return wait(gang.timeout)
        for waiting in self.handle.waiting_pods():
            if _together(pod, waiting.pod):
                waiting.allow()
        return None

    def unreserve(self, state: State, pod: Pod, node: NodeInfo) -> None:
        if self._gang(pod) is not None:
            self._reject_waiting(pod, "rejection in Unreserve")

    def _gang(self, pod: Pod) -> _Gang | None:
        if (group := self.handle.get("PodGroup", pod.labels.get(GROUP_LABEL, ""), pod.namespace)) is None:
            return None
        spec, created = group.document().get("spec") or {}, _seconds(group.metadata.creation_timestamp)
        timeout = spec.get("scheduleTimeoutSeconds") or self.args.permit_waiting_time_seconds
        return _Gang(group.key, int(spec.get("minMember") or 0), int(timeout), created)

    def _siblings(self, pod: Pod) -> list[Pod]:
        others = self.handle.pods(pod.namespace)
        return [other for other in others if _together(pod, other) and other.name != pod.name]

    def _placed(self, pod: Pod) -> int:
        return sum(bool(sibling.spec.node_name) for sibling in self._siblings(pod))

    def _reject_waiting(self, pod: Pod, message: str) -> None:
        for waiting in self.handle.waiting_pods():
            if _together(pod, waiting.pod):
                waiting.reject(message)

    def _report(self, pod: Pod, gang: _Gang, placed: int) -> None:
        placed = self.handle.memory[gang.key] = max(placed, self.handle.memory.get(gang.key, 0))
        too_few = f"only {placed} {'fits' if placed == 1 else 'fit'}"
        fit = "that many fit" if placed >= gang.min_member else too_few
        note = f"PodGroup {gang.key} needs {gang.min_member} members at once, and {fit}."
        for member in (pod, *self._siblings(pod)):
            self.handle.note(member, note)


def _together(pod: Pod, other: Pod) -> bool:
    return other.namespace == pod.namespace and other.labels.get(GROUP_LABEL) == pod.labels.get(GROUP_LABEL)


def _seconds(created: datetime | None) -> float:
    """Return a time of creation as a sort key. What has none is yet to be created."""
    return created.timestamp() if created else math.inf
