"""What all Kubernetes objects have in common."""

from __future__ import annotations

from datetime import datetime
from functools import cache
from typing import Annotated, Any, ClassVar, cast

import msgspec
from msgspec import Meta, Raw, field

from kschedctl.api.maps import NO_LABELS, Labels

Document = dict[str, Any]
Time = Annotated[datetime, Meta(tz=True)]
Int32 = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
BIND_COMPLETED, SELECTED_NODE = "pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node"


class Value(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, cache_hash=True):
    """A part of an object. Only the fields that bear on scheduling are declared, or decoded."""


class OwnerReference(Value, frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False


class Condition(Value, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""


class Annotations(Value, frozen=True):
    mirror_pod: str | None = field(default=None, name="kubernetes.io/config.mirror")
    bind_completed: str | None = field(default=None, name=BIND_COMPLETED)
    selected_node: str | None = field(default=None, name=SELECTED_NODE)
    storage_class: str | None = field(default=None, name="volume.beta.kubernetes.io/storage-class")
    default_class: str = field(default="", name="storageclass.kubernetes.io/is-default-class")
    migrated_plugins: str = field(default="", name="storage.alpha.kubernetes.io/migrated-plugins")


class ObjectMeta(Value, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    labels: Labels = NO_LABELS
    annotations: Annotations = Annotations()
    owner_references: tuple[OwnerReference, ...] = ()
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None


class Object(Value, frozen=True, eq=False, kw_only=True):
    """A whole Kubernetes object, compared by identity. A subclass is named after its kind."""

    group_version: ClassVar[str] = "v1"
    namespaced: ClassVar[bool] = True
    # Most clusters do not serve a custom kind, so its absence gets no caveat.
    is_custom: ClassVar[bool] = False
    # For a kind of which only a few objects matter: their namespaces and names. An empty one means any.
    only: ClassVar[tuple[tuple[str, str], ...]] = ()

    api_version: str = ""
    kind: str = ""
    metadata: ObjectMeta = ObjectMeta()
    # Set by the reader: where the object came from, and its whole JSON as it was given.
    origin: str = field(default="", name="$origin")
    packed: Raw = field(default=Raw(b"{}"), name="$raw")

    @property
    def raw(self) -> Raw:
        """Return the object's JSON. `packed` may hold a function, which makes it only on demand."""
        return self.packed() if callable(self.packed) else self.packed

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def labels(self) -> Labels:
        return self.metadata.labels

    @property
    def key(self) -> str:
        """Return `namespace/name`, or the bare name of a cluster-scoped object."""
        meta = self.metadata
        return f"{meta.namespace}/{meta.name}" if meta.namespace else meta.name

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def controller(self) -> OwnerReference | None:
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner
        return None

    def document(self) -> Document:
        """Return a fresh copy of the object as it was given, before defaulting and admission."""
        return msgspec.json.decode(self.raw, type=Document)


class Phase(Value, frozen=True):
    phase: str = ""


class Namespace(Object, frozen=True):
    namespaced = False

    status: Phase = Phase()

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None or self.status.phase == "Terminating"


class _Annotated(Value, frozen=True):
    annotations: dict[str, Any] | None = None


class _WithAnnotations(Value, frozen=True):
    metadata: _Annotated = _Annotated()


def annotations_of(obj: Object) -> dict[str, Any]:
    """Decode all annotations. They are bulky, so `metadata` has only the few that scheduling needs."""
    return msgspec.json.decode(obj.raw, type=_WithAnnotations).metadata.annotations or {}


@cache
def custom_kind(group_version: str, name: str, *, namespaced: bool = True) -> type[Object]:
    """Return the class for a custom kind of which only the metadata is decoded."""
    traits = {"group_version": group_version, "is_custom": True, "namespaced": namespaced}
    kind: Any = msgspec.defstruct(name, [], bases=(Object,), namespace=traits, frozen=True)
    return cast(type[Object], kind)
