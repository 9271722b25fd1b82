"""The free text of a pod template, which a snapshot has a mask in place of.

These are apart from the fields in `withheld.py`, since the digest over those can never change.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable

import msgspec

from kschedctl.api.meta import Document
from kschedctl.api.paths import map_at, maps_in
from kschedctl.api.volumes import Disk

BLANK = "withheld"
# With two bytes, one change in 65,536 is missed, and one wrong guess at a secret in 65,536 matches.
_DIGEST_BYTES = 2
_MASK = re.compile(rf"{BLANK}(-[0-9a-f]{{{2 * _DIGEST_BYTES}}})?")
# The only key of a map that is masked.
_KEY = "kschedctl/withheld"
_CHANGE_CAUSE = "kubernetes.io/change-cause"
_HANDLERS = ("livenessProbe", "readinessProbe", "startupProbe", "postStart", "preStop")
# These kinds of volume only name things in the cluster or on the node.
_PLAIN_SOURCES = frozenset(
    {"configMap", "downwardAPI", "emptyDir", "ephemeral", "hostPath", "image", "persistentVolumeClaim"}
    | {"projected", "secret"}
)
# What is read of any other kind, or names a Secret.
_READ_OF_SOURCES = re.compile(
    "|".join([*Disk.__struct_encode_fields__, r"driver|fsType|\w*[sS]ecret(Ref|Name)"])
)


def short_digest(value: object) -> str:
    """Hash a value. There is no salt: each new one would give a guesser one more test."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()[:_DIGEST_BYTES].hex()


def is_mask(text: str) -> bool:
    return bool(_MASK.fullmatch(text))


class Mask(str):
    """A mask with a digest, which equals whatever it may stand for. Two that know their text compare that."""

    original: object

    def __new__(cls, value: object) -> Mask:
        is_masked = isinstance(value, str) and is_mask(value)
        mask = super().__new__(cls, value if is_masked else f"{BLANK}-{short_digest(value)}")
        mask.original = None if is_masked else value
        return mask

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mask):
            return False
        if self.original is not None and other.original is not None:
            return self.original == other.original
        return str(self) == str(other) or BLANK in (str(self), str(other))

    __hash__ = str.__hash__


def mask_free_text(template: Document, mask: Callable[[object], str]) -> None:
    """Replace the free text in a template or a pod. A map stays a map, and a list a list."""

    def hide(holder: Document, key: str) -> None:
        match holder.get(key):
            case dict(entries) if entries:  # applying a manifest may have added to a masked map
                rest = {name: item for name, item in entries.items() if name != _KEY}
                holder[key] = {_KEY: mask(rest or entries[_KEY])}
            case list(items) if items:
                holder[key] = [mask(item) for item in items]
            case str(text) if text not in ("", "/"):
                holder[key] = mask(text)

    hide(map_at(template, "metadata", "annotations"), _CHANGE_CAUSE)
    spec = map_at(template, "spec")
    for holder in (spec, *containers_of(spec)):
        hide(map_at(holder, "securityContext", "windowsOptions"), "gmsaCredentialSpec")
        for owner in (holder, map_at(holder, "lifecycle")):
            for name in owner.keys() & _HANDLERS:
                hide(map_at(owner, name, "httpGet"), "path")
    for volume in maps_in(spec, "volumes"):
        for source in (map_at(volume, name) for name in volume.keys() - _PLAIN_SOURCES):
            for key in [key for key in source if not _READ_OF_SOURCES.fullmatch(key)]:
                hide(source, key)


def containers_of(spec: Document) -> list[Document]:
    return maps_in(spec, "initContainers", "containers", "ephemeralContainers")
