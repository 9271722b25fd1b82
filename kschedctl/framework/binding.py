"""The binding cycle, from Reserve to PostBind. It changes only the cluster in memory."""

from __future__ import annotations

from collections.abc import Callable

from kschedctl.api.pod import Pod
from kschedctl.framework.cycle import Cycle, WaitingPod
from kschedctl.framework.extenders import extenders_for
from kschedctl.framework.interface import (
    BindPlugin,
    PermitPlugin,
    PostBindPlugin,
    PreBindPlugin,
    ReservePlugin,
)
from kschedctl.framework.status import SUCCESS, Code, PluginError, Status, error
from kschedctl.phrases import quoted

# Upstream cuts every wait at Permit to this many seconds.
LONGEST_WAIT = 15 * 60
WAITING = Status(Code.WAIT)


def start_binding(cycle: Cycle, node: int) -> Status:
    """Reserve, permit and bind. On WAITING the pod holds its node, until `finish_binding` is called."""
    for reserver in cycle.profile.at(ReservePlugin):
        if (status := _run(cycle, node, "Reserve", reserver.name, reserver.reserve)).code > Code.SKIP:
            return _undone(cycle, node, status)
    deadlines = {}
    for plugin in cycle.profile.at(PermitPlugin):
        status = _run(cycle, node, "Permit", plugin.name, plugin.permit)
        if status.code is Code.WAIT:
            deadlines[plugin.name] = cycle.permits.now + min(status.seconds, LONGEST_WAIT)
        elif status.code > Code.SKIP:
            return _undone(cycle, node, status)
    if not deadlines:
        return _bind(cycle, node)
    assume(cycle, node)
    cycle.permits.waiting[cycle.pod.key] = WaitingPod(cycle, node, cycle.permits.now, deadlines)
    return WAITING


def finish_binding(waiting: WaitingPod) -> Status:
    """Bind a waiting pod that has been allowed, or unreserve one that has been rejected."""
    cycle, verdict = waiting.cycle, waiting.verdict or SUCCESS
    cycle.log("Permit", f"after {cycle.permits.now - waiting.since:g}s", verdict)
    return _bind(cycle, waiting.node) if verdict == SUCCESS else _undone(cycle, waiting.node, verdict)


def assume(cycle: Cycle, node: int) -> None:
    cycle.cluster.bind(cycle.pod, node)


def _bind(cycle: Cycle, node: int) -> Status:
    for plugin in cycle.profile.at(PreBindPlugin):
        if (status := _run(cycle, node, "PreBind", plugin.name, plugin.pre_bind)).code > Code.SKIP:
            return _undone(cycle, node, status)
    if (status := _run_bind(cycle, node)) != SUCCESS:
        return _undone(cycle, node, status)
    for follower in cycle.profile.at(PostBindPlugin):
        follower.post_bind(cycle, node)
        cycle.log("PostBind", follower.name, SUCCESS)
    return SUCCESS


def _run_bind(cycle: Cycle, node: int) -> Status:
    for extender in extenders_for(cycle):
        if extender.binds:
            cycle.log("Bind", extender.name, f"would bind through {extender.url}, which is never called")
            assume(cycle, node)
            return SUCCESS
    for plugin in cycle.profile.at(BindPlugin):
        if (status := _run(cycle, node, "Bind", plugin.name, plugin.bind)).code is not Code.SKIP:
            return status
    return error("no plugin bound the pod")


def _undone(cycle: Cycle, node: int, status: Status) -> Status:
    pod, cluster = cycle.pod, cycle.cluster
    if (stored := cluster.get(Pod, pod.name, pod.namespace)) is not None and stored.spec.node_name:
        cluster.put(pod.with_spec(node_name=""))
    for reserver in reversed(cycle.profile.at(ReservePlugin)):
        reserver.unreserve(cycle, node)
        cycle.log("Unreserve", reserver.name, SUCCESS)
    return status


def _run(cycle: Cycle, node: int, point: str, plugin: str, step: Callable[[Cycle, int], Status]) -> Status:
    try:
        status = step(cycle, node)
    except PluginError as fault:
        status = error(str(fault))
    cycle.log(point, plugin, status)
    return (
        error(f"running {point} plugin {quoted(plugin)}: {status.message}")
        if status.code is Code.ERROR
        else status
    )
