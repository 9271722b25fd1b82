"""The tolerations that admission adds."""

from __future__ import annotations

from kschedctl.api.node import OUTAGES, Toleration
from kschedctl.api.pod import Pod

_DEFAULTS = tuple(Toleration(key, "Exists", effect="NoExecute", toleration_seconds=300) for key in OUTAGES)


def with_default_tolerations(pod: Pod) -> Pod:
    """Add the not-ready and unreachable tolerations, unless the pod has one of that key and effect."""
    own = pod.spec.tolerations
    # Operator and value are ignored, so even a toleration that never matches prevents a default.
    keys = {toleration.key for toleration in own if toleration.effect in ("", "NoExecute")}
    return pod.with_spec(tolerations=own + tuple(t for t in _DEFAULTS if keys.isdisjoint(("", t.key))))


def without_redundant(tolerations: tuple[Toleration, ...]) -> tuple[Toleration, ...]:
    kept: list[Toleration] = []
    for index, toleration in enumerate(tolerations):
        later = [other for other in tolerations[index + 1 :] if other != toleration]
        if not any(covers(other, toleration) for other in kept + later):
            kept.append(toleration)
    return tuple(kept)


def covers(wide: Toleration, narrow: Toleration) -> bool:
    if wide == narrow:
        return True
    any_key = not wide.key and wide.operator == "Exists"
    if (wide.key != narrow.key and not any_key) or wide.effect not in ("", narrow.effect):
        return False
    limit, seconds = wide.toleration_seconds, narrow.toleration_seconds
    if wide.effect == "NoExecute" and limit is not None and (seconds is None or seconds > limit):
        return False
    if wide.operator in ("", "Equal"):
        return narrow.operator == "Equal" and narrow.value == wide.value
    return wide.operator == "Exists"
