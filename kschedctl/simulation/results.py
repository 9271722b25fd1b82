"""What became of a pod in a queue."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from kschedctl.admission.field_errors import RejectedError
from kschedctl.api.pod import Pod
from kschedctl.framework.schedule_one import Attempt, Outcome
from kschedctl.framework.status import Code


class Result(Struct, frozen=True):
    """The last thing that the scheduler did with a pod."""

    pod: Pod
    outcome: Outcome
    node: str | None = None
    message: str | None = None
    victims: tuple[Pod, ...] = ()
    # For a pod without a node: how many nodes each reason rules out, and the plugins that refuse any.
    reasons: Mapping[str, int] = {}
    plugins: tuple[str, ...] = ()
    # For a pod that is rejected: the policy that refuses it, if one does.
    refused_by: str = ""
    # Whether every node refuses it for a reason that more room would not end.
    is_unresolvable: bool = False

    @classmethod
    def failed(cls, attempt: Attempt) -> Result:
        alone = attempt.filtering.alone.items()
        failing = {name: each for name, each in alone if each is not None and not each.ok.all()}
        lasting = np.logical_or.reduce([each.having(Code.UNRESOLVABLE) for each in failing.values()])
        return cls(
            attempt.cycle.pod,
            attempt.outcome,
            message=attempt.message,
            reasons=attempt.reasons,
            plugins=tuple(failing),
            is_unresolvable=bool(lasting.all()),
        )

    @classmethod
    def rejected(cls, pod: Pod, refusal: RejectedError) -> Result:
        return cls(pod, Outcome.REJECTED, message=str(refusal), refused_by=refusal.by)
