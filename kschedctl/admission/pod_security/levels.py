"""Holding a pod to the level that its namespace enforces."""

from __future__ import annotations

import re

import msgspec

from kschedctl.admission.field_errors import refused_by_admission
from kschedctl.admission.pod_security import baseline, restricted
from kschedctl.admission.pod_security.subject import Spec, Subject
from kschedctl.api.decoding import decode_value, describe_decode_error
from kschedctl.api.meta import Namespace, Value, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.versions import Behaviours
from kschedctl.errors import InputError

ENFORCE = "pod-security.kubernetes.io/enforce"


class _Pod(Value, frozen=True):
    spec: Spec = Spec()


def enforce_level(pod: Pod, namespace: Namespace, behaviours: Behaviours, *, is_completed: bool) -> None:
    """Raise RejectedError with all that the pod violates.

    `is_completed` is for OpenShift, which fills in what `restricted` asks for before the check.
    """
    if (level := namespace.labels.get(ENFORCE)) not in ("baseline", "restricted"):
        return
    pinned = re.fullmatch(r"v1\.(0|[1-9][0-9]{0,3})", namespace.labels.get(f"{ENFORCE}-version", ""))
    newest = behaviours.pod_security_version
    try:
        spec = decode_value(_Pod, pod.raw).spec
    except msgspec.ValidationError as error:
        raise InputError(f"{pod.origin}: Pod {pod.key}: {describe_decode_error(error)}") from None
    notes = annotations_of(pod)
    subject = Subject(
        baseline.with_app_armor_fields(spec, notes), notes, min(int(pinned[1]), newest) if pinned else newest
    )
    checks = baseline.CHECKS if level == "baseline" or is_completed else restricted.checks_in(subject.version)
    if violations := ", ".join(filter(None, (check(subject) for check in checks))):
        reason = f'violates PodSecurity "{level}:{pinned[0] if pinned else "latest"}": {violations}'
        raise refused_by_admission(
            pod, reason, by=f"The Pod Security level {level} of namespace {namespace.name}"
        )
