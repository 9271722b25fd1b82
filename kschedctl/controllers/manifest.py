"""A workload's manifest, read as its controller reads it."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from kschedctl.api.changes import rewritten
from kschedctl.api.controllers import (
    WORKLOAD_KINDS,
    Composite,
    Job,
    ReplicationController,
    Workload,
    template_path,
)
from kschedctl.api.decoding import decode_value, describe_decode_error, without_nulls
from kschedctl.api.meta import Document, Object, Value
from kschedctl.api.paths import Path, dotted, lookup
from kschedctl.api.selectors import LabelSelector
from kschedctl.controllers.revisions import Revision
from kschedctl.controllers.specs import ClaimTemplate, Spec, one_of
from kschedctl.errors import InputError
from kschedctl.sources.withheld import DIGEST_ANNOTATION

T = TypeVar("T")
SpecT = TypeVar("SpecT", bound=Spec)
# The letters of generated names: they spell no words.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


class _Ephemeral(Value, frozen=True):
    volume_claim_template: ClaimTemplate


class _Volume(Value, frozen=True):
    ephemeral: _Ephemeral | None = None


class _Volumes(Value, frozen=True):
    volumes: tuple[_Volume, ...] = ()


class WorkloadManifest:
    # Whether the merge had to presume which of the stored fields were applied before.
    is_presumed = False

    def __init__(self, obj: Object, merged: Document | None = None) -> None:
        """Read a workload. `merged` is what applying makes of it, if that is not the manifest itself."""
        self.obj, self.kind, self._is_merged = obj, type(obj).__name__, merged is not None
        self.document = without_nulls(merged or obj.document())
        self.path = () if isinstance(obj, Composite) else template_path(obj)
        self.revision_label = WORKLOAD_KINDS[self.kind].revision_label if self.path else ""
        self.template = (self.at(self.path) or {}) if self.path else self.document
        self._volumes = self.decoded(_Volumes, (*self.path, "spec")).volumes

    @cached_property
    def applied(self) -> Object:
        """Return the object to store."""
        return rewritten(self.obj, self.document) if self._is_merged else self.obj

    def spec(self, wanted: type[SpecT]) -> SpecT:
        """Decode the spec that holds the template. A bare pod has none."""
        return self.decoded(wanted, self.path[:-1]) if self.path else wanted()

    def faults(self, spec: Spec) -> Iterator[str]:
        """Yield what makes the workload unusable, as `field: problem`. Its pods are admitted later."""
        obj = self.applied
        if self.path:
            yield from (f"{dotted(self.path[:-1])}.{error}" for error in spec.field_errors())
        if spec.template and isinstance(obj, Workload | ReplicationController) and not isinstance(obj, Job):
            selector = obj.spec.selector if isinstance(obj, Workload) else LabelSelector(obj.spec.selector)
            if selector is not None and not selector.matches(spec.template.metadata.labels):
                yield f"spec.selector: {selector} does not match spec.template.metadata.labels"

    def omissions(self, spec: Spec) -> Iterator[str]:
        """Yield the further faults for which the API server refuses it, and that a dump may have unharmed."""
        pods = dotted((*self.path, "spec"))
        for index, volume in enumerate(self._volumes):
            if (
                volume.ephemeral
                and "storage" not in volume.ephemeral.volume_claim_template.spec.resources.requests
            ):
                claim = f"{pods}.volumes[{index}].ephemeral.volumeClaimTemplate"
                yield f"{claim}.spec.resources.requests.storage: a claim needs a size"
        if self.path and not self.obj.is_custom:
            if not spec.selector and self.obj.group_version == "apps/v1":
                yield "spec.selector: there is no selector"
            policy = str(self.at((*self.path, "spec", "restartPolicy")) or "Always")
            yield from one_of(f"{pods}.restartPolicy", policy, *spec.restart_policies)

    def decoded(self, wanted: type[T], path: Path) -> T:
        try:
            return decode_value(wanted, msgspec.json.encode(self.at(path) or {}))
        except msgspec.ValidationError as error:
            raise self.error(describe_decode_error(error, dotted(path))) from None

    def __str__(self) -> str:
        return f"{self.kind}/{self.obj.name}"

    def at(self, path: Path) -> Any:
        return lookup(self.document, *path)

    def scaled_to(self, replicas: int | None) -> Document:
        return {**self.document, "spec": self.document.get("spec", {}) | {"replicas": replicas}}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.obj.origin}: {self.kind} {self.obj.key}: {problem}")

    @property
    def template_hash(self) -> str:
        """Return a stand-in for the controller's hash, which is taken over a dump of Go objects."""
        return generated(zlib.crc32(msgspec.json.encode(self.template, order="sorted")), 10)

    @cached_property
    def revision(self) -> Revision:
        return Revision(self.template, self.at(("metadata", "annotations", DIGEST_ANNOTATION)))


def generated(number: int, length: int) -> str:
    """Turn a number into a random-looking word. Distinct numbers give distinct words."""
    base = len(_ALPHABET)
    mixed = (number * 2_654_435_761 + 40_503) % base**length
    word = ""
    for _ in range(length):
        mixed, digit = divmod(mixed, base)
        word += _ALPHABET[digit]
    return word
