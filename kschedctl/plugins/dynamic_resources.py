"""DynamicResources, as it treats pods without device claims. Its PostFilter shapes their messages."""

from __future__ import annotations

from collections.abc import Iterable

from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import (
    Args,
    FilterPlugin,
    PostFilterPlugin,
    PostFilterResult,
    PreBindPlugin,
    PreEnqueuePlugin,
    PreFilterPlugin,
    ReservePlugin,
)
from kschedctl.framework.status import SKIP, SUCCESS, Status, Verdicts, unschedulable

_HAS_CLAIMS = StateKey[bool]()


class DynamicResourcesArgs(Args, frozen=True):
    filter_timeout: str = "10s"


class DynamicResources(
    PreEnqueuePlugin, PreFilterPlugin, FilterPlugin, PostFilterPlugin, ReservePlugin, PreBindPlugin
):
    args_type = DynamicResourcesArgs

    def pre_enqueue(self, cycle: Cycle) -> Status:
        return SUCCESS

    def pre_filter(self, cycle: Cycle) -> Status:
        cycle.write(_HAS_CLAIMS, bool(cycle.pod.spec.resource_claims))
        return SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterable[Failure]:
        cycle.read(_HAS_CLAIMS)  # an error if the config left out the PreFilter
        return ()

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> PostFilterResult:
        reason = "still not schedulable" if cycle.read(_HAS_CLAIMS) else "no new claims to deallocate"
        return PostFilterResult(unschedulable(reason))

    def reserve(self, cycle: Cycle, node: int) -> Status:
        cycle.read(_HAS_CLAIMS)
        return SUCCESS

    def unreserve(self, cycle: Cycle, node: int) -> None:
        """Without claims nothing was reserved."""

    def pre_bind(self, cycle: Cycle, node: int) -> Status:
        return SUCCESS
