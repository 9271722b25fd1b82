"""The class to inherit from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar, NamedTuple

from kschedctl.api.pod import Pod
from kschedctl.framework.interface import Args
from kschedctl.framework.status import Status
from kschedctl.plugin.handle import Handle, NodeInfo

# What a plugin keeps during one pod's cycle. Each plugin has its own.
State = dict[str, Any]


class Nomination(NamedTuple):
    node: str
    victims: Sequence[Pod] = ()


class Plugin:
    """It serves the extension points whose methods it defines, under the name of its class.

    Where a method may return a Status, None means success.
    """

    # A subclass of Args whose fields all have defaults, to be filled from pluginConfig.
    args_type: ClassVar[type[Args]] = Args
    # The custom resources to read with the cluster, each as `group/version/Kind`.
    kinds: ClassVar[Sequence[str]] = ()

    args: Any
    handle: Handle

    def pre_enqueue(self, pod: Pod) -> Status | None:
        """A rejection holds the pod back, as a scheduling gate does."""

    def queue_key(self, pod: Pod) -> tuple[Any, ...]:
        """Lower keys are scheduled first."""
        raise NotImplementedError

    def pre_filter(self, state: State, pod: Pod) -> Status | Set[str] | None:
        """SKIP turns `filter` off. A set names the only nodes worth filtering."""

    def add_pod(self, state: State, pod: Pod, other: Pod, node: NodeInfo) -> None:
        """Updates a deep copy of the state, for a trial in which `other` is on the node."""

    def remove_pod(self, state: State, pod: Pod, other: Pod, node: NodeInfo) -> None:
        """The same, for a trial in which `other` has left it."""

    def filter(self, state: State, pod: Pod, node: NodeInfo) -> Status | None:
        """`unschedulable` if evicting pods could help, else `unresolvable`."""

    def post_filter(
        self, state: State, pod: Pod, failures: Mapping[str, Status]
    ) -> Nomination | Status | None:
        """No node fits. None leaves the pod to the next plugin."""

    def pre_score(self, state: State, pod: Pod, nodes: Sequence[NodeInfo]) -> Status | None:
        """SKIP turns `score` off."""

    def score(self, state: State, pod: Pod, node: NodeInfo) -> int:
        """From 0 to 100, unless `normalize_score` brings it there."""
        raise NotImplementedError

    def normalize_score(self, state: State, pod: Pod, scores: dict[str, int]) -> Mapping[str, int]:
        """Both by node name."""
        return scores

    def reserve(self, state: State, pod: Pod, node: NodeInfo) -> Status | None: ...

    def unreserve(self, state: State, pod: Pod, node: NodeInfo) -> None:
        """Called if any step from Reserve on fails, even if `reserve` did not run."""

    def permit(self, state: State, pod: Pod, node: NodeInfo) -> Status | None:
        """`wait(seconds)` holds the pod on its node until it is allowed, rejected or out of time."""

    def pre_bind(self, state: State, pod: Pod, node: NodeInfo) -> Status | None: ...

    def bind(self, state: State, pod: Pod, node: NodeInfo) -> Status | None:
        """Success binds the pod, in memory. SKIP leaves it to the next plugin."""

    def post_bind(self, state: State, pod: Pod, node: NodeInfo) -> None: ...
