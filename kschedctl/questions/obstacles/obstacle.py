"""The record of a step that is stuck. The codes are stable, and listed in docs/explain.md."""

from __future__ import annotations

import enum
from collections.abc import Hashable
from datetime import timedelta
from typing import NamedTuple

from kschedctl.api.meta import Object
from kschedctl.framework.schedule_one import Outcome

# What has not moved for this long is not just slow.
PATIENCE = timedelta(minutes=5)


class ObstacleCode(enum.StrEnum):
    SUSPENDED = "suspended"
    PAUSED = "paused"
    NO_ELIGIBLE_NODE = "no-eligible-node"
    QUEUE_WAITING = "queue-waiting"
    QUEUE_BLOCKED = "queue-blocked"
    QUOTA = "quota"
    POD_SECURITY = "pod-security"
    REFUSED = "refused"
    REPLICA_TERMINATING = "replica-terminating"
    CONTROLLER_DOWN = "controller-down"
    CONTROLLER_SILENT = "controller-silent"
    SCHEDULER_DOWN = "scheduler-down"
    SCHEDULER_SILENT = "scheduler-silent"
    PROVISIONING_FAILED = "provisioning-failed"
    PROVISIONER_MISSING = "provisioner-missing"
    PROVISIONER_SILENT = "provisioner-silent"
    MULTI_ATTACH = "multi-attach"
    MOUNT_FAILED = "mount-failed"
    SANDBOX_FAILED = "sandbox-failed"


_BY_DESIGN = (ObstacleCode.SUSPENDED, ObstacleCode.PAUSED, ObstacleCode.QUEUE_WAITING)
_UNEXPLAINED = (
    ObstacleCode.CONTROLLER_SILENT,
    ObstacleCode.SCHEDULER_SILENT,
    ObstacleCode.PROVISIONER_SILENT,
)


class Obstacle(NamedTuple):
    code: ObstacleCode
    summary: str
    # The object at fault, as `namespace/Kind/name`, or `Kind/name` if it has no namespace.
    object: str | None = None
    advice: str = ""
    # The command that goes with the advice.
    command: str = ""

    @property
    def key(self) -> Hashable:
        """Return what is equal for pods that one thing holds up. The advice may differ."""
        return self.code, self.summary, self.object

    @property
    def is_by_design(self) -> bool:
        return self.code in _BY_DESIGN

    @property
    def has_remedy(self) -> bool:
        """Tell whether a fix can remove it. Any other fix only helps once it is gone."""
        return self.code in (ObstacleCode.QUOTA, ObstacleCode.POD_SECURITY, ObstacleCode.MULTI_ATTACH)

    @property
    def outcome(self) -> Outcome:
        """Return the outcome that it counts as: in doubt, if the input does not show why nothing moves."""
        return Outcome.UNKNOWN if self.code in _UNEXPLAINED else Outcome.UNSCHEDULABLE


def reference(obj: Object) -> str:
    return "/".join(filter(None, (obj.namespace, type(obj).__name__, obj.name)))
