"""The objects that a source gave us, and what is known about what it left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from msgspec import Raw

from kschedctl.api.kinds import decode_value, describe_fault, find_kind, finish
from kschedctl.api.meta import Object, Value
from kschedctl.errors import InputError


class _Identity(Value, frozen=True):
    name: str = ""
    namespace: str = ""


class _Header(Value, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: _Identity = _Identity()
    items: Raw = Raw(b"null")


@dataclass
class Inventory:
    description: str
    default_namespace: str = "default"
    objects: list[Object] = field(default_factory=list)
    skipped_kinds: Counter[str] = field(default_factory=Counter)
    # Kinds that the source lists in full, even if it has none of them.
    listed_kinds: set[type[Object]] = field(default_factory=set)
    # Kinds that a live cluster would not give us, with its reason.
    refused_kinds: dict[type[Object], str] = field(default_factory=dict)
    server_version: str | None = None
    read_at: datetime | None = None

    def add_document(self, raw: Raw, origin: str) -> None:
        """Add an object, a List of any kind, or a bare array of objects."""
        try:
            self._add(raw, origin)
        except RecursionError:
            raise InputError(f"{origin}: the document is nested too deeply") from None
        except (UnicodeError, msgspec.DecodeError) as error:
            raise InputError(f"{origin}: not valid UTF-8 JSON: {error}") from None

    def add_items(self, items: Iterable[Raw], origin: str, implied: type[Object] | None = None) -> None:
        """`implied` is the kind of items that name none, as in the API server's own lists."""
        expected = implied
        for raw in items:
            # Items come in runs of one kind. Guessing it saves a pass over every byte.
            obj = _decode_if(expected, raw, implied) if expected else None
            if obj is not None:
                self.objects.append(finish(obj, raw, origin, self.default_namespace))
            else:
                expected = self._add(raw, origin, implied)

    def _add(self, raw: Raw, origin: str, implied: type[Object] | None = None) -> type[Object] | None:
        opening = bytes(memoryview(raw)[:64]).lstrip()[:1]
        if opening == b"[":
            self.add_items(msgspec.json.decode(raw, type=list[Raw]), origin)
            return None
        if opening != b"{":
            start = bytes(memoryview(raw)[:50]).decode(errors="replace")
            raise InputError(f"{origin}: expected a Kubernetes object, got {start}")
        about = origin
        try:
            header = decode_value(_Header, raw)
            if header.kind.endswith("List"):
                self._add_list(header, origin)
                return None
            if not header.kind and implied is None:
                raise InputError(f"{origin}: this is not a Kubernetes object: it has no kind")
            kind = find_kind(header.api_version, header.kind) if header.kind else implied
            if kind is None:
                self.skipped_kinds[header.kind] += 1
                return None
            name = "/".join(filter(None, (header.metadata.namespace, header.metadata.name)))
            about = f"{origin}: {kind.__name__} {name}".rstrip()
            self.objects.append(finish(decode_value(kind, raw), raw, origin, self.default_namespace))
        except msgspec.ValidationError as error:
            raise InputError(f"{about}: {describe_fault(error)}") from None
        return kind

    def _add_list(self, header: _Header, origin: str) -> None:
        implied = find_kind(header.api_version, header.kind.removesuffix("List"))
        if header.kind != "List" and implied is None:
            return
        if implied is not None:
            self.listed_kinds.add(implied)
        try:
            items = msgspec.json.decode(header.items, type=list[Raw] | None)
        except msgspec.ValidationError as error:
            raise InputError(f"{origin}: {describe_fault(error, 'items')}") from None
        self.add_items(items or (), origin, implied)


def _decode_if(kind: type[Object], raw: Raw, implied: type[Object] | None) -> Object | None:
    """The object, if it is a sound one of this kind."""
    try:
        obj = decode_value(kind, raw)
    except msgspec.ValidationError:
        return None
    if not obj.kind:
        return obj if kind is implied else None
    return obj if obj.kind == kind.__name__ and obj.api_version == kind.group_version else None
