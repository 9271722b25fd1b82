"""PreFilter and Filter: what upstream would report, and what each plugin would say alone."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Mask, ints
from kschedctl.cluster.nodes import name_column
from kschedctl.cluster.view import Placements, View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure, Refusal
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin
from kschedctl.framework.result_cache import ShapeCache
from kschedctl.framework.status import (
    SUCCESS,
    Code,
    PluginError,
    Status,
    Verdicts,
    error,
    unresolvable,
    unschedulable,
)
from kschedctl.phrases import quoted


@dataclass(slots=True)
class Filtering:
    # Each plugin's verdicts if it ran alone; None if it skips this pod.
    alone: dict[str, Verdicts | None]
    # Each node's first failure, which is all that upstream learns.
    first: Verdicts
    # A PreFilter's rejection, or an error that aborts the cycle.
    halt: Status
    # The cycle as upstream leaves it: it has no state from the plugins after a PreFilter that stopped it.
    cycle_for_post_filter: Cycle
    # The pod's nominated node, if that passes. Upstream then looks no further.
    nominated: int | None = None
    # By extender, the nodes that it was not asked about.
    unasked: dict[str, Mask] = field(default_factory=dict)
    bare_nodes: bool = False

    @property
    def feasible(self) -> Mask:
        return self.first.ok if self.halt == SUCCESS else np.zeros_like(self.first.ok)


class _PreFilters:
    """Runs every PreFilter, and notes where upstream would have stopped."""

    def __init__(self, cycle: Cycle) -> None:
        self.alone: dict[str, Verdicts] = {}
        self.status = SUCCESS
        self.stopped: Cycle | None = None
        self._size = len(cycle.cluster.nodes.rows)
        self._names: dict[str, frozenset[str]] = {}
        self._cycle = cycle
        plugins = cycle.profile.at(PreFilterPlugin)
        for index, plugin in enumerate(plugins):
            status = self._run(plugin)
            if self.stopped is None:
                cycle.log("PreFilter", plugin.name, status)
            if self.stopped is None and status.code > Code.SKIP:
                self.status = status
                if (
                    status.code is not Code.UNSCHEDULABLE
                    or cycle.behaviours.any_pre_filter_rejection_is_final
                ):
                    later = tuple(each.name for each in plugins[index + 1 :])
                    self.stopped = replace(cycle, state=dict(cycle.state), unprepared=later)

    def excluded(self) -> Verdicts:
        """Reject the nodes that PreFilter narrowed out, in the version's words."""
        if not self._names:
            return Verdicts.uniform(self._size)
        wording = self._cycle.behaviours.excluded_by_prefilter.format(plugins=" ".join(sorted(self._names)))
        status = self._narrowed_out(*filter(None, [wording]))
        allowed = name_column(self._cycle.cluster).among(frozenset.intersection(*self._names.values()))
        return Verdicts.first_of(self._size, [(~allowed, status)])

    def no_such_node(self, plugin: str | None = None) -> Status | None:
        """Return the error that old versions give if this plugin, or any, names a node that is absent."""
        if not self._cycle.behaviours.narrowing_to_no_such_node_is_an_error:
            return None
        if not (sets := [names for name, names in self._names.items() if plugin in (None, name)]):
            return None
        absent = [
            name for name in frozenset.intersection(*sets) if self._cycle.cluster.node_row(name) is None
        ]
        return error(f"nodeinfo not found for node name {quoted(min(absent))}") if absent else None

    def _narrowed_out(self, *reasons: str) -> Status:
        return (unschedulable if self._cycle.behaviours.narrowing_spares_preemption else unresolvable)(
            *reasons
        )

    def _run(self, plugin: PreFilterPlugin) -> Status:
        try:
            answer = plugin.pre_filter(self._cycle)
        except PluginError as fault:
            answer = error(str(fault))
        if isinstance(answer, frozenset):
            return self._narrow(plugin.name, answer)
        if answer.code is Code.SKIP:
            self._cycle.skipped_filters.add(plugin.name)
        elif answer != SUCCESS:
            self.alone[plugin.name] = Verdicts.uniform(self._size, answer)
        if answer.code is Code.ERROR:
            return error(f"running PreFilter plugin {quoted(plugin.name)}: {answer.message}")
        return answer

    def _narrow(self, plugin: str, names: frozenset[str]) -> Status:
        named = name_column(self._cycle.cluster).among(names)
        self._names[plugin] = names
        status = unresolvable(f"node(s) didn't satisfy plugin(s) [{plugin}]")
        self.alone[plugin] = Verdicts.first_of(len(named), [(~named, status)])
        if frozenset.intersection(*self._names.values()):
            return SUCCESS
        if len(self._names) == 1:
            return self._narrowed_out(f"node(s) didn't satisfy plugin {plugin}")
        return self._narrowed_out(
            f"node(s) didn't satisfy plugin(s) [{' '.join(sorted(self._names))}] simultaneously"
        )


def find_nodes_that_fit(cycle: Cycle, cache: ShapeCache | None = None) -> Filtering:
    view = View.of_all(cycle.cluster)
    pre = _PreFilters(cycle)
    rejecting = {name for name, verdicts in pre.alone.items() if not verdicts.ok.any()}
    passes = [_run_pass(cycle, one_view, rejecting, cache) for one_view in _passes(cycle, view)]

    alone: dict[str, Verdicts | None] = {p.name: None for p in cycle.profile.at(FilterPlugin)}
    alone |= passes[0]
    for second in passes[1:]:
        alone |= {name: verdicts.then(second[name]) for name, verdicts in passes[0].items()}
    for name, verdicts in pre.alone.items():
        filtered = alone.get(name)
        alone[name] = verdicts if filtered is None else filtered.then(verdicts)
        if fault := pre.no_such_node(name):
            alone[name] = Verdicts.uniform(len(view), fault)
    if pre.status != SUCCESS:
        return Filtering(alone, Verdicts.uniform(len(view), pre.status), pre.status, pre.stopped or cycle)

    first = _first_failures(len(view), passes)
    excluded = pre.excluded()
    if (nominated := cycle.cluster.node_row(cycle.pod.status.nominated_node_name)) is not None:
        # It is tried first, even if PreFilter narrowed it out, and keeps that verdict.
        excluded = excluded.only((view.nodes != nominated) | first.having(Code.ERROR))
        if first[nominated] == SUCCESS:
            return Filtering(alone, excluded.then(first), SUCCESS, cycle, nominated)
    if fault := pre.no_such_node():
        return Filtering(alone, Verdicts.uniform(len(view), fault), fault, cycle)
    first = excluded.then(first)
    if first.has(Code.ERROR) and (errors := first.having(Code.ERROR)).any():
        return Filtering(alone, first, first[int(errors.argmax())], cycle)
    return Filtering(alone, first, SUCCESS, cycle)


def run_filters(cycle: Cycle, view: View) -> Verdicts:
    """Return each position's first failure, with nominated pods taken into account."""
    return _first_failures(len(view), [_run_pass(cycle, one_view) for one_view in _passes(cycle, view)])


def collect_failures(cycle: Cycle, filtering: Filtering) -> Iterator[tuple[str, Failure]]:
    """Yield the evidence for every failing verdict, with its plugin's name."""
    view = View.of_all(cycle.cluster)
    plugins = {plugin.name: plugin for plugin in cycle.profile.at(FilterPlugin)}
    for name, verdicts in filtering.alone.items():
        if verdicts is None:
            continue
        unexplained = ~verdicts.ok & ~verdicts.having(Code.ERROR)
        for one_view in _passes(cycle, view) if name in plugins else ():
            open_nodes = unexplained.copy()
            for failure in plugins[name].failures(cycle, one_view) if open_nodes.any() else ():
                failure.where = failure.where & open_nodes
                unexplained &= ~failure.where
                if failure.where.any():
                    yield name, failure
        unexplained |= verdicts.having(Code.ERROR)
        for index in np.bincount(verdicts.which[unexplained]).nonzero()[0].tolist():
            where = unexplained & (verdicts.which == index)
            yield name, Refusal(cycle, view, where, verdicts.statuses[index])


def _passes(cycle: Cycle, view: View) -> list[View]:
    """Return the views in which a node must pass: with its nominated pods, and without."""
    cluster, pod = cycle.cluster, cycle.pod
    if not (nominees := cluster.nominees):
        return [view]
    pairs = [
        (cluster.pod_row(nominee), position)
        for nominee in nominees
        if nominee.priority >= pod.priority and nominee.key != pod.key and _is_queued(cycle, nominee)
        for position in np.flatnonzero(view.nodes == cluster.node_row(nominee.status.nominated_node_name))
    ]
    return [view.adding(Placements(*map(ints, zip(*pairs, strict=True)))), view] if pairs else [view]


def _is_queued(cycle: Cycle, pod: Pod) -> bool:
    """Tell whether a pod is in this scheduler's queue, which is how it learns of a nomination."""
    is_gated = pod.spec.scheduling_gates and not cycle.behaviours.gated_pods_keep_nominations
    return pod.scheduler_name in cycle.profile.scheduler_names and not is_gated


def _run_pass(
    cycle: Cycle, view: View, leave_out: Container[str] = (), cache: ShapeCache | None = None
) -> dict[str, Verdicts]:
    verdicts = {}
    for plugin in cycle.profile.at(FilterPlugin):
        if plugin.name not in cycle.skipped_filters and plugin.name not in leave_out:
            try:
                if cache is not None and view.is_plain:
                    verdicts[plugin.name] = cache.verdicts(plugin, cycle, view)
                else:
                    verdicts[plugin.name] = plugin.filter(cycle, view)
            except PluginError as fault:
                verdicts[plugin.name] = Verdicts.uniform(len(view), error(str(fault)))
    return verdicts


def _first_failures(size: int, passes: list[dict[str, Verdicts]]) -> Verdicts:
    first = Verdicts.uniform(size)
    for found in passes:
        for name, verdicts in found.items():
            if len(verdicts.statuses) > 1:
                first = first.then(_naming_errors(name, verdicts) if verdicts.has(Code.ERROR) else verdicts)
    return first


def _naming_errors(plugin: str, verdicts: Verdicts) -> Verdicts:
    prefix = f"running {quoted(plugin)} filter plugin: "
    return verdicts.reworded(lambda status: status if status.rejects else error(prefix + status.message))
