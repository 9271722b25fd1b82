"""The state of one pod's scheduling cycle, and of the cycles that wait at Permit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from kschedctl.api.pod import Pod
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.cluster import Cluster
from kschedctl.framework.profile import Profile
from kschedctl.framework.sampling import NodeSampler, TieBreaker
from kschedctl.framework.status import SUCCESS, Code, PluginError, Status, unschedulable

T = TypeVar("T")


class Step(NamedTuple):
    point: str
    plugin: str
    result: str


@dataclass(frozen=True, eq=False)
class StateKey(Generic[T]):
    """Names what a plugin keeps in a cycle. `when_missing` is upstream's error if it was never written."""

    when_missing: str = "not found"


@dataclass(slots=True)
class Cycle:
    pod: Pod
    cluster: Cluster
    behaviours: Behaviours
    profile: Profile
    sampler: NodeSampler = field(default_factory=NodeSampler)
    tie_breaker: TieBreaker = field(default_factory=TieBreaker)
    permits: Permits = field(default_factory=lambda: Permits())
    # What `cached` has computed. A queue shares it between replicas.
    shared: dict[Callable[[Cycle], Any], Any] | None = None
    # Filled step by step, unless it is None.
    trace: list[Step] | None = None
    # Whether scorers are handed nodes without their pods and images, as after some extenders' replies.
    bare_nodes: bool = False
    # The plugins whose PreFilter upstream did not reach.
    unprepared: tuple[str, ...] = ()
    state: dict[StateKey[Any], Any] = field(default_factory=dict)
    skipped_filters: set[str] = field(default_factory=set)

    def restarted(self, profile: Profile) -> Cycle:
        """Return a new cycle for the same pod, under `profile`."""
        return Cycle(
            self.pod, self.cluster, self.behaviours, profile, self.sampler, self.tie_breaker, self.permits
        )

    def log(self, point: str, plugin: str, result: Status | str) -> None:
        if self.trace is not None:
            self.trace.append(Step(point, plugin, result if isinstance(result, str) else _in_words(result)))

    def cached(self, compute: Callable[[Cycle], T]) -> T:
        """Call `compute` once for all replicas. It reads the pod's shape, but no pod, claim or volume."""
        if self.shared is None:
            return compute(self)
        if compute not in self.shared:
            self.shared[compute] = compute(self)
        value: T = self.shared[compute]
        return value

    def write(self, key: StateKey[T], value: T) -> None:
        self.state[key] = value

    def read(self, key: StateKey[T]) -> T:
        if key not in self.state:
            raise PluginError(key.when_missing)
        value: T = self.state[key]
        return value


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
    """The pods that wait at Permit, and their clock, which moves only when nothing else is left to do."""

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
        """Move the clock to the next deadline, and reject the pod whose wait ends there."""
        pod = min(self.waiting.values(), key=lambda pod: min(pod.deadlines.values()))
        plugin, self.now = min(pod.deadlines.items(), key=lambda deadline: deadline[1])
        pod.reject(
            f"rejected due to timeout after waiting {_duration(self.now - pod.since)} at plugin {plugin}"
        )


def _duration(seconds: float) -> str:
    """Format a duration as Go does."""
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes:g}m{rest:g}s" if minutes else f"{rest:g}s"


def _in_words(status: Status) -> str:
    if status.code is Code.WAIT:
        return f"wait for up to {status.seconds:g}s"
    return ": ".join(filter(None, (status.code.name.lower(), status.message)))
