"""Whether a manifest's pod template is the one that a cluster has stored."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import Any

from kschedctl.api.controllers import ROLLOUT_HASH, TEMPLATE_HASH
from kschedctl.api.meta import Document
from kschedctl.api.paths import Path
from kschedctl.api.quantity import parse_quantity
from kschedctl.api.server_defaults import is_default
from kschedctl.sources.withheld import digest, withhold

# What controllers and kubectl add, and the two names of one field.
_NOT_THE_MANIFESTS = {
    TEMPLATE_HASH,
    ROLLOUT_HASH,
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "kubectl.kubernetes.io/restartedAt",
    "serviceAccount",
    "serviceAccountName",
}
# Here an empty value is a value.
_LABEL_MAPS = ("nodeSelector", "labels", "matchLabels")
# The API has pointers for these, so false, 0 and an empty map each differ from an absent field.
_POINTERS = re.compile(
    r"affinity|(node|pod|podAnti)Affinity|(label|namespace)Selector|capabilities|dnsConfig|lifecycle"
    r"|(seLinux|windows)Options|allowPrivilegeEscalation|automountServiceAccountToken|enableServiceLinks"
    r"|host(Process|Users)|optional|privileged|readOnlyRootFilesystem|runAs(Group|NonRoot|User)|fsGroup"
    r"|setHostnameAsFQDN|shareProcessNamespace|defaultMode|mode|priority|storageClassName"
    r"|(terminationGracePeriod|toleration)Seconds"
)


class Revision:
    """A pod template in two parts, so that one out of a snapshot is compared as its source would be."""

    def __init__(self, template: Document, saved_digest: str | None) -> None:
        self._kept = copy.deepcopy(template)
        self._withheld = withhold(self._kept)
        # A template that has the fields themselves is not out of a snapshot, whatever it is marked with.
        self._digest = None if self._withheld else saved_digest

    def matches(self, stored: Revision) -> bool:
        if stored._digest is None:
            return self._withheld == stored._withheld and self.is_alike(stored)
        return (self._digest or digest(self._withheld)) == stored._digest and self.is_alike(stored)

    def hinges_on_withheld(self, stored: Revision) -> bool:
        """Tell whether `matches` would be a guess, if the stored template came out of a snapshot."""
        return not stored._withheld and stored._digest is None and self.is_alike(stored)

    def is_alike(self, stored: Revision) -> bool:
        return not differ(self._kept, stored._kept)

    def changed_fields(self, stored: Revision) -> list[str]:
        """Name the fields that differ from the stored template's. Those that are withheld go as one."""
        paths = _differences(self._kept, stored._kept)
        return list(dict.fromkeys(map(_field_name, paths))) or ["env, command or args"]


def differ(written: Any, stored: Any) -> bool:
    """Tell whether the API server would see two parts of a manifest as different."""
    return next(_differences(written, stored), None) is not None


def _differences(written: Any, stored: Any, path: Path = ()) -> Iterator[Path]:
    if (written is None) != (stored is None) and _is_pointer(path):
        yield from [path] * (not is_default(path[-1], stored if written is None else written))
    elif isinstance(written, dict | None) and isinstance(stored, dict):
        for key in {**(written := written or {}), **stored}:
            if written.get(key) or key not in _NOT_THE_MANIFESTS:
                yield from _differences(written.get(key), stored.get(key), (*path, key))
    elif isinstance(written, dict) and stored is None:
        yield from _differences(written, {}, path)
    elif isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored):
        for index, pair in enumerate(zip(written, stored, strict=True)):
            yield from _differences(*pair, (*path, index))
    elif not _agree(written, stored, path):
        yield path


def _field_name(path: Path) -> str:
    """Return the last field in a path. The key of a label or an annotation is no field."""
    names = [step for step in path if isinstance(step, str)] or ["template"]
    return next((name for name in names if name in (*_LABEL_MAPS, "annotations")), names[-1])


def _is_pointer(path: Path) -> bool:
    """Tell whether an empty value differs from none at this path."""
    if len(path) > 1 and path[-2] in _LABEL_MAPS:
        return True
    # The API server fills in an empty securityContext for the pod, but not for a container.
    return bool(path and _POINTERS.fullmatch(str(path[-1]))) or (
        len(path) > 2 and path[-1] == "securityContext"
    )


def _agree(written: object, stored: object, path: Path) -> bool:
    if written == stored or not (written or stored):
        return True
    if written in (None, ""):  # anything but a default is being taken away
        return bool(path) and is_default(path[-1], stored)
    if stored is None:
        return bool(path) and is_default(path[-1], written)
    try:
        return parse_quantity(written) == parse_quantity(stored)
    except ValueError:
        return False
