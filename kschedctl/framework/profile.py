"""A scheduler profile: which plugins run at each extension point, and in what order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from kschedctl.api.versions import Behaviours
from kschedctl.framework import interface
from kschedctl.framework.extenders import Extender
from kschedctl.framework.interface import Plugin

P = TypeVar("P", bound=Plugin)

# By their keys in a config.
EXTENSION_POINTS: dict[str, type[Plugin]] = {
    "preEnqueue": interface.PreEnqueuePlugin,
    "queueSort": interface.QueueSortPlugin,
    "preFilter": interface.PreFilterPlugin,
    "filter": interface.FilterPlugin,
    "postFilter": interface.PostFilterPlugin,
    "preScore": interface.PreScorePlugin,
    "score": interface.ScorePlugin,
    "reserve": interface.ReservePlugin,
    "permit": interface.PermitPlugin,
    "preBind": interface.PreBindPlugin,
    "bind": interface.BindPlugin,
    "postBind": interface.PostBindPlugin,
}
_MIN_NODES_TO_FIND = 100


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    plugins: Mapping[type[Plugin], Sequence[Any]]
    weights: Mapping[str, int]
    # Of all the scheduler's profiles, which share one queue.
    scheduler_names: frozenset[str]
    percentage_of_nodes_to_score: int = 0
    # Enabled by the config, but not among ours.
    unknown_plugins: tuple[str, ...] = ()
    # The scheduler's, in the order in which they are called.
    extenders: Sequence[Extender] = ()

    def at(self, point: type[P]) -> Sequence[P]:
        return self.plugins.get(point, ())

    @cached_property
    def judges(self) -> list[Plugin]:
        """The plugins that filter or score."""
        return list(dict.fromkeys([*self.at(interface.FilterPlugin), *self.at(interface.ScorePlugin)]))

    def nodes_to_find(self, nodes: int, behaviours: Behaviours) -> int:
        """How many feasible nodes the real scheduler finds before it stops looking."""
        if behaviours.one_node_suffices_without_scorers and not (
            self.at(interface.ScorePlugin) or self.extenders
        ):
            return min(nodes, 1)
        if nodes < _MIN_NODES_TO_FIND:
            return nodes
        percentage = self.percentage_of_nodes_to_score or max(5, 50 - nodes // 125)
        return max(_MIN_NODES_TO_FIND, nodes * percentage // 100)
