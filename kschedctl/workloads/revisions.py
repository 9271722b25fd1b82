"""Whether a manifest's pod template is the one that a cluster has stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kschedctl.api.changes import Path
from kschedctl.api.quantity import parse_quantity

# What the API server fills in, by the field's name. Any other field that only it has is being taken away.
_DEFAULTS: dict[str | int, tuple[object, ...]] = {
    "apiVersion": ("v1",),
    "defaultMode": (0o644,),
    "divisor": ("0", "1"),
    "dnsPolicy": ("ClusterFirst",),
    "expirationSeconds": (3600,),
    "failureThreshold": (3,),
    "imagePullPolicy": ("Always", "IfNotPresent"),
    "path": ("/",),
    "periodSeconds": (10,),
    "protocol": ("TCP",),
    "restartPolicy": ("Always",),
    "schedulerName": ("default-scheduler",),
    "scheme": ("HTTP",),
    "successThreshold": (1,),
    "terminationGracePeriodSeconds": (30,),
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    "timeoutSeconds": (1,),
    "volumeMode": ("Filesystem",),
}
# What controllers and kubectl add, and the two names of one field.
_NOT_THE_MANIFESTS = {
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "kubectl.kubernetes.io/restartedAt",
    "serviceAccount",
    "serviceAccountName",
}
# Here an empty map selects everything, and an absent one nothing.
_SELECTORS = ("labelSelector", "namespaceSelector")


def differences(written: Any, stored: Any, path: Path = ()) -> Iterator[Path]:
    if path and path[-1] in _SELECTORS and (written is None) != (stored is None):
        yield path
    elif isinstance(written, dict | None) and isinstance(stored, dict):
        for key in {**(written := written or {}), **stored}:
            if written.get(key) or key not in _NOT_THE_MANIFESTS:
                yield from differences(written.get(key), stored.get(key), (*path, key))
    elif isinstance(written, dict) and stored is None:
        yield from differences(written, {}, path)
    elif isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored):
        for index, pair in enumerate(zip(written, stored, strict=True)):
            yield from differences(*pair, (*path, index))
    elif not _agree(written, stored, path):
        yield path


def _agree(written: object, stored: object, path: Path) -> bool:
    if written == stored or not (written or stored):
        return True
    if written in (None, ""):
        return stored in _DEFAULTS.get(path[-1], ())
    try:
        return "env" not in path and parse_quantity(written) == parse_quantity(stored)
    except ValueError:
        return False
