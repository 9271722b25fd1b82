"""The extension points. A plugin inherits from each one that it serves.

Nodes are rows of `cycle.cluster.nodes`, and filters and scorers answer for many of them at once.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from kschedctl.api.meta import Value
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure
from kschedctl.framework.status import Status, Verdicts

MAX_NODE_SCORE = 100


class Args(Value, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A plugin's entry in pluginConfig."""

    api_version: str = ""
    kind: str = ""

    def faults(self) -> Iterable[str]:
        """List what kube-scheduler would refuse, each as `field: problem`."""
        return ()


class Plugin:
    """The base of all plugins. A subclass bears the name that configs know it by."""

    args_type: ClassVar[type[Args]] = Args
    # True if a node's result depends on that node's pods, so the cache must refresh when they change.
    # A scorer is then a ViewScorePlugin.
    reads_its_pods: ClassVar[bool] = False

    def __init__(self, args: Any = None) -> None:
        self.args = self.args_type() if args is None else args

    @cached_property
    def name(self) -> str:
        return type(self).__name__

    def cache_key(self, cycle: Cycle) -> Hashable | None:
        """Return all that the plugin reads of the pod, so that pods with equal keys share its results.

        That includes what it reads of the pod once it is on a node, if `reads_its_pods`.
        None if a Skip, or a node's verdict or raw score, may depend on the pods of other nodes, on claims
        or on volumes.
        """
        return None


class PreEnqueuePlugin(Plugin, ABC):
    @abstractmethod
    def pre_enqueue(self, cycle: Cycle) -> Status: ...


class QueueSortPlugin(Plugin, ABC):
    @abstractmethod
    def queue_key(self, cycle: Cycle) -> tuple[Any, ...]:
        """Return the pod's place in the queue: lower keys are scheduled first."""


class PreFilterPlugin(Plugin, ABC):
    @abstractmethod
    def pre_filter(self, cycle: Cycle) -> Status | frozenset[str]:
        """Return a status, or the names of the only nodes worth filtering. Skip turns the Filter off."""


class FilterPlugin(Plugin, ABC):
    @abstractmethod
    def failures(self, cycle: Cycle, view: View) -> Iterable[Failure]:
        """Yield each rule and where it fails, in upstream's order. A PreFilter's rejection is one too.

        The view's removed and added pods take the place of upstream's RemovePod and AddPod.
        """

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        return Verdicts.first_of(len(view), ((f.where, f.status) for f in self.failures(cycle, view)))

    def remarks_on_pass(self, cycle: Cycle, node: int) -> Iterable[str]:
        """Say why this filter lets the node through, if that is not obvious."""
        return ()


class Victim(NamedTuple):
    pod: Pod
    violated_budgets: tuple[str, ...]


class PostFilterResult(NamedTuple):
    status: Status
    # Why this node was chosen, or why none could be.
    explanation: str = ""
    node: int | None = None
    victims: tuple[Victim, ...] = ()


class PostFilterPlugin(Plugin, ABC):
    @abstractmethod
    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> PostFilterResult:
        """Try to make room for a pod that fits nowhere. `verdicts` has each node's first failure."""


class PreScorePlugin(Plugin, ABC):
    @abstractmethod
    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        """Prepare to score these nodes. Skip turns the Score off."""


class ScorePlugin(Plugin, ABC):
    @abstractmethod
    def score(self, cycle: Cycle, nodes: Ints) -> Ints: ...

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        return scores

    def explain_score(self, cycle: Cycle, node: int) -> str:
        """State the facts behind a node's raw score."""
        return ""

    def remarks_on_score(self, cycle: Cycle, node: int) -> Iterable[str]:
        """Say why this scorer does not do what its settings suggest."""
        return ()


class ViewScorePlugin(ScorePlugin, ABC):
    """A scorer that can score a node as if pods had joined or left it, which lets replicas share its work."""

    @abstractmethod
    def score_view(self, cycle: Cycle, view: View) -> Ints: ...

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        return self.score_view(cycle, View(cycle.cluster, nodes))


class ReservePlugin(Plugin, ABC):
    @abstractmethod
    def reserve(self, cycle: Cycle, node: int) -> Status: ...

    @abstractmethod
    def unreserve(self, cycle: Cycle, node: int) -> None:
        """Undo `reserve` after a later step has failed. It is called even if `reserve` did not run."""


class PermitPlugin(Plugin, ABC):
    @abstractmethod
    def permit(self, cycle: Cycle, node: int) -> Status: ...


class PreBindPlugin(Plugin, ABC):
    @abstractmethod
    def pre_bind(self, cycle: Cycle, node: int) -> Status: ...


class BindPlugin(Plugin, ABC):
    @abstractmethod
    def bind(self, cycle: Cycle, node: int) -> Status:
        """Bind the pod. Skip leaves it to the next bind plugin."""


class PostBindPlugin(Plugin, ABC):
    @abstractmethod
    def post_bind(self, cycle: Cycle, node: int) -> None: ...


# By their keys in a config.
EXTENSION_POINTS: dict[str, type[Plugin]] = {
    "preEnqueue": PreEnqueuePlugin,
    "queueSort": QueueSortPlugin,
    "preFilter": PreFilterPlugin,
    "filter": FilterPlugin,
    "postFilter": PostFilterPlugin,
    "preScore": PreScorePlugin,
    "score": ScorePlugin,
    "reserve": ReservePlugin,
    "permit": PermitPlugin,
    "preBind": PreBindPlugin,
    "bind": BindPlugin,
    "postBind": PostBindPlugin,
}
