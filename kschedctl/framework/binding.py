"""The binding cycle, from Reserve to PostBind. It changes only the cluster in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import (
    BindPlugin,
    PermitPlugin,
    PostBindPlugin,
    PreBindPlugin,
    ReservePlugin,
)
from kschedctl.framework.status import SUCCESS, Code, PluginError, Status, error, unschedulable
from kschedctl.phrases import quoted


def run_binding_cycle(cycle: Cycle, node: int) -> Status:
    failed = next((status for status in _steps(cycle, node) if status.code > Code.SKIP), None)
    if failed is not None:
        for reserver in reversed(cycle.profile.at(ReservePlugin)):
            reserver.unreserve(cycle, node)
        return failed
    for plugin in cycle.profile.at(PostBindPlugin):
        plugin.post_bind(cycle, node)
    return SUCCESS


def _steps(cycle: Cycle, node: int) -> Iterator[Status]:
    at, run = cycle.profile.at, partial(_run, cycle, node)
    yield from (run("Reserve", plugin.name, plugin.reserve) for plugin in at(ReservePlugin))
    yield from (run("Permit", plugin.name, plugin.permit) for plugin in at(PermitPlugin))
    yield from (run("PreBind", plugin.name, plugin.pre_bind) for plugin in at(PreBindPlugin))
    answers = (run("Bind", plugin.name, plugin.bind) for plugin in at(BindPlugin))
    yield next(
        (status for status in answers if status.code is not Code.SKIP), error("no plugin bound the pod")
    )


def _run(cycle: Cycle, node: int, point: str, plugin: str, step: Callable[[Cycle, int], Status]) -> Status:
    try:
        status = step(cycle, node)
    except PluginError as fault:
        status = error(str(fault))
    if status.code is Code.WAIT:  # one pod is scheduled at a time, so nothing can come to allow it
        return unschedulable(f"rejected due to timeout after waiting at plugin {plugin}")
    if status.code is Code.ERROR:
        return error(f"running {point} plugin {quoted(plugin)}: {status.message}")
    return status
