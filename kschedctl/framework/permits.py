"""The pods that wait at Permit, and the simulated clock that they wait by."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kschedctl.framework.status import SUCCESS, Status, unschedulable

if TYPE_CHECKING:
    from kschedctl.framework.cycle import Cycle

# Upstream cuts every wait to this many seconds.
LONGEST_WAIT = 15 * 60


@dataclass
class WaitingPod:
    cycle: Cycle
    node: int
    since: float
    # For each plugin that has not allowed the pod yet, when its patience ends.
    deadlines: dict[str, float]
    verdict: Status | None = None

    def allow(self, plugin: str) -> None:
        self.deadlines.pop(plugin, None)
        if not self.deadlines and self.verdict is None:
            self.verdict = SUCCESS

    def reject(self, message: str) -> None:
        if self.verdict is None:
            self.verdict = unschedulable(message)


@dataclass
class Permits:
    """Time passes only when nothing is left to do but wait."""

    now: float = 0
    waiting: dict[str, WaitingPod] = field(default_factory=dict)
    # What plugins have told the user of a pod, by pod key and plugin.
    notes: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    # What plugins keep from one pod to the next, by plugin.
    memories: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    def next_decided(self) -> WaitingPod | None:
        key = next((key for key, pod in self.waiting.items() if pod.verdict is not None), None)
        return None if key is None else self.waiting.pop(key)

    def run_out_the_clock(self) -> None:
        """Up to the next deadline."""
        self.time_out(min(self.waiting.values(), key=lambda pod: min(pod.deadlines.values())))

    def time_out(self, pod: WaitingPod) -> None:
        plugin, self.now = min(pod.deadlines.items(), key=lambda deadline: deadline[1])
        pod.reject(
            f"rejected due to timeout after waiting {_duration(self.now - pod.since)} at plugin {plugin}"
        )


def _duration(seconds: float) -> str:
    """As Go prints it."""
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes:g}m{rest:g}s" if minutes else f"{rest:g}s"
