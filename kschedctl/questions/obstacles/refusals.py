"""Why the API server refuses a workload's pods, read from its message."""

from __future__ import annotations

import re
from contextlib import suppress

from kschedctl.admission.pod_security.levels import ENFORCE
from kschedctl.admission.quota import OVER_QUOTA
from kschedctl.api.quantity import Quantity, parse_quantity
from kschedctl.fixes.refusals import POD_SECURITY
from kschedctl.phrases import clipped, listed
from kschedctl.questions.obstacles.obstacle import Obstacle, ObstacleCode

_ADVICE = (
    (
        "must specify",
        (
            "The quota counts only what is stated: give each container those requests and limits, "
            "or give the namespace a LimitRange with defaults."
        ),
    ),
    ("serviceaccount", "Create the ServiceAccount, or correct serviceAccountName."),
    ("no PriorityClass", "Create the PriorityClass, or correct priorityClassName."),
    ("RuntimeClass", "Create the RuntimeClass, or correct runtimeClassName."),
    (
        "failed calling webhook",
        "Get that webhook's Service running, or remove its configuration if it was uninstalled.",
    ),
    ("denied the request", "Change the pod to meet that webhook's policy, or have an exception made."),
    (
        "insufficient quota to match these scopes",
        "Give the namespace a ResourceQuota for that PriorityClass, or use another class.",
    ),
    (
        "usage per PersistentVolumeClaim",
        "Bring the claim within the namespace's LimitRange, or widen the range.",
    ),
    ("node label selector", "Take that key out of the pod's nodeSelector, or use another namespace."),
    ("whitelist", "Take that toleration out, or add it to the namespace's tolerationsWhitelist."),
    ("usage per", "Bring the container within the namespace's LimitRange, or widen the range."),
    ("being terminated", "The namespace is being deleted: deploy again once it is gone."),
)


def refusal_obstacle(message: str, namespace: str) -> Obstacle:
    """Sort out the API server's reason for refusing a pod."""
    if found := OVER_QUOTA.search(message):
        requested, used, limits = (
            dict(each.partition("=")[::2] for each in part.split(",")) for part in found.groups()[1:]
        )
        shortfalls = []
        for name, amount in requested.items():
            with suppress(ValueError, KeyError):
                need, most = parse_quantity(amount), parse_quantity(limits[name])
                short = Quantity(parse_quantity(used[name]) + need - most, need.notation)
                shortfalls.append(f"{name}={amount}, and {used[name]} of {most} is used ({short} short)")
        summary = f"ResourceQuota {found[1]} is exceeded: the next pod needs {listed(shortfalls)}"
        return Obstacle(
            ObstacleCode.QUOTA,
            summary,
            f"{namespace}/ResourceQuota/{found[1]}",
            "Free some of the quota by scaling other workloads down, or have it raised.",
        )
    if found := POD_SECURITY.search(message):
        checks = listed(re.sub(r" \([^()]*\)", "", found[2]).split(", "), 8)
        summary = (
            f"PodSecurity holds namespace {namespace} to the level {found[1]}, and the pod fails: "
            f"{clipped(checks)}"
        )
        advice = (
            "If the pod can do without them, mend the failed checks; if not, "
            f"loosen the namespace's label {ENFORCE}. The checks: {clipped(found[2], 900)}"
        )
        return Obstacle(ObstacleCode.POD_SECURITY, summary, f"Namespace/{namespace}", advice)
    advice = next((text for sign, text in _ADVICE if sign in message), "Mend what that message names.")
    return Obstacle(
        ObstacleCode.REFUSED,
        f"the API server refuses its pods: {clipped(message.rpartition('is forbidden: ')[2], 400)}",
        None,
        advice,
    )
