"""The checks that the level `restricted` adds."""

from __future__ import annotations

from collections.abc import Callable

from kschedctl.admission.pod_security import baseline
from kschedctl.admission.pod_security.subject import Subject, named, using
from kschedctl.phrases import word_set

Check = Callable[[Subject], str]
_VOLUME_FIELDS = word_set(
    "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret"
)


def _escalation(pod: Subject) -> str:
    who = (
        "" if pod.is_windows else pod.containers_with(lambda own: own.allow_privilege_escalation is not False)
    )
    rule = "must set securityContext.allowPrivilegeEscalation=false"
    return who and f"allowPrivilegeEscalation != false ({who} {rule})"


def _capabilities(pod: Subject) -> str:
    keeping = pod.containers_with(lambda context: "ALL" not in context.capabilities.drop)
    faults = (
        keeping and f'{keeping} must set securityContext.capabilities.drop=["ALL"]',
        baseline.added_capabilities(pod, frozenset(["NET_BIND_SERVICE"])),
    )
    problem = "" if pod.is_windows else "; ".join(filter(None, faults))
    return problem and f"unrestricted capabilities ({problem})"


def _volumes(pod: Subject) -> str:
    types = {
        str(volume.get("name")): source
        for volume in pod.spec.volumes
        for source in volume.keys() - _VOLUME_FIELDS
        if volume[source] is not None
    }
    kinds = named("restricted volume type", sorted(set(types.values())))
    return kinds and f"restricted volume types ({using('volume', types)} {kinds})"


def _non_root(pod: Subject) -> str:
    if pod.has_own_users:
        return ""
    if who := pod.setters_of(lambda context: context.run_as_non_root is False):
        return f"runAsNonRoot != true ({who} must not set securityContext.runAsNonRoot=false)"
    who = pod.containers_with(
        lambda own: not (own.run_as_non_root or pod.spec.security_context.run_as_non_root)
    )
    return who and f"runAsNonRoot != true (pod or {who} must set securityContext.runAsNonRoot=true)"


def _user(pod: Subject) -> str:
    who = "" if pod.has_own_users else pod.setters_of(lambda context: context.run_as_user == 0)
    return who and f"runAsUser=0 ({who} must not set runAsUser=0)"


def _seccomp(pod: Subject) -> str:
    who = pod.containers_with(
        lambda own: not (own.seccomp_profile or pod.spec.security_context.seccomp_profile)
    )
    rule = 'must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"'
    return (
        "" if pod.is_windows else baseline.seccomp(pod) or (who and f"seccompProfile (pod or {who} {rule})")
    )


# In the order of the message: each with its first minor version, and the check that it takes the place of.
_CHECKS: tuple[tuple[Check, int, Check | None], ...] = (
    (_escalation, 8, None),
    (_capabilities, 22, baseline.capabilities),
    (baseline.any_proc_mount, 35, baseline.proc_mount),
    (_volumes, 0, baseline.host_paths),
    (_non_root, 0, None),
    (_user, 23, None),
    (_seccomp, 19, baseline.seccomp),
)


def checks_in(version: int) -> list[Check]:
    own = {check: replaced for check, since, replaced in _CHECKS if version >= since}
    return [*(check for check in baseline.CHECKS if check not in own.values()), *own]
