"""Makes a per-node plugin into one that the framework can run on all nodes at once."""

from __future__ import annotations

import copy
import traceback
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.cluster.view import Placements, View
from kschedctl.errors import InputError
from kschedctl.framework import interface
from kschedctl.framework.binding import assume
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import PostFilterResult, Victim
from kschedctl.framework.status import SUCCESS, Code, PluginError, Status, Verdicts, unschedulable
from kschedctl.plugin.base import Nomination, Plugin, State
from kschedctl.plugin.handle import Handle, NodeInfo

_POINTS: dict[str, type[interface.Plugin]] = {
    "pre_enqueue": interface.PreEnqueuePlugin,
    "queue_key": interface.QueueSortPlugin,
    "pre_filter": interface.PreFilterPlugin,
    "filter": interface.FilterPlugin,
    "post_filter": interface.PostFilterPlugin,
    "pre_score": interface.PreScorePlugin,
    "score": interface.ScorePlugin,
    "reserve": interface.ReservePlugin,
    "unreserve": interface.ReservePlugin,
    "permit": interface.PermitPlugin,
    "pre_bind": interface.PreBindPlugin,
    "bind": interface.BindPlugin,
    "post_bind": interface.PostBindPlugin,
}


def adapted(plugin: type[Plugin]) -> type[interface.Plugin]:
    """Wrap a per-node plugin class in one that the framework can run."""
    served = (point for name, point in _POINTS.items() if getattr(plugin, name) is not getattr(Plugin, name))
    members = {"inner_type": plugin, "args_type": plugin.args_type, "__doc__": plugin.__doc__}
    return type(plugin.__name__, (_Adapter, *dict.fromkeys(served)), members)


@contextmanager
def reporting_errors(what: str) -> Iterator[None]:
    """Turn whatever a plugin's own code raises into a PluginError that says where."""
    try:
        yield
    except PluginError:
        raise
    except Exception as exception:
        place = traceback.extract_tb(exception.__traceback__)[-1]
        raise PluginError(
            f"{what} raised {type(exception).__name__}: {exception} ({place.filename}, line {place.lineno})"
        ) from None


class _Adapter(interface.Plugin):
    inner_type: ClassVar[type[Plugin]]

    def __init__(self, args: Any = None) -> None:
        super().__init__(args)
        self._key = StateKey[State]()
        with self._fatal("__init__"):
            self._inner = self.inner_type.__new__(self.inner_type)
            self._inner.args = self.args
            self.inner_type.__init__(self._inner)

    def pre_enqueue(self, cycle: Cycle) -> Status:
        return self._status(self._call(cycle, "pre_enqueue", cycle.pod))

    def queue_key(self, cycle: Cycle) -> tuple[Any, ...]:
        with self._fatal("queue_key"):
            return tuple(self._call(cycle, "queue_key", cycle.pod))

    def pre_filter(self, cycle: Cycle) -> Status | frozenset[str]:
        answer = self._step(cycle, "pre_filter")
        return frozenset(answer) if isinstance(answer, Set) else self._status(answer)

    def failures(self, cycle: Cycle, view: View) -> tuple[Failure, ...]:
        """Return no failures: the plugin's statuses are all the evidence there is."""
        return ()

    def filter(self, cycle: Cycle, view: View) -> Verdicts:
        removed, added = (_by_position(view, moved) for moved in (view.removed, view.added))
        nodes = enumerate(view.nodes.tolist())
        return Verdicts.of(self._filter_one(cycle, row, removed[i], added[i]) for i, row in nodes)

    def _filter_one(self, cycle: Cycle, row: int, removed: list[Pod], added: list[Pod]) -> Status:
        node, state = NodeInfo(cycle, row, removed, added), self._state(cycle)
        if removed or added:
            with reporting_errors(f"copying the state of {self.name}"):
                state = copy.deepcopy(state, {id(pod): pod for pod in (cycle.pod, *removed, *added)})
            for hook, pods in (("remove_pod", removed), ("add_pod", added)):
                for other in pods:
                    self._call(cycle, hook, state, cycle.pod, other, node)
        status = self._status(self._call(cycle, "filter", state, cycle.pod, node))
        return SUCCESS if status.code <= Code.SKIP else status

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> PostFilterResult:
        cluster = cycle.cluster
        answer = self._step(
            cycle, "post_filter", {node.name: verdicts[row] for row, node in enumerate(cluster.nodes.rows)}
        )
        if not isinstance(answer, Nomination):
            return PostFilterResult(unschedulable() if answer is None else self._status(answer))
        node = cluster.node_row(answer.node)
        if node is None or any(
            cluster.get(Pod, pod.name, pod.namespace) is not pod for pod in answer.victims
        ):
            raise PluginError(f"{self.name}.post_filter named a node or a victim that is not in the cluster")
        victims = tuple(Victim(pod, ()) for pod in dict.fromkeys(answer.victims))
        return PostFilterResult(SUCCESS, f"{self.name} chose {answer.node}.", node, victims)

    def pre_score(self, cycle: Cycle, nodes: Ints) -> Status:
        return self._status(self._step(cycle, "pre_score", [NodeInfo(cycle, row) for row in nodes.tolist()]))

    def score(self, cycle: Cycle, nodes: Ints) -> Ints:
        return self._numbers([self._step(cycle, "score", NodeInfo(cycle, row)) for row in nodes.tolist()])

    def normalize_score(self, cycle: Cycle, nodes: Ints, scores: Ints) -> Ints:
        names = [cycle.cluster.nodes[row].name for row in nodes.tolist()]
        answer = self._step(cycle, "normalize_score", dict(zip(names, scores.tolist(), strict=True)))
        with reporting_errors(f"reading what {self.name}.normalize_score returned"):
            return self._numbers([answer[name] for name in names])

    def reserve(self, cycle: Cycle, node: int) -> Status:
        return self._status(self._step(cycle, "reserve", NodeInfo(cycle, node)))

    def unreserve(self, cycle: Cycle, node: int) -> None:
        with self._fatal("unreserve"):
            self._step(cycle, "unreserve", NodeInfo(cycle, node))

    def permit(self, cycle: Cycle, node: int) -> Status:
        return self._status(self._step(cycle, "permit", NodeInfo(cycle, node)), may_wait=True)

    def pre_bind(self, cycle: Cycle, node: int) -> Status:
        return self._status(self._step(cycle, "pre_bind", NodeInfo(cycle, node)))

    def bind(self, cycle: Cycle, node: int) -> Status:
        if (status := self._status(self._step(cycle, "bind", NodeInfo(cycle, node)))) == SUCCESS:
            assume(cycle, node)
        return status

    def post_bind(self, cycle: Cycle, node: int) -> None:
        with self._fatal("post_bind"):
            self._step(cycle, "post_bind", NodeInfo(cycle, node))

    def _state(self, cycle: Cycle) -> State:
        state: State = cycle.state.setdefault(self._key, {})
        return state

    def _step(self, cycle: Cycle, method: str, *arguments: object) -> Any:
        return self._call(cycle, method, self._state(cycle), cycle.pod, *arguments)

    def _call(self, cycle: Cycle, method: str, *arguments: object) -> Any:
        self._inner.handle = Handle(cycle, self.name)
        with reporting_errors(f"{self.name}.{method}"):
            return getattr(self._inner, method)(*arguments)

    @contextmanager
    def _fatal(self, method: str) -> Iterator[None]:
        """End the run if the plugin raises, in the steps that have no status to carry an error."""
        try:
            with reporting_errors(f"{self.name}.{method}"):
                yield
        except PluginError as exception:
            raise InputError(str(exception)) from None

    def _status(self, answer: object, *, may_wait: bool = False) -> Status:
        if answer is None:
            return SUCCESS
        if not isinstance(answer, Status) or (answer.code is Code.WAIT and not may_wait):
            raise PluginError(f"{self.name} returned {answer!r}, where None or a rejection is expected")
        return answer._replace(reasons=tuple(map(str, answer.reasons)))

    def _numbers(self, scores: list[Any]) -> Ints:
        for score in scores:
            if not isinstance(score, Integral) or abs(int(score)) > np.iinfo(np.int64).max:
                raise PluginError(f"{self.name} gave the score {score!r}, which is not a whole number")
        return ints(scores)


def _by_position(view: View, moved: Placements) -> defaultdict[int, list[Pod]]:
    pods = defaultdict(list)
    for row, position in zip(moved.pods.tolist(), moved.positions.tolist(), strict=True):
        pods[position].append(view.cluster.pods[row])
    return pods
